"""What a turn returns."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from interrolang.blocks import Block, Sheet
from interrolang.dataset.rows import Row
from interrolang.errors import NotFoundError, Status
from interrolang.operation import NOT_IN_RESULTS
from interrolang.progress import each_of
from interrolang.render.html import notebook_html
from interrolang.render.spreadsheet import csv_bytes
from interrolang.render.text import plain_text


@dataclass(frozen=True, repr=False)
class Answer:
    status: Status
    blocks: Sequence[Block]
    query: str | None = None
    understood: str = ""
    results: list[dict[str, Any]] = field(default_factory=list)
    suggestions: Sequence[str] = ()
    seconds: float = 0.0
    sheets: Sequence[Sheet] = ()

    @property
    def text(self) -> str:
        return plain_text(self.blocks, self.understood)

    def as_dict(self) -> dict[str, Any]:
        keys = ("status", "query", "text", "seconds", "results", "suggestions")
        return {key: getattr(self, key) for key in keys}

    def to_csv(self, path: str | Path, table: int = 0) -> None:
        """Writes one of the answer's tables in full."""
        if table >= len(self.sheets):
            raise NotFoundError(f"This answer has {len(self.sheets) or 'no'} tables to save.")
        Path(path).write_bytes(csv_bytes(self.sheets[table].header, self.sheets[table].rows()))

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return notebook_html(self.blocks, self.understood, self.query)


def as_result(value: Any) -> Any:
    """A result as JSON values. A field `row` becomes `id`, `split` and `texts`; `class_` becomes `class`."""
    if isinstance(value, str | float | int):
        return value
    if isinstance(value, Row):
        return {"id": value.id, "split": value.split, "texts": list(value.texts)}
    if isinstance(value, list | tuple):
        return list(map(as_result, each_of(value, "Writing the answer") if len(value) > 1000 else value))
    if dataclasses.is_dataclass(value):
        result = {key: as_result(getattr(value, name)) for key, name in _shown_fields(type(value))}  # type: ignore[arg-type]
        return {**result.pop("row", {}), **result}
    return {key: as_result(item) for key, item in value.items()} if isinstance(value, Mapping) else value


@cache
def _shown_fields(kind: type) -> list[tuple[str, str]]:
    return [(own.name.rstrip("_"), own.name) for own in dataclasses.fields(kind) if own.metadata != NOT_IN_RESULTS]
