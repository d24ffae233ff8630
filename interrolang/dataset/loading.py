"""Builds the dataset from its tables, checked against the model."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from interrolang import limits
from interrolang.dataset import columns
from interrolang.dataset.labels import LabelColumn, adopt_labels, match_labels
from interrolang.dataset.readers import read_source
from interrolang.dataset.rows import Dataset, Row, Template
from interrolang.dataset.table import Table
from interrolang.dataset.templates import expand_templates
from interrolang.errors import SetupError
from interrolang.models.classifier import Classifier
from interrolang.phrasing import listing
from interrolang.query.filters import RowId, SplitName
from interrolang.settings import Settings
from interrolang.words import Texts, find_name, fold

_WHOLE_NUMBER = re.compile(r"(0|[1-9][0-9]{0,29})(\.0+)?")


@dataclass(frozen=True)
class TextTable:
    """A table whose text columns are known."""

    table: Table
    text_columns: tuple[str, ...]

    def texts(self) -> list[Texts]:
        return list(zip(*(self.table.columns[name] for name in self.text_columns), strict=True))


def read_tables(settings: Settings) -> dict[SplitName, TextTable]:
    """Needs no model, so that a mistake in a file shows before the wait for one."""
    named = [*settings.text, settings.label, settings.id]
    expected = columns.KNOWN_NAMES | {fold(name) for name in named if name}
    test, train = read_source(settings.data, expected) if settings.data is not None else (None, None)
    if settings.train is not None:
        whole, split = read_source(settings.train, expected)
        train = split or whole
    found: dict[SplitName, Table | None] = {"test": test, "train": train}
    tables = {split: TextTable(t, columns.text_columns(t, settings.text)) for split, t in found.items() if t}
    if len({len(table.text_columns) for table in tables.values()}) > 1:
        raise SetupError("One of the data and the training data has pairs of texts, and the other single texts.")
    return tables


def read_templates(settings: Settings) -> TextTable | None:
    """The columns are found by their names, which need not be the data's."""
    if settings.templates is None:
        return None
    table, _ = read_source(settings.templates, columns.KNOWN_NAMES | set(map(fold, settings.text)))
    as_in_data = all(find_name(name, table.columns) for name in settings.text)
    return TextTable(table, columns.text_columns(table, settings.text if as_in_data else ()))


def build_dataset(
    tables: dict[SplitName, TextTable], templates: TextTable | None, model: Classifier, settings: Settings
) -> Dataset:
    label_map = {**_name_classes(model, settings.classes), **settings.label_map}
    rows = {split: _rows(table, split, model, settings, label_map) for split, table in tables.items()}
    expanded = _templates(templates, tables, model, settings, label_map) if templates else []
    if not tables:
        return Dataset("no data", (), (), (), templates=expanded)
    first = next(iter(tables.values()))
    others = dict.fromkeys(name for split in rows.values() for name in split[0].others)
    skipped = sum(len(table.table.columns[table.text_columns[0]]) - len(rows[split]) for split, table in tables.items())
    train_name = tables["train"].table.name if "train" in tables else None
    test, train = rows.get("test", ()), rows.get("train", ())
    return Dataset(first.table.name, first.text_columns, tuple(others), test, train, train_name, skipped, expanded)


def _templates(
    source: TextTable,
    tables: dict[SplitName, TextTable],
    model: Classifier,
    settings: Settings,
    label_map: dict[str, str],
) -> list[Template]:
    if any(len(table.text_columns) != len(source.text_columns) for table in tables.values()):
        raise SetupError("One of the data and the templates has pairs of texts, and the other single texts.")
    label = find_name(settings.label or "", source.table.columns)
    own_columns = settings.model_copy(update={"label": label, "id": "none"})
    try:
        rows = _rows(source, "test", model, own_columns, label_map)
    except SetupError as error:
        raise SetupError(f"In the templates, {source.table.name}: {error}") from error
    return expand_templates(rows, source.table.name)


def _name_classes(model: Classifier, names: Sequence[str]) -> dict[str, str]:
    """Gives the model's classes the user's names, and returns what this implies for the data's labels."""
    if not names or not model.has_head:
        return {str(number): name for number, name in enumerate(names)}
    if len(names) != len(model.classes) or len(set(map(fold, names))) < len(names):
        raise SetupError(f"--classes must give {len(model.classes)} different names, for {listing(model.classes)}.")
    own = [find_name(name, model.classes) for name in names]
    if all(own[index] in (None, name) for index, name in enumerate(model.classes)):
        renamed = dict(zip(model.classes, names, strict=True))
        model.classes = tuple(names)
        return {old: new for old, new in renamed.items() if not old.isdigit()}
    # Renaming would swap the model's own classes in silence, so the order can only be that of the data's numbers.
    if not all(own):
        raise SetupError(f"--classes must follow the order of the model's classes: {listing(model.classes)}.")
    return {str(number): name for number, name in enumerate(names)}


def _rows(
    source: TextTable, split: SplitName, model: Classifier, settings: Settings, label_map: dict[str, str]
) -> list[Row]:
    table, texts = source.table, source.texts()
    kept = [index for index, row in enumerate(texts) if any(map(str.strip, row))]
    if not kept:
        raise SetupError(f"The column {source.text_columns[0]} of {table.name} is empty.")
    id_column = columns.id_column(table, settings.id)
    ids = _ids(table, id_column, kept)
    for id, index in zip(ids, kept, strict=True):
        if sum(map(len, texts[index])) > limits.TEXT_CHARACTERS:
            raise SetupError(f"Id {id} of {table.name} is over the limit of {limits.TEXT_CHARACTERS:,} characters.")
    label = columns.label_column(table, settings.label, model.classes, source.text_columns)
    values = [table.columns[label][index].strip() if label else "" for index in kept]
    column = LabelColumn(label or "", values, [texts[i] for i in kept], table.class_names.get(label or "", ()))
    gold = match_labels(column, model, label_map) if model.has_head else adopt_labels(column, model, label_map)
    if model.has_generic_classes and len(column.names_by_number) == len(model.classes):
        gold = _adopt_names(model, gold, column.names_by_number)
    others = {
        name: cells for name, cells in table.columns.items() if name not in (*source.text_columns, label, id_column)
    }
    return [
        Row(id, split, texts[index], gold.get(value), {name: cells[index] for name, cells in others.items()})
        for id, index, value in zip(ids, kept, values, strict=True)
    ]


def _adopt_names(model: Classifier, gold: dict[str, str], names: Sequence[str]) -> dict[str, str]:
    """Replaces names such as LABEL_0 with those that the data gives its label numbers."""
    renamed = {name: names[int(value)] for value, name in gold.items()}
    if len(renamed) < len(gold):
        return gold
    model.classes = tuple(renamed.get(name, name) for name in model.classes)
    return {value: renamed[name] for value, name in gold.items()}


def _ids(table: Table, column: str | None, kept: Sequence[int]) -> Sequence[RowId]:
    if column is None:
        return kept
    cells = [table.columns[column][index].strip() for index in kept]
    advice = "Choose another column with --id COLUMN, or number the rows with --id none."
    if "" in cells:
        raise SetupError(f"Data row {kept[cells.index('')] + 1} of {table.name} has no {column}. {advice}")
    numbered = [int(match[1]) if (match := _WHOLE_NUMBER.fullmatch(cell)) else cell for cell in cells]
    if repeated := [id for id, count in Counter(numbered).items() if count > 1]:
        raise SetupError(f"The {column} {repeated[0]} occurs more than once in {table.name}. {advice}")
    return numbered
