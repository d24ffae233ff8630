"""Two encoders that vote. They err on different utterances, and where they disagree the parser asks."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from interrolang.models.hub import loading

from .network import Network, Outputs
from .units import Unit


@dataclass(frozen=True)
class Member:
    base: str
    rank: int
    learning_rate: float
    vote: float


MEMBERS = {
    "large": Member("sentence-transformers/all-mpnet-base-v2", 20, 7e-4, 0.6),
    "small": Member("sentence-transformers/all-MiniLM-L12-v2", 32, 1.2e-3, 0.4),
}


def weights_of(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.safetensors")


class Committee:
    def __init__(self) -> None:
        self.networks = []
        for name, member in MEMBERS.items():
            with loading(member.base, "parser's base model"):
                self.networks.append(Network.load(weights_of(name), member.base, member.rank))
        self.inventory, self.speller = self.networks[0].inventory, self.networks[0].speller

    def read(self, units: Sequence[Unit]) -> Outputs:
        """The weighted mean of their logits, by unit."""
        with torch.inference_mode():
            each = [vars(network(**network.encode([units]))).values() for network in self.networks]
        votes = torch.tensor([member.vote for member in MEMBERS.values()])
        return Outputs(*(torch.tensordot(votes, torch.cat(logits), 1) for logits in zip(*each, strict=True)))
