"""Blocks as plain text."""

import re
from collections.abc import Sequence

from interrolang.blocks import Block, Chart, Diff, Grid, Heatmap, Plot, Table, Text
from interrolang.phrasing import shorten
from interrolang.render.pieces import Line, Piece, diff_lines, heatmap_lines

_BAR_WIDTH = 20
_MARKS = {"removed": "[-{}-]", "added": "{{+{}+}}"}
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Without the control characters by which a text could command a terminal."""
    return _CONTROLS.sub(" ", text)


def plain_text(blocks: Sequence[Block], understood: str = "") -> str:
    parts = [block_text(block) for block in blocks] + ([f"(Understood as: {understood}.)"] if understood else [])
    return "\n\n".join(parts)


def block_text(block: Block) -> str:
    match block:
        case Text():
            text = block.text
        case Table():
            text = _grid([block.header, *block.rows])
        case Heatmap():
            text = _lines(heatmap_lines(block))
        case Diff():
            text = f"{_lines(diff_lines(block))}\n  → {block.caption}"
        case Chart():
            full = block.largest
            bars = [(bar.label, bar.shown, "█" * round(_BAR_WIDTH * abs(bar.value) / full)) for bar in block.bars]
            text = f"{block.title}\n{_grid(bars)}"
        case Plot() | Grid():
            text = f"  [Picture: {block.title}]"
    return printable(text)


def _lines(lines: Sequence[Line]) -> str:
    return "\n".join(f"  {name + ': ' if name else ''}{''.join(map(_piece, pieces))}" for name, pieces in lines)


def _piece(piece: Piece) -> str:
    if piece.kind == "unread":
        return f" [not read by the model: {shorten(piece.text, 60)}]"
    return _MARKS.get(piece.kind, "{}").format(piece.text)


def _grid(rows: Sequence[Sequence[str | int]]) -> str:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in cells
    )
