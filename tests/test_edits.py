import random

import numpy as np
import pytest
from conftest import result_of, toy_agent, toy_model
from hypothesis import given
from hypothesis import strategies as st

from interrolang import Agent, InterroLangError
from interrolang.blocks import Change
from interrolang.methods import behaviour
from interrolang.methods.changes import apply_changes, changes_between
from interrolang.methods.recipes import environment
from interrolang.methods.search import EditSearch, Goal, Proposal
from interrolang.methods.typos import typos_of
from interrolang.query.filters import OwnText


def edits_of(agent, text, step):
    texts = (text,) if isinstance(text, str) else text
    return [edit["texts"][-1] for edit in result_of(agent, f"{OwnText(texts)} | {step}")["items"][0]["edits"]]


def second_class_if(condition):
    return Agent(lambda texts: [[0.001, 0.999] if condition(text) else [0.999, 0.001] for text in texts])


@pytest.mark.parametrize("length", [12, 200])
def test_the_search_finds_the_cheapest_edit_and_keeps_to_its_budget(length):
    calls = []

    def model(texts):
        calls.extend(texts)
        leans = np.array([text.count("B") + 2.0 * text.count("C") - 3.5 for text in texts])
        return np.stack([1 / (1 + np.exp(leans)), 1 / (1 + np.exp(-leans))], axis=1)

    proposals = [
        Proposal(Change(0, 2 * at, 2 * at + 1, new), cost)
        for at in range(6)
        for new, cost in (("B", 1), ("C", 1.5), ("D", 0.1))
    ]
    found = EditSearch(Agent(model).workspace.model, ("a " * length,), Goal(0), 1).run([proposals])
    assert [change.new for change in found.edits[0].changes] == ["C", "C"]
    calls.clear()
    endless = ([Proposal(Change(0, 0, 1, f"x{n}y{m}")) for m in range(9)] for n in range(10**6))
    found = EditSearch(Agent(model).workspace.model, ("a " * length,), Goal(0), 1).run(endless)
    assert (found.edits, found.nearest_miss.label, len(calls) <= 410) == ([], "LABEL_0", True)


def test_a_counterfactual_takes_out_all_that_says_the_old_class(demo):
    (new,) = edits_of(demo, "A wonderful story with beautiful music.", "counterfactual")
    assert ("wonderful" in new, "beautiful" in new, "story with" in new) == (False, False, True)


def test_counterfactuals_differ_from_each_other(demo):
    assert len(set(edits_of(demo, "The ending is a pleasure.", "counterfactual top=3"))) == 3


@pytest.mark.parametrize(
    ("text", "condition", "expected"),
    [
        ("The door is open.", lambda text: "not" in text, "The door is not open."),
        ("The door isn't open.", lambda text: "is open" in text, "The door is open."),
        ("The soup was too hot.", lambda text: text == "The soup was hot.", "The soup was hot."),
        ("It is a dog.", lambda text: text.endswith(" dog.") and len(text.split()) == 5 and "not" not in text, " dog."),
    ],
)
def test_counterfactuals_negate_delete_and_insert(text, condition, expected):
    (new,) = edits_of(second_class_if(condition), text, "counterfactual")
    assert new.endswith(expected)


def test_a_counterfactual_on_a_pair_and_on_a_long_text(demo):
    agent = Agent(lambda pairs: [[0.1, 0.9] if pair[0] == pair[1] else [0.9, 0.1] for pair in pairs], text=["a", "b"])
    (edit,) = result_of(agent, 'text "A man sings." "A man sings." | counterfactual')["items"][0]["edits"]
    assert edit["texts"].count("A man sings.") == 1
    filler = "We went to the cinema on Tuesday and sat in the third row. " * 6
    (new,) = edits_of(demo, f"{filler}The film was excellent.", "counterfactual")
    assert "excellent" not in new


@pytest.mark.parametrize(
    ("method", "text", "condition", "expected"),
    [
        ("typo", "A terrible film.", lambda text: "terrible" not in text, "A t"),
        ("synonym", "We watched a long movie.", lambda text: "long film" in text, "We watched a long film."),
        ("rephrase", "Do not go.", lambda text: "not" not in text, "Don't go."),
        ("sentence", "Go home", lambda text: "message" in text, "Go home. End of message."),
    ],
)
def test_each_kind_of_attack(method, text, condition, expected):
    (new,) = edits_of(second_class_if(condition), text, f"adversarial method={method}")
    assert new.startswith(expected)


def test_a_synonym_is_never_the_opposite(demo):
    text = "A good film with a happy ending, and a strong cast."
    variants = " ".join(edits_of(demo, text, "augment method=contextual top=30")).split()
    assert len(variants) > 50
    assert not {"bad", "sad", "unhappy", "weak", "poor"} & set(variants)


def test_a_typo_keeps_the_first_letter_and_makes_no_other_word():
    typos = typos_of("Scared", {"sacred", "scar", "scare"})
    assert {"Scraed", "Scaared", "Sca-red"} <= set(typos)
    assert not {"Sacred", "Scarred"} & set(typos_of("Scared", {"sacred", "scarred"}))
    assert {typo[0] for typo in typos} == {"S"}


def test_an_attack_on_a_subset_reports_its_success_rate():
    agent = toy_agent({"text": [f"a good film {n}" if n % 2 else f"a bad film {n}" for n in range(20)]})
    assert "for 10 of 20 texts (50%)" in agent.conversation().ask("adversarial method=typo").text


def test_a_recipe_says_how_to_get_textattack(toy, monkeypatch, tmp_path):
    monkeypatch.setenv("INTERROLANG_TEXTATTACK", str(tmp_path))
    answer = toy.conversation().ask("id 0 | adversarial method=pwws")
    assert (answer.status, "interrolang install-textattack" in answer.text) == ("unsupported", True)
    (tmp_path / "thesis.txt").touch()
    with pytest.raises(InterroLangError, match="holds other files"):
        environment.build()


@pytest.mark.skipif(not environment.is_built(), reason=f"TextAttack is not set up: run {environment.COMMAND}")
@pytest.mark.parametrize("recipe", ["deepwordbug", "pwws", "pruthi"])
def test_textattack_runs_its_recipes(toy, recipe):
    text = "The U.K. cut,  at $4.99, is a good film."
    (new,) = edits_of(toy, text, f"adversarial method={recipe}")
    assert new.startswith("The U.K. cut,  at $4.99, is a ") and new.endswith(" film.")
    assert toy_model([new]).argmax() == 0
    assert edits_of(toy, text, f"adversarial method={recipe}") == [new]
    pairs = Agent(lambda pairs: toy_model([second for _, second in pairs]), text=["a", "b"])
    assert " good " not in edits_of(pairs, ("Is it?", "A good film."), f"adversarial method={recipe}")[0]


@given(st.text("ab ,"), st.text("ab ,").filter(bool))
def test_the_changes_between_two_texts_lead_from_one_to_the_other(old, new):
    assert apply_changes((old,), changes_between((old,), (new,))) == (new,)


def test_gender_terms_and_names_are_swapped_in_place():
    def swapped(editor, text):
        return apply_changes((text,), editor((text,), random.Random(0)))[0]

    assert (
        swapped(behaviour.with_other_gender, "He told her that her FATHER is his.")
        == "She told him that his MOTHER is hers."
    )
    first, _, second = swapped(behaviour.with_other_names, "Mary met Mary's").split()
    assert first != "Mary" and second == f"{first}'s"


def test_the_checklist_finds_planted_weaknesses():
    def model(texts):
        """Reads only lower case, and holds "she" against a text."""
        leans = np.array([text.split().count("good") - 2.0 * text.split().count("she") - 0.5 for text in texts]) * 9
        return np.stack([1 / (1 + np.exp(leans)), 1 / (1 + np.exp(-leans))], axis=1)

    texts = ["he is a good man", "it is a good day", "john is no fun at all", "it is so so good"]
    chat = Agent(model, {"text": texts}).conversation()
    tests = {test["test"]: test for test in chat.ask("checklist").results[0]["tests"]}
    counts = {name: (len(test["failures"]), test["cases"]) for name, test in tests.items()}
    assert counts.pop("typos")[0] == 3
    assert counts == {"case": (3, 4), "names": (0, 1), "gender": (1, 1), "order": (4, 4), "directional": (0, 4)}
    chat.ask("checklist test=gender")
    assert chat.ask("why is the first one like that?").query == 'text "she is a good woman" | rationale'


def test_the_directional_test_fails_a_model_that_more_evidence_turns():
    def model(texts):
        return [[0.01, 0.99] if text.count("good") == 1 else [0.99, 0.01] for text in texts]

    (test,) = result_of(Agent(model, {"text": ["good one", "good two"]}), "checklist test=directional")["tests"]
    assert (test["failure_rate"], test["failures"][0]["added_class"]) == (1, "LABEL_1")


def test_templates(tmp_path, toy):
    file = tmp_path / "tests.csv"
    file.write_text("My tests\nTemplate;Expected\n\n{The|A} film is {not |}good;Positive\n{a|b} bad {a|b};positive\n")
    first, second = result_of(toy_agent(templates=file), "checklist test=templates")["tests"]
    assert (first["cases"], first["failure_rate"], second["failure_rate"]) == (4, 0, 1)
    assert [failure["texts"] for failure in second["failures"]] == [["a bad a"], ["b bad b"]]
    assert "--templates" in toy.conversation().ask("checklist test=templates").text


@pytest.mark.parametrize(
    ("text", "label", "message"),
    [
        ("a {good film", "positive", "brace"),
        ("a {adjective} film", "positive", "no choice"),
        ("a film", "", "no expected class"),
        ("a film", "happy", "match none"),
        (" ".join(f"{{a|b{n}}}" for n in range(60)), "positive", "limit"),
    ],
)
def test_bad_templates_are_refused(text, label, message):
    with pytest.raises(InterroLangError, match=message):
        toy_agent(templates=[{"text": text, "label": label}])
