"""Sessions through the server, on SQLite and on a real PostgreSQL."""

import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from conftest import ROOT
from sqlalchemy import func, select, text
from studies import CLASSES, ROWS, Person, planted, served, study_of

from interrolang import Agent, InterroLangError
from interrolang.results.export import export
from interrolang.results.report import report_html
from interrolang.results.tables import Tables, chosen_runs
from interrolang.store import schema
from interrolang.store.database import Database
from interrolang.store.runs import remove_participant
from interrolang.study.session import enrol
from interrolang.study.simulation import simulate

BODY = """
conditions = [{name = "a"}, {name = "b"}]
items.t.count = 4
exclusions.failed_checks = 1
[[steps]]
kind = "task"
text = "Go"
rate = ["helpfulness"]
[[steps]]
kind = "guess"
items = "t"
chat = true
ask_helpful = true
[[steps]]
kind = "check"
question = "Choose yes"
options = ["no", "yes"]
correct = "yes"
[[steps]]
kind = "questionnaire"
questions = [{kind = "text", text = "More?"}]
"""
LINK = "?PROLIFIC_PID=pid-77&STUDY_ID=study-88&SESSION_ID=session-99"


@pytest.fixture(scope="session")
def postgresql():
    programs = [shutil.which("initdb"), *Path("/usr/lib/postgresql").glob("*/bin/initdb")]
    if not any(programs) and not os.environ.get("CI"):
        pytest.skip("PostgreSQL is not installed")
    bin = Path(next(filter(None, programs))).resolve().parent
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
        free.close()
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            subprocess.run([bin / program, "-D", "data", *arguments], check=True, user=user, cwd=folder)

        run("initdb", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-sync")
        run("pg_ctl", "-l", "log", "-o", f"-F -p {port} -k {folder} -h 127.0.0.1", "start")
        yield f"postgresql://test@127.0.0.1:{port}"
        run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(params=["sqlite", "postgresql"])
def address(request, tmp_path):
    if request.param == "sqlite":
        return str(tmp_path / "log.db")
    import psycopg

    server, name = request.getfixturevalue("postgresql"), f"test_{uuid.uuid4().hex}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server}/{name}"


@pytest.fixture(scope="module")
def study():
    return study_of(BODY)


@pytest.fixture
def server(study, address):
    running = served(study, address)
    yield running
    running.close()


def tables_of(address, simulated=False):
    database = Database(address)
    return Tables.read(database, *chosen_runs(database, None, simulated))


def count(address, table):
    return Database(address).rows(select(func.count()).select_from(table))[0][0]


def finish(person, check="1", remark="Nothing."):
    person.send("next")
    for _ in range(4):
        person.ask("attribute")
        person.send("next", guess=str(int("good" in person.item)), helpful=["attribute", "similar"])
    person.send("next", answer0=check)
    return person.send("next", answer0=remark)


def test_a_whole_session_is_logged(server, address, tmp_path):
    person = Person(server.url, LINK)
    person.ask("id 0 | predict \0 =cmd")
    person.ask("count")
    assert "rate each answer" in person.send("next")
    for number, positive in ((0, 1), (1, 1), (0, 0)):
        person.send("rate", number=number, aspect="helpfulness", positive=positive)
    assert "CODE-1" not in person.page
    assert "CODE-1" in finish(person, remark="=1+1")

    tables = tables_of(address)
    assert list(tables.turns.status) == ["error", *["ok"] * 5]
    assert (tables.turns[["waiting_seconds", "thinking_seconds"]] > 0).all().all()
    assert list(tables.ratings.positive) == [False, True]
    assert list(tables.trials.correct) == [True] * 4
    assert tables.explanations[["operation", "helpful", "leaks"]].to_numpy().tolist() == [["attribute", True, True]] * 4
    assert tables.participants[["finished", "excluded"]].to_numpy().tolist() == [[True, False]]
    export([tables], tmp_path / "out")
    exported = "".join(path.read_text("utf-8") for path in (tmp_path / "out").iterdir()) + report_html([tables])
    assert '"\'=1+1"' in exported
    assert not any(
        private in exported for private in ("pid-77", "session-99", "127.0.0.1", *person.client.cookies.values())
    )


def test_two_tabs_and_a_restart_count_nothing_twice(study, address):
    server = served(study, address)
    first = Person(server.url)
    second = Person(server.url, cookies=first.client.cookies)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda tab: tab.ask("id 0 | show"), [first, second]))
    server.close()
    server = served(study, address)
    first.url = second.url = f"{server.url}/"
    assert "for id 0" in first.ask("what does the model predict for it?")
    for number in (0, 1):
        first.send("rate", number=number, aspect="helpfulness", positive=1)
    first.send("next")
    second.reload()
    first.send("next", guess="0")
    assert "Page 3 of 7" in second.send("next", guess="1")
    tables = tables_of(address)
    assert (len(tables.participants), len(tables.turns), list(tables.trials.guess)) == (1, 2, [CLASSES[0]])
    server.close()


def test_prolific_links(server, address):
    first = Person(server.url, LINK)
    first.send("next")
    assert "Page 2 of" in Person(server.url, LINK, consents=False).page
    assert "already started" in Person(server.url, "?PROLIFIC_PID=pid-77", consents=False).page
    assert "Page 1 of" in Person(server.url, "?PROLIFIC_PID=another", cookies=first.client.cookies).page
    assert count(address, schema.participants) == 2


def test_in_a_shared_browser_an_answer_never_goes_to_the_other_person(server, address):
    first, second = Person(server.url, LINK), Person(server.url, "?PROLIFIC_PID=another")
    first.client = second.client
    first.send("next")
    assert [person.position for person in Database(address).rows(select(schema.participants))] == [0, 0]


def test_a_server_whose_study_was_replaced_takes_nobody(server, address):
    study_of(BODY.replace("Go", "Come")).open(Database(address))
    person = Person(server.url, consents=False)
    assert person.client.post(person.url, data={"action": "consent"}).status_code == 503


def test_nothing_is_stored_without_consent_and_nothing_can_be_uploaded(server, address):
    person = Person(server.url, LINK, consents=False)
    person.send("ask", utterance="count")
    assert "nothing about you was stored" in person.send("decline")
    assert person.client.post(person.url, files={"file": ("a.txt", b"a")}).status_code == 415
    assert person.client.post(f"{server.url}/gradio_api/upload").status_code == 404
    made_up = {"Cookie": f"{next(iter(person.client.cookies))}=made.up"}
    assert person.client.post(person.url, data={"action": "consent"}, headers=made_up).status_code == 403
    assert count(address, schema.participants) == 0


def test_places_are_balanced_under_a_rush_and_drop_outs_give_theirs_back(study, address):
    run = study.open(Database(address))

    def arrives(minute):
        return enrol(study, run, run.new_token(), {}, lambda: 1e9 + 60 * minute)

    with ThreadPoolExecutor(8) as pool:
        people = sorted(pool.map(arrives, [0] * 8), key=lambda person: person.place)
    assert [person.place for person in people] == list(range(8))
    assert sorted(person.condition for person in people) == ["a"] * 4 + ["b"] * 4
    for person in [*people[:3], *people[4:]]:
        run.record(person).close_page(0, 1e9, True, [])
    assert [arrives(minute).place for minute in (29, 31, 31)] == [8, 3, 9]


def test_a_study_cannot_change_once_it_has_data(study, address):
    database, edited = Database(address), study_of(BODY.replace("Go", "Come"))
    edited.open(database)
    run = study.open(database)
    enrol(study, run, run.new_token(), {})
    assert study_of(f"# A remark.\n{BODY}").open(database).id == run.id
    with pytest.raises(InterroLangError, match="the script changed"):
        edited.open(database)
    with pytest.raises(InterroLangError, match="the data"):
        study_of(BODY, Agent(planted, ROWS[:-1], classes=CLASSES)).open(database)


def test_an_explanation_stays_as_it_was_first_shown(address):
    answers = []
    for power in (1, 3):

        def model(texts, power=power):
            return (weights := planted(texts) ** power) / weights.sum(axis=1, keepdims=True)

        server = served(study_of(BODY, Agent(model, ROWS, classes=CLASSES)), address)
        person = Person(server.url)
        answers.append((person.ask("id 0 | attribute"), person.ask(f"id 0 | attribute top={power}")))
        server.close()
    assert answers[0][0] == answers[1][0]
    assert "+6.00" in answers[1][1] and "+6.00" not in answers[1][0]


def test_rules_flag_and_dry_runs_are_never_pooled(study, server, address):
    simulate(study, study.open(Database(address), simulated=True))
    assert tables_of(address).run.simulated
    finish(Person(server.url), check="0")
    Person(server.url)
    people = tables_of(address)
    assert list(people.participants["flags"]) == ["failed_checks", "unfinished"]
    assert len(people.trials) == len(tables_of(address, simulated=True).trials) == 4
    assert "0 of 2 participants" in report_html([people])


def test_removing_a_participant_leaves_no_trace(server, address):
    finish(Person(server.url, LINK), remark="my own words")
    finish(Person(server.url))
    remove_participant(Database(address), "pid-77")
    assert [count(address, table) for table in (schema.participants, schema.trials, schema.turns)] == [1, 4, 4]
    if "://" not in address:
        assert not any(trace in Path(address).read_bytes() for trace in (b"pid-77", b"my own words"))


def test_the_migrations_build_the_schema_and_a_newer_one_is_refused(address):
    with Database(address).transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
        connection.execute(text("UPDATE alembic_version SET version_num = '999'"))
    with pytest.raises(InterroLangError, match="newer"):
        Database(address)


@pytest.mark.parametrize("dump", sorted(ROOT.glob("tests/stores/*.sql")), ids=lambda path: path.stem)
def test_the_stores_of_every_release_open_whole(dump, tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as connection:
        connection.executescript(dump.read_text(encoding="utf-8"))
    tables = tables_of(tmp_path / "old.db")
    assert [len(frame) for frame in (tables.turns, tables.ratings, tables.trials, tables.questionnaires)] == [
        5,
        1,
        4,
        2,
    ]
    assert "attribute" in report_html([tables])
    server = served(study_of(tables.run.script.partition('"CODE-1"\n')[2]), tmp_path / "old.db")
    assert "CODE-1" in Person(server.url, LINK, consents=False).page
    server.close()


def test_what_is_no_store_is_left_alone(tmp_path):
    (tmp_path / "data.csv").write_text("text,label\n" * 100)
    with closing(sqlite3.connect(tmp_path / "other.db")) as connection:
        connection.execute("CREATE TABLE mine (a)")
    for address, message in [
        (tmp_path / "data.csv", "not a database"),
        (tmp_path / "other.db", "another program"),
        ("mysql://host/name", "SQLite file or"),
    ]:
        with pytest.raises(InterroLangError, match=message):
            Database(address)
    assert (tmp_path / "data.csv").read_text() == "text,label\n" * 100
