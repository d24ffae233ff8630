"""Moves a model's word embeddings along the line from a blank text to the real one."""

from typing import Any, Self

import torch

from interrolang.errors import UnsupportedError


class EmbeddingPath:
    """While entered, row `i` of a batch is read at `alphas[i]` on the line.

    The model still gets its token ids, so it builds positions and masks in its own way.
    """

    def __init__(self, model: Any, is_text: torch.Tensor, blank_id: int, alphas: torch.Tensor) -> None:
        self._model = model
        self._is_text = is_text
        self._blank_id = blank_id
        self._alphas = alphas
        self._positions: list[torch.Tensor] = []

    def __enter__(self) -> Self:
        parts = [self._model]
        if self._model.config.is_encoder_decoder:
            parts = [self._model.base_model.encoder, self._model.base_model.decoder]
        tables = {part.get_input_embeddings() for part in parts}
        self._hooks = [table.register_forward_hook(self._move) for table in tables]
        return self

    def __exit__(self, *_: object) -> None:
        for hook in self._hooks:
            hook.remove()

    def slopes(self, logits: torch.Tensor) -> torch.Tensor:
        """How fast each row's logit changes as each token moves along the line."""
        if len(self._positions) != 1 + self._model.config.is_encoder_decoder:
            raise UnsupportedError("This architecture does not expose its word embeddings to gradients.")
        by_reader = torch.autograd.grad(logits.sum(), self._positions)
        return torch.stack([slope.roll(-shift, dims=1) for shift, slope in enumerate(by_reader)]).sum(dim=0)

    def _move(self, table: torch.nn.Module, inputs: tuple[torch.Tensor, ...], real: torch.Tensor) -> torch.Tensor:
        # The second reader is the decoder of an encoder-decoder, which gets the text shifted right by one.
        shift = len(self._positions)
        is_text = self._is_text.roll(shift)
        is_text[:shift] = False
        blank = table.forward(inputs[0].masked_fill(is_text, self._blank_id))
        position = self._alphas[:, None].repeat(1, len(is_text)).requires_grad_()
        self._positions.append(position)
        return torch.lerp(blank, real, position[..., None])
