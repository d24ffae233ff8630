"""Which label fits each text, by three judges that err in different ways."""

from collections.abc import Iterator, Sequence

import numpy as np

from interrolang.methods.metrics import Integers
from interrolang.models.classifier import Floats, softmax
from interrolang.models.sentence_encoder import Vectors
from interrolang.progress import each_of, report
from interrolang.words import Texts, plain_words, searchable_words

_RIDGE = 4.0
_SMOOTHING = 0.5
_PULL = 0.3
_WEIGHED_ON, _PART = 20_000, 10_000


def likely_labels(texts: Sequence[Texts], meanings: Vectors, gold: Integers, probabilities: Floats) -> Floats:
    """The judges' vote. The classifier is one. The others learn from all rows but the one that they judge."""
    report("Weighing the labels")
    wanted = np.eye(probabilities.shape[1])[gold]
    judges = [
        np.log(np.maximum(probabilities, 1e-9)),
        _by_meaning(meanings, wanted),
        _by_words(texts, wanted),
    ]
    centred = np.stack([judge - judge.mean(axis=1, keepdims=True) for judge in judges])
    votes = centred / np.maximum(centred.std(axis=(1, 2), keepdims=True), 1e-9)
    step = len(gold) // _WEIGHED_ON + 1
    weights, leanings = _weigh(votes[:, ::step], gold[::step])
    return softmax(np.tensordot(weights, votes, 1) + leanings)


def _by_meaning(meanings: Vectors, wanted: Floats) -> Floats:
    """Ridge regression, whose prediction without a row follows from the row's leverage."""
    centre, parts = meanings.mean(axis=0), [slice(at, at + _PART) for at in range(0, len(meanings), _PART)]
    spread = max(sum(np.linalg.norm(meanings[part] - centre, axis=1).sum() for part in parts) / len(meanings), 1e-6)

    def in_turn() -> Iterator[tuple[Floats, Floats]]:
        for part in parts:
            report("Weighing the labels")
            yield (
                np.pad((meanings[part] - centre) / spread, ((0, 0), (0, 1)), constant_values=1).astype(float),
                wanted[part],
            )

    inverse = np.linalg.inv(sum((x.T @ x for x, _ in in_turn()), _RIDGE * np.eye(len(centre) + 1)))
    weights = inverse @ sum(x.T @ y for x, y in in_turn())
    with_leverage = ((x, y, (x @ inverse * x).sum(axis=1, keepdims=True)) for x, y in in_turn())
    return np.vstack([(x @ weights - leverage * y) / (1 - leverage) for x, y, leverage in with_leverage])


def _by_words(texts: Sequence[Texts], wanted: Floats) -> Floats:
    """Naive Bayes on words and pairs of words, with each row's own counts taken out."""
    from sklearn.feature_extraction.text import CountVectorizer

    def terms(text: Texts) -> set[str]:
        words = plain_words(text)
        return searchable_words([*words, *map(" ".join, zip(["^", *words], words, strict=False)), "^"], parts=False)

    holds = CountVectorizer(analyzer=terms).fit_transform(each_of(texts, "Weighing the labels")).tocsr()
    # A term that no other row has tells nothing.
    holds = holds[:, np.asarray(holds.sum(axis=0)).ravel() > 1]
    counts = np.asarray(holds.T @ wanted)
    lengths, totals = np.asarray(holds.sum(axis=1)), counts.sum(axis=0) + _SMOOTHING * holds.shape[1]
    with_own, without_own = (holds @ np.log(np.maximum(counts - taken, 0) + _SMOOTHING) for taken in (0, 1))
    scores = np.where(wanted > 0, without_own, with_own) - lengths * np.log(
        np.maximum(totals - lengths * wanted, _SMOOTHING)
    )
    return np.asarray(scores / np.sqrt(np.maximum(lengths, 1)))


def _weigh(votes: Floats, gold: Integers) -> tuple[Floats, Floats]:
    """The judges' weights and the classes' biases that make the labels likeliest, if some share of them is wrong."""
    from scipy.optimize import minimize

    judges, _, classes = votes.shape
    start, wanted = np.array([1, *[0.3] * (judges - 1), *[0] * classes, 0.05]), np.eye(classes)[gold]

    def surprise(values: Floats) -> tuple[float, Floats]:
        noise, vote = values[-1], softmax(np.tensordot(values[:judges], votes, 1) + values[judges:-1])
        of_gold = (vote * wanted).sum(axis=1)
        likelihood = (1 - noise) * of_gold + noise / (classes - 1) * (1 - of_gold)
        by_logit = (vote - wanted) * ((1 - noise * classes / (classes - 1)) * of_gold / likelihood)[:, None]
        by_noise = ((of_gold - (1 - of_gold) / (classes - 1)) / likelihood).sum()
        slope = np.array([*np.tensordot(votes, by_logit, 2), *by_logit.sum(axis=0), by_noise])
        # With few rows, the values should stay near where they start.
        return float(_PULL * ((values - start) ** 2).sum() - np.log(likelihood).sum()), slope + 2 * _PULL * (
            values - start
        )

    bounds = [*[(0, 20)] * judges, *[(-10, 10)] * classes, (0.005, 0.4)]
    best = minimize(surprise, start, jac=True, bounds=bounds).x
    return best[:judges], best[judges:-1]
