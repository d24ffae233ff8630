"""A dry run, with participants who know nothing but what their pages show them."""

import random
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator

from interrolang.store.runs import Run
from interrolang.study.script import Question
from interrolang.study.session import Session, View, enrol
from interrolang.study.study import Study
from interrolang.words import plain_words

_SINGLED_OUT = 6
_DOUBT = 8


def simulate(study: Study, run: Run) -> None:
    """Takes one new participant through the study."""
    clock, token = _Clock(), run.new_token()
    reader = _Reader(random.Random(f"{study.script.seed} {enrol(study, run, token, {}, clock).place}"))
    while not (session := Session(study, run, run.participant(token), clock)).is_finished:
        view = session.view()
        for asked in range(max(view.least_turns, reader.chance.randint(1, 3))):
            new = [text for text in view.suggestions if text not in [turn.utterance for turn in view.turns]]
            if new or asked < view.least_turns:
                clock.ahead += reader.chance.uniform(4, 20)
                session.ask(reader.chance.choice(new or ["help"]), len(view.turns))
                view = session.view()
        for number, turn in enumerate(view.turns):
            for aspect in turn.ratings:
                session.rate(number, aspect, reader.chance.random() < 0.5)
        clock.ahead += reader.chance.uniform(8, 30)
        session.submit(dict(reader.fill_in(view)))


class _Clock:
    """Runs ahead by the time that a person would take to think."""

    ahead = 0.0

    def __call__(self) -> float:
        return time.time() + self.ahead


class _Reader:
    """Ties the words it has seen to the predictions shown with them, above all the words that an answer quotes."""

    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self._votes: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def fill_in(self, view: View) -> Iterator[tuple[str, list[str]]]:
        weights = _weights(view)
        if view.prediction:
            for word, weight in weights.items():
                self._votes[word][view.prediction] += weight
        if view.classes:
            scores = [
                sum(
                    weight * self._votes[word][name] / (self._votes[word].total() + _DOUBT)
                    for word, weight in weights.items()
                )
                + self.chance.gauss(0, 0.02)
                for name in view.classes
            ]
            yield "guess", [str(scores.index(max(scores)))]
            yield "helpful", [name for name in view.explanations if self.chance.random() < 0.5]
        for number, question in enumerate(view.questions):
            yield f"answer{number}", [self._answer(question)]

    def _answer(self, question: Question) -> str:
        if not question.answers:
            return "A simulated answer."
        named = [at for at, option in enumerate(question.options or ()) if option.lower() in question.text.lower()]
        return str(self.chance.choice(named or range(len(question.answers))))


def _weights(view: View) -> dict[str, int]:
    said = " ".join(turn.text.partition("\n")[0] for turn in view.turns)
    quoted = plain_words(tuple(re.findall("“(.*?)”", said.lower())))
    words = plain_words(tuple(text.lower() for _, text in view.item))
    return {word: _SINGLED_OUT if word in quoted else 1 for word in words}
