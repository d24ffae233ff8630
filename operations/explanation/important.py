from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from interrolang.blocks import Block, Table, Text
from interrolang.dataset.rows import Row
from interrolang.methods.importance import WordEffect, word_effects
from interrolang.methods.passage import Passage
from interrolang.operation import NOT_IN_RESULTS, ClassName, Context, Operation, Order, Suggestion, Top, suggestion
from interrolang.phrasing import counted, listing, quoted
from interrolang.query.filters import Contains
from interrolang.words import Word

from ..sampling import across_classes, first_holding, sample_note
from ..wording import sentences

_WORDS_SAMPLED, _LEAST_SAMPLED = 20_000, 20
_MOST_CLASSES = 6
_LEAST_EFFECT = 0.02
_AROUND = 35


@dataclass(frozen=True)
class Driver:
    word: str
    class_: str
    score: float
    effect: float
    count: int
    example: Row
    place: Word = field(metadata=NOT_IN_RESULTS)


@dataclass(frozen=True)
class Drivers:
    texts: int
    words_tested: int
    classes: list[str]
    items: list[Driver]


class Important(Operation[Drivers]):
    name = "important"
    group = "Explanation"
    purpose = "find the words that matter across many texts"
    examples = ["Which words matter most across the whole dataset?"]

    class_: ClassName = None
    order: Order = "most"
    top: Top = 5

    def run(self, context: Context) -> Drivers:
        model = context.workspace.model
        rows = first_holding(across_classes(context.rows), _WORDS_SAMPLED, _LEAST_SAMPLED)
        predicted = Counter(prediction.label for prediction in context.workspace.predict(rows))
        commonest = sorted(model.classes, key=lambda name: -predicted[name])[:_MOST_CLASSES]
        classes = [self.class_] if self.class_ else [name for name in model.classes if name in commonest]
        targets = [model.classes.index(name) for name in classes]
        passages = [Passage.of(model, row.texts) for row in rows]
        effects = word_effects(model, passages, targets, commonest=self.order == "least")

        def driver(effect: WordEffect, target: int) -> Driver:
            text, place = effect.clearest(target)
            score, mean = float(effect.scores[target]), float(effect.effects[target])
            return Driver(effect.word, model.classes[target], score, mean, effect.count, rows[text], place)

        if self.order == "least":
            # Effects in both directions must not cancel out.
            words = sorted((e for e in effects if e.word[0].isalnum()), key=lambda e: abs(e.falls[:, targets]).mean())
            items = [driver(e, max(targets, key=e.effects.__getitem__)) for e in words[: self.top]]
        else:
            items = [
                driver(effect, target) for target in targets for effect in self._driving(effects, target)[: self.top]
            ]
        return Drivers(len(rows), len(effects), classes, items)

    def _driving(self, effects: Sequence[WordEffect], target: int) -> list[WordEffect]:
        """A word counts only for the class that it helps most, and a mark only if its effect is large."""
        own = [e for e in effects if e.effects.argmax() == target and e.effects[target] >= _LEAST_EFFECT]
        ranked = sorted((effect for effect in own if effect.scores[target] > 0), key=lambda e: -e.scores[target])
        large = max((effect.effects[target] for effect in ranked[: self.top]), default=0) / 2
        return [effect for effect in ranked if effect.word[0].isalnum() or effect.effects[target] >= large]

    def found(self, result: Drivers) -> bool:
        return bool(result.items)

    def describe(self, result: Drivers, context: Context) -> Iterator[Block]:
        if not result.items:
            yield Text(f"I found no word that drives {listing(result.classes, 'or')} across {context.subject}.")
        elif self.order == "least":
            words = listing(quoted(item.word) for item in result.items[:3])
            yield Text(f"Of the commonest words in {context.subject}, what matters least to the model is {words}.")
            yield _table("Word", result.items)
        else:
            by_class = {name: [item for item in result.items if item.class_ == name] for name in result.classes}
            claims = [
                f"towards {name} by {listing(quoted(item.word) for item in items[:3]) or 'no word that I tested'}"
                for name, items in by_class.items()
            ]
            yield Text(f"In {context.subject}, the model is pushed most {'; '.join(claims)}.")
            yield from (_table(f"For {name}", items) for name, items in by_class.items() if items)
        others = len(context.workspace.model.classes) - len(result.classes)
        yield Text(
            sentences(
                f"I tested {counted(result.words_tested, 'word')} by deleting each from texts that hold it. The effect"
                " is the mean fall in the log odds of the class.",
                "Common words rank higher than rare ones of the same effect." if self.order == "most" else "",
                sample_note(result.texts, context.rows),
                f"For the {counted(others, 'other class', 'other classes')}, name one."
                if others and not self.class_
                else "",
            ),
            aside=True,
        )

    def suggest(self, result: Drivers, context: Context) -> Iterator[Suggestion]:
        for item in result.items[:1]:
            holding = context.narrowed(Contains(item.place.text))
            yield suggestion(f"What is predicted for texts with {quoted(item.word)}?", holding, "predict")


def _table(title: str, items: Sequence[Driver]) -> Table:
    rows = [(item.word, f"{item.effect:+.2f}", f"{item.count:,}", _in_context(item)) for item in items]
    return Table([title, "Effect", "Texts", "Example"], rows)


def _in_context(item: Driver) -> str:
    text, place = item.example.texts[item.place.field], item.place
    before, after = text[: place.start], text[place.end :]
    before = "…" + before[-_AROUND:].partition(" ")[2] if len(before) > _AROUND else before
    after = after[:_AROUND].rpartition(" ")[0] + "…" if len(after) > _AROUND else after
    return " ".join(f"{item.example.name}: {before}{place.text}{after}".split())
