"""The chat's server under load: `python benchmarks/chat_load.py [crowd] [beside_a_search] [stopping] [memory]`."""

import os
import random
import re
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import driving
import numpy as np
from corpora import write_texts

from interrolang.catalogue import installed_operations

PEOPLE, ROUNDS, TURNS = 20, 2, 2000
FOLLOW_UPS = ("How sure is it about that?", "Why?", "What would change the prediction?", "Show me similar texts")


def spread(seconds):
    middle, high, most = np.quantile(seconds, [0.5, 0.95, 1])
    return f"median {middle:.2f} s, 95% under {high:.2f} s, at most {most:.2f} s"


def timed(tab, utterance):
    started = time.perf_counter()
    html = tab.ask(utterance)
    assert not re.search("internal error|server is busy", html), html
    return html, time.perf_counter() - started


def crowd(folder):
    """Each asks about a row of their own, with about ten seconds to read."""

    def chat(person):
        tab, chance, seconds = driving.Tab(url), random.Random(person), []
        for id in range(person, PEOPLE * ROUNDS, PEOPLE):
            for utterance in (f"What is predicted for id {id}?", *chance.sample(FOLLOW_UPS, 2)):
                time.sleep(chance.uniform(0, 20))
                html, took = timed(tab, utterance)
                assert f"<code>id {id} | " in html, (utterance, html)
                seconds.append(took)
        return seconds

    with driving.server() as (url, _), ThreadPoolExecutor(PEOPLE) as pool:
        seconds = list(pool.map(chat, range(PEOPLE)))
    return f"{PEOPLE} people, no error and no crossed answer; {spread(seconds)}"


def beside_a_search(folder):
    with driving.server() as (url, _):
        searching, other = driving.Tab(url), driving.Tab(url)
        other.ask("How accurate is the model?")
        texts = [f'Classify "film number {number} was dull"' for number in range(40)]
        alone = [timed(other, text)[1] for text in texts[:20]]
        searching.send("submit", "random 400 | counterfactual")
        beside = [timed(other, text)[1] for text in texts[20:]]
        assert "<progress" in str(searching.send("tick"))
    return f"a prediction alone: {spread(alone)}; beside a search: {spread(beside)}"


def stopping(folder):
    """Each operation is stopped two seconds into its work on texts of 512 tokens."""
    data, train = (write_texts(folder / f"{name}.csv", 2000, True, seed) for seed, name in enumerate(("data", "train")))
    seconds = {}
    with driving.server("--data", data, "--train", train) as (url, _):
        tab = driving.Tab(url)
        tab.ask('text "A good film." | counterfactual | adversarial')
        for name, kind in installed_operations().items():
            if tab.send("submit", kind.examples[0])[3]["active"]:
                time.sleep(2)
                started, _ = time.perf_counter(), tab.send("stop")
                tab.answer()
                seconds[name] = time.perf_counter() - started
    slowest = ", ".join(f"{name} {seconds[name]:.1f}" for name in sorted(seconds, key=seconds.get)[-4:])
    return f"{len(seconds)} operations; {spread(list(seconds.values()))} ({slowest})"


def memory(folder):
    questions = ("id {n} | predict", "id {n} | show", "score", 'text "film {turn}" | predict', "id {n} | attribute")
    questions += ("id {n} | similar", "How many texts contain the word plot?", "mistakes")
    sizes = []
    with driving.server() as (url, pid):
        tab = driving.Tab(url)
        for turn in range(TURNS + 1):
            timed(tab, questions[turn % len(questions)].format(n=turn % 37, turn=turn))
            if turn and turn % 400 == 0:
                sizes.append(f"{driving.megabytes(pid):,.0f}")
    return f"MB after each 400 turns of one conversation: {', '.join(sizes)}"


if __name__ == "__main__":
    os.environ["INTERROLANG_CACHE"] = "none"
    for measure in (crowd, beside_a_search, stopping, memory):
        if measure.__name__ in (sys.argv[1:] or [measure.__name__]):
            with tempfile.TemporaryDirectory() as folder:
                print(f"{measure.__name__}: {measure(Path(folder))}", flush=True)
