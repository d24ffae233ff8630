from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import Field

from interrolang.blocks import Block, Change, Text
from interrolang.dataset.rows import Row
from interrolang.errors import MissingDetailError
from interrolang.methods.changes import deletions
from interrolang.methods.search import check_edits
from interrolang.operation import Context
from interrolang.phrasing import capitalised, listing, quoted
from interrolang.words import Word, phrase_pattern

from .editing import Edited, Editing, changes_in_words, diff

Phrase = Annotated[str, Field(pattern=r"\S")]


class WhatIf(Editing):
    name = "whatif"
    group = "Perturbation"
    purpose = "try your own edit"
    examples = ["What if we remove the word not from id 8?"]

    append: Phrase | None = None
    remove: Phrase | None = None
    replace: Phrase | None = None
    with_: Annotated[str | None, Field(alias="with")] = None

    def examine(self, row: Row, context: Context) -> Edited:
        if (self.replace is None) != (self.with_ is None) or not (self.append or self.remove or self.replace):
            raise MissingDetailError("Which edit shall I try? Say, for example: what if we replace “dull” with “fun”?")
        model = context.workspace.model
        original = model.predict_one(row.texts)
        replaced = [
            Change(place.field, place.start, place.end, self.with_ or "") for place in _places(row, self.replace)
        ]
        removed = deletions(row.texts, _places(row, self.remove))
        changes = replaced + [change for change in removed if not any(_overlap(change, other) for other in replaced)]
        is_complete = bool(replaced or not self.replace) and bool(removed or not self.remove)
        if self.append:
            end = len(row.texts[-1])
            changes.append(
                Change(len(row.texts) - 1, end, end, f"{' ' if self.append[0].isalnum() else ''}{self.append}")
            )
        return Edited(
            row,
            original.label,
            original.probabilities,
            check_edits(model, [(row.texts, changes)] if is_complete else []),
        )

    def summarise(self, items: Sequence[Edited], context: Context) -> str:
        edited = [item for item in items if item.edits]
        changed = sum(item.edits[0].label != item.label for item in edited)
        return (
            f"The edit applies to {len(edited):,} of {len(items):,} texts, and changes the prediction for {changed:,}."
        )

    def describe_item(self, item: Edited, context: Context) -> Iterator[Block]:
        if not item.edits:
            missing = [
                quoted(phrase) for phrase in (self.remove, self.replace) if phrase and not _places(item.row, phrase)
            ]
            yield Text(capitalised(f"{item.row.name} does not contain {listing(missing, 'or')}."))
            return
        edit = item.edits[0]
        effect = (
            f"leaves the prediction at {item.label}"
            if edit.label == item.label
            else f"turns the prediction from {item.label} to {edit.label}"
        )
        yield Text(capitalised(f"{changes_in_words(item, edit)} in {item.row.name} {effect}."))
        yield diff(item, edit, context)


def _places(row: Row, phrase: str | None) -> list[Word]:
    if phrase is None:
        return []
    return [
        Word(match[0], field, *match.span())
        for field, text in enumerate(row.texts)
        for match in phrase_pattern(phrase).finditer(text)
    ]


def _overlap(first: Change, second: Change) -> bool:
    return first.field == second.field and first.start < second.end and second.start < first.end
