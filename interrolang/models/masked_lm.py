"""Suggests words that fit a gap, for edits."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from interrolang.models.hub import loading, ready
from interrolang.progress import report
from interrolang.words import Texts, Word

_CONTEXT_CHARACTERS = 150
_BATCH_SIZE = 16


@dataclass(frozen=True)
class Gap:
    before: str
    after: str
    hint: str | None = None
    """The word that stood there. Shown to the model, it draws the suggestions towards related words."""

    @classmethod
    def at(cls, texts: Texts, word: Word, hinted: bool = False) -> Self:
        text = texts[word.field]
        return cls(text[: word.start], text[word.end :], word.text if hinted else None)


class MaskedLanguageModel:
    def __init__(self, name: str) -> None:
        self.name = name
        self._lock = threading.RLock()

    @cached_property
    def _tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        with loading(self.name, "word-suggesting model"):
            return AutoTokenizer.from_pretrained(self.name, trust_remote_code=False)

    @cached_property
    def _model(self) -> Any:
        from transformers import AutoModelForMaskedLM

        with loading(self.name, "word-suggesting model"):
            model = AutoModelForMaskedLM.from_pretrained(self.name, dtype="float32", trust_remote_code=False)
        return ready(model)

    @cached_property
    def _words(self) -> dict[int, str]:
        """The tokens that are whole words, by id."""
        tokenizer = self._tokenizer
        start = tokenizer.convert_ids_to_tokens(tokenizer("a a", add_special_tokens=False)["input_ids"])[-1]
        joined = {id: tokenizer.convert_tokens_to_string([start, token]) for token, id in tokenizer.get_vocab().items()}
        pairs = {id: text.split() for id, text in joined.items()}
        return {id: pair[1] for id, pair in pairs.items() if len(pair) == 2 and pair[1].isalpha()}

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        with self._lock:
            return frozenset(word.lower() for word in self._words.values())

    def fill(self, gaps: Sequence[Gap], count: int) -> list[dict[str, float]]:
        """For each gap, the likeliest whole words with their log probabilities."""
        filled = []
        for start in range(0, len(gaps), _BATCH_SIZE):
            report("Finding words that fit", start / len(gaps))
            with self._lock:
                filled += self._fill_batch(gaps[start : start + _BATCH_SIZE], count)
        return filled

    def _fill_batch(self, gaps: Sequence[Gap], count: int) -> list[dict[str, float]]:
        import torch

        inputs = self._tokenizer([self._masked(gap) for gap in gaps], padding=True, return_tensors="pt")
        inputs = inputs.to(self._model.device)
        at_gap = inputs["input_ids"] == self._tokenizer.mask_token_id
        # Scoring the whole vocabulary is the costly part, and is needed at the gaps alone.
        hook = self._model.get_output_embeddings().register_forward_pre_hook(lambda _, states: states[0][at_gap])
        with hook, torch.inference_mode():
            best = self._model(**inputs).logits.log_softmax(dim=-1).topk(2 * count)
        return [
            dict([(self._words[id], score) for id, score in zip(ids, scores, strict=True) if id in self._words][:count])
            for ids, scores in zip(best.indices.tolist(), best.values.tolist(), strict=True)
        ]

    def _masked(self, gap: Gap) -> str:
        mask = self._tokenizer.mask_token
        before = gap.before[-_CONTEXT_CHARACTERS:].replace(mask, " ")
        after = gap.after[:_CONTEXT_CHARACTERS].replace(mask, " ")
        original = f"{before}{gap.hint}{after} {self._tokenizer.sep_token} " if gap.hint else ""
        return f"{original}{before}{mask}{after}"
