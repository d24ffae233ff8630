import json
import random
import sys

import pytest
from conftest import ROOT, result_of
from tiny_models import tiny

from interrolang import Agent, InterroLangError
from interrolang.cli import main
from interrolang.finetuning.examples import read_examples
from interrolang.settings import load_settings

CUES = {"card_arrival": "good", "Lost card": "bad", "other": "film"}


def labelled(count):
    chance = random.Random(0)
    for label, cue in list(CUES.items()) * count:
        yield {"text": " ".join([*chance.choices(["a", "the", "not", "plot"], k=4), cue]), "label": label}


def test_finetune_learns_a_cue_repeats_itself_and_writes_its_card(tmp_path, monkeypatch):
    from transformers import AutoModel

    model, tokenizer = tiny("bert")
    model.config.initializer_range = 0.02
    AutoModel.from_config(model.config).save_pretrained(tmp_path / "base")
    tokenizer.save_pretrained(tmp_path / "base")
    (tmp_path / "train.json").write_text(json.dumps(list(labelled(40))))
    monkeypatch.chdir(tmp_path)

    def run(out):
        flags = f"--model base --train train.json --out {out} --learning-rate 0.005"
        monkeypatch.setattr(sys, "argv", ["interrolang", "finetune", *flags.split()])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code

    assert (run("first"), run("second")) == (0, 0)
    assert "already exists" in run("first")
    assert len({(tmp_path / out / "model.safetensors").read_bytes() for out in ("first", "second")}) == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["base", "first", "second", "train.json"]
    agent = Agent("first", "train.json")
    assert result_of(agent, "score")["metrics"]["accuracy"] == 1
    card = result_of(agent, "modelcard")["fields"]
    assert (card["lr"], card["epochs"], card["base_model"]) == ("0.005", "20", "base")
    assert all(word in card[key] for key, word in [("loss", "cross"), ("optimizer", "AdamW"), ("scores", "100%")])
    assert "train.json" in card["trained_on"]


def examples(labels, **settings):
    rows = [{"text": f"text {at // 2}", "label": label} for at, label in enumerate(labels * 20)]
    return read_examples(load_settings(model="base", train=rows, **settings), 0)


def test_labels_as_people_write_them():
    assert examples(["Yes", "no", "yes ", "NO", "", "NA"]).classes == ["no", "Yes"]
    assert examples(["10", "2", "1"]).classes == ["1", "2", "10"]
    assert {label for _, label in examples(["0", "1.0"], classes="ham,spam").train} == {"ham", "spam"}
    assert examples(["-1", "1"], label_map="-1=bad,1=good").classes == ["bad", "good"]
    split = examples(["a", "a", "b", "b"])
    assert (len(split.test), set(split.train) & set(split.test)) == (8, set())
    with pytest.raises(InterroLangError, match="only one"):
        examples(["a"])
    with pytest.raises(InterroLangError, match="the label “c”"):
        examples(["a", "c"], classes="a,b")


@pytest.mark.parametrize("preset", ["sst2", "olid", "boolq", "dailydialog"])
def test_a_preset_has_its_card_and_takes_other_data(preset):
    settings = load_settings(preset)
    assert all([settings.model, settings.data, settings.datasheet.license, settings.modelcard.task])
    assert ("offensive" in (settings.warning or "")) == (preset == "olid")
    assert load_settings(preset, data=ROOT / "data/reviews.csv").label is None
