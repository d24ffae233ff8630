from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from interrolang import limits
from interrolang.blocks import Bar, Block, Chart, Sheet, Text, blind_text
from interrolang.dataset.rows import Row, filter_for
from interrolang.methods.attribution.scoring import DEFAULT_METHOD, UNSIGNED, Method, score_words
from interrolang.methods.passage import Passage
from interrolang.operation import (
    NOT_IN_RESULTS,
    ClassName,
    Context,
    EachText,
    Items,
    Order,
    RowItem,
    Suggestion,
    Top,
    suggestion,
)
from interrolang.phrasing import listing, percent, quoted, shorten
from interrolang.query.filters import Random
from interrolang.words import Span, Word, split_sentences, split_words

from ..wording import sentences, with_probability
from .method_names import METHOD_NAMES

_SCORE_IS = {
    "erasure": (
        "how far the log odds of the class fall, on average, when the {level} is deleted, adjusted so that those come"
        " first whose deletion together hurts most"
    ),
    "integrated_gradients": (
        "the {level}'s share in the change of the model's raw score (logit) for the class, from a blank text to this"
        " one"
    ),
    "gradient": "how strongly the model's raw score for the class reacts to a tiny change of the {level}",
    "input_x_gradient": "how the model's raw score for the class reacts when the {level} is turned up a little",
    "smoothgrad": "how strongly the class's raw score reacts to a tiny change of the {level}, over noisy copies",
    "deeplift": "the {level}'s part in the difference between this text and a blank one, passed back through the model",
    "occlusion": "how far the log odds of the class fall when that {level} alone is left out",
    "omission": "how far the model's inner picture of the text moves when that {level} alone is left out",
    "lime": "the {level}'s weight in a simple model of the log odds, fitted to copies with random {level}s left out",
    "shap": "what the {level} adds to the log odds of the class, on average over combinations of the others",
    "attention": "how much attention the last layer pays to the {level}, which need not mean that it decides",
}
_NOTABLE_SHARE = 0.25


@dataclass(frozen=True)
class Attribution(RowItem):
    class_: str
    method: Method
    words: list[str]
    fields: list[int]
    spans: list[Span]
    scores: list[float]
    convergence_error: float | None
    parts: list[tuple[Word, float]] = field(metadata=NOT_IN_RESULTS)
    """What is shown: the words that the model read, or its sentences."""


class Attribute(EachText[Attribution]):
    name = "attribute"
    group = "Explanation"
    purpose = "show which words mattered"
    examples = ["Which words matter in id 8?"]
    explains_blind = True

    class_: ClassName = None
    level: Literal["word", "sentence"] = "word"
    method: Method = DEFAULT_METHOD
    order: Order = "most"
    top: Top = 5

    @property
    def _is_signed(self) -> bool:
        return self.method not in UNSIGNED

    def examine(self, row: Row, context: Context) -> Attribution:
        model = context.workspace.model
        name = self.class_ or model.predict_one(row.texts).label
        passage = Passage.of(model, row.texts)
        by_sentence = self.level == "sentence"
        scored = passage.in_sentences() if by_sentence else passage
        scores = score_words(scored, model.classes.index(name), self.method)
        parts = list(zip(scored.words, scores.by_word.tolist(), strict=True))
        groups = split_sentences(passage.words) if by_sentence else [[at] for at in range(len(passage))]
        by_word = {
            passage.words[at]: score / len(group)
            for group, (_, score) in zip(groups, parts, strict=True)
            for at in group
        }
        words = split_words(row.texts)
        return Attribution(
            row,
            name,
            self.method,
            [word.text for word in words],
            [word.field for word in words],
            [(word.start, word.end) for word in words],
            [by_word.get(word, 0.0) for word in words],
            scores.convergence_error,
            parts,
        )

    def describe_item(self, item: Attribution, context: Context) -> Iterator[Block]:
        prediction = context.workspace.model.predict_one(item.row.texts)
        ranked = self._ranked(item.parts)[: self.top]
        yield Text(sentences(self._finding(item, ranked), f"The model predicts {with_probability(prediction)}."))
        yield context.picture(item.row, item.parts, item.class_ if self._is_signed else "")
        if ranked and (len(context.rows) == 1 or "top" in self.model_fields_set):
            names = context.workspace.field_names(item.row)
            bars = [
                Bar(
                    shorten(part.text, 60) + (f" ({names[part.field]})" if names[part.field] else ""),
                    score,
                    f"{score:+.2f}" if self._is_signed else f"{score:.3g}",
                )
                for part, score in ranked
            ]
            title = f"Effect on {item.class_}" if self._is_signed else "Weight"
            yield Chart(title, bars, full=max(abs(score) for _, score in item.parts))

    def describe_blind(self, result: Items[Attribution], context: Context) -> Iterator[Block]:
        (item,) = result.items
        named = listing(quoted(part.text) for part, _ in self._ranked(item.parts)[: self.top])
        yield blind_text(f"The {self.order} weight lies on {named}, for or against the prediction.")
        yield context.blind_picture(item.row, item.parts)

    def _ranked(self, parts: Sequence[tuple[Word, float]]) -> list[tuple[Word, float]]:
        """Punctuation is named only where it weighs heavily."""
        largest = max((abs(score) for _, score in parts), default=0)
        named = [(part, score) for part, score in parts if not part.is_mark or abs(score) >= largest / 2]
        return sorted(named, key=lambda pair: abs(pair[1]), reverse=self.order == "most")

    def _finding(self, item: Attribution, ranked: Sequence[tuple[Word, float]]) -> str:
        largest = max((abs(score) for _, score in item.parts), default=0)
        if largest < 1e-9:
            return f"No {self.level} of {item.row.name} has a measurable effect on {item.class_}."
        first = listing(quoted(part.text) for part, _ in ranked[:3])
        if not self._is_signed:
            return f"In {item.row.name}, the {self.order} weight lies on {first}."
        if self.order == "least":
            return f"In {item.row.name}, what matters least to {item.class_} is {first}."
        notable = [(quoted(part.text), score) for part, score in ranked if abs(score) >= _NOTABLE_SHARE * largest]
        sides = {
            "for": [text for text, score in notable if score > 0][:3],
            "against": [text for text, score in notable if score < 0][:2],
        }
        claims = [
            f"{listing(texts)} {'speaks' if len(texts) == 1 else 'speak'} most {side} {item.class_}"
            for side, texts in sides.items()
            if texts
        ]
        return f"In {item.row.name}, {', while '.join(claims)}."

    def footnote(self, items: Sequence[Attribution], context: Context) -> str:
        error = max(item.convergence_error or 0 for item in items)
        unsettled = f"The calculation did not settle (error {percent(error)}), so take the scores as rough."
        return sentences(
            f"Method: {METHOD_NAMES[self.method]}. A score is {_SCORE_IS[self.method].format(level=self.level)}.",
            "" if self._is_signed else "It does not say for which class the weight counts.",
            unsettled if error > 0.1 else "",
        )

    def sheet(self, result: Items[Attribution], context: Context) -> Sheet:
        return Sheet(
            ["id", "split", "class", "method", "field", "start", "end", "word", "score"],
            lambda: (
                (item.row.id, item.row.split, item.class_, item.method, field, *span, word, score)
                for item in result.items
                for word, field, span, score in zip(item.words, item.fields, item.spans, item.scores, strict=True)
            ),
        )

    def suggest(self, result: Items[Attribution], context: Context) -> Iterator[Suggestion]:
        if len(result.items) == 1:
            yield suggestion("Can this explanation be trusted?", filter_for([result.items[0].row]), "faithfulness")
        if len(result.items) < (size := len(context.rows)) <= limits.TEXTS_EXAMINED:
            arguments = self.model_dump(by_alias=True, exclude_unset=True)
            yield suggestion(
                f"Do all {size:,} texts, to download", context.narrowed(Random(size)), self.name, **arguments
            )
