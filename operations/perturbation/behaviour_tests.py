"""Runs the tests of a checklist."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from interrolang.blocks import Change
from interrolang.dataset.rows import Row, own_text
from interrolang.methods import behaviour
from interrolang.methods.english import added_sentence
from interrolang.methods.search import Edit, check_edits
from interrolang.words import plain_words
from interrolang.workspace import Workspace

from ..sampling import across_classes, first_holding
from .editing import Original

Test = Literal["typos", "case", "names", "gender", "order", "directional", "templates"]
CLEAR_FALL = 0.1
_EDITORS: dict[Test, behaviour.Editor] = {
    "typos": behaviour.with_typo,
    "case": behaviour.in_other_case,
    "names": behaviour.with_other_names,
    "gender": behaviour.with_other_gender,
    "order": behaviour.scrambled,
}
_WORDS_A_TEST, _LEAST_TEXTS = 2_500, 20
_ROWS_FOR_ADDITIONS, _LONGEST_ADDITION, _SURE = 100, 40, 0.9


@dataclass(frozen=True)
class Failure(Original):
    edit: Edit
    added_class: str | None = None


@dataclass(frozen=True)
class Outcome:
    test: Test
    cases: int
    failure_rate: float | None
    failures: list[Failure]
    template: list[str] | None = None
    expected: str | None = None


def run_test(test: Test, rows: Sequence[Row], workspace: Workspace) -> list[Outcome]:
    if test == "templates":
        return _templates(workspace)
    return [_directional(rows, workspace) if test == "directional" else _with_editor(test, rows, workspace)]


def _with_editor(test: Test, rows: Sequence[Row], workspace: Workspace) -> Outcome:
    def changes(row: Row) -> list[Change]:
        return _EDITORS[test](row.texts, random.Random(repr(row.texts)))

    sample = first_holding(filter(changes, across_classes(rows)), _WORDS_A_TEST, _LEAST_TEXTS)
    cases = _tried(sample, [changes(row) for row in sample], workspace)
    should_hold = test != "order"
    return _outcome(test, len(cases), [case for case in cases if (case.edit.label == case.label) != should_hold])


def _directional(rows: Sequence[Row], workspace: Workspace) -> Outcome:
    """Adds a text that the model is sure of, and that no gold label contradicts."""
    short = (row for row in across_classes(workspace.all_rows) if len(plain_words(row.texts)) <= _LONGEST_ADDITION)
    pool = [row for row in islice(short, _ROWS_FOR_ADDITIONS) if len(row.texts) == 1]
    sure = [
        (row.texts[0], said.label)
        for row, said in zip(pool, workspace.predict(pool), strict=True)
        if said.confidence >= _SURE and row.gold in (None, said.label)
    ]
    whole = (row for row in across_classes(rows) if len(row.texts) == 1 and not workspace.model.truncates(row.texts))
    sample = first_holding(whole, _WORDS_A_TEST // 2, _LEAST_TEXTS) if sure else []
    additions = [random.Random(repr(row.texts)).choice(sure) for row in sample]
    changes = [[added_sentence(row.texts, text)] for row, (text, _) in zip(sample, additions, strict=True)]
    failures = [
        Failure(case.row, case.label, case.probabilities, case.edit, name)
        for case, (_, name) in zip(_tried(sample, changes, workspace), additions, strict=True)
        if case.probabilities[name] - case.edit.probabilities[name] > CLEAR_FALL
    ]
    return _outcome("directional", len(sample), failures)


def _templates(workspace: Workspace) -> list[Outcome]:
    outcomes = []
    for template in workspace.data.templates:
        failures = [
            Failure(own_text(texts), said.label, said.probabilities, Edit(texts, said.label, said.probabilities, ()))
            for texts, said in zip(template.cases, workspace.model.predict(template.cases), strict=True)
            if said.label != template.expected
        ]
        count = len(template.cases)
        outcomes.append(
            Outcome("templates", count, len(failures) / count, failures, list(template.source), template.expected)
        )
    return outcomes


def _tried(rows: Sequence[Row], changes: Sequence[list[Change]], workspace: Workspace) -> list[Failure]:
    edits = check_edits(workspace.model, [(row.texts, made) for row, made in zip(rows, changes, strict=True)])
    return [
        Failure(row, before.label, before.probabilities, edit)
        for row, before, edit in zip(rows, workspace.predict(rows), edits, strict=True)
    ]


def _outcome(test: Test, cases: int, failures: list[Failure]) -> Outcome:
    shortest_first = sorted(failures, key=lambda failure: sum(map(len, failure.row.texts)))
    return Outcome(test, cases, len(failures) / cases if cases else None, shortest_first)
