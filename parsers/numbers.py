"""Numbers as people type them."""

import re

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
).split()
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()
_VALUES = {
    **{word: value for value, word in enumerate(_SMALL)},
    **{word: 20 + 10 * index for index, word in enumerate(_TENS)},
    **{word: value for value, word in enumerate(_ORDINALS, 1)},
    "dozen": 12,
    "couple": 2,
    "pair": 2,
    "single": 1,
    "former": 1,
    "latter": 2,
}
_SCALES = {"hundred": 100, "thousand": 1000}
CARDINALS = (*_SMALL, *_TENS)
NUMBER_WORDS = frozenset([*CARDINALS, *_ORDINALS, *_SCALES])


def read_number(said: str) -> float | None:
    said = said.lower()
    if digits := re.search(r"[0-9]{0,20}\.[0-9]{1,20}|[0-9]{1,20}", said.replace(",", "")):
        return float(digits[0]) if "." in digits[0] else int(digits[0])
    words = re.findall(r"[a-z]+", said)
    if "half" in words:
        return 6 if "dozen" in words else 0.5
    if not any(word in _VALUES or word in _SCALES for word in words):
        return 1 if words in (["a"], ["an"], ["another"]) else None
    total = part = 0
    for word in words:
        if word in _SCALES:
            part = max(part, 1) * _SCALES[word]
            total, part = (total + part, 0) if word == "thousand" else (total, part)
        else:
            part += _VALUES.get(word, 0)
    return total + part


def numbers_in(text: str) -> list[float]:
    word = rf"(?:{'|'.join(sorted(NUMBER_WORDS))})\b"
    runs = re.findall(rf"(?<![\d.])[0-9]*\.[0-9]+|[0-9]+|\b{word}(?:[ -]{word})*", text.lower())
    return [number for run in runs if (number := read_number(run)) is not None]


def read_place(said: str) -> int | None:
    """A place in a list, from 1; -1 for the last."""
    words = said.lower().split()
    if {"last", "final", "bottom"} & set(words):
        return -1
    place = 1 if "top" in words else read_number(words[0])
    return int(place) if place else None


def spell_number(number: int) -> str:
    """Up to 999."""
    if number < 20:
        return _SMALL[number]
    if number < 100:
        return _TENS[number // 10 - 2] + (f" {_SMALL[number % 10]}" if number % 10 else "")
    return f"{_SMALL[number // 100]} hundred" + (f" and {spell_number(number % 100)}" if number % 100 else "")
