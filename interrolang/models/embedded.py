"""One text as word embeddings, which can be moved to see how a logit responds."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor

from interrolang.errors import UnsupportedError
from interrolang.models.speedups import precision
from interrolang.models.transformer import TransformerClassifier
from interrolang.words import Texts


class EmbeddedText:
    """The model still gets its token ids, so it builds positions and masks in its own way."""

    def __init__(self, model: TransformerClassifier, texts: Texts) -> None:
        self.model = model
        self.tokens = model.tokens(texts)
        ids = model.as_tensors([self.tokens.encoding])["input_ids"]
        self.is_text = torch.tensor([field is not None for field in self.tokens.fields], device=model.device)
        self.batch_size = max(1, model.batch_tokens // 2 // len(self.is_text))
        with model.opened() as network:
            table = _readers(network)[0].get_input_embeddings()
            self.real: Tensor = table(ids)[0]
            self.to_blank: Tensor = table(ids.masked_fill(self.is_text, model.blank_id))[0] - self.real
            """The move that turns each token of the text into padding, and keeps the special tokens."""

    def gradients(self, moves: Tensor, target: int, rough: bool = False) -> tuple[Tensor, Tensor]:
        """For each of a batch of moves: the logit there, and its gradient by token."""
        inputs = self.model.as_tensors([self.tokens.encoding] * len(moves))
        moves = moves.detach().requires_grad_()
        with self.model.opened() as network, torch.enable_grad():
            with _moved(network, moves), precision(network, rough):
                logits = network(**inputs).logits[:, target]
            if not logits.requires_grad:
                raise UnsupportedError("This architecture does not expose its word embeddings to gradients.")
            (gradients,) = torch.autograd.grad(logits.sum(), moves)
        return logits.detach().float(), gradients


def _readers(network: Any) -> list[Any]:
    base = network.base_model
    return [base.encoder, base.decoder] if network.config.is_encoder_decoder else [network]


@contextmanager
def _moved(network: Any, moves: Tensor) -> Iterator[None]:
    # The decoder of an encoder-decoder reads second, and gets the text shifted right by one.
    by_reader = iter([moves, torch.nn.functional.pad(moves[:, :-1], (0, 0, 1, 0))][: len(_readers(network))])
    with ExitStack() as hooks:
        for table in {reader.get_input_embeddings() for reader in _readers(network)}:
            hooks.enter_context(table.register_forward_hook(lambda _, __, real: real + next(by_reader, 0)))
        yield
