import pytest
from conftest import toy_agent

from interrolang import Agent
from interrolang.dialogue.state import State
from interrolang.parsing import Reading
from interrolang.query.grammar import read_queries

DIALOGUES = {
    "why and ellipsis": [
        ("what does the model predict for id 0?", "id 0 | predict"),
        ("why?", "id 0 | rationale"),
        ("and 5?", "id 5 | rationale"),
        ("sorry, I meant 6", "id 6 | rationale"),
        ("thanks!", "smalltalk"),
        ("how sure is it?", "id 6 | likelihood"),
    ],
    "those": [
        ("how many texts contain the word film?", 'contains "film" | count'),
        ("show those", 'contains "film" | show'),
        ("of those, the wrong ones", 'contains "film" and wrong | show'),
        ("how accurate is the model on the whole dataset?", "score metric=accuracy"),
        ("explain it", "id 4 | rationale"),
    ],
    "places in a list": [
        ("show ids 6, 2 and 4", "id 6, 2, 4 | show"),
        ("explain the second one", "id 2 | rationale"),
        ("and the last one?", "id 4 | rationale"),
        ("predict those", "id 6, 2, 4 | predict"),
    ],
    "after mistakes": [
        ("what does it get wrong?", "mistakes"),
        ("how many of those are labelled positive?", "wrong and label positive | count"),
    ],
    "changed arguments": [
        ("which words matter in id 1?", "id 1 | attribute"),
        ("only two", "id 1 | attribute top=2"),
        ("use LIME instead", "id 1 | attribute method=lime top=2"),
    ],
    "more": [("show 2 texts", "show top=2"), ("more", "show top=4")],
    "an edit": [
        ('id 0 | whatif replace="good" with="bad"', 'id 0 | whatif replace="good" with="bad"'),
        ("explain the edited version", 'text "a bad film" | rationale'),
    ],
    "an id always wins": [
        ('text "good" | predict', 'text "good" | predict'),
        ("why is id 0 positive?", "id 0 | rationale"),
    ],
    "two requests": [("predict id 2 and explain it", "id 2 | predict | rationale")],
    "a missing text is asked for": [("give me a counterfactual", None), ("id 0", "id 0 | counterfactual")],
    "a missing text is given in quotes": [("why?", None), ('"good fun"', 'text "good fun" | rationale')],
    "a random text twice": [("random 1 | show", "random 1 | show"), ("another one", "random 1 seed 1 | show")],
    "a changed word keeps the rest": [
        ('wrong and contains "plot" | count', 'wrong and contains "plot" | count'),
        ('and "spider"?', 'wrong and contains "spider" | count'),
    ],
    "words matter in the focus": [("id 2 | show", "id 2 | show"), ("which words matter most?", "id 2 | attribute")],
    "starting over": [("id 1 | show", "id 1 | show"), ("go back to the whole dataset", None), ("why?", None)],
    "a bare question is about the focus": [
        ("which texts mention the plot?", 'contains "plot" | show'),
        ("how many are there?", 'contains "plot" | count'),
        ("id 3 | predict", "id 3 | predict"),
        ("what's the right answer?", "id 3 | labels"),
        ("how many texts are there?", "count"),
    ],
    "narrowing without a pronoun": [
        ("label positive | show", "label positive | show"),
        ("narrow that to horror", 'label positive and column "genre" = "horror" | show'),
    ],
    "a plural of a value": [("how many comedies are there?", 'column "genre" = "comedy" | count')],
    "a method of another operation": [
        ("id 1 | rationale", "id 1 | rationale"),
        ("use LIME instead", "id 1 | attribute method=lime"),
    ],
    "another word for an edit": [
        ('id 0 | whatif replace="good" with="bad"', 'id 0 | whatif replace="good" with="bad"'),
        ('try "fine" instead', 'id 0 | whatif replace="good" with="fine"'),
    ],
    "the count carries over": [
        ("show the longest text", "highest 1 words | show"),
        ("and the shortest?", "lowest 1 words | show"),
    ],
    "just one from a list": [("id 6, 2, 4 | show", "id 6, 2, 4 | show"), ("just show the second one", "id 2 | show")],
    "after a definition": [
        ("what is SHAP?", 'define term="SHAP"'),
        ("and LIME?", 'define term="lime"'),
        ("what is a counterfactual?", 'define term="counterfactual"'),
        ("make one for review 2", "id 2 | counterfactual"),
    ],
    "a fragment adds an argument": [
        ("what's the F1?", "score metric=f1"),
        ("macro averaged, please", "score average=macro metric=f1"),
    ],
    "the ones": [
        ("words < 5 | count", "words < 5 | count"),
        ("show the ones it got wrong", "words < 5 and wrong | show"),
    ],
    "only so many": [
        ("id 1 | attribute method=occlusion", "id 1 | attribute method=occlusion"),
        ("only three words please", "id 1 | attribute method=occlusion top=3"),
    ],
    "typed previous": [
        ("wrong | count", "wrong | count"),
        ("previous and words > 6 | show", "wrong and words > 6 | show"),
    ],
}


@pytest.mark.parametrize("name", DIALOGUES)
def test_dialogues(toy, name):
    chat = toy.conversation()
    assert [(utterance, chat.ask(utterance).query) for utterance, _ in DIALOGUES[name]] == DIALOGUES[name]


def test_a_sample_in_focus_stays_the_same_sample(toy):
    chat = toy.conversation()
    shown = [item["id"] for item in chat.ask("random 3 | show").results[0]["items"]]
    assert chat.ask("previous | predict").query == f"id {', '.join(map(str, shown))} | predict"


def test_a_suggestion_about_a_sample_means_that_sample(toy):
    chat = toy.conversation()
    counted = chat.ask("random 3 | predict | count")
    shown = chat.ask(next(question for question in counted.suggestions if question.startswith("Show those")))
    assert [item["id"] for item in shown.results[0]["items"]] == [item["id"] for item in counted.results[0]["items"]]


def test_asking_again_for_a_random_text_draws_again():
    chat = toy_agent({"text": [f"good {n}" for n in range(1000)]}).conversation()
    assert len({chat.ask("show me a random example").results[0]["items"][0]["id"] for _ in range(3)}) == 3


def test_conversations_share_nothing_and_a_state_can_be_replayed(toy):
    first, second = toy.conversation(), toy.conversation()
    first.ask('text "a secret, good one" | predict')
    assert second.ask("why?").status == "clarify"
    second.state = first.state
    assert second.ask("why?").results == first.ask("why?").results


class Unsure:
    """Doubts every utterance that the real parser takes for `count`."""

    def __init__(self, parser):
        self.parser = parser

    def parse(self, utterance, language):
        doubts = read_queries("count"), read_queries("labels; stats")
        return Reading(doubts[0], doubts) if utterance == "hm?" else self.parser.parse(utterance, language)


@pytest.mark.parametrize(
    ("reply", "query"), [("yes", "count"), ("the second", "labels; stats"), ("no", None), (1, "labels; stats")]
)
def test_an_unsure_parser_asks_and_understands_the_reply(reply, query):
    agent = toy_agent()
    agent.parser = Unsure(agent.parser)
    chat = agent.conversation()
    question = chat.ask("hm?")
    assert (question.status, question.results) == ("clarify", [])
    assert chat.ask(question.suggestions[reply] if isinstance(reply, int) else reply).query == query


def test_a_qualifier_that_does_not_apply_is_named(toy):
    assert "leaves out “LIME”" in toy.conversation().ask("give me a counterfactual for id 0 using LIME").text


@pytest.mark.parametrize("settings", [{}, {"label": "none"}, {"data": None}])
def test_every_suggestion_is_answerable(settings):
    agent = toy_agent(**settings)
    frontier, seen = [(State(), question) for question in [*agent.starters, 'text "good fun" | predict']], set()
    while frontier and len(seen) < 60:
        chat = agent.conversation()
        chat.state, question = frontier.pop(0)
        if question not in seen:
            seen.add(question)
            answer = chat.ask(question)
            assert answer.status == "ok" or "I found no" in answer.text, (question, answer.text)
            frontier += [(chat.state, offered) for offered in answer.suggestions]
    assert len(seen) > 5


def test_the_readmes_python_example(tmp_path):
    (tmp_path / "reviews.csv").write_text("text\n" + "What a dull, lifeless film.\n" * 9)
    agent = Agent(model="distilbert/distilbert-base-uncased-finetuned-sst-2-english", data=tmp_path / "reviews.csv")
    answer = agent.conversation().ask("why is number 8 negative?")
    assert (answer.status, answer.query) == ("ok", "id 8 | rationale")
    assert answer.results[0]["items"][0]["label"] == "NEGATIVE"


@pytest.mark.parametrize(("narrowing", "count"), [('contains "spider"', 1), ('contains "zebra"', 0)])
def test_those_are_the_last_group_however_small(toy, narrowing, count):
    chat = toy.conversation()
    chat.ask("label positive | count")
    chat.ask(f"previous and {narrowing} | count")
    answer = chat.ask("how many of those are there?")
    assert (answer.query, answer.results[0]["count"]) == (f"label positive and {narrowing} | count", count)
