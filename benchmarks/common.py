"""What the benchmarks on the demo model share."""

import os
import random
import sys
import time

from captum.attr import LayerIntegratedGradients
from corpora import MODEL, read
from transformers import pipeline

from interrolang import Agent
from interrolang.cli.source import quieten_libraries

SENTENCES, REVIEWS = "sst2/validation.csv", "imdb-cad/test_paired.csv"


def sample(name, count):
    return random.Random(1).sample([row["text"] for row in read(name)], count)


def timed(work):
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def ours(texts, step):
    """The results of a step for each text, and the seconds that each took. The models are loaded, and no result is."""
    agent = Agent(MODEL, {"text": texts})
    agent.conversation().ask(f'text "Warming up, with a good film and a fine cast." | {step}')
    answers = [agent.conversation().ask(f"id {id} | {step}") for id in range(len(texts))]
    return [answer.results[0]["items"][0] for answer in answers], [answer.seconds for answer in answers]


def captum_integrated_gradients(peer, text, target, steps):
    """By token, with where each token starts."""
    encoded = peer.tokenizer(text, truncation=True, return_tensors="pt", return_offsets_mapping=True)
    ids = encoded["input_ids"]
    blank = ids.clone()
    blank[0, 1:-1] = peer.tokenizer.pad_token_id
    method = LayerIntegratedGradients(lambda ids: peer.model(ids).logits, peer.model.get_input_embeddings())
    batch = max(1, 2048 // ids.shape[1])
    scores = method.attribute(
        ids, blank, target=peer.model.config.label2id[target], n_steps=steps, internal_batch_size=batch
    )
    return scores.sum(-1)[0, 1:-1], encoded["offset_mapping"][0, 1:-1, 0]


def run(*measures):
    """Runs the measures that are named on the command line, or else all."""
    os.environ["INTERROLANG_CACHE"] = "none"
    quieten_libraries()
    peer = pipeline("text-classification", MODEL, truncation=True)
    peer.model.requires_grad_(False)
    peer("Warming up.")
    for measure in measures:
        if measure.__name__ in sys.argv[1:] or not sys.argv[1:]:
            for line in measure(peer):
                print(f"{measure.__name__}: {line}", flush=True)
