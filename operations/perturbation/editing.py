"""What the operations that edit a text share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from interrolang.blocks import Block, Diff, Reveals, Sheet, blind_text
from interrolang.dataset.rows import filter_for, own_text
from interrolang.methods.search import Edit
from interrolang.operation import Context, EachText, Items, Mentions, RowItem, Suggestion, suggestion
from interrolang.phrasing import capitalised, listing, percent, quoted

from ..sheets import sheet_of
from ..wording import with_probability


@dataclass(frozen=True)
class Original(RowItem):
    label: str
    probabilities: dict[str, float]


@dataclass(frozen=True)
class Edited(Original):
    edits: list[Edit]
    nearest_miss: Edit | None = None
    tried: int = 0


@dataclass(frozen=True)
class _OneEdit(RowItem):
    label: str
    edit: Edit


class Editing(EachText[Edited]):
    def describe_blind(self, result: Items[Edited], context: Context) -> Iterator[Block]:
        (item,) = result.items
        if not item.edits:
            yield blind_text("I found no edit of this kind. One may still exist.")
            return
        changing = sum(edit.label != item.label for edit in item.edits)
        of_several = f"{changing} of these {len(item.edits)} edits {'changes' if changing == 1 else 'change'}"
        one = f"{changes_in_words(item, item.edits[0])} {'changes' if changing else 'keeps'}"
        yield blind_text(capitalised(f"{of_several if item.edits[1:] else one} the prediction."))
        for edit in item.edits:
            caption = "the same prediction" if edit.label == item.label else "another prediction"
            yield replace(diff(item, edit, context), caption=caption, reveals=Reveals.NOTHING)

    def sheet(self, result: Items[Edited], context: Context) -> Sheet | None:
        edits = [_OneEdit(item.row, item.label, edit) for item in result.items for edit in item.edits]
        names = [f"edited {name or 'text'}" for name in context.workspace.field_names(result.items[0].row)]
        columns = ["prediction", *names, "edited prediction"]
        return sheet_of(edits, context, columns, lambda one: (one.label, *one.edit.texts, one.edit.label))

    def found(self, result: Items[Edited]) -> bool:
        return any(item.edits for item in result.items)

    def mentions(self, result: Items[Edited], context: Context) -> Mentions:
        edits = [own_text(edit.texts) for item in result.items for edit in item.edits]
        listed = edits if len(result.items) == 1 and len(edits) > 1 else super().mentions(result, context).listed
        return Mentions(listed=listed, edits=edits)

    def suggest(self, result: Items[Edited], context: Context) -> Iterator[Suggestion]:
        item = result.items[0]
        edit = next((edit for edit in item.edits if edit.label != item.label), None)
        if edit and len(result.items) == 1:
            yield suggestion(f"Why is the edited text {edit.label}?", filter_for([own_text(edit.texts)]), "rationale")


def diff(item: Original, edit: Edit, context: Context) -> Diff:
    before, after = with_probability(item), with_probability(edit)
    caption = f"still {after}" if edit.label == item.label else f"now {after}"
    return Diff(context.workspace.field_names(item.row), item.row.texts, edit.changes, f"{caption}; was {before}")


def changes_in_words(item: Edited, edit: Edit) -> str:
    """A subject for a sentence, such as: changing “dull” to “fun”."""
    if len(edit.changes) > 3:
        return f"making {len(edit.changes)} changes"
    phrases = []
    for change in edit.changes:
        old = item.row.texts[change.field][change.start : change.end]
        both = f"changing {quoted(old)} to {quoted(change.new)}"
        phrases.append(
            both if old and change.new else f"removing {quoted(old)}" if old else f"adding {quoted(change.new)}"
        )
    return listing(phrases)


def success_rate(items: Sequence[Edited], what: str) -> str:
    count = sum(bool(item.edits) for item in items)
    return f"I found {what} for {count:,} of {len(items):,} texts ({percent(count / len(items))})."


def shortfall(item: Edited, wanted: int) -> str:
    return f"I found only {len(item.edits)} of the {wanted} that you asked for." if len(item.edits) < wanted else ""
