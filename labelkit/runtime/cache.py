"""Where caches and clones live, and a store for results that their inputs alone decide."""

import hashlib
import marshal
import os
import sqlite3
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

K = TypeVar("K")

_BATCH = 500


def cache_folder(name: str) -> Path:
    """A sub-folder of `LABELKIT_CACHE`, or of the user's cache folder, made if need be."""
    from platformdirs import user_cache_dir

    folder = Path(os.environ.get("LABELKIT_CACHE") or user_cache_dir("labelkit")) / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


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

    def fill(
        self,
        kind: str,
        keys: Iterable[K],
        compute: Callable[[list[K]], Iterable[tuple[K, Any]]],
        keep: Callable[[Any], bool] = lambda value: True,
    ) -> Iterator[tuple[K, Any]]:
        """Each key with its value, in no set order. `compute` gets the keys that are not stored."""
        by_digest = {content_digest(repr((kind, key)).encode()): key for key in keys}
        for digest, value in self._read(list(by_digest)):
            yield by_digest.pop(digest), value
        if not by_digest:
            return
        digests = {key: digest for digest, key in by_digest.items()}
        unsaved = []
        for key, value in compute(list(digests)):
            if self._file and keep(value):
                packed = marshal.dumps(value)
                unsaved.append((digests[key], content_digest(digests[key] + packed), packed))
            if len(unsaved) == _BATCH:
                self._write(unsaved)
                unsaved = []
            yield key, value
        self._write(unsaved)

    def get(self, key: object, compute: Callable[[], Any]) -> Any:
        """One value, for a key that need not be hashable."""
        return dict(self.fill(repr(key), [None], lambda _: [(None, compute())]))[None]

    def _read(self, digests: Sequence[bytes]) -> Iterator[tuple[bytes, Any]]:
        for start in range(0, len(digests) if self._file and self._file.exists() else 0, _BATCH):
            batch = digests[start : start + _BATCH]
            query = f"SELECT key, checksum, value FROM entries WHERE key IN ({','.join('?' * len(batch))})"
            found = {row[0]: row[1:] for row in self._execute(lambda db: db.execute(query, batch))}  # noqa: B023
            for digest in batch:
                checksum, packed = found.get(digest, (None, None))
                if isinstance(packed, bytes) and checksum == content_digest(digest + packed):
                    yield digest, marshal.loads(packed)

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
