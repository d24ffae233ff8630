"""Cuts heat maps and diffs into the runs that every renderer draws."""

from dataclasses import dataclass
from typing import Literal

from interrolang.blocks import Diff, Heatmap

_DIFF_CONTEXT = 120


@dataclass(frozen=True)
class Piece:
    text: str
    kind: Literal["plain", "unread", "for", "against", "removed", "added"] = "plain"
    score: float = 0.0
    strength: float = 0.0
    """The size of the score, from 0 to 1 for the largest."""


Line = tuple[str, list[Piece]]
"""The name of a field, and its text."""


def heatmap_lines(block: Heatmap) -> list[Line]:
    largest = max((abs(score) for _, score in block.scores), default=0) or 1
    lines = []
    for field, (name, text, (start, end)) in enumerate(zip(block.names, block.texts, block.read, strict=True)):
        pieces, position = [Piece(text[:start], "unread")], start
        for word, score in sorted(block.scores, key=lambda pair: pair[0].start):
            if word.field == field and start <= word.start < end:
                stop = min(word.end, end)
                scored = Piece(text[word.start : stop], "for" if score >= 0 else "against", score, abs(score) / largest)
                pieces += [Piece(text[position : word.start]), scored]
                position = stop
        pieces += [Piece(text[position:end]), Piece(text[end:], "unread")]
        lines.append((name, [piece for piece in pieces if piece.text]))
    return lines


def diff_lines(block: Diff) -> list[Line]:
    lines = []
    for field, (name, text) in enumerate(zip(block.names, block.texts, strict=True)):
        pieces, position = [], 0
        for change in block.changes:
            if change.field == field:
                pieces += [
                    _unchanged(text[position : change.start]),
                    Piece(text[change.start : change.end], "removed"),
                    Piece(change.new, "added"),
                ]
                position = change.end
        lines.append((name, [piece for piece in [*pieces, _unchanged(text[position:])] if piece.text]))
    return lines


def _unchanged(text: str) -> Piece:
    if len(text) < 3 * _DIFF_CONTEXT:
        return Piece(text)
    return Piece(f"{text[:_DIFF_CONTEXT].rsplit(' ', 1)[0]} […] {text[-_DIFF_CONTEXT:].split(' ', 1)[-1]}")
