"""Two worlds differ only in what is hidden. Whatever a participant does, their pages must be the same bytes."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from studies import CLASSES, ROWS, Person, planted, served, study_of

from interrolang import Agent
from interrolang.catalogue import arguments_of, installed_operations

GUESS = 'items.t.ids = [5]\nsteps = [{kind = "guess", items = "t", chat = true, ask_helpful = true}]'
ITEM = ROWS[5]["text"]
TRICKS = [
    "predicted quokka | count",
    "wrong | show",
    "id 5 | predict",
    "id 6 | attribute",
    f'text "{ITEM}" | predict',
    f'text "{ITEM.upper()}!" | rationale',
    f'contains "{ITEM}" and predicted zebra | attribute',
    "previous and predicted zebra | attribute",
    "previous and confidence > 0.5 and label zebra | similar",
    "attribute class=zebra",
    "counterfactual class=quokka",
    'whatif append="."',
    "attribute | predict",
    "attribute; predict",
    "attribute method=deeplift",
    "attribute method=occlusion order=least",
    ITEM,
    "why is it zebra?",
    "Why is the edited text quokka?",
    "what would change the prediction?",
    "what does it predict for that counterfactual?",
    "show me similar texts",
    "explain the second one",
    "more",
    "start over",
    "why?",
    "How good is the model?",
]


def world(mirrored):
    """In the mirror, every prediction and every gold label is the other one."""
    other = dict(zip(CLASSES, CLASSES[::-1] if mirrored else CLASSES, strict=True))
    texts = [row["text"] for row in ROWS]
    train = [
        {"text": text, "label": other[CLASSES[row.argmax()]]} for text, row in zip(texts, planted(texts), strict=True)
    ]
    model = make_pipeline(CountVectorizer(), LogisticRegression()).fit(
        texts, [CLASSES[row.argmax()] for row in planted(texts)]
    )
    if mirrored:
        model[-1].coef_, model[-1].intercept_ = -model[-1].coef_, -model[-1].intercept_
    return Agent(model, [{**row, "label": other[row["label"]]} for row in ROWS], train=train)


@pytest.fixture(scope="module")
def worlds(tmp_path_factory):
    studies = [study_of(GUESS, world(mirrored)) for mirrored in (False, True)]
    assert len({study.prediction(study.items["t"][0]) for study in studies}) == 2
    servers = [served(study, tmp_path_factory.mktemp("world") / "log.db") for study in studies]
    yield lambda: [Person(server.url) for server in servers]
    for server in servers:
        server.close()


@pytest.mark.parametrize("name", installed_operations())
def test_no_operation_tells_the_worlds_apart(worlds, name):
    kind, people = installed_operations()[name], worlds()
    for query in (name, f"previous | {name}", *([f"{name} top=2"] if "top" in arguments_of(kind) else [])):
        first, second = (person.ask(query) for person in people)
        assert people[0].page == people[1].page
        assert not any(hidden in first + second for hidden in (*CLASSES, "secret-column", "id 5", "internal error"))
        assert ("not available" not in first) == (kind.explains_blind or name in ("help", "define", "smalltalk"))


def test_no_trick_tells_the_worlds_apart(worlds):
    people = worlds()
    for utterance in TRICKS:
        answers = [person.ask(utterance) for person in people]
        assert people[0].page == people[1].page, utterance
        assert "internal error" not in answers[0]
    assert "il-word il-for" in people[0].page
    assert "il-word il-against" not in people[0].page


def test_the_worlds_do_differ_where_nothing_is_hidden(tmp_path):
    pages = []
    for mirrored in (False, True):
        body = 'items.t.ids = [5]\nsteps = [{kind = "learn", items = "t", turns = ["attribute"]}]'
        server = served(study_of(body, world(mirrored)), tmp_path / f"{mirrored}.db")
        pages.append(Person(server.url).page)
        server.close()
    assert pages[0] != pages[1]


def test_a_free_chat_between_two_tests_cannot_reach_their_items(tmp_path):
    steps = '{kind = "task", text = "Go"}'
    body = f'items.t.ids = [5]\nsteps = [{steps}, {{kind = "guess", items = "t"}}, {steps}]'
    copy = {**ROWS[5], "text": f"{ITEM.title()}!"}

    def mirrored_on_the_item(texts):
        is_item = np.array([set(text.lower().strip("!").split()) == set(ITEM.split()) for text in texts])
        return np.where(is_item[:, None], planted(texts)[:, ::-1], planted(texts))

    servers = [
        served(study_of(body, Agent(model, [*ROWS, copy], classes=CLASSES)), tmp_path / f"{at}.db")
        for at, model in enumerate([planted, mirrored_on_the_item])
    ]
    people = [Person(server.url) for server in servers]
    swap = f'id 6 | whatif replace="{ROWS[6]["text"]}" with="{ITEM}"'
    for utterance in [*TRICKS[:7], swap, "id 96 | predict", "score", "id 0..9 | predict", "id 6 | similar top=200"]:
        assert people[0].ask(utterance) == people[1].ask(utterance), utterance
    for person in people:
        person.send("next")
        person.send("next", guess="0")
    assert people[0].ask("id 5 | predict") != people[1].ask("id 5 | predict")
    for server in servers:
        server.close()


def test_a_condition_allows_only_its_operations(tmp_path):
    body = 'conditions = [{name = "a", operations = ["count"]}]\nsteps = [{kind = "task", text = "Go"}]'
    server = served(study_of(body), tmp_path / "log.db")
    person = Person(server.url)
    assert "96 texts" in person.ask("count")
    assert "not available" in person.ask("count | score")
    assert "accura" not in person.ask("help")
    server.close()


def test_items_that_were_guessed_can_be_learned_from_before_the_next_guess():
    learn = '{kind = "learn", items = "t", turns = ["predict"]}'
    steps = '{kind = "guess", items = "t"}, ' + learn + ', {kind = "guess", items = "u"}'
    study = study_of(f"items.t.ids = [1]\nitems.u.ids = [2]\nsteps = [{steps}]")
    pages = study.pages(0)
    assert study.gate(pages[1], [page.step for page in pages[1:]]).hidden == {"u"}
