"""The answer for a seeded sample, to show while the models read the rest."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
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

_CHARACTERS_FIRST, _FEWEST, _MOST_FIRST = 20_000, 20, 200
_GROWTH = 10
_WORTH_IT = 4
"""A sample is shown only if so many times as many rows are unread."""
_PROBED = 200


def previews(filter: f.Filter | None, steps: Sequence[Operation[Any]], workspace: Workspace) -> Iterator[list[Block]]:
    """Each is for a larger sample. What is computed for them is remembered, so the exact answer gains it back."""
    steps = list(takewhile(lambda step: step.group != "Correction", steps))
    parts = f.conjuncts(filter)
    late = [part for part in parts if asks_the_model(part) or _picks(part)] if asks_the_model(filter) else []
    readers: set[Reader] = {"model"} if late else set()
    readers.update(*(step.reads_every_row_with for step in steps))
    if not readers or any(f.has_leaf(part, f.Split, f.OwnText, f.Ids) for part in late):
        return
    early = [part for part in parts if part not in late]
    selected = select(f.join(f.And, early) if early else None, workspace)
    searches = not late and any(step.scope is Scope.EACH and step.reads_every_row_with for step in steps)
    pool = workspace.all_rows if searches else selected
    for sample in _samples(pool, readers, workspace):
        context = Context(_holding_only(sample, workspace), {}, filter, selected, is_preview=True)
        if searches:
            estimates = [
                f"It is 95% certain that its best match is among the closest {percent(3 / len(sample))} of all."
            ]
            shown = [step for step in steps if step.scope is Scope.EACH and step.reads_every_row_with]
        else:
            context = replace(context, rows=select_among(f.join(f.And, late), sample, workspace) if late else sample)
            estimates = [*_matching(late, sample, len(pool), workspace), *_shares(steps, readers, context)]
            shown = [s for s in steps if s.scope is not Scope.EACH and (s.reads_every_row_with or s.group == "Data")]
        heading = f"This is a preview, from a random sample of {len(sample):,} of {len(pool):,} texts."
        yield [Text(" ".join([heading, *estimates])), *_answers(shown, context)]


def _picks(filter: f.Filter) -> bool:
    return f.has_leaf(filter, f.Random, f.Extreme)


def _samples(pool: Sequence[Row], readers: set[Reader], workspace: Workspace) -> Iterator[list[Row]]:
    if len(pool) < _WORTH_IT * _FEWEST:
        return
    probed = random.Random(1).sample(pool, min(len(pool), _PROBED))
    unread = len(pool) * max(workspace.count_unread(reader, probed) for reader in readers) / len(probed)
    size = min(max(int(_CHARACTERS_FIRST / fmean(sum(map(len, row.texts)) for row in probed)), _FEWEST), _MOST_FIRST)
    shuffled = random.Random(0).sample(pool, len(pool)) if _WORTH_IT * size <= unread else []
    while _WORTH_IT * size <= unread:
        yield shuffled[:size]
        size *= _GROWTH


def _holding_only(sample: Sequence[Row], workspace: Workspace) -> Workspace:
    """A split that the sample is not drawn from stays whole."""
    data = workspace.data
    test, train = ([row for row in sample if row.split == split] for split in ("test", "train"))
    return replace(workspace, data=replace(data, test=test or data.test, train=train or data.train), original=None)


def _matching(late: Sequence[f.Filter], sample: Sequence[Row], total: int, workspace: Workspace) -> Iterator[str]:
    if tests := [part for part in late if not _picks(part)]:
        low, high = wilson(len(select_among(f.join(f.And, tests), sample, workspace)), len(sample))
        yield f"Of all of them, between {round(low * total):,} and {round(high * total):,} match (95% interval)."


def _shares(steps: Sequence[Operation[Any]], readers: set[Reader], context: Context) -> Iterator[str]:
    """Not for a share that the filter has decided."""
    workspace, rows = context.workspace, context.rows
    if not rows or asks_the_model(context.filter) or not any(step.reads_every_row_with for step in steps):
        return
    labels = [prediction.label for prediction in workspace.predict(rows)]
    outcomes = [row.gold == label for row, label in zip(rows, labels, strict=True) if row.gold is not None]
    if "rival" in readers and workspace.rival:
        theirs = workspace.rival.predict([row.texts for row in rows])
        claim, hits = "the models disagree on", [own != other.label for own, other in zip(labels, theirs, strict=True)]
    elif outcomes and any(step.needs_gold for step in steps):
        claim, hits = "the model is right on", outcomes
    else:
        ((commonest, _),) = Counter(labels).most_common(1)
        claim, hits = f"the model predicts {commonest} for", [label == commonest for label in labels]
    low, high = wilson(sum(hits), len(hits))
    yield f"Of all of them, {claim} between {percent(low)} and {percent(high)} (95% interval)."


def _answers(steps: Sequence[Operation[Any]], context: Context) -> Iterator[Block]:
    for step in steps if context.rows else ():
        try:
            yield from list(step.describe(step.run(context), context))
        except StoppedError:
            raise
        except InterroLangError:
            # It may hold for the sample alone. The exact answer will tell.
            continue
