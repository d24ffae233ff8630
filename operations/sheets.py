"""Whole results as tables to take away."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from interrolang.blocks import Sheet
from interrolang.operation import Context, RowItem

Item = TypeVar("Item", bound=RowItem)


def sheet_of(
    items: Sequence[Item], context: Context, columns: Sequence[str], cells: Callable[[Item], Sequence[object]]
) -> Sheet | None:
    """A row for each item, which starts with its id and its texts in full."""
    if not items:
        return None
    names = [name or "text" for name in context.workspace.field_names(items[0].row)]
    return Sheet(
        ["id", "split", *names, *columns],
        lambda: ([item.row.id, item.row.split, *item.row.texts, *cells(item)] for item in items),
    )
