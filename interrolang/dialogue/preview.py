"""The answer for a seeded sample, to show while the models read the rest."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from statistics import fmean
from typing import Any

from interrolang.blocks import Block, Text
from interrolang.dataset.rows import Row
from interrolang.errors import InterroLangError, StoppedError
from interrolang.methods.intervals import wilson
from interrolang.operation import Context, Operation, Scope
from interrolang.phrasing import percent
from interrolang.query import filters as f
from interrolang.selection import asks_the_model, select, select_among
from interrolang.workspace import Reader, Workspace

Steps = Sequence[Operation[Any]]
_CHARACTERS_FIRST, _FEWEST, _MOST_FIRST = 20_000, 20, 200
_GROWTH = 10
"""Each sample is so much larger than the last, and at least as much smaller than what is unread."""
_PROBED = 200


def previews(filter: f.Filter | None, steps: Steps, workspace: Workspace) -> Iterator[list[Block]]:
    """Each is for a larger sample. What is computed for them is remembered, so the exact answer gains it back."""
    steps = list(takewhile(lambda step: step.group != "Correction", steps))
    parts = f.conjuncts(filter)
    late = [part for part in parts if asks_the_model(part) or _picks(part)] if asks_the_model(filter) else []
    reading = [step for step in steps if step.reads_every_row_with and step.is_available(workspace)]
    if not (late or reading) or any(f.has_leaf(part, f.Split, f.OwnText, f.Ids) for part in late):
        return
    early = [part for part in parts if part not in late]
    if not (selected := select(f.join(f.And, early) if early else None, workspace)):
        return
    context = Context(workspace, {}, filter, selected, is_preview=True)
    searching = [step for step in reading if step.scope is Scope.EACH]
    if searching and not late:
        yield from _searching(searching, context)
    else:
        # Without a filter that needs the model, an answer about the data alone is no estimate.
        shown = [s for s in steps if s.scope is not Scope.EACH and (s in reading or (late and s.group == "Data"))]
        yield from _summing_up(shown, late, context)


def _searching(steps: Steps, context: Context) -> Iterator[list[Block]]:
    """For steps that look through all the rows on behalf of a few."""
    workspace = context.workspace
    for sample in _samples(workspace.all_rows, _readers(steps), workspace):
        estimate = f"It is 95% certain that its best match is among the closest {percent(3 / len(sample))} of all."
        narrowed = replace(context, workspace=_holding(workspace, **_by_split(sample)))
        yield [_heading(sample, workspace.all_rows, [estimate]), *_answers(steps, narrowed)]


def _summing_up(steps: Steps, late: Sequence[f.Filter], context: Context) -> Iterator[list[Block]]:
    """`late` are the parts of the filter that wait for the model."""
    workspace, pool, readers = context.workspace, context.rows, _readers(steps)
    if not steps and all(map(_picks, late)):
        return
    for sample in _samples(pool, readers | {"model"} if late else readers, workspace):
        rows = select_among(f.join(f.And, late), sample, workspace) if late else sample
        drawn_from = {split: own for split, own in _by_split(sample).items() if own}
        narrowed = replace(context, workspace=_holding(workspace, **drawn_from), rows=rows)
        estimates = _matching(late, sample, len(pool), workspace) if late else _share(steps, narrowed)
        yield [_heading(sample, pool, estimates), *_answers(steps, narrowed)]


def _heading(sample: Sequence[Row], pool: Sequence[Row], estimates: Iterable[str]) -> Text:
    return Text(
        " ".join([f"This is a preview, from a random sample of {len(sample):,} of {len(pool):,} texts.", *estimates])
    )


def _readers(steps: Steps) -> set[Reader]:
    return {reader for step in steps for reader in step.reads_every_row_with}


def _picks(filter: f.Filter) -> bool:
    return f.has_leaf(filter, f.Random, f.Extreme)


def _samples(pool: Sequence[Row], readers: set[Reader], workspace: Workspace) -> Iterator[list[Row]]:
    if len(pool) < _GROWTH * _FEWEST:
        return
    probed = random.Random(1).sample(pool, min(len(pool), _PROBED))
    unread = len(pool) * max(workspace.count_unread(reader, probed) for reader in readers) / len(probed)
    size = min(max(int(_CHARACTERS_FIRST / fmean(sum(map(len, row.texts)) for row in probed)), _FEWEST), _MOST_FIRST)
    shuffled = random.Random(0).sample(pool, len(pool)) if _GROWTH * size <= unread else []
    while _GROWTH * size <= unread:
        yield shuffled[:size]
        size *= _GROWTH


def _by_split(rows: Sequence[Row]) -> dict[str, list[Row]]:
    return {split: [row for row in rows if row.split == split] for split in ("test", "train")}


def _holding(workspace: Workspace, **splits: Any) -> Workspace:
    return replace(workspace, data=replace(workspace.data, **splits), original=None)


def _matching(late: Sequence[f.Filter], sample: Sequence[Row], total: int, workspace: Workspace) -> Iterator[str]:
    if tests := [part for part in late if not _picks(part)]:
        low, high = wilson(len(select_among(f.join(f.And, tests), sample, workspace)), len(sample))
        yield f"Of all of them, between {round(low * total):,} and {round(high * total):,} match (95% interval)."


def _share(steps: Steps, context: Context) -> Iterator[str]:
    workspace, rows = context.workspace, context.rows
    labels = [prediction.label for prediction in workspace.predict(rows)]
    outcomes = [row.gold == label for row, label in zip(rows, labels, strict=True) if row.gold is not None]
    if "rival" in _readers(steps) and workspace.rival:
        theirs = workspace.rival.predict([row.texts for row in rows])
        claim, hits = "the models disagree on", [own != other.label for own, other in zip(labels, theirs, strict=True)]
    elif outcomes and any(step.needs_gold for step in steps):
        claim, hits = "the model is right on", outcomes
    else:
        ((commonest, _),) = Counter(labels).most_common(1)
        claim, hits = f"the model predicts {commonest} for", [label == commonest for label in labels]
    low, high = wilson(sum(hits), len(hits))
    yield f"Of all of them, {claim} between {percent(low)} and {percent(high)} (95% interval)."


def _answers(steps: Steps, context: Context) -> Iterator[Block]:
    for step in steps if context.rows else ():
        try:
            yield from list(step.describe(step.run(context), context))
        except StoppedError:
            raise
        except InterroLangError:
            # It may hold for the sample alone. The exact answer will tell.
            continue
