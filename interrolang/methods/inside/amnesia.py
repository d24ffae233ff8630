"""Amnesic probing (Elazar et al. 2021): a property is taken out of a layer, and the model runs on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from interrolang.methods.inside.probing import Labels
from interrolang.models.anatomy import Anatomy
from interrolang.models.classifier import Floats
from interrolang.models.hidden_states import States
from interrolang.words import Texts


@dataclass(frozen=True)
class Eraser:
    """Holds the states at their mean along some directions."""

    directions: Floats
    """Orthonormal rows."""
    mean: Floats

    @classmethod
    def of(cls, views: Sequence[States], labels: Labels) -> Self:
        """Once every label's rows have the same mean, no linear probe can tell them apart."""
        from scipy.linalg import orth

        offsets = [
            view[labels == label].mean(axis=0, dtype=float) - view.mean(axis=0, dtype=float)
            for view in views
            for label in np.unique(labels)
        ]
        return cls(orth(np.array(offsets).T, 1e-6).T, views[0].mean(axis=0, dtype=float))

    def at_random(self) -> "Eraser":
        """The control: as many directions."""
        return Eraser(np.linalg.qr(np.random.default_rng(0).normal(size=self.directions.T.shape))[0].T, self.mean)

    def applied(self, states: States) -> Floats:
        return np.asarray(states - (states - self.mean) @ self.directions.T @ self.directions)

    def probabilities(self, anatomy: Anatomy, layer: int, texts: Sequence[Texts]) -> Floats:
        """With every token's state erased after this layer, where 0 is the embeddings."""
        directions, mean = (
            torch.tensor(x, dtype=torch.float32, device=anatomy.model.device) for x in (self.directions, self.mean)
        )

        def erase(states: torch.Tensor) -> torch.Tensor:
            return states - (states - mean) @ directions.T @ directions

        return anatomy.probabilities(
            texts, lambda: [anatomy.after_layer(layer - 1, erase)], f"Erasing it in layer {layer}"
        )
