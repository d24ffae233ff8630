"""The chat in a terminal."""

from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

from rich.console import Console
from rich.text import Text

from interrolang.agent import Agent, Conversation
from interrolang.answer import Answer
from interrolang.progress import Progress
from interrolang.render.terminal import renderable
from interrolang.render.text import printable


def run_chat(agent: Agent) -> None:
    with suppress(ImportError):
        import readline  # noqa: F401  Line editing, where the platform has it.

    console = Console(markup=False, highlight=False, emoji=False)
    conversation = agent.conversation()
    _show(console, conversation.ask("about"))
    console.print("Ctrl-C stops a long answer. To leave, type quit.", style="dim")
    while True:
        try:
            utterance = input("\nYou: ").strip()
        except (EOFError, KeyboardInterrupt):
            return
        if utterance.lower() in ("quit", "exit"):
            return
        if utterance:
            _show(console, _ask(console, conversation, utterance))


def _ask(console: Console, conversation: Conversation, utterance: str) -> Answer:
    progress = Progress()
    with ThreadPoolExecutor(1) as worker, console.status("") as status:
        answer = worker.submit(conversation.ask, utterance, progress)
        while not answer.done():
            try:
                status.update(Text(progress.message))
                wait([answer], timeout=0.1)
            except KeyboardInterrupt:
                progress.stop_requested = True
    return answer.result()


def _show(console: Console, answer: Answer) -> None:
    if answer.understood:
        console.print(printable(f"Understood as: {answer.understood}"), style="dim")
    for block in answer.blocks:
        console.print()
        console.print(renderable(block))
    console.print(printable(f"\nYou could ask: {' · '.join(answer.suggestions)}"), style="italic")
