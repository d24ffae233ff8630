"""Progress and stopping for long work, without passing a handle through every method."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import chain
from typing import Any, Generic, TypeVar, cast

from interrolang.errors import StoppedError

Value = TypeVar("Value")


@dataclass
class Progress:
    """Written by the working thread, read and stopped by another."""

    message: str = "Thinking"
    fraction: float | None = None
    stop_requested: bool = False
    deadline: float = math.inf
    """By `time.monotonic`."""

    def stop(self) -> None:
        self.stop_requested = True


_current: ContextVar[Progress | None] = ContextVar("progress", default=None)


@contextmanager
def tracking(progress: Progress | None) -> Iterator[None]:
    token = _current.set(progress)
    try:
        yield
    finally:
        _current.reset(token)


def report(message: str, fraction: float | None = None) -> None:
    """Say what is being done. This is also where stopped work ends."""
    progress = _current.get()
    if progress is None:
        return
    if progress.stop_requested:
        raise StoppedError("Stopped before the answer was ready.")
    if time.monotonic() > progress.deadline:
        raise StoppedError("That took too long. Try asking about fewer texts.")
    progress.message, progress.fraction = message, fraction


def in_parts(items: Sequence[Value], size: int, doing: str) -> Iterator[Sequence[Value]]:
    """Reports between the parts, so that work on many items can be stopped."""
    for start in range(0, len(items), size):
        if start:
            report(doing, start / len(items))
        yield items[start : start + size]


def each_of(items: Sequence[Value], doing: str) -> Iterator[Value]:
    """For a loop over rows that needs no model."""
    return chain.from_iterable(in_parts(items, 1000, doing))


def wait_for(is_ready: Callable[[float], bool], message: str) -> None:
    """Waits for another thread in a way that can be stopped. `is_ready` blocks for at most so many seconds."""
    while not is_ready(0.1):
        report(message)


class ComputedOnce(Generic[Value]):
    """A cached property for long work. Whoever waits for another thread's computation can still be stopped."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute

    def __get__(self, owner: object, _: object = None) -> Value:
        name, kept = self._compute.__name__, vars(owner)
        lock = kept.setdefault(f"{name} lock", threading.Lock())
        wait_for(lambda seconds: lock.acquire(timeout=seconds), "Waiting for another question that needs the same")
        try:
            if name not in kept:
                kept[name] = self._compute(owner)
        finally:
            lock.release()
        return cast(Value, kept[name])
