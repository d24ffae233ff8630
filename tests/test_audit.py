"""Finding faults: against scikit-learn, SciPy and planted causes."""

import random
import zlib

import numpy as np
import pytest
from conftest import TOY_ROWS, result_of, toy_agent, toy_model
from scipy import stats
from sklearn import calibration, metrics

from interrolang import Agent, InterroLangError
from interrolang.blocks import Plot
from interrolang.catalogue import installed_operations
from interrolang.dataset.rows import Row
from interrolang.methods.intervals import averaged_interval, class_intervals, wilson
from interrolang.methods.slicing import plain_groups, weak_groups

WORDS = "plot cast scene score camera story ending script actor music light pace tone style voice dance".split()


def reviews(count, seed, wrong_if=lambda row: False, noise=0.08):
    chance = random.Random(seed)
    for at in range(count):
        words = [*chance.sample(WORDS, chance.randint(2, 9)), *["well-known"] * (chance.random() < 0.06)]
        row = {"text": " ".join([*words, ("bad", "good")[at % 2]]), "shop": chance.choice("ABCDEFGH")}
        is_wrong = chance.random() < (0.6 if wrong_if(row) else noise)
        yield {**row, "label": ("negative", "positive")[(at + is_wrong) % 2]}


@pytest.mark.parametrize(
    ("wrong_if", "filter"),
    [
        (lambda row: "well-known" in row["text"], 'contains "well-known"'),
        (lambda row: row["shop"] == "C", 'column "shop" = "C"'),
        (lambda row: len(row["text"].split()) <= 4, "words <= 4"),
    ],
)
def test_slices_finds_a_planted_weak_spot_and_no_other(wrong_if, filter):
    agent = toy_agent(list(reviews(400, 0, wrong_if)))
    (found,) = result_of(agent, "slices")["slices"]
    assert found["filter"] == filter
    assert found["accuracy"] == pytest.approx(result_of(agent, f"{filter} | score")["metrics"]["accuracy"])
    assert [spot["filter"] for spot in result_of(agent, "mistakes")["in_common"]] == [filter]


def test_slices_keeps_its_promise_on_random_errors():
    groups = list(plain_groups([Row(at, "test", (row["text"],), "a", row) for at, row in enumerate(reviews(600, 1))]))
    chance = np.random.default_rng(0)
    assert sum(bool(weak_groups(groups, chance.random(600) < 0.2)[0]) for _ in range(200)) <= 10
    assert toy_agent(list(reviews(200, 2, noise=0.2))).conversation().ask("slices").status == "not_found"


def test_a_slice_has_fishers_p_value():
    rows = [Row(at, "test", ("odd" if at < 20 else "even",), "a") for at in range(100)]
    (weak,), tested = weak_groups(plain_groups(rows), np.arange(100) % np.where(np.arange(100) < 20, 2, 20) == 0)
    fisher = stats.fisher_exact([[10, 10], [4, 76]], alternative="greater").pvalue
    assert weak.p_value == pytest.approx(tested.total() * fisher)


def test_suspects_beats_the_loss_where_the_model_has_a_blind_spot():
    rows = list(reviews(300, 3, noise=0))
    for row in rows[:40]:
        row.update(text=f"{row['text']} ironically", label="positive" if "bad" in row["text"] else "negative")
    for row in rows[:40]:
        row["text"] = row["text"].replace("bad ironically", "not bad").replace("good ironically", "not good")
    planted = set(range(100, 130))
    for at in planted:
        rows[at]["label"] = "positive" if rows[at]["label"] == "negative" else "negative"
    found = {item["id"] for item in result_of(toy_agent(rows), "suspects top=30")["items"]}
    of_label = [toy_model([row["text"]])[0][int(row["label"] == "positive")] for row in rows]
    assert len(found & planted) >= 27 > len(set(np.argsort(of_label, kind="stable")[:30]) & planted)


def test_suspects_names_conflicting_copies_and_overlap():
    rows = [*TOY_ROWS, {"text": "A GOOD film!", "label": "negative"}]
    result = result_of(toy_agent(rows, train=[{"text": "Spiders are good.", "label": "positive"}]), "suspects")
    assert [[row["id"] for row in group] for group in result["conflicts"]] == [[0, 8]]
    assert [[(row["split"], row["id"]) for row in pair] for pair in result["overlap"]] == [[("test", 6), ("train", 0)]]


def hashed(texts, classes):
    logits = np.array([np.random.default_rng(zlib.crc32(text.encode())).normal(0, 2, classes) for text in texts])
    return np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)


@pytest.fixture(scope="module", params=[2, 3])
def honest(request):
    """Its labels are drawn from its own probabilities."""
    texts, names = [f"text {at}" for at in range(900)], ["a", "b", "c"][: request.param]
    probabilities, chance = hashed(texts, len(names)), np.random.default_rng(0)
    gold = np.array([chance.choice(len(names), p=row) for row in probabilities])
    data = {"text": texts, "label": [names[at] for at in gold]}
    return Agent(lambda texts: hashed(texts, len(names)), data, classes=names), gold, probabilities


def test_calibration_equals_scikit_learn(honest):
    agent, gold, probabilities = honest
    answer = agent.conversation().ask("calibration")
    accuracy, confidence = calibration.calibration_curve(
        probabilities.argmax(1) == gold, probabilities.max(1), n_bins=10
    )
    bins = answer.results[0]["bins"]
    assert [bin["accuracy"] for bin in bins] == pytest.approx(accuracy)
    assert [bin["confidence"] for bin in bins] == pytest.approx(confidence)
    assert answer.results[0]["brier"] == pytest.approx(metrics.brier_score_loss(gold, probabilities))
    names, texts = agent.workspace.model.classes, [row.texts[0] for row in agent.workspace.data.test]
    draws = (np.random.default_rng(1).random((40, len(gold), 1)) > probabilities.cumsum(1)).sum(-1)
    redrawn = (agent.with_data({"text": texts, "label": [names[at] for at in labels]}) for labels in draws)
    assert sum("no clear gap" in other.conversation().ask("calibration").text for other in redrawn) >= 36
    assert "overconfident" in toy_agent(list(reviews(200, 0, noise=0.4))).conversation().ask("calibration").text


def test_curves_and_their_areas_equal_scikit_learn(honest):
    agent, gold, probabilities = honest
    roc, precision = (agent.conversation().ask(f"score class=b metric={name}") for name in ("roc", "average_precision"))
    ((drawn,),) = [block.series for block in roc.blocks if isinstance(block, Plot)]
    assert set(drawn.points) <= set(zip(*metrics.roc_curve(gold == 1, probabilities[:, 1])[:2], strict=True))
    assert metrics.auc(*zip(*drawn.points, strict=True)) == pytest.approx(roc.results[0]["metrics"]["roc"], abs=0.005)
    one_hot = np.eye(probabilities.shape[1])[gold]
    expected = metrics.average_precision_score(one_hot, probabilities, average=None)[1]
    assert precision.results[0]["metrics"] == {"average_precision": pytest.approx(expected)}
    for average in ("micro", "macro", "weighted"):
        got = result_of(agent, f"score average={average} metric=average_precision")["metrics"]["average_precision"]
        assert got == pytest.approx(metrics.average_precision_score(one_hot, probabilities, average=average))


@pytest.mark.parametrize(("successes", "trials"), [(0, 5), (7, 9), (40, 40), (332, 400)])
def test_wilson_equals_scipy(successes, trials):
    assert wilson(successes, trials) == pytest.approx(
        stats.binomtest(successes, trials).proportion_ci(method="wilson"), abs=1e-6
    )


def test_intervals_match_a_plain_bootstrap(honest):
    _, gold, probabilities = honest
    said = probabilities.argmax(1)
    for interval, score in [
        (class_intervals("f1", gold, probabilities)[1], lambda at: metrics.f1_score(gold[at] == 1, said[at] == 1)),
        (
            class_intervals("roc", gold, probabilities)[1],
            lambda at: metrics.roc_auc_score(gold[at] == 1, probabilities[at, 1]),
        ),
        (
            averaged_interval("f1", "macro", gold, probabilities),
            lambda at: metrics.f1_score(gold[at], said[at], average="macro"),
        ),
    ]:
        draws = [score(at) for at in np.random.default_rng(0).integers(len(gold), size=(200, len(gold)))]
        assert interval == pytest.approx(np.quantile(draws, [0.025, 0.975]), abs=0.01)


def test_the_map_keeps_two_subjects_apart_and_marks_the_mistakes():
    subjects = {"soup": "soup with onion garlic salt pepper", "goal": "goal by striker keeper referee penalty"}
    texts = [f"{name} {word} good" for name, words in subjects.items() for word in words.split()[2:]] * 2
    result = result_of(toy_agent({"text": texts, "label": ["negative", *["positive"] * 15]}), "map")
    by_cluster = {item["cluster"]: item["texts"][0].split()[0] for item in result["items"]}
    assert all(item["texts"][0].startswith(by_cluster[item["cluster"]]) for item in result["items"])
    assert {cluster["name"].split(",")[0] for cluster in result["clusters"]} == set(subjects)
    assert [item["id"] for item in result["items"] if item["wrong"]] == [0]


def knows_negation(texts):
    """Names its classes in the other order."""
    rows = toy_model([text.replace("not good", "bad").replace("not bad", "good") for text in texts])
    return [{"Positive": positive, "Negative": negative} for negative, positive in rows]


def test_compare_says_where_two_models_disagree_and_which_is_right(toy):
    agent = toy_agent(other_model=knows_negation)
    result = result_of(agent, "compare")
    assert sorted(item["id"] for item in result["items"]) == [3, 4]
    assert (result["model_right"], result["other_model_right"], result["p_value"]) == (0, 2, 0.5)
    assert result_of(agent, "id 3 | compare")["items"][0]["other_model"]["label"] == "negative"
    assert [item["words"] for item in result_of(toy, "id 0, 5 | compare")["items"]] == [["good"], ["bad"]]
    assert "--other-model" in toy.conversation().ask("compare").text
    with pytest.raises(InterroLangError, match="must have the classes"):
        toy_agent(other_model=lambda texts: [{"cat": 1, "dog": 0}] * len(texts))


@pytest.fixture(scope="module")
def many_classes():
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    names = [f"{first}_{second}_not_recognised" for first in WORDS[:11] for second in WORDS[9:]]
    chance = random.Random(0)

    def rows(count):
        for name in names * count:
            words = [*name.split("_")[:2], *chance.sample(WORDS, chance.choice([0, 1, 2]))]
            yield {"text": f"Why is it that my {' '.join(words)} has still not been sorted out?", "label": name}

    train = list(rows(3))
    model = make_pipeline(CountVectorizer(), LogisticRegression(C=20)).fit(
        *zip(*(row.values() for row in train), strict=True)
    )
    return Agent(model, list(rows(2)), train=train, other_model=model)


@pytest.mark.parametrize("name", installed_operations())
def test_every_answer_fits_a_screen_with_77_classes(many_classes, name):
    for query in (name, f"id 8 | {name}"):
        answer = many_classes.conversation().ask(query)
        assert (answer.status != "error", len(answer.text) <= 3000) == (True, True), answer.text


def test_a_class_is_typed_with_spaces(many_classes):
    answer = many_classes.conversation().ask("how many are labelled plot music not recognised?")
    assert (answer.query, answer.results[0]["count"]) == ("label plot_music_not_recognised | count", 2)


def test_a_selection_by_label_or_outcome_misleads_neither_suspects_nor_calibration():
    rows = list(reviews(120, 4, noise=0))
    rows[1]["label"] = "negative"
    agent = toy_agent(rows)
    first = result_of(agent, "label negative | suspects")["items"][0]
    assert (first["id"], first["score"] > 0.9) == (1, True)
    assert "cannot tell" in agent.conversation().ask("correct | calibration").text
