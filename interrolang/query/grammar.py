"""Reads the written form of queries."""

import json
from functools import cache
from typing import Any, cast

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from interrolang import limits
from interrolang.errors import QueryError
from interrolang.phrasing import quoted
from interrolang.query import filters as f
from interrolang.query.queries import Name, Query, Step

_KEYWORDS = (
    "id text contains label predicted correct wrong confidence words column split train test "
    "random seed lowest highest previous not and or"
)
_GRAMMAR = rf"""
    turn: query (";" query)* ";"?
    query: either ("|" step)* | step ("|" step)*
    step: OPERATION argument*
    argument: KEY "=" (string | name)

    ?either: both (_OR both)*
    ?both: negation (_AND negation)*
    ?negation: _NOT negation -> negated | leaf | "(" either ")"
    ?leaf: _ID id ("," id)*                        -> ids
         | _TEXT string string?                    -> own_text
         | _CONTAINS string                        -> contains
         | (LABEL | PREDICTED) (string | name)     -> has_class
         | (CORRECT | WRONG)                       -> outcome
         | measure COMPARATOR NUMBER               -> comparison
         | _COLUMN (string | name) "=" (string | name) -> column
         | _SPLIT (TRAIN | TEST)                   -> split
         | _RANDOM integer (_SEED integer)?        -> random
         | (LOWEST | HIGHEST) integer measure      -> extreme
         | _PREVIOUS                               -> previous
    ?id: integer | string | integer ".." integer   -> id_range
    ?measure: CONFIDENCE | WORDS
    integer: INTEGER
    string: STRING
    name: NAME

    OPERATION: /_?[a-z][a-z0-9_]*/
    KEY: /[a-z_]+/
    NAME: /{f.BARE_NAME}/
    STRING: /"(?:[^"\\]|\\["\\\/bfnrt]|\\u[0-9a-fA-F]{{4}})*"/
    INTEGER: /[0-9]{{1,30}}(?![0-9])/
    NUMBER: /([0-9]{{1,30}}(\.[0-9]+)?|\.[0-9]+)(e[+-]?[0-9]{{1,2}})?/
    COMPARATOR: "<=" | ">=" | "<" | ">" | "="
    %ignore /\s+/
"""
_KEPT = {"label", "predicted", "correct", "wrong", "confidence", "words", "train", "test", "lowest", "highest"}


@v_args(inline=True)
class _Builder(Transformer[Token, Any]):
    def turn(self, *queries: Query) -> tuple[Query, ...]:
        return queries

    def query(self, *parts: Any) -> Query:
        return Query(None, parts) if isinstance(parts[0], Step) else Query(parts[0], parts[1:])

    def step(self, operation: Token, *arguments: tuple[str, str]) -> Step:
        if len(dict(arguments)) < len(arguments):
            raise QueryError(f"An argument of {operation} is given twice.")
        return Step(str(operation), dict(arguments))

    def argument(self, key: Token, value: str) -> tuple[str, str]:
        return str(key), value

    def either(self, *parts: f.Filter) -> f.Filter:
        return f.join(f.Or, parts)

    def both(self, *parts: f.Filter) -> f.Filter:
        return f.join(f.And, parts)

    def ids(self, *ids: f.RowId | f.IdRange) -> f.Ids:
        return f.Ids(ids)

    def own_text(self, *texts: str) -> f.OwnText:
        return f.OwnText(texts)

    def has_class(self, source: Token, name: str) -> f.HasClass:
        return f.HasClass(source.value, str(name))

    def outcome(self, word: Token) -> f.Outcome:
        return f.Outcome(word == "correct")

    def comparison(self, measure: Token, comparator: Token, number: Token) -> f.Comparison:
        return f.Comparison(measure.value, comparator.value, float(number))

    def split(self, name: Token) -> f.Split:
        return f.Split(name.value)

    def extreme(self, end: Token, count: int, measure: Token) -> f.Extreme:
        return f.Extreme(end.value, count, measure.value)

    def string(self, token: Token) -> str:
        # An escape can name half a character, which no tokenizer or terminal takes.
        return cast(str, json.loads(token, strict=False)).encode(errors="replace").decode()

    negated = f.Not
    contains = f.Contains
    column = f.Column
    random = f.Random
    previous = f.Previous
    id_range = f.IdRange
    integer = int
    name = Name


@cache
def _parser() -> Lark:
    keywords = "\n".join(rf"{'' if word in _KEPT else '_'}{word.upper()}.2: /{word}\b/" for word in _KEYWORDS.split())
    return Lark(f"{_GRAMMAR}\n{keywords}", start="turn", parser="lalr", transformer=_Builder())


class NotAQueryError(QueryError):
    """The text is not written in the query language."""


def read_queries(source: str) -> tuple[Query, ...]:
    """The queries of one turn. Their steps are not yet checked against the operations."""
    try:
        reading = _parser().parse_interactive(source)
        nesting = 0
        for token in reading.iter_parse():
            nesting += token.type in ("LPAR", "_NOT")
            if nesting > limits.QUERY_NESTING:
                raise QueryError(f"A turn can hold at most {limits.QUERY_NESTING} brackets and nots.")
        return cast(tuple[Query, ...], reading.feed_eof())
    except UnexpectedInput as error:
        at_end = getattr(getattr(error, "token", None), "type", "") == "$END"
        place = "it ends too early" if at_end else f"it goes wrong at {quoted(source[error.pos_in_stream :], 30)}"
        raise NotAQueryError(f"That is not a valid query: {place}.") from None
