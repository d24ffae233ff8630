"""What each layer makes of texts and words, computed once and shared."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from interrolang.errors import UnsupportedError
from interrolang.models.classifier import Classifier, tracked
from interrolang.models.transformer import Inputs, TransformerClassifier
from interrolang.words import Texts

States = NDArray[np.floating[Any]]
_TEXTS_KEPT, _SENTENCES_KEPT = 5000, 6000


@dataclass(frozen=True)
class Pooled:
    """By layer, text and dimension. Layer 0 is the embeddings."""

    mean: States
    first: States


class HiddenStates:
    def __init__(self, model: Classifier) -> None:
        if not isinstance(model, TransformerClassifier) or not model.has_states:
            raise UnsupportedError(
                f"That needs the layers of an encoder or a language model, and {model.name} is neither."
            )
        self._model = model
        self.layers: int = model.config.num_hidden_layers
        self._of_texts: dict[Texts, States] = {}
        self._of_words: dict[tuple[str, ...], States | None] = {}

    def of_texts(self, texts: Sequence[Texts]) -> Pooled:
        def read(network: Any, inputs: Inputs) -> torch.Tensor:
            states, mask = _all_layers(network, inputs), inputs["attention_mask"][:, None, :, None]
            return torch.stack([(states * mask).sum(2) / mask.sum(2), states[:, :, 0]], 1)

        known = self._of_texts = self._of_texts if len(self._of_texts) < _TEXTS_KEPT else {}
        missing = [text for text in dict.fromkeys(texts) if text not in known]
        for positions, batch in tracked(
            self._model.each_batch(missing, read, every_token=True), len(missing), "Reading the layers"
        ):
            known.update(zip((missing[at] for at in positions), batch, strict=True))
        return Pooled(*np.stack([known[text] for text in texts], axis=2))

    def of_words(self, sentences: Sequence[tuple[str, ...]]) -> list[States | None]:
        """For each sentence, by layer, word and dimension: the mean of the word's pieces. None if a word is unread."""
        known = self._of_words = self._of_words if len(self._of_words) < _SENTENCES_KEPT else {}
        missing = [words for words in dict.fromkeys(sentences) if words not in known]
        batches = self._model.each_batch([(" ".join(words),) for words in missing], _all_layers, every_token=True)
        for positions, batch in tracked(batches, len(missing), "Reading the layers"):
            for at, states in zip(positions, batch, strict=True):
                pieces = self._pieces(missing[at])
                is_read = pieces.any(axis=1).all()
                shares = pieces / np.maximum(pieces.sum(axis=1, keepdims=True), 1)
                known[missing[at]] = (shares @ states[:, : pieces.shape[1]]).astype(np.float16) if is_read else None
        return [known[words] for words in sentences]

    def _pieces(self, words: tuple[str, ...]) -> States:
        tokens = self._model.tokens((" ".join(words),))
        ends = np.cumsum([len(word) + 1 for word in words]) - 1
        pieces = np.zeros((len(words), len(tokens.spans)), np.float32)
        for token, (field, (_, end)) in enumerate(zip(tokens.fields, tokens.spans, strict=True)):
            if field is not None:
                pieces[np.searchsorted(ends, end), token] = 1
        return pieces


def _all_layers(network: Any, inputs: Inputs) -> torch.Tensor:
    return torch.stack(network.base_model(**inputs, output_hidden_states=True).hidden_states, 1)
