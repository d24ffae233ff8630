"""What a turn returns."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from interrolang.blocks import Block, Sheet
from interrolang.dataset.rows import Row
from interrolang.errors import NotFoundError, Status
from interrolang.operation import NOT_IN_RESULTS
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
    if isinstance(value, Row):
        return {"id": value.id, "split": value.split, "texts": list(value.texts)}
    if dataclasses.is_dataclass(value):
        shown = [field.name for field in dataclasses.fields(value) if field.metadata != NOT_IN_RESULTS]
        result = {name.rstrip("_"): as_result(getattr(value, name)) for name in shown}
        return {**result.pop("row", {}), **result}
    if isinstance(value, Mapping):
        return {key: as_result(item) for key, item in value.items()}
    return [as_result(item) for item in value] if isinstance(value, list | tuple) else value
