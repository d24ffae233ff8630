"""Progress and stopping for long work, without passing a handle through every method."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from interrolang.errors import StoppedError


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
