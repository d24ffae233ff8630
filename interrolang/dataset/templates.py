"""The user's own behavioural tests: texts with choices such as {good|great}, and the labels that they should get."""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from math import prod

from interrolang import limits
from interrolang.dataset.rows import Row, Template
from interrolang.errors import SetupError
from interrolang.phrasing import quoted
from interrolang.words import Texts

_CHOICE = re.compile(r"\{([^{}]*)\}")


def expand_templates(rows: Sequence[Row], file: str) -> list[Template]:
    for row in rows:
        where = f"The template {quoted(' '.join(row.texts))} in {file}"
        if row.gold is None:
            raise SetupError(f"{where} has no expected class. Give it in a column named label.")
        if any(set("{}") & set(_CHOICE.sub("", text)) for text in row.texts):
            raise SetupError(f"{where} has a brace without its partner.")
        if lone := [choice for choice in _choices(row.texts) if "|" not in choice]:
            raise SetupError(f"{where} has {{{lone[0]}}}, which offers no choice. Write it as {{good|great}}.")
    if sum(prod(choice.count("|") + 1 for choice in _choices(row.texts)) for row in rows) > limits.TEMPLATE_CASES:
        raise SetupError(f"The templates in {file} make more than the limit of {limits.TEMPLATE_CASES:,} texts.")
    return [Template(row.texts, str(row.gold), list(dict.fromkeys(_cases(row.texts)))) for row in rows]


def _choices(texts: Texts) -> list[str]:
    """A choice that is written twice in a template is made once."""
    return list(dict.fromkeys(choice for text in texts for choice in _CHOICE.findall(text)))


def _cases(texts: Texts) -> Iterator[Texts]:
    choices, pieces = _choices(texts), [_CHOICE.split(text) for text in texts]
    for made in product(*(choice.split("|") for choice in choices)):
        chosen = dict(zip(choices, made, strict=True))
        filled = ("".join(chosen[part] if at % 2 else part for at, part in enumerate(parts)) for parts in pieces)
        yield tuple(re.sub(" +", " ", text).strip() for text in filled)
