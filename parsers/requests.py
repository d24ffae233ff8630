"""A request as tagged words, from which a query is composed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Span:
    tag: str
    said: str
    """As typed, without its quotes."""
    mended: str
    name: str | None
    """The loaded class, column or value that it names."""


@dataclass(frozen=True)
class Request:
    operations: list[tuple[str, float]]
    """With their probabilities, the likeliest first."""
    spans: list[Span]
    words: list[tuple[str, str]]
    """Each unit as the encoder read it, with its tag."""
    untagged: list[Span]
    """Numbers, quotations and class names that got no tag."""

    @property
    def operation(self) -> str:
        return self.operations[0][0]
