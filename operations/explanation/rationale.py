from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from interrolang.blocks import Block, Text
from interrolang.dataset.rows import Row
from interrolang.methods.evidence import Evidence, gather_evidence
from interrolang.models.classifier import Prediction
from interrolang.operation import NOT_IN_RESULTS, Context, EachText, RowItem
from interrolang.phrasing import listing, percent, quoted
from interrolang.words import Word

from ..wording import sentences, verdict, with_probability

_CLEAR_FALL = 0.05


@dataclass(frozen=True)
class Reasons(RowItem):
    label: str
    confidence: float
    supporting: list[str]
    without_supporting: Prediction | None
    opposing: list[str]
    evidence: Evidence = field(metadata=NOT_IN_RESULTS)


class Rationale(EachText[Reasons]):
    name = "rationale"
    group = "Explanation"
    purpose = "explain the prediction"
    examples = ["Why does id 8 get its prediction?"]

    def examine(self, row: Row, context: Context) -> Reasons:
        model = context.workspace.model
        prediction, evidence = model.predict_one(row.texts), gather_evidence(model, row.texts)
        supporting, opposing = _phrases(evidence.supporting, row), _phrases(evidence.opposing, row)
        return Reasons(
            row, prediction.label, prediction.confidence, supporting, evidence.without_supporting, opposing, evidence
        )

    def describe_item(self, item: Reasons, context: Context) -> Iterator[Block]:
        sureness = (
            "is very sure" if item.confidence > 0.95 else "is fairly sure" if item.confidence > 0.75 else "is not sure"
        )
        opening = f"The model predicts {item.label} for {item.row.name}, and {sureness} ({percent(item.confidence)})."
        against = (
            f"{_listed(item.opposing)} {'pulls' if len(item.opposing) == 1 else 'pull'} the other way, but not enough."
        )
        yield Text(sentences(opening, verdict(item.row, item.label), _reason(item), against if item.opposing else ""))
        yield context.picture(item.row, item.evidence.scores, item.label)

    def footnote(self, items: Sequence[Reasons], context: Context) -> str:
        return (
            "Found by leaving words out and running the model again. It shows what the model reacts to, not whether"
            " that is sensible."
        )


def _reason(item: Reasons) -> str:
    after = item.without_supporting
    if after is None:
        return "I found no single word that this rests on: of those I tried, leaving out any one does not weaken it."
    words = _listed(item.supporting)
    if len(item.evidence.scores) == 1:
        return f"It has only {words} to go on."
    them = "that word" if len(item.evidence.supporting) == 1 else "those words"
    if after.label != item.label:
        return f"The prediction hangs on {words}: without {them}, the model says {with_probability(after)}."
    if item.confidence - after.confidence >= _CLEAR_FALL:
        return (
            f"It leans most on {words}. Without {them} it still says {item.label}, but the probability falls to"
            f" {percent(after.confidence)}."
        )
    return (
        f"It leans most on {words}, but does not depend on {them}: given only the rest, it still says"
        f" {with_probability(after)}."
    )


def _listed(phrases: Sequence[str]) -> str:
    return listing(map(quoted, phrases))


def _phrases(words: Sequence[Word], row: Row) -> list[str]:
    """Joins words that stand side by side."""
    runs: list[tuple[int, int, int]] = []
    for word in sorted(words, key=lambda word: (word.field, word.start)):
        adjoins = (
            bool(runs)
            and runs[-1][0] == word.field
            and row.texts[word.field][runs[-1][2] : word.start] in ("", " ", " '", "'")
        )
        runs.append((word.field, runs.pop()[1] if adjoins else word.start, word.end))
    return [row.texts[field][start:end] for field, start, end in runs]
