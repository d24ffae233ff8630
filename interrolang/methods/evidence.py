"""The tested facts that a rationale is worded from."""

from dataclasses import dataclass

from interrolang.methods.changes import without
from interrolang.methods.occlusion import part_read, telling_words
from interrolang.models.classifier import Classifier, Prediction
from interrolang.words import Texts, Word

_MOST_SUPPORTING = 4
_NOTABLE_SHARE = 0.2
_NOTABLE_LOG_ODDS = 0.02


@dataclass(frozen=True)
class Evidence:
    scores: list[tuple[Word, float]]
    supporting: list[Word]
    without_supporting: Prediction | None
    opposing: list[Word]


def gather_evidence(model: Classifier, texts: Texts) -> Evidence:
    """Finds the fewest of the most supportive words without which the prediction changes, or else the notable ones."""
    label = model.predict_one(texts).label
    scores = telling_words(model, texts, model.classes.index(label))
    notable = max([_NOTABLE_LOG_ODDS, *(_NOTABLE_SHARE * abs(score) for _, score in scores)])
    opposing = [word for word, score in reversed(scores) if score <= -notable][:2]
    helping = [word for word, score in scores[:_MOST_SUPPORTING] if score >= _NOTABLE_LOG_ODDS]
    if not helping:
        return Evidence(scores, [], None, opposing)
    cut, _ = part_read(model, texts)
    outcomes = model.predict([without(cut, helping[:count]) for count in range(1, len(helping) + 1)])
    strong = max(1, sum(score >= notable for _, score in scores[: len(helping)]))
    count = next((count for count, outcome in enumerate(outcomes, 1) if outcome.label != label), strong)
    return Evidence(scores, helping[:count], outcomes[count - 1], opposing)
