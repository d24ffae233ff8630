"""The English grammar that edits and keywords need. None of it is about any one task."""

import re

FUNCTION_WORDS = frozenset(
    """a about above after again against all also am an and any are as at be because been before being below
    between both but by ca can could d did do does doing down during each either few for from further had has have
    having he her here hers herself him himself his how i if in into is it its itself just ll m may me might more most
    much must my myself n't neither no nor not now of off on once one only onto or other our ours ourselves out over
    own re s same shall she should so some such t than that the their theirs them themselves then there these they
    this those though through to too under until up upon us ve very was we were what when where whether which while
    who whom whose why will with wo would yet you your yours yourself""".split()
)

AUXILIARIES = frozenset({"is", "are", "was", "were", "am", "will", "would", "could", "should"})

_CONTRACTED = ("is", "are", "was", "were", "do", "does", "did", "has", "have", "had", "could", "would", "should")
NEGATIONS = {
    "not": "",
    "n't": "",
    "never": "always",
    "can't": "can",
    "cannot": "can",
    "won't": "will",
    **{f"{verb}n't": verb for verb in _CONTRACTED},
}
"""Each negation, and what stands in its place when it is taken away."""


def is_content_word(word: str) -> bool:
    word = word.lower().replace("’", "'")
    return len(word) > 1 and word.partition("'")[0] not in FUNCTION_WORDS and not word.endswith("n't")


def takes_an(word: str) -> bool:
    return bool(re.match(r"(?!eu|one|once|uni[^nm]|u[^aeioun][aeiou])[aeiou]|hour|honest|hono", word.lower()))
