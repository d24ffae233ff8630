from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from interrolang.blocks import Bar, Block, Chart, Reveals, Text
from interrolang.methods.english import is_content_word
from interrolang.operation import Context, Operation, Order, Scope, Suggestion, Top, suggestion
from interrolang.phrasing import counted, listing, quoted
from interrolang.progress import each_of
from interrolang.query.filters import Contains
from interrolang.words import plain_form, plain_words, without_addresses


@dataclass(frozen=True)
class WordCounts:
    counts: dict[str, int]
    ties: int
    """Words that are left out, and are as frequent as the last one given."""


class Keywords(Operation[WordCounts]):
    name = "keywords"
    group = "Data"
    purpose = "list words by frequency"
    examples = ["What are the most common words?"]
    scope = Scope.ANY
    reads_with_model = False

    order: Order = "most"
    top: Top = 10

    def run(self, context: Context) -> WordCounts:
        spellings, counts = Counter[str](), Counter[str]()
        for row in each_of(context.rows, "Counting words"):
            spellings.update(plain_words(without_addresses(row.texts)))
        for word, count in spellings.items():
            counts[plain_form(word)] += count
        sign = -1 if self.order == "most" else 1
        words = (word for word in counts if is_content_word(word) and any(map(str.isalpha, word)))
        ranked = sorted(words, key=lambda word: (sign * counts[word], word))
        given, rest = ranked[: self.top], ranked[self.top :]
        return WordCounts(
            {word: counts[word] for word in given}, sum(counts[word] == counts[given[-1]] for word in rest)
        )

    def found(self, result: WordCounts) -> bool:
        return bool(result.counts)

    def describe(self, result: WordCounts, context: Context) -> Iterator[Block]:
        if not result.counts:
            yield Text(f"There are only function words in {context.subject}.")
            return
        first = [f"{quoted(word)} ({counted(count, 'time')})" for word, count in list(result.counts.items())[:3]]
        verb = "word is" if len(first) == 1 else "words are"
        yield Text(f"In {context.subject}, the {self.order} frequent {verb} {listing(first)}.")
        yield Chart("Occurrences", [Bar(word, count, f"{count:,}") for word, count in result.counts.items()])
        ties = (
            f" {counted(result.ties, 'other word ties', 'other words tie')} with the last one." if result.ties else ""
        )
        yield Text(
            f"Numbers, @names, links and English function words, such as “the”, are left out.{ties} A frequent word"
            " need not matter to the model.",
            aside=True,
            reveals=Reveals.NOTHING,
        )

    def suggest(self, result: WordCounts, context: Context) -> Iterator[Suggestion]:
        if result.counts and len(context.rows) > 1:
            word = next(iter(result.counts))
            yield suggestion(f"Show the texts with {quoted(word)}", context.narrowed(Contains(word)), "show")
            yield suggestion(
                f"What is predicted for texts with {quoted(word)}?", context.narrowed(Contains(word)), "predict"
            )
