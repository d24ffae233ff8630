"""Which class an explanation gives away by its nature, with no label in sight."""

from collections.abc import Sequence

import numpy as np

from interrolang.blocks import Block, Diff, Heatmap, Table
from interrolang.models.classifier import Classifier
from interrolang.words import standing_alone

_STANDS_OUT = 0.5


def implied_class(blocks: Sequence[Block], model: Classifier, fields: int) -> str | None:
    """The classifier reads only what the explanation singles out, against what an edit puts in its place."""
    singled_out, put_in = [], []
    for block in blocks:
        match block:
            case Heatmap():
                singled_out += [word.text for word, weight in block.scores if weight >= _STANDS_OUT]
            case Diff():
                singled_out += [block.texts[change.field][change.start : change.end] for change in block.changes]
                put_in += [change.new for change in block.changes]
            case Table():
                singled_out += [str(row[0]) for row in block.rows]
    cues = [" ".join(words).strip() for words in (singled_out, put_in)]
    if not any(cues):
        return None
    odds = np.log(np.maximum(model.try_out([standing_alone(cue or ".", fields) for cue in cues]), 1e-12))
    return model.classes[int((odds[0] - odds[1] if cues[1] else odds[0]).argmax())]
