from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from studies import HEAD, study_of

from interrolang import InterroLangError
from interrolang.study.reading import read_script, validated
from interrolang.study.schedule import conditions_at, latin_row
from interrolang.study.shipped import shipped_scripts
from interrolang.study.study import Study
from interrolang.study.sus import sus_score

THREE = 'conditions = [{name = "a"}, {name = "b"}, {name = "c"}]\n'


@pytest.mark.parametrize("name", shipped_scripts())
def test_the_shipped_scripts_fit_the_demo(demo, name):
    study = Study(read_script(name), demo)
    for rows in (rows for key, rows in study.items.items() if study.script.items[key].count):
        assert list(Counter((row.gold, study.prediction(row)) for row in rows).values()) == [len(rows) / 4] * 4


def test_every_mistake_is_named_with_its_place():
    with pytest.raises(InterroLangError) as raised:
        study_of("""
        desing = "within"
        conditions = [{name = "a", operations = ["predict", "atribute"]}]
        [[steps]]
        kind = "guess"
        items = "test"
        conditions = ["b"]
        [[steps]]
        kind = "quiz"
        [[steps]]
        kind = "check"
        question = "Which?"
        options = ["x", "y"]
        correct = "z"
        [[steps]]
        kind = "questionnaire"
        questions = [{kind = "likert", text = "Fine"}, {kind = "choice", text = "Pick"}]
        """)
    heading, *lines = str(raised.value).split("\n  ")
    assert heading == "toy.toml has 7 mistakes:"
    assert [line.partition(": ")[0] for line in lines] == [
        "condition 1, operation 2",
        "step 1 (guess), condition 1",
        "step 1 (guess), items",
        "step 2",
        "step 3 (check), correct",
        "step 4 (questionnaire), question 2",
        "desing",
    ]
    assert "Did you mean attribute?" in lines[0]
    assert "Did you mean design?" in lines[-1]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('items.t.count = 6\nsteps = [{kind = "guess", items = "t"}]', "items, t: .* multiple of 4"),
        ('items.t.count = 400\nsteps = [{kind = "guess", items = "t"}]', "needs 100 texts labelled zebra"),
        ('items.t.ids = [999]\nsteps = [{kind = "guess", items = "t"}]', "items, t: There is no id 999"),
        ('items.t.ids = [1]\nitems.u.ids = [1]\nsteps = [{kind = "guess", items = "t"}]', "in another set"),
        ('items.t.ids = [1]\nsteps = [{kind = "learn", items = "t"}, {kind = "guess", items = "t"}]', "already shown"),
        ('items.t.ids = [1]\nsteps = [{kind = "guess", items = "t", turns = ["predict"]}]', r"\(guess\), turn 1"),
        ('steps = [{kind = "task", text = "Go", turns = ["id 999 | show"]}]', "turn 1.*no id 999"),
        ('conditions = [{name = "a", operations = ["influence"]}]\nsteps = [{kind = "task", text = "Go"}]', "possible"),
        (
            'conditions = [{name = "a", operations = ["predict"]}]\nitems.t.ids = [1]\n'
            'steps = [{kind = "guess", items = "t", chat = true}]',
            "none of them can be offered",
        ),
        ("steps = [", "UTF-8 TOML"),
    ],
)
def test_mistakes_that_need_the_data(body, message):
    with pytest.raises(InterroLangError, match=message):
        study_of(body)


KEYS = "title consent design conditions items steps kind name text operations count ids questions options turns source"
WORDS = st.sampled_from([*KEYS.split(), "guess", "check", "task", "questionnaire", "within", ""])
VALUES = st.recursive(
    WORDS | st.integers(-1, 3) | st.booleans(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner),
)


@given(st.dictionaries(WORDS, VALUES))
def test_any_toml_is_a_script_or_a_list_of_mistakes(values):
    try:
        assert validated(values, "any.toml").steps
    except InterroLangError as error:
        assert str(error).startswith("any.toml has")


def test_a_script_as_windows_saves_it(tmp_path):
    text = HEAD + 'steps = [{kind = "instructions", text = "Lies bitte: ä"}]\n'
    (tmp_path / "a.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_script(tmp_path / "a.toml").script.steps[0].text == "Lies bitte: ä"


@pytest.mark.parametrize("size", range(2, 8))
def test_orders_are_balanced_for_position_and_for_what_came_before(size):
    rows = [latin_row(range(size), row) for row in range(size * (1 + size % 2))]
    positions = Counter(pair for row in rows for pair in enumerate(row))
    neighbours = Counter(pair for row in rows for pair in pairwise(row))
    assert (len(positions), len(set(positions.values()))) == (size * size, 1)
    assert (len(neighbours), len(set(neighbours.values()))) == (size * (size - 1), 1)


def test_between_participants_every_block_holds_every_condition():
    script = study_of(THREE + 'steps = [{kind = "instructions", text = "Hi"}]').script
    blocks = [[conditions_at(script, 3 * block + at)[0] for at in range(3)] for block in range(10)]
    assert all(sorted(block) == ["a", "b", "c"] for block in blocks)
    assert len(set(map(tuple, blocks))) > 1


def test_within_participants_each_item_meets_each_condition_equally():
    steps = 'items.t.count = 12\nsteps = [{kind = "guess", items = "t", each_condition = true}]'
    study = study_of(f'design = "within"\n{THREE}{steps}')
    sessions = [study.pages(place) for place in range(6)]
    assert set(Counter((page.item.id, page.condition) for pages in sessions for page in pages).values()) == {2}
    for pages in sessions:
        assert len({page.item.id for page in pages}) == 12
        assert len({(page.condition, page.item.gold, study.prediction(page.item)) for page in pages}) == 12


def test_sus():
    assert [sus_score(points) for points in ([5, 1] * 5, [1, 5] * 5, [3] * 10, [4, 2] * 5)] == [100, 0, 50, 75]
