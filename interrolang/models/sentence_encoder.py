"""Embeds texts by meaning, for similarity."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interrolang.models.cache import Shelf, files_revision
from interrolang.models.hub import best_device, loading, ready
from interrolang.models.memory import Memory
from interrolang.progress import report

Vectors = NDArray[np.float32]
_ROUGH_TOKENS = 128
_CHUNK, _REMEMBERED_TEXTS = 128, 2_000_000


class SentenceEncoder:
    def __init__(self, name: str, rough: bool = False) -> None:
        """Rough vectors are of a text's start, and may be bfloat16. They are not for a similarity that is shown."""
        self.name, self._rough = name, rough
        self._lock = threading.Lock()
        self.memory = Memory[str](np.float32, _REMEMBERED_TEXTS)
        self.is_of_the_dataset: Callable[[str], bool] | None = None
        """If set, such texts' vectors are kept on disk."""

    @cached_property
    def _model(self) -> Any:
        with loading(self.name, "similarity model"):
            from sentence_transformers import SentenceTransformer

            model = SentenceTransformer(self.name, device=best_device(), trust_remote_code=False)
        if self._rough:
            model.max_seq_length = min(model.max_seq_length or _ROUGH_TOKENS, _ROUGH_TOKENS)
        return ready(model)

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Unit vectors."""
        import torch

        from interrolang.models.speedups import has_fast_bfloat16

        with self._lock:
            model = self._model
            with torch.autocast("cpu", torch.bfloat16, enabled=self._rough and has_fast_bfloat16()):
                return np.asarray(model.encode(list(texts), normalize_embeddings=True, show_progress_bar=False))

    def embed_dataset(self, texts: Sequence[str]) -> Vectors:
        """Unit vectors that are kept for the next question, even if this one is stopped."""
        if self.is_of_the_dataset and self.memory.shelf is None:
            # If the model cannot be found, loading it will say so.
            with suppress(OSError, ValueError):
                shelf = Shelf(
                    "rough-embeddings" if self._rough else "embeddings", files_revision(self.name, is_loaded=False)
                )
                self.memory.keep_on(shelf, self.is_of_the_dataset)
        return np.array(self.memory.recall(texts, self._in_chunks))

    def _in_chunks(self, texts: Sequence[str]) -> Iterator[tuple[list[int], Vectors]]:
        order = sorted(range(len(texts)), key=lambda at: (len(texts[at]), texts[at]))
        for start in range(0, len(order), _CHUNK):
            report(f"Reading the data for meaning: {start:,} of {len(order):,}", start / len(order))
            chunk = order[start : start + _CHUNK]
            yield chunk, self.embed([texts[at] for at in chunk])
