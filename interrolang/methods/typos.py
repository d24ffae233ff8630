"""Slips of the finger that leave a word recognisable."""

from collections.abc import Container, Iterator

_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_NEIGHBOURS = {key: row[max(0, at - 1) : at] + row[at + 1 : at + 2] for row in _KEY_ROWS for at, key in enumerate(row)}
_ENDINGS = (("ing", ""), ("ing", "e"), ("ed", ""), ("ed", "e"), ("s", ""), ("ly", ""))
_LONGEST = 30


def typos_of(word: str, real_words: Container[str]) -> list[str]:
    """One slip each. The first letter stays, and no other real word comes out."""
    if len(word) > _LONGEST or any(map(str.isdigit, word)):
        return []
    return [new for new in dict.fromkeys(_slips(word)) if new != word and not _is_real(new.lower(), real_words)]


def _is_real(word: str, real_words: Container[str]) -> bool:
    stems = (word.removesuffix(ending) + mute for ending, mute in _ENDINGS if word.endswith(ending))
    return word in real_words or any(len(stem) > 3 and stem in real_words for stem in stems)


def _slips(word: str) -> Iterator[str]:
    for at in range(1, len(word)):
        head, letter, tail = word[:at], word[at], word[at + 1 :]
        if not letter.isalpha() or len(word) < 3 or "'" in word:
            continue
        yield head + letter + letter + tail
        # A short word is no longer recognised with a letter out of place, missing or wrong.
        if len(word) > 3 and tail[:1].isalpha():
            yield head + tail[0] + letter + tail[1:]
        if len(word) > 4 and tail:
            yield head + tail
            yield from (head + key + tail for key in _NEIGHBOURS.get(letter, ""))
        if len(word) > 5 and 1 < at < len(word) - 1 and head[-1].isalpha():
            yield f"{head}-{letter}{tail}"
        if len(word) > 4:
            yield from (head + letter + key + tail for key in _NEIGHBOURS.get(letter, ""))
