"""A quick ranking of the words, for searches that test each of them anyway."""

from interrolang.methods.attribution.deletion import occlusion
from interrolang.methods.attribution.erasure import mean_effects
from interrolang.methods.passage import Passage
from interrolang.words import Word

_MOST_OCCLUDED = 48


def telling_words(passage: Passage, target: int) -> list[tuple[Word, float]]:
    """Words with their scores, the most supportive first."""
    is_short = len(passage) <= _MOST_OCCLUDED
    scores = occlusion(passage, target, rough=True) if is_short else mean_effects(passage, target)
    return sorted(zip(passage.words, scores.tolist(), strict=True), key=lambda pair: -pair[1])
