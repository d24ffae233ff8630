"""Clusters of texts that are close in meaning, named by their telling words."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from interrolang.methods.english import is_content_word
from interrolang.methods.metrics import Integers
from interrolang.models.classifier import Floats
from interrolang.models.sentence_encoder import Vectors
from interrolang.progress import report
from interrolang.words import Texts, plain_words, searchable_words, without_addresses

_FITTED_ON = 5000
_WORDS_IN_A_NAME = 3


@dataclass(frozen=True)
class Topic:
    name: str
    members: Integers


def find_topics(texts: Sequence[Texts], meanings: Vectors, count: int) -> list[Topic]:
    """The largest first."""
    from sklearn.cluster import KMeans

    report("Clustering the texts")
    sample = random.Random(0).sample(range(len(texts)), min(len(texts), _FITTED_ON))
    count = min(count, len({texts[at] for at in sample}))
    clusters = KMeans(count, n_init=3, random_state=0).fit(meanings[sample]).predict(meanings)
    words = {at: searchable_words(plain_words(without_addresses(texts[at])), parts=False) for at in sample}
    everywhere = Counter(word for own in words.values() for word in own)
    topics = []
    for cluster, _ in Counter(clusters.tolist()).most_common():
        inside = [own for at, own in words.items() if clusters[at] == cluster]
        counts = Counter(word for own in inside for word in own if word.isalpha() and is_content_word(word))
        lift = {word: (n / len(inside)) / (everywhere[word] / len(sample)) for word, n in counts.items()}
        telling = sorted(counts, key=lambda word: (-counts[word] * np.log(lift[word]), word))[:_WORDS_IN_A_NAME]
        topics.append(Topic(", ".join(telling) or "(function words)", np.flatnonzero(clusters == cluster)))
    return topics


def flattened(meanings: Vectors) -> Floats:
    """Two coordinates for each, in which near texts stay near (t-SNE)."""
    from sklearn.manifold import TSNE

    report("Drawing the map")
    perplexity = min(30, max(1, (len(meanings) - 1) / 3))
    # Identical texts would give the first layout no spread at all.
    shaken = meanings + np.random.default_rng(0).normal(0, 1e-4, meanings.shape)
    return np.asarray(TSNE(perplexity=perplexity, max_iter=400, random_state=0).fit_transform(shaken), float)
