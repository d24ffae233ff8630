from typing import Any

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Integer, Text

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "runs",
        Column("id", Integer, primary_key=True),
        *_columns(study=Text, simulated=Boolean, script=Text, setup=JSON, secret=Text, changed_at=Double),
    )
    op.create_table(
        "participants",
        Column("id", Text, primary_key=True),
        Column("run", Integer, ForeignKey("runs.id", ondelete="CASCADE"), index=True),
        Column("token", Text, unique=True),
        *_columns(place=Integer, condition=Text, prolific_pid=Text, prolific_study=Text, prolific_session=Text),
        *_columns(position=Integer, started_at=Double, seen_at=Double, finished_at=Double),
    )
    _table_of_pages(
        "pages", *_columns(step=Text, phase=Text, condition=Text, item=Text, opened_at=Double, closed_at=Double)
    )
    _table_of_pages(
        "turns",
        Column("number", Integer, primary_key=True),
        *_columns(scripted=Boolean, utterance=Text, query=Text, status=Text, operations=JSON),
        Column("answer_key", Text, index=True),
        *_columns(shown=Text, html=Text, suggestions=JSON, state=JSON),
        *_columns(asked_at=Double, waiting_seconds=Double, thinking_seconds=Double),
    )
    _table_of_pages(
        "ratings",
        Column("number", Integer, primary_key=True),
        Column("aspect", Text, primary_key=True),
        Column("positive", Boolean),
    )
    _table_of_pages("trials", *_columns(guess=Text, model_label=Text, gold=Text, explainable=Boolean, helpful=JSON))
    _table_of_pages(
        "responses",
        Column("number", Integer, primary_key=True),
        *_columns(kind=Text, question=Text, answer=Text, value=Double),
    )


def _columns(**types: Any) -> list[Column[Any]]:
    return [Column(name, kind) for name, kind in types.items()]


def _table_of_pages(name: str, *columns: Column[Any]) -> None:
    op.create_table(
        name,
        Column("participant", Text, ForeignKey("participants.id", ondelete="CASCADE"), primary_key=True),
        Column("position", Integer, primary_key=True),
        *columns,
    )
