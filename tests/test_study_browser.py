import pytest
from playwright.sync_api import expect
from studies import served, study_of
from test_browser import ask
from test_study_store import BODY, tables_of

from interrolang.study.reading import read_script
from interrolang.study.study import Study

MARKUP = '<img src="planted.png" onerror="document.title=1">'


def test_a_participant_goes_from_consent_to_the_code(browser, tmp_path):
    server, page = served(study_of(BODY), tmp_path / "log.db"), browser.new_page()
    page.goto(server.url)
    page.get_by_role("button", name="I agree").click()
    page.get_by_label("Your question").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator(".asked")).to_have_text(MARKUP)
    page.get_by_role("group", name="Helpful?").get_by_text("No").click()
    for number in range(2, 6):
        page.get_by_role("button", name="Continue").click()
        expect(page.get_by_text(f"Page {number} of 7")).to_be_visible()
        page.get_by_role("button", name="Show which words mattered").click()
        page.get_by_role("checkbox").check()
        page.get_by_label("quokka").check()
    page.get_by_role("button", name="Continue").click()
    page.get_by_label("yes").check()
    page.get_by_role("button", name="Continue").click()
    page.get_by_label("More?").fill("No.")
    page.get_by_role("button", name="Continue").click()
    expect(page.locator("#code")).to_have_text("CODE-1")
    page.close()
    server.close()
    tables = tables_of(tmp_path / "log.db")
    assert (list(tables.ratings.positive), list(tables.trials.guess)) == ([False], ["quokka"] * 4)


def test_the_chat_logs_and_takes_ratings_only_when_asked_to(browser, toy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for log in (None, tmp_path / "log.db"):
        server, page = toy.launch(port=0, block=False, log=log), browser.new_page()
        page.goto(server.url)
        expect(page.locator("#chat .il-welcome")).to_be_visible()
        ask(page, "id 1 | predict")
        assert page.get_by_text("is logged").count() == page.locator(".il-ratings").count() == bool(log)
        if log:
            with page.expect_response("**/run/predict*"):
                page.get_by_role("group", name="Correct?").get_by_text("Yes").click()
            ask(page, "count")
            expect(page.locator("[aria-pressed=true]")).to_have_count(1)
        else:
            assert list(tmp_path.iterdir()) == []
        page.close()
        server.close()
    tables = tables_of(log)
    assert list(tables.turns.utterance) == ["id 1 | predict", "count"]
    assert tables.ratings[["operations", "aspect", "positive"]].to_numpy().tolist() == [
        ["predict", "correctness", True]
    ]


@pytest.mark.parametrize("name", ["ratings", "hidden-label", "simulatability"])
def test_each_protocol_can_be_completed(browser, demo, tmp_path, name):
    study = Study(read_script(name), demo)
    server, page = served(study, tmp_path / "log.db"), browser.new_page()
    page.goto(server.url)
    page.get_by_role("button", name="I agree").click()
    for number, shown in enumerate(study.pages(0), 1):
        expect(page.get_by_text(f"Page {number} of")).to_be_visible()
        for asked in range(max(getattr(shown.step, "least_turns", 0), name == "hidden-label" and number == 2)):
            page.get_by_label("Your question").fill(("Why?", "How many texts are there?")[asked])
            page.keyboard.press("Enter")
            expect(page.locator("article")).to_have_count(asked + 1)
        for choice in page.locator("[data-rating] [value='1']:is(button), fieldset label:last-child input").all():
            choice.click()
        page.get_by_role("button", name="Continue").click()
    expect(page.locator("#code")).to_have_text(study.script.completion_code)
    page.close()
    server.close()
    assert list(tables_of(tmp_path / "log.db").participants.finished) == [True]
