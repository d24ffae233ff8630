import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from interrolang.blocks import Bar, Block, Chart, Sheet, Table, Text
from interrolang.errors import NotFoundError
from interrolang.methods.inside.surrogate import Rule, Surrogate, Weight, stretches
from interrolang.methods.intervals import Interval, wilson
from interrolang.operation import Context, Operation, Suggestion, Top, suggestion
from interrolang.phrasing import counted, listing, percent, quoted

from ..wording import sentences, with_interval
from .common import sample_note, sampled

_WORDS_SAMPLED, _LEAST_TEXTS = 30_000, 8
_WORDS_IN_PIECES = 12_000
_HELD_OUT, _LISTED = 4, 14
_FAITHFUL = 0.9


@dataclass(frozen=True)
class Distilled:
    texts: int
    held_out: int
    fidelity: float
    interval: Interval
    baseline: float
    weights: list[Weight]
    rules: list[Rule]


class Distil(Operation[Distilled]):
    name = "surrogate"
    group = "Inside"
    purpose = "make a readable copy of the model"
    examples = ["Fit a surrogate model"]

    kind: Literal["linear", "tree"] = "linear"
    top: Top = 100

    def run(self, context: Context) -> Distilled:
        rows = sampled(context, _WORDS_SAMPLED, _LEAST_TEXTS)
        said = {
            row.texts: prediction.label for row, prediction in zip(rows, context.workspace.predict(rows), strict=True)
        }
        texts = random.Random(0).sample(list(said), len(said))
        tested, learned = texts[: len(texts) // _HELD_OUT], texts[len(texts) // _HELD_OUT :]
        labels = [said[text] for text in learned]
        if len(texts) < _LEAST_TEXTS or len(set(labels)) < 2:
            raise NotFoundError(
                f"A copy needs at least {_LEAST_TEXTS} texts, which the model puts in more than one class."
            )
        model, pieces = context.workspace.model, stretches(learned, _WORDS_IN_PIECES)
        copy = Surrogate(
            [*learned, *pieces],
            [*labels, *(model.classes[at] for at in model.try_out(pieces, rough=True).argmax(axis=1))],
        )
        weights, by_weights = copy.linear(self.top, tested) if self.kind == "linear" else ([], [])
        rules, by_rules = copy.tree(tested) if self.kind == "tree" else ([], [])
        hits = sum(guess == said[text] for guess, text in zip(by_weights or by_rules, tested, strict=True))
        commonest = Counter(labels).most_common(1)[0][0]
        baseline = sum(said[text] == commonest for text in tested) / len(tested)
        return Distilled(
            len(rows), len(tested), hits / len(tested), wilson(hits, len(tested)), baseline, weights, rules
        )

    def describe(self, result: Distilled, context: Context) -> Iterator[Block]:
        what = (
            f"A linear model of {counted(len(result.weights), 'word')}"
            if result.weights
            else f"A tree of {counted(len(result.rules), 'rule')}"
        )
        verdict = (
            "So it is a fair summary of the model."
            if result.interval[0] >= _FAITHFUL
            else "So it shows a part of what the model does."
            if result.interval[0] > result.baseline
            else "That is no clear gain, so do not read it as the model's reasons."
        )
        yield Text(
            f"{what} agrees with the model on {with_interval(result.fidelity, result.interval)} of"
            f" {counted(result.held_out, 'text')} that it was not fitted on. As a control, always naming the commonest"
            f" prediction agrees on {percent(result.baseline)}. {verdict}"
        )
        if result.weights:
            yield Chart(
                "Its weightiest words",
                [
                    Bar(f"{w.word} → {w.class_}", w.weight, f"{w.weight:.2f}")
                    for w in sorted(result.weights, key=lambda w: -w.weight)[:_LISTED]
                ],
            )
        else:
            rows = [(_condition(rule), rule.class_, rule.count, percent(rule.share)) for rule in result.rules]
            yield Table(["The first that fits: a text with", "Then", "Examples", "Agrees"], rows)
        yield Text(
            sentences(
                "The copy sees only which words a text holds. It learned from the other texts, and short stretches of"
                " them.",
                sample_note(result.texts, context),
            ),
            aside=True,
        )

    def sheet(self, result: Distilled, context: Context) -> Sheet | None:
        rows = [(w.word, w.class_, w.weight) for w in result.weights]
        return Sheet(["word", "class", "weight"], lambda: rows) if rows else None

    def suggest(self, result: Distilled, context: Context) -> Iterator[Suggestion]:
        other = "tree" if self.kind == "linear" else "linear"
        yield suggestion(f"Try a {other} model as the copy", context.same_texts, "surrogate", kind=other)


def _condition(rule: Rule) -> str:
    """The rules come in the tree's order, in which what a text lacks follows from the rules above."""
    return listing(map(quoted, rule.has)) or "anything else"
