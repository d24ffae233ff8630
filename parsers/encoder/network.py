"""The encoder with its three heads: where a request starts, its operation, and each unit's tag."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from interrolang.models.speedups import frozen_for_speed

from .spelling import Speller
from .units import Hint, Unit

_PIECES_A_UNIT = 5
_PADDING = -1


@dataclass(frozen=True)
class Inventory:
    operations: list[str]
    tags: list[str]
    """The first is the empty tag."""
    words: list[str]
    """The words of the example utterances, the commonest first."""


@dataclass(frozen=True)
class Outputs:
    """By utterance and unit."""

    operations: Tensor
    tags: Tensor
    continues: Tensor
    """Whether a unit goes on with the span of the one before."""
    starts: Tensor


class _LowRank(nn.Module):
    """A frozen layer plus a small learned change (LoRA), which is all that has to be shipped."""

    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Parameter(torch.randn(rank, frozen.in_features) / frozen.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(frozen.out_features, rank))

    def forward(self, states: Tensor) -> Tensor:
        output: Tensor = self.frozen(states) + states @ self.down.T @ self.up.T
        return output

    def merged(self) -> nn.Linear:
        self.frozen.weight.data += (self.up @ self.down).data
        return self.frozen


class _SharedDropout(nn.Dropout):
    """One mask for a whole batch. A mask for each utterance would take a quarter of the training time to draw."""

    def forward(self, input: Tensor) -> Tensor:
        return input * super().forward(torch.ones_like(input[:1])) if self.training else input


class Network(nn.Module):
    def __init__(self, inventory: Inventory, base: str, rank: int) -> None:
        super().__init__()
        self.inventory = inventory
        self.tokenizer = AutoTokenizer.from_pretrained(base)
        self.speller = Speller(inventory.words, self.tokenizer.get_vocab())
        encoder = AutoModel.from_pretrained(
            base, dtype="float32", attn_implementation="eager", attention_probs_dropout_prob=0
        )
        self.encoder: Any = frozen_for_speed(encoder, "cpu")
        self.encoder.pooler = None
        for name, layer in list(self.encoder.named_modules()):
            if isinstance(layer, nn.Linear):
                self.encoder.set_submodule(name, _LowRank(layer, rank))
            elif isinstance(layer, nn.Dropout):
                self.encoder.set_submodule(name, _SharedDropout(layer.p))
        width = self.encoder.config.hidden_size
        self.hints = nn.Embedding.from_pretrained(torch.zeros(len(Hint), width), freeze=False)
        self.unit_head = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.Linear(width, len(inventory.tags) + 2))
        self.operation_head = nn.Linear(width, len(inventory.operations))

    def encode(self, utterances: Sequence[Sequence[Unit]]) -> dict[str, Tensor]:
        shown = [unit.shown for units in utterances for unit in units]
        pieces = iter(self.tokenizer(shown, add_special_tokens=False)["input_ids"])
        rows: dict[str, list[list[int]]] = {"ids": [], "hints": [], "firsts": []}
        for units in utterances:
            ids, hints, firsts = [self.tokenizer.cls_token_id], [0], []
            for unit in units:
                kept = next(pieces)[:_PIECES_A_UNIT] or [self.tokenizer.unk_token_id]
                firsts.append(len(ids))
                ids += kept
                hints += [unit.hint] * len(kept)
            rows["ids"].append([*ids, self.tokenizer.sep_token_id])
            rows["hints"].append([*hints, 0])
            rows["firsts"].append(firsts)
        return {name: padded(values, _PADDING if name == "ids" else 0) for name, values in rows.items()}

    def forward(self, ids: Tensor, hints: Tensor, firsts: Tensor) -> Outputs:
        embeddings = self.encoder.get_input_embeddings()(ids.clamp(min=0)) + self.hints(hints)
        states = self.encoder(inputs_embeds=embeddings, attention_mask=ids != _PADDING).last_hidden_state
        states = states.gather(1, firsts[..., None].expand(-1, -1, states.shape[-1]))
        logits = self.unit_head(states)
        return Outputs(self.operation_head(states), logits[..., :-2], logits[..., -2], logits[..., -1])

    def save(self, path: Path) -> None:
        """In eight bits, with a step size for each run along the longer side."""
        learned: dict[str, Tensor] = {}
        for name, value in ((name, own.detach().cpu()) for name, own in self.named_parameters() if own.requires_grad):
            step = value.abs().amax(dim=int(torch.tensor(value.shape).argmax()), keepdim=True).clamp(min=1e-12) / 127
            learned |= {name: (value / step).round().to(torch.int8), f"{name}.step": step}
        save_file(learned, path, {"inventory": json.dumps(asdict(self.inventory))})

    @classmethod
    def load(cls, path: Path, base: str, rank: int) -> "Network":
        with safe_open(path, "pt") as file, torch.random.fork_rng(devices=[]):
            network = cls(Inventory(**json.loads(file.metadata()["inventory"])), base, rank)
            for name, value in network.named_parameters():
                if value.requires_grad:
                    value.data = file.get_tensor(name) * file.get_tensor(f"{name}.step")
        for name, layer in list(network.encoder.named_modules()):
            if isinstance(layer, _LowRank):
                network.encoder.set_submodule(name, layer.merged())
        return network.eval().requires_grad_(False)


def padded(rows: Sequence[Sequence[int]], filler: int = 0) -> Tensor:
    length = max(map(len, rows))
    return torch.tensor([[*row, *[filler] * (length - len(row))] for row in rows])
