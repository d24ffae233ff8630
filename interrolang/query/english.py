"""Filters in plain English, so that every answer can say which texts it is about."""

from interrolang.phrasing import counted, listing, quoted
from interrolang.query import filters as f

_COMPARATORS = {"<": "under", "<=": "at most", "=": "exactly", ">=": "at least", ">": "over"}
_EXTREMES = {
    ("lowest", "words"): "shortest",
    ("highest", "words"): "longest",
    ("lowest", "confidence"): "least confidently predicted",
    ("highest", "confidence"): "most confidently predicted",
}


def subject(filter: f.Filter | None) -> str:
    """A noun phrase for what the filter selects."""
    match filter:
        case None | f.Split("test"):
            return "the whole dataset"
        case f.Ids(ids):
            return _ids(ids)
        case f.OwnText(texts):
            return f"the text {' / '.join(quoted(text, 50) for text in texts)}"
        case f.Previous():
            return "the texts in focus"
        case f.Or(parts):
            return listing(map(subject, parts), "plus")
    parts = f.conjuncts(filter)
    noun = "training text" if f.Split("train") in parts else "text"
    picks = [part for part in parts if isinstance(part, f.Random | f.Extreme)]
    conditions = [_condition(part) for part in parts if part not in picks and not isinstance(part, f.Split)]
    phrase = f"the {noun}s"
    for position, pick in enumerate(picks):
        phrase = _picked(pick, noun) + (f" of {phrase}" if position else "")
    return f"{phrase} {listing(conditions)}".strip()


def _ids(ids: tuple[f.RowId | f.IdRange, ...]) -> str:
    parts = [f"{id.first} to {id.last}" if isinstance(id, f.IdRange) else id for id in ids]
    several = len(ids) > 1 or isinstance(ids[0], f.IdRange)
    return f"{'ids' if several else 'id'} {listing(parts, most=8)}"


def _picked(pick: f.Random | f.Extreme, noun: str) -> str:
    if isinstance(pick, f.Random):
        return counted(pick.count, f"random {noun}")
    extreme = f"{_EXTREMES[pick.end, pick.measure]} {noun}"
    return f"the {extreme if pick.count == 1 else counted(pick.count, extreme)}"


def _condition(filter: f.Filter) -> str:
    match filter:
        case f.Contains(phrase):
            return f"containing {quoted(phrase)}"
        case f.HasClass(source, name):
            return f"{'labelled' if source == 'label' else 'predicted as'} {name}"
        case f.Outcome(correct):
            return f"predicted {'correctly' if correct else 'wrongly'}"
        case f.Comparison("words", comparator, value):
            return f"having {_COMPARATORS[comparator]} {value:g} words"
        case f.Comparison(_, comparator, value):
            return f"having a confidence of {_COMPARATORS[comparator]} {value * 100:g}%"
        case f.Column(name, value):
            return f"having {name} {quoted(value)}"
        case f.Ids(ids):
            return f"having {_ids(ids)}"
        case f.Not(part):
            return f"not {_grouped(part)}"
        case f.And(parts):
            return listing(map(_grouped, parts))
        case f.Or(parts):
            return f"either {listing(map(_grouped, parts), 'or')}"
    return f"among {subject(filter)}"


def _grouped(filter: f.Filter) -> str:
    return f"({_condition(filter)})" if isinstance(filter, f.And | f.Or) else _condition(filter)
