"""Arrays by key: in memory, and for the dataset's rows on disk too."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from interrolang.models.cache import Shelf
from interrolang.progress import in_parts, wait_for

Key = TypeVar("Key")
Batches = Iterable[tuple[Sequence[int], Iterable[Any]]]
"""Positions among the missing keys, with a flat array for each."""
_SAVED_EVERY_SECONDS = 2
_READ_AT_ONCE = 10_000


@dataclass(eq=False)
class _Pass(Generic[Key]):
    keys: frozenset[Key]
    done: int = 0
    ended: threading.Event = field(default_factory=threading.Event)

    def is_worth_waiting_for(self, missing: Sequence[Key]) -> bool:
        """If half of what it has left is wanted, waiting is no slower than sharing the processor with it."""
        return 2 * len(self.keys.intersection(missing)) >= max(1, len(self.keys) - self.done)


class Memory(Generic[Key]):
    """Two answers cannot disagree on what it holds, and stopped work keeps what it had done."""

    def __init__(self, dtype: DTypeLike, most: int) -> None:
        self._dtype, self._most = dtype, most
        self._known: dict[Key, NDArray[Any]] = {}
        self._passes: set[_Pass[Key]] = set()
        self._lock = threading.Lock()
        self.shelf: Shelf | None = None
        self._may_store: Callable[[Key], bool] = lambda key: False

    def keep_on(self, shelf: Shelf, may_store: Callable[[Key], bool]) -> None:
        """`may_store` keeps what visitors type off the disk."""
        self.shelf, self._may_store = shelf, may_store

    def clear(self) -> None:
        """What is on disk stays."""
        self._known = {}

    def missing(self, keys: Sequence[Key]) -> list[Key]:
        return self._missing(keys, self._known)

    def recall(self, keys: Sequence[Key], compute: Callable[[list[Key]], Batches]) -> list[NDArray[Any]]:
        known = self._known = self._known if len(self._known) < self._most else {}
        while missing := self._missing(keys, known):
            own = _Pass(frozenset(missing))
            with self._lock:
                running = next((other for other in self._passes if other.is_worth_waiting_for(missing)), None)
                if running is None:
                    self._passes.add(own)
            if running:
                wait_for(running.ended.wait, "Waiting for another question that reads the same texts")
                continue
            try:
                self._keep(missing, compute(missing), known, own)
                break
            finally:
                with self._lock:
                    self._passes.remove(own)
                own.ended.set()
        return [known[key] for key in keys]

    def add(self, keys: list[Key], rows: NDArray[Any]) -> None:
        """Results that were computed elsewhere."""
        self._keep(keys, [(range(len(keys)), rows)], self._known, _Pass(frozenset()))

    def move_to(self, keys: Sequence[Key], matrix: NDArray[Any]) -> None:
        """The rows of `matrix`, which hold the same values, are remembered in place of a second copy."""
        self._known.update(zip(keys, matrix, strict=True))

    def _keep(self, missing: list[Key], batches: Batches, known: dict[Key, NDArray[Any]], own: _Pass[Key]) -> None:
        unsaved, saved_at = dict[str, bytes](), time.monotonic()
        try:
            for positions, rows in batches:
                for key, row in zip((missing[at] for at in positions), rows, strict=True):
                    kept = known.setdefault(key, np.asarray(row, self._dtype))
                    if self._may_store(key):
                        unsaved[repr(key)] = kept.tobytes()
                own.done += len(positions)
                if self.shelf and time.monotonic() - saved_at > _SAVED_EVERY_SECONDS:
                    self.shelf.put(unsaved)
                    unsaved, saved_at = {}, time.monotonic()
        finally:
            if self.shelf:
                self.shelf.put(unsaved)

    def _missing(self, keys: Sequence[Key], known: dict[Key, NDArray[Any]]) -> list[Key]:
        missing = list(dict.fromkeys(key for key in keys if key not in known))
        if not (missing and self.shelf and self.shelf.exists):
            return missing
        for part in in_parts(missing, _READ_AT_ONCE, "Looking in the cache"):
            stored = {repr(key): key for key in part if self._may_store(key)}
            for name, value in self.shelf.get(list(stored)).items():
                known.setdefault(stored[name], np.frombuffer(value, self._dtype))
        return [key for key in missing if key not in known]
