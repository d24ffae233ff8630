"""What a study script may hold. docs/studies.md describes it."""

import difflib
from collections.abc import Callable, Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from interrolang import limits
from interrolang.phrasing import listing, quoted
from interrolang.study.sus import SUS_STATEMENTS


def _one_of(kind: str) -> AfterValidator:
    """The names of each kind come as the validation's context, so that one pass finds every mistake."""

    def check(name: str, info: ValidationInfo) -> str:
        known = (info.context or {})[kind]
        if name not in known:
            near = difflib.get_close_matches(name, known, 1)
            hint = f"Did you mean {near[0]}?" if near else f"There are: {listing(known, most=60) or 'none'}."
            raise ValueError(f"there is no {kind} {quoted(name)}. {hint}")
        return name

    return AfterValidator(check)


def _distinct(key: Callable[[Any], object] = str) -> AfterValidator:
    def check(values: list[Any]) -> list[Any]:
        keys = list(map(key, values))
        if len(set(keys)) < len(keys):
            raise ValueError(f"{quoted(str(max(keys, key=keys.count)))} occurs more than once")
        return values

    return AfterValidator(check)


Words = Annotated[str, Field(pattern=r"\S")]
Options = Annotated[list[Words], Field(min_length=2, max_length=100), _distinct()]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Condition(_Part):
    name: Words
    operations: list[Annotated[str, _one_of("operation")]] | None = None
    """None allows all."""


class ItemSet(_Part):
    count: Annotated[int, Field(ge=1, le=limits.STUDY_PAGES)] | None = None
    ids: Annotated[list[int | str], Field(max_length=limits.STUDY_PAGES), _distinct()] = []
    filter: str | None = None
    balanced: bool = True

    @model_validator(mode="after")
    def _counted_or_named(self) -> Self:
        if bool(self.ids) == bool(self.count) or (self.ids and self.filter):
            raise ValueError("give either ids, or a count with an optional filter")
        return self


class Question(_Part):
    kind: Literal["likert", "choice", "text"]
    text: Words
    options: Options | None = None
    points: Annotated[int, Field(ge=2, le=11)] = 5
    ends: tuple[str, str] = ("Strongly disagree", "Strongly agree")
    required: bool = True

    @model_validator(mode="after")
    def _options_belong_to_a_choice(self) -> Self:
        if (self.kind == "choice") != bool(self.options):
            raise ValueError("a choice needs options, and other kinds take none")
        return self

    @property
    def answers(self) -> list[str]:
        """Empty for free text."""
        return [str(point + 1) for point in range(self.points)] if self.kind == "likert" else self.options or []


class _Step(_Part):
    name: Words | None = None
    text: str = ""
    conditions: Annotated[list[Annotated[str, _one_of("condition")]], Field(min_length=1)] | None = None
    each_condition: bool = False

    @field_validator("each_condition")
    @classmethod
    def _repeats_only_within(cls, repeats: bool, info: ValidationInfo) -> bool:
        if repeats and (info.context or {})["design"] != "within":
            raise ValueError('this needs design = "within"')
        return repeats


class Instructions(_Step):
    kind: Literal["instructions"]
    text: Words


class Talking(_Step):
    turns: Annotated[list[Words], Field(max_length=limits.STUDY_TURNS_A_PAGE)] = []
    chat: bool = False
    least_turns: Annotated[NonNegativeInt, Field(le=limits.STUDY_TURNS_A_PAGE)] = 0
    rate: Annotated[list[Literal["correctness", "helpfulness", "satisfaction"]], _distinct()] = []
    practice: bool = False

    @model_validator(mode="after")
    def _questions_need_a_chat(self) -> Self:
        if self.least_turns and not self.chat:
            raise ValueError("least_turns needs chat = true")
        return self


class Task(Talking):
    kind: Literal["task"]
    text: Words

    @model_validator(mode="before")
    @classmethod
    def _chats_unless_scripted(cls, values: Any) -> Any:
        return {"chat": not values.get("turns"), **values} if isinstance(values, dict) else values


class OnItems(Talking):
    items: Annotated[str, _one_of("item set")]


class Learn(OnItems):
    kind: Literal["learn"]


class Guess(OnItems):
    kind: Literal["guess"]
    phase: Literal["pre", "post"] = "post"
    ask_helpful: bool = False


class Check(_Step):
    kind: Literal["check"]
    question: Words
    options: Options
    correct: str

    @field_validator("correct")
    @classmethod
    def _is_an_option(cls, correct: str, info: ValidationInfo) -> str:
        if correct not in info.data.get("options", [correct]):
            raise ValueError(f"{quoted(correct)} is not among the options")
        return correct

    @property
    def asked(self) -> list[Question]:
        return [Question(kind="choice", text=self.question, options=self.options)]


class Questionnaire(_Step):
    kind: Literal["questionnaire"]
    preset: Annotated[str, Field(pattern="(?i)^sus$")] | None = None
    questions: Annotated[list[Question], _distinct(lambda question: question.text)] = []

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if not (self.preset or self.questions):
            raise ValueError('give questions, or preset = "SUS"')
        return self

    @property
    def asked(self) -> list[Question]:
        return [*(Question(kind="likert", text=text) for text in SUS_STATEMENTS if self.preset), *self.questions]


Step = Annotated[Instructions | Task | Learn | Guess | Check | Questionnaire, Field(discriminator="kind")]


class Exclusions(_Part):
    failed_checks: PositiveInt | None = None
    under_minutes: PositiveFloat | None = None
    under_seconds_a_guess: PositiveFloat | None = None
    always_the_same_guess: bool = False


class Script(_Part):
    title: Words
    consent: Words
    seed: int = 0
    design: Literal["between", "within"] = "between"
    drop_out_minutes: PositiveFloat = 30
    completion_code: Words | None = None
    completion_url: Annotated[str, Field(pattern=r"^https?://\S+$")] | None = None
    source: dict[str, Any] = {}
    conditions: Annotated[
        list[Condition], Field(min_length=1, max_length=100), _distinct(lambda condition: condition.name)
    ] = [Condition(name="all")]
    items: dict[str, ItemSet] = {}
    steps: Annotated[list[Step], Field(min_length=1, max_length=limits.STUDY_PAGES)]
    exclusions: Exclusions = Exclusions()

    def allowed(self, condition: str | None, installed: Iterable[str]) -> list[str]:
        """Outside any one condition, what some condition allows."""
        named = [other.operations for other in self.conditions if condition in (None, other.name)]
        return [name for name in installed if any(names is None or name in names for names in named)]

    def step_name(self, index: int) -> str:
        return self.steps[index].name or f"{index + 1}-{self.steps[index].kind}"
