"""What there is to compute for a dataset. The same code runs here and on a cluster's workers."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from interrolang.models.classifier import Classifier
from interrolang.models.loading import load_classifier
from interrolang.models.memory import Memory
from interrolang.models.sentence_encoder import SentenceEncoder
from interrolang.workspace import Workspace

_CHUNK = 512


@dataclass(frozen=True)
class Source:
    """A model, in a form that can be sent to another machine."""

    name: str
    is_encoder: bool

    def load(self) -> Classifier | SentenceEncoder:
        return SentenceEncoder(self.name) if self.is_encoder else load_classifier(self.name, None, ())


@dataclass(frozen=True)
class Job:
    title: str
    model: Classifier | SentenceEncoder
    source: Source
    keys: Sequence[Any]

    def chunks(self) -> Iterator[Sequence[Any]]:
        return (self.keys[start : start + _CHUNK] for start in range(0, len(self.keys), _CHUNK))


def jobs_of(workspace: Workspace) -> Iterator[Job]:
    """Texts of about one length share a chunk, so that little is spent on padding."""
    settings = workspace.settings
    texts = sorted(workspace.data.distinct_texts, key=lambda text: (sum(map(len, text)), text))
    for model, name in ((workspace.model, settings.model), (workspace.rival, settings.other_model)):
        if model and model.has_head:
            yield Job("Predictions", model, Source(_from_anywhere(name), is_encoder=False), texts)
    source = Source(_from_anywhere(settings.similarity_model), is_encoder=True)
    yield Job("Embeddings", workspace.sentence_encoder, source, [" ".join(text) for text in texts])


def memory_of(model: Classifier | SentenceEncoder) -> Memory[Any]:
    return model.memory if isinstance(model, SentenceEncoder) else model.predictions


def compute(model: Classifier | SentenceEncoder, chunk: Sequence[Any]) -> NDArray[Any]:
    """Holds only this chunk in memory. Where the model has a cache, the results go there too."""
    memory_of(model).clear()
    return model.embed_dataset(chunk) if isinstance(model, SentenceEncoder) else model.probabilities(chunk)


def _from_anywhere(name: object) -> str:
    folder = Path(name).expanduser() if isinstance(name, str | os.PathLike) else None
    return str(folder.resolve() if folder and folder.is_dir() else name)
