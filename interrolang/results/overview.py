"""How far the runs of a store are, and one participant's session as they saw it."""

import time
from collections.abc import Iterator

from sqlalchemy import or_, select

from interrolang.blocks import Block, Table, Text
from interrolang.errors import SetupError
from interrolang.phrasing import counted
from interrolang.results.tables import Tables
from interrolang.store import schema
from interrolang.store.database import Database
from interrolang.store.record import Record


def status(database: Database, with_prolific_ids: bool) -> Iterator[Block]:
    runs = database.rows(select(schema.runs).order_by("id"))
    if not runs:
        yield Text(f"{database.name} holds no study yet.")
    for run in runs:
        stored = {row.id: row for row in database.rows(select(schema.participants).filter_by(run=run.id))}
        people = Tables.read(database, run).participants
        active_since = time.time() - 60 * run.setup.get("drop_out_minutes", 0)
        states = [
            "finished" if stored[name].finished_at else "active" if stored[name].seen_at >= active_since else "away"
            for name in people.participant
            if name in stored
        ]
        people = people[people.participant.isin(stored)].assign(state=states)
        yield Text(f"{run.study}: {counted(len(people), 'simulated participant' if run.simulated else 'participant')}")
        if run.script and len(people):
            counts: list[list[str | int]] = [
                [str(name), *(int((own.state == state).sum()) for state in ("finished", "active", "away"))]
                for name, own in people.groupby("condition")
            ]
            yield Table(["Condition", "Finished", "Active", "Away"], counts)
        header = ["Participant", "Condition", "Started", "State", "Flags", "Prolific id"][: 5 + with_prolific_ids]
        rows = [
            [*row, stored[row[0]].prolific_pid or ""][: len(header)]
            for row in people[["participant", "condition", "started_at", "state", "flags"]].to_numpy()
        ]
        if rows:
            yield Table(header, rows)


def replay(database: Database, name: str | None) -> Iterator[Block]:
    """From the log: nothing is computed again. With no name, of the latest participant."""
    people = schema.participants
    named = select(people).where(or_(people.c.id == name, people.c.prolific_pid == name)) if name else select(people)
    found = database.rows(named.order_by(people.c.started_at.desc()).limit(1))
    if not found:
        raise SetupError(
            f"{database.name} holds no participant{f' {name}' if name else ''}. `study status` lists them."
        )
    record = Record(database, found[0].id)
    yield Text(f"Participant {record.participant}, condition {found[0].condition or 'none'}")
    for page in database.rows(select(schema.pages).filter_by(participant=record.participant).order_by("position")):
        took = f"{page.closed_at - page.opened_at:.0f} s" if page.closed_at else "not completed"
        yield Text(f"== {page.step} · {page.phase}{f' · item {page.item}' if page.item else ''} · {took}")
        ratings = record.at(schema.ratings, page.position)
        for turn in record.at(schema.turns, page.position):
            rated = [f"{r.aspect}: {'yes' if r.positive else 'no'}" for r in ratings if r.number == turn.number]
            yield Text("\n".join([f"{'Script' if turn.scripted else 'Asked'}: {turn.utterance}", turn.shown, *rated]))
        for trial in record.at(schema.trials, page.position):
            helpful = f" Helpful: {', '.join(trial.helpful) or 'none'}." if trial.helpful is not None else ""
            yield Text(f"Guessed {trial.guess}; the model predicts {trial.model_label}.{helpful}")
        for response in record.at(schema.responses, page.position):
            yield Text(f"{response.question} → {response.answer or '(no answer)'}")
