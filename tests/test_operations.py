import json

import numpy as np
import pytest
from conftest import TOY_ROWS, result_of, toy_agent, toy_model
from sklearn import metrics

from interrolang import Agent
from interrolang.catalogue import installed_operations
from interrolang.progress import Progress

BUILT = sorted(set(installed_operations()) - {"whatif"})
ASKING_BACK = ("compare", "relabel")


@pytest.mark.parametrize(
    "filter", ["", "id 0 | ", "label positive | ", 'text "A good story, well told." | ', 'text "🎬" | ']
)
@pytest.mark.parametrize("name", BUILT)
def test_every_operation_answers_on_every_kind_of_selection(toy, name, filter):
    answer = toy.conversation().ask(filter + name)
    is_available = installed_operations()[name].is_available(toy.workspace)
    assert answer.status in (
        ("ok", "not_found", *["clarify"] * (name in ASKING_BACK)) if is_available else ("unsupported",)
    ), answer.text
    assert answer.results[0]["op"] == name
    assert type(answer.blocks[0]).__name__ == "Text"
    assert 2 <= len(answer.suggestions) <= 3
    assert json.loads(json.dumps(answer.as_dict(), allow_nan=False))["query"].endswith(filter + name)
    assert answer.understood in answer.text
    assert "il-answer" in answer._repr_html_()


@pytest.fixture(scope="module", params=[2, 4])
def scored(request):
    chance, count = np.random.default_rng(0), request.param
    probabilities = chance.dirichlet(np.ones(count), 200)
    gold = np.where(chance.random(200) < 0.6, probabilities.argmax(1), chance.integers(count, size=200))
    data = {"text": list(map(str, range(200))), "label": [f"c{n}" for n in gold], "half": ["a", "b"] * 100}
    agent = Agent(lambda texts: probabilities[list(map(int, texts))], data, classes=[f"c{n}" for n in range(count)])
    return agent, gold, probabilities


@pytest.mark.parametrize("average", ["micro", "macro", "weighted"])
def test_averages_equal_scikit_learns(scored, average):
    agent, gold, probabilities = scored
    expected = metrics.precision_recall_fscore_support(gold, probabilities.argmax(1), average=average)[:3]
    ours = result_of(agent, f"score average={average}")["metrics"]
    assert [ours["precision"], ours["recall"], ours["f1"]] == pytest.approx(expected)
    roc = metrics.roc_auc_score(np.eye(probabilities.shape[1])[gold], probabilities, average=average)
    assert result_of(agent, f"score average={average} metric=roc")["metrics"] == {"roc": pytest.approx(roc)}


def test_scores_of_one_class_or_group_and_the_matrix_equal_scikit_learns(scored):
    agent, gold, probabilities = scored
    said = probabilities.argmax(1)
    expected = {
        "sensitivity": metrics.recall_score(gold == 1, said == 1),
        "specificity": metrics.recall_score(gold != 1, said != 1),
        "ppv": metrics.precision_score(gold == 1, said == 1),
        "npv": metrics.precision_score(gold != 1, said != 1),
    }
    for name, value in expected.items():
        assert result_of(agent, f"score class=c1 metric={name}")["metrics"] == {name: pytest.approx(value)}
    assert result_of(agent, "confusion")["matrix"] == metrics.confusion_matrix(gold, said).tolist()
    assert result_of(agent, "score by=half")["groups"]["b"]["metrics"]["accuracy"] == np.mean(gold[1::2] == said[1::2])
    assert result_of(agent, "mistakes")["count"] == np.sum(gold != said)


def test_an_undefined_metric_is_said_to_be_so(toy):
    answer = toy.conversation().ask("label positive | score metric=roc")
    assert answer.results[0]["metrics"] == {"roc": None}
    assert "undefined" in answer.text


def test_data_operations(toy):
    assert result_of(toy, "labels")["counts"] == {"negative": 3, "positive": 5}
    assert result_of(toy, "keywords top=3")["counts"] == {"good": 6, "bad": 5, "film": 3}
    assert result_of(toy, "keywords order=least top=1")["counts"] == {"fun": 1}
    stats = result_of(toy_agent(TOY_ROWS + TOY_ROWS[:2]), "stats")
    assert (stats["duplicates"], stats["fewest_words"], stats["most_words"], stats["mean_words"]) == (2, 1, 7, 4.3)


def test_cards_hold_only_what_is_recorded(toy, demo):
    assert "optimizer: not recorded" in toy.conversation().ask("modelcard field=optimizer").text
    assert result_of(demo, "modelcard")["fields"]["parameters"] == "66,955,010"
    assert "language model" in result_of(demo, "datasheet field=source")["fields"]["source"]
    assert result_of(toy, "split train | datasheet field=size")["fields"] == {"size": "2 texts"}


def test_define(toy):
    assert "precision and recall" in result_of(toy, 'define term="the F1 score"')["definition"]
    assert toy.conversation().ask('define term="zeugma"').status == "not_found"
    chat = toy.conversation()
    chat.ask("score metric=roc")
    assert chat.ask("define").results[0]["term"] == "ROC"


def test_similar_equals_a_search_with_sentence_transformers(toy):
    from sentence_transformers import SentenceTransformer

    encoder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    pool = [*toy.workspace.data.test, *toy.workspace.data.train]
    vectors = encoder.encode([row.texts[0] for row in pool])
    scores = encoder.similarity(vectors[4], vectors)[0]
    expected = [
        (pool[at].id, pool[at].split, pytest.approx(float(scores[at]), abs=1e-4))
        for at in scores.argsort(descending=True)[1:4]
    ]
    matches = result_of(toy, "id 4 | similar")["items"][0]["matches"]
    assert [(match["id"], match["split"], match["score"]) for match in matches] == expected


def test_attribution_finds_the_planted_cause_in_each_repeat(toy):
    (item,) = result_of(toy, 'text "Bad start but good so very good" | attribute')["items"]
    assert item["class"] == "positive"
    assert item["scores"] == pytest.approx([-2, 0, 0, 2, 0, 0, 2], abs=1e-3)


def test_attribution_by_sentence_and_least(toy):
    chat = toy.conversation()
    assert (
        "“It was good.” speaks most for positive"
        in chat.ask('text "We went. It was good." | attribute level=sentence').text
    )
    assert "least to positive is “film”" in chat.ask('text "good film" | attribute order=least top=1').text


@pytest.mark.parametrize("padding", [0, 300])
def test_the_rationale_names_the_planted_cause(toy, padding):
    text = "word " * padding + "a bad start, then good and good again"
    (item,) = result_of(toy, f'text "{text}" | rationale')["items"]
    assert (item["label"], item["supporting"], item["opposing"]) == ("positive", ["good"], ["bad"])
    assert item["without_supporting"]["label"] == "negative"


def test_the_rationale_explains_the_prediction_also_when_it_is_wrong(toy):
    text = toy.conversation().ask("id 3 | rationale").text
    assert text.startswith("The model predicts positive for id 3")
    assert "wrong: the gold label is negative" in text


@pytest.mark.parametrize("step", ["counterfactual top=2", "adversarial", "augment top=4", "augment method=ocr"])
def test_edits_are_checked_reproducible_and_leave_the_rest_alone(demo, reference, step):
    text = "The U.K. cut,  at $4.99 (yet!), is a WONDERFUL and clever film."
    (item,) = result_of(demo, f'text "{text}" | {step}')["items"]
    assert item["edits"] == result_of(demo, f'text "{text}" | {step}')["items"][0]["edits"]
    assert len({edit["texts"][0] for edit in item["edits"]}) == int(step.partition("top=")[2] or len(item["edits"]))
    for edit in item["edits"]:
        assert edit["label"] == reference(edit["texts"])[0][0]["label"]
        assert edit["label"] == "NEGATIVE" or step.startswith("augment")
        assert edit["texts"][0] != text
        assert ",  at $4.99 (yet!), " in edit["texts"][0]


def test_a_counterfactual_goes_to_the_named_class():
    def by_colour(texts):
        return [np.eye(3)[0 if "red" in text else 1 if "blue" in text else 2] for text in texts]

    agent = Agent(by_colour, classes="red,blue,other")
    (item,) = result_of(agent, 'text "She wore a red dress." | counterfactual class=blue')["items"]
    assert [edit["texts"] for edit in item["edits"]] == [["She wore a blue dress."]]


@pytest.mark.parametrize("name", ["counterfactual", "adversarial"])
def test_a_failed_search_claims_nothing(name):
    answer = Agent(lambda texts: [[0.9, 0.1]] * len(texts)).conversation().ask(f'text "What a lovely film." | {name}')
    assert (answer.status, answer.results[0]["items"][0]["edits"]) == ("not_found", [])
    assert "I found no" in answer.text
    assert "may still" in answer.text


def test_whatif(toy):
    (edit,) = result_of(toy, 'id 1 | whatif replace="bad" with="good" append="Yes"')["items"][0]["edits"]
    assert (edit["texts"], edit["label"]) == (["A good film, a good plot. Yes"], "positive")
    assert result_of(toy, 'id 3 | whatif remove="good"')["items"][0]["edits"][0]["texts"] == ["not at all"]
    assert toy.conversation().ask("id 3 | whatif").status == "clarify"


def test_a_large_subset_is_sampled_and_says_so_but_named_texts_are_not():
    agent = toy_agent({"text": [f"good {n}" for n in range(40)]})
    answer = agent.conversation().ask("attribute")
    assert len(answer.results[0]["items"]) == 5
    assert "random sample of the 40" in answer.text
    assert len(result_of(agent, "id 0..15 | attribute")["items"]) == 16


def test_the_demo_has_enough_mistakes_in_each_direction(demo):
    (_, false_positives), (false_negatives, _) = result_of(demo, "confusion")["matrix"]
    assert min(false_positives, false_negatives) >= 16


def test_an_internal_error_says_that_it_is_one(toy, monkeypatch):
    monkeypatch.setattr(installed_operations()["stats"], "run", lambda *_: 1 / 0)
    answer = toy.conversation().ask("count | stats")
    assert (answer.status, answer.results[0]["count"]) == ("error", 8)
    assert "internal error" in answer.text


def test_stopping_ends_the_work():
    progress, calls = Progress(), []

    def stopping(texts):
        calls.append(len(texts))
        progress.stop_requested = len(calls) > 1
        return toy_model(texts)

    answer = Agent(stopping, {"text": [f"good {n}" for n in range(5000)]}).conversation().ask("predict", progress)
    assert (answer.status, "Stopped" in answer.text, sum(calls) < 500) == ("error", True, True)
