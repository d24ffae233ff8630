"""How likely a language model finds whole sentences."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from interrolang.models.classifier import Floats, tracked
from interrolang.models.transformer import Inputs, TransformerClassifier
from interrolang.progress import report


def log_probabilities(model: TransformerClassifier, sentences: Sequence[str]) -> Floats:
    """A masked model gets each token hidden in turn (Salazar et al. 2020)."""
    if model.mask_id is not None:
        return np.array([_with_each_hidden(model, text, at / len(sentences)) for at, text in enumerate(sentences)])

    def read(network: Any, inputs: Inputs) -> torch.Tensor:
        ids = inputs["input_ids"]
        if model.start_id is not None and ids[0, 0] != model.start_id:
            ids = torch.nn.functional.pad(ids, (1, 0), value=model.start_id)
        of_next = network(ids[:, :-1]).logits.log_softmax(-1).gather(-1, ids[:, 1:, None])[..., 0]
        total: torch.Tensor = (of_next * inputs["attention_mask"][:, -of_next.shape[1] :]).sum(1)
        return total

    totals = np.empty(len(sentences))
    for positions, batch in tracked(
        model.each_batch([(text,) for text in sentences], read), len(sentences), "Scoring sentences"
    ):
        totals[list(positions)] = batch
    return totals


def _with_each_hidden(model: TransformerClassifier, sentence: str, done: float) -> float:
    tokens, total = model.tokens((sentence,)), 0.0
    places = torch.tensor([at for at, field in enumerate(tokens.fields) if field is not None], dtype=torch.long)
    for hidden in places.split(max(1, model.batch_tokens // len(tokens.fields))) if len(places) else ():
        report("Scoring sentences", done)
        inputs, rows = model.as_tensors([tokens.encoding] * len(hidden)), torch.arange(len(hidden))
        wanted = inputs["input_ids"][rows, hidden]
        inputs["input_ids"][rows, hidden] = model.mask_id or 0
        with model.opened() as network, torch.inference_mode():
            total += float(network(**inputs).logits[rows, hidden].log_softmax(-1)[rows, wanted].sum())
    return total
