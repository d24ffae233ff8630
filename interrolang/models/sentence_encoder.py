"""Embeds texts by meaning, for similarity."""

import threading
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interrolang.models.hub import best_device, loading, ready
from interrolang.progress import report

Vectors = NDArray[np.float32]
_CHUNK = 128


class SentenceEncoder:
    def __init__(self, name: str) -> None:
        self.name = name
        self._lock = threading.Lock()
        self._remembered: dict[str, Vectors] = {}

    @cached_property
    def _model(self) -> Any:
        with loading(self.name, "similarity model"):
            from sentence_transformers import SentenceTransformer

            return ready(SentenceTransformer(self.name, device=best_device(), trust_remote_code=False))

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Unit vectors."""
        with self._lock:
            return np.asarray(self._model.encode(list(texts), normalize_embeddings=True, show_progress_bar=False))

    def embed_dataset(self, texts: Sequence[str]) -> Vectors:
        """Unit vectors that are kept for the next question, even if this one is stopped."""
        missing = sorted({text for text in texts if text not in self._remembered}, key=lambda text: (len(text), text))
        for start in range(0, len(missing), _CHUNK):
            report(f"Reading the data for meaning: {start:,} of {len(missing):,}", start / len(missing))
            chunk = missing[start : start + _CHUNK]
            self._remembered.update(zip(chunk, self.embed(chunk), strict=True))
        return np.stack([self._remembered[text] for text in texts])
