from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from interrolang.blocks import Block, Table, Text
from interrolang.errors import NotFoundError
from interrolang.methods.attribution.scoring import DEFAULT_METHOD, Method, methods_for, score_words
from interrolang.methods.faithfulness import Faith, faith_of, faith_of_chance, mean_faith, overlaps
from interrolang.methods.passage import Passage
from interrolang.operation import Context, Operation, Scope, Suggestion, suggestion
from interrolang.phrasing import listing, percent

from ..sampling import across_classes, first_holding, sample_note
from ..wording import sentences
from .method_names import METHOD_NAMES

_WORDS_SAMPLED, _LEAST_SAMPLED = 160, 3
_LONG = 100
_SLOW_WHEN_LONG = ("occlusion", "omission", "lime", "shap")
_CLEAR_LEAD = 0.1
_SLACK = 0.05


@dataclass(frozen=True)
class Tested(Faith):
    trusted: bool


@dataclass(frozen=True)
class Comparison:
    texts: int
    methods: dict[Method, Tested]
    """The best first."""
    random: Faith
    agreement: dict[Method, dict[Method, float]]
    """The share of their top words that two methods have in common."""
    left_out: list[Method]


class Faithfulness(Operation[Comparison]):
    name = "faithfulness"
    group = "Explanation"
    purpose = "test whether an explanation can be trusted"
    examples = ["Can I trust the explanation of id 8?"]
    scope = Scope.FOCUS

    def run(self, context: Context) -> Comparison:
        model = context.workspace.model
        rows = context.rows
        if not context.is_sized:
            rows = first_holding(across_classes(rows), _WORDS_SAMPLED, _LEAST_SAMPLED)
        self.refuse_too_many(rows)
        passages = [Passage.of(model, row.texts) for row in rows]
        if max(map(len, passages)) < 2:
            raise NotFoundError("With a single word there is no ranking to test.")
        saves_time = model.has_gradients and len(passages) > 1 and fmean(map(len, passages)) > _LONG
        left_out = [method for method in methods_for(model) if saves_time and method in _SLOW_WHEN_LONG]
        methods = [method for method in methods_for(model) if method not in left_out]
        faiths, shared = defaultdict(list), defaultdict(list)
        for passage in passages:
            scores = {method: score_words(passage, passage.predicted, method).by_word for method in methods}
            for method in methods:
                faiths[method].append(faith_of(passage, scores[method]))
            for pair, overlap in overlaps(scores).items():
                shared[pair].append(overlap)
        chance = mean_faith([faith_of_chance(passage) for passage in passages])
        tested = {method: _judged(mean_faith(faiths[method]), chance) for method in methods}
        agreement = {
            one: {other: fmean(shared.get((one, other)) or shared[other, one]) for other in methods if other != one}
            for one in methods
        }
        ranked = sorted(methods, key=lambda method: tested[method].sufficiency - tested[method].comprehensiveness)
        return Comparison(len(rows), {method: tested[method] for method in ranked}, chance, agreement, left_out)

    def describe(self, result: Comparison, context: Context) -> Iterator[Block]:
        yield Text(sentences(*_verdict(result, context.subject)))
        yield Text(_agreement(result))
        rows = [
            (METHOD_NAMES[method], *_in_points(faith), "yes" if faith.trusted else "no")
            for method, faith in result.methods.items()
        ]
        yield Table(
            ["Method", "Fall without its top words", "Fall with only them", "Beats chance"],
            [*rows, ("random words", *_in_points(result.random), "")],
        )
        yield Text(
            sentences(
                "The falls are in points of the predicted class's probability, averaged over the top 10%, 20% and 30%"
                " of words. The first (comprehensiveness) should be high, and the second (sufficiency) low. The test"
                " favours methods that work by deleting words.",
                sample_note(result.texts, context.rows),
                f"On texts this long, {_names(result.left_out)} are tested only one text at a time."
                * bool(result.left_out),
            ),
            aside=True,
        )

    def suggest(self, result: Comparison, context: Context) -> Iterator[Suggestion]:
        best = next(iter(result.methods))
        if len(context.rows) == 1:
            yield suggestion(f"Show the words by {METHOD_NAMES[best]}", context.same_texts, "attribute", method=best)


def _judged(faith: Faith, chance: Faith) -> Tested:
    deleting, keeping = faith.comprehensiveness - chance.comprehensiveness, chance.sufficiency - faith.sufficiency
    return Tested(faith.comprehensiveness, faith.sufficiency, deleting >= _CLEAR_LEAD and keeping >= -_SLACK)


def _verdict(result: Comparison, subject: str) -> Iterator[str]:
    trusted = [method for method, faith in result.methods.items() if faith.trusted]
    if not trusted:
        yield f"For {subject}, no method finds words that the model clearly needs more than random ones."
        enough = result.random.sufficiency - min(faith.sufficiency for faith in result.methods.values())
        yield (
            "The best do find words that are enough for the prediction, so read them as examples of its reasons, not as"
            " the only ones."
            if enough >= _CLEAR_LEAD
            else "The prediction rests on many words at once, or on none: do not read much into any one highlight."
        )
        return
    lead = DEFAULT_METHOD if DEFAULT_METHOD in trusted else trusted[0]
    name = f"the default explanation ({lead})" if lead == DEFAULT_METHOD else f"{METHOD_NAMES[lead]}, not the default"
    yield (
        f"For {subject}, you can rely on {name}: deleting its top words lowers the prediction's probability by"
        f" {_in_points(result.methods[lead])[0]} points, against {_in_points(result.random)[0]} for random words."
    )
    if weak := [method for method in result.methods if method not in trusted]:
        they_do = "they do" if weak[1:] else "it does"
        yield f"Do not rely on {_names(weak, 'or')} here: {they_do} not clearly beat chance."


def _agreement(result: Comparison) -> str:
    best = DEFAULT_METHOD
    closest = max(result.agreement[best], key=result.agreement[best].__getitem__)
    overall = fmean(share for shares in result.agreement.values() for share in shares.values())
    return (
        f"Two methods have on average {percent(round(overall, 2))} of their top words in common; by chance it would be"
        f" about 30%. Closest to {METHOD_NAMES[best]} is {METHOD_NAMES[closest]}, with"
        f" {percent(round(result.agreement[best][closest], 2))}."
    )


def _in_points(faith: Faith) -> tuple[str, str]:
    return str(round(100 * faith.comprehensiveness)), str(round(100 * faith.sufficiency))


def _names(methods: Sequence[str], joiner: str = "and") -> str:
    return listing((METHOD_NAMES[method] for method in methods), joiner)
