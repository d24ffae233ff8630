"""Operations that the language has and this version cannot run. They parse, and answer `unsupported`."""

from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, PositiveInt, create_model

from interrolang.blocks import Block
from interrolang.errors import UnsupportedError
from interrolang.operation import ClassName, Context, Group, Operation, Scope, Top


class _Planned(Operation[None]):
    built = False
    examples = ()
    instead: ClassVar[str]

    def run(self, context: Context) -> None:
        nearest = f" What comes closest: {self.instead}" if self.instead else ""
        raise UnsupportedError(f"I understand, but this version cannot {self.purpose}.{nearest}")

    def describe(self, result: None, context: Context) -> Iterable[Block]:
        return ()


def _planned(
    name: str, group: Group, scope: Scope, purpose: str, instead: str = "", **arguments: Any
) -> type[_Planned]:
    fields: dict[str, Any] = {key: (kind, None) for key, kind in arguments.items()}
    kind = create_model(name, __base__=_Planned, **fields)
    kind.name, kind.group, kind.scope, kind.purpose, kind.instead = name, group, scope, purpose, instead
    kind.contrasts = name == "patch"
    return kind


_Neuron = Annotated[int, Field(ge=0)]

PLANNED = [
    _planned(
        "attention",
        "Inside",
        Scope.EACH,
        "show the attention",
        head=PositiveInt,
        layer=PositiveInt,
        method=Literal["raw", "rollout", "flow"],
    ),
    _planned("mixing", "Inside", Scope.EACH, "show how words mix between layers", layer=PositiveInt),
    _planned(
        "probe",
        "Inside",
        Scope.MANY,
        "probe what the layers encode",
        kind=Literal["linear", "structural", "orthogonal", "amnesic"],
        target=str,
    ),
    _planned("rsa", "Inside", Scope.MANY, "compare representations", with_=Annotated[str, Field(alias="with")]),
    _planned(
        "neurons",
        "Inside",
        Scope.ANY,
        "show what neurons respond to",
        layer=PositiveInt,
        neuron=_Neuron,
        top=Top,
        class_=ClassName,
    ),
    _planned("textualize", "Inside", Scope.NO_TEXTS, "put a neuron into words", layer=PositiveInt, neuron=_Neuron),
    _planned(
        "ablate",
        "Inside",
        Scope.ANY,
        "switch off parts of the model",
        head=PositiveInt,
        layer=PositiveInt,
        neuron=_Neuron,
    ),
    _planned("patch", "Inside", Scope.FOCUS, "find where a contrast is decided"),
    _planned("surrogate", "Inside", Scope.MANY, "make a readable copy of the model", kind=Literal["linear", "tree"]),
    _planned("pairs", "Inside", Scope.NO_TEXTS, "test minimal pairs"),
]
