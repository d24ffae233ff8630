"""Runs the network on one utterance."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch

from .network import Network
from .units import Hint, Unit

_WHOLE_SPANS = ("text", "text2")


@dataclass(frozen=True)
class Span:
    tag: str
    said: str
    """As typed, without its quotes."""
    mended: str
    name: str | None
    """The loaded class or column that it names."""


@dataclass(frozen=True)
class Request:
    operations: list[tuple[str, float]]
    """With their probabilities, the likeliest first."""
    spans: list[Span]
    words: list[tuple[str, str]]
    """Each unit as the encoder read it, with its tag."""
    untagged: list[str]
    """Numbers and quotations that got no tag."""


def tag_requests(network: Network, utterance: str, units: Sequence[Unit]) -> list[Request]:
    with torch.inference_mode():
        outputs = network(**network.encode([units]))
        tags = [network.inventory.tags[index] for index in outputs.tags[0].argmax(-1).tolist()]
        continues = (outputs.continues[0] > 0).tolist()
        starts = [0] + [at for at in range(1, len(units)) if outputs.starts[0, at] > 0 and tags[at] not in _WHOLE_SPANS]
        requests = []
        for start, end in pairwise([*starts, len(units)]):
            probabilities = network.operation_head(outputs.states[0, start:end].mean(0)).softmax(-1).tolist()
            part = list(zip(units[start:end], tags[start:end], continues[start:end], strict=True))
            requests.append(
                Request(
                    sorted(zip(network.inventory.operations, probabilities, strict=True), key=lambda pair: -pair[1]),
                    _spans(utterance, part),
                    [(unit.shown, tag) for unit, tag, _ in part],
                    [utterance[unit.start : unit.end] for unit, tag, _ in part if not tag and _is_qualifier(unit)],
                )
            )
    return requests


def _is_qualifier(unit: Unit) -> bool:
    return unit.hint == Hint.QUOTE or (unit.hint == Hint.NUMBER and unit.shown.isdigit())


def _spans(utterance: str, part: Sequence[tuple[Unit, str, bool]]) -> list[Span]:
    runs: list[tuple[str, list[Unit]]] = []
    before = ""
    for unit, tag, continues in part:
        same = bool(runs) and runs[-1][0] == tag
        last = runs[-1][1][-1] if same else unit
        # A word or two with no tag inside a pasted text is a slip of the tagger, not the text's end.
        pasted = tag in _WHOLE_SPANS and same and not (_is_quoted(unit) and _is_quoted(last)) and continues
        if pasted or (same and before == tag and continues and unit.value is None and last.value is None):
            runs[-1][1].append(unit)
        elif tag:
            runs.append((tag, [unit]))
        before = tag
    return [_span(utterance, tag, units) for tag, units in runs]


def _is_quoted(unit: Unit) -> bool:
    return unit.shown.startswith('" ')


def _span(utterance: str, tag: str, units: Sequence[Unit]) -> Span:
    first = units[0]
    said = utterance[first.start : units[-1].end]
    said = said[1:-1] if len(units) == 1 and _is_quoted(first) else said
    named = len(units) == 1 and first.hint in (Hint.CLASS, Hint.COLUMN)
    return Span(tag, said, " ".join(unit.shown.strip('" ') for unit in units), first.value if named else None)
