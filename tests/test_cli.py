import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from conftest import ROOT

COMMAND = str(Path(sysconfig.get_path("scripts")) / "interrolang")


def run(*arguments, command=(COMMAND,), **options):
    return subprocess.run([*command, *arguments], capture_output=True, encoding="utf-8", check=False, **options)


def test_help_imports_nothing_heavy():
    result = run("--help", command=(sys.executable, "-X", "importtime", str(ROOT / "app.py")))
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "serve" in result.stdout
    assert "typer" in imported
    assert not imported & {"torch", "transformers", "gradio", "numpy"}


def test_ask_prints_one_json_line_a_turn_and_nothing_else():
    result = run("ask", "--json", input="predict id 0\nwhy?\nwhat is the capital of Peru?\n")
    turns = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(turn["status"], turn["query"]) for turn in turns] == [
        ("ok", "id 0 | predict"),
        ("ok", "id 0 | rationale"),
        ("not_understood", None),
    ]
    assert {"text", "seconds", "results"} <= set(turns[0])
    assert result.stderr == ""


def test_parse_reads_each_line_alone():
    result = run("parse", "--classes", "ham,spam", input="how many are labelled SPAM?\nwhy?\n\nid 3 | anchor\n")
    assert [json.loads(line) for line in result.stdout.splitlines()] == [
        {"status": "ok", "query": "label spam | count"},
        {"status": "ok", "query": "previous | rationale"},
        {"status": "not_understood", "query": None},
        {"status": "ok", "query": "id 3 | anchor"},
    ]


def test_the_terminal_chat_shows_data_as_text(tmp_path):
    (tmp_path / "data.csv").write_text("text\n[bold]fine[/bold] \x1b[2J film\nbad\n")
    result = run("chat", "--data", str(tmp_path / "data.csv"), input="show\nid 0 | attribute\nquit\n")
    assert result.stdout.count("[bold]fine[/bold]") == 2
    assert "\x1b[2J" not in result.stdout
    assert result.returncode == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--host", "0.0.0.0"], "--password"),
        (["ask", "--data", "none.csv", "hi"], "no file none.csv"),
        (["ask", "--config", "x", "hi"], "presets are: boolq"),
    ],
)
def test_a_mistake_gets_a_message_and_no_traceback(arguments, message):
    result = run(*arguments)
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_the_demo_answers_from_a_wheel_outside_the_checkout(tmp_path):
    ignored = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    source, site = shutil.copytree(ROOT, tmp_path / "source", ignore=ignored), tmp_path / "site"
    installed = run("install", "--no-deps", "--target", str(site), str(source), command=(sys.executable, "-m", "pip"))
    assert installed.returncode == 0, installed.stderr
    assert {path.name.split("-")[0] for path in site.iterdir()} == {"bin", "interrolang"}
    for folder in ("interrolang", "operations", "parsers", "prompts", "data"):
        files = [path.relative_to(source / folder) for path in (source / folder).rglob("*.*") if path.suffix != ".md"]
        assert [
            file for file in files if not (site / "interrolang" / folder.removeprefix("interrolang") / file).exists()
        ] == []
    (tmp_path / "data.py").write_text("raise SystemExit('shadowed')")
    # Without the site module, the editable install of the checkout cannot stand in for a missing file.
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(site), sysconfig.get_path("purelib")])}
    python = (sys.executable, "-S", "-c", "from interrolang.cli import main; main()")
    result = run("ask", "--json", "why is id 3 classified that way?", command=python, cwd=tmp_path, env=environment)
    assert json.loads(result.stdout)["query"] == "id 3 | rationale", result.stderr
