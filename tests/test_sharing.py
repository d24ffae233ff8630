"""Many people on one agent."""

import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from conftest import toy_agent, toy_model

from interrolang import Agent, limits
from interrolang.progress import Progress
from interrolang.ui.visitors import Visitor

ROWS = [{"text": f"{'good' if n % 2 else 'bad'} film{n}", "label": "positive"} for n in range(3000)]


class Slow:
    """A model that counts what it reads, and takes its time over whole batches."""

    def __init__(self, seconds):
        self.seconds, self.read, self.is_busy = seconds, 0, threading.Event()

    def __call__(self, texts):
        self.read += len(texts)
        if len(texts) > 100:
            self.is_busy.set()
            time.sleep(self.seconds)
        return toy_model(texts)


def test_twenty_people_each_get_their_own_answers():
    server = toy_agent(ROWS).launch(port=0, block=False)
    events = httpx.get(f"{server.url}/config", trust_env=False).json()["dependencies"]
    submit, tick = (next(e["id"] for e in events if e["targets"][0][1] == name) for name in ("submit", "tick"))

    def chat(person):
        with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as client:
            for utterance in (f"id {person} | predict", "previous | attribute", "previous | show"):
                event, values, view = submit, [utterance], None
                while not view or view[3].get("active", True):
                    body = {"data": values, "fn_index": event, "session_hash": f"tab{person}"}
                    view = client.post("/gradio_api/run/predict", json=body).raise_for_status().json()["data"]
                    event, values = tick, []
        return "".join(message["content"][0]["value"] for message in view[0])

    with ThreadPoolExecutor(20) as pool:
        pages = list(pool.map(chat, range(100, 120)))
    server.close()
    for person, page in enumerate(pages, 100):
        assert (page.count(f"<code>id {person} | "), page.count("<code>")) == (3, 3)
        assert [other for other in range(100, 120) if f"film{other}" in page] == [person]


def test_two_who_ask_at_once_share_one_pass():
    model = Slow(0.02)
    agent, model.read = Agent(model, ROWS, classes="negative,positive"), 0
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda query: agent.conversation().ask(query), ["score", "predict", "confusion"] * 2))
    assert ({answer.status for answer in answers}, model.read) == ({"ok"}, len(ROWS))


def test_during_a_long_pass_others_are_answered_or_can_stop_and_stopping_ends_the_work():
    model, first, second = Slow(0.5), Progress(), Progress()
    agent = Agent(model, [{"text": f"film{n}"} for n in range(50_000)])
    with ThreadPoolExecutor(2) as pool:
        long = pool.submit(agent.conversation().ask, "predict", first)
        assert model.is_busy.wait(60)
        waiting = pool.submit(agent.conversation().ask, "likelihood", second)
        assert agent.conversation().ask("id 49999 | predict").status == "ok"
        second.stop()
        assert ("Stopped" in waiting.result().text, long.done()) == (True, False)
        first.stop()
        assert "Stopped" in long.result().text
    assert model.read < 10_000


def test_a_slow_result_is_kept_but_not_past_a_correction():
    model = Slow(0.25)
    agent = Agent(
        model,
        [{**row, "text": f"{row['text']} w{n % 150}"} for n, row in enumerate(ROWS[:300])],
        classes="negative,positive",
    )
    chat = agent.conversation()
    first, read = chat.ask("score | important").results, model.read
    assert (agent.conversation().ask("score | important").results, model.read) == (first, read)
    chat.ask("id 0 | relabel class=negative")
    assert chat.ask("score").results[0]["correct"] == first[0]["correct"] + 1


def test_an_overloaded_server_says_so_and_recovers():
    released = threading.Event()
    agent = Agent(lambda texts: (texts == ["film"] or released.wait(60)) and toy_model(texts), [{"text": "film"}])
    busy = [Visitor(agent, None) for _ in range(limits.ANSWERS_AT_ONCE)]
    with ThreadPoolExecutor(len(busy)) as pool:
        list(pool.map(lambda visitor: visitor.ask('text "good" | predict', ""), busy))
    late = Visitor(agent, None)
    late.ask("count", "")
    released.set()
    assert "server is busy" in late.exchanges[-1].answer_html
    while any(visitor.progress for visitor in busy):
        time.sleep(0.01)
    late.ask("count", "")
    while late.progress:
        time.sleep(0.01)
    assert "1 text" in late.exchanges[-1].answer_html


def test_memory_stops_growing(monkeypatch):
    monkeypatch.setattr(limits, "TURNS_SAVED", 20)
    chat, sizes = toy_agent().conversation(), []
    tracemalloc.start()
    for turn in range(600):
        assert chat.ask(("id {} | predict", "id {} | attribute", "show")[turn % 3].format(turn % 8)).status == "ok"
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert min(sizes[-200:]) == pytest.approx(min(sizes[200:400]), abs=100_000)
