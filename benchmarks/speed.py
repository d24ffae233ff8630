"""Speed against the pipeline and Captum, in one run: `python benchmarks/speed.py [predict] [attribute]`."""

import csv
import random
import sys
import time
from pathlib import Path

import numpy as np
from captum.attr import LayerIntegratedGradients
from transformers import pipeline

from interrolang import Agent
from interrolang.cli.source import quieten_libraries

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
DATA = Path(__file__).parents[2] / "shared/data"
# For each file: how many texts to predict, and how many to attribute.
SETS = {"sst2/validation.csv": (872, 30), "imdb-cad/test_paired.csv": (64, 3)}


def sample(name, count):
    with (DATA / name).open(encoding="utf-8", newline="") as file:
        return random.Random(1).sample([row["text"] for row in csv.DictReader(file)], count)


def timed(work):
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def ours(texts, query):
    chat = Agent(MODEL, {"text": texts}).conversation()
    chat.ask('text "Warming up." | attribute')
    return timed(lambda: chat.ask(query).results[0]["items"])


def predict(peer, texts):
    expected, theirs = timed(lambda: peer(texts, batch_size=32))
    _, theirs_sorted = timed(lambda: peer(sorted(texts, key=len), batch_size=32))
    items, seconds = ours(texts, "predict")
    gap = max(abs(item["probabilities"][e["label"]] - e["score"]) for item, e in zip(items, expected, strict=True))
    return (
        f"{seconds:.2f} s; {theirs / seconds:.1f} times the pipeline, {theirs_sorted / seconds:.1f} times the pipeline "
        f"on sorted texts; largest difference {gap:.0e}"
    )


def captum_scores(peer, item, steps):
    encoded = peer.tokenizer(item["texts"][0], truncation=True, return_tensors="pt", return_offsets_mapping=True)
    ids = encoded["input_ids"]
    blank = ids.clone()
    blank[0, 1:-1] = peer.tokenizer.pad_token_id
    method = LayerIntegratedGradients(lambda ids: peer.model(ids).logits, peer.model.get_input_embeddings())
    target, batch = peer.model.config.label2id[item["class"]], max(1, 2048 // ids.shape[1])
    by_token = method.attribute(ids, blank, target=target, n_steps=steps, internal_batch_size=batch).sum(-1)[0, 1:-1]
    starts = encoded["offset_mapping"][0, 1:-1, 0]
    return [float(by_token[(start <= starts) & (starts < end)].sum()) for start, end in item["spans"]]


def attribute(peer, texts):
    items, seconds = ours(texts, f"id 0..{len(texts)} | attribute method=integrated_gradients")
    at_50, theirs = timed(lambda: [captum_scores(peer, item, 50) for item in items])
    reference = [captum_scores(peer, item, 200) for item in items]

    def close(all_scores):
        return np.mean(
            [np.corrcoef(scores, wanted)[0, 1] >= 0.99 for scores, wanted in zip(all_scores, reference, strict=True)]
        )

    return (
        f"{seconds / len(texts):.2f} s a text; {theirs / seconds:.1f} times Captum at 50 steps; correlates at 0.99 with"
        f" 200 steps on {close([item['scores'] for item in items]):.0%} of texts (Captum at 50: {close(at_50):.0%})"
    )


if __name__ == "__main__":
    quieten_libraries()
    peer = pipeline("text-classification", MODEL, truncation=True)
    peer.model.requires_grad_(False)
    peer("Warming up.")
    for name, counts in SETS.items():
        for measure, count in zip((predict, attribute), counts, strict=True):
            if measure.__name__ in (sys.argv[1:] or ["predict", "attribute"]):
                print(f"{measure.__name__}, {count} of {name}: {measure(peer, sample(name, count))}", flush=True)
