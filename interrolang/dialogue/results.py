"""The latest results that took long, for whoever asks the same again."""

import threading
import time
from collections import OrderedDict
from typing import Any

from interrolang.operation import Context, Operation

_MOST_ROWS = 500_000


class Results:
    def __init__(self, most: int, least_seconds: float = 0) -> None:
        self._most, self._least_seconds = most, least_seconds
        self._kept: OrderedDict[object, tuple[Any, int]] = OrderedDict()
        self._lock = threading.Lock()

    def of(self, operation: Operation[Any], context: Context) -> Any:
        # These read the utterance and the last step, which the key does not hold.
        if operation.group == "About":
            return operation.run(context)
        rows = tuple(row if row.split else row.texts for row in context.rows)
        key = (operation.name, operation.model_dump_json(exclude_unset=True), context.filter, rows, context.workspace)
        with self._lock:
            if key in self._kept:
                self._kept.move_to_end(key)
                return self._kept[key][0]
        started = time.perf_counter()
        result = operation.run(context)
        if time.perf_counter() - started >= self._least_seconds and len(rows) <= _MOST_ROWS:
            with self._lock:
                self._kept[key] = result, len(rows)
                while len(self._kept) > self._most or sum(size for _, size in self._kept.values()) > _MOST_ROWS:
                    self._kept.popitem(last=False)
        return result
