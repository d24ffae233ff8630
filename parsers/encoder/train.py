"""Rebuilds the parser's weights from prompts/: `python -m interrolang.parsers.encoder.train`."""

import argparse
import random
import re
from collections import Counter
from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from ..examples import PASTED, Example, ExampleMaker, read_lines
from .committee import MEMBERS, weights_of
from .network import Inventory, Network, padded
from .units import Unit, cut_units

_BATCH_SIZE = 48
_BATCHES_SORTED_TOGETHER = 40
_WORD_DROPOUT = 0.04
_FIRST_WORD_ID = 1004
_IGNORED = -100
Batch = dict[str, Tensor]


def take_inventory() -> Inventory:
    templates = [line for lines in read_lines("utterances").values() for line in lines]
    phrases = {
        name: lines for name, lines in read_lines("phrases").items() if name not in ("sentence", "word", "shorthand")
    }
    source = "\n".join([*templates, *(line for lines in phrases.values() for line in lines)])
    words = Counter(re.findall(r"[a-z]{3,}", re.sub(r"\[[\w=]+:|\{\w+\}", " ", source).lower()))
    return Inventory(
        operations=sorted({*read_lines("utterances"), PASTED} - {"_combined"}),
        tags=["", *sorted(set(re.findall(r"\[([\w=]+): ", source)))],
        words=[word for word, _ in words.most_common()],
    )


class _Examples(Dataset[list[Batch]]):
    """Each item is a few batches of fresh examples, of about one length each."""

    def __init__(self, network: Network, steps: int) -> None:
        self._network = network
        self._items = steps // _BATCHES_SORTED_TOGETHER

    def __len__(self) -> int:
        return self._items

    def __getitem__(self, index: int) -> list[Batch]:
        maker, chance = ExampleMaker(seed=index), random.Random(index)
        examples = [maker.make() for _ in range(_BATCH_SIZE * _BATCHES_SORTED_TOGETHER)]
        cut = [(cut_units(e.text, e.classes, e.columns, e.values, self._network.speller), e) for e in examples]
        cut = sorted((pair for pair in cut if pair[0]), key=lambda pair: self._length(pair[0]))
        batches = [self._batch(cut[start : start + _BATCH_SIZE]) for start in range(0, len(cut), _BATCH_SIZE)]
        return chance.sample(batches, len(batches))

    def _length(self, units: list[Unit]) -> int:
        return self._network.encode([units])["ids"].numel()

    def _batch(self, cut: list[tuple[list[Unit], Example]]) -> Batch:
        targets = zip(*(zip(*self._targets(units, example), strict=True) for units, example in cut), strict=True)
        names = ("tags", "continues", "requests", "operations")
        batch = {name: padded(rows, _IGNORED) for name, rows in zip(names, targets, strict=True)}
        return {**batch, **self._network.encode([units for units, _ in cut])}

    def _targets(self, units: list[Unit], example: Example) -> Iterator[tuple[int, int, int, int]]:
        inventory, before = self._network.inventory, None
        for unit in units:
            span = next((span for span in example.tags if span[0] < unit.end and unit.start < span[1]), None)
            request = max(0, sum(start < unit.end for start, _ in example.requests) - 1)
            tag = inventory.tags.index(span[2] if span else "")
            yield (
                tag,
                span is not None and span == before,
                request,
                inventory.operations.index(example.requests[request][1]),
            )
            before = span


def _loss(network: Network, batch: Batch) -> Tensor:
    real, requests = batch["tags"] != _IGNORED, batch["requests"]
    # Hiding a word now and then teaches the encoder to go by the rest, as it must with words it has never met.
    hidden = (torch.rand(batch["ids"].shape, device=real.device) < _WORD_DROPOUT) & (batch["ids"] >= _FIRST_WORD_ID)
    ids = batch["ids"].masked_fill(hidden & (real.sum(1, keepdim=True) > 4), network.tokenizer.mask_token_id)
    outputs = network(ids, batch["hints"], batch["firsts"])
    same_request = (requests[:, :, None] == requests[:, None, :]).to(outputs.operations.dtype)
    sizes = same_request.sum(-1)
    operations = same_request @ outputs.operations / sizes[..., None]
    by_unit = cross_entropy(operations[real], batch["operations"][real], label_smoothing=0.05, reduction="none")
    starts = requests.diff(prepend=requests[:, :1]) > 0
    return (
        (by_unit / sizes[real]).sum() / len(real)
        + 3 * cross_entropy(outputs.tags[real], batch["tags"][real], label_smoothing=0.01)
        + binary_cross_entropy_with_logits(outputs.continues[real], batch["continues"][real].float())
        + 3 * binary_cross_entropy_with_logits(outputs.starts[real], starts[real].float())
    )


def train(name: str, steps: int) -> None:
    member = MEMBERS[name]
    torch.manual_seed(0)
    on_gpu = torch.cuda.is_available()
    device = "cuda" if on_gpu else "cpu"
    network = Network(take_inventory(), member.base, member.rank).to(device).train()
    learned = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(learned, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, member.learning_rate, steps, pct_start=0.08, anneal_strategy="linear"
    )
    groups = DataLoader(_Examples(network, steps), batch_size=None, num_workers=4 if on_gpu else 0)
    for batch in tqdm((batch for group in groups for batch in group), total=steps, mininterval=10):
        optimizer.zero_grad()
        with torch.autocast(device, torch.bfloat16, enabled=not on_gpu and torch.cpu._is_avx512_bf16_supported()):
            loss = _loss(network, {key: value.to(device) for key, value in batch.items()})
        loss.backward()
        torch.nn.utils.clip_grad_norm_(learned, 1.0)
        optimizer.step()
        schedule.step()
    network.save(weights_of(name))


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--steps", type=int, default=5600)
    arguments.add_argument("--only", choices=MEMBERS, help="one of the two encoders")
    options = arguments.parse_args()
    for name in [options.only] if options.only else MEMBERS:
        train(name, options.steps)
