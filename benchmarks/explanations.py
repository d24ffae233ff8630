"""Attribution against Captum: `python benchmarks/explanations.py [gradients] [sampling] [faithful] [memory]`."""

import random
import threading
import time
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np
import torch
from captum._utils.models.linear_model import SkLearnLinearRegression
from captum.attr import KernelShap, Lime
from common import MODEL, REVIEWS, SENTENCES, captum_integrated_gradients, ours, read, run, sample, timed

from interrolang import Agent
from interrolang.methods.attribution.sampling import lime_closeness, sample_count
from interrolang.methods.attribution.scoring import Method
from interrolang.methods.faithfulness import faith_of, faith_of_chance, mean_faith
from interrolang.methods.passage import Passage
from interrolang.models.classifier import log_odds

REFERENCE_SAMPLES = 3000


def correlations(all_scores, references):
    return np.array([np.corrcoef(scores, wanted)[0, 1] for scores, wanted in zip(all_scores, references, strict=True)])


def gradients(peer):
    def captum(item, steps):
        scores, starts = captum_integrated_gradients(peer, item["texts"][0], item["class"], steps)
        return [float(scores[(start <= starts) & (starts < end)].sum()) for start, end in item["spans"]]

    for name, count in ((SENTENCES, 40), (REVIEWS, 4)):
        items, seconds = ours(sample(name, count), "attribute method=integrated_gradients")
        at_50, theirs = zip(*(timed(partial(captum, item, 50)) for item in items), strict=True)
        references = [captum(item, 200) for item in items]
        close = [np.mean(correlations(some, references) >= 0.99) for some in ([i["scores"] for i in items], at_50)]
        yield (
            f"{count} of {name}: {np.mean(seconds):.2f} s a text; {sum(theirs) / sum(seconds):.1f} times Captum at 50"
            f" steps; correlates at 0.99 with 200 steps on {close[0]:.0%} of texts (Captum at 50: {close[1]:.0%})"
        )


def captum_sampling(method, passage, leans, samples):
    """Captum's own sampling and fit, on the same deletions and log odds, and for LIME with the same kernel."""

    def forward(kept):
        return torch.as_tensor(leans(kept.bool().numpy())).float()

    def drawn(*_, **__):
        return (torch.randperm(len(passage)) < random.randint(0, len(passage))).long()[None]

    def closeness(_, __, kept, **___):
        return float(lime_closeness(kept.float().mean().numpy()))

    lime = Lime(forward, SkLearnLinearRegression(), closeness, drawn)
    explainer = lime if method == "lime" else KernelShap(forward)
    batch = max(8, 1024 // len(passage))
    return explainer.attribute(torch.ones(1, len(passage)), n_samples=samples, perturbations_per_eval=batch)[0].numpy()


def sampling(peer):
    model = Agent(MODEL).workspace.model
    torch.manual_seed(0), random.seed(0)

    def by_peer(passage, masks):
        inputs = peer.tokenizer([passage.keeping(mask)[0] for mask in masks], padding=True, return_tensors="pt")
        with torch.inference_mode():
            return log_odds(peer.model(**inputs).logits.double().softmax(-1).numpy(), passage.predicted)

    def quickly(passage, masks):
        return log_odds(passage.try_out(masks, rough=True), passage.predicted)

    reviews = [text for text in sample(REVIEWS, 40) if 60 < len(text.split()) < 100][:2]
    for name, texts in ((SENTENCES, sample(SENTENCES, 10)), (REVIEWS, reviews)):
        passages = [Passage.of(model, (text,)) for text in texts]
        for method in ("lime", "shap"):
            items, seconds = ours(texts, f"attribute method={method}")
            runs = [partial(captum_sampling, method, p, partial(by_peer, p), sample_count(len(p))) for p in passages]
            captum, theirs = zip(*map(timed, runs), strict=True)
            references = [captum_sampling(method, p, partial(quickly, p), REFERENCE_SAMPLES) for p in passages]
            agreement = [correlations(some, references).mean() for some in ([i["scores"] for i in items], captum)]
            yield (
                f"{method}, {len(texts)} of {name}: {np.mean(seconds):.2f} s a text; {sum(theirs) / sum(seconds):.1f}"
                f" times Captum with as many samples; mean correlation with {REFERENCE_SAMPLES} samples"
                f" {agreement[0]:.3f} (Captum: {agreement[1]:.3f})"
            )


def faithful(peer):
    model, two = Agent(MODEL).workspace.model, ("erasure", "integrated_gradients")
    for name, count, methods in (
        (SENTENCES, 50, get_args(Method)),
        (REVIEWS, 5, get_args(Method)),
        (SENTENCES, 150, two),
        (REVIEWS, 20, two),
    ):
        texts = sample(name, count)
        passages = [Passage.of(model, (text,)) for text in texts]
        yield f"{count} of {name}, random: {mean_faith([faith_of_chance(passage) for passage in passages[:50]])}"
        for method in methods:
            items, seconds = ours(texts, f"attribute method={method}")
            scored = zip(passages, items, strict=True)
            faith = mean_faith(
                [faith_of(passage, np.array(item["scores"][: len(passage)])) for passage, item in scored]
            )
            yield (
                f"{count} of {name}, {method}: comprehensiveness {faith.comprehensiveness:.3f}, sufficiency"
                f" {faith.sufficiency:.3f}, {np.mean(seconds):.2f} s a text"
            )


def memory(peer):
    """On Linux."""

    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * 4096

    chat = Agent(MODEL, {"text": [" ".join(row["text"] for row in read(REVIEWS)[:8])]}).conversation()
    chat.ask("id 0 | predict")
    loaded = resident()
    for step in ("attribute", *(f"attribute method={m}" for m in ("integrated_gradients", "deeplift", "lime"))):
        work, peak = threading.Thread(target=chat.ask, args=[f"id 0 | {step}"]), 0
        started = time.perf_counter()
        work.start()
        while work.is_alive():
            peak = max(peak, resident())
            time.sleep(0.005)
        seconds = time.perf_counter() - started
        yield f"{step}, 512 tokens: {(peak - loaded) / 1e9:.2f} GB above the model, {seconds:.1f} s"


if __name__ == "__main__":
    run(gradients, sampling, faithful, memory)
