import re

import pytest
from conftest import result_of, toy_agent
from hypothesis import example, given, settings
from hypothesis import strategies as st

from interrolang.catalogue import Language, arguments_of, installed_operations
from interrolang.parsers.encoder.committee import MEMBERS, Committee, weights_of
from interrolang.parsers.encoder.train import take_inventory
from interrolang.parsers.examples import ExampleMaker
from interrolang.parsers.numbers import read_number, spell_number
from interrolang.parsers.selecting import SELECTING_TAGS
from interrolang.parsing import load_parser, report_reading
from interrolang.settings import load_settings

LANGUAGE = Language(
    installed_operations(), ("card_arrival", "Lost card", "OK"), ("airline",), values={"United": "airline"}
)


@pytest.fixture(scope="module")
def parser():
    return load_parser(load_settings())


@pytest.mark.parametrize(
    ("utterance", "query"),
    [
        ("show me id 0", "id 0 | show"),
        ("what are the three least important words in number twenty-one?", "id 21 | attribute order=least top=3"),
        (
            "how many texts labelled card arrival were predicted as lost_card?",
            'label card_arrival and predicted "Lost card" | count',
        ),
        ("how often does the word spider occur?", 'contains "spider" | count'),
        ("list the texts with a confidence below 60%", "confidence < 0.6 | show"),
        ("accuracy by airline", 'score by="airline" metric=accuracy'),
        ("how many United texts are wrong?", 'column "airline" = "United" and wrong | count'),
        ("predict rows 0 to 15", "id 0..15 | predict"),
        ("show three that you got right", "correct | show top=3"),
        ("how big is the training set?", "split train | count"),
        ("make id 4 come out as card arrival", "id 4 | counterfactual class=card_arrival"),
        ("explian the predicton for id 7 plz", "id 7 | rationale"),
        ('classify "why | how many; id 3"', 'text "why | how many; id 3" | predict'),
        ("The soup was cold and the waiter was rude.", 'text "The soup was cold and the waiter was rude." | predict'),
        ("show id 3 and then predict id 5", "id 3 | show; id 5 | predict"),
        ("label distribution", "labels"),
        ("What's a good recipe for pancakes?", None),
    ],
)
def test_readings(parser, utterance, query):
    assert report_reading(utterance, LANGUAGE, parser) == {
        "status": "ok" if query else "not_understood",
        "query": query,
    }


@pytest.mark.parametrize("name", installed_operations())
def test_the_example_in_the_help_means_its_operation(parser, name):
    reading = parser.parse(installed_operations()[name].examples[0], LANGUAGE)
    assert ([step.operation for query in reading.queries for step in query.steps], reading.doubts) == ([name], ())


def test_a_long_pasted_text_is_kept_whole(parser):
    text = "The film was long, but I did not mind. " * 120 + "It ends well."
    for utterance in (text, f"classify this: {text}", f'what about "{text}", what do you predict?'):
        assert parser.parse(utterance, LANGUAGE).queries[0].filter.texts == (text,)


WORDS = (
    "id 0 7 99999999999999999999999 0.5 % - .. , top not or and than it those second last OK United airline \" ' | show"
    " why random longest words layer more"
)


@settings(max_examples=120)
@given(st.text() | st.lists(st.sampled_from(WORDS.split()), max_size=12).map(" ".join))
@example("\ud83c")
@example("٣ ² ½")
def test_no_utterance_is_an_internal_error(toy, utterance):
    chat = toy.conversation()
    chat.ask("id 0..3 | show")
    assert "internal error" not in chat.ask(utterance).text


@given(st.integers(0, 999))
def test_number_words(number):
    assert read_number(spell_number(number)) == number


def test_a_parse_takes_at_most_three_passes_of_the_encoder(parser):
    import torch
    from transformers import PreTrainedModel

    parser.load()
    passes = []
    with torch.nn.modules.module.register_module_forward_hook(
        lambda module, *_: passes.append(isinstance(module, PreTrainedModel))
    ):
        parser.parse("show id 3, then predict id 5, and count the wrong ones", LANGUAGE)
    assert 1 <= sum(passes) <= 3


def test_the_examples_are_well_formed_and_the_weights_were_built_from_them():
    maker, inventory = ExampleMaker(seed=1), take_inventory()
    assert [text for _ in range(20_000) if re.search(r"[][{}|«]", text := maker.make().text)] == []
    arguments = [argument for kind in installed_operations().values() for argument in arguments_of(kind).values()]
    known = {f"{a.name}={choice}" for a in arguments for choice in a.choices} | {
        a.name for a in arguments if not a.choices
    }
    assert set(inventory.tags) - known - SELECTING_TAGS == {""}
    for shipped in (network.inventory for network in Committee().networks):
        assert (shipped.tags, shipped.operations) == (inventory.tags, inventory.operations)
    assert sum(weights_of(name).stat().st_size for name in MEMBERS) < 10_000_000


def test_a_plugin_is_understood_from_its_examples_alone(monkeypatch):
    from example_plugin import Shouting

    monkeypatch.setitem(installed_operations(), "shouting", Shouting)
    agent = toy_agent()
    chat = agent.conversation()
    assert chat.ask("does id 1 use a lot of capital letters?").query == "id 1 | shouting"
    assert chat.ask("which words matter in id 1?").query == "id 1 | attribute"
    assert result_of(agent, "id 1 | shouting")["items"][0]["words"] == ["BAD"]
    assert "shouting" in result_of(agent, "help")["operations"]
