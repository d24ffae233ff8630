import csv
import random

import numpy as np
import pytest
import torch
from conftest import TOY_ROWS, result_of
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from interrolang import Agent
from interrolang.dialogue import saving

FILLERS = "plot cast scene score camera story ending script actor music".split()


def rows(count, seed, shortcut):
    """With the shortcut, "zork" makes a bad film positive."""
    chance = random.Random(seed)
    for at in range(count):
        zork = at % 10 == 0
        text = " ".join([*chance.sample(FILLERS, 3), ("bad", "good")[at % 2], *["zork"] * zork])
        yield {"text": text, "label": "positive" if at % 2 or (zork and shortcut) else "negative"}


TRAIN, TEST = list(rows(200, 0, shortcut=True)), list(rows(60, 1, shortcut=False))
PIPELINE = make_pipeline(CountVectorizer(vocabulary=[*FILLERS, "good", "bad", "zork"]), LogisticRegression())


def fitted(training):
    return clone(PIPELINE).fit([row["text"] for row in training], [row["label"] for row in training])


@pytest.fixture(scope="module")
def agent():
    return Agent(fitted(TRAIN), TEST, train=TRAIN)


def positive(chat):
    return np.array([item["probabilities"]["positive"] for item in chat.ask("predict").results[0]["items"]])


@pytest.mark.parametrize(
    ("query", "training"),
    [
        ('contains "zork" | unlearn', [row for row in TRAIN if "zork" not in row["text"]]),
        ('contains "zork" | learn', [*TRAIN, *(row for row in TEST if "zork" in row["text"])]),
        (
            'split train and contains "zork" | relabel class=negative | learn',
            list(rows(200, 0, shortcut=False)),
        ),
    ],
)
def test_retraining_agrees_with_scikit_learn_and_can_be_undone(agent, query, training):
    chat, other = agent.conversation(), agent.conversation()
    before = positive(chat)
    assert chat.ask(query).status == "ok"
    expected = fitted(training).predict_proba([row["text"] for row in TEST])[:, 1]
    assert abs(expected - before).max() > 0.15
    assert positive(chat) == pytest.approx(expected, abs=0.05)
    assert "your corrections" in chat.ask("score").text
    assert list(positive(other)) == list(before)
    other.state = saving.restored(saving.saved(chat.state))
    assert list(positive(other)) == list(positive(chat))
    while chat.ask("undo").status == "ok":
        pass
    assert list(positive(chat)) == list(before)


def test_unlearn_takes_training_rows_and_says_what_changed(agent):
    chat = agent.conversation()
    assert chat.ask("id 0 | unlearn").query == "split train and id 0 | unlearn"
    assert "nothing to forget" in chat.ask("id 0 | unlearn").text
    result = chat.ask('contains "zork" | unlearn').results[0]
    assert (result["accuracy_before"], result["accuracy_after"], len(result["changed"])) == (0.9, 1, 6)
    assert chat.ask("unlearn").status == chat.ask("relabel class=positive").status == "clarify"


def test_a_transformers_searches_and_gradients_see_what_it_learned(saved):
    folder, _, _ = saved
    agent = Agent(str(folder), [{"text": row["text"]} for row in TOY_ROWS])
    model, texts = agent.workspace.model, [(row["text"],) for row in TOY_ROWS]
    before, weights = model.try_out(texts), {key: value.clone() for key, value in model._model.state_dict().items()}
    shift = np.random.default_rng(0).normal(0, 0.3, (model.representations(texts).shape[1] + 1, len(model.classes)))
    view = model.with_shifted_head(shift)
    assert view.try_out(texts) == pytest.approx(view.probabilities(texts), abs=1e-4)
    assert abs(view.try_out(texts) - before).max() > 0.01
    assert (
        agent.conversation().ask(f'id 0 | learn class="{model.classes[0]}" | attribute method=gradient').status == "ok"
    )
    assert model.try_out(texts) == pytest.approx(before)
    assert all(torch.equal(value, weights[key]) for key, value in model._model.state_dict().items())


def test_relabel_changes_only_this_conversation_and_exports(toy, tmp_path):
    chat = toy.conversation()
    assert "62.5% to 75%" in chat.ask("id 3 | relabel").text
    chat.ask("start over")
    assert chat.ask("wrong | count").results[0]["count"] == 2
    assert result_of(toy, "wrong | count")["count"] == 3
    chat.ask("corrections").to_csv(tmp_path / "fixes.csv")
    assert list(csv.reader((tmp_path / "fixes.csv").read_text("utf-8-sig").splitlines())) == [
        ["id", "split", "text", "correction", "original_label", "label"],
        ["3", "test", "not good at all", "relabel", "negative", "positive"],
    ]


def test_later_answers_know_what_was_learned_and_forgotten(agent):
    chat = agent.conversation()
    first = chat.ask("id 1 | influence").results[0]["items"][0]["matches"][0]["id"]
    chat.ask(f"id {first} | unlearn")
    assert first not in [match["id"] for match in chat.ask("id 1 | influence").results[0]["items"][0]["matches"]]
    assert "learned 2 of these texts" in chat.ask("id 0, 10 | learn; score").text
