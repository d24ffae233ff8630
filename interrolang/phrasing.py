"""Numbers, lists and quotations as they read in a sentence."""

from collections.abc import Iterable


def percent(fraction: float) -> str:
    """Never rounds to a certainty that is not there."""
    if 0.999 < fraction < 1:
        return ">99.9%"
    if 0 < fraction < 0.001:
        return "<0.1%"
    return f"{fraction:.1%}".replace(".0%", "%")


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listing(items: Iterable[object], joiner: str = "and", most: int = 12) -> str:
    parts = [str(item) for item in items]
    if len(parts) > most:
        parts = [*parts[: most - 1], f"{len(parts) - most + 1:,} more"]
    if len(parts) < 2:
        return "".join(parts)
    return f"{', '.join(parts[:-1])} {joiner} {parts[-1]}"


def shorten(text: str, length: int = 160) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def quoted(text: str, length: int = 80) -> str:
    return f"“{shorten(text, length)}”"


def capitalised(sentence: str) -> str:
    return sentence[:1].upper() + sentence[1:]
