"""The questions that are offered to start with, and after each answer."""

from collections.abc import Iterable, Iterator

from interrolang.catalogue import Operations
from interrolang.dataset.rows import Row, filter_for
from interrolang.dialogue.state import State
from interrolang.operation import Context, Scope, Suggestion, suggestion
from interrolang.query import filters as f
from interrolang.query.queries import Query
from interrolang.workspace import Workspace


def starters(workspace: Workspace, operations: Operations) -> list[Suggestion]:
    return list(_answerable(_general(), workspace, operations))


def next_questions(own: Iterable[Suggestion], context: Context, state: State) -> list[Suggestion]:
    """The operation's own, then what fits the selection. What has been asked comes last."""
    fitting = _about_one(context.rows[0]) if len(context.rows) == 1 else _about_many(context)
    answerable = _answerable([*own, *fitting, *_general()], context.workspace, context.operations)
    distinct = {str(offer.query): offer for offer in reversed(list(answerable))}
    ordered = {offer.question: offer for offer in reversed(distinct.values())}
    asked = [Query(query.filter, (step,)) for query in state.history for step in query.steps]
    return sorted(ordered.values(), key=lambda offer: offer.query in asked)


def _general() -> Iterator[Suggestion]:
    yield suggestion("How good is the model?", None, "score")
    yield suggestion("What does it get wrong?", None, "mistakes")
    yield suggestion("Where is the model weak?", None, "slices")
    yield suggestion("Explain a random prediction", f.Random(1), "rationale")
    yield suggestion("Which words drive each class?", None, "important")
    yield suggestion("Where is the model least sure?", f.Extreme("lowest", 5, "confidence"), "predict")
    yield suggestion("Which labels look wrong?", None, "suspects")
    yield suggestion("Tell me about the data", None, "datasheet")
    yield suggestion("Tell me about the model", None, "modelcard")
    yield suggestion("What can I ask?", None, "help")


def _about_one(row: Row) -> Iterator[Suggestion]:
    filter = filter_for([row])
    yield suggestion(f"Why does {row.name} get its prediction?", filter, "rationale")
    yield suggestion("What would change the prediction?", filter, "counterfactual")
    yield suggestion("Which words matter most?", filter, "attribute")
    yield suggestion("Could a harmless edit fool the model?", filter, "adversarial")
    yield suggestion("Show similar texts", filter, "similar")
    yield suggestion("Which words are enough to fix the prediction?", filter, "anchor")
    yield suggestion("Which training rows are behind this?", filter, "influence")
    yield suggestion("Does the prediction hold on variants?", filter, "augment")


def _about_many(context: Context) -> Iterator[Suggestion]:
    if context.filter is None or not context.rows:
        return
    yield suggestion("Show those texts", context.same_texts, "show")
    if not f.has_leaf(context.filter, f.Outcome) and any(row.gold for row in context.rows):
        yield suggestion("How good is the model on those?", context.same_texts, "score")
    yield suggestion("Which words are frequent in those?", context.same_texts, "keywords")


def _answerable(offers: Iterable[Suggestion], workspace: Workspace, operations: Operations) -> Iterator[Suggestion]:
    for offer in offers:
        operation = operations[offer.query.steps[0].operation]
        own_text = f.has_leaf(offer.query.filter, f.OwnText) and operation.name != "similar"
        has_texts = (
            workspace.data.test or own_text or (operation.scope is Scope.NO_TEXTS and operation.name != "datasheet")
        )
        if has_texts and operation.is_available(workspace):
            yield offer
