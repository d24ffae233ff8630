import re

import pytest
from conftest import toy_model
from scipy.stats import binomtest

from interrolang import Agent

# Sorted by outcome, so that the first rows would mislead. The model errs on a fifth.
ROWS = [
    {"text": f"good {'odd' if n % 2 else 'even'} {n}", "label": "negative" if n < 4000 else "positive"}
    for n in range(20_000)
]


def asked(query, rows=ROWS, **settings):
    """The previews as text, the answer, every text that the model read, and the agent."""
    previews, read = [], []
    agent = Agent(lambda texts: read.extend(texts) or toy_model(texts), rows, classes="negative,positive", **settings)
    read.clear()
    answer = agent.conversation().ask(query, show_preview=lambda preview: previews.append(preview.text))
    assert answer.status in ("ok", "not_found"), answer.text
    return previews, answer, read, agent


def test_previews_grow_give_wilsons_interval_and_cost_no_further_model_call():
    previews, answer, read, _ = asked("score")
    for preview, size in zip(previews, (200, 2000), strict=True):
        assert f"This is a preview, from a random sample of {size:,} of 20,000 texts." in preview
        right = int(re.search(rf"gets ([\d,]+) of {size:,} texts", preview)[1].replace(",", ""))
        low, high = binomtest(right, size).proportion_ci(method="wilson")
        assert f"right on between {low:.1%} and {high:.1%} (95% interval)".replace(".0%", "%") in preview
        assert low < 0.8 < high
    assert answer.results[0]["metrics"]["accuracy"] == 0.8
    assert "preview" not in answer.text
    assert len(read) == len(ROWS)
    assert asked("score")[0] == previews


def test_a_count_is_estimated_within_what_the_cheap_filters_select():
    previews, answer, *_ = asked('wrong and contains "odd" | count')
    low, high = re.search(r"200 of 10,000 texts. Of all of them, between (\S+) and (\S+) match", previews[0]).groups()
    assert int(low.replace(",", "")) < answer.results[0]["count"] == 2000 < int(high.replace(",", ""))


@pytest.mark.parametrize(
    "query",
    ["predict", "likelihood", "mistakes", "confusion", "calibration", "slices", "suspects", "compare", "id 3 | similar",
     "lowest 3 confidence | show", "wrong | keywords", "wrong and random 1 | rationale", "predicted negative | count"],
)  # fmt: skip
def test_whatever_needs_every_row_has_a_preview_and_then_the_exact_answer(query, tiny_folder, monkeypatch):
    monkeypatch.setenv("INTERROLANG_CACHE", "none")
    settings = {"other_model": toy_model, "similarity_model": str(tiny_folder), "judge_model": str(tiny_folder)}
    previews, answer, *_ = asked(query, ROWS[3500:5500], **settings)
    assert "random sample of 200 of 2,000 texts" in previews[0]
    assert "95%" in previews[0] or query.startswith("lowest")
    assert "whole dataset" not in previews[0].rpartition("(Understood as")[0]
    exact = Agent(toy_model, ROWS[3500:5500], classes="negative,positive", **settings).conversation().ask(query)
    assert (answer.query, answer.text) == (exact.query, exact.text.replace("toy_model, and", "<lambda>, and"))


@pytest.mark.parametrize(
    "query",
    [
        "count",
        "id 0..20 | score",
        "random 50 | predict",
        "id 3 | relabel",
        "datasheet",
        "lowest 1 confidence | rationale",
    ],
)
def test_what_needs_few_rows_has_none(query):
    assert asked(query)[0] == []


def test_a_question_that_will_be_refused_reads_no_row():
    agent = Agent(toy_model, ROWS, label="none")
    assert agent.conversation().ask("score", show_preview=pytest.fail).status == "unsupported"


def test_the_sample_is_not_given_out_as_the_dataset():
    previews, answer, *_ = asked("count | score")
    assert ("dataset has" in previews[0], "dataset has 20,000" in answer.text) == (False, True)


def test_rows_that_are_already_read_have_none():
    *_, agent = asked("predict")
    assert agent.conversation().ask("score", show_preview=pytest.fail).status == "ok"
