"""From what a user calls a property to the states and labels that a probe learns from."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np
from numpy.typing import NDArray

from interrolang.dataset.rows import Row
from interrolang.dataset.treebank import Sentence, Treebank
from interrolang.errors import NotFoundError
from interrolang.methods.english import is_content_word
from interrolang.operation import Context
from interrolang.phrasing import quoted
from interrolang.progress import each_of
from interrolang.words import find_name, fold, phrase_test, plain_words

from ..sampling import first_holding

_WORDS_SAMPLED, _LEAST_SAMPLED, _LEAST_OF_A_KIND = 16_000, 100, 8
_MOST_SENTENCES, _LONGEST_SENTENCE = 2000, 60
_LABEL = {"label", "labels", "gold label", "class", "classes", "sentiment"}
_TAGS = {
    "upos": {
        "upos",
        "pos",
        "pos tag",
        "pos tags",
        "part of speech",
        "parts of speech",
        "word class",
        "noun or a verb",
        "morphology",
    },
    "deprel": {"deprel", "dependency", "dependency relation", "dependency relations"},
}
_TREES = {"syntax", "grammar", "depth", "distance", "tree", "trees"}
States = NDArray[np.floating]


@dataclass(frozen=True)
class Target:
    name: str
    unit: str
    labels: NDArray[np.str_]
    word_types: Sequence[str]
    groups: Sequence[object]
    """Rows of one group stay on one side of a split."""
    views: Callable[[int], Sequence[States]]
    """A layer's states. A probe reads the first view, and an eraser clears all."""


def names_trees(said: str | None) -> bool:
    return bool(_TREES & set(fold(said or "").split()))


def tag_named(said: str | None, context: Context) -> str | None:
    """A column of the data comes before a tag of the same name."""
    name, banks = fold(said or ""), context.workspace.treebanks
    if find_name(name, context.workspace.data.other_columns):
        return None
    is_feature = any(name in tags for bank in banks[:1] for sentence in bank.sentences for tags in sentence.tags)
    by_default = "upos" if said is None and banks and not context.workspace.data.test else None
    return next((tag for tag, names in _TAGS.items() if name in names), name if is_feature else by_default)


def read_sentences(treebank: Treebank, context: Context) -> list[tuple[Sentence, States]]:
    fitting = [sentence for sentence in treebank.sentences if len(sentence.words) <= _LONGEST_SENTENCE]
    sample = random.Random(0).sample(fitting, min(len(fitting), _MOST_SENTENCES))
    states = context.workspace.hidden_states.of_words([tuple(sentence.words) for sentence in sample])
    read = [(sentence, own) for sentence, own in zip(sample, states, strict=True) if own is not None]
    if len(read) < 2 * _LEAST_OF_A_KIND:
        raise NotFoundError(
            f"A probe needs at least {2 * _LEAST_OF_A_KIND} sentences, and {treebank.name} has {len(read)}."
        )
    return read


def tag_target(tag: str, context: Context) -> Target:
    read = read_sentences(context.workspace.require_treebank(), context)
    words = [(sentence, at) for sentence, _ in read for at in range(len(sentence.words))]
    has_tag = np.array([tag in sentence.tags[at] for sentence, at in words])
    words = [pair for pair, kept in zip(words, has_tag, strict=True) if kept]
    name = {"upos": "the part of speech", "deprel": "the dependency relation"}.get(tag, f"the tag {tag}")
    return Target(
        name,
        "word",
        _varied([sentence.tags[at][tag] for sentence, at in words], name),
        [sentence.words[at] for sentence, at in words],
        [tuple(sentence.words) for sentence, _ in words],
        lambda layer: [np.concatenate([states[layer] for _, states in read])[has_tag]],
    )


def text_target(said: str | None, context: Context) -> Target:
    name, labelled = _labelled(
        fold(said or ("label" if context.workspace.data.has_gold else "length")).removeprefix("the "), context
    )
    rows = first_holding(labelled, _WORDS_SAMPLED, _LEAST_SAMPLED)
    labels = _varied([labelled[row] for row in rows], name)
    pooled = context.workspace.hidden_states.of_texts([row.texts for row in rows])
    first_words = [next(filter(is_content_word, plain_words(row.texts)), "").lower() for row in rows]
    return Target(
        name,
        "text",
        labels,
        first_words,
        [row.texts for row in rows],
        lambda at: [pooled.mean[at], pooled.first[at]],
    )


def _labelled(said: str, context: Context) -> tuple[str, dict[Row, str]]:
    """In a seeded order."""
    rows = random.Random(0).sample(context.rows, len(context.rows))
    if column := find_name(said, context.workspace.data.other_columns):
        return f"the column {column}", {
            row: value for row in rows if (value := row.others.get(column, "").strip().casefold())
        }
    if said in _LABEL:
        context.workspace.require_gold()
        return "the gold label", {row: row.gold for row in rows if row.gold}
    if "length" in said.split():
        lengths = {row: len(plain_words(row.texts)) for row in each_of(rows, "Counting words")}
        middle = median(lengths.values())
        return f"whether a text has over {middle:g} words", {
            row: str(length > middle) for row, length in lengths.items()
        }
    holds = phrase_test(said)
    holding = {row: any(map(holds, row.texts)) for row in each_of(rows, "Searching the texts")}
    # As many texts without the word, or always saying no would score well.
    pairs = zip(*([row for row in rows if holding[row] == side] for side in (True, False)), strict=False)
    return f"whether a text holds {quoted(said)}", {row: str(holding[row]) for pair in pairs for row in pair}


def _varied(labels: Sequence[str], name: str) -> NDArray[np.str_]:
    if sum(count >= _LEAST_OF_A_KIND for count in Counter(labels).values()) < 2:
        raise NotFoundError(
            f"To probe for {name}, I need at least {_LEAST_OF_A_KIND} examples of two kinds. A target can be label,"
            " length, a column, a frequent word, or with a treebank a tag such as pos."
        )
    return np.array(labels)
