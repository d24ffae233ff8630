import random
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from interrolang.blocks import Block, Plot, Series, Sheet, Table, Text
from interrolang.dataset.rows import filter_for
from interrolang.errors import NotFoundError
from interrolang.methods.topics import find_topics, flattened
from interrolang.operation import Context, Operation, RowItem, Suggestion, suggestion
from interrolang.phrasing import counted, percent, quoted

from ..sheets import sheet_of
from ..wording import excerpt, sentences

_LEAST, _MOST_DRAWN = 4, 800
_MOST_CLUSTERS = 7


@dataclass(frozen=True)
class Place(RowItem):
    x: float
    y: float
    cluster: int
    wrong: bool | None


@dataclass(frozen=True)
class Cluster:
    name: str
    count: int
    labelled: int
    errors: int


@dataclass(frozen=True)
class Layout:
    clusters: list[Cluster]
    items: list[Place]


class Map(Operation[Layout]):
    name = "map"
    group = "Data"
    purpose = "draw a map of the texts"
    examples = ["Draw a map of the data"]
    needs_head = False

    def run(self, context: Context) -> Layout:
        rows, workspace = context.rows, context.workspace
        if len(rows) < _LEAST:
            raise NotFoundError(f"A map needs at least {_LEAST} texts.")
        rows = random.Random(0).sample(rows, _MOST_DRAWN) if len(rows) > _MOST_DRAWN else rows
        meanings = workspace.meanings_of(rows)
        count = int(np.clip((len(rows) / 8) ** 0.5, 2, _MOST_CLUSTERS))
        topics, points = find_topics([row.texts for row in rows], meanings, count), flattened(meanings)
        labelled = [row for row in rows if row.gold is not None and workspace.model.has_head]
        wrong = {row: said.label != row.gold for row, said in zip(labelled, workspace.predict(labelled), strict=True)}
        groups = [
            [
                Place(rows[at], float(points[at, 0]), float(points[at, 1]), number, wrong.get(rows[at]))
                for at in topic.members
            ]
            for number, topic in enumerate(topics, 1)
        ]
        clusters = [
            Cluster(topic.name, len(own), sum(p.wrong is not None for p in own), sum(bool(p.wrong) for p in own))
            for topic, own in zip(topics, groups, strict=True)
        ]
        return Layout(clusters, [place for own in groups for place in own])

    def describe(self, result: Layout, context: Context) -> Iterator[Block]:
        clusters, has_gold = result.clusters, any(cluster.labelled for cluster in result.clusters)
        drawn = counted(len(result.items), "text")
        sample = (
            f"A random {len(result.items):,} of the {len(context.rows):,} texts fall"
            if len(result.items) < len(context.rows)
            else f"The {drawn} fall"
        )
        yield Text(f"{sample} into {counted(len(clusters), 'cluster')}. The largest is {quoted(clusters[0].name)}.")
        series = []
        for number, cluster in enumerate(clusters, 1):
            own = [place for place in result.items if place.cluster == number]
            notes = [f"{place.row.name}: {excerpt(place.row, 80)}" for place in own]
            series.append(
                Series(cluster.name, [(p.x, p.y) for p in own], notes=notes, crossed=[bool(p.wrong) for p in own])
            )
        yield Plot(sentences("Texts of like meaning lie close together.", "A cross is a mistake." * has_gold), series)
        rows = [
            (number, c.name, c.count, f"{c.errors:,} ({percent(c.errors / c.labelled)})" if c.labelled else "")
            for number, c in enumerate(clusters, 1)
        ]
        header = ["Cluster", "Telling words", "Texts", "Mistakes"][: 3 + has_gold]
        yield Table(header, [row[: len(header)] for row in rows])
        yield Text(
            "Meaning is judged by a separate sentence encoder, not by the classifier. Distances between clusters say"
            " little, and differences in mistakes may be chance.",
            aside=True,
        )

    def sheet(self, result: Layout, context: Context) -> Sheet | None:
        columns = ["cluster", "x", "y", "wrong"]
        return sheet_of(
            result.items, context, columns, lambda p: (result.clusters[p.cluster - 1].name, p.x, p.y, p.wrong)
        )

    def suggest(self, result: Layout, context: Context) -> Iterator[Suggestion]:
        yield suggestion("Where is the model weak?", context.same_texts, "slices")
        for number, cluster in enumerate(result.clusters[:2], 1):
            rows = [place.row for place in result.items if place.cluster == number]
            yield suggestion(f"Show texts of the cluster {quoted(cluster.name)}", filter_for(rows), "show", top=10)
