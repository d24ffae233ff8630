"""The commands for user studies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from interrolang.cli.source import HostFlag, PasswordFlag, PortFlag, PublicFlag, quieten_libraries
from interrolang.cli.writing import check_page_name, writing
from interrolang.errors import SetupError
from interrolang.phrasing import counted, listing

if TYPE_CHECKING:
    from interrolang.results.tables import Tables
    from interrolang.store.database import Database
    from interrolang.study.study import Study

app = typer.Typer(help="Run a user study from one TOML file.", no_args_is_help=True)

DEFAULT_DATABASE = "interrolang.db"
Script = Annotated[str, typer.Argument(help="A TOML file, or ratings, hidden-label or simulatability.")]
Db = Annotated[str, typer.Option(envvar="INTERROLANG_DB", metavar="FILE_OR_URL", help="SQLite file or PostgreSQL URL.")]
Only = Annotated[str | None, typer.Option("--study", metavar="NAME", help="Only this study. Default: all.")]
Simulated = Annotated[bool, typer.Option("--simulated", help="The dry run, even where there are people.")]


@app.command()
def new(
    file: Annotated[Path, typer.Argument(help="Where to write it.")] = Path("study.toml"),
    like: Annotated[str, typer.Option(help="Start from ratings, hidden-label or simulatability.")] = "example",
) -> None:
    """Write a commented example script."""
    from interrolang.study.shipped import shipped_scripts

    if like not in shipped_scripts():
        raise SetupError(f"There is no script {like}. There are: {listing(shipped_scripts())}.")
    with writing(file), file.open("xb") as script:
        script.write(shipped_scripts()[like].read_bytes())
    print(f"Wrote {file}. Edit it, then run: interrolang study check {file}")


@app.command()
def check(script: Script) -> None:
    """Name each mistake in a script, trying it on its model and data."""
    study = _load(script)
    conditions = counted(len(study.script.conditions), "condition")
    items = counted(sum(map(len, study.items.values())), "item")
    pages = counted(len(study.pages(0)), "page")
    print(f"{study.name} has no mistake: {conditions}, {items}, and {pages} for the first participant.")


@app.command()
def serve(
    script: Script,
    db: Db = DEFAULT_DATABASE,
    host: HostFlag = "127.0.0.1",
    port: PortFlag = None,
    password: PasswordFlag = None,
    public: PublicFlag = False,
) -> None:
    """Serve a study to its participants."""
    from interrolang.ui.guard import Access
    from interrolang.ui.study import serve_study

    Access(password, public).check_address(host)
    study = _load(script)
    with _opened(db, create=True) as database:
        serve_study(study, study.open(database), Access(password, public), host, port).wait()


@app.command()
def simulate(
    script: Script,
    participants: Annotated[int, typer.Option(min=1, max=10_000, help="How many to add.")] = 20,
    db: Db = DEFAULT_DATABASE,
    replace: Annotated[bool, typer.Option("--replace", help="Drop this script's earlier dry run.")] = False,
) -> None:
    """Make a dry run with simulated participants."""
    from tqdm import trange

    from interrolang.study import simulation

    study = _load(script)
    with _opened(db, create=True) as database:
        run = study.open(database, simulated=True, replace=replace)
        for _ in trange(participants, unit="participant", disable=None):
            simulation.simulate(study, run)
        print(f"{database.name} has {counted(participants, 'new simulated participant')} of {study.name}.")


@app.command()
def status(
    db: Db = DEFAULT_DATABASE,
    prolific_ids: Annotated[bool, typer.Option("--prolific-ids", help="Show them too, to approve payments.")] = False,
) -> None:
    """Show who has started, finished or been flagged."""
    from interrolang.render.text import plain_text
    from interrolang.results import overview

    with _opened(db) as database:
        print(plain_text(list(overview.status(database, prolific_ids))))


@app.command()
def replay(
    participant: Annotated[str | None, typer.Argument(help="A pseudonym or Prolific id. Default: the latest.")] = None,
    db: Db = DEFAULT_DATABASE,
) -> None:
    """Print one session as the participant saw it."""
    from interrolang.render.text import plain_text
    from interrolang.results import overview

    with _opened(db) as database:
        print(plain_text(list(overview.replay(database, participant))))


@app.command()
def export(
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where to write the files.")],
    db: Db = DEFAULT_DATABASE,
    study: Only = None,
    simulated: Simulated = False,
) -> None:
    """Write the log as tidy CSV."""
    from interrolang.results.export import export

    runs = _read(db, study, simulated)
    with writing(out):
        print(f"Wrote {listing(export(runs, out))} to {out}: {_whose(runs)}.")


@app.command()
def report(
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="Where to write it.")],
    db: Db = DEFAULT_DATABASE,
    study: Only = None,
    simulated: Simulated = False,
) -> None:
    """Write the analysis as one HTML page."""
    from interrolang.results.report import report_html

    check_page_name(out)
    runs = _read(db, study, simulated)
    with writing(out):
        out.write_text(report_html(runs), encoding="utf-8")
    print(f"Wrote {out}: {_whose(runs)}.")


@app.command()
def remove(
    participant: Annotated[str, typer.Argument(help="A pseudonym or Prolific id.")], db: Db = DEFAULT_DATABASE
) -> None:
    """Delete all that is stored of one participant."""
    from interrolang.store.runs import remove_participant

    with _opened(db) as database:
        print(f"Removed {listing(remove_participant(database, participant))}. Exports and backups are not touched.")


def _load(script: str) -> "Study":
    quieten_libraries()
    from interrolang.study.study import Study

    return Study.load(script)


@contextmanager
def _opened(address: str, create: bool = False) -> Iterator["Database"]:
    from interrolang.store.database import Database

    database = Database(address, create)
    try:
        yield database
    finally:
        database.close()


def _read(db: str, study: str | None, simulated: bool) -> list["Tables"]:
    from interrolang.results.tables import Tables, chosen_runs

    with _opened(db) as database:
        return [Tables.read(database, run) for run in chosen_runs(database, study, simulated)]


def _whose(runs: list["Tables"]) -> str:
    noun = "simulated participant" if runs[0].run.simulated else "participant"
    return listing(f"{counted(len(tables.participants), noun)} of {tables.run.study}" for tables in runs)
