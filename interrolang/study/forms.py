"""Checks what a participant sent against what the page asked."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from interrolang import limits
from interrolang.errors import InterroLangError
from interrolang.study.script import Check, Questionnaire
from interrolang.study.sus import SUS_STATEMENTS, sus_score

Form = Mapping[str, Sequence[str]]
"""An option is sent as its place in its list, from 0."""


class IncompleteError(InterroLangError):
    """The participant has more to do on this page."""


def read_guess(form: Form, classes: Sequence[str], explanations: Sequence[str] | None) -> dict[str, Any]:
    guess = _chosen(form, "guess", classes)
    if guess is None:
        raise IncompleteError("Please choose what you think the model predicts.")
    helpful = None if explanations is None else [name for name in explanations if name in form.get("helpful", ())]
    return {"guess": guess, "helpful": helpful}


def read_responses(step: Check | Questionnaire, form: Form) -> Iterator[dict[str, Any]]:
    """`value` is the point on a scale, 1 for a check that was passed, or the SUS score."""
    values = []
    for number, question in enumerate(step.asked):
        name = f"answer{number}"
        answer = _chosen(form, name, question.answers) if question.answers else "".join(form.get(name, ())).strip()
        if question.required and not answer:
            raise IncompleteError(f"Please answer {f'question {number + 1}' if step.asked[1:] else 'the question'}.")
        if len(answer or "") > limits.STUDY_ANSWER_CHARACTERS:
            raise IncompleteError(f"Please keep an answer within {limits.STUDY_ANSWER_CHARACTERS:,} characters.")
        value = float(answer) if answer and question.kind == "likert" else None
        values.append(float(answer == step.correct) if isinstance(step, Check) else value)
        kind = "check" if isinstance(step, Check) else question.kind
        yield {"number": number, "kind": kind, "question": question.text, "answer": answer or None, "value": values[-1]}
    if isinstance(step, Questionnaire) and step.preset:
        score = sus_score([value or 0 for value in values[: len(SUS_STATEMENTS)]])
        yield {"number": len(values), "kind": "score", "question": "SUS", "answer": f"{score:g}", "value": score}


def _chosen(form: Form, name: str, options: Sequence[str]) -> str | None:
    return {str(at): option for at, option in enumerate(options)}.get("".join(form.get(name, ())[:1]))
