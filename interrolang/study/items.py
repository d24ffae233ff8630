"""Draws the texts that participants learn from and guess about."""

import random
from collections.abc import Sequence
from itertools import product

from interrolang.catalogue import Language
from interrolang.dataset.rows import Row, wording_of
from interrolang.errors import InterroLangError, QueryError, SetupError
from interrolang.query import filters as f
from interrolang.query.grammar import read_queries
from interrolang.selection import select
from interrolang.study.reading import ScriptError
from interrolang.study.script import ItemSet, OnItems, Script
from interrolang.workspace import Workspace


def draw_items(script: Script, name: str, workspace: Workspace, language: Language) -> dict[str, list[Row]]:
    """No text is in two sets. A set that is split between conditions is balanced in each of its equal parts."""
    drawn: dict[str, list[Row]] = {}
    mistakes = []
    for key, wanted in sorted(script.items.items(), key=lambda pair: (not pair[1].ids, pair[0])):
        is_split = any(isinstance(s, OnItems) and s.items == key and s.each_condition for s in script.steps)
        parts = len(script.conditions) if is_split else 1
        used = {wording_of(row) for rows in drawn.values() for row in rows}
        try:
            pool = select(_filter(wanted, language), workspace)
            unused = [row for wording, row in {wording_of(row): row for row in pool}.items() if wording not in used]
            if wanted.ids and len(unused) < len(pool):
                raise SetupError("a text occurs twice in this set, or is in another set too")
            rows = (
                unused
                if wanted.ids
                else _sample(wanted, unused, random.Random(f"{script.seed} {key}"), workspace, parts)
            )
            if len(rows) % parts:
                raise SetupError(f"{len(rows)} items cannot be split evenly between {parts} conditions")
            drawn[key] = rows
        except InterroLangError as error:
            mistakes.append(f"items, {key}: {error}")
    if mistakes:
        raise ScriptError(name, mistakes)
    return drawn


def _filter(wanted: ItemSet, language: Language) -> f.Filter | None:
    if wanted.ids or not wanted.filter:
        return f.Ids(tuple(wanted.ids)) if wanted.ids else None
    query, *others = language.check(read_queries(wanted.filter))
    if others or query.steps or f.has_leaf(query.filter, f.OwnText, f.Previous, f.Split):
        raise QueryError("the filter must only select rows of the evaluation split, as in words <= 30")
    return query.filter


def _sample(wanted: ItemSet, pool: Sequence[Row], chance: random.Random, workspace: Workspace, parts: int) -> list[Row]:
    count, pool = wanted.count or 0, chance.sample(pool, len(pool))
    if not wanted.balanced:
        if len(pool) < count:
            raise SetupError(f"only {len(pool)} texts are left to draw from")
        return pool[:count]
    workspace.require_gold()
    cells: dict[tuple[str | None, ...], list[Row]] = {cell: [] for cell in product(workspace.model.classes, repeat=2)}
    if count % (len(cells) * parts):
        raise SetupError(
            f"to fill the {len(cells)} cells of the confusion matrix evenly{' in each condition' * (parts > 1)}, the"
            f" count must be a multiple of {len(cells) * parts}. Or set balanced = false"
        )
    each = count // len(cells)
    for row, prediction in zip(pool, workspace.predict(pool), strict=True):
        cells.get((row.gold, prediction.label), []).append(row)
    for (gold, predicted), rows in cells.items():
        if len(rows) < each:
            raise SetupError(f"this needs {each} texts labelled {gold} and predicted {predicted}; {len(rows)} are left")
    return [rows[at] for at in range(each) for rows in cells.values()]
