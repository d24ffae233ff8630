"""From the command to the first answer, and what a restart costs: `python benchmarks/starting.py`."""

import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import driving
from corpora import MODEL, write_texts

ROUNDS = 3
BARE = (
    f"import torch, transformers, gradio; transformers.pipeline('text-classification', '{MODEL}')('A film.'); print()"
)
ONE_ID, ONE_WORD = "What does the model say about id 8?", "How many texts contain the word plot?"
WHOLE_DATASET = ("predict", "score", "wrong | count", "mistakes", "confusion", "calibration")


def bare_script():
    with subprocess.Popen([sys.executable, "-uc", BARE], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.readline()
        process.kill()


def in_terminal(data, question):
    with driving.command_line("--data", data) as (ask, _):
        assert ask(question)["status"] == "ok"


def on_the_page(data, question):
    with driving.server("--data", data) as (url, _):
        assert "Understood as" in driving.Tab(url).ask(question)


def first_answers(tiny, large):
    seconds = defaultdict(list)
    runs = [(ask, data, q) for ask in (in_terminal, on_the_page) for data in (tiny, large) for q in (ONE_ID, ONE_WORD)]
    os.environ["INTERROLANG_CACHE"] = "none"
    for run in [(bare_script,), *runs] * ROUNDS:
        started = time.perf_counter()
        run[0](*run[1:])
        seconds[run].append(time.perf_counter() - started)
    took = {run: median(times) for run, times in seconds.items()}
    print(f"The bare script: {took[bare_script,]:.1f} s")
    for ask, data, question in runs:
        seconds = took[ask, data, question]
        peer, name = ((bare_script,), "the bare script") if data == tiny else ((ask, tiny, question), "the tiny file")
        print(f"{ask.__name__}, {Path(data).stem}, {question} {seconds:.1f} s, {seconds / took[peer]:.2f} times {name}")


def follow_ups(data, cache):
    os.environ["INTERROLANG_CACHE"] = cache
    with driving.command_line("--data", data) as (ask, _):
        first = ask("predict")["seconds"]
        later = {query: ask(query)["seconds"] for query in WHOLE_DATASET}
    with driving.command_line("--data", data) as (ask, _):
        later["predict, after a restart"] = ask("predict")["seconds"]
    print(f"The first pass: {first:.1f} s.", ", ".join(f"{query} {s / first:.2%}" for query, s in later.items()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        tiny, some, large = (write_texts(Path(folder, f"{rows} rows.csv"), rows) for rows in (20, 2000, 100_000))
        first_answers(tiny, large)
        follow_ups(some, folder)
