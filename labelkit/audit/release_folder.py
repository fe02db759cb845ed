"""A folder that holds one source tree or source archive per release. Archives are never unpacked."""

import os
import re
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import IO

from labelkit.audit.archives import READ_BYTES, read_members
from labelkit.history.tag_names import TagNames
from labelkit.runtime.errors import InputError, some_of
from labelkit.runtime.versions import version_key

_ARCHIVE = re.compile(r"\.(?:zip|jar|tgz|tbz2?|txz|tar(?:\.(?:gz|bz2|xz))?)$", re.I)
_SOURCE_RELEASE = re.compile(r"[-_.](?:src|sources?)(?:[-_.]release)?$", re.I)


class ReleaseFolder:
    """Offers what a repository does: each release's files by path, and their contents by id."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._entries: dict[str, Path] = {}
        # A tree sorts before its own archive, and wins.
        for entry in sorted(folder.iterdir(), reverse=True):
            if entry.is_dir() or _ARCHIVE.search(entry.name):
                self._entries[_SOURCE_RELEASE.sub("", _ARCHIVE.sub("", entry.name))] = entry
        self._names = TagNames(list(self._entries), folder.name)
        self._kept: dict[str, tuple[int, int]] = {}

    @classmethod
    def at(cls, source: str | os.PathLike[str]) -> "ReleaseFolder | None":
        """None if the source is a repository, or holds nothing that is named as a release."""
        folder = Path(source).expanduser()
        if not folder.is_dir() or (folder / ".git").exists() or (folder / "HEAD").is_file():
            return None
        found = cls(folder)
        return found if found._names.versions else None

    @property
    def entries(self) -> list[Path]:
        return [self._entries[name] for name in self._names.versions]

    def entry_for(self, release: str, given: Mapping[str, str]) -> Path:
        for name, entry in given.items():
            if version_key(name) == version_key(release):
                if not (self.folder / entry).exists():
                    raise InputError(f"--release {name}={entry}: {self.folder} holds no {entry}.")
                return self.folder / entry
        fitting = self._names.most_usual(self._names.fitting(release), release)
        if len(fitting) == 1:
            return self._entries[fitting[0]]
        nearest = [self._entries[name].name for name in fitting or self._names.nearest(release)]
        raise InputError(
            f"{self.folder} holds {'several trees or archives' if fitting else 'no tree or archive'} for "
            f"release {release}. The nearest are {some_of(nearest)}. Name one, as in `--release "
            f"{release}={nearest[0]}`."
        )

    def files(self, entry: Path, wanted_suffixes: tuple[str, ...]) -> dict[str, str]:
        """The files by path, without a top folder whose name changes with the release."""
        if entry.is_dir():
            ids = {path.relative_to(entry).as_posix(): str(path) for path in _walk(entry)}
        else:
            ids = dict(self._members(entry, wanted_suffixes))
        tops = {path.partition("/")[0] + "/" for path in ids}
        top = tops.pop() if len(tops) == 1 and all("/" in path for path in ids) else ""
        return {path.removeprefix(top if re.search(r"\d", top) else ""): id for path, id in ids.items()}

    def blobs(self, ids: Iterable[str]) -> Iterator[tuple[str, bytes | None]]:
        for id in ids:
            if id in self._kept:
                start, size = self._kept[id]
                self._store.seek(start)
                yield id, self._store.read(size)
            else:
                with Path(id).open("rb") as file:
                    yield id, file.read(READ_BYTES)

    def _members(self, archive: Path, suffixes: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        """A tar can only be read in order, so the members that may be needed are kept in one scratch file."""
        for name, content in read_members(archive, suffixes):
            id = f"{archive}\0{name}"
            self._kept[id] = self._store.seek(0, os.SEEK_END), len(content)
            self._store.write(content)
            yield name.replace("\\", "/").removeprefix("./"), id

    @cached_property
    def _store(self) -> IO[bytes]:
        store = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, store.close)
        return store


def _walk(tree: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(tree):
        folders[:] = sorted(name for name in folders if name not in (".git", ".svn"))
        yield from (
            path for name in sorted(names) if (path := Path(folder, name)).is_file() and not path.is_symlink()
        )
