"""The tables. A change here needs a migration in migrations/versions. Times are seconds since 1970."""

from typing import Any

from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Integer, MetaData, Table, Text

metadata = MetaData()


def _of_page() -> tuple[Column[Any], ...]:
    return (
        Column("participant", Text, ForeignKey("participants.id", ondelete="CASCADE"), primary_key=True),
        Column("position", Integer, primary_key=True),
    )


# People and simulated participants never share a run.
runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("study", Text),
    Column("simulated", Boolean),
    Column("script", Text),
    Column("setup", JSON),
    Column("secret", Text),
    Column("changed_at", Double),
)
participants = Table(
    "participants",
    metadata,
    Column("id", Text, primary_key=True),
    Column("run", Integer, ForeignKey("runs.id", ondelete="CASCADE"), index=True),
    Column("token", Text, unique=True),
    Column("place", Integer),
    Column("condition", Text),
    Column("prolific_pid", Text),
    Column("prolific_study", Text),
    Column("prolific_session", Text),
    Column("position", Integer),
    Column("started_at", Double),
    Column("seen_at", Double),
    Column("finished_at", Double),
)
pages = Table(
    "pages",
    metadata,
    *_of_page(),
    Column("step", Text),
    Column("phase", Text),
    Column("condition", Text),
    Column("item", Text),
    Column("opened_at", Double),
    Column("closed_at", Double),
)
turns = Table(
    "turns",
    metadata,
    *_of_page(),
    Column("number", Integer, primary_key=True),
    Column("scripted", Boolean),
    Column("utterance", Text),
    Column("query", Text),
    Column("status", Text),
    # The operations that answered, each with the class that its explanation implies where the prediction was hidden.
    Column("operations", JSON),
    # Turns with the same key show the same answer.
    Column("answer_key", Text, index=True),
    Column("shown", Text),
    Column("html", Text),
    Column("suggestions", JSON),
    Column("state", JSON),
    Column("asked_at", Double),
    Column("waiting_seconds", Double),
    Column("thinking_seconds", Double),
)
ratings = Table(
    "ratings",
    metadata,
    *_of_page(),
    Column("number", Integer, primary_key=True),
    Column("aspect", Text, primary_key=True),
    Column("positive", Boolean),
)
trials = Table(
    "trials",
    metadata,
    *_of_page(),
    Column("guess", Text),
    Column("model_label", Text),
    Column("gold", Text),
    Column("explainable", Boolean),
    # Null where the participant was not asked.
    Column("helpful", JSON(none_as_null=True)),
)
responses = Table(
    "responses",
    metadata,
    *_of_page(),
    Column("number", Integer, primary_key=True),
    Column("kind", Text),
    Column("question", Text),
    Column("answer", Text),
    Column("value", Double),
)
