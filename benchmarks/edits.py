"""Counterfactuals and attacks before a judge: `python benchmarks/edits.py [counterfactual] [adversarial] [reviews]`."""

import random
from difflib import SequenceMatcher
from functools import cache, partial

import numpy as np
import torch
from common import REVIEWS, SENTENCES, captum_integrated_gradients, ours, read, run, timed
from transformers import AutoModelForCausalLM, AutoTokenizer, pipeline

from interrolang.methods.recipes import environment

COUNT = 100
FOR_PEERS = 40


@cache
def judge():
    return pipeline("zero-shot-classification", "facebook/bart-large-mnli", batch_size=2)


@cache
def verdict(text):
    return judge()(text, ["negative", "positive"], hypothesis_template="This review is {}.")["labels"][0]


@cache
def gpt2():
    name = "openai-community/gpt2"
    return AutoModelForCausalLM.from_pretrained(name), AutoTokenizer.from_pretrained(name)


def perplexity(text):
    model, tokenizer = gpt2()
    ids = tokenizer(tokenizer.bos_token + text, return_tensors="pt")["input_ids"]
    with torch.inference_mode():
        return float(model(ids, labels=ids).loss.exp())


def word_edits(old, new):
    steps = SequenceMatcher(None, old.split(), new.split(), autojunk=False).get_opcodes()
    return sum(
        max(end - start, new_end - new_start) for kind, start, end, new_start, new_end in steps if kind != "equal"
    )


@cache
def sentences(peer):
    """That the model and the judge both get right. The search was tuned on the file's first 400 rows."""
    rows, texts = read(SENTENCES)[400:], []
    for row in random.Random(1).sample(rows, len(rows)):
        if len(texts) < COUNT and peer(row["text"])[0]["label"].lower() == row["label"] == verdict(row["text"]):
            texts.append(row["text"])
    return texts


def edited(peer, texts, step):
    """The pairs of old and new text that the pipeline confirms as flipped, and the seconds for each text."""
    items, seconds = ours(texts, step)
    pairs = [(item["texts"][0], item["edits"][0]["texts"][0]) for item in items if item["edits"]]
    return [(old, new) for old, new in pairs if peer(old)[0]["label"] != peer(new)[0]["label"]], seconds


def summary(pairs, seconds):
    edits, words = np.array([(word_edits(old, new), len(old.split())) for old, new in pairs]).T
    return (
        f"flips {len(pairs)} of {len(seconds)}; the judge keeps the old class for"
        f" {np.mean([verdict(old) == verdict(new) for old, new in pairs]):.0%}; words changed"
        f" {np.mean(edits / words):.1%} a sentence, {edits.sum() / words.sum():.1%} of all; {times(seconds)}"
    )


def times(seconds):
    return f"{np.median(seconds):.2f} s median, {np.mean(seconds):.2f} s mean"


def captum_seconds(peer, texts):
    return np.median([timed(partial(captum_integrated_gradients, peer, text, "POSITIVE", 50))[1] for text in texts])


def counterfactual(peer):
    texts = sentences(peer)
    pairs, seconds = edited(peer, texts, "counterfactual")
    yield summary(pairs, seconds)
    ratio = np.median([perplexity(new) / perplexity(old) for old, new in pairs])
    yield f"median perplexity {ratio:.2f} of the original's"
    theirs = captum_seconds(peer, texts[:FOR_PEERS])
    yield f"on the first {FOR_PEERS}: {times(seconds[:FOR_PEERS])}; Captum {theirs:.2f} s median"


def adversarial(peer):
    texts = sentences(peer)
    pairs, seconds = edited(peer, texts, "adversarial")
    yield summary(pairs, seconds)
    yield f"on the first {FOR_PEERS}: {times(seconds[:FOR_PEERS])}"
    for recipe in ("deepwordbug", "pwws") if environment.is_built() else ():
        yield f"{recipe}: {summary(*edited(peer, texts[:FOR_PEERS], f'adversarial method={recipe}'))}"


def reviews(peer):
    rows = read(REVIEWS)[400:]
    by_people = random.Random(1).sample(
        [(old["text"], new["text"]) for old, new in zip(rows[::2], rows[1::2], strict=True)], 20
    )
    texts = [old for old, _ in by_people]
    pairs, seconds = edited(peer, texts, "counterfactual")
    yield (
        f"flips {len(pairs)} of {len(texts)} with {np.mean([word_edits(*pair) for pair in pairs]):.1f} word edits"
        f" (people: {np.mean([word_edits(*pair) for pair in by_people]):.1f}); the judge changes its class for"
        f" {np.mean([verdict(old) != verdict(new) for old, new in pairs]):.0%}"
    )
    yield f"on the first 7: {np.median(seconds[:7]):.1f} s median, and Captum {captum_seconds(peer, texts[:7]):.1f} s"


if __name__ == "__main__":
    run(counterfactual, adversarial, reviews)
