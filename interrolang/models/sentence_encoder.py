"""Embeds texts by meaning, for similarity."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interrolang.models.cache import Shelf, files_revision
from interrolang.models.hub import best_device, loading, offline_if_unreachable, ready
from interrolang.models.memory import Memory
from interrolang.progress import report

Vectors = NDArray[np.float32]
_ROUGH_TOKENS = 128
_CHARACTERS_A_BATCH = 5000
_PART, _REMEMBERED_TEXTS = 10_000, 2_000_000


class SentenceEncoder:
    def __init__(self, name: str, rough: bool = False) -> None:
        """Rough vectors are of a text's start, and may be bfloat16. They are not for a similarity that is shown."""
        self.name, self._rough = name, rough
        self._lock = threading.Lock()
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
                return np.asarray(
                    model.encode(list(texts), batch_size=64, normalize_embeddings=True, show_progress_bar=False)
                )

    @cached_property
    def memory(self) -> Memory[str]:
        memory = Memory[str](np.float32, _REMEMBERED_TEXTS)
        if self.is_of_the_dataset:
            # If the model cannot be found, loading it will say so.
            with suppress(OSError, ValueError), offline_if_unreachable(self.name):
                kind = "rough-embeddings" if self._rough else "embeddings"
                memory.keep_on(Shelf(kind, files_revision(self.name, is_loaded=False)), self.is_of_the_dataset)
        return memory

    def embed_dataset(self, texts: Sequence[str]) -> Vectors:
        """Unit vectors that are kept for the next question, even if this one is stopped."""
        return np.array(self.memory.recall(texts, partial(self._in_chunks, end=len(texts), total=len(texts))))

    def embed_for_good(self, texts: Sequence[str]) -> Vectors:
        """For a matrix that the caller keeps. Each vector is held only there: a million take 1.5 GB."""
        matrix = np.empty((len(texts), self.embed_dataset(texts[:1]).shape[1]), np.float32)
        for start in range(0, len(texts), _PART):
            report("Reading the data for meaning", start / len(texts))
            part = texts[start : (end := min(start + _PART, len(texts)))]
            matrix[start:end] = self.memory.recall(part, partial(self._in_chunks, end=end, total=len(texts)))
            self.memory.move_to(part, matrix[start:end])
        return matrix

    def _in_chunks(self, texts: Sequence[str], end: int, total: int) -> Iterator[tuple[list[int], Vectors]]:
        """Once these are embedded, `end` of `total` are."""
        order, start = sorted(range(len(texts)), key=lambda at: (len(texts[at]), texts[at])), 0
        while start < len(order):
            done = end - len(order) + start
            report(f"Reading the data for meaning: {done:,} of {total:,}", done / total)
            size = np.clip(_CHARACTERS_A_BATCH // (len(texts[order[start]]) + 1), 8, 64)
            chunk = order[start : start + size]
            yield chunk, self.embed([texts[at] for at in chunk])
            start += len(chunk)
