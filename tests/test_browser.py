import re
import threading
import time

import pytest
from conftest import DEMO_MODEL, result_of, shared_file, toy_agent, toy_model
from playwright.sync_api import expect

from interrolang import Agent

ANSWERS = "#chat .bot-row .il-answer"
expect.set_options(timeout=60_000)


@pytest.fixture
def visit(browser):
    servers, contexts, requested = {}, [], []

    def open_page(agent, **options):
        if agent not in servers:
            servers[agent] = agent.launch(port=0, block=False)
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("request", lambda request: requested.append(request.url))
        page.goto(servers[agent].url)
        expect(page.locator(ANSWERS)).to_have_count(1)
        return page

    yield open_page
    for closable in [*contexts, *servers.values()]:
        closable.close()
    own = ("data:", "blob:", *(server.url for server in servers.values()))
    assert [url for url in requested if not url.startswith(own) or "planted" in url] == []


def answered(page, action):
    count = page.locator(ANSWERS).count()
    action()
    expect(page.locator(ANSWERS)).to_have_count(count + 1)
    return page.locator(ANSWERS).last


def send(page, utterance):
    page.get_by_label("Your question").fill(utterance)
    page.get_by_label("Your question").press("Enter")


def ask(page, utterance):
    return answered(page, lambda: send(page, utterance))


def test_a_dialogue_through_the_seven_operations_on_sst2(visit):
    agent = Agent(DEMO_MODEL, shared_file("data/sst2/validation.csv"))
    page = visit(agent)
    for utterance, query, picture in [
        ("What does the model predict for review 0?", "id 0 | predict", ".il-bar"),
        ("Why?", "id 0 | rationale", ".il-word"),
        ("Which words were most important?", "id 0 | attribute", ".il-word"),
        ("What would have to change to flip the prediction?", "id 0 | counterfactual", "ins"),
        ("Can you fool the model on it?", "id 0 | adversarial", ".il-diff"),
        ("Show me similar reviews", "id 0 | similar", "table"),
        ("Give me some statistics about the data", "stats", ".il-bar"),
        ("How accurate is the model?", "score metric=accuracy", "table"),
    ]:
        answer = ask(page, utterance)
        expect(answer.locator("code")).to_have_text(query, timeout=1000)
        expect(answer.locator(picture).first).to_be_visible()
    expect(answer).to_contain_text(f"{result_of(agent, 'score')['correct']} of 872")


def test_clicking_starters_follow_ups_and_rows(visit, toy):
    page = visit(toy)
    expect(answered(page, page.locator("#overview").get_by_text("What does it get wrong?").click)).to_contain_text(
        "3 of 8"
    )
    expect(answered(page, page.locator("#chat .option").first.click).locator("code")).to_have_text("id 4 | rationale")
    page.get_by_placeholder("Search").press_sequentially("spiders")
    expect(page.locator("#table tbody tr")).to_have_count(1)
    answered(page, page.locator("#table tbody tr").click)
    expect(page.locator("#status")).to_contain_text("In focus: id 6")
    expect(ask(page, "why?").locator("code")).to_have_text("id 6 | rationale")
    page.get_by_text("New conversation").click()
    expect(page.locator(ANSWERS)).to_have_count(1)
    expect(page.locator("#status")).to_contain_text("nothing yet")


def test_markup_in_the_data_and_the_utterance_stays_text(visit):
    markup = (
        "<script>window.hit=1</script><img src=/planted onerror='window.hit=1'> ![x](/planted) **b** $$x$$"
        " ${window.hit=1} {{7}} @children"
    )
    classes = ["<i>no</i>", "<img src=/planted>"]
    page = visit(toy_agent([{"text": f"good {markup}", "label": classes[1], markup: markup}] * 2, classes=classes))
    expect(page.locator("#table")).to_contain_text(markup[:100])
    for utterance in (
        "id 0 | show",
        "show",
        "id 0 | predict | attribute",
        f'text "bad {markup}" | whatif remove="bad"',
    ):
        expect(ask(page, utterance)).to_contain_text(markup)
    ask(page, "confusion | datasheet | keywords")
    ask(page, markup)
    expect(page.locator(".il-question").last).to_have_text(markup)
    assert page.evaluate("window.hit") is None
    assert page.locator("#layout").locator("script, img, i, strong, .katex").count() == 0


def test_two_visitors_see_nothing_of_each_other(visit, toy):
    first, second = visit(toy), visit(toy)
    ask(first, 'text "my good secret" | predict')
    expect(ask(second, "why?")).to_contain_text("For which text")
    assert "secret" not in second.content() + visit(toy).content()
    expect(ask(first, "why?")).to_contain_text("my good secret")


def test_the_page_opens_before_the_data_is_scored_and_long_work_can_be_stopped(visit):
    def slow(texts):
        time.sleep(0.002 * len(texts))
        return toy_model(texts)

    page = visit(Agent(slow, {"text": [f"good {n}" for n in range(100_000)]}))
    send(page, "predict")
    expect(page.locator("#status")).to_contain_text("Running the model")
    expect(page.locator("#status progress")).to_be_visible()
    expect(page.locator(".il-preview")).to_contain_text("of 100,000 texts. Of all of them, the model predicts")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator(ANSWERS).last).to_contain_text(re.compile(r"Stopped.*This is a preview", re.DOTALL))
    expect(ask(page, "count")).to_contain_text("100,000")
    page.get_by_role("button", name="Next").click()
    expect(page.locator("#table")).to_contain_text("26–50 of 100,000")


def test_the_exact_answer_replaces_the_preview(visit):
    released = threading.Event()

    def held_up(texts):
        released.wait(60 if len(texts) > 200 else 0)
        return toy_model(texts)

    rows = [{"text": f"good {n}", "label": "positive" if n % 4 else "negative"} for n in range(2000)]
    agent = Agent(held_up, rows, classes="negative,positive")
    # Keeps the server from scoring the data ahead of the question.
    agent.parser.load = lambda: released.wait(60)
    page = visit(agent)
    send(page, "wrong | count")
    expect(page.locator(".il-preview")).to_contain_text("a random sample of 200 of 2,000 texts")
    released.set()
    expect(page.locator(ANSWERS).last).to_contain_text("500 texts of 2,000")
    expect(page.locator(ANSWERS)).to_have_count(2)
    assert "preview" not in page.locator("#chat").inner_text()


def test_a_dark_phone(visit, toy):
    page = visit(toy, viewport={"width": 360, "height": 700}, color_scheme="dark")
    expect(ask(page, "mistakes").locator(".il-text").first).to_be_in_viewport()
    expect(page.get_by_label("Your question")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("document.body.classList.contains('dark')")
    page.get_by_text("Light / dark").click()
    assert not page.evaluate("document.body.classList.contains('dark')")
