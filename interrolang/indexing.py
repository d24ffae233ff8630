"""Fills the cache ahead of time."""

from collections.abc import Callable, Sequence
from typing import Any

from tqdm import tqdm

from interrolang.errors import SetupError
from interrolang.models.cache import cache_folder
from interrolang.models.memory import Memory
from interrolang.phrasing import counted
from interrolang.workspace import Workspace

_CHUNK = 1024


def fill_cache(workspace: Workspace) -> str:
    """Says what was done."""
    if cache_folder() is None:
        raise SetupError("INTERROLANG_CACHE is none, so there is no cache to fill.")
    texts = sorted(workspace.data.distinct_texts, key=lambda text: (sum(map(len, text)), text))
    if not texts:
        raise SetupError("There is nothing to index. Name the data with --data FILE.")
    encoder, models = (
        workspace.sentence_encoder,
        [m for m in (workspace.model, workspace.other_model) if m and m.has_head],
    )
    for model in models:
        _fill("Predictions", texts, model.probabilities, model.predictions)
    _fill("Embeddings", [" ".join(text) for text in texts], encoder.embed_dataset, encoder.memory)
    return f"The cache in {cache_folder()} holds the results for {counted(len(texts), 'text')}."


def _fill(title: str, keys: Sequence[Any], compute: Callable[[Sequence[Any]], object], memory: Memory[Any]) -> None:
    with tqdm(total=len(keys), desc=title, unit="text") as bar:
        for chunk in (keys[start : start + _CHUNK] for start in range(0, len(keys), _CHUNK)):
            memory.clear()
            compute(chunk)
            if memory.shelf is None or memory.shelf.problem:
                raise SetupError(memory.shelf.problem if memory.shelf else "This model's results cannot be cached.")
            bar.update(len(chunk))
