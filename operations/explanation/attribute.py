from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from interrolang.blocks import Bar, Block, Chart, Text
from interrolang.dataset.rows import Row
from interrolang.errors import UnsupportedError
from interrolang.methods.occlusion import occlusion, part_read
from interrolang.operation import NOT_IN_RESULTS, ClassName, Context, EachText, Order, RowItem, Top
from interrolang.phrasing import listing, percent, quoted, shorten
from interrolang.words import Span, Word, split_sentences, split_words

from ..wording import sentences, with_probability

Method = Literal[
    "integrated_gradients",
    "gradient",
    "input_x_gradient",
    "smoothgrad",
    "deeplift",
    "occlusion",
    "omission",
    "lime",
    "shap",
    "attention",
]
_NOTES = {
    "integrated_gradients": (
        "Method: integrated gradients. A score is a word's share in the change of the model's raw score "
        "(logit) for the class, from a blank text to this one."
    ),
    "occlusion": (
        "Method: occlusion. A score is how far the log odds of the class fall when that word alone is left out."
    ),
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

    class_: ClassName = None
    level: Literal["word", "sentence"] = "word"
    method: Method | None = None
    order: Order = "most"
    top: Top = 5

    def examine(self, row: Row, context: Context) -> Attribution:
        model = context.workspace.model
        method = self.method or ("integrated_gradients" if model.has_gradients else "occlusion")
        name = self.class_ or model.predict_one(row.texts).label
        words, error = split_words(row.texts), None
        if method == "integrated_gradients":
            # Imported here because it brings in torch, which listing the operations must not wait for.
            from interrolang.methods.integrated_gradients import integrated_gradients

            integral = integrated_gradients(model, row.texts, words, model.classes.index(name))
            scores, error = integral.scores, integral.error
        elif method == "occlusion":
            cut, read = part_read(model, row.texts)
            falls = occlusion(model, cut, [[word] for word in read], model.classes.index(name))
            by_place = {(word.field, word.start): fall for word, fall in zip(read, falls, strict=True)}
            scores = [by_place.get((word.field, word.start), 0.0) for word in words]
        else:
            raise UnsupportedError(f"The method {method} is not in this version. It has {listing(_NOTES)}.")
        spans = model.read_spans(row.texts)
        parts = [(part, score) for part, score in self._parts(row, words, scores) if part.starts_within(spans)]
        texts, fields, places = [w.text for w in words], [w.field for w in words], [(w.start, w.end) for w in words]
        return Attribution(row, name, method, texts, fields, places, scores, error, parts)

    def _parts(self, row: Row, words: list[Word], scores: list[float]) -> Iterator[tuple[Word, float]]:
        for group in split_sentences(words) if self.level == "sentence" else ([at] for at in range(len(words))):
            first, last = words[group[0]], words[group[-1]]
            text = row.texts[first.field][first.start : last.end]
            yield (
                Word(text, first.field, first.start, last.end, all(words[at].is_mark for at in group)),
                sum(scores[at] for at in group),
            )

    def describe_item(self, item: Attribution, context: Context) -> Iterator[Block]:
        prediction = context.workspace.model.predict_one(item.row.texts)
        ranked = self._ranked(item.parts)[: self.top]
        yield Text(sentences(self._finding(item, ranked), f"The model predicts {with_probability(prediction)}."))
        yield context.picture(item.row, item.parts, item.class_)
        if ranked and (len(context.rows) == 1 or "top" in self.model_fields_set):
            names = context.workspace.field_names(item.row)
            bars = [
                Bar(
                    shorten(part.text, 60) + (f" ({names[part.field]})" if names[part.field] else ""),
                    score,
                    f"{score:+.2f}",
                )
                for part, score in ranked
            ]
            yield Chart(f"Effect on {item.class_}", bars, full=max(abs(score) for _, score in item.parts))

    def _ranked(self, parts: Sequence[tuple[Word, float]]) -> list[tuple[Word, float]]:
        """Punctuation is named only where it weighs heavily."""
        largest = max((abs(score) for _, score in parts), default=0)
        named = [(part, score) for part, score in parts if not part.is_mark or abs(score) >= largest / 2]
        return sorted(named, key=lambda pair: abs(pair[1]), reverse=self.order == "most")

    def _finding(self, item: Attribution, ranked: Sequence[tuple[Word, float]]) -> str:
        largest = max((abs(score) for _, score in item.parts), default=0)
        if largest < 1e-6:
            return f"No {self.level} of {item.row.name} has a measurable effect on {item.class_}."
        if self.order == "least":
            return (
                f"In {item.row.name}, what matters least to {item.class_} is"
                f" {listing(quoted(p.text) for p, _ in ranked[:3])}."
            )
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
        fallback = self.method is None and not context.workspace.model.has_gradients
        return sentences(
            _NOTES[items[0].method],
            "A sentence's score is the sum of its words'." if self.level == "sentence" else "",
            "Integrated gradients would need gradients, which this model does not give." if fallback else "",
            (
                f"The calculation did not settle (error {percent(error)}), so take the scores as rough."
                if error > 0.1
                else ""
            ),
        )
