from collections.abc import Iterator
from dataclasses import dataclass

from interrolang.blocks import Block, Reveals, Text
from interrolang.operation import Context, Operation, Scope
from interrolang.words import plain_words

_REPLIES = {
    "bye goodbye farewell later night cya leaving": "Goodbye, and thanks for the questions.",
    "thanks thank thx ty cheers appreciate appreciated": "You're welcome. Ask on whenever you like.",
    "hello hi hey hiya howdy greetings morning afternoon evening": (
        "Hello! Ask me anything about the model or its data."
    ),
    "useless unhelpful confusing wrong bad stupid": (
        "Sorry about that. Try other words, or type help to see what I can do."
    ),
}


@dataclass(frozen=True)
class Reply:
    reply: str


class Smalltalk(Operation[Reply]):
    name = "smalltalk"
    group = "About"
    purpose = "reply to small talk"
    examples = ["Hello!"]
    scope = Scope.NO_TEXTS

    def run(self, context: Context) -> Reply:
        words = set(plain_words((context.utterance.lower(),)))
        replies = (reply for cues, reply in _REPLIES.items() if words & set(cues.split()))
        return Reply(next(replies, "I'm here. What would you like to know about the model?"))

    def describe(self, result: Reply, context: Context) -> Iterator[Block]:
        yield Text(result.reply, reveals=Reveals.NOTHING)
