"""A Hugging Face sequence classifier: tokens, truncation, batches and gradients."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch

from interrolang.errors import SetupError, UnsupportedError
from interrolang.models.classifier import Batch, Classifier, Floats
from interrolang.models.embedding_path import EmbeddingPath
from interrolang.models.hub import best_device
from interrolang.models.recorded_facts import recorded_facts
from interrolang.models.speedups import first_token_only, frozen_for_speed
from interrolang.words import Span, Texts

_TOKENISED_AT_ONCE = 4096
_UNLIMITED = 1_000_000
Encoding = dict[str, list[int]]


@dataclass(frozen=True)
class Tokens:
    encoding: Encoding
    fields: list[int | None]
    """Which text each token comes from; None for the tokens that the tokenizer adds."""
    spans: list[Span]


class TransformerClassifier(Classifier):
    """Takes ownership of `model` and `tokenizer`."""

    has_gradients = True

    def __init__(self, model: Any, tokenizer: Any, name: str) -> None:
        config = model.config
        _refuse_other_heads(config, name)
        if not tokenizer.is_fast:
            raise SetupError(f"The tokenizer of {name} cannot tell where its tokens are in the text.")
        super().__init__(name, [str(config.id2label[index]) for index in range(config.num_labels)])
        self.device = best_device()
        self._model = frozen_for_speed(model.float(), self.device)
        self._tokenizer = tokenizer
        self.max_tokens = _max_tokens(model, tokenizer)
        self._batch_tokens = 1024 if self.device == "cpu" else 16384
        pad_id = getattr(config, "pad_token_id", None)
        self._pads = pad_id is not None and pad_id == tokenizer.pad_token_id and tokenizer.padding_side == "right"
        if pad_id is None:
            # Decoders refuse a batch without a padding id. None is padded, so any id that no token has will do.
            config.pad_token_id = -1
        config.use_cache = False

    @cached_property
    def facts(self) -> dict[str, str]:
        limit = {"reads": f"at most {self.max_tokens:,} tokens (word pieces)"} if self.max_tokens < _UNLIMITED else {}
        return {
            "architecture": type(self._model).__name__,
            "parameters": f"{self._model.num_parameters():,}",
            **limit,
            **recorded_facts(self._model.name_or_path),
        }

    def tokens(self, texts: Texts) -> Tokens:
        encoded = self._tokenise([texts], return_offsets_mapping=True)
        spans = encoded.pop("offset_mapping")[0]
        return Tokens({key: rows[0] for key, rows in encoded.items()}, encoded.sequence_ids(0), spans)

    def read_spans(self, texts: Texts) -> tuple[Span, ...]:
        spans = list(super().read_spans(texts))
        # A token takes at least a byte, which spares short texts the tokenizer.
        if sum(len(text.encode()) for text in texts) + 8 < self.max_tokens:
            return tuple(spans)
        kept = self.tokens(texts)
        if len(kept.fields) < self.max_tokens:
            return tuple(spans)
        for field, text in enumerate(texts):
            read = [span for span, source in zip(kept.spans, kept.fields, strict=True) if source == field]
            with self._lock:
                whole = self._tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
            if len(read) < len(whole):
                from_end = self._tokenizer.truncation_side == "left"
                spans[field] = (read[0][0], len(text)) if from_end else (0, read[-1][1])
        return tuple(spans)

    def path_gradients(self, tokens: Tokens, target: int, alphas: Sequence[float]) -> Iterator[tuple[float, Floats]]:
        """At each point from the blank text (0) to the real one (1): the logit, and its slope by token."""
        blank_ids = (self._tokenizer.pad_token_id, self._tokenizer.eos_token_id, self._tokenizer.unk_token_id)
        blank_id = next((id for id in blank_ids if id is not None), 0)
        is_text = torch.tensor([field is not None for field in tokens.fields], device=self.device)
        size = max(1, self._batch_tokens // 2 // len(is_text))
        for start in range(0, len(alphas), size):
            points = torch.tensor(alphas[start : start + size], dtype=torch.float32, device=self.device)
            inputs = self._as_tensors([tokens.encoding] * len(points))
            with self._lock, torch.enable_grad(), EmbeddingPath(self._model, is_text, blank_id, points) as path:
                logit = self._logits(inputs)[:, target]
                slopes = path.slopes(logit)
            yield from zip(logit.tolist(), slopes.cpu().double().numpy(), strict=True)

    def _run(self, texts: Sequence[Texts]) -> Iterator[Batch]:
        order = sorted(range(len(texts)), key=lambda position: sum(map(len, texts[position])))
        for start in range(0, len(order), _TOKENISED_AT_ONCE):
            positions = order[start : start + _TOKENISED_AT_ONCE]
            encoded = self._tokenise([texts[position] for position in positions])
            encodings = [dict(zip(encoded, rows, strict=True)) for rows in zip(*encoded.values(), strict=True)]
            for members in self._batches(encoded["input_ids"]):
                inputs = self._as_tensors([encodings[member] for member in members])
                with self._lock, torch.inference_mode():
                    logits = self._logits(inputs).cpu()
                probabilities = logits.double().softmax(dim=-1).numpy()
                if np.isnan(probabilities).any():
                    raise SetupError(f"{self.name} returned something that is not a number.")
                yield [positions[member] for member in members], probabilities

    def _logits(self, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        with first_token_only(self._model):
            logits: torch.Tensor = self._model(**inputs).logits
        return logits

    def _tokenise(self, texts: Sequence[Texts], **options: bool) -> Any:
        inputs = [text[0] if len(text) == 1 else text for text in texts]
        with self._lock:
            encoded = self._tokenizer(
                inputs, truncation=True, max_length=self.max_tokens, return_attention_mask=True, **options
            )
        if not all(encoded["input_ids"]):
            raise UnsupportedError("This model cannot read an empty text.")
        return encoded

    def _batches(self, token_ids: Sequence[list[int]]) -> Iterator[list[int]]:
        """Groups of about one length, so that little is spent on padding."""
        config = self._model.config
        # Encoder-decoder heads need the same number of end tokens in every row.
        end_id = config.eos_token_id if config.is_encoder_decoder else -1
        kinds = [(ids.count(end_id), 0 if self._pads else len(ids)) for ids in token_ids]
        batch: list[int] = []
        for index in sorted(range(len(token_ids)), key=lambda index: (kinds[index], len(token_ids[index]))):
            full = (len(batch) + 1) * len(token_ids[index]) > self._batch_tokens
            if batch and (full or kinds[index] != kinds[batch[0]]):
                yield batch
                batch = []
            batch.append(index)
        yield batch

    def _as_tensors(self, encodings: Sequence[Encoding]) -> dict[str, torch.Tensor]:
        length = max(len(encoding["input_ids"]) for encoding in encodings)
        tensors = {}
        for key in encodings[0]:
            filler = self._model.config.pad_token_id if key == "input_ids" else 0
            rows = [encoding[key] + [filler] * (length - len(encoding[key])) for encoding in encodings]
            tensors[key] = torch.tensor(rows, device=self.device)
        return tensors


def _refuse_other_heads(config: Any, name: str) -> None:
    if config.problem_type == "multi_label_classification":
        kind = "a multi-label head: its classes do not exclude each other"
    elif config.problem_type == "regression" or config.num_labels < 2:
        kind = "a regression head: it gives a score, not a class"
    else:
        return
    raise SetupError(f"{name} has {kind}. InterroLang explains models that choose one of two or more classes.")


def _max_tokens(model: Any, tokenizer: Any) -> int:
    positions = getattr(model.config, "max_position_embeddings", None) or -1
    # RoBERTa and its kin count positions from just after the padding index.
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    padding_index = getattr(table, "padding_idx", None)
    positions -= 0 if padding_index is None else padding_index + 1
    return int(min(tokenizer.model_max_length, positions if positions > 0 else _UNLIMITED, _UNLIMITED))
