"""The command that trains a classifier."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from interrolang.cli.source import IdFlag, LabelFlag, LabelMapFlag, TextFlag, quieten_libraries
from interrolang.cli.writing import writing


def finetune(
    train: Annotated[str, typer.Option(metavar="FILE", help="The labelled texts, or a Hub id.")],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="A new folder for the classifier and its card.")],
    model: Annotated[
        str, typer.Option(metavar="BASE", help="The pretrained model to start from.")
    ] = "sentence-transformers/all-MiniLM-L6-v2",
    data: Annotated[str | None, typer.Option(metavar="FILE", help="To score on. Default: a tenth of --train.")] = None,
    text: TextFlag = None,
    label: LabelFlag = None,
    id: IdFlag = None,
    classes: Annotated[str | None, typer.Option(metavar="NAME,NAME", help="Their order, which names numbers.")] = None,
    label_map: LabelMapFlag = None,
    epochs: Annotated[int | None, typer.Option(min=1, max=1000, help="Default: 3, or more where needed.")] = None,
    learning_rate: Annotated[float | None, typer.Option(min=1e-9, max=1, help="Default: by the model's width.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32)] = 0,
) -> None:
    """Train a classifier to explain."""
    quieten_libraries()
    from interrolang.finetuning.finetune import finetune
    from interrolang.settings import load_settings

    columns = {"text": text or None, "label": label, "id": id, "classes": classes, "label_map": label_map}
    settings = load_settings(None, model=model, train=train, data=data, **columns)
    with writing(out):
        scores = finetune(settings, out.resolve(), epochs, learning_rate, seed)
    print(f"Scores: {scores}.\nTo question it: interrolang --model {shlex.quote(str(out))} --data FILE")
