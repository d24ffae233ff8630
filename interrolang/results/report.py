"""A study's results as one page."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from interrolang.blocks import Bar, Block, Chart, Table, Text
from interrolang.phrasing import counted, listing, percent
from interrolang.render.html import answer_html, document_html
from interrolang.results import analysis
from interrolang.results.bootstrap import Bootstrap, Estimate
from interrolang.results.tables import Tables

_NONE = "–"
_INTERVALS = "Brackets hold 95% intervals from 2,000 resamples of both participants and items. A dash is no data."


def report_html(runs: Sequence[Tables]) -> str:
    sections = [
        (f"{tables.run.study}: {heading}" if runs[1:] else heading, answer_html(blocks))
        for tables in runs
        for heading, blocks in _sections(tables).items()
        if blocks
    ]
    title = f"{len(runs)} studies" if runs[1:] else runs[0].run.setup["title"]
    return document_html(f"{title} (simulated participants)" if runs[0].run.simulated else title, sections)


def _sections(tables: Tables) -> dict[str, list[Block]]:
    kept = tables.participants.participant[~tables.participants.excluded]

    def analysed(frame: pd.DataFrame) -> pd.DataFrame:
        own = frame[frame.participant.isin(kept)]
        return own[own.phase != "practice"] if "phase" in own else own

    trials = analysed(tables.trials)
    bootstrap = Bootstrap(trials, tables.run.setup["seed"]) if len(trials) else None
    return {
        "Participants": list(_participants(tables)),
        "Simulation accuracy by condition": list(_gains(trials, bootstrap, tables)) if bootstrap else [],
        "By explanation type": list(_explanations(analysed(tables.explanations), trials, bootstrap))
        if bootstrap
        else [],
        "Ratings by operation": list(_ratings(analysed(tables.ratings))),
        "Turns": list(_turns(analysed(tables.turns))),
        "Questionnaires": list(_questionnaires(analysed(tables.questionnaires))),
        "Setup": [
            Table(
                ["Setting", "Value"],
                [
                    (key.replace("_", " "), listing(value) if isinstance(value, list) else str(value))
                    for key, value in tables.run.setup.items()
                    if key not in ("items", "exclusions", "conditions", "title")
                ],
            )
        ],
    }


def _participants(tables: Tables) -> Iterator[Block]:
    people = tables.participants
    if tables.run.simulated:
        yield Text("This is a dry run. Its participants are simulated, and its figures say nothing about people.")
    flags = Counter(flag.replace("_", " ") for flags in people["flags"] for flag in flags.split("; ") if flag)
    reasons = listing(f"{flag} ({count:,})" for flag, count in flags.items())
    left_out = f" The others are flagged, and stay in the export: {reasons}." if flags else ""
    yield Text(f"The figures rest on {(~people.excluded).sum():,} of {counted(len(people), 'participant')}.{left_out}")
    rows = [
        (str(name), len(own), int(own.finished.sum()), int((~own.excluded).sum()), _number(own.minutes.median()))
        for name, own in people.groupby("condition")
    ]
    if tables.run.script:
        yield Table(["Condition", "Started", "Finished", "Analysed", "Median minutes"], rows)


def _gains(trials: pd.DataFrame, bootstrap: Bootstrap, tables: Tables) -> Iterator[Block]:
    gains = analysis.gains(trials, bootstrap)
    rows = [(name, g.participants, _share(g.pre), _share(g.post), _points(g.gain)) for name, g in gains.items()]
    yield Table(["Condition", "Participants", "Pre", "Post", "Gain, in points"], rows)
    yield from _chart("Gain from pre to post, in points", {name: g.gain for name, g in gains.items()}, signed=True)
    controls = [c["name"] for c in tables.run.setup["conditions"] if c["operations"] == [] and c["name"] in gains]
    for control in controls[:1]:
        others = {name: g for name, g in gains.items() if name != control}
        has_gain = gains[control].gain.value is not None
        yield from _chart(
            f"{'Gain' if has_gain else 'Accuracy'} beyond that of {control}, in points",
            {n: g.gain - gains[control].gain if has_gain else g.post - gains[control].post for n, g in others.items()},
            signed=True,
        )
    chance = percent(1 / len(tables.run.setup["classes"]))
    by_gold = percent((trials.gold == trials.model_label).mean())
    yield Text(
        f"Accuracy is the share of guesses that match the model's prediction. Chance is {chance}, and always guessing"
        f" the gold label would get {by_gold}. {_INTERVALS}",
        aside=True,
    )


def _explanations(shown: pd.DataFrame, trials: pd.DataFrame, bootstrap: Bootstrap) -> Iterator[Block]:
    figures = analysis.by_explanation(shown, trials, bootstrap)
    if not figures:
        return
    yield from _chart("Simulation accuracy", {name: own.accuracy for name, own in figures.items()}, signed=False)
    yield Table(
        ["Explanation", "Trials", "Accuracy", "Accuracy where helpful", "Called helpful", "Mean turns"],
        [
            (
                name,
                f.trials,
                *map(_share, (f.accuracy, f.accuracy_where_helpful, f.share_helpful)),
                f"{f.mean_turns:.1f}",
            )
            for name, f in figures.items()
        ],
    )
    yield Text(
        "A trial counts for each type that was shown on it. Where participants choose what to ask, the types are not"
        f" assigned at random, so their differences need not be causal. {_INTERVALS}",
        aside=True,
    )
    yield Table(
        ["Explanation", "Leaks", "Gain where it leaks", "Gain elsewhere", "Leakage-adjusted"],
        [
            (
                name,
                percent(f.share_leaking),
                *map(_points, (f.gain_where_leaking, f.gain_elsewhere, f.leakage_adjusted)),
            )
            for name, f in figures.items()
        ],
    )
    measured = shown.item.drop_duplicates().isin(analysis.unexplained_accuracy(trials).index)
    yield Text(
        "An explanation leaks if the classifier reaches the prediction from the explanation's words alone. A gain is in"
        " points over the text alone, and leakage-adjusted simulatability is the mean of the two gains. For"
        f" {measured.sum():,} of {counted(len(measured), 'item')}, the accuracy on the text alone is that of guesses"
        " made with no explanation on offer. For any others, it is that of naming the gold label.",
        aside=True,
    )


def _ratings(ratings: pd.DataFrame) -> Iterator[Block]:
    if ratings.empty:
        return
    shares = analysis.positive_ratings(ratings)
    cells = {key: f"{percent(row['mean'])} of {row['size']:,}" for key, row in shares.to_dict("index").items()}
    operations, aspects = (shares.index.unique(level) for level in (0, 1))
    rows = [[name, *(cells.get((name, aspect), _NONE) for aspect in aspects)] for name in operations]
    yield Table(["Operation", *(f"Positive for {aspect}" for aspect in aspects)], rows)
    overall = (shares["mean"] * shares["size"]).groupby(level=0).sum() / shares["size"].groupby(level=0).sum()
    bars = [Bar(str(name), share, percent(share)) for name, share in overall.sort_values(ascending=False).items()]
    yield Chart("Share of positive ratings, over all aspects", bars, full=1)


def _turns(turns: pd.DataFrame) -> Iterator[Block]:
    rows = [
        (str(status), len(own), _number(own.waiting_seconds.median()), _number(own.thinking_seconds.median()))
        for status, own in turns[turns.scripted.eq(False)].groupby("status")
    ]
    if rows:
        yield Table(["Status", "Questions asked", "Median seconds waiting", "Median seconds thinking"], rows)


def _questionnaires(responses: pd.DataFrame) -> Iterator[Block]:
    answered = responses[responses.answer.notna()].fillna({"condition": "all"})
    scaled = answered[answered.kind.isin(["likert", "score"])].groupby(["step", "question", "condition"], sort=False)
    summary = scaled.value.agg(["size", "mean", "std"]).reset_index().to_numpy()
    if len(summary):
        rows = [
            (step, text, condition, size, _number(mean), _number(spread))
            for step, text, condition, size, mean, spread in summary
        ]
        yield Table(["Step", "Question", "Condition", "Answers", "Mean", "SD"], rows)
    for (_, text), own in answered[answered.kind == "choice"].groupby(["step", "question"], sort=False):
        yield Chart(str(text), [Bar(str(answer), n, f"{n:,}") for answer, n in own.answer.value_counts().items()])
    if written := int((answered.kind == "text").sum()):
        yield Text(f"The export's questionnaires.csv also has {counted(written, 'free answer')}.", aside=True)


def _chart(title: str, estimates: Mapping[str, Estimate], signed: bool) -> Iterator[Block]:
    shown = _points if signed else _share
    bars = [Bar(name, e.value, shown(e), e.interval) for name, e in estimates.items() if e.value is not None]
    if bars:
        yield Chart(title, bars, full=None if signed else 1)


def _share(estimate: Estimate) -> str:
    return _with_interval(estimate, "{:.1f}%", "{:.0f}")


def _points(estimate: Estimate) -> str:
    return _with_interval(estimate, "{:+z.1f}", "{:+z.0f}")


def _with_interval(estimate: Estimate, value: str, end: str) -> str:
    if estimate.value is None:
        return _NONE
    ends = ", ".join(end.format(100 * bound) for bound in estimate.interval or ())
    return value.format(100 * estimate.value) + (f" [{ends}]" if ends else "")


def _number(value: float) -> str:
    return _NONE if pd.isna(value) else f"{value:.1f}"
