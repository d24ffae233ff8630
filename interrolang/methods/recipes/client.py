"""Answers the questions that a TextAttack worker asks of the model."""

import atexit
import json
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal

from interrolang.errors import SetupError, UnsupportedError
from interrolang.methods.changes import changes_between
from interrolang.methods.passage import Passage
from interrolang.methods.recipes import environment
from interrolang.methods.search import Findings, check_edits
from interrolang.progress import report

Recipe = Literal["deepwordbug", "pwws", "pruthi"]
_BUDGET = 2_000


class _Worker:
    """Kept between attacks, since TextAttack takes seconds to import."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[str] | None = None
        atexit.register(self._end)

    @contextmanager
    def taken(self) -> Iterator[None]:
        while not self._lock.acquire(timeout=0.2):
            report("Waiting for another attack to end")
        try:
            yield
        except BaseException:
            # It would be left waiting in the middle of an attack.
            self._end()
            raise
        finally:
            self._lock.release()

    def ask(self, message: Any) -> dict[str, Any]:
        if self._process is None:
            report("Starting TextAttack")
            pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            self._process = subprocess.Popen(environment.worker_command(), text=True, **pipes)
        assert self._process.stdin and self._process.stdout
        with suppress(OSError):
            print(json.dumps(message), file=self._process.stdin, flush=True)
        if not (reply := self._process.stdout.readline()):
            raise SetupError(f"TextAttack stopped with an error. To check its environment, run: {environment.COMMAND}")
        return dict(json.loads(reply))

    def _end(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.communicate()
            self._process = None


_worker = _Worker()


def run_recipe(passage: Passage, recipe: Recipe) -> Findings:
    if not environment.is_built():
        raise UnsupportedError(
            f"The attack {recipe} is run by TextAttack, which is not set up here. To get it, run: {environment.COMMAND}"
        )
    model, texts, tried = passage.model, passage.original, 0
    if all(word.is_mark for word in passage.words):
        return Findings([], None, 0)
    with _worker.taken():
        reply = _worker.ask({"recipe": recipe, "texts": texts, "label": passage.predicted, "budget": _BUDGET})
        while "try" in reply:
            tried += len(reply["try"])
            reply = _worker.ask(model.try_out([tuple(variant) for variant in reply["try"]]).tolist())
    changes = changes_between(texts, tuple(reply["found"]))
    edits = check_edits(model, [(texts, changes)] if changes else [])
    if edits and edits[0].label != model.classes[passage.predicted]:
        return Findings(edits, None, tried)
    return Findings([], edits[0] if edits else None, tried)
