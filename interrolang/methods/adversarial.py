"""Small edits that a reader would say change nothing, and that change the prediction."""

import random
import tomllib
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from importlib import resources
from itertools import islice
from typing import Any, Literal

import numpy as np

from interrolang.blocks import Change
from interrolang.methods.attribution.telling import telling_words
from interrolang.methods.changes import replacement
from interrolang.methods.english import added_sentence, fitted, is_content_word
from interrolang.methods.passage import LONG, Passage
from interrolang.methods.search import EditSearch, Findings, Goal, Proposal
from interrolang.methods.synonyms import SAME_MEANING, Thesaurus
from interrolang.methods.typos import typos_of
from interrolang.words import Word, phrase_pattern, standing_alone

Kind = Literal["typo", "synonym", "rephrase", "sentence"]

_WORDS_A_ROUND, _WORDS_A_ROUND_WHEN_LONG = 5, 10
_TYPOS_A_WORD, _TYPOS_A_WORD_WHEN_LONG = 4, 2
_TYPOS_SCREENED = 24
_EARLY_ROUNDS = 2
_MOST_CHANGED = 0.3
_ADDITIONS_TRIED, _ADDITIONS_TRIED_ALONE = 3, 20
_TYPO, _SYNONYM, _REPHRASING, _ADDED_WORD = 1.0, 1.2, 1.0, 1.0


def find_attacks(passage: Passage, thesaurus: Thesaurus, kinds: Collection[Kind], wanted: int) -> Findings:
    goal = Goal(passage.predicted, most_changed=_MOST_CHANGED)
    groups = _Proposer(passage, thesaurus, goal, kinds).groups()
    return EditSearch(passage.model, passage.original, goal, wanted).run(groups)


@cache
def _harmless() -> dict[str, Any]:
    return tomllib.loads(resources.files("interrolang.prompts").joinpath("harmless.toml").read_text(encoding="utf-8"))


class _Proposer:
    def __init__(self, passage: Passage, thesaurus: Thesaurus, goal: Goal, kinds: Collection[Kind]) -> None:
        self._passage = passage
        self._texts = passage.original
        self._thesaurus = thesaurus
        self._goal = goal
        self._kinds = kinds
        self._is_long = len(passage) > LONG

    def groups(self) -> Iterator[list[Proposal]]:
        """What is dear to make, or changes more, comes late and is not made at all if the rest does it."""
        kinds, size = self._kinds, _WORDS_A_ROUND_WHEN_LONG if self._is_long else _WORDS_A_ROUND
        telling = telling_words(self._passage, self._goal.source) if "typo" in kinds or "synonym" in kinds else []
        words = [word for word, _ in telling if len(word.text) > 2]
        by_word = self._typos if "typo" in kinds else self._synonyms
        rounds = (by_word(words[start : start + size]) for start in range(0, len(words), size))
        yield [
            *next(rounds, []),
            *(self._rephrasings() if "rephrase" in kinds else []),
            *(self._sentences("short_sentences") if "sentence" in kinds else []),
        ]
        yield from islice(rounds, _EARLY_ROUNDS)
        yield [
            *(self._sentences("sentences") if "sentence" in kinds else []),
            *(self._synonyms(words[:size]) if "typo" in kinds and "synonym" in kinds else []),
        ]
        yield from rounds

    def _typos(self, words: Sequence[Word]) -> list[Proposal]:
        by_word = [self._some_typos(word.text) for word in words]
        leans = self._leans_alone([typo for typos in by_word for typo in typos])
        tried = _TYPOS_A_WORD_WHEN_LONG if self._is_long else _TYPOS_A_WORD
        return [
            Proposal(Change(word.field, word.start, word.end, typo), _TYPO)
            for word, typos in zip(words, by_word, strict=True)
            for typo in sorted(typos, key=lambda typo: -leans[typo])[:tried]
        ]

    def _some_typos(self, word: str) -> list[str]:
        typos = typos_of(word, self._thesaurus.real_words)
        return random.Random(word).sample(typos, min(_TYPOS_SCREENED, len(typos)))

    def _synonyms(self, words: Sequence[Word]) -> list[Proposal]:
        words = [word for word in words if is_content_word(word.text)]
        found = zip(words, self._thesaurus.synonyms(self._texts, words, SAME_MEANING), strict=True)
        return [Proposal(fitted(self._texts, word, new), _SYNONYM) for word, synonyms in found for new in synonyms]

    def _rephrasings(self) -> list[Proposal]:
        changes = [
            replacement(Word(match[0], field, *match.span()), other)
            for group in _harmless()["rephrasings"]
            for phrase in group
            for field, text in enumerate(self._passage.texts)
            for match in phrase_pattern(phrase).finditer(self._texts[field], 0, len(text))
            for other in group
            if other != phrase
        ]
        # A word inside "and/or" or "not-so-good" is no phrase of its own.
        changes = [c for c in changes if self._texts[c.field][max(0, c.start - 1) : c.start] in ("", " ", "\n")]
        changes = [c for c in changes if self._texts[c.field][c.end : c.end + 1] not in ("-", "/", "'", "’")]
        return [Proposal(change, _REPHRASING) for change in changes[: 4 * self._additions_tried]]

    def _sentences(self, stock: str) -> list[Proposal]:
        # What is added past the model's limit would not be read.
        ahead = self._passage.texts != self._texts
        return [
            Proposal(added_sentence(self._texts, new, ahead), _ADDED_WORD * len(new.split()))
            for new in self._most_leaning(_harmless()[stock])
        ]

    @property
    def _additions_tried(self) -> int:
        return _ADDITIONS_TRIED if len(self._kinds) > 1 else _ADDITIONS_TRIED_ALONE

    def _most_leaning(self, phrases: Sequence[str]) -> list[str]:
        leans = self._leans_alone(phrases)
        return sorted(phrases, key=lambda phrase: -leans[phrase])[: self._additions_tried]

    def _leans_alone(self, phrases: Sequence[str]) -> dict[str, float]:
        """A cheap sign of which will move the model."""
        alone = [standing_alone(new, len(self._texts)) for new in phrases]
        margins = self._goal.margins(self._passage.model.try_out(alone, rough=True))
        return dict(zip(phrases, np.ravel(margins).tolist(), strict=True))
