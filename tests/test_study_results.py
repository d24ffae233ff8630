import csv
import re
import sys
from statistics import fmean

import numpy as np
import pandas as pd
import pytest
from studies import CLASSES, ROWS, planted, study_of

from interrolang import Agent
from interrolang.cli import main
from interrolang.phrasing import percent
from interrolang.render.spreadsheet import csv_bytes
from interrolang.results import analysis
from interrolang.results.bootstrap import Bootstrap
from interrolang.results.export import export
from interrolang.results.report import report_html
from interrolang.results.tables import Tables, chosen_runs
from interrolang.store.database import Database
from interrolang.study.simulation import simulate

FORWARD = """
conditions = [{name = "control", operations = []}, {name = "words", operations = ["attribute"]}]
items.learning.count = 4
items.test.count = 16
steps = [
    {kind = "learn", items = "learning"},
    {kind = "guess", items = "test", phase = "pre"},
    {kind = "learn", items = "learning", turns = ["attribute"]},
    {kind = "guess", items = "test", phase = "post"},
]
"""


def dry_run(study, path, participants):
    database = Database(path)
    run = study.open(database, simulated=True)
    for _ in range(participants):
        simulate(study, run)
    return Tables.read(database, *chosen_runs(database, None, False))


def test_simulated_participants_learn_a_planted_cause_from_explanations(tmp_path):
    tables = dry_run(study_of(FORWARD), tmp_path / "log.db", 6)
    gains = analysis.gains(tables.trials, Bootstrap(tables.trials, 0))
    assert (tables.trials.gold == tables.trials.model_label).mean() == 0.5
    assert set(tables.turns.condition) == {"words"}
    assert gains["words"].post.value > max(0.95, gains["control"].post.value)


def test_simulated_participants_do_not_know_what_they_were_not_shown(tmp_path):
    body = 'items.t.ids = [0, 1, 2, 3, 4, 5]\nsteps = [{kind = "guess", items = "t"}]'
    first, second = (
        dry_run(study_of(body, Agent(model, ROWS, classes=CLASSES)), tmp_path / f"{at}.db", 3).trials
        for at, model in enumerate([planted, lambda texts: planted(texts)[:, ::-1]])
    )
    assert list(first.guess) == list(second.guess)
    assert list(first.correct) == list(~second.correct)


def test_the_bootstrap_agrees_with_resampling_rows_one_draw_at_a_time():
    chance = np.random.default_rng(0)
    correct = chance.random((12, 10)) < np.add.outer(chance.uniform(0, 0.4, 12), chance.uniform(0, 0.6, 10))
    trials = pd.DataFrame(
        [(p, i, c) for (p, i), c in np.ndenumerate(correct)], columns=["participant", "item", "correct"]
    )
    slow = [correct[chance.integers(12, size=12)][:, chance.integers(10, size=10)].mean() for _ in range(5000)]
    estimate = Bootstrap(trials, 0).mean(trials)
    assert estimate.value == pytest.approx(correct.mean())
    assert estimate.interval == pytest.approx(np.quantile(slow, [0.025, 0.975]), abs=0.02)


def test_the_figures_by_explanation_on_a_case_worked_out_on_paper():
    columns = ["participant", "item", "correct", "explainable", "helpful", "leaks", "turns", "gold", "model_label"]
    trials = pd.DataFrame(
        [
            ("p", "1", True, True, True, True, 1, "a", "b"),
            ("q", "1", True, True, True, True, 3, "a", "b"),
            ("r", "1", True, True, False, True, 2, "a", "b"),
            ("p", "2", False, True, True, False, 2, "a", "a"),
            ("s", "1", True, False, None, None, 0, "a", "b"),
            ("t", "1", False, False, None, None, 0, "a", "b"),
        ],
        columns=columns,
    )
    shown = trials[trials.explainable].assign(operation="attribute")
    figures = analysis.by_explanation(shown, trials, Bootstrap(trials, 0))["attribute"]
    assert (figures.accuracy.value, figures.share_helpful.value, figures.mean_turns) == (0.75, 0.75, 2)
    assert figures.accuracy_where_helpful.value == pytest.approx(2 / 3)
    # Item 1 leaks, and gains 1 - 1/2. Item 2 does not, and loses all against a reader who names the gold label.
    assert figures.leakage_adjusted.value == (0.5 - 1) / 2


def test_a_spreadsheet_finds_no_formula():
    cells = ["=1+1", " @SUM(A1)", "-2+3", "+cmd", "\tx", "-0.25", "+12%", "a=b", -3]
    (row,) = list(csv.reader(csv_bytes(["x"], [cells]).decode("utf-8-sig").splitlines()))[1:]
    assert row == [*(f"'{cell}" for cell in cells[:5]), *map(str, cells[5:])]


def test_the_commands_from_a_new_script_to_a_report(tmp_path, monkeypatch, capsys, demo):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("interrolang.study.study.Agent", lambda: demo)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["interrolang", "study", *arguments])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code or capsys.readouterr().out

    assert "no database" in run("status")
    assert "Wrote" in run("new")
    assert "exists" in run("new")
    assert "no mistake" in run("check", "study.toml")
    assert "2 new simulated" in run("simulate", "study.toml", "--participants", "2")
    assert run("status").count("finished") == 2
    assert "Guessed" in run("replay")
    assert "must end in .html" in run("report", "--out", "interrolang.db")
    run("report", "--out", "report.html")
    assert "(simulated participants)" in (tmp_path / "report.html").read_text("utf-8")
    run("export", "--out", "out")
    trials = pd.read_csv(tmp_path / "out/trials.csv")
    assert {"participant", "condition", "phase", "item", "guess", "model_label", "gold"} <= set(trials)
    assert (len(trials), set(trials.simulated)) == (18, {1})
    assert "Removed" in run("remove", trials.participant[0])
    assert run("status").count("finished") == 1


def test_the_report_equals_a_count_of_the_exported_rows(tmp_path):
    chat = """{kind = "guess", items = "test", chat = true, ask_helpful = true, rate = ["helpfulness"]},"""
    tables = dry_run(
        study_of(FORWARD.replace('{kind = "guess", items = "test", phase = "post"},', chat)), tmp_path / "log.db", 4
    )
    export([tables], tmp_path)
    trials, turns, ratings = (
        list(csv.DictReader((tmp_path / f"{name}.csv").read_text("utf-8-sig").splitlines(keepends=True)))
        for name in ("trials", "turns", "ratings")
    )
    cells = " | ".join(re.findall(r"<td[^>]*>([^<[]*?) ?[<[]", report_html([tables])))

    def accuracy(rows):
        return 100 * fmean(row["guess"] == row["model_label"] for row in rows)

    for condition in ("control", "words"):
        pre, post = (
            accuracy(t for t in trials if (t["condition"], t["phase"]) == (condition, p)) for p in ("pre", "post")
        )
        assert f"{condition} | 2 | {pre:.1f}% | {post:.1f}% | {post - pre:+.1f}" in cells
    explained = {(turn["participant"], turn["position"]) for turn in turns}
    own = [trial for trial in trials if (trial["participant"], trial["position"]) in explained]
    assert f"attribute | {len(own)} | {accuracy(own):.1f}%" in cells
    assert f"attribute | {percent(fmean(int(row['positive']) for row in ratings))} of {len(ratings)}" in cells
