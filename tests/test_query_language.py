import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from interrolang.catalogue import Language, arguments_of, installed_operations
from interrolang.errors import QueryError
from interrolang.query import filters as f
from interrolang.query.english import subject
from interrolang.query.grammar import read_queries
from interrolang.query.queries import Query, Step, queries_source

CLASSES = ("POSITIVE", "not", "lost card", "non-offensive", "1 star", "0", 'a"b', "größe")
LANGUAGE = Language(installed_operations(), CLASSES)

strings = st.text(max_size=8)
counts = st.integers(0, 10**6)
measures = st.sampled_from(["confidence", "words"])
leaves = st.one_of(
    st.builds(
        f.Ids, st.lists(counts | strings | st.builds(f.IdRange, counts, counts), min_size=1, max_size=3).map(tuple)
    ),
    st.builds(f.OwnText, st.lists(strings, min_size=1, max_size=2).map(tuple)),
    st.builds(f.Contains, strings),
    st.builds(f.HasClass, st.sampled_from(["label", "predicted"]), st.sampled_from(CLASSES)),
    st.builds(f.Outcome, st.booleans()),
    st.builds(f.Comparison, measures, st.sampled_from(["<", "<=", "=", ">=", ">"]), st.floats(1e-9, 1e20)),
    st.builds(f.Column, strings, strings),
    st.builds(f.Split, st.sampled_from(["train", "test"])),
    st.builds(f.Random, counts, counts),
    st.builds(f.Extreme, st.sampled_from(["lowest", "highest"]), counts, measures),
    st.just(f.Previous()),
)
filters = st.recursive(
    leaves,
    lambda inner: (
        st.builds(f.Not, inner)
        | st.builds(f.join, st.sampled_from([f.And, f.Or]), st.lists(inner, min_size=2, max_size=3))
    ),
    max_leaves=6,
)


def steps_of(name):
    values = {"number": st.integers(1, 1000), "class": st.sampled_from(CLASSES), "text": strings.map("x{}".format)}
    arguments = {
        argument.name: st.sampled_from(argument.choices) if argument.choices else values[argument.kind]
        for argument in arguments_of(LANGUAGE.operations[name]).values()
    }
    return st.builds(Step, st.just(name), st.fixed_dictionaries({}, optional=arguments))


steps = st.lists(st.sampled_from(sorted(LANGUAGE.operations)).flatmap(steps_of), min_size=1, max_size=3).map(tuple)


@settings(max_examples=400)
@given(st.lists(st.builds(Query, st.none() | filters, steps), min_size=1, max_size=2))
def test_every_query_prints_and_parses_back_to_itself(queries):
    checked = LANGUAGE.check(queries)
    assert LANGUAGE.check(read_queries(queries_source(checked))) == checked
    assert all(subject(query.filter) for query in checked)


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("id 8|attribute top=3 method=lime", "id 8 | attribute method=lime top=3"),
        ("id 3,67, 0..15 | compare", "id 3, 67, 0..15 | compare"),
        (
            'predicted positive and not label "Lost_Card" | count',
            'predicted POSITIVE and not label "lost card" | count',
        ),
        ("(wrong or correct) and (words <= 20) | count", "(wrong or correct) and words <= 20 | count"),
        ("score metric=f1 by=airline class=positive", 'score by="airline" class=POSITIVE metric=f1'),
        ("id 3 | predict; id 5 | show", "id 3 | predict; id 5 | show"),
        ('text "a | b; \\"c\\"" | predict', 'text "a | b; \\"c\\"" | predict'),
    ],
)
def test_printed_form(typed, printed):
    assert queries_source(LANGUAGE.check(read_queries(typed))) == printed


def test_not_binds_before_and_before_or():
    (query,) = read_queries("not wrong and correct or previous | count")
    assert query.filter == f.Or((f.And((f.Not(f.Outcome(False)), f.Outcome(True))), f.Previous()))


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("id 1 | predcit", "Did you mean predict"),
        ("id 1 | attribute method=magic", "integrated_gradients"),
        ("id 1 | attribute colour=red", "It takes class, level, method, order and top"),
        ("show top=0", "greater than or equal to 1"),
        ("show top=1 top=2", "twice"),
        ("label happy | count", "The classes are negative and positive"),
        ("id 1 and | count", "not a valid query"),
        ("confidence > 90 | count", "between 0 and 1"),
        ('column "city" = "x" | count', "There are: genre"),
        ("(" * 5000 + "wrong" + ")" * 5000 + " | count", "at most 50"),
        ("count" + " | count" * 30, "at most 20"),
        ("x" * 60_000, "limit of 50,000"),
    ],
    ids=lambda value: value[:25],
)
def test_a_bad_query_gets_an_error_that_helps(toy, typed, message):
    answer = toy.conversation().ask(typed)
    assert answer.status == "error"
    assert message in answer.text


@given(st.text(alphabet='id 0..,"\\|;()=<not andr', max_size=30) | st.text(max_size=30))
def test_the_grammar_accepts_or_refuses_any_string(source):
    try:
        assert read_queries(source)
    except QueryError as error:
        assert str(error)
