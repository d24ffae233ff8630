"""The labelled texts to train on, and those kept back for the scores."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from interrolang.dataset import columns
from interrolang.dataset.labels import MISSING, label_number
from interrolang.dataset.loading import TextTable, read_tables
from interrolang.errors import SetupError
from interrolang.phrasing import listing, quoted
from interrolang.settings import Settings
from interrolang.words import Texts, fold

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 2000
Example = tuple[Texts, str]


@dataclass(frozen=True)
class Examples:
    classes: list[str]
    train: list[Example]
    test: list[Example]
    train_name: str
    test_name: str | None
    """None where the test rows were held out of the training file."""


def read_examples(settings: Settings, seed: int) -> Examples:
    tables = read_tables(settings)
    train, classes = _labelled(tables["train"], settings, settings.classes)
    if len({label for _, label in train}) < 2:
        raise SetupError(f"Training needs two or more classes, and {tables['train'].table.name} has only one.")
    if 2 * len(classes) > len(train):
        raise SetupError(f"There are {len(classes):,} labels in {len(train):,} rows. Is --label the right column?")
    if "test" in tables:
        test, _ = _labelled(tables["test"], settings, classes)
        return Examples(classes, train, test, tables["train"].table.name, tables["test"].table.name)
    return Examples(classes, *_held_out(train, seed), tables["train"].table.name, None)


def _labelled(source: TextTable, settings: Settings, given: Sequence[str]) -> tuple[list[Example], list[str]]:
    table = source.table
    column = columns.label_column(table, settings.label, given, source.text_columns)
    if column is None:
        raise SetupError(f"{table.name} has no column of labels. Name it with --label COLUMN.")
    cells = [(texts, cell.strip()) for texts, cell in zip(source.texts(), table.columns[column], strict=True)]
    missing = MISSING - set(map(_key, given))
    cells = [(texts, cell) for texts, cell in cells if cell.casefold() not in missing and any(map(str.strip, texts))]
    if not cells:
        raise SetupError(f"{table.name} has no row with both a text and a label.")
    numbered, renamed = table.class_names.get(column, ()), {_key(k): v for k, v in settings.label_map.items()}
    spelled = {_key(name): name for name in given}

    def name_of(cell: str) -> str:
        number = label_number(cell)
        name = renamed.get(_key(cell), cell)
        if _key(name) not in spelled and number is not None and number < len(names := numbered or given):
            name = names[number]
        if given and _key(name) not in spelled:
            raise SetupError(f"{table.name} has the label {quoted(cell)}, but the classes are {listing(given)}.")
        return spelled.setdefault(_key(name), name)

    names = {cell: name_of(cell) for cell in dict.fromkeys(cell for _, cell in cells)}
    in_order = sorted(set(names.values()), key=lambda name: (label_number(name) or 0, _key(name)))
    return [(texts, names[cell]) for texts, cell in cells], list(given) or in_order


def _key(label: str) -> str:
    """The same for two spellings of a label. Folding alone would make one of -1 and 1."""
    number = label_number(label) if label[:1].isdigit() else None
    return fold(label) if any(map(str.isalpha, label)) else label if number is None else str(number)


def _held_out(examples: list[Example], seed: int) -> tuple[list[Example], list[Example]]:
    """An equal share of each class, with all copies of a text on the same side."""
    by_class = defaultdict(list)
    for texts, label in dict(examples).items():
        by_class[label].append(texts)
    share, chance = min(_HELD_OUT_SHARE, _MOST_HELD_OUT / len(examples)), random.Random(seed)
    held = {texts for group in by_class.values() for texts in chance.sample(group, round(share * len(group)))}
    return [e for e in examples if e[0] not in held], [e for e in examples if e[0] in held]
