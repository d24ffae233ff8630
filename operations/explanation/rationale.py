from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib import resources

from interrolang.blocks import Block, Text, blind_text
from interrolang.dataset.rows import Row
from interrolang.errors import SetupError
from interrolang.methods.changes import joined
from interrolang.methods.evidence import Evidence, gather_evidence, similar_case
from interrolang.methods.rewording import reword
from interrolang.models.classifier import Prediction
from interrolang.operation import NOT_IN_RESULTS, Context, EachText, Items, RowItem
from interrolang.phrasing import percent, quoted

from ..wording import excerpt, named_words, sentences, verdict, with_probability

_CLEAR_FALL = 0.05
_VERY_SURE, _FAIRLY_SURE = 0.95, 0.75


@dataclass(frozen=True)
class Case(RowItem):
    shared_word: str
    label: str


@dataclass(frozen=True)
class Reasons(RowItem):
    label: str
    confidence: float
    supporting: list[str]
    without_supporting: Prediction | None
    supporting_alone: Prediction | None
    opposing: list[str]
    similar: Case | None
    evidence: Evidence = field(metadata=NOT_IN_RESULTS)


class Rationale(EachText[Reasons]):
    name = "rationale"
    group = "Explanation"
    purpose = "explain the prediction"
    examples = ["Why does id 8 get its prediction?"]
    explains_blind = True

    def examine(self, row: Row, context: Context) -> Reasons:
        model = context.workspace.model
        prediction, evidence = model.predict_one(row.texts), gather_evidence(model, row.texts)
        alike = similar_case(row, evidence.supporting, context.workspace.all_rows)
        return Reasons(
            row,
            prediction.label,
            prediction.confidence,
            [phrase.text for phrase in joined(row.texts, evidence.supporting)],
            evidence.without_supporting,
            evidence.supporting_alone,
            [phrase.text for phrase in joined(row.texts, evidence.opposing)],
            Case(*alike, model.predict_one(alike[0].texts).label) if alike else None,
            evidence,
        )

    def describe_item(self, item: Reasons, context: Context) -> Iterator[Block]:
        prediction = context.workspace.model.predict_one(item.row.texts)
        draft = [*_opening(item, prediction), *_reason(item), *_against(item), *_similar(item)]
        worded, remark = _by_llm(draft, item, context) if context.workspace.settings.wording == "llm" else (draft, "")
        yield Text(sentences(*worded))
        yield context.picture(item.row, item.evidence.scores, item.label)
        if remark:
            yield Text(remark, aside=True)

    def describe_blind(self, result: Items[Reasons], context: Context) -> Iterator[Block]:
        (item,) = result.items
        words = item.evidence.supporting
        if item.without_supporting is None:
            yield blind_text("I found no word that speaks for the prediction.")
            return
        effect = "keeps" if item.without_supporting.label == item.label else "changes"
        yield blind_text(
            f"The model leans most on {named_words(item.row, words)}. Given only the rest, it {effect} its prediction."
        )
        yield context.blind_picture(item.row, [(word, 1.0) for word in words])

    def footnote(self, items: Sequence[Reasons], context: Context) -> str:
        return (
            "Found by leaving words out and running the model again. It shows what the model reacts to, not whether"
            " that is sensible."
        )


def _opening(item: Reasons, prediction: Prediction) -> Iterator[str]:
    sureness = "very" if item.confidence > _VERY_SURE else "fairly" if item.confidence > _FAIRLY_SURE else "not"
    yield f"The model predicts {item.label} for {item.row.name}, and is {sureness} sure ({percent(item.confidence)})."
    _, (second, probability), *others = sorted(prediction.probabilities.items(), key=lambda pair: -pair[1])
    if others and sureness != "very":
        yield f"Its second choice is {second} ({percent(probability)})."
    if item.row.gold is not None:
        yield verdict(item.row, item.label)


def _reason(item: Reasons) -> Iterator[str]:
    after, alone, evidence = item.without_supporting, item.supporting_alone, item.evidence
    if after is None or alone is None:
        yield "I found no word that speaks for this class, so the model seems to fall back on it."
        return
    words = named_words(item.row, evidence.supporting)
    them = "that word" if len(evidence.supporting) == 1 else "those words"
    if len(evidence.scores) == len(evidence.supporting):
        yield f"It has only {words} to go on."
    elif after.label != item.label:
        cause = "The mistake" if after.label == item.row.gold else "The prediction"
        yield f"{cause} hangs on {words}: without {them}, the model says {with_probability(after)}."
    elif item.confidence - after.confidence >= _CLEAR_FALL:
        yield f"It leans most on {words}."
        yield f"Without {them} it still says {item.label}, but the probability falls to {percent(after.confidence)}."
    else:
        enough = f", which alone would give {with_probability(alone)}" if alone.label == item.label else ""
        yield f"The strongest evidence is {words}{enough}."
        yield f"But the model does not depend on {them}: given only the rest, it still says {with_probability(after)}."
    if evidence.deletions_to_change:
        yield f"It changes its mind once its top {evidence.deletions_to_change} words are gone."


def _against(item: Reasons) -> Iterator[str]:
    if item.opposing:
        words, one = named_words(item.row, item.evidence.opposing), len(item.opposing) == 1
        yield f"{words} {'pulls' if one else 'pull'} the other way, but not enough."


def _similar(item: Reasons) -> Iterator[str]:
    if case := item.similar:
        outcome = f"is predicted {case.label} too" if case.label == item.label else f"is predicted {case.label} instead"
        text = quoted(excerpt(case.row), 100)
        yield f"A similar text with {quoted(case.shared_word)}, {case.row.name}, {outcome}: {text}"


def _by_llm(draft: list[str], item: Reasons, context: Context) -> tuple[list[str], str]:
    instruction = resources.files("interrolang.prompts").joinpath("rewording.txt").read_text(encoding="utf-8")
    ids = [item.row.name, *([item.similar.row.name] if item.similar else [])]
    try:
        worded = reword(context.workspace.llm, instruction, draft, [*context.workspace.model.classes, *ids])
    except SetupError as error:
        return draft, f"This is not worded by the LLM. {error}"
    changed = sum(new != old for new, old in zip(worded, draft, strict=True))
    return (
        worded,
        f"An LLM reworded {changed} of these {len(draft)} sentences, and each was checked against the evidence.",
    )
