"""Blocks in colour, for the terminal chat."""

from rich.console import RenderableType
from rich.table import Table as RichTable
from rich.text import Text as RichText

from interrolang.blocks import Block, Heatmap, Table, Text
from interrolang.render.pieces import Piece, heatmap_lines
from interrolang.render.text import block_text, printable

_COLOURS = {"for": (86, 180, 233), "against": (230, 159, 0)}


def renderable(block: Block) -> RenderableType:
    if isinstance(block, Table):
        table = RichTable(box=None, header_style="bold")
        for title in block.header:
            table.add_column(RichText(printable(title)))
        for row in block.rows:
            table.add_row(*(RichText(printable(str(cell))) for cell in row))
        return table
    if isinstance(block, Heatmap) and block.scores:
        lines = [
            RichText.assemble(printable(f"  {name}: " if name else "  "), *map(_styled, pieces))
            for name, pieces in heatmap_lines(block)
        ]
        legend = RichText(printable(f"  blue: for {block.towards} · orange, underlined: against"), "dim")
        return RichText("\n").join([*lines, legend])
    return RichText(block_text(block), "dim" if isinstance(block, Text) and block.aside else "")


def _styled(piece: Piece) -> tuple[str, str]:
    style = "dim strike" if piece.kind == "unread" else ""
    if piece.kind in _COLOURS and piece.strength > 0.1:
        red, green, blue = (round(255 - (255 - part) * piece.strength) for part in _COLOURS[piece.kind])
        style = f"black on rgb({red},{green},{blue}){' underline' if piece.kind == 'against' else ''}"
    return printable(piece.text), style
