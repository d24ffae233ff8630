"""Runs the encoders on one utterance."""

from collections.abc import Sequence
from itertools import combinations, pairwise

import torch

from ..requests import Request, Span
from .committee import Committee
from .units import Hint, Unit

_WHOLE_SPANS = ("text", "text2")
_BETWEEN_TEXTS = {"and", "or", "vs", "versus", "with", "to", "then", "also", ",", ";", ":", "/"}
_LEAST_START = -2
_MOST_STARTS = 6
_CLARITY_WEIGHT = 4


def tag_requests(committee: Committee, utterance: str, units: Sequence[Unit]) -> list[Request]:
    outputs = committee.read(units)
    by_unit = outputs.operations
    tags = [committee.inventory.tags[index] for index in outputs.tags.argmax(-1).tolist()]
    tags = _without_articles(units, _with_partitive(units, tags))
    tagged = list(zip(units, tags, (outputs.continues > 0).tolist(), strict=True))
    starts = [at for at in range(1, len(units)) if outputs.starts[at] > _LEAST_START and tags[at] not in _WHOLE_SPANS]
    requests = []
    for start, end in _best_split(starts[:_MOST_STARTS], outputs.starts, by_unit):
        probabilities = by_unit[start:end].mean(0).softmax(-1).tolist()
        part = tagged[start:end]
        requests.append(
            Request(
                sorted(zip(committee.inventory.operations, probabilities, strict=True), key=lambda pair: -pair[1]),
                _spans(utterance, part),
                [(unit.shown, tag) for unit, tag, _ in part],
                [_span(utterance, "", [unit]) for unit, tag, _ in part if not tag and _is_qualifier(unit)],
            )
        )
    return requests


def _with_partitive(units: Sequence[Unit], tags: list[str]) -> list[str]:
    """Before any texts are named, "of them" can only point back. Missing it would widen the question in silence."""
    for at in range(1, len(units)):
        if (
            units[at - 1].shown in ("of", "among")
            and units[at].shown in ("them", "those", "these")
            and not any(tags[: at + 1])
        ):
            return [*tags[:at], "those", *tags[at + 1 :]]
    return tags


def _without_articles(units: Sequence[Unit], tags: list[str]) -> list[str]:
    """Who asks for texts that mention the plot searches for "plot", unless they call it a phrase or quote it."""
    words = ["", *(unit.shown for unit in units)]
    for at in range(len(units) - 1):
        starts_search = tags[at : at + 2] == ["contains"] * 2 and (not at or tags[at - 1] != "contains")
        articles = ("the", "a", "an") if words[at].startswith(("mention", "about")) else ("the",)
        if starts_search and units[at].shown in articles and words[at] not in ("phrase", "words", "expression"):
            tags[at] = ""
    return tags


def _best_split(starts: Sequence[int], start_logits: torch.Tensor, by_unit: torch.Tensor) -> list[tuple[int, int]]:
    """Weighs the evidence for each new request against how clear the operation of each part then is."""

    def parts(chosen: Sequence[int]) -> list[tuple[int, int]]:
        return list(pairwise([0, *chosen, len(by_unit)]))

    def score(chosen: Sequence[int]) -> float:
        clarity = sum(float(by_unit[start:end].mean(0).log_softmax(-1).max()) for start, end in parts(chosen))
        return _CLARITY_WEIGHT * clarity + sum(float(start_logits[at]) for at in chosen)

    return parts(max((chosen for size in range(len(starts) + 1) for chosen in combinations(starts, size)), key=score))


def _is_qualifier(unit: Unit) -> bool:
    return unit.hint in (Hint.QUOTE, Hint.CLASS) or (unit.hint == Hint.NUMBER and unit.shown.isdigit())


def _spans(utterance: str, part: Sequence[tuple[Unit, str, bool]]) -> list[Span]:
    runs: list[tuple[str, list[Unit]]] = []
    before, skipped = "", set[str]()
    for unit, tag, continues in part:
        if before in _WHOLE_SPANS and not tag and unit.shown[0] in ".!…" and not _is_quoted(runs[-1][1][-1]):
            # The closing mark belongs to the text, and the model may well react to it.
            tag, continues = before, True
        same = bool(runs) and runs[-1][0] == tag
        last = runs[-1][1][-1] if same else unit
        # A word or two with no tag inside a pasted text is a slip of the tagger, not the text's end.
        pasted = (
            tag in _WHOLE_SPANS
            and same
            and not (_is_quoted(unit) and _is_quoted(last))
            and (continues or not skipped & _BETWEEN_TEXTS)
        )
        if pasted or (same and before == tag and continues and unit.value is None and last.value is None):
            runs[-1][1].append(unit)
        elif tag:
            runs.append((tag, [unit]))
        before, skipped = tag, set() if tag else skipped | {unit.shown}
    return [_span(utterance, tag, units) for tag, units in runs]


def _is_quoted(unit: Unit) -> bool:
    return unit.shown.startswith('" ')


def _span(utterance: str, tag: str, units: Sequence[Unit]) -> Span:
    first = units[0]
    said = utterance[first.start : units[-1].end]
    said = said[1:-1] if len(units) == 1 and _is_quoted(first) else said
    named = len(units) == 1 and first.hint in (Hint.CLASS, Hint.COLUMN, Hint.VALUE)
    return Span(tag, said, " ".join(unit.shown.strip('" ') for unit in units), first.value if named else None)
