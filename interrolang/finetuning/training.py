"""The training loop."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import torch
from tqdm import tqdm

from interrolang.errors import SetupError
from interrolang.finetuning.examples import Examples
from interrolang.models.first_token import first_token_only
from interrolang.models.hub import best_device, loading
from interrolang.models.loading import load_tokenizer
from interrolang.models.speedups import has_fast_bfloat16
from interrolang.models.transformer import max_tokens_of
from interrolang.words import as_inputs

BATCH_SIZE = 32
HEAD_RATE = 2e-3
"""A new head starts from nothing. At the encoder's rate, it would not learn many classes in a few epochs."""
_EPOCHS, _MOST_EPOCHS = 3, 20
_LEAST_STEPS, _STEPS_A_CLASS = 200, 20
_NARROW = 512
_BATCHES_SORTED_TOGETHER = 20
_TOKENS_AT_ONCE = 2048


@dataclass(frozen=True)
class Recipe:
    epochs: int
    learning_rate: float
    seed: int

    @classmethod
    def fitted_to(cls, model: Any, examples: int, epochs: int | None, rate: float | None, seed: int) -> Self:
        """Few examples or many classes get more epochs, and a narrow encoder a higher rate."""
        needed = math.ceil(
            max(_LEAST_STEPS, _STEPS_A_CLASS * model.config.num_labels) / math.ceil(examples / BATCH_SIZE)
        )
        width = model.config.hidden_size
        usual_rate = 1e-4 if width <= _NARROW else 5e-5 if width < 1024 else 2e-5
        return cls(epochs or min(_MOST_EPOCHS, max(_EPOCHS, needed)), rate or usual_rate, seed)


def load_base(name: str, classes: Sequence[str], seed: int) -> tuple[Any, Any]:
    from transformers import AutoModelForSequenceClassification

    torch.manual_seed(seed)
    with loading(name, "base model"):
        model = AutoModelForSequenceClassification.from_pretrained(
            name,
            id2label=dict(enumerate(classes)),
            label2id={label: index for index, label in enumerate(classes)},
            problem_type="single_label_classification",
            ignore_mismatched_sizes=True,
            dtype="float32",
            trust_remote_code=False,
        )
    tokenizer = load_tokenizer(name)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    model.config.pad_token_id = tokenizer.pad_token_id
    return model.to(best_device()), tokenizer


def train(model: Any, tokenizer: Any, examples: Examples, recipe: Recipe) -> float:
    """Gives the mean loss of the last epoch."""
    from transformers import get_linear_schedule_with_warmup

    inputs = as_inputs(texts for texts, _ in examples.train)
    encoded = tokenizer(inputs, truncation=True, max_length=max_tokens_of(model, tokenizer))
    index_of = {name: index for index, name in enumerate(examples.classes)}
    encoded["labels"] = [index_of[label] for _, label in examples.train]
    rows = [dict(zip(encoded, values, strict=True)) for values in zip(*encoded.values(), strict=True)]

    last = [module for module in model.modules() if isinstance(module, torch.nn.Linear)][-1]
    head = set(last.parameters())
    groups: list[dict[str, Any]] = [
        {"params": [weights for weights in model.parameters() if weights not in head]},
        {"params": list(last.parameters()), "lr": HEAD_RATE},
    ]
    optimizer = torch.optim.AdamW(groups, recipe.learning_rate, weight_decay=0.01, fused=True)
    steps = recipe.epochs * math.ceil(len(rows) / BATCH_SIZE)
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
    chance = random.Random(recipe.seed)
    model.train()
    with tqdm(total=steps, desc="Training", unit="step", mininterval=1) as bar, first_token_only(model):
        for epoch in range(recipe.epochs):
            losses = []
            for batch in _batches(rows, chance):
                losses.append(_accumulate(model, tokenizer, batch))
                torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
                optimizer.step()
                optimizer.zero_grad()
                schedule.step()
                bar.set_postfix_str(f"epoch {epoch + 1}, loss {sum(losses) / len(losses):.3f}", refresh=False)
                bar.update()
    return sum(losses) / len(losses)


def _batches(rows: Sequence[dict[str, Any]], chance: random.Random) -> Iterator[list[dict[str, Any]]]:
    """Of about one length each, so that little is spent on padding."""
    shuffled, size = chance.sample(rows, len(rows)), BATCH_SIZE * _BATCHES_SORTED_TOGETHER
    for start in range(0, len(rows), size):
        group = sorted(shuffled[start : start + size], key=lambda row: len(row["input_ids"]))
        batches = [group[at : at + BATCH_SIZE] for at in range(0, len(group), BATCH_SIZE)]
        yield from chance.sample(batches, len(batches))


def _accumulate(model: Any, tokenizer: Any, batch: Sequence[dict[str, Any]]) -> float:
    """Adds a batch's gradients, in parts that fit a laptop's memory."""
    size, total = max(1, _TOKENS_AT_ONCE // len(batch[-1]["input_ids"])), 0.0
    for part in (batch[start : start + size] for start in range(0, len(batch), size)):
        with torch.autocast("cpu", torch.bfloat16, enabled=model.device.type == "cpu" and has_fast_bfloat16()):
            loss = (
                model(**tokenizer.pad(list(part), return_tensors="pt").to(model.device)).loss * len(part) / len(batch)
            )
        loss.backward()
        total += loss.item()
    if not math.isfinite(total):
        raise SetupError("The training diverged. Try a lower --learning-rate.")
    return total
