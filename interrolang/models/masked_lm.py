"""Suggests words that fit a gap, for edits."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from interrolang.models.classifier import Floats
from interrolang.models.hub import loading, ready
from interrolang.progress import report
from interrolang.words import Texts, Word

_CONTEXT_CHARACTERS = 120
_BATCH_SIZE = 8


@dataclass(frozen=True)
class Gap:
    before: str
    after: str
    hint: str | None = None
    """The word that stood there. Shown to the model, it draws the suggestions towards related words."""

    @classmethod
    def at(cls, texts: Texts, word: Word, hinted: bool = False) -> Self:
        text = texts[word.field]
        before, after = text[: word.start][-_CONTEXT_CHARACTERS:], text[word.end :][:_CONTEXT_CHARACTERS]
        return cls(before, after, word.text if hinted else None)

    def after_text(self, text: str) -> Self:
        return replace(self, before=text + self.before)

    @classmethod
    def ahead_of(cls, texts: Texts, word: Word) -> Self:
        gap = cls.at(texts, word)
        return cls(gap.before, f" {word.text}{gap.after}")

    @classmethod
    def opposite_of(cls, word: Word) -> Self:
        return cls(f"either {word.text} or ", " .")

    @classmethod
    def synonym_of(cls, word: Word) -> Self:
        return cls(f'another word for " {word.text} " is " ', ' " .')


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
    def _token_ids(self) -> dict[str, int]:
        """Of the tokens that are whole words in lower case."""
        with self._lock:
            tokenizer = self._tokenizer
            start = tokenizer.convert_ids_to_tokens(tokenizer("a a", add_special_tokens=False)["input_ids"])[-1]
            tokens = sorted(tokenizer.get_vocab().items(), key=lambda pair: pair[1])
            pairs = [(tokenizer.convert_tokens_to_string([start, token]).split(), id) for token, id in tokens]
        return {pair[1]: id for pair, id in pairs if len(pair) == 2 and pair[1].isalpha() and pair[1].islower()}

    @cached_property
    def words(self) -> list[str]:
        """The words that it can suggest."""
        return list(self._token_ids)

    @cached_property
    def places(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.words)}

    def fill(self, gaps: Sequence[Gap]) -> Floats:
        """By gap, the log probability of each of `words`."""
        filled = np.empty((len(gaps), len(self.words)))
        order = sorted(
            range(len(gaps)), key=lambda at: len(gaps[at].before + gaps[at].after) * (1 + bool(gaps[at].hint))
        )
        for start in range(0, len(gaps), _BATCH_SIZE):
            report("Finding words that fit", start / len(gaps))
            batch = order[start : start + _BATCH_SIZE]
            with self._lock:
                filled[batch] = self._fill_batch([gaps[at] for at in batch])
        return filled

    def _fill_batch(self, gaps: Sequence[Gap]) -> Floats:
        import torch

        from interrolang.models.speedups import precision

        inputs = self._tokenizer([self._masked(gap) for gap in gaps], padding=True, return_tensors="pt")
        inputs = inputs.to(self._model.device)
        at_gap = inputs["input_ids"] == self._tokenizer.mask_token_id
        # Scoring the whole vocabulary is the costly part, and is needed at the gaps alone.
        hook = self._model.get_output_embeddings().register_forward_pre_hook(lambda _, states: states[0][at_gap])
        with hook, torch.inference_mode(), precision(self._model, rough=True):
            logits = self._model(**inputs).logits
        return np.asarray(logits.float().log_softmax(dim=-1).cpu().numpy()[:, list(self._token_ids.values())])

    def _masked(self, gap: Gap) -> str:
        mask = self._tokenizer.mask_token
        before, after, hint = (part.replace(mask, " ")[:1000] for part in (gap.before, gap.after, gap.hint or ""))
        original = f"{before}{hint}{after} {self._tokenizer.sep_token} " if hint else ""
        return f"{original}{before}{mask}{after}"
