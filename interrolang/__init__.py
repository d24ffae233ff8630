"""Question any text classifier in plain language."""

import pkgutil
from typing import TYPE_CHECKING

# In a checkout, this finds the operations, parsers, prompts and data of the installed package.
__path__ = pkgutil.extend_path(__path__, __name__)

from interrolang.errors import InterroLangError

if TYPE_CHECKING:
    from interrolang.agent import Agent

__all__ = ["Agent", "InterroLangError"]


def __getattr__(name: str) -> "type[Agent]":
    if name != "Agent":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from interrolang.agent import Agent

    return Agent
