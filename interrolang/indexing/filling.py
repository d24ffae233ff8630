"""Fills the cache, skipping what is already there."""

from collections.abc import Iterator
from contextlib import nullcontext

from tqdm import tqdm

from interrolang.errors import SetupError
from interrolang.indexing import cluster
from interrolang.indexing.jobs import Job, compute, jobs_of, memory_of
from interrolang.models.cache import cache_folder
from interrolang.phrasing import counted
from interrolang.workspace import Workspace


def fill_cache(workspace: Workspace, ray_address: str | None = None) -> str:
    """Says what was done."""
    if cache_folder() is None:
        raise SetupError("INTERROLANG_CACHE is none, so there is no cache to fill.")
    if not workspace.all_rows:
        raise SetupError("There is nothing to index. Name the data with --data FILE.")
    jobs = list(jobs_of(workspace))
    with cluster.connected(ray_address) if ray_address else nullcontext():
        for job in jobs:
            _fill(job, cluster.run(job) if ray_address else _run_here(job))
    if not all((shelf := memory_of(job.model).shelf) and shelf.exists for job in jobs):
        raise SetupError("The results do not all fit in the cache. Raise INTERROLANG_CACHE_MB.")
    return f"The cache in {cache_folder()} holds the results for {counted(len(jobs[0].keys), 'text')}."


def _run_here(job: Job) -> Iterator[int]:
    return (len(compute(job.model, chunk)) for chunk in job.chunks())


def _fill(job: Job, done: Iterator[int]) -> None:
    shelf = memory_of(job.model).shelf
    with tqdm(total=len(job.keys), desc=job.title, unit="text") as bar:
        for count in done:
            if shelf is None or shelf.problem:
                raise SetupError(shelf.problem if shelf else "This model's results cannot be cached.")
            bar.update(count)
