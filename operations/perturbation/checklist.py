from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

from interrolang.blocks import Block, Diff, Table, Text
from interrolang.dataset.rows import own_text
from interrolang.errors import UnsupportedError
from interrolang.operation import Context, Mentions, Operation, Suggestion, suggestion
from interrolang.phrasing import capitalised, counted, percent, quoted

from ..wording import sentences, with_probability
from .behaviour_tests import CLEAR_FALL, Failure, Outcome, Test, run_test
from .editing import diff

# For each test: what is done, and what the model should do.
_WORDING = {
    "typos": ("one typo", "keep its prediction"),
    "case": ("other letter case", "keep its prediction"),
    "names": ("other first names", "keep its prediction"),
    "gender": ("swapped gender terms", "keep its prediction"),
    "order": ("scrambled word order", "change its prediction, if order counts"),
    "directional": ("an added text of a known class", f"not lower that class by over {100 * CLEAR_FALL:g} points"),
}
_EXAMPLES, _EXAMPLES_OF_ONE_TEST, _MOST_ROWS = 1, 4, 20


@dataclass(frozen=True)
class Report:
    tests: list[Outcome]


class Checklist(Operation[Report]):
    name = "checklist"
    group = "Perturbation"
    purpose = "run behavioural tests"
    examples = ["Run the behavioural tests"]

    test: Test | None = None

    def run(self, context: Context) -> Report:
        if self.test == "templates" and not context.workspace.data.templates:
            raise UnsupportedError("There are no templates to test. Start with --templates FILE.")
        tests = [self.test] if self.test else get_args(Test)
        return Report([outcome for test in tests for outcome in run_test(test, context.rows, context.workspace)])

    def found(self, result: Report) -> bool:
        return any(outcome.cases for outcome in result.tests)

    def describe(self, result: Report, context: Context) -> Iterator[Block]:
        if not self.found(result):
            yield Text(f"I found no text in {context.subject} that can be tested in this way.")
            return
        yield Text(sentences(_finding(result, context), _word_order(result)))
        ranked = sorted(result.tests, key=lambda outcome: (outcome.test == "order", -(outcome.failure_rate or 0)))
        rows = [(*_described(outcome), _rate(outcome)) for outcome in ranked]
        yield Table(["Test", "The model should", "Fails"], rows[:_MOST_ROWS])
        for outcome, failure in self._examples(result):
            yield from _example(outcome, failure, context)
        yield Text(
            sentences(
                f"Only the worst {_MOST_ROWS} of {len(rows):,} tests are listed." if len(rows) > _MOST_ROWS else "",
                "Of many texts, each test takes a seeded sample across the gold labels. Names and gender terms are"
                " English. Whether a change ought to matter depends on the task.",
            ),
            aside=True,
        )

    def _examples(self, result: Report) -> list[tuple[Outcome, Failure]]:
        failed = [outcome for outcome in result.tests if outcome.failures and (self.test or outcome.test != "order")]
        each = _EXAMPLES_OF_ONE_TEST if len(failed) == 1 else _EXAMPLES
        worst = sorted(failed, key=lambda outcome: -(outcome.failure_rate or 0))[:_EXAMPLES_OF_ONE_TEST]
        return [(outcome, failure) for outcome in worst for failure in outcome.failures[:each]]

    def mentions(self, result: Report, context: Context) -> Mentions:
        edits = [own_text(failure.edit.texts) for _, failure in self._examples(result)]
        return Mentions(listed=edits, edits=edits)

    def suggest(self, result: Report, context: Context) -> Iterator[Suggestion]:
        for outcome, _ in self._examples(result)[: 0 if self.test else 1]:
            question = f"Show more failures of the {outcome.test} test"
            yield suggestion(question, context.same_texts, "checklist", test=outcome.test)


def _finding(result: Report, context: Context) -> str:
    run = [outcome for outcome in result.tests if outcome.cases and outcome.test != "order"]
    if not run:
        return ""
    worst = max(run, key=lambda outcome: outcome.failure_rate or 0)
    if not worst.failures:
        return f"On {context.subject}, the model passes all {counted(sum(outcome.cases for outcome in run), 'case')}."
    cause = _described(worst)[0]
    where = f"the model fails {'most ' if run[1:] else ''}with {cause}: {_rate(worst)}."
    return capitalised(where) if worst.template else f"On {context.subject}, {where}"


def _word_order(result: Report) -> str:
    order = next((outcome for outcome in result.tests if outcome.test == "order" and outcome.cases), None)
    if order is None:
        return ""
    reading = ", so the model goes mostly by which words occur" if (order.failure_rate or 0) > 0.75 else ""
    return f"With the words scrambled, the prediction stays the same for {_rate(order)}{reading}."


def _described(outcome: Outcome) -> tuple[str, str]:
    if outcome.template is None:
        return _WORDING[outcome.test]
    return f"the template {quoted(' ‖ '.join(outcome.template), 70)}", f"say {outcome.expected}"


def _rate(outcome: Outcome) -> str:
    if outcome.failure_rate is None:
        return "does not apply"
    return f"{len(outcome.failures):,} of {outcome.cases:,} ({percent(outcome.failure_rate)})"


def _example(outcome: Outcome, failure: Failure, context: Context) -> Iterator[Block]:
    if outcome.template:
        caption = f"{with_probability(failure.edit)}; expected {outcome.expected}"
        yield Diff(context.workspace.field_names(failure.row), failure.row.texts, (), caption)
        return
    added = f"an added {failure.added_class} text" if failure.added_class else _WORDING[outcome.test][0]
    yield Text(capitalised(f"{failure.row.name}, with {added}:"))
    yield diff(failure, failure.edit, context)
