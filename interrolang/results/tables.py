"""The log as tidy tables, in which a participant is a pseudonym."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd
from sqlalchemy import Connection, Table, select

from interrolang.errors import SetupError
from interrolang.phrasing import listing
from interrolang.store import schema
from interrolang.store.database import Database

_PAGE = ["participant", "position"]
_TRIAL = [*_PAGE, "step", "condition", "phase", "item"]
_TURN = [*_PAGE, "number"]


@dataclass(frozen=True)
class Tables:
    """Of one run."""

    run: Any
    participants: pd.DataFrame
    turns: pd.DataFrame
    ratings: pd.DataFrame
    trials: pd.DataFrame
    explanations: pd.DataFrame
    """One row for each kind of explanation that was shown on a trial."""
    questionnaires: pd.DataFrame

    @classmethod
    def read(cls, database: Database, run: Any) -> Self:
        with database.transaction() as connection:
            # Pages come last, so that everything read before has its page even while the study runs.
            trials, ratings, responses, turns, pages = (
                _of_run(connection, table, run.id)
                for table in (schema.trials, schema.ratings, schema.responses, schema.turns, schema.pages)
            )
            of_run = select(schema.participants).filter_by(run=run.id).order_by("started_at")
            people = pd.read_sql(of_run, connection).rename(columns={"id": "participant"})
        pages = (
            pages.set_index("participant")
            .loc[people.participant[people.participant.isin(pages.participant)]]
            .reset_index()
        )
        places, turns = pages[_TRIAL], pages[_TRIAL].merge(turns, on=_PAGE)
        trials = _with_times(pages.merge(trials, on=_PAGE), turns)
        questionnaires = places.drop(columns=["phase", "item"]).merge(responses, on=_PAGE)
        explanations = _explanations(trials, turns)
        turns = turns.assign(operations=turns.operations.map(" ".join), asked_at=_dates(turns.asked_at))
        return cls(
            run,
            _participants(people, trials, questionnaires, run.setup.get("exclusions", {})),
            turns,
            turns[[*_TRIAL, "number", "operations"]].merge(ratings, on=_TURN),
            trials.drop(columns="helpful"),
            explanations,
            questionnaires,
        )


def chosen_runs(database: Database, study: str | None, simulated: bool) -> list[Any]:
    """People's runs, or dry runs when they are asked for or there are no people. Never both."""
    runs = database.rows(
        select(schema.runs).where(schema.runs.c.id.in_(select(schema.participants.c.run))).order_by("id")
    )
    named = [run for run in runs if study in (None, run.study)]
    simulated = simulated or all(run.simulated for run in named)
    if chosen := [run for run in named if run.simulated == simulated]:
        return chosen
    others = f" It has data of {listing(dict.fromkeys(run.study for run in runs))}." if runs and not named else ""
    raise SetupError(
        f"{database.name} holds no {'simulated ' * bool(named)}participants{f' of {study}' * bool(study)}.{others}"
    )


def _of_run(connection: Connection, table: Table, run: int) -> pd.DataFrame:
    columns = [column for column in table.c if column.name not in ("html", "state", "answer_key", "suggestions")]
    statement = select(*columns).join(schema.participants).where(schema.participants.c.run == run)
    frame = pd.read_sql(statement.order_by(*table.primary_key), connection)
    return frame.astype({column.name: float for column in columns if column.type.python_type is float})


def _with_times(trials: pd.DataFrame, turns: pd.DataFrame) -> pd.DataFrame:
    by_page = turns.assign(asked=turns.scripted.eq(False)).groupby(_PAGE, as_index=False)
    spent = by_page.agg(turns=("asked", "sum"), waiting_seconds=("waiting_seconds", "sum"))
    trials = trials.merge(spent, on=_PAGE, how="left").fillna({"turns": 0, "waiting_seconds": 0}).astype({"turns": int})
    return trials.assign(
        # Within participants, a common pre-test belongs to the condition in which each item comes back.
        condition=trials.condition.fillna(trials.groupby(["participant", "item"]).condition.transform("first")),
        correct=trials.guess == trials.model_label,
        thinking_seconds=(trials.closed_at - trials.opened_at - trials.waiting_seconds).clip(lower=0),
    ).drop(columns=["opened_at", "closed_at"])


def _explanations(trials: pd.DataFrame, turns: pd.DataFrame) -> pd.DataFrame:
    rows: dict[tuple[str, int, str], list[Any]] = {}
    for turn in trials[[*_PAGE, "model_label", "helpful"]].merge(turns, on=_PAGE).to_dict("records"):
        for name, implied in turn["operations"].items():
            helpful = name in turn["helpful"] if isinstance(turn["helpful"], list) else None
            row = rows.setdefault((turn["participant"], turn["position"], name), [helpful, False])
            row[1] |= implied == turn["model_label"]
    shown = pd.DataFrame([[*key, *row] for key, row in rows.items()], columns=[*_PAGE, "operation", "helpful", "leaks"])
    return trials[[*_TRIAL, "correct", "turns"]].merge(shown, on=_PAGE)


def _participants(
    people: pd.DataFrame, trials: pd.DataFrame, responses: pd.DataFrame, rules: dict[str, Any]
) -> pd.DataFrame:
    failed = responses[(responses.kind == "check") & (responses.value == 0)].participant.value_counts()
    tests = dict(list(trials[trials.phase != "practice"].groupby("participant")))
    people = people.astype({"started_at": float, "finished_at": float}).assign(
        finished=lambda frame: frame.finished_at.notna(),
        minutes=lambda frame: (frame.finished_at - frame.started_at) / 60,
        failed_checks=people.participant.map(failed).fillna(0).astype(int),
    )
    flags = ["; ".join(_flags(row, tests.get(row["participant"]), rules)) for row in people.to_dict("records")]
    people = people.assign(started_at=_dates(people.started_at), flags=flags, excluded=list(map(bool, flags)))
    return people[
        ["participant", "condition", "started_at", "finished", "minutes", "failed_checks", "excluded", "flags"]
    ]


def _flags(person: dict[Any, Any], trials: pd.DataFrame | None, rules: dict[str, Any]) -> Iterator[str]:
    """A chat has no rules, and no end."""
    if rules and not person["finished"]:
        yield "unfinished"
    if (most := rules.get("failed_checks")) and person["failed_checks"] >= most:
        yield "failed_checks"
    if person["minutes"] < (rules.get("under_minutes") or 0):
        yield "under_minutes"
    if trials is not None and trials.thinking_seconds.median() < (rules.get("under_seconds_a_guess") or 0):
        yield "under_seconds_a_guess"
    if trials is not None and rules.get("always_the_same_guess") and trials.guess.nunique() == 1 < len(trials):
        yield "always_the_same_guess"


def _dates(seconds: "pd.Series[float]") -> Sequence[str]:
    return list(pd.to_datetime(seconds, unit="s", utc=True).dt.strftime("%Y-%m-%dT%H:%M:%SZ"))
