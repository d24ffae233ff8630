"""Reads pairs of a good and a bad sentence, as BLiMP has them."""

from dataclasses import dataclass
from pathlib import Path

from interrolang.dataset.readers import read_source
from interrolang.errors import SetupError
from interrolang.words import find_name

_COLUMNS = ("sentence good", "sentence bad")


@dataclass(frozen=True)
class MinimalPair:
    test: str
    good: str
    bad: str


def read_pairs(source: str | Path) -> list[MinimalPair]:
    """From a file, or a folder of JSON Lines files."""
    path, pairs = Path(source).expanduser(), []
    for file in sorted(path.glob("*.jsonl")) if path.is_dir() else [path.resolve()]:
        table, _ = read_source(file, _COLUMNS)
        good, bad, test = (find_name(name, table.columns) for name in (*_COLUMNS, "uid"))
        if not (good and bad):
            raise SetupError(f"{file.name} needs the columns sentence_good and sentence_bad.")
        tests = table.columns[test] if test else [file.stem] * len(table.columns[good])
        rows = zip(tests, table.columns[good], table.columns[bad], strict=True)
        read = [MinimalPair(*map(str.strip, row)) for row in rows]
        if half := next((at for at, pair in enumerate(read, 1) if bool(pair.good) != bool(pair.bad)), None):
            raise SetupError(f"Pair {half} of {file.name} lacks one of its two sentences.")
        pairs += [pair for pair in read if pair.good]
    if not pairs:
        raise SetupError(f"{path.name} holds no minimal pair.")
    return pairs
