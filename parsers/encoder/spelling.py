"""Mends slips of the finger before the encoder reads a word."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence

_SHORTEST = 4


class Speller:
    """`expected` is in order of preference. `real` words are left alone."""

    def __init__(self, expected: Iterable[str], real: Container[str]) -> None:
        self._real = real
        self._rank = {word: rank for rank, word in enumerate(expected)}
        self._by_deletion = defaultdict(list)
        for word in self._rank:
            for key in _deletions(word):
                self._by_deletion[key].append(word)

    def mend(self, word: str, preferred: Sequence[str] = ()) -> str:
        if not _SHORTEST <= len(word) <= 30 or not word.isalpha():
            return word
        if word in self._rank or word in self._real or word in preferred:
            return word
        keys = _deletions(word)
        near = [known for known in preferred if len(known) > _SHORTEST and keys & _deletions(known)]
        near = near or [known for key in keys for known in self._by_deletion.get(key, ())]
        if not near:
            return word
        return min(
            near, key=lambda known: (known[0] != word[0], sorted(known) != sorted(word), self._rank.get(known, 0))
        )


def _deletions(word: str) -> set[str]:
    """Two words one slip apart share one of these."""
    return {word, *(word[:at] + word[at + 1 :] for at in range(len(word)))}
