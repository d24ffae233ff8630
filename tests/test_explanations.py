import json
import random

import numpy as np
import pytest
import torch
from conftest import TOY_ROWS, result_of, toy_agent, toy_model
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from tiny_models import tiny

from interrolang import Agent
from interrolang.methods.rewording import says_the_same

FILLERS = "the a film plot was is very quite actor scene long short and but story music of it old new".split()


def made_rows(count, seed, longest=12):
    chance, rows = random.Random(seed), []
    for index in range(count):
        words = chance.choices(FILLERS, k=chance.randint(1, longest))
        if index % 2:
            words.insert(chance.randrange(len(words)), "zebra")
        rows.append({"text": " ".join(words), "label": f"LABEL_{index % 2}"})
    return rows


@pytest.fixture(scope="module")
def planted():
    """A transformer that has learned one thing: "zebra" means LABEL_1."""
    model, tokenizer = tiny("bert", classes=2, initializer_range=0.02)
    optimizer = torch.optim.Adam(model.parameters(), 2e-3)
    for step in range(150):
        batch = tokenizer(
            [row["text"] for row in made_rows(16, step, 4 + step % 50)], padding=True, return_tensors="pt"
        )
        optimizer.zero_grad()
        model(**batch, labels=torch.arange(16) % 2).loss.backward()
        optimizer.step()
    return Agent(model, made_rows(60, -1), train=made_rows(40, -2), tokenizer=tokenizer)


@pytest.mark.parametrize("repeats", [1, 7])
def test_each_explanation_names_the_planted_shortcut(planted, repeats):
    text = f'text "{"the plot was very old and " * repeats}zebra music is quite long"'
    attribution, anchor, reduction, rationale = (
        result_of(planted, f"{text} | {name}")["items"][0] for name in ("attribute", "anchor", "reduce", "rationale")
    )
    assert attribution["words"][np.argmax(attribution["scores"])] == "zebra"
    assert anchor["words"] == reduction["words"] == rationale["supporting"] == ["zebra"]
    assert anchor["precision"] >= 0.95 > anchor["base_rate"]
    assert "zebra" in rationale["similar"]["texts"][0]
    faith = result_of(planted, f"{text} | faithfulness")
    assert faith["methods"]["erasure"]["trusted"]


def test_important_names_the_planted_shortcut(planted):
    first = result_of(planted, "important class=LABEL_1")["items"][0]
    assert (first["word"], first["count"], "zebra" in first["example"]["texts"][0]) == ("zebra", 30, True)


def test_important_measures_each_class_and_is_not_swamped_by_rare_words():
    def model(texts):
        return toy_model([text.replace("superb", "good good") for text in texts])

    texts = [f"{word} film n{n}" for n in range(20) for word in ("Good", "bad")] + ["superb film"] * 2
    agent = Agent(model, {"text": texts}, classes="negative,positive")
    items = result_of(agent, "important")["items"]
    assert [(item["word"], item["class"], item["count"]) for item in items] == [
        ("bad", "negative", 20),
        ("good", "positive", 20),
        ("superb", "positive", 2),
    ]
    assert [item["effect"] for item in items] == pytest.approx([2, 2, 4])
    assert result_of(agent, "important order=least top=1")["items"][0]["word"] == "film"


def test_important_samples_a_sorted_file_across_classes_and_says_so():
    rows = [{"text": f"a bad film {n}", "label": "negative"} for n in range(20_000)]
    answer = toy_agent(rows + [{"text": "a good one", "label": "positive"}] * 50).conversation().ask("important")
    assert {item["word"]: item["count"] for item in answer.results[0]["items"]}["good"] == 50
    assert "of the 20,050 texts, drawn evenly" in answer.text


def test_faithfulness_equals_deleting_by_hand(toy):
    result = result_of(toy, 'text "a b c good d e f g h i" | faithfulness')
    fall = toy_model(["good"])[0, 1] - toy_model([""])[0, 1]
    assert list(result["methods"]) == ["erasure", "occlusion", "lime", "shap"]
    for faith in result["methods"].values():
        assert faith == {"comprehensiveness": pytest.approx(fall), "sufficiency": pytest.approx(0), "trusted": True}
    assert result["random"]["comprehensiveness"] + result["random"]["sufficiency"] == pytest.approx(fall)


def test_faithfulness_says_when_no_explanation_helps(toy):
    answer = toy.conversation().ask('text "nothing here matters at all" | faithfulness')
    assert "no method finds words" in answer.text


def test_an_anchor_holds_all_the_words_that_are_needed():
    def both(texts):
        return [[0.1, 0.9] if {"red", "wine"} <= set(text.split()) else [0.9, 0.1] for text in texts]

    agent = Agent(both, TOY_ROWS, label="none")
    (item,) = result_of(agent, 'text "some red and dry wine here" | anchor')["items"]
    assert (item["words"], item["precision"]) == (["red", "wine"], 1)
    assert item["base_rate"] == pytest.approx(0.25, abs=0.12)
    assert result_of(agent, 'text "some dry wine" | anchor')["items"][0]["words"] == []


@pytest.mark.parametrize("needed", [2, 9])
def test_reduce_finds_the_least_text(needed):
    agent = Agent(lambda texts: [[0.1, 0.9] if text.count("x") >= needed else [0.9, 0.1] for text in texts])
    (item,) = result_of(agent, f'text "{"x a b " * 10}" | reduce')["items"]
    assert (item["reduced"][0].split(), item["label"]) == (["x"] * needed, "LABEL_1")
    assert item["is_least"] == (needed == 2)


@pytest.mark.parametrize("classes", [2, 3])
def test_influence_agrees_with_refitting_without_each_row(classes):
    chance = random.Random(0)
    texts = [" ".join(chance.choices(FILLERS, k=5)) for _ in range(60)]
    labels = [f"c{(text.count('film') + (chance.random() < 0.3) * len(text)) % classes}" for text in texts]
    # With two classes scikit-learn fits one weight vector in place of two opposite ones, which halves the penalty.
    head = LogisticRegression(C=2 if classes == 2 else 1, tol=1e-9, max_iter=1000)
    pipeline = make_pipeline(TfidfVectorizer(), head).fit(texts, labels)
    agent = Agent(pipeline, {"text": ["the film was long"]}, train={"text": texts, "label": labels})
    (item,) = result_of(agent, "id 0 | influence top=60")["items"]
    features, vector = pipeline[0].transform(texts), pipeline[0].transform(["the film was long"])

    def lean(without):
        kept = [at for at in range(len(texts)) if at not in without]
        probability = head.fit(features[kept], np.array(labels)[kept]).predict_proba(vector)[0, int(item["label"][1])]
        return np.log(probability / (1 - probability))

    matches, whole = item["matches"] + item["opposing"], lean([])
    falls = [whole - lean([match["id"]]) for match in matches]
    scores = [match["score"] for match in matches]
    assert np.corrcoef(scores, falls)[0, 1] > 0.99
    # A first-order estimate falls a little short on so few rows.
    assert np.polyfit(falls, scores, 1)[0] == pytest.approx(0.9, abs=0.1)
    assert {match["split"] for match in matches} == {"train"}
    (item,) = result_of(agent, "id 0 | influence")["items"]
    assert item["without_matches"]["fall"] == pytest.approx(whole - lean([m["id"] for m in item["matches"]]), abs=0.01)


def test_influence_on_a_transformer_and_what_it_needs(planted, toy):
    (item,) = result_of(planted, 'text "zebra film" | influence')["items"]
    assert all("zebra" in match["texts"][0] for match in item["matches"])
    assert item["without_matches"]["fall"] > 0
    for agent, cause in [(toy_agent(), "--train"), (toy, "inner representation")]:
        answer = agent.conversation().ask("id 0 | influence")
        assert (answer.status, cause in answer.text) == ("unsupported", True)


@pytest.mark.parametrize(
    ("text", "wording"),
    [
        ("one good film", "hangs on “good”: without that word, the model says negative (52.5%)"),
        ("good " * 12 + "bad", "“bad” pulls the other way"),
        ("good and " * 12, "(4 of its 12 uses)"),
        ("good", "has only “good” to go on"),
        ("some film", "no word that speaks for this class"),
    ],
)
def test_the_rationale_reads_differently_for_different_cases(toy, text, wording):
    assert wording in toy.conversation().ask(f'text "{text}" | rationale').text


DRAFT = "The prediction hangs on [1]: without that word, the model says [2] [3]."


@pytest.mark.parametrize(
    ("offered", "accepted"),
    [
        ("The decision depends on [1], and without it the classifier would say [2] [3].", True),
        ("The prediction hangs on [1]: with that word, the model says [2] [3].", False),
        ("The prediction does not depend on [1]: without it, the model says [2] [3].", False),
        ("The prediction hangs on [1], a sad word: without it, the model says [2] [3].", False),
        ("The prediction hangs on [2]: without that word, the model says [1] [3].", False),
        ("The prediction hangs on [1]: without that word, the model says [2] (90%) [3].", False),
    ],
)
def test_a_rewording_is_checked(offered, accepted):
    assert says_the_same(DRAFT, offered) == accepted


def test_an_llm_that_invents_a_reason_is_overruled_and_sees_no_data(toy, monkeypatch):
    agent, seen = toy_agent(wording="llm"), []

    def complete(messages, schema, most_tokens):
        seen.append(draft := messages[-1]["content"])
        return json.dumps({"sentence": draft.replace("hangs on", "depends on").replace("sure", "sure of the joy")})

    monkeypatch.setattr(agent.workspace.llm, "complete", complete)
    text = agent.conversation().ask("id 3 | rationale").text
    assert ("joy" in text, "The mistake depends on “good”" in text, "reworded 1 of these 4" in text) == (
        False,
        True,
        True,
    )
    assert not any(word in " ".join(seen) for word in ("good", "positive"))


def test_a_real_llm_leaves_the_facts_as_they_were():
    answer = toy_agent(wording="llm").conversation().ask('text "a good day" | rationale')
    assert answer.status == "ok"
    assert all(fact in answer.text for fact in ("positive", "87%", "“good”", "negative", "52.5%", "An LLM reworded"))
