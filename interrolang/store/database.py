"""Opens a store, and brings its schema up to date."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from interrolang.errors import SetupError, first_line


class StoreError(SetupError):
    """The database cannot be read or written."""


class Database:
    """`address` is the path of a SQLite file, or a URL."""

    def __init__(self, address: str | Path, create: bool = True) -> None:
        url = _url(str(address))
        is_file = url.get_backend_name() == "sqlite"
        self.name = str(url.database) if is_file else url.set(query={}).render_as_string(hide_password=True)
        if is_file and not create and not Path(self.name).is_file():
            raise SetupError(f"There is no database {self.name}. Name it with --db.")
        self._engine = _sqlite(url) if is_file else _postgresql(url)
        self._migrate()

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                yield connection
        except DBAPIError as error:
            raise StoreError(f"The database {self.name} failed: {first_line(error.orig or error)}") from error

    def rows(self, statement: Any) -> list[Any]:
        with self.transaction() as connection:
            return list(connection.execute(statement))

    def close(self) -> None:
        self._engine.dispose()

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "interrolang.store:migrations")
        with self.transaction() as connection:
            config.attributes["connection"] = connection
            tables = inspect(connection).get_table_names()
            if tables and "alembic_version" not in tables:
                raise SetupError(f"{self.name} holds another program's tables. Give InterroLang a database of its own.")
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise SetupError(f"{self.name} was written by a newer InterroLang, or by another program.") from error


def _url(address: str) -> URL:
    if "://" not in address:
        return URL.create("sqlite", database=str(Path(address).expanduser()))
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        raise SetupError("That database URL cannot be read. Write postgresql://USER:PASSWORD@HOST/NAME.") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or not url.database:
        raise SetupError("The database must be a SQLite file or a postgresql:// URL.")
    return url


def _sqlite(url: URL) -> Engine:
    engine = create_engine(url, connect_args={"timeout": 60, "isolation_level": None}, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        # Without secure_delete, a removed participant's words would stay in the file's free pages.
        connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A transaction that reads and then writes would otherwise fail, instead of waiting for its turn.
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    return engine


def _postgresql(url: URL) -> Engine:
    try:
        return create_engine(url, connect_args={"connect_timeout": 10}, pool_pre_ping=True, hide_parameters=True)
    except ImportError:
        raise SetupError('PostgreSQL needs its driver: pip install "psycopg[binary]".') from None
