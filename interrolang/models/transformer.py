"""A Hugging Face sequence classifier: tokens, truncation and batches."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from interrolang.errors import SetupError, UnsupportedError
from interrolang.models.architectures import ARCHITECTURES
from interrolang.models.cache import Shelf
from interrolang.models.classifier import Batch, Classifier, tracked
from interrolang.models.first_token import first_token_attends, first_token_only
from interrolang.models.hub import best_device
from interrolang.models.memory import Memory
from interrolang.models.recorded_facts import recorded_facts
from interrolang.models.speedups import frozen_for_speed, precision
from interrolang.words import Span, Texts, as_inputs

_TOKENISED_AT_ONCE = 4096
_MOST_PADDING = 1 / 16
"""Of a full batch. Past it, starting another costs less."""
_UNLIMITED = 1_000_000
_REPRESENTATIONS_KEPT = 250_000
Encoding = dict[str, list[int]]
Inputs = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Tokens:
    encoding: Encoding
    fields: list[int | None]
    """Which text each token comes from; None for the tokens that the tokenizer adds."""
    spans: list[Span]


class TransformerClassifier(Classifier):
    """Takes ownership of `model` and `tokenizer`."""

    has_gradients = True
    has_representations = True

    def __init__(self, model: Any, tokenizer: Any, name: str) -> None:
        config = self.config = model.config
        if self.has_head:
            _refuse_other_heads(config, name)
        if not tokenizer.is_fast:
            raise SetupError(f"The tokenizer of {name} cannot tell where its tokens are in the text.")
        super().__init__(name, [str(config.id2label[index]) for index in range(config.num_labels)])
        self.device = best_device()
        self._model = frozen_for_speed(model.float(), self.device)
        self._tokenizer = tokenizer
        self.max_tokens = max_tokens_of(model, tokenizer)
        self.batch_tokens = 1024 if self.device == "cpu" else 16384
        pad_id = getattr(config, "pad_token_id", None)
        self._pads = pad_id is not None and pad_id == tokenizer.pad_token_id and tokenizer.padding_side == "right"
        if pad_id is None:
            # Decoders refuse a batch without a padding id. None is padded, so any id that no token has will do.
            config.pad_token_id = -1
        config.use_cache = False
        self.has_states, self.can_be_opened = not config.is_encoder_decoder, config.model_type in ARCHITECTURES
        self.predicts_words = not self.has_head and self.has_states and model.get_output_embeddings() is not None
        self.start_id: int | None = tokenizer.bos_token_id
        self.mask_id: int | None = tokenizer.mask_token_id if type(model).__name__.endswith("MaskedLM") else None
        self._represented = Memory[Texts](np.float32, _REPRESENTATIONS_KEPT)
        self.files_revision: str | None = None
        """Set where the model came from files, which spares reading all its weights for the cache."""
        blank_ids = (tokenizer.pad_token_id, tokenizer.eos_token_id, tokenizer.unk_token_id)
        self.blank_id: int = next((id for id in blank_ids if id is not None), 0)

    @cached_property
    def facts(self) -> dict[str, str]:
        limit = {"reads": f"at most {self.max_tokens:,} tokens (word pieces)"} if self.max_tokens < _UNLIMITED else {}
        return {
            "architecture": type(self._model).__name__,
            "parameters": f"{self._model.num_parameters():,}",
            **limit,
            **recorded_facts(self._model.name_or_path),
        }

    @cached_property
    def revision(self) -> str:
        digest = hashlib.sha256(f"{type(self._model).__name__} {self.max_tokens}".encode())
        for weights in self._model.state_dict().values():
            digest.update(weights.cpu().contiguous().numpy().data)
        digest.update(json.dumps(sorted(self._tokenizer.get_vocab().items())).encode())
        return digest.hexdigest()[:20]

    def keep_on_disk(self, is_of_the_dataset: Callable[[Texts], bool]) -> None:
        reading = (self.max_tokens, self._tokenizer.truncation_side, version("interrolang"), version("transformers"))
        revision = f"{self.files_revision or self._content_revision()} {reading}"
        self.predictions.keep_on(Shelf("predictions", revision), is_of_the_dataset)
        self._represented.keep_on(Shelf("representations", revision), is_of_the_dataset)
        self.attributions.keep_on(Shelf("attributions", revision), lambda key: all(map(is_of_the_dataset, key[0])))

    def _content_revision(self) -> str:
        steps = self._tokenizer.backend_tokenizer
        return f"{self.revision} {self.config} {steps.normalizer} {steps.pre_tokenizer} {steps.post_processor}"

    def tokens(self, texts: Texts) -> Tokens:
        encoded = self._tokenise([texts], return_offsets_mapping=True)
        spans = encoded.pop("offset_mapping")[0]
        return Tokens({key: rows[0] for key, rows in encoded.items()}, encoded.sequence_ids(0), spans)

    def whole_words(self) -> dict[int, str]:
        """The tokens that are a word of their own, by id."""
        with self._lock:
            ids = range(min(len(self._tokenizer), self.config.vocab_size))
            texts = {id: text.strip() for id, text in enumerate(self._tokenizer.decode([[id] for id in ids]))}
            words = {id: text for id, text in texts.items() if len(text) > 1 and text.isalpha()}
            encoded = self._tokenizer([f" {word}" for word in words.values()], add_special_tokens=False)["input_ids"]
        return {id: word for (id, word), own in zip(words.items(), encoded, strict=True) if own == [id]}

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

    @contextmanager
    def opened(self, every_token: bool = False) -> Iterator[Any]:
        """The network, for one thread alone. Whatever is changed in it must be undone before leaving."""
        with self._lock, nullcontext() if every_token else first_token_only(self._model), self._shifting_head():
            yield self._model

    def _shifting_head(self) -> AbstractContextManager[Any]:
        if self._head_shift is None:
            return nullcontext()
        shift = torch.tensor(self._head_shift, dtype=torch.float32, device=self.device)
        return self._head.register_forward_hook(lambda _, states, logits: logits + states[0] @ shift[:-1] + shift[-1])

    @cached_property
    def _head(self) -> torch.nn.Linear:
        layers = [module for module in self._model.modules() if isinstance(module, torch.nn.Linear)]
        if not layers or layers[-1].out_features != len(self.classes):
            raise UnsupportedError(f"That needs a model whose last layer is linear, and that of {self.name} is not.")
        return layers[-1]

    def representations(self, texts: Sequence[Texts]) -> NDArray[np.float32]:
        head = self._head

        def read(network: Any, inputs: Inputs) -> torch.Tensor:
            seen: list[torch.Tensor] = []
            hook = head.register_forward_pre_hook(lambda _, states: seen.append(states[0]))
            with hook, first_token_attends(network, inputs["attention_mask"]):
                network(**inputs)
            if seen[0].dim() == 2:
                return seen[0].clone()
            # A decoder scores every token, and keeps the last.
            return seen[0][torch.arange(len(seen[0])), inputs["attention_mask"].sum(dim=1) - 1]

        def compute(missing: Sequence[Texts]) -> Iterator[Batch]:
            return tracked(self.each_batch(missing, read), len(missing), "Reading texts with the model")

        return np.array(self._represented.recall(texts, compute)).reshape(len(texts), head.in_features)

    def _run(self, texts: Sequence[Texts], rough: bool) -> Iterator[Batch]:
        def read(network: Any, inputs: Inputs) -> torch.Tensor:
            with precision(network, rough), first_token_attends(network, inputs["attention_mask"]):
                logits: torch.Tensor = network(**inputs).logits
            return logits.cpu().double().softmax(dim=-1)

        return self.each_batch(texts, read)

    def each_batch(
        self, texts: Sequence[Texts], read: Callable[[Any, Inputs], torch.Tensor], every_token: bool = False
    ) -> Iterator[Batch]:
        order = sorted(range(len(texts)), key=lambda position: sum(map(len, texts[position])))
        for start in range(0, len(order), _TOKENISED_AT_ONCE):
            positions = order[start : start + _TOKENISED_AT_ONCE]
            encoded = self._tokenise([texts[position] for position in positions])
            encodings = [dict(zip(encoded, rows, strict=True)) for rows in zip(*encoded.values(), strict=True)]
            for members in self._batches(encoded["input_ids"]):
                inputs = self.as_tensors([encodings[member] for member in members])
                with self.opened(every_token) as network, torch.inference_mode():
                    values = read(network, inputs).cpu().numpy()
                if np.isnan(values).any():
                    raise SetupError(f"{self.name} returned something that is not a number.")
                yield [positions[member] for member in members], values

    def _tokenise(self, texts: Sequence[Texts], **options: bool) -> Any:
        with self._lock:
            encoded = self._tokenizer(
                as_inputs(texts), truncation=True, max_length=self.max_tokens, return_attention_mask=True, **options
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
        batch, tokens = list[int](), 0
        for index in sorted(range(len(token_ids)), key=lambda index: (kinds[index], len(token_ids[index]))):
            length = len(token_ids[index])
            size, padding = (len(batch) + 1) * length, len(batch) * length - tokens
            full = size > self.batch_tokens or padding > self.batch_tokens * _MOST_PADDING
            if batch and (full or kinds[index] != kinds[batch[0]]):
                yield batch
                batch, tokens = [], 0
            batch.append(index)
            tokens += length
        yield batch

    def as_tensors(self, encodings: Sequence[Encoding]) -> Inputs:
        length = max(len(encoding["input_ids"]) for encoding in encodings)
        tensors = {}
        for key in encodings[0]:
            filler = self._model.config.pad_token_id if key == "input_ids" else 0
            rows = [encoding[key] + [filler] * (length - len(encoding[key])) for encoding in encodings]
            tensors[key] = torch.tensor(rows, device=self.device)
        return tensors


def with_gradients(model: Classifier) -> TransformerClassifier:
    model.require_head()
    if not isinstance(model, TransformerClassifier):
        raise UnsupportedError(
            f"That method needs the model's gradients or attention, and {model.name} gives only probabilities. "
            "The methods erasure, occlusion, lime and shap work without them."
        )
    return model


def _refuse_other_heads(config: Any, name: str) -> None:
    if config.problem_type == "multi_label_classification":
        kind = "a multi-label head: its classes do not exclude each other"
    elif config.problem_type == "regression" or config.num_labels < 2:
        kind = "a regression head: it gives a score, not a class"
    else:
        return
    raise SetupError(f"{name} has {kind}. InterroLang explains models that choose one of two or more classes.")


def max_tokens_of(model: Any, tokenizer: Any) -> int:
    positions = getattr(model.config, "max_position_embeddings", None) or -1
    # RoBERTa and its kin count positions from just after the padding index.
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    padding_index = getattr(table, "padding_idx", None)
    positions -= 0 if padding_index is None else padding_index + 1
    return int(min(tokenizer.model_max_length, positions if positions > 0 else _UNLIMITED, _UNLIMITED))
