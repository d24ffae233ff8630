"""The memory of one conversation, as an immutable value."""

from dataclasses import dataclass, replace
from typing import Self

from interrolang.dataset.corrections import Corrections
from interrolang.dataset.rows import filter_for
from interrolang.operation import Context, Mentions, Suggestion
from interrolang.parsing import Queries
from interrolang.query import filters as f
from interrolang.query.queries import Query

_REMEMBERED_QUERIES = 50


@dataclass(frozen=True)
class State:
    focus: f.Filter | None = None
    """What "it", or a question that names no text, is about."""
    group: f.Filter | None = None
    """What "those" are."""
    listed: tuple[f.Filter, ...] = ()
    just_listed: bool = False
    edits: tuple[f.Filter, ...] = ()
    history: Queries = ()
    """The latest queries that ran, for "and 12?" and "more"."""
    waiting: Queries = ()
    """Queries that wait for the user to say which text."""
    choices: tuple[Queries, ...] = ()
    """Readings that wait for the user to pick one."""
    defined: str | None = None
    """The term that was defined since the last query."""
    offered: tuple[Suggestion, ...] = ()
    corrections: Corrections = ()

    @property
    def last(self) -> Query | None:
        return self.history[-1] if self.history else None

    def having_asked(self, query: Query) -> Self:
        return replace(self, history=(*self.history[-_REMEMBERED_QUERIES:], query), defined=None)

    def having_selected(self, context: Context) -> Self:
        """A question about the whole dataset leaves the focus where it was, but is what "those" now means."""
        if context.filter is None:
            return replace(self, group=f.Split("test"))
        if not context.rows:
            return self if context.is_sized else replace(self, group=context.filter, listed=())
        focus = filter_for(context.rows) if len(context.rows) == 1 else context.same_texts
        edits = self.edits if focus == self.focus or focus in self.edits else ()
        if len(context.rows) == 1:
            # A description that fits only one text is still what "those" narrows.
            group = self.group if context.is_sized else context.filter
            return replace(self, focus=focus, group=group, edits=edits, just_listed=False)
        listed = self.listed if focus == self.group else ()
        return replace(self, focus=focus, group=focus, listed=listed, edits=edits, just_listed=False)

    def having_mentioned(self, mentions: Mentions, context: Context) -> Self:
        state = self if mentions.corrections is None else replace(self, corrections=mentions.corrections)
        if mentions.listed:
            state = replace(state, listed=tuple(filter_for([row]) for row in mentions.listed), just_listed=True)
        if mentions.edits:
            state = replace(state, edits=tuple(filter_for([row]) for row in mentions.edits))
        if mentions.group is not None:
            state = replace(
                state, group=mentions.group, focus=state.focus if len(context.rows) == 1 else mentions.group
            )
        return state
