"""The flags that say what to explain, declared once for all commands."""

import functools
import gc
import inspect
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from interrolang.agent import Agent


def _flag(help: str, metavar: str, panel: str = "What to explain") -> Any:
    return typer.Option(help=help, metavar=metavar, show_default=False, rich_help_panel=panel)


TextFlag = Annotated[list[str] | None, _flag("The text column; twice for pairs.", "COLUMN")]
LabelFlag = Annotated[str | None, _flag("The gold label column, or none.", "COLUMN")]
IdFlag = Annotated[str | None, _flag("The id column, or none.", "COLUMN")]
LabelMapFlag = Annotated[str | None, _flag("The class of each label in the data.", "LABEL=CLASS,…")]
ParserFlag = Annotated[str | None, _flag("encoder (the default) or llm.", "NAME", "Parser")]
LlmFlag = Annotated[str | None, _flag("The chat model for --parser llm or --wording llm.", "NAME_OR_FOLDER", "Parser")]
LlmUrlFlag = Annotated[str | None, _flag("An OpenAI-compatible server that runs it, up to /v1.", "URL", "Parser")]
HostFlag = Annotated[str, typer.Option(help="Any address but loopback needs --password or --public.")]
PortFlag = Annotated[int | None, typer.Option(min=0, max=65535, help="Default: the first free one from 7860.")]
PasswordFlag = Annotated[str | None, typer.Option(envvar="INTERROLANG_PASSWORD", help="Asked of every visitor.")]
PublicFlag = Annotated[bool, typer.Option("--public", help="Let anyone in, with no password.")]


@dataclass(frozen=True)
class Source:
    model: Annotated[str | None, _flag("A Hugging Face classifier. Default: the demo's.", "NAME_OR_FOLDER")] = None
    data: Annotated[str | None, _flag("CSV, TSV, JSON, JSON Lines, Parquet, xlsx or a Hub id.", "FILE")] = None
    train: Annotated[str | None, _flag("The model's training data.", "FILE")] = None
    templates: Annotated[str | None, _flag("Your own behavioural tests, for checklist.", "FILE")] = None
    other_model: Annotated[str | None, _flag("A second model, for compare and rsa.", "NAME_OR_FOLDER")] = None
    treebank: Annotated[list[str] | None, _flag("CoNLL-U, for probe and rsa; twice for transfer.", "FILE")] = None
    pairs: Annotated[str | None, _flag("Minimal pairs as in BLiMP, for pairs.", "FILE_OR_FOLDER")] = None
    text: TextFlag = None
    label: LabelFlag = None
    id: IdFlag = None
    classes: Annotated[str | None, _flag("Names for the model's classes, in its order.", "NAME,NAME")] = None
    label_map: LabelMapFlag = None
    config: Annotated[str | None, _flag("A TOML file of settings, or a preset.", "FILE_OR_PRESET")] = None
    parser: ParserFlag = None
    wording: Annotated[str | None, _flag("rules (the default), or llm to reword rationales.", "NAME", "Parser")] = None
    llm: LlmFlag = None
    llm_url: LlmUrlFlag = None

    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value}

    def load_agent(self) -> "Agent":
        with loading_for_good(), redirect_stdout(sys.stderr):
            quieten_libraries()
            from interrolang.agent import Agent

            agent = Agent(**self.settings())
            if agent.workspace.settings.warning:
                print(agent.workspace.settings.warning)
            return agent


def with_source(command: Callable[..., None]) -> Callable[..., None]:
    """Turns a command's parameter `source` into the flags of Source."""
    flags = inspect.signature(Source).parameters
    own = [parameter for name, parameter in inspect.signature(command).parameters.items() if name != "source"]

    @functools.wraps(command)
    def run(**values: Any) -> None:
        command(Source(**{name: values.pop(name) for name in flags}), **values)

    parameters = [*own, *flags.values()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


@contextmanager
def loading_for_good() -> Iterator[None]:
    """Searching the libraries and the rows for garbage would take a quarter of the start, and pause the chat later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def quieten_libraries() -> None:
    """Leaves the bars of downloads, and drops the chatter about loading weights."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    from huggingface_hub.utils.tqdm import enable_progress_bars
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    if sys.stderr.isatty():
        enable_progress_bars()
