import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from interrolang.blocks import Bar, Block, Chart, Table, Text
from interrolang.dataset.minimal_pairs import MinimalPair
from interrolang.errors import UnsupportedError
from interrolang.methods.intervals import Interval, wilson
from interrolang.operation import Context, Operation, Scope, Top
from interrolang.phrasing import counted, percent, shorten
from interrolang.workspace import Workspace

from ..wording import MOST_BARS, with_interval


@dataclass(frozen=True)
class Tested:
    count: int
    accuracy: float
    interval: Interval


@dataclass(frozen=True)
class Preferences(Tested):
    model: str
    shorter: float
    """The accuracy of preferring the sentence with fewer characters."""
    tests: dict[str, Tested]
    failures: list[MinimalPair]


class Pairs(Operation[Preferences]):
    name = "pairs"
    group = "Inside"
    purpose = "test a language model on minimal pairs"
    examples = ["Run the minimal pair tests"]
    scope = Scope.NO_TEXTS
    needs_head = False

    top: Top = 100

    @classmethod
    def is_available(cls, workspace: Workspace) -> bool:
        return bool(workspace.minimal_pairs and workspace.language_model)

    def run(self, context: Context) -> Preferences:
        model, by_test = context.workspace.language_model, defaultdict(list)
        if model is None or not context.workspace.minimal_pairs:
            raise UnsupportedError(
                "That needs minimal pairs, given with --pairs FILE, and a language model such as gpt2, given as --model"
                " or --other-model. A classifier cannot say how likely a sentence is."
            )
        from interrolang.methods.inside.acceptability import log_probabilities

        for pair in context.workspace.minimal_pairs:
            by_test[pair.test].append(pair)
        pairs = [pair for own in by_test.values() for pair in random.Random(0).sample(own, min(self.top, len(own)))]
        good, bad = (
            log_probabilities(model, [text for pair in pairs for text in (pair.good, pair.bad)]).reshape(-1, 2).T
        )
        passed = (good > bad).tolist()
        tests = {test: _tested([passed[at] for at, pair in enumerate(pairs) if pair.test == test]) for test in by_test}
        shorter = sum((len(p.good) < len(p.bad)) + (len(p.good) == len(p.bad)) / 2 for p in pairs) / len(pairs)
        failures = [pairs[at] for at in (good - bad).argsort()[:3] if not passed[at]]
        return Preferences(**vars(_tested(passed)), model=model.name, shorter=shorter, tests=tests, failures=failures)

    def describe(self, result: Preferences, context: Context) -> Iterator[Block]:
        yield Text(
            f"{result.model} finds the good sentence likelier in {with_interval(result.accuracy, result.interval)} of"
            f" {counted(result.count, 'pair')}. As controls, chance is 50%, and preferring the shorter sentence gets"
            f" {percent(result.shorter)}."
        )
        weakest = sorted(result.tests.items(), key=lambda pair: pair[1].accuracy)[:MOST_BARS]
        bars = [
            Bar(shorten(name, 50), own.accuracy, with_interval(own.accuracy, own.interval), own.interval)
            for name, own in weakest
        ]
        yield Chart("Accuracy by test, the weakest first, with 95% intervals", bars, full=1)
        if result.failures:
            yield Table(["It prefers", "To"], [(shorten(pair.bad), shorten(pair.good)) for pair in result.failures])
        if result.count < (total := len(context.workspace.minimal_pairs)):
            yield Text(
                f"These are a random {self.top:,} of each test, of {total:,} pairs in all. For more: pairs top=1000.",
                aside=True,
            )


def _tested(passed: list[bool]) -> Tested:
    return Tested(len(passed), sum(passed) / len(passed), wilson(sum(passed), len(passed)))
