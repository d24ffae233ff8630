"""Datasets of any size, made from the public data, and a model small enough to read the large ones."""

import csv
import random
from pathlib import Path

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
DATA = Path(__file__).parents[2] / "shared/data"
_WORDS_IN_512_TOKENS = 450


def read(name):
    with (DATA / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write_texts(path, count, is_long=False, seed=0):
    """All differ. A short text joins the halves of two SST-2 sentences of one label, and a long one whole sentences."""
    chance, by_label, rows = random.Random(seed), {}, {}
    for row in read("sst2/train.csv"):
        by_label.setdefault(row["label"], []).append(row["text"].split())
    while len(rows) < count:
        label = chance.choice(sorted(by_label))
        first, second = chance.sample(by_label[label], 2)
        words = first[: len(first) // 2] + second[len(second) // 2 :]
        while is_long and len(words) < _WORDS_IN_512_TOKENS:
            words += chance.choice(by_label[label])
        rows[" ".join(words)] = label
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows.items()])
    return str(path)


def write_stand_in(folder, width=32, layers=2):
    """An untrained classifier, which also serves as a sentence encoder. With it, the time left is InterroLang's own."""
    import torch
    from transformers import AutoTokenizer, BertConfig, BertForSequenceClassification

    torch.manual_seed(0)
    config = BertConfig(
        hidden_size=width,
        num_hidden_layers=layers,
        num_attention_heads=1,
        intermediate_size=32,
        initializer_range=0.2,
        id2label={0: "negative", 1: "positive"},
    )
    BertForSequenceClassification(config).save_pretrained(folder)
    AutoTokenizer.from_pretrained(MODEL).save_pretrained(folder)
    return str(folder)
