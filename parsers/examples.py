"""Expands the notation of prompts/README.md into tagged utterances."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import resources

from .numbers import spell_number

_CHOICE = re.compile(r"\(([^()]*\|[^()]*)\)")
_PHRASE = re.compile(r"\{(\w+)\}")
_MARKUP = re.compile(r"\[([\w=]+): ([^\]]*)\]|«(\w+)» ?")
_QUOTES = ['""'] * 6 + ["''", "''", "“”"]
_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
# A search word can happen to be a column's value too, and a value can be missing from the data.
_KNOWN_AS_VALUE = {"known_value": 1, "value": 0.6, "word": 0.08}
# These are also words of ordinary requests, as in "false positives" or "I have a question".
_EVERYDAY_CLASSES = [["negative", "positive"], ["negative", "positive"], ["true", "false", "yes", "no", "question"]]
_TERSE = 3
_NOT_JOINED = ("_", "smalltalk")

OFF_TOPIC = "_off_topic"
WHICH_WORDS = "_which_words"
"""Word importance with no scope."""
PASTED = "_pasted"
"""A text with no question."""


@dataclass
class Example:
    text: str = ""
    tags: list[tuple[int, int, str]] = field(default_factory=list)
    requests: list[tuple[int, str]] = field(default_factory=list)
    """Where each request starts, and its operation."""
    classes: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)


@cache
def read_lines(folder: str) -> dict[str, list[str]]:
    files = sorted(resources.files("interrolang.prompts").joinpath(folder).iterdir(), key=lambda file: file.name)
    texts = {file.name.removesuffix(".txt"): file.read_text(encoding="utf-8") for file in files}
    return {
        name: [line for line in text.splitlines() if line.strip() and not line.startswith("# ")]
        for name, text in texts.items()
    }


class ExampleMaker:
    def __init__(self, seed: int, sloppy: bool = True, classes: Sequence[str] = ()) -> None:
        self._classes = list(classes)
        self._chance = random.Random(seed)
        self._sloppy = sloppy
        self._phrases = read_lines("phrases")
        self._shorthand = dict(line.split(" ", 1) for line in self._phrases["shorthand"])
        self._templates = read_lines("utterances")
        self._weights = {name: len(lines) ** 0.85 for name, lines in self._templates.items()}
        self._joinable = {name: weight for name, weight in self._weights.items() if not name.startswith(_NOT_JOINED)}

    def make(self, operation: str | None = None) -> Example:
        chance = self._chance
        some_classes = chance.sample(self._phrases["classname"], chance.choice([2, 2, 3, 4, 8]))
        example = Example(
            classes=self._classes or chance.choice([*_EVERYDAY_CLASSES, *[some_classes] * 9]),
            columns=chance.sample(self._phrases["columnname"], 2),
            values=chance.sample([*self._phrases["value"], *self._phrases["word"]], 12),
        )
        source = self._expand(self._template(operation) if operation else self._turn(), example)
        self._read_markup(re.sub(r" +([,.?!:;])(?![\d.])", r"\1", " ".join(source.split())), example)
        if chance.random() < 0.06:
            # A class or column that is not loaded must still be tagged, so that the answer can say so.
            example.classes, example.columns = [], []
        return example

    def terse(self) -> list[Example]:
        """One example of each line that is only a few words, which a sample would mostly miss."""
        examples = []
        for operation, lines in self._templates.items():
            for line in (line for line in lines if "{" not in line and "@" not in line):
                example = Example(classes=self._classes)
                self._read_markup(" ".join(self._expand(f"«{operation}» {line}", example).split()), example)
                examples.append(example)
        return [example for example in examples if len(example.text.split()) <= _TERSE]

    def _turn(self) -> str:
        chance = self._chance
        kind = chance.random()
        if kind < 0.035:
            return f"«{PASTED}» [text: {{sentence}}]"
        if kind < 0.09:
            first, second = (self._template(self._pick(self._joinable)) for _ in range(2))
            first = first.rstrip("?.")
            if chance.random() < 0.07 and first.split()[0] != second.split()[0]:
                return f"{first}{chance.choice('?.')} {second}"
            return first + " " + second.replace("» ", "» {joiner} ", 1)
        operation = self._pick(self._weights)
        turn = self._template(operation)
        if not operation.startswith("_") and chance.random() < 0.06:
            turn = self._said_twice(turn, operation)
        if operation not in ("smalltalk", "_yes", "_no"):
            turn = turn.replace("» ", "» {opening} ", 1) if chance.random() < 0.12 else turn
            turn = turn.rstrip("?.") + " {ending}" if chance.random() < 0.08 else turn
        return turn.rstrip("?.") + chance.choice(["", "", "?", ".", "!"]) if chance.random() < 0.4 else turn

    def _said_twice(self, turn: str, operation: str) -> str:
        """Two sentences are often one request."""
        plain = [line for line in self._templates[operation] if not re.search(r"\[|\{(?!model)", line)]
        if plain and self._chance.random() < 0.5:
            return f"{turn.rstrip('?.')}{self._chance.choice('?.,')} {self._chance.choice(plain)}"
        return turn.replace("» ", "» {context} ", 1)

    def _pick(self, weights: dict[str, float]) -> str:
        return self._chance.choices(list(weights), list(weights.values()))[0]

    def _template(self, operation: str) -> str:
        line = self._chance.choice(self._templates[operation])
        return re.sub(r"@(\w+)", r"«\1»", line) if operation == "_combined" else f"«{operation}» {line}"

    def _expand(self, template: str, example: Example) -> str:
        chosen = _CHOICE.sub(lambda match: self._chance.choice(match[1].split("|")), template)
        return _PHRASE.sub(lambda match: self._phrase(match[1], example), chosen)

    def _phrase(self, name: str, example: Example) -> str:
        chance = self._chance
        if name in ("number", "small"):
            number = chance.choice([1, 2, 3, 3, 5, 5, 10, chance.randint(1, 20)])
            number = number if name == "small" else int(10 ** chance.uniform(0, 3.8)) - 1
            spelled = number < 1000 and chance.random() < (0.35 if name == "small" else 0.08)
            return spell_number(number).replace("y ", chance.choice(["y ", "y-"])) if spelled else str(number)
        if name in ("classname", "columnname"):
            return self._in_quotes(chance.choice(example.classes if name == "classname" else example.columns), 0.12)
        line = chance.choice(self._phrases["value" if name == "known_value" else name])
        if chance.random() < _KNOWN_AS_VALUE.get(name, 0):
            example.values.append(line)
        if name in ("word", "sentence"):
            return self._in_quotes(line, 0.55)
        return self._expand(line, example)

    def _in_quotes(self, text: str, share: float) -> str:
        marks = self._chance.choice(_QUOTES)
        return f"{marks[0]}{text}{marks[1]}" if self._chance.random() < share else text

    def _read_markup(self, source: str, example: Example) -> None:
        slips = self._chance.choice([0, 0, 0, 0.05, 0.25]) if self._sloppy else 0
        position = 0
        for match in _MARKUP.finditer(source):
            example.text += self._typed(source[position : match.start()], slips)
            position, start = match.end(), len(example.text)
            if match[3]:
                example.requests.append((start, match[3]))
            else:
                example.text += self._typed(match[2], slips)
                example.tags.append((start, len(example.text), match[1]))
        example.text += self._typed(source[position:], slips)

    def _typed(self, text: str, slips: float) -> str:
        return re.sub(
            r"[A-Za-z']{2,}", lambda word: self._slip(word[0]) if self._chance.random() < slips else word[0], text
        )

    def _slip(self, word: str) -> str:
        chance = self._chance
        short = self._shorthand.get(word.lower())
        if short is not None and chance.random() < 0.7:
            return self._expand(short, Example())
        if len(word) < 3:
            return word
        at = chance.randrange(1, len(word))
        row = next((row for row in _KEY_ROWS if word[at] in row), word[at])
        neighbour = row[min(len(row) - 1, max(0, row.find(word[at]) + chance.choice([-1, 1])))]
        return chance.choice(
            [
                word[:at] + word[at + 1 :],
                word[:at] + word[at] + word[at:],
                word[:at] + neighbour + word[at + 1 :],
                word[: at - 1] + word[at] + word[at - 1] + word[at + 1 :],
                word.replace("'", ""),
                word[:at] + re.sub("[aeiou]", chance.choice("aeiou"), word[at:], count=1),
            ]
        )
