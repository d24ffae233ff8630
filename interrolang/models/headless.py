"""A bare encoder or language model: it can be looked into, and predicts no class."""

from collections.abc import Iterator, Sequence
from typing import Any

from interrolang.errors import UnsupportedError
from interrolang.models.classifier import Batch
from interrolang.models.transformer import TransformerClassifier
from interrolang.words import Texts


class HeadlessModel(TransformerClassifier):
    """Its `classes` are the labels of the data."""

    has_head = has_gradients = has_representations = False

    def __init__(self, model: Any, tokenizer: Any, name: str) -> None:
        super().__init__(model, tokenizer, name)
        self.classes = ()

    def require_head(self) -> None:
        raise UnsupportedError(
            f"That needs predictions, and {self.name} is not a trained text classifier. You can look inside it with"
            " probe, rsa, attention or neurons, or train it with interrolang finetune."
        )

    def _run(self, texts: Sequence[Texts], rough: bool) -> Iterator[Batch]:
        self.require_head()
        return iter(())
