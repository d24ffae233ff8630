"""Blocks as HTML. The template escapes every string."""

from collections.abc import Sequence
from functools import cache
from importlib import resources

from jinja2 import Environment, PackageLoader, StrictUndefined

from interrolang.blocks import Block
from interrolang.render.axes import PlotView, interval_axis
from interrolang.render.pieces import diff_lines, heatmap_lines


@cache
def templates(package: str) -> Environment:
    return Environment(
        loader=PackageLoader(package, ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def stylesheet(name: str = "answer.css") -> str:
    return resources.files("interrolang.render").joinpath(name).read_text(encoding="utf-8")


def answer_html(blocks: Sequence[Block], understood: str = "", query: str | None = None) -> str:
    return (
        templates("interrolang.render")
        .get_template("answer.html")
        .render(
            blocks=[(type(block).__name__, block) for block in blocks],
            understood=understood,
            query=query,
            heatmap_lines=heatmap_lines,
            diff_lines=diff_lines,
            plot_view=PlotView.of,
            interval_axis=interval_axis,
        )
    )


def document_html(title: str, sections: Sequence[tuple[str, str]]) -> str:
    """A page that needs no other file. Each section is a heading, and what `answer_html` gave."""
    template = templates("interrolang.render").get_template("document.html")
    return template.render(title=title, sections=sections, css=stylesheet("document.css") + stylesheet())


def notebook_html(blocks: Sequence[Block], understood: str, query: str | None) -> str:
    return f"<style>{stylesheet()}</style>{answer_html(blocks, understood, query)}"
