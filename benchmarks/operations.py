"""Times every operation, asked for in words, through an interface: `python benchmarks/operations.py --help`."""

import argparse
import os
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import driving
from corpora import DATA, MODEL, write_stand_in, write_texts

from interrolang import Agent
from interrolang.catalogue import installed_operations
from interrolang.cli.source import quieten_libraries

TRAINING_ROWS = 100
WHOLE_DATASET = {"predict, every row": "What does the model predict across the whole dataset?"}


@contextmanager
def python(_, config):
    chat = Agent(config=config).conversation()
    yield lambda utterance: {"text": chat.ask(utterance).text}, os.getpid()


INTERFACES = {"python": python, "cli": driving.command_line, "browser": driving.browser}


def write_config(folder, rows, is_long, stand_in):
    settings = {
        "model": MODEL,
        "data": write_texts(folder / "data.csv", rows, is_long),
        "train": write_texts(folder / "train.csv", TRAINING_ROWS, is_long, seed=1),
        "other_model": "distilbert/distilgpt2",
        "pairs": DATA / "blimp/anaphor_gender_agreement.jsonl",
    }
    if stand_in:
        settings |= dict.fromkeys(("model", "similarity_model", "judge_model"), write_stand_in(folder / "model"))
    (folder / "config.toml").write_text("".join(f"{key} = '{value}'\n" for key, value in settings.items()))
    return folder / "config.toml"


def seconds_for(ask, utterance, is_correction):
    started = time.perf_counter()
    answer = ask(utterance)
    seconds = answer.get("waited", time.perf_counter() - started)
    assert "internal error" not in answer["text"], answer["text"]
    if is_correction:
        ask("undo")
    return seconds


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("interfaces", nargs="*", default=list(INTERFACES), help=", ".join(INTERFACES))
    options.add_argument("--rows", type=int, default=1000)
    options.add_argument("--long", action="store_true", help="texts of 512 tokens")
    options.add_argument("--stand-in", action="store_true", help="a tiny classifier and sentence encoder")
    options.add_argument("--only", type=lambda names: names.split(","), help="operations, with commas between them")
    options = options.parse_args()
    quieten_libraries()
    kinds = {name: kind for name, kind in installed_operations().items() if name in (options.only or [name])}
    questions = WHOLE_DATASET | {name: kind.examples[0] for name, kind in kinds.items()}
    for interface in options.interfaces:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["INTERROLANG_CACHE"] = folder
            config = write_config(Path(folder), options.rows, options.long, options.stand_in)
            with INTERFACES[interface]("--config", config) as (ask, pid):
                ask("Hello!")
                print(f"{interface}: {driving.peak_megabytes(pid):,.0f} MB at the start. First, again, peak:")
                for name, question in questions.items():
                    is_correction = name in kinds and kinds[name].group == "Correction"
                    first, again = (seconds_for(ask, question, is_correction) for _ in range(2))
                    print(f"{name:20}{first:8.2f} s{again:7.2f} s{driving.peak_megabytes(pid):7.0f} MB", flush=True)


if __name__ == "__main__":
    main()
