"""Input at and past each limit, under a cap on memory and time, and what a machine can lack."""

import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from conftest import ROOT, toy_agent

from interrolang import Agent, InterroLangError, limits
from interrolang.catalogue import installed_operations

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps need Linux")
ROWS = [{"text": f"good film {n}", "label": "positive"} for n in range(2000)]


@contextmanager
def capped(kind, value):
    before = resource.getrlimit(kind)
    resource.setrlimit(kind, (value, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(kind, before)


def within_caps(work):
    """What it returns or raises, given 1 GB more than is in use, and a minute, which is far more than any needs."""
    outcome = []

    def run():
        try:
            outcome.append(work())
        except InterroLangError as error:
            outcome.append(error)

    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    with capped(resource.RLIMIT_AS, in_use + 1_000_000_000):
        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        thread.join(60)
    return outcome[0]


@pytest.fixture(scope="module")
def agent():
    agent = toy_agent(ROWS)
    agent.conversation().ask("hello")
    return agent


@pytest.mark.parametrize(
    ("make", "limit", "message"),
    [
        (lambda n: ("why " * n)[:n], limits.UTTERANCE_CHARACTERS, "limit of 50,000"),
        (lambda n: "‘" * n, limits.UTTERANCE_CHARACTERS, "limit of 50,000"),
        (lambda n: "9" * n, limits.UTTERANCE_CHARACTERS, "limit of 50,000"),
        (
            lambda n: f'contains "{"a " * (n // 2 - 10)}"'.ljust(n - 7) + "| count",
            limits.UTTERANCE_CHARACTERS,
            "limit of",
        ),
        (lambda n: f"{'(' * n}id 1{')' * n} | count", limits.QUERY_NESTING, "at most 50"),
        (lambda n: f"{'not ' * n}id 1 | count", limits.QUERY_NESTING, "at most 50"),
        (lambda n: " | ".join(["count"] * n), limits.STEPS_IN_A_TURN, "at most 20"),
        (lambda n: f"show top={n}", limits.TOP, "1000"),
        (lambda n: f"id 1..{n} | attribute", limits.TEXTS_EXAMINED, "at most 1,000"),
        (lambda n: f'text "{"a " * n}" | attribute method=occlusion', limits.WORDS_EXPLAINED, "3,000"),
    ],
)
def test_a_turn_at_a_limit_is_answered_and_one_past_it_refused(agent, make, limit, message):
    at, past = (within_caps(lambda size=size: agent.conversation().ask(make(size))) for size in (limit, limit + 1))
    assert (past.status, message in past.text) == ("error", True), past.text
    assert at.status != "error", at.text


@pytest.mark.parametrize(
    "query",
    [
        f"id 0..{10**17} | count",
        f"id {', '.join(['0..1999'] * 5000)} | count",
        f"random {10**17} | count",
        " or ".join(f'contains "w{n}"' for n in range(200)) + " or id 0..1999 | count",
    ],
    ids=["a range", "many ranges", "a sample", "many filters"],
)
def test_what_names_more_than_there_is_costs_no_more(agent, query):
    assert within_caps(lambda: agent.conversation().ask(query)).results[0]["count"] == len(ROWS)


def test_the_longest_text_and_the_largest_file(tiny_folder, tmp_path):
    longest = ("good film " * limits.TEXT_CHARACTERS)[: limits.TEXT_CHARACTERS]
    chat = Agent(tiny_folder, {"text": [longest, "bad"]}).conversation()
    chat.ask("id 1 | attribute")
    assert within_caps(lambda: chat.ask("id 0 | predict | attribute | stats")).status == "ok"
    assert "limit of 1,000,000" in str(within_caps(lambda: toy_agent({"text": [f"{longest}!"]})))
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    assert "limit of 2 GB" in str(within_caps(lambda: toy_agent(tmp_path / "huge.csv")))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("text,label\n", "no rows"),
        ("text,label\n,positive\n ,negative\n", "column text of data.csv is empty"),
        ("id,text\n1,good\n1,bad\n", "id 1 occurs more than once"),
    ],
)
def test_data_that_cannot_be_used(tmp_path, content, message):
    (tmp_path / "data.csv").write_text(content)
    with pytest.raises(InterroLangError, match=message):
        toy_agent(tmp_path / "data.csv")


@pytest.mark.parametrize("rows", [ROWS[:1], ROWS[:30]], ids=["one row", "one class"])
def test_no_operation_fails_on_the_least_data(tiny_folder, rows):
    helpers = dict.fromkeys(("judge_model", "similarity_model"), str(tiny_folder))
    agent = Agent(tiny_folder, rows, train=rows, classes="negative,positive", **helpers)
    for name, kind in installed_operations().items():
        answer = agent.conversation().ask(f"id 0 | {name}" if kind.scope.name == "EACH" else name)
        assert answer.status != "error", (name, answer.text)
        assert "nan" not in answer.text.replace("%", " ").split(), (name, answer.text)


def test_half_a_minimal_pair_is_named(tmp_path):
    (tmp_path / "pairs.csv").write_text("sentence_good,sentence_bad\nShe runs.,She run.\nHe runs.,\n")
    with pytest.raises(InterroLangError, match=r"Pair 2 of pairs\.csv lacks"):
        toy_agent(pairs=tmp_path / "pairs.csv")


def test_on_a_full_disk_the_answer_comes_and_the_cause_is_named(tiny_folder, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("INTERROLANG_CACHE", str(tmp_path))
    chat = Agent(tiny_folder, ROWS, classes="negative,positive").conversation()
    with capped(resource.RLIMIT_FSIZE, 20_000):
        answer = chat.ask("score")
    assert (answer.status, "cannot be written" in caplog.text) == ("ok", True)


def test_without_a_network_downloaded_models_work_at_once_and_others_are_named(demo):
    demo.conversation().ask("Show me texts like id 3")
    with socket.create_server(("127.0.0.1", 0)) as free:
        environment = {**os.environ, "HF_ENDPOINT": f"http://127.0.0.1:{free.getsockname()[1]}", "NO_PROXY": "*"}
    program = """
import json, time
from interrolang import Agent, InterroLangError
time.sleep = lambda seconds: exit("It waits to try again.")
chat = Agent().conversation()
print(json.dumps([chat.ask(question).status for question in ("Tell me about the model", "Show me texts like id 3")]))
try:
    Agent("nobody/nothing")
except InterroLangError as error:
    print(error)
"""
    result = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True, cwd=ROOT)
    assert result.returncode == 0, result.stderr
    statuses, error = result.stdout.splitlines()
    assert json.loads(statuses) == ["ok", "ok"]
    assert "Could not load the model nobody/nothing" in error
    assert "network" in error
