"""The System Usability Scale, by John Brooke (1996), © Digital Equipment Corporation 1986. It is free with credit."""

from collections.abc import Sequence

SUS_STATEMENTS = (
    "I think that I would like to use this system frequently.",
    "I found the system unnecessarily complex.",
    "I thought the system was easy to use.",
    "I think that I would need the support of a technical person to be able to use this system.",
    "I found the various functions in this system were well integrated.",
    "I thought there was too much inconsistency in this system.",
    "I would imagine that most people would learn to use this system very quickly.",
    "I found the system very cumbersome to use.",
    "I felt very confident using the system.",
    "I needed to learn a lot of things before I could get going with this system.",
)


def sus_score(points: Sequence[float]) -> float:
    """From 0 to 100. Every second statement is a complaint."""
    return 2.5 * sum(5 - point if at % 2 else point - 1 for at, point in enumerate(points))
