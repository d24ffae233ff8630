"""Reads sentences with their tags and trees from CoNLL-U."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from interrolang.dataset.readers import reading
from interrolang.errors import SetupError


@dataclass(frozen=True, eq=False)
class Sentence:
    words: Sequence[str]
    tags: Sequence[Mapping[str, str]]
    """For each word: upos, xpos, deprel, and its features in lower case."""
    heads: Sequence[int]
    """From 0. The root has -1."""


@dataclass(frozen=True)
class Treebank:
    name: str
    sentences: Sequence[Sentence]


def read_treebank(source: str | Path) -> Treebank:
    path = Path(source).expanduser()
    with reading(path):
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    sentences = [_sentence(block, path.name) for block in _blocks(lines)]
    if not sentences:
        raise SetupError(f"{path.name} holds no sentence in the CoNLL-U format.")
    return Treebank(f"{path.resolve().parent.name}/{path.name}", sentences)


def _blocks(lines: Sequence[str]) -> Iterator[list[tuple[int, list[str]]]]:
    block: list[tuple[int, list[str]]] = []
    for number, line in enumerate([*lines, ""], 1):
        if not line.strip() and block:
            yield block
            block = []
        # The line of a contraction (1-2) or of an unspoken word (1.1) is no node of the tree.
        elif line.strip() and not re.match(r"#|\d+[-.]\d+\t", line):
            block.append((number, line.split("\t")))


def _sentence(block: Sequence[tuple[int, list[str]]], name: str) -> Sentence:
    for id, (number, cells) in enumerate(block, 1):
        if len(cells) < 8 or cells[0] != str(id) or cells[6] not in map(str, range(len(block) + 1)):
            raise SetupError(
                f"Line {number} of {name} is not CoNLL-U: word {id}, with tabs and a head in its sentence."
            )
    heads = [int(cells[6]) - 1 for _, cells in block]
    reached = {-1}
    while below := {word for word, head in enumerate(heads) if head in reached} - reached:
        reached |= below
    if len(reached) <= len(heads) or heads.count(-1) != 1:
        raise SetupError(f"The sentence at line {block[0][0]} of {name} is no tree.")
    tags = [
        {
            **{key.lower(): value for key, _, value in (pair.partition("=") for pair in cells[5].split("|")) if value},
            **{"upos": cells[3], "xpos": cells[4], "deprel": cells[7].partition(":")[0]},
        }
        for _, cells in block
    ]
    return Sentence([cells[1] for _, cells in block], tags, heads)
