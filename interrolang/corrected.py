"""The workspace as one conversation's corrections make it."""

from dataclasses import replace

from interrolang.dataset.corrections import Corrections, key_of, lessons, relabelled
from interrolang.models.classifier import Classifier
from interrolang.workspace import Workspace

_KEPT = 16


def corrected(workspace: Workspace, corrections: Corrections) -> Workspace:
    original = workspace.original or workspace
    if not corrections:
        return original
    kept = original.corrected_copies
    if (copy := kept.get(corrections)) is None:
        earlier = kept.get(corrections[:-1]) if corrections[-1].kind == "relabel" else None
        model = earlier.model if earlier else _retrained(original, corrections)
        data = relabelled(original.data, corrections)
        copy = kept[corrections] = replace(original, model=model, data=data, corrections=corrections, original=original)
        for old in list(kept)[:-_KEPT]:
            kept.pop(old, None)
    return copy


def _retrained(original: Workspace, corrections: Corrections) -> Classifier:
    model, changed = original.model, lessons(corrections)
    if not changed:
        return model
    without = [at for at, row in enumerate(original.rows_learned_from) if key_of(row) in changed]
    added = [row for row in changed.values() if row]
    features = model.representations([row.texts for row in added]) if added else None
    labels = [model.classes.index(str(row.gold)) for row in added]
    return model.with_shifted_head(original.retrainer.shift(without, features, labels))
