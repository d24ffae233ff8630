"""Arrays by key: in memory, and for the dataset's rows on disk too."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from interrolang.models.cache import Shelf

Key = TypeVar("Key")
_SAVED_EVERY_SECONDS = 2


class Memory(Generic[Key]):
    """Two answers cannot disagree on what it holds, and stopped work keeps what it had done."""

    def __init__(self, dtype: DTypeLike, most: int) -> None:
        self._dtype, self._most = dtype, most
        self._known: dict[Key, NDArray[Any]] = {}
        self.shelf: Shelf | None = None
        self._may_store: Callable[[Key], bool] = lambda key: False

    def keep_on(self, shelf: Shelf, may_store: Callable[[Key], bool]) -> None:
        """`may_store` keeps what visitors type off the disk."""
        self.shelf, self._may_store = shelf, may_store

    def clear(self) -> None:
        """What is on disk stays."""
        self._known = {}

    def recall(
        self, keys: Sequence[Key], compute: Callable[[list[Key]], Iterable[tuple[Sequence[int], Iterable[Any]]]]
    ) -> list[NDArray[Any]]:
        """`compute` gets the missing keys, and gives batches of positions among them, with a flat array for each."""
        known = self._known = self._known if len(self._known) < self._most else {}
        missing, unsaved, saved_at = self._missing(keys, known), dict[str, bytes](), time.monotonic()
        try:
            for positions, rows in compute(missing) if missing else ():
                for key, row in zip((missing[at] for at in positions), rows, strict=True):
                    kept = known.setdefault(key, np.asarray(row, self._dtype))
                    if self._may_store(key):
                        unsaved[repr(key)] = kept.tobytes()
                if self.shelf and time.monotonic() - saved_at > _SAVED_EVERY_SECONDS:
                    self.shelf.put(unsaved)
                    unsaved, saved_at = {}, time.monotonic()
        finally:
            if self.shelf:
                self.shelf.put(unsaved)
        return [known[key] for key in keys]

    def _missing(self, keys: Sequence[Key], known: dict[Key, NDArray[Any]]) -> list[Key]:
        missing = [key for key in dict.fromkeys(keys) if key not in known]
        if self.shelf is None:
            return missing
        stored = {repr(key): key for key in missing if self._may_store(key)}
        for name, value in self.shelf.get(list(stored)).items():
            known.setdefault(stored[name], np.frombuffer(value, self._dtype))
        return [key for key in missing if key not in known]
