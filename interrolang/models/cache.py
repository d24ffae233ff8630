"""Results for the dataset's rows, kept on disk by their content. Whatever goes wrong here only costs time."""

import hashlib
import logging
import os
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from interrolang import limits

_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")
_logger = logging.getLogger("interrolang")


def cache_folder() -> Path | None:
    named = os.environ.get("INTERROLANG_CACHE") or "~/.cache/interrolang"
    return None if named.lower() == "none" else Path(named).expanduser()


def files_revision(name_or_folder: str, is_loaded: bool) -> str:
    """Changes with any file of a model, without reading one. Not even a copy that keeps the dates keeps the ctime."""
    from transformers.utils.hub import cached_file

    local = Path(name_or_folder)
    folder = (
        local
        if local.is_dir()
        else Path(str(cached_file(name_or_folder, "config.json", local_files_only=is_loaded))).parent
    )
    # Of a model from the Hub, the folder is named after the commit.
    files = sorted(path for path in folder.rglob("*") if path.is_file()) if local.is_dir() else []
    return repr(
        [
            folder.resolve(),
            *((path.name, (own := path.stat()).st_size, own.st_ctime_ns, own.st_mtime_ns) for path in files),
        ]
    )


class Shelf:
    """One kind of result of one model, in a SQLite file of its own. Texts are stored only as hashes."""

    def __init__(self, kind: str, revision: str) -> None:
        folder = cache_folder()
        self._path = folder and folder / f"{kind}-{hashlib.sha256(revision.encode()).hexdigest()[:24]}.cache"
        self.problem: str | None = None
        """Why the last results were not stored."""

    @property
    def exists(self) -> bool:
        return bool(self._path and os.path.isfile(self._path))  # noqa: PTH113  Path's raises in a forbidden folder.

    def get(self, keys: Sequence[str]) -> dict[str, bytes]:
        """Takes at most 32,766 keys, which is SQLite's limit."""
        found: dict[str, bytes] = {}
        if not (keys and self._path and self.exists):
            return found
        with self._guarded(self._path), closing(sqlite3.connect(self._path, timeout=30)) as connection:
            # Damage can turn a value into text that is not UTF-8.
            connection.text_factory = bytes
            by_hash = {_hashed(key): key for key in keys}
            marks = ",".join("?" * len(by_hash))
            rows = connection.execute(f"SELECT * FROM results WHERE key IN ({marks})", list(by_hash))
            found = {
                by_hash[key]: value
                for key, value, check in rows
                if isinstance(value, bytes) and zlib.crc32(key + value) == check
            }
            self._path.touch()
        return found

    def put(self, values: Mapping[str, bytes]) -> None:
        if not (values and self._path):
            return
        rows = [(key := _hashed(text), value, zlib.crc32(key + value)) for text, value in values.items()]
        with self._guarded(self._path):
            self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            if not _make_room(self._path, sum(len(value) + 64 for value in values.values())):
                raise OSError("it has reached its size cap, INTERROLANG_CACHE_MB")
            with closing(sqlite3.connect(self._path, timeout=30)) as connection, connection:
                connection.execute(
                    "CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, value BLOB, checksum INT)"
                )
                connection.executemany("INSERT OR REPLACE INTO results VALUES (?, ?, ?)", rows)

    @contextmanager
    def _guarded(self, path: Path) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorname", "").startswith(_DAMAGE):
                with suppress(OSError):
                    path.unlink()
            elif self.problem is None:
                self.problem = (
                    f"The cache in {path.parent} cannot be written: {getattr(error, 'strerror', None) or error}."
                )
                _logger.warning("%s", self.problem)


def _hashed(key: str) -> bytes:
    return hashlib.blake2b(key.encode(errors="surrogatepass"), digest_size=16).digest()


def _make_room(own: Path, needed: int) -> bool:
    """Deletes the other shelves, the longest unused first."""
    said = os.environ.get("INTERROLANG_CACHE_MB", "")
    room = 1_000_000 * (int(said) if said.isdecimal() else limits.CACHE_MEGABYTES) - needed
    shelves = {path: path.stat() for path in own.parent.glob(f"*-{'[0-9a-f]' * 24}.cache")}
    room -= sum(status.st_size for status in shelves.values())
    for path in sorted(shelves.keys() - {own}, key=lambda path: shelves[path].st_mtime):
        if room < 0:
            path.unlink()
            room += shelves[path].st_size
    return room >= 0
