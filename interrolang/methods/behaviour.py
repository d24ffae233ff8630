"""The edits of behavioural tests (after Ribeiro et al. 2020). Each gives no changes where it does not apply."""

import random
import re
from collections.abc import Callable

from interrolang.blocks import Change
from interrolang.methods.changes import replacement
from interrolang.methods.english import is_content_word
from interrolang.methods.typos import typos_of
from interrolang.words import Texts, Word, plain_form, split_words

Editor = Callable[[Texts, random.Random], list[Change]]

# None of these is also a common word, so they can be found in lower-cased data.
_NAMES_BY_GENDER = [
    """john james robert michael david richard thomas daniel paul george peter steven kevin brian tom sam adam eric
    martin henry charles andrew jason ryan mohammed ahmed carlos jose jamal raj hiroshi ivan kwame""".split(),
    """mary jennifer linda elizabeth susan sarah karen lisa nancy emily anna laura julia jane kate emma alice helen
    rachel nicole maria fatima aisha priya mei yuki olga amara sofia""".split(),
]
_PEERS = {name: names for names in _NAMES_BY_GENDER for name in names}
_GENDERED = """he/she him/her his/her himself/herself he's/she's he'll/she'll he'd/she'd man/woman men/women
    man's/woman's boy/girl boys/girls father/mother dad/mom son/daughter sons/daughters brother/sister brothers/sisters
    husband/wife boyfriend/girlfriend uncle/aunt nephew/niece king/queen male/female gentleman/lady gentlemen/ladies
    mr/ms grandfather/grandmother""".split()
_OTHER_GENDER = {one: other for pair in _GENDERED for one, other in (pair.split("/"), pair.split("/")[::-1])}
_OTHER_GENDER |= {"hers": "his", "mrs": "mr", "mum": "dad"}


def with_typo(texts: Texts, chance: random.Random) -> list[Change]:
    words = [word for word in split_words(texts) if word.text.isalpha() and 3 < len(word.text) < 30]
    if not words:
        return []
    word = chance.choice(words)
    return [Change(word.field, word.start, word.end, chance.choice(typos_of(word.text, ())))]


def in_other_case(texts: Texts, chance: random.Random) -> list[Change]:
    changed = [text.lower() if text.isupper() else text.upper() for text in texts]
    return [Change(field, 0, len(texts[field]), new) for field, new in enumerate(changed) if new != texts[field]]


def with_other_names(texts: Texts, chance: random.Random) -> list[Change]:
    named = [(word, name) for word in split_words(texts) if (name := re.split("['’]", word.text)[0].lower()) in _PEERS]
    present = list(dict.fromkeys(name for _, name in named))
    new: dict[str, str] = {}
    for name in present:
        new[name] = chance.choice([peer for peer in _PEERS[name] if peer not in (*present, *new.values())] or [name])
    return [
        replacement(Word(w.text[: len(name)], w.field, w.start, w.start + len(name)), new[name]) for w, name in named
    ]


def with_other_gender(texts: Texts, chance: random.Random) -> list[Change]:
    words, changes = split_words(texts), []
    for word, after in zip(words, [*words[1:], None], strict=False):
        key = plain_form(word.text)
        if key in _OTHER_GENDER:
            owns = after is not None and not after.is_mark and (is_content_word(after.text) or after.text == "own")
            by_role = {"her": "his" if owns else "him", "his": "her" if after and not after.is_mark else "hers"}
            changes.append(replacement(word, by_role.get(key, _OTHER_GENDER[key])))
    return changes


def scrambled(texts: Texts, chance: random.Random) -> list[Change]:
    changes = []
    for field, text in enumerate(texts):
        words = text.split()
        if len(set(words)) > 3:
            while (shuffled := chance.sample(words, len(words))) == words:
                pass
            changes.append(Change(field, 0, len(text), " ".join(shuffled)))
    return changes
