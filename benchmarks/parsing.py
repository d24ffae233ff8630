"""Exact match of whole queries: `python benchmarks/parsing.py [--errors] [SET ...]`."""

import argparse
import json
import re
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from interrolang import Agent
from interrolang.catalogue import Language, installed_operations
from interrolang.cli.source import quieten_libraries
from interrolang.models.sentence_encoder import SentenceEncoder
from interrolang.parsers.examples import OFF_TOPIC, PASTED
from interrolang.parsers.llm import dialect
from interrolang.parsers.llm.retrieval import Shots
from interrolang.parsers.numbers import numbers_in
from interrolang.parsing import Reading, load_parser, report_reading
from interrolang.query import filters as f
from interrolang.query.grammar import read_queries
from interrolang.query.queries import Step
from interrolang.settings import load_settings

OWN_SETS = Path(__file__).parent / "utterances"
DEV = Path(__file__).parents[2] / "shared/utterances/dev.jsonl"


class NearestNeighbour:
    """The baseline: the query of the nearest example, with the utterance's numbers put in, in order."""

    def __init__(self, settings):
        self.encoder, self.shots = SentenceEncoder(settings.similarity_model), {}

    def load(self):
        pass

    def parse(self, utterance, language):
        if language.classes not in self.shots:
            self.shots[language.classes] = Shots(language, self.encoder)
        (shot,) = self.shots[language.classes].nearest(utterance, 1)
        if shot.query in (OFF_TOPIC, PASTED):
            return Reading(read_queries(f"{f.OwnText((utterance,))} | predict") if shot.query == PASTED else ())
        swaps = dict(zip(numbers_in(shot.utterance), numbers_in(utterance), strict=False))
        reading = Reading(dialect.read(re.sub(r"\b\d+\b", lambda old: str(swaps.get(int(old[0]), old[0])), shot.query)))
        return reading if reading.act else Reading(language.check(reading.queries))


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def unordered(filter):
    if isinstance(filter, f.And | f.Or):
        return type(filter), frozenset(map(unordered, filter.parts))
    return replace(filter, part=unordered(filter.part)) if isinstance(filter, f.Not) else filter


def comparable(source):
    """The order of filters means nothing, and the term of a definition is not scored."""
    if source.startswith("!"):
        return source
    return [
        (unordered(query.filter), [Step("define") if step.operation == "define" else step for step in query.steps])
        for query in read_queries(source)
    ]


def judge(status, query, accept):
    said = query if status not in ("clarify", "not_understood") and query else f"!{status}"
    if comparable(said) in map(comparable, accept):
        return "right"
    return "refused or asked" if said.startswith("!") else "confidently wrong"


def single_turns(cases, parser):
    for case in cases:
        language = Language(installed_operations(), tuple(case["classes"]), tuple(case.get("columns", ())))
        reading = report_reading(case["text"], language, parser)
        yield case, reading["status"], reading["query"]


def dialogue_turns(dialogues, parser):
    agent = Agent()
    agent.parser = parser
    for dialogue in dialogues:
        conversation = agent.conversation()
        for turn in dialogue["turns"]:
            answer = conversation.ask(turn["text"])
            yield turn, answer.status, answer.query


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("sets", nargs="*", help="parts of the names of the sets to run")
    options.add_argument("--errors", action="store_true", help="print each miss")
    options.add_argument("--parser", default="encoder", choices=["encoder", "llm", "nearest"])
    options.add_argument("--llm-url", help="a server for --parser llm")
    options.add_argument("--every", type=int, default=1, help="take every Nth case, for slow parsers")
    options = options.parse_args()
    quieten_libraries()
    settings = load_settings(parser=options.parser, llm_url=options.llm_url)
    parser = NearestNeighbour(settings) if options.parser == "nearest" else load_parser(settings)
    parser.load()

    sets = defaultdict(list)
    for case in read_lines(DEV) if DEV.exists() else ():
        sets[f"dev/{case['set']}"].append(case)
    sets |= {f"{path.parent.name}/{path.stem}": read_lines(path) for path in sorted(OWN_SETS.glob("*/*.jsonl"))}
    for name, cases in sets.items():
        if options.sets and not any(part in name for part in options.sets):
            continue
        cases, started, counts = cases[:: options.every], time.perf_counter(), Counter()
        is_dialogue = "turns" in cases[0]
        turns = dialogue_turns(cases, parser) if is_dialogue else single_turns(cases, parser)
        for case, status, query in turns:
            verdict = judge(status, query, case["accept"])
            counts[verdict] += 1
            if options.errors and verdict != "right":
                print(f"    {case['text']}\n      {status}: {query}   WANTED {case['accept'][0]}")
        shares = " · ".join(f"{verdict} {count / counts.total():.1%}" for verdict, count in counts.most_common())
        speed = "" if is_dialogue else f" · {1000 * (time.perf_counter() - started) / counts.total():.0f} ms a parse"
        print(f"{name} ({counts.total()}): {shares}{speed}", flush=True)


if __name__ == "__main__":
    main()
