"""What every answer says, whatever its operation: what was understood, and what the model did not read."""

import heapq
from collections.abc import Iterator, Sequence

from interrolang.blocks import Block, Diff, Heatmap, Text
from interrolang.catalogue import Operations
from interrolang.dataset.corrections import key_of, lessons
from interrolang.operation import Context, Scope
from interrolang.phrasing import capitalised, counted, listing, quoted
from interrolang.query.english import subject
from interrolang.query.queries import Query, Step
from interrolang.words import plain_words, split_words

_MOST_MEASURED, _LONGEST_MEASURED = 2000, 100
"""Of a larger selection, only the longest texts are tokenised to see if they are cut."""


def in_english(queries: Sequence[Query], operations: Operations) -> str:
    return "; then ".join(_query_in_english(query, operations) for query in queries)


def _query_in_english(query: Query, operations: Operations) -> str:
    phrase = listing(step_in_english(step, operations) for step in query.steps)
    if all(operations[step.operation].scope is Scope.NO_TEXTS for step in query.steps):
        return phrase
    # A probe may read a treebank, and not the dataset.
    if query.filter is None and all(operations[step.operation].group == "Inside" for step in query.steps):
        return phrase
    verb, names_texts, rest = phrase.partition(" the texts")
    return f"{verb} {subject(query.filter)}{rest}" if names_texts else f"{phrase} for {subject(query.filter)}"


def step_in_english(step: Step, operations: Operations) -> str:
    details = ", ".join(f"{name}: {str(value).replace('_', ' ')}" for name, value in sorted(step.arguments.items()))
    return operations[step.operation].purpose + (f" ({details})" if details else "")


def corrections_note(context: Context) -> str:
    corrections = context.workspace.corrections
    taught = lessons(corrections)
    learned = sum(bool(taught.get(key_of(row))) for row in context.rows)
    unfair = f" The model has learned {learned:,} of these texts, so those no longer test it." if learned else ""
    changed = dict.fromkeys("gold labels" if change.kind == "relabel" else "the model" for change in corrections)
    return f"This reflects your corrections to {listing(changed)}.{unfair} “Undo” takes back the last one."


def unread_parts(context: Context, shown: Sequence[Block]) -> Iterator[Block]:
    """Says so wherever the model read less than the whole text."""
    model, rows = context.workspace.model, context.rows
    if len(rows) > _MOST_MEASURED:
        rows = heapq.nlargest(_LONGEST_MEASURED, rows, key=lambda row: sum(map(len, row.texts)))
    cut = [row for row in rows if context.workspace.truncates(row)]
    if len(context.rows) > 1 and cut:
        at_least = "at least " * (len(rows) < len(context.rows))
        yield Text(
            f"{capitalised(at_least + counted(len(cut), 'of these texts is', 'of these texts are'))} longer than the "
            f"model reads: {listing((row.name for row in cut), most=4)}. Ask to see one to learn which part it read."
        )
    elif cut:
        row, read = cut[0], model.read_spans(cut[0].texts)
        words = [word for word in split_words(row.texts) if word.starts_within(read) and not word.is_mark]
        yield Text(
            f"This text is longer than the model reads. It read {len(words):,} of its "
            f"{len(plain_words(row.texts)):,} words, from {quoted(' '.join(word.text for word in words[:5]))} "
            f"to {quoted(' '.join(word.text for word in words[-5:]))}. The rest has no effect on the prediction."
        )
        if not any(isinstance(block, Heatmap | Diff) for block in shown):
            yield context.picture(row)
