"""From a labelled file to a folder with a classifier and its card."""

import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from interrolang.errors import SetupError
from interrolang.finetuning.examples import Examples, read_examples
from interrolang.finetuning.training import BATCH_SIZE, HEAD_RATE, Recipe, load_base, train
from interrolang.methods.metrics import averaged_score
from interrolang.models.loading import load_classifier
from interrolang.phrasing import counted, listing, percent
from interrolang.settings import Settings


def finetune(settings: Settings, out: Path, epochs: int | None, learning_rate: float | None, seed: int) -> str:
    """Gives the scores in words. The folder appears only once it is complete."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise SetupError(f"{out} already exists. Choose another --out, so that nothing is overwritten.")
    examples = read_examples(settings, seed)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=f".{out.name}-") as scratch:
        folder = Path(scratch, "model")
        model, tokenizer = load_base(str(settings.model), examples.classes, seed)
        recipe = Recipe.fitted_to(model, len(examples.train), epochs, learning_rate, seed)
        loss = train(model, tokenizer, examples, recipe)
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        scores = _scores(folder, examples)
        base = Path(settings.model).resolve().name if Path(settings.model).is_dir() else settings.model
        (folder / "README.md").write_text(_card(out.name, base, examples, recipe, loss, scores), encoding="utf-8")
        if out.exists():
            out.rmdir()
        folder.rename(out)
    return scores


def _scores(folder: Path, examples: Examples) -> str:
    """Of the saved model, as the chat will load it."""
    if not examples.test:
        return "not measured, since the file is too small to hold rows out"
    texts = [texts for texts, _ in examples.test]
    probabilities = load_classifier(folder, None, texts[0]).probabilities(texts)
    gold = np.array([examples.classes.index(label) for _, label in examples.test])
    accuracy, f1 = (percent(averaged_score(name, "macro", gold, probabilities) or 0) for name in ("accuracy", "f1"))
    commonest = percent(max(Counter(gold.tolist()).values()) / len(gold))
    source = f"of {examples.test_name}" if examples.test_name else "held out from training"
    return (
        f"accuracy {accuracy} and macro F1 {f1} on {counted(len(gold), 'text')} {source};"
        f" the commonest label has {commonest}"
    )


def _card(name: str, base: str, examples: Examples, recipe: Recipe, loss: float, scores: str) -> str:
    from huggingface_hub import ModelCardData

    metadata = ModelCardData(base_model=base, library_name="transformers", pipeline_tag="text-classification")
    facts = {
        "training_data": f"{counted(len(examples.train), 'text')} of {examples.train_name}",
        "num_epochs": recipe.epochs,
        "learning_rate": f"{recipe.learning_rate:g}",
        "head_rate": f"{HEAD_RATE:g}",
        "schedule": "linear, with a warm-up of 10% of the steps",
        "batch_size": BATCH_SIZE,
        "optimizer": "AdamW with weight decay 0.01",
        "loss_function": f"cross-entropy, {loss:.3f} in the last epoch",
        "seed": recipe.seed,
        "scores": scores,
    }
    lines = "".join(f"- {key}: {value}\n" for key, value in facts.items())
    classes = listing((" ".join(label.split()) for label in examples.classes), most=200)
    return f"---\n{metadata.to_yaml()}\n---\n\n# {name}\n\nSorts texts into {classes}.\n\n{lines}"
