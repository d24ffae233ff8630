"""The tested facts that a rationale is worded from."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from interrolang.dataset.rows import Row
from interrolang.methods.attribution.scoring import score_words
from interrolang.methods.english import is_content_word
from interrolang.methods.passage import Passage
from interrolang.models.classifier import Classifier, Prediction, log_odds
from interrolang.progress import each_of
from interrolang.words import Texts, Word, phrase_test, plain_words

_FEW, _MOST_NAMED = 3, 5
_LARGER_DELETIONS = (8, 12, 20, 30, 50)
_NOTABLE_SHARE = 0.25
_NOTABLE_LOG_ODDS = 0.02
_CASES_COMPARED = 300


@dataclass(frozen=True)
class Evidence:
    scores: list[tuple[Word, float]]
    supporting: list[Word]
    """The fewest of the top words without which the prediction changes, or else the notable ones."""
    without_supporting: Prediction | None
    supporting_alone: Prediction | None
    deletions_to_change: int | None
    """Where the named words are not enough, a number of top words that is."""
    opposing: list[Word]
    """Without these, the model is surer."""


def gather_evidence(model: Classifier, texts: Texts) -> Evidence:
    passage = Passage.of(model, texts)
    label = model.predict_one(texts).label
    scores = list(zip(passage.words, score_words(passage, passage.predicted).by_word.tolist(), strict=True))
    ranked = sorted(scores, key=lambda pair: -pair[1])
    notable = max([_NOTABLE_LOG_ODDS, *(_NOTABLE_SHARE * abs(score) for _, score in scores)])
    helping = [word for word, score in ranked if score >= _NOTABLE_LOG_ODDS]
    worth_naming = {word for word, score in scores if abs(score) >= notable * (1 if is_content_word(word.text) else 3)}
    against = [word for word, score in reversed(ranked) if score < 0 and word in worth_naming][:2]
    opposing = _confirmed_against(passage, against)
    if not helping:
        return Evidence(scores, [], None, None, None, opposing)
    sizes = [size for size in (*range(1, _MOST_NAMED + 1), *_LARGER_DELETIONS) if size <= len(helping)]
    changing = next((n for n in sizes if model.predict_one(passage.without(helping[:n])).label != label), None)
    strong = [word for word in helping if word in worth_naming][: _MOST_NAMED - 1] or helping[:1]
    is_enough = changing is not None and changing <= max(len(strong) + 1, _FEW)
    supporting = helping[:changing] if is_enough else strong
    rest = [word for word in passage.words if word not in supporting]
    without, alone = model.predict([passage.without(supporting), passage.without(rest)])
    return Evidence(scores, supporting, without, alone, changing if without.label == label else None, opposing)


def _confirmed_against(passage: Passage, words: list[Word]) -> list[Word]:
    variants = [passage.texts, *(passage.without([word]) for word in words)]
    leans = log_odds(passage.model.try_out(variants), passage.predicted)
    return [word for word, rise in zip(words, leans[1:] - leans[0], strict=True) if rise >= _NOTABLE_LOG_ODDS]


def similar_case(row: Row, deciding: Sequence[Word], pool: Sequence[Row]) -> tuple[Row, str] | None:
    """Of the texts that hold one of the deciding words, the one with most else in common; and that word."""
    own = _content_words(row)
    for word in (word.text for word in deciding if is_content_word(word.text)):
        holds = phrase_test(word)
        rows = each_of(pool, "Looking for a similar text")
        others = (other for other in rows if other.texts != row.texts and any(map(holds, other.texts)))
        if holding := list(islice(others, _CASES_COMPARED)):
            theirs = map(_content_words, holding)
            return holding[int(np.argmax([len(own & words) / len(own | words) for words in theirs]))], word
    return None


def _content_words(row: Row) -> set[str]:
    return {"", *(word.lower() for word in plain_words(row.texts) if is_content_word(word))}
