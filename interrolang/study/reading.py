"""Reads a script, and names each of its mistakes with its place."""

import difflib
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from interrolang import limits
from interrolang.catalogue import installed_operations
from interrolang.errors import SetupError, first_line
from interrolang.phrasing import counted, listing
from interrolang.settings import with_files_beside
from interrolang.study import script as parts
from interrolang.study.script import Guess, OnItems, Script
from interrolang.study.shipped import shipped_scripts

_KEYS = {key for part in vars(parts).values() if isinstance(part, type) for key in getattr(part, "model_fields", ())}


class ScriptError(SetupError):
    def __init__(self, name: str, mistakes: Sequence[str]) -> None:
        super().__init__("\n  ".join([f"{name} has {counted(len(mistakes), 'mistake')}:", *mistakes]))


@dataclass(frozen=True)
class ScriptFile:
    path: Path
    text: str
    script: Script

    @property
    def source(self) -> dict[str, Any]:
        """The settings that say what to explain."""
        return with_files_beside(self.path, self.script.source)


def read_script(file_or_name: str | Path) -> ScriptFile:
    path = Path(file_or_name).expanduser()
    if not path.is_file():
        if str(file_or_name) not in shipped_scripts():
            raise SetupError(f"There is no script {file_or_name}. These run by name: {listing(shipped_scripts())}.")
        path = shipped_scripts()[str(file_or_name)]
    if path.stat().st_size > limits.SCRIPT_BYTES:
        raise SetupError(f"{path.name} is over the limit of {limits.SCRIPT_BYTES:,} bytes.")
    try:
        text = path.read_text(encoding="utf-8-sig")
        values = tomllib.loads(text)
    except (OSError, ValueError, RecursionError) as error:
        raise SetupError(f"Cannot read {path.name} as UTF-8 TOML: {first_line(error)}") from error
    return ScriptFile(path, text, validated(values, path.name))


def validated(values: dict[str, Any], name: str) -> Script:
    try:
        script = Script.model_validate(values, context=_names(values))
    except ValidationError as error:
        raise ScriptError(name, [_mistake(problem) for problem in error.errors()]) from None
    if mistakes := list(_conflicts(script)):
        raise ScriptError(name, mistakes)
    return script


def step_place(script: Script, index: int) -> str:
    return f"step {index + 1} ({script.steps[index].kind})"


def _names(values: dict[str, Any]) -> dict[str, Any]:
    conditions, items = values.get("conditions"), values.get("items")
    return {
        "operation": sorted(installed_operations()),
        "condition": [str(c.get("name")) for c in conditions if isinstance(c, dict)]
        if isinstance(conditions, list)
        else [],
        "item set": list(items) if isinstance(items, dict) else [],
        "design": values.get("design"),
    }


def _mistake(problem: Any) -> str:
    place: list[str] = []
    for part in problem["loc"]:
        if isinstance(part, int):
            place[-1] = f"{place[-1].removesuffix('s')} {part + 1}"
        elif len(place) == 1 and place[0].startswith("step ") and place[0][-1].isdigit():
            place[0] += f" ({part})"
        else:
            place.append(part)
    return f"{', '.join(place)}: {_cause(problem)}"


def _cause(problem: Any) -> str:
    match problem["type"]:
        case "missing":
            return "this is missing"
        case "union_tag_not_found":
            return "its kind is missing"
        case "union_tag_invalid":
            return f"there is no kind {problem['ctx']['tag']!r}. There are: {problem['ctx']['expected_tags']}"
        case "string_pattern_mismatch" if problem["loc"][-1] == "preset":
            return 'the only preset is "SUS"'
        case "string_pattern_mismatch":
            return "this must start with https://" if problem["loc"][-1] == "completion_url" else "this is empty"
        case "extra_forbidden":
            near = difflib.get_close_matches(problem["loc"][-1], _KEYS - {problem["loc"][-1]}, 1, 0.75)
            return "this key does not belong here" + "".join(f". Did you mean {key}?" for key in near)
    return str(problem["msg"]).removeprefix("Value error, ").replace("Input", "the value")


def _conflicts(script: Script) -> Iterator[str]:
    if script.design == "within" and not any(step.each_condition for step in script.steps):
        yield 'design: "within" needs some steps with each_condition = true'
    given_away: dict[str, str] = {}
    for index, step in enumerate(script.steps):
        place = step_place(script, index)
        if script.design == "within" and step.conditions and not step.each_condition:
            yield f"{place}, conditions: within participants, this needs each_condition = true"
        if step.name and any(other.name == step.name for other in script.steps[:index]):
            yield f"{place}, name: an earlier step has the same"
        if isinstance(step, Guess) and step.items in given_away:
            yield f"{place}, items: {given_away[step.items]} has already shown the predictions for {step.items}"
        if isinstance(step, OnItems) and (step.practice or not isinstance(step, Guess)):
            given_away.setdefault(step.items, place)
