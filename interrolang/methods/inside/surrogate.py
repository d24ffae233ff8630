"""Small models of which words a text holds, fitted to the classifier's predictions."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from interrolang.words import Texts, plain_words, searchable_words

_LEAVES, _STRETCH = 8, 4


@dataclass(frozen=True)
class Weight:
    word: str
    class_: str
    weight: float


@dataclass(frozen=True)
class Rule:
    has: list[str]
    lacks: list[str]
    class_: str
    count: int
    share: float
    """Of the texts that it was fitted on and that it covers, those of its class."""


def stretches(texts: Sequence[Texts], budget: int) -> list[Texts]:
    """Runs of a few words, on which the model's answers tell more about each word than those on whole texts."""
    chance, found = random.Random(0), []
    for _ in range(min(budget, 4 * sum(len(text[-1].split()) for text in texts)) // _STRETCH):
        *others, words = chance.choice(texts)
        start = chance.randrange(1 - _STRETCH, max(1, len(words.split())))
        found.append((*others, " ".join(words.split()[max(0, start) : start + _STRETCH]) or words))
    return found


class Surrogate:
    def __init__(self, texts: Sequence[Texts], labels: Sequence[str]) -> None:
        from sklearn.feature_extraction.text import CountVectorizer

        self._reader = CountVectorizer(analyzer=lambda text: searchable_words(plain_words(text), parts=False) or {""})
        self._holds, self._labels = self._reader.fit_transform(texts).astype(float), labels
        self._words = self._reader.get_feature_names_out().tolist()

    def linear(self, size: int, others: Sequence[Texts]) -> tuple[list[Weight], list[str]]:
        """Logistic regression on `size` words, the strongest first. Also gives its predictions for other texts."""
        from sklearn.linear_model import LogisticRegression

        kept, spread = np.arange(len(self._words)), np.sqrt(np.asarray(self._holds.sum(axis=0)).ravel())
        while True:
            fit = LogisticRegression(max_iter=300).fit(self._holds[:, kept], self._labels)
            weights = np.vstack([-fit.coef_, fit.coef_]) if len(fit.classes_) == 2 else fit.coef_
            order = np.argsort(-weights.max(axis=0) * spread[kept], kind="stable")
            if len(kept) <= size:
                break
            # Dropping words in rounds lets the rest take over what the dropped ones shared with them.
            kept = kept[order[: max(size, len(kept) // 4)]]
        terms = [
            Weight(self._words[kept[at]], str(fit.classes_[weights[:, at].argmax()]), float(weights[:, at].max()))
            for at in order
        ]
        return terms, fit.predict(self._reader.transform(others)[:, kept]).tolist()

    def tree(self, others: Sequence[Texts]) -> tuple[list[Rule], list[str]]:
        from sklearn.tree import DecisionTreeClassifier

        fit = DecisionTreeClassifier(max_leaf_nodes=_LEAVES, min_samples_leaf=3, random_state=0).fit(
            self._holds, self._labels
        )
        return list(self._rules(fit, 0, [], [])), fit.predict(self._reader.transform(others)).tolist()

    def _rules(self, fit: Any, node: int, has: list[str], lacks: list[str]) -> Iterator[Rule]:
        tree = fit.tree_
        if tree.children_left[node] < 0:
            shares = tree.value[node, 0]
            yield Rule(
                has, lacks, str(fit.classes_[shares.argmax()]), int(tree.n_node_samples[node]), float(shares.max())
            )
            return
        word = self._words[tree.feature[node]]
        yield from self._rules(fit, tree.children_right[node], [*has, word], lacks)
        yield from self._rules(fit, tree.children_left[node], has, [*lacks, word])
