"""Matches gold labels to the model's classes, and refuses to guess."""

import random
import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from interrolang.errors import SetupError
from interrolang.models.classifier import Classifier
from interrolang.phrasing import listing, percent, quoted
from interrolang.words import Texts, find_name, fold

MISSING = frozenset(["", "na", "n/a", "nan", "null", "<na>", "#n/a"])
"""How R, pandas and spreadsheets write that there is no label."""
_SAMPLE_SIZE = 64
_FEWEST_PER_LABEL = 6
_BOOLEANS = {"false": 0, "true": 1}


@dataclass(frozen=True)
class LabelColumn:
    name: str
    values: Sequence[str]
    """Stripped; empty where a row has no label."""
    texts: Sequence[Texts]
    names_by_number: Sequence[str] = ()


def match_labels(column: LabelColumn, model: Classifier, label_map: Mapping[str, str]) -> dict[str, str]:
    """The class of each value in the column. Values that mean "no label" are left out."""
    # Hugging Face datasets write a missing label as -1.
    missing = {*MISSING, *(["-1"] if column.names_by_number else [])}
    missing -= {name.casefold() for name in (*model.classes, *label_map)}
    values = sorted(value for value in set(column.values) if value.casefold() not in missing)
    given = {value: _given_class(value, label_map, model.classes) for value in values}
    by_name = {v: given[v] or find_name(_name_of(v, column.names_by_number), model.classes) for v in values}
    if not all(by_name.values()):
        by_name = {value: given[value] or find_name(value, model.classes) for value in values}
    by_number = {value: _numbered_class(value, model.classes) for value in values}
    mapping = {value: name for value in values if (name := by_name[value] or by_number[value])}
    if unmatched := [value for value in values if value not in mapping]:
        raise SetupError(_unmatched_message(column, unmatched, values, model))
    # A name such as "1" says as little about its class as a number does.
    is_named = {v: by_name[v] is not None and not str(by_name[v]).isdigit() for v in values}
    if guessed := {v: mapping[v] for v in values if not given[v] and by_number[v] and not is_named[v]}:
        _refuse_permuted(column, guessed, model)
    return mapping


def adopt_labels(column: LabelColumn, model: Classifier, label_map: Mapping[str, str]) -> dict[str, str]:
    """A model without a head has no classes of its own, and takes those of the data."""
    spelled = {name.casefold(): name for name in model.classes}
    values = sorted(value for value in set(column.values) if value.casefold() not in MISSING)
    names = {value: label_map.get(value) or _name_of(value, column.names_by_number) for value in values}
    gold = {value: spelled.setdefault(name.casefold(), name) for value, name in names.items()}
    model.classes = tuple(spelled.values())
    return gold


def label_number(value: str) -> int | None:
    try:
        number = float(value.replace(",", "."))
    except ValueError:
        return _BOOLEANS.get(fold(value))
    return int(number) if number >= 0 and number.is_integer() else None


def _name_of(value: str, names: Sequence[str]) -> str:
    return _numbered_class(value, names) or value


def _numbered_class(value: str, classes: Sequence[str]) -> str | None:
    number = label_number(value)
    return classes[number] if number is not None and number < len(classes) else None


def _given_class(value: str, label_map: Mapping[str, str], classes: Sequence[str]) -> str | None:
    key = next((key for key in (value, str(label_number(value))) if key in label_map), None)
    key = key or next((key for key in label_map if key.casefold() == value.casefold()), None)
    if key is None:
        return None
    name = find_name(label_map[key], classes)
    if name is None:
        raise SetupError(f"--label-map names {label_map[key]}, but the model's classes are {listing(classes)}.")
    return name


def _prediction_counts(column: LabelColumn, values: Sequence[str], model: Classifier) -> NDArray[np.int64]:
    """How often each class is predicted for each value, on an equal, seeded sample of each."""
    texts_by_value = defaultdict(list)
    for value, texts in zip(column.values, column.texts, strict=True):
        texts_by_value[value].append(texts)
    size = max(_FEWEST_PER_LABEL, _SAMPLE_SIZE // len(values))
    groups = [texts_by_value[value] for value in values]
    samples = [random.Random(0).sample(group, min(size, len(group))) for group in groups]
    return np.array(
        [np.bincount(model.probabilities(sample).argmax(axis=1), minlength=len(model.classes)) for sample in samples]
    )


def _best_classes(counts: NDArray[np.int64]) -> NDArray[np.intp]:
    """For each value, the class that the model's predictions point to."""
    from scipy.optimize import linear_sum_assignment

    shares = counts / counts.sum(axis=1, keepdims=True)
    if len(counts) > counts.shape[1]:
        return np.asarray(shares.argmax(axis=1))
    return np.asarray(linear_sum_assignment(shares, maximize=True)[1])


def _refuse_permuted(column: LabelColumn, mapping: Mapping[str, str], model: Classifier) -> None:
    from scipy.stats import binomtest

    values = list(mapping)
    if len(values) < 2:
        return
    counts = _prediction_counts(column, values, model)
    assumed = np.array([model.classes.index(mapping[value]) for value in values])
    best = _best_classes(counts)
    moved = np.flatnonzero(best != assumed)
    if not len(moved):
        return
    agree_best, agree_assumed, sizes = counts[moved, best[moved]], counts[moved, assumed[moved]], counts[moved].sum(1)
    better, worse = float(np.mean(agree_best / sizes)), float(np.mean(agree_assumed / sizes))
    trials = int(agree_best.sum() + agree_assumed.sum())
    if (
        better > max(0.5, worse + 0.25)
        and binomtest(int(agree_best.sum()), trials, alternative="greater").pvalue < 0.02
    ):
        raise SetupError(
            f"The label numbers in the column {column.name} look permuted. On a sample, the model agrees with "
            f"{percent(worse)} of the labels {listing(values[index] for index in moved)} as they are numbered, "
            f"and with {percent(better)} in another order. To use that order, give\n"
            f"  {_flag(values, [model.classes[index] for index in best])}\n"
            f"If the numbering is right after all, give\n  {_flag(values, list(mapping.values()))}"
        )


def _unmatched_message(column: LabelColumn, unmatched: Sequence[str], values: Sequence[str], model: Classifier) -> str:
    problem = (
        f"The column {column.name} has labels that match none of the model's classes: "
        f"{listing(quoted(value, 40) for value in unmatched)}. The classes are {listing(model.classes)}."
    )
    other_ways = "For another column give --label COLUMN, and for no gold labels --label none."
    if len(values) > 3 * len(model.classes):
        return f"{problem} {other_ways}"
    best = _best_classes(_prediction_counts(column, values, model))
    if model.has_generic_classes and len(values) == len(model.classes) and label_number(unmatched[0]) is None:
        flag = f"--classes {shlex.quote(','.join(values[index] for index in np.argsort(best)))}"
    else:
        names = [find_name(v, model.classes) or model.classes[index] for v, index in zip(values, best, strict=True)]
        flag = _flag(values, names)
    return (
        f"{problem} Judging by the model's predictions, the mapping to give is this; check it:\n  {flag}\n{other_ways}"
    )


def _flag(values: Sequence[str], classes: Sequence[str]) -> str:
    pairs = ",".join(f"{value}={name}" for value, name in zip(values, classes, strict=True))
    # Joined with "=", so that a first value such as -1 is not taken for a flag.
    return f"--label-map{'=' if pairs.startswith('-') else ' '}{shlex.quote(pairs)}"
