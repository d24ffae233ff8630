from dataclasses import dataclass

from interrolang.blocks import Text
from interrolang.operation import EachText, RowItem
from interrolang.words import plain_words


@dataclass(frozen=True)
class Shouted(RowItem):
    words: list[str]


class Shouting(EachText[Shouted]):
    name = "shouting"
    group = "Data"
    purpose = "find words in capitals"
    examples = ["Is id 8 shouting?", "Which words are in capital letters?", "Find the upper-case words in this one"]
    reads_with_model = False

    shortest: int = 2

    def examine(self, row, context):
        return Shouted(row, [word for word in plain_words(row.texts) if word.isupper() and len(word) >= self.shortest])

    def describe_item(self, item, context):
        yield Text(f"In capitals in {item.row.name}: {', '.join(item.words) or 'nothing'}.")
