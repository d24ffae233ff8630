"""From the model's tokens back to the words of the original text."""

import numpy as np

from interrolang.methods.passage import Passage
from interrolang.models.classifier import Floats
from interrolang.models.transformer import Tokens


def token_shares(passage: Passage, tokens: Tokens) -> Floats:
    """By word and token, the share of the token that lies in the word. A token of spaces goes to the next word."""
    owners = [np.full(len(text), -1) for text in passage.original]
    ends = [0] * len(owners)
    for index, word in enumerate(passage.words):
        owners[word.field][ends[word.field] : word.end] = index
        ends[word.field] = word.end
    for owner, end in zip(owners, ends, strict=True):
        owner[end:] = owner[end - 1] if end else -1
    shares = np.zeros((len(passage), len(tokens.fields)))
    for token, (field, (start, end)) in enumerate(zip(tokens.fields, tokens.spans, strict=True)):
        if field is not None and ends[field]:
            start = min(start, len(owners[field]) - 1)
            covered = owners[field][start : max(end, start + 1)]
            np.add.at(shares[:, token], covered, 1 / len(covered))
    return shares
