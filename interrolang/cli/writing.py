"""Writing the files that a command was asked for."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from interrolang.errors import SetupError


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise SetupError(f"Cannot write {error.filename or path}: {error.strerror}.") from error


def check_page_name(path: Path) -> None:
    """So that a slip cannot write the page over a database or a dataset."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise SetupError(f"The name of the page must end in .html, and {path.name} does not.")
