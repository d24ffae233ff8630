"""Turns whatever the user calls a model into a Classifier."""

import copy
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from interrolang.errors import SetupError
from interrolang.models.cache import files_revision
from interrolang.models.classifier import Classifier
from interrolang.models.function import FunctionClassifier, LinearPipelineClassifier
from interrolang.models.hub import loading
from interrolang.phrasing import listing
from interrolang.words import Texts, fold


def load_classifier(model: Any, tokenizer: Any, example: Texts) -> Classifier:
    """`example` is one input, which shows how many classes a function has."""
    if isinstance(model, str | os.PathLike):
        return _from_name(str(Path(model).expanduser() if str(model).startswith("~") else model))
    if hasattr(model, "task") and hasattr(model, "tokenizer"):
        return _from_loaded(model.model, model.tokenizer)
    if hasattr(model, "config") and hasattr(model, "name_or_path"):
        return _from_loaded(model, tokenizer)
    if hasattr(model, "predict_proba"):
        return _from_estimator(model, example)
    if callable(model):
        return FunctionClassifier(model, getattr(model, "__name__", "a function"), "a Python function", (), example)
    if hasattr(model, "predict"):
        raise SetupError(
            "This scikit-learn model has no predict_proba. Regression is not supported; "
            "for a classifier, wrap it in CalibratedClassifierCV."
        )
    raise SetupError(
        "The model must be a Hugging Face name, folder, model or pipeline, a scikit-learn pipeline "
        f"or a function, not {type(model).__name__}."
    )


def load_rival(source: Any, own_names: Sequence[str], model: Classifier, example: Texts) -> Classifier:
    """A second classifier, with its classes named as those of `model`, which first had `own_names`."""
    rival = load_classifier(source, None, example)
    if not (rival.has_head and model.has_head):
        return rival
    spelled = {
        fold(old): new for names in (own_names, model.classes) for old, new in zip(names, model.classes, strict=True)
    }
    names = [spelled.get(fold(name)) for name in rival.classes]
    if rival.has_generic_classes and len(rival.classes) == len(model.classes):
        rival.classes = model.classes
    elif len(names) == len(model.classes) and set(names) == set(model.classes):
        rival.classes = tuple(map(str, names))
    else:
        raise SetupError(
            f"The other model must have the classes {listing(model.classes)}, not {listing(rival.classes)}."
        )
    return rival


def _from_estimator(estimator: Any, example: Texts) -> Classifier:
    steps = [step for _, step in getattr(estimator, "steps", [("", estimator)])]
    if getattr(steps[-1], "multilabel_", False):
        raise SetupError("This scikit-learn model is multi-label, which is not supported.")
    kind = " → ".join(type(step).__name__ for step in steps)
    classes = list(getattr(estimator, "classes_", ()))
    if len(steps) > 1 and hasattr(steps[-1], "coef_"):
        return LinearPipelineClassifier(estimator, "a scikit-learn model", kind, classes, example)
    return FunctionClassifier(estimator.predict_proba, "a scikit-learn model", kind, classes, example)


def _from_name(name: str) -> Classifier:
    from transformers import AutoModelForSequenceClassification

    from interrolang.models.headless import HeadlessModel
    from interrolang.models.transformer import TransformerClassifier

    with loading(name, "model"):
        model, info = AutoModelForSequenceClassification.from_pretrained(
            name, dtype="float32", trust_remote_code=False, output_loading_info=True
        )
    # A folder goes by its own name: the rest of the path is not for visitors.
    shown = Path(name).resolve().name if Path(name).is_dir() else name
    if not info["missing_keys"]:
        classifier = TransformerClassifier(model, load_tokenizer(name), shown)
        classifier.files_revision = files_revision(name, is_loaded=True)
        return classifier
    if lost := [
        key for key in info["missing_keys"] if key.startswith(f"{model.base_model_prefix}.") and "pooler" not in key
    ]:
        raise SetupError(f"{name} is not a trained model: it has no weights for {min(lost)}.")
    return HeadlessModel(_with_its_own_head(name, model), load_tokenizer(name), shown)


def _with_its_own_head(name: str, classifier: Any) -> Any:
    """The language model, if its weights are there. Never the random classification head."""
    import transformers

    is_masked = type(classifier.config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
    kind: Any = transformers.AutoModelForMaskedLM if is_masked else transformers.AutoModelForCausalLM
    if is_masked or type(classifier.config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
        with loading(name, "model"):
            model, info = kind.from_pretrained(name, dtype="float32", trust_remote_code=False, output_loading_info=True)
        if not info["missing_keys"]:
            return model
    return classifier.base_model


def _from_loaded(model: Any, tokenizer: Any) -> Classifier:
    from interrolang.models.headless import HeadlessModel
    from interrolang.models.transformer import TransformerClassifier

    has_head = any(kind.__name__.endswith("ForSequenceClassification") for kind in type(model).__mro__)
    if not has_head and model.base_model is not model and model.get_output_embeddings() is None:
        raise SetupError(f"{type(model).__name__} is no sequence classifier, bare encoder or language model.")
    if tokenizer is None and not model.name_or_path:
        raise SetupError("This model does not say where its tokenizer is. Pass it as tokenizer=.")
    tokenizer = copy.deepcopy(tokenizer) if tokenizer is not None else load_tokenizer(model.name_or_path)
    # A copy, so that the caller's model keeps its mode, precision and device, and can train on.
    name = Path(model.name_or_path).name or type(model).__name__
    return (TransformerClassifier if has_head else HeadlessModel)(copy.deepcopy(model), tokenizer, name)


def load_tokenizer(name: str) -> Any:
    from transformers import AutoTokenizer

    with loading(name, "tokenizer of"):
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    # Given no vocabulary file, transformers builds a tokenizer that reads every word as unknown.
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise SetupError(f"{name} holds no tokenizer. Save it there with tokenizer.save_pretrained.")
    return tokenizer
