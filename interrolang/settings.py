"""What to explain: from flags, a TOML file or a preset."""

import os
import tomllib
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveFloat, ValidationError, model_validator

from interrolang.errors import SetupError, first_line
from interrolang.phrasing import listing


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | Path) else value


def _split_commas(value: Any) -> Any:
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else list(value)


def _split_pairs(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    pairs = [part.rpartition("=") for part in _split_commas(value)]
    if not all(label and name for label, _, name in pairs):
        raise ValueError("write it as LABEL=CLASS,LABEL=CLASS")
    return {label.strip(): name.strip() for label, _, name in pairs}


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Datasheet(_Strict):
    name: str | None = None
    description: str | None = None
    source: str | None = None
    language: str | None = None
    license: str | None = None


class ModelCard(_Strict):
    name: str | None = None
    task: str | None = None
    trained_on: str | None = None
    epochs: str | None = None
    lr: str | None = None
    loss: str | None = None
    optimizer: str | None = None
    license: str | None = None


class Settings(_Strict):
    model: Any = None
    tokenizer: Any = None
    other_model: Any = None
    data: Any = None
    train: Any = None
    templates: Any = None
    treebank: Annotated[tuple[Path, ...], BeforeValidator(_as_list)] = ()
    pairs: Path | None = None
    text: Annotated[tuple[str, ...], BeforeValidator(_as_list), Field(max_length=2)] = ()
    label: str | None = None
    id: str | None = None
    classes: Annotated[tuple[str, ...], BeforeValidator(_split_commas)] = ()
    label_map: Annotated[dict[str, str], BeforeValidator(_split_pairs)] = {}
    parser: str = "encoder"
    wording: Literal["rules", "llm"] = "rules"
    llm: str = "HuggingFaceTB/SmolLM2-360M-Instruct"
    llm_url: str | None = None
    llm_timeout: PositiveFloat = 30
    similarity_model: str = "sentence-transformers/all-MiniLM-L6-v2"
    judge_model: str = "sentence-transformers/all-mpnet-base-v2"
    masked_lm: str = "distilbert/distilbert-base-uncased"
    warning: str | None = None
    datasheet: Datasheet = Datasheet()
    modelcard: ModelCard = ModelCard()

    @model_validator(mode="before")
    @classmethod
    def _naming_an_llm_chooses_its_parser(cls, values: dict[str, Any]) -> dict[str, Any]:
        has_no_other_use = values.keys() & {"llm", "llm_url"} and values.get("wording") != "llm"
        return {"parser": "llm", **values} if has_no_other_use else values


_FILES = ("config", "model", "other_model", "data", "train", "templates", "treebank", "pairs")
# What a config says about its model or data is not true of another that is given in its place.
_DESCRIBING = {"model": ("modelcard", "classes"), "data": ("datasheet",)}


def load_settings(config: str | os.PathLike[str] | None = None, **given: Any) -> Settings:
    """`given` overrides the config. Without a model, the demo's is used; without data too, its data."""
    given = {key: value for key, value in given.items() if value is not None}
    values = _read_config(config) if config is not None else {}
    for source, keys in _DESCRIBING.items():
        if source in given and source in values:
            values = {key: value for key, value in values.items() if key not in keys}
    if "data" in given and config is not None and not Path(config).expanduser().is_file():
        # A preset names the column of its own dataset.
        values.pop("label", None)
    values |= given
    if "model" not in values:
        demo = _read_config("demo")
        values = ({key: demo[key] for key in ("model", "modelcard")} if "data" in values else demo) | values
    try:
        return Settings(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        known = f" The settings are {listing(Settings.model_fields, most=30)}." if len(problem["loc"]) == 1 else ""
        hint = known if problem["type"] == "extra_forbidden" else ""
        raise SetupError(
            f"The setting {'.'.join(map(str, problem['loc']))} is wrong: {problem['msg']}.{hint}"
        ) from None
    except TypeError as error:
        raise SetupError(f"A setting is of the wrong kind: {error}.") from None


def _read_config(config: str | os.PathLike[str]) -> dict[str, Any]:
    presets = {path.stem: path for path in Path(str(resources.files("interrolang.data"))).glob("*.toml")}
    path = Path(config).expanduser()
    if not path.is_file():
        if str(config) not in presets:
            raise SetupError(f"There is no config file {config}. The presets are: {listing(sorted(presets))}.")
        path = presets[str(config)]
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SetupError(f"Cannot read {path.name} as UTF-8 TOML: {first_line(error)}") from error
    return with_files_beside(path, values)


def with_files_beside(path: Path, settings: dict[str, Any]) -> dict[str, Any]:
    """A file that a TOML file names is looked for beside it."""

    def beside(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(beside, value))
        return path.parent / value if isinstance(value, str) and (path.parent / value).exists() else value

    return {key: beside(value) if key in _FILES else value for key, value in settings.items()}
