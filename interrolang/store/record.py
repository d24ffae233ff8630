"""What one participant did. Every write can be repeated without counting twice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Table, insert, select, update
from sqlalchemy.dialects import postgresql, sqlite

from interrolang.store import schema
from interrolang.store.database import Database

Values = Mapping[str, Any]


def storable(text: str) -> str:
    """PostgreSQL takes no NUL, and neither database takes half a character."""
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()


@dataclass(frozen=True)
class Record:
    database: Database
    participant: str

    def at(self, table: Table, position: int) -> list[Any]:
        of_page = select(table).filter_by(participant=self.participant, position=position)
        return self.database.rows(of_page.order_by(*table.primary_key))

    def open_page(self, position: int, now: float, **page: Any) -> None:
        with self.database.transaction() as connection:
            new = self._insert(connection, schema.pages, position, {**page, "opened_at": now})
            connection.execute(new.on_conflict_do_nothing())
            connection.execute(update(schema.participants).filter_by(id=self.participant).values(seen_at=now))

    def add_turn(self, position: int, **turn: Any) -> None:
        with self.database.transaction() as connection:
            connection.execute(self._insert(connection, schema.turns, position, turn).on_conflict_do_nothing())

    def rate(self, position: int, number: int, aspect: str, positive: bool) -> None:
        rating = {"number": number, "aspect": aspect, "positive": positive}
        with self.database.transaction() as connection:
            new = self._insert(connection, schema.ratings, position, rating)
            connection.execute(new.on_conflict_do_update(index_elements=schema.ratings.primary_key, set_=rating))

    def close_page(self, position: int, now: float, is_last: bool, entries: Sequence[tuple[Table, Values]]) -> None:
        """Stores the page's answers and moves on, unless another tab already has."""
        moved = {"position": position + 1, "seen_at": now, "finished_at": now if is_last else None}
        keys = {"participant": self.participant, "position": position}
        with self.database.transaction() as connection:
            here = update(schema.participants).filter_by(id=self.participant, position=position)
            if connection.execute(here.values(moved)).rowcount:
                connection.execute(update(schema.pages).filter_by(**keys).values(closed_at=now))
                for table, values in entries:
                    connection.execute(insert(table).values(**keys, **_storable(values)))

    def _insert(self, connection: Connection, table: Table, position: int, values: Values) -> Any:
        dialect: Any = sqlite if connection.dialect.name == "sqlite" else postgresql
        return dialect.insert(table).values(participant=self.participant, position=position, **_storable(values))


def _storable(values: Values) -> dict[str, Any]:
    return {name: storable(value) if isinstance(value, str) else value for name, value in values.items()}
