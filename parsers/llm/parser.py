"""Utterance in, reading out, by way of an LLM."""

import json
import re
import threading
from dataclasses import replace
from importlib import resources

from interrolang.catalogue import Language
from interrolang.errors import QueryError
from interrolang.models.llm import Message, load_llm
from interrolang.models.sentence_encoder import SentenceEncoder
from interrolang.parsing import Queries, Reading
from interrolang.phrasing import listing, shorten
from interrolang.query import filters as f
from interrolang.query.queries import Query
from interrolang.settings import Settings

from ..examples import OFF_TOPIC, PASTED
from ..numbers import numbers_in
from . import dialect
from .retrieval import Shots

_SHOTS = 14
_LONGEST_UTTERANCE = 600
_MOST_TOKENS = 200


class LlmParser:
    def __init__(self, settings: Settings) -> None:
        self._llm = load_llm(settings.llm, settings.llm_url, settings.llm_timeout)
        self._encoder = SentenceEncoder(settings.similarity_model)
        self._lock = threading.Lock()
        self._shots: dict[tuple[str, ...], Shots] = {}

    def load(self) -> None:
        self._llm.load()

    def parse(self, utterance: str, language: Language) -> Reading:
        shown = shorten(utterance, _LONGEST_UTTERANCE)
        schema = dialect.schema(language, numbers_in(shown))
        reply = self._llm.complete(self._messages(shown, language), schema, _MOST_TOKENS)
        try:
            return _reading(str(json.loads(reply)["query"]), utterance, language)
        except (ValueError, KeyError, TypeError, QueryError):
            # The reply was cut off, or the server ignored the schema.
            return Reading()

    def _messages(self, utterance: str, language: Language) -> list[Message]:
        with self._lock:
            if language.classes not in self._shots:
                self._shots[language.classes] = Shots(language, self._encoder)
        instructions = resources.files("interrolang.prompts").joinpath("llm.txt").read_text(encoding="utf-8")
        operations = "\n".join(f"{name}: {kind.purpose}" for name, kind in language.operations.items())
        system = instructions.format(classes=listing(language.classes, most=100) or "unknown", operations=operations)
        messages = [{"role": "system", "content": system}]
        for shot in reversed(self._shots[language.classes].nearest(utterance, _SHOTS)):
            messages.append({"role": "user", "content": shot.utterance})
            messages.append({"role": "assistant", "content": json.dumps({"query": shot.query}, ensure_ascii=False)})
        return [*messages, {"role": "user", "content": utterance}]


def _reading(source: str, utterance: str, language: Language) -> Reading:
    if source == OFF_TOPIC:
        return Reading()
    if source == PASTED:
        return Reading((Query(f.OwnText((utterance,)), ()),))
    reading = Reading(tuple(_from_utterance(query, utterance) for query in dialect.read(source)))
    queries: Queries = reading.queries[:1] if reading.act else language.check(reading.queries)
    kept = numbers_in(dialect.write(queries))
    dropped = [
        said
        for said in re.findall(r"(?<![\w.])\d+(?![\w.%])", utterance)
        if not {float(said), float(said) / 100} & {*kept}
    ]
    return Reading(queries, unused=tuple(dropped))


def _from_utterance(query: Query, utterance: str) -> Query:
    """Takes each text as the user typed it. One that the LLM made up makes the whole reading void."""

    def copied(text: str) -> str:
        found = re.search(r"\s+".join(map(re.escape, text.split())), utterance, re.IGNORECASE)
        if found is None:
            raise QueryError(f"The utterance does not hold {text}.")
        whole = re.match(r'["“]([^"”]+)["”]', utterance[max(0, found.start() - 1) :])
        return whole[1] if whole else found[0]

    def restored(leaf: f.Leaf) -> f.Filter:
        if isinstance(leaf, f.OwnText):
            return f.OwnText(tuple(map(copied, leaf.texts)))
        return f.Contains(copied(leaf.phrase)) if isinstance(leaf, f.Contains) else leaf

    return replace(query, filter=query.filter and f.map_leaves(query.filter, restored))
