"""Cuts an utterance into the units that get tags, and marks those that name something loaded."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntEnum

import regex

from interrolang.words import fold, plain_form

from ..numbers import CARDINALS, NUMBER_WORDS, read_number
from .spelling import Speller

_QUOTE = (
    r"\"(?P<q>[^\"]+)\"|[“„](?P<q>[^“”]+)[”“]|«(?P<q>[^»]+)»|`(?P<q>[^`]+)`"
    r"|(?<![\w'])['‘](?P<q>\S(?:[^'‘’]|(?<=\w)['’](?=\w)){0,2000}?)['’](?!\w)"
)
_NUMBER = r"(?<![\d,])\d,\d{3}(?![\d,])|(?<![\w.])\.\d+|\d+\.\d+|\d+(?:st|nd|rd|th)\b|\d+"
_NUMBER_WORD = "(?i:" + "|".join(sorted(CARDINALS, key=len, reverse=True)) + r")\b"
_TENS_AND_ONES = rf"\b(?i:twen|thir|for|fif|six|seven|eigh|nine)ty[ -]{_NUMBER_WORD}"
_HUNDREDS = rf"\b(?:{_NUMBER_WORD} |[Aa] )?(?i:hundred)\b(?:(?: and)? (?:{_TENS_AND_ONES}|{_NUMBER_WORD}))?"
_UNIT = regex.compile(
    rf"{_QUOTE}|(?P<n>{_NUMBER})|(?P<w>{_HUNDREDS}|{_TENS_AND_ONES})|\p{{L}}\d\b|[\p{{L}}\p{{M}}]+(?:['’]\p{{L}}+)?|[<>!]=|\.\.+|[^\s_]"
)
_HEAD, _TAIL = 60, 40
_LONGEST_SHOWN = 24


class Hint(IntEnum):
    NONE = 0
    NUMBER = 1
    CLASS = 2
    COLUMN = 3
    QUOTE = 4
    VALUE = 5


@dataclass(frozen=True)
class Unit:
    start: int
    end: int
    shown: str
    """What the encoder reads."""
    hint: Hint = Hint.NONE
    value: str | None = None
    """The class, column or value that it names, or what is inside its quotes."""


def cut_units(
    utterance: str, classes: Iterable[str], columns: Iterable[str], values: Iterable[str], speller: Speller
) -> list[Unit]:
    names = {_key(name): (Hint.VALUE, name) for name in values}
    names |= {_key(name): (Hint.COLUMN, name) for name in columns}
    names |= {_key(name): (Hint.CLASS, name) for name in classes if not name.isdigit()}
    name_words = sorted({word for key in names for word in key.split()})
    matches = list(_UNIT.finditer(utterance))
    if len(matches) > _HEAD + _TAIL:
        # Only a pasted text is this long, and the request stands before or after it.
        matches = matches[:_HEAD] + matches[-_TAIL:]
    units = []
    for match in matches:
        if inside := match["q"]:
            hint, value = names.get(_key(inside), (Hint.QUOTE, inside))
            shown = inside.lower()[:_LONGEST_SHOWN] if len(inside.split()) <= 3 else "a long sentence here"
            units.append(Unit(*match.span(), f'" {shown} "', hint, value))
        elif match["w"]:
            units.append(Unit(*match.span(), str(read_number(match["w"])), Hint.NUMBER))
        else:
            shown = speller.mend(plain_form(match[0])[:_LONGEST_SHOWN], name_words)
            units.append(Unit(*match.span(), shown, Hint.NUMBER if match["n"] or shown in NUMBER_WORDS else Hint.NONE))
    return _with_names(units, names)


def _key(name: str) -> str:
    return " ".join(regex.findall(r"\p{L}\d\b|[\p{L}\p{M}]+|\d+", fold(name))) or name


def _plurals(name: str) -> tuple[str, str]:
    return f"{name}s", regex.sub(r"(?<=[^aeiou])y$", "ies", regex.sub(r"(?<=s|x|ch|sh)$", "es", name))


def _with_names(units: list[Unit], names: dict[str, tuple[Hint, str]]) -> list[Unit]:
    """Joins the words of each name into one unit, the longest name first."""
    forms = {**{key.replace(" ", ""): name for key, name in names.items()}, **names}
    forms = {**{plural: name for key, name in forms.items() for plural in _plurals(key)}, **forms}
    longest = 2 * max((len(key.split()) for key in names), default=0) + 1
    joined, position = [], 0
    while position < len(units):
        unit, size = units[position], 1
        for length in range(min(longest, len(units) - position), 0, -1):
            run = units[position : position + length]
            key = " ".join(part.shown for part in run if part.shown not in "-/.&()")
            if key in forms and run[0].shown[0].isalnum() and run[-1].shown[-1].isalnum():
                hint, value = forms[key]
                unit, size = replace(unit, end=run[-1].end, shown=key, hint=hint, value=value), length
                break
        joined.append(unit)
        position += size
    return joined
