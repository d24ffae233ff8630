from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from interrolang.blocks import Block, Grid, Text
from interrolang.dataset.rows import Row
from interrolang.errors import MissingDetailError, NotFoundError
from interrolang.methods.passage import Passage
from interrolang.operation import Context, Scope
from interrolang.phrasing import percent, quoted, shorten

from ..wording import sentences, with_probability
from .common import Opening

_LEAST_GAP = 0.05
_MOST = 0.5


@dataclass(frozen=True)
class Patched:
    source: Row
    target: Row
    towards: str
    against: str
    places: list[str]
    differs: list[bool]
    restored: list[list[float]]
    """By layer and place: how much of the gap between the two texts' log odds the patch closes."""


class Patch(Opening[Patched]):
    name = "patch"
    purpose = "find where a contrast is decided"
    examples = ["Run activation patching between id 8 and id 3"]
    scope = Scope.FOCUS
    needs_head = True
    contrasts = True

    def run(self, context: Context) -> Patched:
        anatomy, model = context.workspace.anatomy, context.workspace.model
        if len(context.rows) != 2:
            raise MissingDetailError(
                "Patching needs two texts, best a pair that differs in one word. Say, for example: patch “a dull"
                " film” and “a fine film”."
            )
        from interrolang.methods.inside.patching import aligned_places, patched_logits

        passages = source, target = [Passage.of(model, row.texts) for row in context.rows]
        logs = np.log(np.maximum(model.probabilities([row.texts for row in context.rows]), 1e-300))
        towards = source.predicted
        against = target.predicted if target.predicted != towards else int(np.argsort(-logs[1])[1])
        given, own = logs[:, towards] - logs[:, against]
        if abs(given - own) < _LEAST_GAP:
            raise NotFoundError("The model treats the two texts alike, so there is no contrast to trace.")
        places = aligned_places(anatomy, *passages)
        logits = patched_logits(anatomy, source, target, places)
        restored = (logits[..., towards] - logits[..., against] - own) / (given - own)
        names, differs = [place.name for place in places], [place.differs for place in places]
        return Patched(
            context.rows[0],
            context.rows[1],
            model.classes[towards],
            model.classes[against],
            names,
            differs,
            restored.tolist(),
        )

    def describe(self, result: Patched, context: Context) -> Iterator[Block]:
        restored, last = np.array(result.restored), len(result.restored) - 1
        first, second = map(with_probability, context.workspace.predict([result.source, result.target]))
        arrives = int(np.argmax(restored[:, 0] >= _MOST))
        words = restored[:, 1:] if result.places[1:] else restored
        layer, place = np.unravel_index(words.argmax(), words.shape)
        control = abs(restored[0, ~np.array(result.differs)]).max()
        is_unlike = bool(np.mean(result.differs) > _MOST or restored.max() > 2)
        yield Text(
            sentences(
                f"The first text is {first} and the second {second}. From layer {arrives} of {last} on, the start"
                " token alone carries most of that difference.",
                f"Among the words, {quoted(result.places[place + 1])} carries most: {percent(round(words.max(), 2))},"
                f" in layer {layer}."
                if result.places[1:]
                else "",
                f"As a control, patching an unchanged word at the input moves at most {percent(round(control, 2))}.",
                "These texts differ too much for a clear picture. Try a pair that differs in one word." * is_unlike,
            )
        )
        title = "Share of the difference restored when the second text gets the first one's state, by place and layer"
        yield Grid(
            title, [shorten(name, 30) for name in result.places], list(map(str, range(last + 1))), restored.T.tolist()
        )
        yield Text(
            f"The difference is in the log odds of {result.towards} against {result.against}. Layer 0 is the"
            " embeddings. Words with no counterpart are not patched.",
            aside=True,
        )
