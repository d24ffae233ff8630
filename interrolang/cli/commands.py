"""The commands. Each imports what it needs when it runs, so that `--help` is instant."""

import io
import json
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from interrolang.cli import study
from interrolang.cli.finetune import finetune
from interrolang.cli.source import (
    HostFlag,
    LlmFlag,
    LlmUrlFlag,
    ParserFlag,
    PasswordFlag,
    PortFlag,
    PublicFlag,
    Source,
    loading_for_good,
    quieten_libraries,
    with_source,
)
from interrolang.cli.writing import check_page_name, writing
from interrolang.errors import InterroLangError, SetupError

app = typer.Typer(
    help="Question any text classifier in plain language. With no command: serve.",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.add_typer(study.app, name="study")


@app.command()
@with_source
def serve(
    source: Source,
    host: HostFlag = "127.0.0.1",
    port: PortFlag = None,
    password: PasswordFlag = None,
    public: PublicFlag = False,
    log: Annotated[bool, typer.Option("--log", help="Log every turn to --db, and show rating buttons.")] = False,
    db: study.Db = study.DEFAULT_DATABASE,
    browser: Annotated[bool, typer.Option(help="Open the page, when run from a terminal.")] = True,
) -> None:
    """Chat in a browser."""
    from interrolang.ui.guard import Access

    Access(password, public).check_address(host)
    print("Loading the model and the data…", file=sys.stderr)
    open_browser = browser and sys.stdout.isatty()
    agent = source.load_agent()
    with loading_for_good():
        from interrolang.ui.server import serve

    serve(agent, host, port, password, public, open_browser, log=db if log else None)


@app.command()
@with_source
def chat(source: Source) -> None:
    """Chat in the terminal."""
    from interrolang.cli.terminal import run_chat

    run_chat(source.load_agent())


@app.command()
@with_source
def ask(
    source: Source,
    utterances: Annotated[
        list[str] | None, typer.Argument(help="A turn each. Default: the lines of standard input.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON line a turn.")] = False,
    html: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Save the conversation as a page.")] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Save the last answer's whole table.")] = None,
) -> None:
    """Answer one dialogue."""
    if html:
        check_page_name(html)
    if csv and csv.exists():
        raise SetupError(f"{csv} already exists. Choose another name, so that no data is overwritten.")
    conversation, answer = source.load_agent().conversation(), None
    for utterance in utterances or _input_lines():
        with redirect_stdout(sys.stderr):
            answer = conversation.ask(utterance)
        print(json.dumps(answer.as_dict()) if as_json else f"{answer.text}\n", flush=True)
    if html:
        with writing(html):
            conversation.save(html)
    if csv and answer:
        with writing(csv):
            answer.to_csv(csv)


@app.command()
@with_source
def report(
    source: Source,
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="Where to write it.")] = Path("audit.html"),
) -> None:
    """Write a one-page audit of the model on the data."""
    check_page_name(out)
    agent, answers = source.load_agent(), {}
    from interrolang.audit import audit_answers, audit_html

    with writing(out):
        for heading, answer in audit_answers(agent):
            answers[heading] = answer
            print(f"{heading}: {answer.status} ({answer.seconds:.1f} s)", file=sys.stderr)
        out.write_text(audit_html(agent, answers), encoding="utf-8", errors="replace")
    print(f"Wrote {out}.")


@app.command()
def parse(
    classes: Annotated[str | None, typer.Option(metavar="NAME,NAME", help="The class names to know.")] = None,
    parser: ParserFlag = None,
    llm: LlmFlag = None,
    llm_url: LlmUrlFlag = None,
    config: Annotated[str | None, typer.Option(metavar="FILE", help="A TOML file of settings.")] = None,
) -> None:
    """Print the query of each line of standard input. Loads no classifier and no data."""
    quieten_libraries()
    from interrolang.catalogue import Language, installed_operations
    from interrolang.parsing import load_parser, report_reading
    from interrolang.settings import load_settings

    settings = load_settings(config, classes=classes, parser=parser, llm=llm, llm_url=llm_url)
    language, reader = Language(installed_operations(), settings.classes), load_parser(settings)
    for line in _input_lines():
        print(json.dumps(report_reading(line, language, reader)), flush=True)


@app.command()
@with_source
def index(
    source: Source,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Compute on this Ray cluster.")] = None,
) -> None:
    """Compute the predictions and embeddings of a large dataset ahead of time. It resumes where it was stopped."""
    agent = source.load_agent()
    from interrolang.indexing.filling import fill_cache

    print(fill_cache(agent.workspace, ray))


app.command()(finetune)


@app.command()
def install_textattack() -> None:
    """Build the separate environment in which TextAttack's recipes run."""
    from interrolang.methods.recipes import environment

    environment.build()
    print(f"TextAttack is ready in {environment.folder()}.")


def _input_lines() -> Iterator[str]:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")
    return (line.rstrip("\r\n") for line in sys.stdin)


def main() -> None:
    arguments = sys.argv[1:]
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("-h", "--help")):
        arguments = ["serve", *arguments]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        app(arguments, prog_name="interrolang", windows_expand_args=False)
    except InterroLangError as error:
        sys.exit(f"interrolang: {error}")
