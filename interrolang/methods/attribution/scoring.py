"""All attribution methods behind one verb."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from interrolang.methods.attribution.deletion import occlusion, omission
from interrolang.methods.attribution.erasure import erasure
from interrolang.methods.attribution.sampling import lime, shap
from interrolang.methods.passage import Passage
from interrolang.models.classifier import Classifier, Floats

Method = Literal[
    "erasure",
    "integrated_gradients",
    "gradient",
    "input_x_gradient",
    "smoothgrad",
    "deeplift",
    "occlusion",
    "omission",
    "lime",
    "shap",
    "attention",
]
DEFAULT_METHOD: Method = "erasure"
UNSIGNED = ("gradient", "smoothgrad", "omission", "attention")
"""These say how much a word counts, and not for which class."""

_BY_DELETING = {"erasure": erasure, "occlusion": occlusion, "omission": omission, "lime": lime, "shap": shap}


@dataclass(frozen=True)
class Scores:
    by_word: Floats
    convergence_error: float | None = None


def methods_for(model: Classifier) -> list[Method]:
    usable = [method for method in get_args(Method) if model.has_gradients or method in _BY_DELETING]
    return [method for method in usable if method != "omission" or model.has_representations]


def score_words(passage: Passage, target: int, method: Method = DEFAULT_METHOD) -> Scores:
    def compute(_: object) -> Iterator[tuple[list[int], list[Floats]]]:
        by_deleting = _BY_DELETING.get(method)
        scores = Scores(by_deleting(passage, target)) if by_deleting else _through_tokens(passage, target, method)
        yield [0], [np.append(scores.by_word, np.nan if scores.convergence_error is None else scores.convergence_error)]

    key = ((passage.original,), (_code_revision(), method, target, tuple(word.end for word in passage.words)))
    (values,) = passage.model.attributions.recall([key], compute)
    return Scores(values[:-1].copy(), None if np.isnan(values[-1]) else float(values[-1]))


@cache
def _code_revision() -> int:
    """A changed method must not be answered from the cache."""
    return zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))


def _through_tokens(passage: Passage, target: int, method: Method) -> Scores:
    # Imported here because they bring in torch, which listing the operations must not wait for.
    from interrolang.methods.attribution import attention, gradients
    from interrolang.methods.attribution.by_word import token_shares
    from interrolang.methods.attribution.integrated_gradients import integrated_gradients
    from interrolang.models.embedded import EmbeddedText
    from interrolang.models.transformer import with_gradients

    text = EmbeddedText(with_gradients(passage.model), passage.original)
    shares = token_shares(passage, text.tokens)
    if method == "integrated_gradients":
        by_token, error = integrated_gradients(text, target)
        return Scores(shares @ by_token, error)
    score_tokens = {
        "gradient": gradients.gradient,
        "input_x_gradient": gradients.input_x_gradient,
        "smoothgrad": gradients.smoothgrad,
        "deeplift": gradients.deeplift,
        "attention": attention.attention,
    }[method]
    return Scores(shares @ score_tokens(text, target).cpu().numpy())
