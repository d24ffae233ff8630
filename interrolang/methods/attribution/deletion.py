"""What leaving out one word at a time does."""

import numpy as np

from interrolang.methods.passage import Passage
from interrolang.models.classifier import Floats, log_odds


def occlusion(passage: Passage, target: int, rough: bool = False) -> Floats:
    whole = log_odds(passage.model.probabilities([passage.original]), target)
    return whole - log_odds(passage.try_out(~np.eye(len(passage), dtype=bool), rough), target)


def omission(passage: Passage, target: int) -> Floats:
    from sklearn.metrics.pairwise import cosine_distances

    vectors = passage.model.representations([passage.texts, *(passage.without([word]) for word in passage.words)])
    vectors = vectors.astype(np.float64)
    return np.asarray(cosine_distances(vectors[1:], vectors[:1])[:, 0])
