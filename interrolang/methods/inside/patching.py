"""Activation patching: one text is run with a state of the other put in."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from interrolang.methods.attribution.by_word import token_shares
from interrolang.methods.passage import Passage
from interrolang.models.anatomy import Anatomy
from interrolang.models.classifier import Floats
from interrolang.progress import report

_MOST_PLACES = 20


@dataclass(frozen=True)
class Place:
    name: str
    source_tokens: list[int]
    target_tokens: list[int]
    differs: bool


def aligned_places(anatomy: Anatomy, source: Passage, target: Passage) -> list[Place]:
    """The start token, and the words that correspond. Of many, those nearest to a difference."""
    passages = (source, target)
    shares = [token_shares(passage, anatomy.model.tokens(passage.original)) for passage in passages]
    words = [[word.text for word in passage.words] for passage in passages]
    places, changes = list[Place](), []
    for kind, start, end, own_start, own_end in difflib.SequenceMatcher(
        None, words[0], words[1], autojunk=False
    ).get_opcodes():
        if kind != "equal":
            changes.append(len(places))
        one_by_one = end - start == own_end - own_start
        runs = [
            (slice(a, a + 1), slice(b, b + 1))
            for a, b in zip(range(start, end), range(own_start, own_end), strict=False)
        ]
        for run in runs if one_by_one else [(slice(start, end), slice(own_start, own_end))]:
            theirs, ours = (" ".join(own[part]) for own, part in zip(words, run, strict=True))
            tokens = [np.flatnonzero(own[part].sum(axis=0) > 0).tolist() for own, part in zip(shares, run, strict=True)]
            if all(tokens):
                places.append(
                    Place(ours if kind == "equal" else f"{ours} ← {theirs}", tokens[0], tokens[1], kind != "equal")
                )
    nearest = sorted(range(len(places)), key=lambda at: min((abs(at - change) for change in changes), default=at))
    return [Place("[start]", [0], [0], False), *(places[at] for at in sorted(nearest[:_MOST_PLACES]))]


def patched_logits(anatomy: Anatomy, source: Passage, target: Passage, places: Sequence[Place]) -> Floats:
    """By layer (0 is the embeddings), place and class."""
    model = anatomy.model
    theirs, ours = (model.tokens(passage.original).encoding for passage in (source, target))
    with model.opened(every_token=True), torch.inference_mode():
        source_states = anatomy.base(**model.as_tensors([theirs]), output_hidden_states=True).hidden_states
    logits = np.empty((len(source_states), len(places), len(model.classes)))
    at_once = max(1, model.batch_tokens // len(ours["input_ids"]))
    for layer, given in enumerate(source_states):
        for start in range(0, len(places), at_once):
            report("Patching", (layer + start / len(places)) / len(source_states))
            batch = places[start : start + at_once]
            with (
                model.opened() as network,
                torch.inference_mode(),
                anatomy.after_layer(layer - 1, partial(_patched, batch, given[0])),
            ):
                logits[layer, start : start + at_once] = network(**model.as_tensors([ours] * len(batch))).logits.cpu()
    return logits


def _patched(places: Sequence[Place], source: Tensor, states: Tensor) -> Tensor:
    for row, place in zip(states, places, strict=True):
        # The last layer gives only the token that the head reads.
        if place.target_tokens[-1] < len(row):
            given = source[place.source_tokens]
            row[place.target_tokens] = given if len(given) == len(place.target_tokens) else given.mean(0)
    return states
