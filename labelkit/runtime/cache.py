"""Where caches and clones live, and a store for results that their inputs alone decide."""

import hashlib
import marshal
import os
import shutil
import sqlite3
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from labelkit.runtime.errors import InputError
from labelkit.runtime.scratch import locked

K = TypeVar("K")

DEFAULT_GIGABYTES = 10

_BATCH = 500
# Only what labelkit made, since LABELKIT_CACHE may name a folder that holds more.
_ENTRIES = (f"results/*-{'[0-9a-f]' * 12}.sqlite", f"clones/*-{'[0-9a-f]' * 16}.git")
# A run that has just fetched a clone has yet to open it.
_SECONDS_OF_GRACE = 600


def cache_folder(name: str) -> Path:
    """A sub-folder of `LABELKIT_CACHE`, or of the user's cache folder, made if need be."""
    folder = _top_folder() / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def _top_folder() -> Path:
    from platformdirs import user_cache_dir

    return Path(os.environ.get("LABELKIT_CACHE") or user_cache_dir("labelkit"))


def make_room_for(entry: Path) -> None:
    """Mark a clone or a project's results as used, and drop those used longest ago until the rest fit."""
    room, used = _limit(), {}
    with suppress(OSError):
        os.utime(entry)
    for path in chain.from_iterable(map(_top_folder().glob, _ENTRIES)):
        with suppress(OSError):  # Another run may drop it.
            used[path] = path.stat().st_mtime, sum(file.lstat().st_size for file in [path, *path.rglob("*")])
    excess = sum(size for _, size in used.values()) - room
    for path, (last_use, size) in sorted(used.items(), key=lambda item: item[1]):
        if excess <= 0 or time.time() - last_use < _SECONDS_OF_GRACE:
            break
        # A clone is locked while it is read.
        with suppress(OSError), locked(path, wait=False):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
            excess -= size


def _limit() -> float:
    setting = os.environ.get("LABELKIT_CACHE_GB") or str(DEFAULT_GIGABYTES)
    with suppress(ValueError):
        if float(setting) >= 0:
            return float(setting) * 1e9
    raise InputError(f"LABELKIT_CACHE_GB is `{setting}`. Give a number of gigabytes, such as 20 or 0.5.")


class Cache:
    """Plain values (what `marshal` takes) by key. Whatever goes wrong with the store is a miss.

    Keys are made of object ids, so no entry goes stale as a repository changes. Each build of labelkit has
    its own file, and each entry a checksum.
    """

    def __init__(self, project: str | None) -> None:
        """With no project, nothing is kept."""
        self._file: Path | None = None
        with suppress(OSError):
            self._file = cache_folder("results") / f"{project}-{_build()}.sqlite" if project else None
        if self._file:
            make_room_for(self._file)

    def fill(
        self,
        kind: str,
        keys: Iterable[K],
        compute: Callable[[list[K]], Iterable[tuple[K, Any]]],
        keep: Callable[[Any], bool] = lambda value: True,
    ) -> Iterator[tuple[K, Any]]:
        """Each key with its value, in no set order.

        `compute` gets the keys that are not stored. Any others that it gives are only stored.
        """
        by_digest = {_digest(kind, key): key for key in keys}
        for digest, value in self._read(list(by_digest)):
            yield by_digest.pop(digest), value
        if not by_digest:
            return
        digests = {key: digest for digest, key in by_digest.items()}
        unsaved = []
        for key, value in compute(list(digests)):
            if self._file and keep(value):
                digest, packed = digests.get(key) or _digest(kind, key), marshal.dumps(value)
                unsaved.append((digest, content_digest(digest + packed), packed))
            if len(unsaved) == _BATCH:
                self._write(unsaved)
                unsaved = []
            if key in digests:
                yield key, value
        self._write(unsaved)

    def worth_storing(self, kind: str, keys: Iterable[K]) -> list[K]:
        """The keys that have no value yet; none if nothing is kept."""
        by_digest = {_digest(kind, key): key for key in keys} if self._file else {}
        for (digest,) in self._rows("key", list(by_digest)):
            by_digest.pop(digest, None)
        return list(by_digest.values())

    def get(self, key: object, compute: Callable[[], Any]) -> Any:
        """One value, for a key that need not be hashable."""
        return dict(self.fill(repr(key), [None], lambda _: [(None, compute())]))[None]

    def _read(self, digests: Sequence[bytes]) -> Iterator[tuple[bytes, Any]]:
        for digest, checksum, packed in self._rows("key, checksum, value", digests):
            if isinstance(packed, bytes) and checksum == content_digest(digest + packed):
                yield digest, marshal.loads(packed)

    def _rows(self, columns: str, digests: Sequence[bytes]) -> Iterator[tuple]:
        for start in range(0, len(digests) if self._file and self._file.exists() else 0, _BATCH):
            batch = digests[start : start + _BATCH]
            query = f"SELECT {columns} FROM entries WHERE key IN ({','.join('?' * len(batch))})"
            found = {row[0]: row for row in self._execute(lambda db: db.execute(query, batch))}  # noqa: B023
            yield from filter(None, map(found.get, batch))

    def _write(self, rows: list[tuple[bytes, bytes, bytes]]) -> None:
        if rows:
            self._execute(lambda db: db.executemany("REPLACE INTO entries VALUES (?, ?, ?)", rows))

    def _execute(self, statement: Callable[[sqlite3.Connection], sqlite3.Cursor]) -> list[Any]:
        assert self._file
        try:
            with closing(sqlite3.connect(self._file, timeout=2)) as db, db:
                db.execute("PRAGMA synchronous = OFF")
                db.execute("CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, checksum, value)")
                return statement(db).fetchall()
        except sqlite3.OperationalError:
            return []  # Busy, full or read-only.
        except (sqlite3.DatabaseError, UnicodeError):
            with suppress(OSError):
                self._file.unlink()  # Damaged: start afresh.
            return []


def _digest(kind: str, key: object) -> bytes:
    return content_digest(repr((kind, key)).encode())


def content_digest(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=16).digest()


@cache
def _build() -> str:
    """A digest of all that cached results depend on: our code and models, the parsers and the aligner."""
    package = Path(__file__).parents[1]
    code = [path.read_bytes() for path in sorted(package.rglob("*.*")) if path.suffix in (".py", ".json")]
    # Installed libraries' folders carry their versions, and are far quicker to list than their metadata.
    patterns = ("tree_sitter*-info", "rapidfuzz*-info")
    versions = sorted(
        {path.name for folder in sys.path for name in patterns for path in Path(folder).glob(name)}
    )
    return content_digest(b"\0".join([*code, repr((versions, sys.version)).encode()])).hex()[:12]
