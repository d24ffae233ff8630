"""Failures whose message is written for the user."""

from typing import ClassVar, Literal

Status = Literal["ok", "clarify", "not_understood", "unsupported", "not_found", "error"]


class InterroLangError(Exception):
    status: ClassVar[Status] = "error"


class SetupError(InterroLangError):
    """A model, file or setting cannot be used."""


class QueryError(InterroLangError):
    """A query breaks a rule of the language or one of its limits."""


class StoppedError(InterroLangError):
    """The user stopped the work."""


class UnsupportedError(InterroLangError):
    """The request is clear, but this model or data cannot serve it."""

    status = "unsupported"


class MissingDetailError(InterroLangError):
    """The request lacks something that only the user can say."""

    status = "clarify"


class NotFoundError(InterroLangError):
    status = "not_found"


def first_line(error: BaseException) -> str:
    return next(iter(str(error).strip().splitlines()), type(error).__name__)
