"""How likely each gold label is to be wrong, by three judges that err in different ways."""

from collections.abc import Sequence

import numpy as np

from interrolang.methods.metrics import Integers
from interrolang.models.classifier import Floats, softmax
from interrolang.models.sentence_encoder import Vectors
from interrolang.progress import report
from interrolang.words import Texts, plain_words, searchable_words

_RIDGE = 1.0
_SMOOTHING = 0.5
_WEIGHED_ON = 20_000


def likely_labels(
    texts: Sequence[Texts], meanings: Vectors, gold: Integers, probabilities: Floats
) -> tuple[Floats, Floats]:
    """For the first rows, which `probabilities` covers: the chance that the label is wrong, and the judges' vote.

    Any further rows only teach the judges. The classifier is one judge. The others learn from the labels of all rows
    but the one that they judge.
    """
    report("Weighing the labels")
    size, classes = probabilities.shape
    wanted = np.eye(classes)[gold]
    judges = [
        np.log(np.maximum(probabilities, 1e-9)),
        _by_meaning(meanings, wanted, size),
        _by_words(texts, wanted, size),
    ]
    centred = np.stack([judge - judge.mean(axis=1, keepdims=True) for judge in judges])
    votes = centred / np.maximum(centred.std(axis=(1, 2), keepdims=True), 1e-9)
    weights, noise = _weigh(votes[:, :_WEIGHED_ON], gold[:size][:_WEIGHED_ON])
    vote = softmax(np.tensordot(weights, votes, 1))
    of_gold = vote[np.arange(size), gold[:size]]
    mistaken = noise / (classes - 1) * (1 - of_gold)
    return mistaken / (mistaken + (1 - noise) * of_gold), vote


def _by_meaning(meanings: Vectors, wanted: Floats, size: int) -> Floats:
    """Ridge regression, whose prediction without a row follows from the row's leverage."""
    features = np.hstack([meanings, np.ones((len(meanings), 1))])
    solved = features[:size] @ np.linalg.inv(features.T @ features + _RIDGE * np.eye(features.shape[1]))
    leverage = (solved * features[:size]).sum(axis=1, keepdims=True)
    return np.asarray((solved @ (features.T @ wanted) - leverage * wanted[:size]) / (1 - leverage))


def _by_words(texts: Sequence[Texts], wanted: Floats, size: int) -> Floats:
    """Naive Bayes on words and pairs of words, with each row's own counts taken out."""
    from sklearn.feature_extraction.text import CountVectorizer

    def terms(text: Texts) -> set[str]:
        words = plain_words(text)
        return searchable_words([*words, *map(" ".join, zip(["^", *words], words, strict=False)), "^"], parts=False)

    holds = CountVectorizer(analyzer=terms).fit_transform(texts).tocsr()
    # A term that no other row has tells nothing.
    holds = holds[:, np.asarray(holds.sum(axis=0)).ravel() > 1]
    counts, own, gold = np.asarray(holds.T @ wanted), holds[:size], wanted[:size]
    lengths, totals = np.asarray(own.sum(axis=1)), counts.sum(axis=0) + _SMOOTHING * holds.shape[1]
    with_own, without_own = (own @ np.log(np.maximum(counts - taken, 0) + _SMOOTHING) for taken in (0, 1))
    scores = np.where(gold > 0, without_own, with_own) - lengths * np.log(
        np.maximum(totals - lengths * gold, _SMOOTHING)
    )
    return np.asarray(scores / np.sqrt(np.maximum(lengths, 1)))


def _weigh(votes: Floats, gold: Integers) -> tuple[Floats, float]:
    """The judges' weights and the share of wrong labels under which the given labels are likeliest."""
    from scipy.optimize import minimize

    def surprise(values: Floats) -> float:
        of_gold = softmax(np.tensordot(values[:-1], votes, 1))[np.arange(len(gold)), gold]
        likelihood = (1 - values[-1]) * of_gold + values[-1] / (votes.shape[2] - 1) * (1 - of_gold)
        # With few rows, the weights should stay near where they start.
        return float(-np.log(likelihood).sum() + ((values[:-1] - start[:-1]) ** 2).sum())

    start = np.array([1.0, 0.3, 0.3, 0.05])
    best = minimize(surprise, start, bounds=[*[(0, 20)] * len(votes), (0.005, 0.4)]).x
    return best[:-1], float(best[-1])
