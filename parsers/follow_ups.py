"""What a short request would mean after another. The dialogue, which knows what came before, decides."""

from dataclasses import replace
from itertools import pairwise

from interrolang.methods.english import FUNCTION_WORDS
from interrolang.parsing import AGAIN, Reading
from interrolang.query import filters as f
from interrolang.query.queries import Query

from .numbers import read_number
from .requests import Request

_NARROWING = {"only", "just", "narrow", "keep", "restrict", "filter", "limit", "exclude", "drop"}
_GOING_ON = {"and", "about", "same", "now", "also"}
_ASKING = {"what", "what's", "whats", "which", "how", "why", "where", "is", "are", "does", "show", "list", "give"}
_LONGEST_FRAGMENT = 7
_FILLERS = FUNCTION_WORDS | {"ok", "okay", "please", "what's", "whats", "that's", "exactly", "actually", "really"}
# A request in no other words than these says nothing of the whole dataset, and so is about the focus.
_BARE = {
    "count": {"many", "total", "count", "left", "leave", "altogether"},
    "labels": {"label", "labels", "answer", "answers", "right", "real", "true", "actual", "correct", "gold", "truth"},
}


def with_follow_up_readings(reading: Reading, request: Request) -> Reading:
    """For an utterance that holds one request."""
    (query,), words = reading.queries, [word for word, _ in request.words if word[0].isalnum()]
    step, tags = query.steps[0], {span.tag for span in request.spans}
    if step.operation == AGAIN:
        return replace(
            reading,
            narrows=bool(_NARROWING.intersection(words)) and "instead" not in words,
            bare_number=_bare_number(request),
            has_count=bool(tags & {"n", "top", "single"}),
            goes_on=bool(_GOING_ON.intersection(words[:2])),
        )
    if tags & {"all", "nth", "edit"}:
        return reading
    if query.filter not in (None, f.Previous()):
        return replace(reading, narrows=("the", "ones") in pairwise(words) and "instead" not in words)
    if step.operation in _BARE and query.filter is None and set(words) <= _FILLERS | _BARE[step.operation]:
        is_bare_plural = step.operation == "labels" and set(words) <= _FILLERS | {"labels"}
        pointer = f.Previous(plural=step.operation == "count" or not {"labels", "answers"}.isdisjoint(words))
        return reading if is_bare_plural else replace(reading, given_focus=(Query(pointer, (step,)),))
    if not words or len(words) > _LONGEST_FRAGMENT or words[0] in _ASKING:
        return reading
    only_one = words[0] in ("only", "just") and words[-1] == "one" and not {"this", "that"} & {*words}
    return replace(reading, changes=step.arguments or ({"top": 1} if only_one else {}))


def _bare_number(request: Request) -> int | None:
    if [span.tag for span in request.spans] != ["id"]:
        return None
    before = next((word for (word, _), (_, tag) in pairwise(request.words) if tag == "id"), "and")
    number = read_number(request.spans[0].mended)
    return number if isinstance(number, int) and before in FUNCTION_WORDS | {"try", "meant", "say"} else None
