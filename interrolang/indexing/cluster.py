"""Runs a job on Ray Data. The workers send their results back, and only this machine writes to the cache."""

import logging
import os
import pickle
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import NDArray

from interrolang.errors import InterroLangError, SetupError, first_line
from interrolang.indexing.jobs import Job, Source, compute, memory_of
from interrolang.models.classifier import Classifier
from interrolang.models.sentence_encoder import SentenceEncoder

_PROBED, _TOLERANCE = 8, 1e-4


@contextmanager
def connected(address: str) -> Iterator[None]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray.data
    except ImportError as error:
        raise SetupError('--ray needs Ray. In the project\'s folder, run: pip install ".[ray]"') from error
    try:
        # Ray itself would keep trying a wrong address for minutes.
        if (place := urlsplit(address if "://" in address else f"//{address}")).port:
            socket.create_connection((place.hostname, place.port), timeout=10).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise SetupError(f"Cannot reach a Ray cluster at {address}: {first_line(error)}") from error
    ray.data.DataContext.get_current().enable_progress_bars = False
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    try:
        yield
    except ray.exceptions.RayError as error:
        cause = str(error).strip().splitlines()[-1]
        raise SetupError(
            f"The Ray cluster failed. Is InterroLang installed on every node? The cause: {cause}"
        ) from error
    finally:
        ray.shutdown()


def run(job: Job) -> Iterator[int]:
    """Yields how many more texts are in the cache. Ray runs the chunk of a lost worker again."""
    import ray.data

    memory, chunks = memory_of(job.model), []
    for chunk in job.chunks():
        memory.clear()
        if missing := memory.missing(chunk):
            chunks.append(missing)
        yield len(chunk) - len(missing)
    if not chunks:
        return
    probe, resources = job.keys[:: -(-len(job.keys) // _PROBED)], ray.cluster_resources()
    kind = "GPU" if resources.get("GPU") else "CPU"
    workers = max(1, min(len(chunks), int(resources.get(kind, 0))))
    # Pickled, because Arrow would turn pairs into lists.
    tasks = [{"number": number, "keys": pickle.dumps(chunk)} for number, chunk in enumerate(chunks)]
    results = ray.data.from_items(tasks, override_num_blocks=len(tasks)).map(
        _Worker,
        fn_constructor_args=(job.source, probe, _afresh(job.model, probe)),
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=workers, initial_size=workers),
        num_cpus=1,
        num_gpus=int(kind == "GPU"),
    )
    for result in results.iter_rows():
        if result["problem"]:
            raise SetupError(f"On a Ray worker: {result['problem']}")
        chunk = chunks[result["number"]]
        memory.clear()
        memory.add(chunk, np.reshape(result["values"], (len(chunk), -1)))
        yield len(chunk)


def _afresh(model: Classifier | SentenceEncoder, keys: Sequence[Any]) -> NDArray[Any]:
    return model.embed(keys) if isinstance(model, SentenceEncoder) else model.try_out(keys)


class _Worker:
    """Refuses to work if the model that it finds under the name is another, whose results would poison the cache."""

    def __init__(self, source: Source, probe: Sequence[Any], expected: NDArray[Any]) -> None:
        self._source, self._probe, self._expected = source, probe, expected

    @cached_property
    def _model(self) -> Classifier | SentenceEncoder:
        model = self._source.load()
        own = _afresh(model, self._probe)
        if own.shape != self._expected.shape or not np.allclose(own, self._expected, rtol=0, atol=_TOLERANCE):
            raise SetupError(f"{self._source.name} gives other results there than here. Is it the same revision?")
        return model

    def __call__(self, task: dict[str, Any]) -> dict[str, Any]:
        try:
            values, problem = compute(self._model, pickle.loads(task["keys"])).ravel(), ""
        except InterroLangError as error:
            values, problem = np.zeros(1), str(error)
        return {"number": task["number"], "values": values, "problem": problem}
