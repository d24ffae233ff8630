import pytest
from conftest import TOY_ROWS, ids_of, result_of, toy_agent


@pytest.mark.parametrize(
    ("filter", "ids"),
    [
        ("id 0", [0]),
        ("id 5, 2", [5, 2]),
        ("id 6..999999999999", [6, 7]),
        ('contains "SPIDER"', [4]),
        ('contains "bad  plot"', [1]),
        ("label negative", [1, 3, 5]),
        ("predicted positive", [0, 2, 3, 6]),
        ("wrong", [3, 4, 7]),
        ("correct and not label positive", [1, 5]),
        ("confidence > 0.95", [1, 2]),
        ("words <= 3", [0, 5, 6]),
        ("words = 6", [1, 4]),
        ('column "Genre" = "comedy"', [2, 3, 7]),
        ('id 0 or contains "plot" and wrong', [0, 7]),
        ('(id 0 or contains "plot") and correct', [0, 1]),
        ("lowest 1 words", [5]),
        ("highest 1 words and label negative", [1]),
        ("highest 2 confidence", [2, 1]),
        ("not id 0..5", [6, 7]),
    ],
)
def test_filters(toy, filter, ids):
    assert ids_of(toy, filter) == ids


def test_a_sample_is_seeded_and_drawn_from_what_the_other_filters_select(toy):
    sample = ids_of(toy, "random 2 and wrong")
    assert len(set(sample)) == 2
    assert set(sample) <= {3, 4, 7}
    assert ids_of(toy, "wrong and random 2") == sample


def test_a_training_row_is_said_to_be_one(toy):
    answer = toy.conversation().ask("split train and id 1 | show")
    assert answer.results[0]["items"][0]["texts"] == ["bad spider"]
    assert "training id 1" in answer.text
    assert result_of(toy, "split train or split test | count")["count"] == 10
    assert result_of(toy, 'contains "spider" and split train | count')["count"] == 1


def test_own_texts_stand_beside_rows(toy):
    items = result_of(toy, 'text "good" or text "bad" or id 0 | predict')["items"]
    assert [(item["id"], item["label"]) for item in items] == [(None, "positive"), (None, "negative"), (0, "positive")]


def test_count_says_how_often_a_word_occurs(toy):
    result = result_of(toy, 'contains "good" | count')
    assert (result["count"], result["occurrences"]) == (4, {"good": 6})


@pytest.mark.parametrize(
    ("query", "status", "message"),
    [
        ("id 1, 99 | show", "not_found", "no id 99"),
        ('contains "zebra" | predict', "not_found", "No text matches"),
        ('contains "zebra" | count', "ok", "0 texts"),
        ("split train | count", "unsupported", "--train"),
        ("wrong | count", "unsupported", "gold labels"),
        ("score", "unsupported", "--label"),
        ('text "a" "b" | predict', "error", "one text"),
    ],
)
def test_what_cannot_be_selected_is_explained(query, status, message):
    answer = toy_agent(label="none").conversation().ask(query)
    assert (answer.status, message in answer.text) == (status, True)


def test_a_row_without_a_gold_label_is_neither_right_nor_wrong():
    agent = toy_agent([*TOY_ROWS, {"text": "good", "label": None}])
    assert ids_of(agent, "not correct") == [3, 4, 7]
    answer = agent.conversation().ask("score")
    assert answer.results[0]["metrics"]["accuracy"] == 5 / 8
    assert "1 text without a gold label" in answer.text
