"""A one-page audit: the chat's own answers to the questions that an engineer asks first."""

from collections.abc import Iterator

from interrolang.agent import Agent
from interrolang.answer import Answer
from interrolang.blocks import Text
from interrolang.render.html import answer_html, document_html

_QUESTIONS = {
    "The model": "modelcard",
    "The data": "datasheet",
    "Gold labels": "labels",
    "How good it is": "score",
    "What it confuses": "confusion",
    "Its mistakes": "mistakes",
    "Where it is weak": "slices",
    "Whether its confidence is honest": "calibration",
    "The words that drive it": "important",
    "Whether harmless changes move it": "checklist",
    "Doubtful labels": "suspects",
    "A map of the data": "map",
}


def audit_answers(agent: Agent) -> Iterator[tuple[str, Answer]]:
    second = {"Against the other model": "compare"} if agent.workspace.rival else {}
    for heading, query in (_QUESTIONS | second).items():
        yield heading, agent.conversation().ask(query)


def audit_html(agent: Agent, answers: dict[str, Answer]) -> str:
    """What could not be checked is said too."""
    notices = [("", answer_html([Text(notice)])) for notice in [agent.workspace.settings.warning] if notice]
    sections = [*notices, *((heading, answer_html(answer.blocks)) for heading, answer in answers.items())]
    return document_html(f"Audit of {agent.workspace.model_name} on {agent.workspace.data_name}", sections)
