"""Known findings about BERT and GPT-2, and the speed of value zeroing: `python benchmarks/inside.py [PART ...]`."""

import sys
import time
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from interrolang import Agent
from interrolang.cli.source import quieten_libraries
from interrolang.methods.inside.mixing import value_zeroing

DATA = Path(__file__).parents[2] / "shared/data"
BERT = "google-bert/bert-base-cased"
WORDS = ("music", "water", "happy", "France", "run", "doctor", "red", "seven")


def show(agent, *queries):
    for query in queries:
        answer = agent.conversation().ask(query)
        print(f"\n> {query} ({answer.seconds:.0f} s)\n{answer.text}", flush=True)


def probes():
    agent = Agent(BERT, treebank=DATA / "ud-ewt/dev.conllu")
    show(agent, 'probe target="pos"', "probe kind=structural", 'rsa with="syntax"')


def transfer():
    treebanks = [DATA / "ud-ewt/dev.conllu", DATA / "ud-german-gsd/dev.conllu"]
    show(Agent("google-bert/bert-base-multilingual-cased", treebank=treebanks), "probe kind=orthogonal layer=7")


def textualization():
    chat, chance = Agent(BERT).conversation(), np.random.default_rng(0)
    singles = [
        chat.ask(f"textualize layer={layer} neuron={chance.integers(3072)}").results[0] for layer in range(1, 13, 2)
    ]
    print("One neuron, cosine with the nearest word:", [round(max(one["nearest"].values()), 2) for one in singles])
    print(f"A random vector: {singles[0]['random_cosine']:.2f}")
    for word in WORDS:
        group = chat.ask(f'textualize word="{word}"').results[0]
        print(f"The neurons of {word}: cosine {group['word_cosine']:.2f}, rank {group['word_rank']}", flush=True)


def pairs():
    show(Agent("openai-community/gpt2", pairs=DATA / "blimp"), "pairs top=250")


def zeroing_by_a_loop(model, inputs):
    """One layer for one token at a time."""
    states = model(**inputs, output_hidden_states=True).hidden_states
    size = states[0].shape[1]
    scores = np.empty((len(states) - 1, size, size))
    for at, layer in enumerate(model.encoder.layer):
        for token in range(size):

            def zero(_, __, values, token=token):
                values[:, token] = 0

            with layer.attention.self.value.register_forward_hook(zero):
                moved = layer(states[at])
            scores[at, :, token] = 1 - torch.cosine_similarity(moved[0].double(), states[at + 1][0].double())
    return scores / scores.sum(axis=-1, keepdims=True)


def zeroing():
    anatomy, model, tokenizer = (
        Agent(BERT).workspace.anatomy,
        AutoModel.from_pretrained(BERT),
        AutoTokenizer.from_pretrained(BERT),
    )
    words = (DATA / "sst2/validation.csv").read_text(encoding="utf-8").split()[200:]
    value_zeroing(anatomy, ("Warm up.",), range(12))
    for length in (10, 25, 60):
        text, started = " ".join(words[:length]), time.perf_counter()
        ours, halfway = value_zeroing(anatomy, (text,), range(12)), time.perf_counter()
        with torch.inference_mode():
            loop = zeroing_by_a_loop(model, tokenizer(text, return_tensors="pt"))
        ratio = (time.perf_counter() - halfway) / (halfway - started)
        print(
            f"{ours.shape[1]} tokens: {ratio:.1f} times the loop's speed, within {abs(ours - loop).max():.0e}",
            flush=True,
        )


if __name__ == "__main__":
    quieten_libraries()
    for part in sys.argv[1:] or ["zeroing", "pairs", "textualization", "probes", "transfer"]:
        globals()[part]()
