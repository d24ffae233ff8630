"""From an utterance to queries: typed ones as they are, all else through a parser."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from typing import Protocol

from interrolang import limits
from interrolang.catalogue import Language
from interrolang.errors import InterroLangError, QueryError, SetupError
from interrolang.phrasing import listing
from interrolang.query.filters import HasClass, OwnText
from interrolang.query.grammar import NotAQueryError, read_queries
from interrolang.query.queries import Query, Step, Value, queries_source
from interrolang.settings import Settings

# Turns that name no operation. A parser gives them as the only step of a query.
AGAIN = "_again"
MORE = "_more"
YES = "_yes"
NO = "_no"
RESET = "_reset"
ACTS = (AGAIN, MORE, YES, NO, RESET)

SHOW = (Step("show"),)
SMALLTALK = (Query(None, (Step("smalltalk"),)),)
"""What an "ok" is when nothing was asked."""

Queries = tuple[Query, ...]


@dataclass(frozen=True)
class Reading:
    queries: Queries = ()
    """Empty when the utterance was not understood."""
    doubts: tuple[Queries, ...] = ()
    """When the parser is unsure, the readings to offer, `queries` first."""
    unused: tuple[str, ...] = ()
    """Qualifiers that were said and that the queries have no place for."""
    given_focus: Queries = ()
    """What the utterance means instead, when a text is in focus."""
    typed: bool = False
    bare_number: int | None = None
    """In "what about 50?", the number: it is read as an id, but the last request may give it another meaning."""
    narrows: bool = False
    """Whether an elliptical turn's filter adds to the last one, as in "keep only the short ones"."""
    has_count: bool = True
    """If not, "and the shortest?" takes as many texts as the last request did."""
    goes_on: bool = False
    """Whether an elliptical turn starts as "and 12?" does, and so is not about a term that was just defined."""
    changes: Mapping[str, Value] = field(default_factory=dict)
    """The arguments of a fragment such as "only three words", which may amend the last request."""

    @property
    def act(self) -> str | None:
        names = [step.operation for query in self.queries for step in query.steps]
        return names[0] if names and names[0] in ACTS else None


class Parser(Protocol):
    def load(self) -> None:
        """Does ahead of time what the first parse would have to."""

    def parse(self, utterance: str, language: Language) -> Reading: ...


def load_parser(settings: Settings) -> Parser:
    points = entry_points(group="interrolang.parsers")
    if settings.parser not in points.names:
        raise SetupError(f"There is no parser {settings.parser}. There are: {listing(sorted(points.names))}.")
    build: Callable[[Settings], Parser] = points[settings.parser].load()
    return build(settings)


def read_utterance(utterance: str, language: Language, parser: Parser) -> Reading:
    if len(utterance) > limits.UTTERANCE_CHARACTERS:
        raise QueryError(f"That is longer than the limit of {limits.UTTERANCE_CHARACTERS:,} characters.")
    utterance = utterance.encode(errors="replace").decode().strip()
    if not utterance:
        return Reading()
    try:
        queries = read_queries(utterance)
    except NotAQueryError:
        if _looks_typed(utterance, language):
            raise
        return parser.parse(utterance, language)
    try:
        checked = language.check(queries)
    except QueryError:
        # "hello" and "label distribution" fit the grammar by chance.
        if _looks_typed(utterance, language):
            raise
        return parser.parse(utterance, language)
    if not language.classes and not checked[0].steps and isinstance(checked[0].filter, HasClass):
        return parser.parse(utterance, language)
    return Reading(checked, typed=True)


def with_default_step(query: Query) -> Query:
    """When nothing is asked about them, rows are shown and the user's own text is classified."""
    return Query(query.filter, query.steps or ((Step("predict"),) if isinstance(query.filter, OwnText) else SHOW))


def report_reading(utterance: str, language: Language, parser: Parser) -> dict[str, str | None]:
    """What was said, with no dialogue before it."""
    try:
        reading = read_utterance(utterance, language, parser)
    except InterroLangError as error:
        return {"status": "error", "query": None, "text": str(error)}
    if not reading.queries:
        return {"status": "not_understood", "query": None}
    if reading.act == YES:
        return {"status": "ok", "query": queries_source(SMALLTALK)}
    if reading.act and not (reading.act == AGAIN and reading.queries[0].filter):
        return {"status": "clarify", "query": None}
    queries = (with_default_step(Query(query.filter, ()) if reading.act else query) for query in reading.queries)
    return {"status": "clarify" if reading.doubts else "ok", "query": queries_source(queries)}


def _looks_typed(utterance: str, language: Language) -> bool:
    names = "|".join(map(re.escape, language.operations))
    filters = r"id \d|text \"|contains \"|(?:label|predicted|split|random) \S+ ?\||(?:wrong|correct|previous) ?\|"
    return bool(re.search(rf"\|\s*(?:{names})\s*(?:$|[|;]|\w+=)|^(?:{names}) \w+=|^(?=.*\|)(?:{filters})", utterance))
