"""What counts as a word, with its place in the original string."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import regex

Texts = tuple[str, ...]
"""One input of the classifier: a text, or a pair."""

Span = tuple[int, int]

# These scripts put no spaces between words, so each character stands alone.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_LETTER = rf"[\w--[{_UNSPACED}]]"
_WORD = (
    rf"(?:\p{{Lu}}\.){{2,}}|(?=[\p{{L}}\p{{N}}_]){_LETTER}+"
    rf"(?:(?:['’\-]|(?<=\d)[.,:](?=\d)){_LETTER}+)*|[{_UNSPACED}]"
)
_WORDS = regex.compile(_WORD, regex.V1)
_WORDS_AND_MARKS = regex.compile(rf"(?P<word>{_WORD})|\.{{2,}}|-{{2,}}|(?=\S)\X", regex.V1)
_JOINERS = regex.compile(r"['.,:-]")
_ADDRESS = regex.compile(r"(?<!\w)@\w+|https?://\S+|\bURL\b|&[a-z]{2,6};")
_SENTENCE_END = regex.compile(r"[.!?…。！？]+")


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    field: int
    start: int
    end: int
    is_mark: bool = False
    """Punctuation, a symbol or an emoji."""

    def starts_within(self, spans: Sequence[Span]) -> bool:
        start, end = spans[self.field]
        return start <= self.start < end


def split_words(texts: Texts) -> list[Word]:
    """Every word and mark, in order."""
    return [
        Word(match[0], field, match.start(), match.end(), match["word"] is None)
        for field, text in enumerate(texts)
        for match in _WORDS_AND_MARKS.finditer(text)
    ]


def standing_alone(phrase: str, fields: int) -> Texts:
    """An input that holds only this phrase: in a pair, as the second text."""
    return (*[" "] * (fields - 1), phrase)


def as_inputs(texts: Iterable[Texts]) -> list[str | Texts]:
    """As tokenizers and functions take them: a string, or a pair."""
    return [text[0] if len(text) == 1 else text for text in texts]


def plain_words(texts: Texts) -> list[str]:
    """The words without the marks."""
    return [word for text in texts for word in _WORDS.findall(text)]


def plain_form(word: str) -> str:
    return word.lower().replace("’", "'")


def searchable_words(words: Iterable[str], parts: bool = True) -> set[str]:
    """In their plain form. With `parts`, also what else a search finds in them, such as "well" in "well-made"."""
    whole = set(map(plain_form, words))
    return whole.union(*(_JOINERS.split(word) for word in whole if parts and not word.isalnum()))


def without_addresses(texts: Texts) -> Texts:
    """With spaces in place of @names, links and HTML entities, which are no part of the language."""
    return tuple(_ADDRESS.sub(lambda match: " " * len(match[0]), text) for text in texts)


def outside_addresses(texts: Texts, words: Iterable[Word]) -> list[Word]:
    blanked = without_addresses(texts)
    return [word for word in words if blanked[word.field][word.start] != " "]


def split_sentences(words: Sequence[Word]) -> list[list[int]]:
    """The positions in `words`, grouped by sentence."""
    sentences: list[list[int]] = []
    ended = True
    for position, word in enumerate(words):
        if not position or word.field != words[position - 1].field or (ended and not word.is_mark):
            sentences.append([])
            ended = False
        sentences[-1].append(position)
        ended = ended or bool(_SENTENCE_END.fullmatch(word.text))
    return sentences


def phrase_pattern(phrase: str) -> regex.Pattern[str]:
    """Matches the phrase as whole words, in any letter case and with either apostrophe."""
    parts = [regex.sub("['’]", "['’]", regex.escape(part)) for part in phrase.split()]
    boundary = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))"
    return regex.compile(boundary + r"\s+".join(parts) + boundary, regex.V1 | regex.IGNORECASE)


def phrase_test(phrase: str) -> Callable[[str], bool]:
    """Whether a text holds the phrase. Most texts are ruled out without the slower pattern."""
    pattern = phrase_pattern(phrase)
    # The pattern takes the Turkish dotted and dotless letters for an i, and casefold does not.
    part = max(regex.findall("[a-hj-z0-9]*", phrase.lower()), key=len)
    return lambda text: part in text.casefold() and pattern.search(text) is not None


def fold(name: str) -> str:
    """The form in which `Card_Arrival` and `card arrival` are the same name."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").replace("-", " ").split())


def find_name(said: str, names: Iterable[str]) -> str | None:
    """The one name that `said` spells, exactly or after folding."""
    matches = [name for name in names if name == said or fold(name) == fold(said)]
    if said in matches:
        return said
    return matches[0] if len(matches) == 1 else None
