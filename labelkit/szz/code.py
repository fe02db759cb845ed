"""Each blob's lines without comments and layout."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from labelkit.history.blobs import Blobs
from labelkit.history.revisions import FileAt, Revision
from labelkit.source import SourceTooLarge, language_of, parse

T = TypeVar("T")

_KEPT_LINES = 400_000
_ITEMS_AT_ONCE = 32
_LARGEST_READ_AHEAD = 1 << 20


class CodeLines:
    """Keeps the most recently used files, since a revision is met as the old side and then as the new."""

    def __init__(self, blobs: Blobs) -> None:
        self._blobs = blobs
        self._kept: dict[tuple[str, object], list[bytes]] = {}
        self._line_count = 0

    def of(self, file: FileAt | Revision | None) -> list[bytes]:
        """One item for each line of the file, which is empty for a blank line or a comment."""
        if not file:
            return []
        key = _key(file)
        if key not in self._kept:
            self._load([file])
        self._kept[key] = self._kept.pop(key)
        return self._kept[key]

    def ahead_of(
        self, items: Sequence[T], files: Callable[[T], Iterable[FileAt | Revision | None]]
    ) -> Iterator[T]:
        """Yield the items, reading the files that they need in batches, since each call to git is a wait."""
        for start in range(0, len(items), _ITEMS_AT_ONCE):
            batch = items[start : start + _ITEMS_AT_ONCE]
            wanted = {_key(file): file for item in batch for file in files(item) if file}
            missing = [file for key, file in wanted.items() if key not in self._kept]
            sizes = self._blobs.sizes(file.blob for file in missing)
            self._load([file for file in missing if sizes.get(file.blob, 0) <= _LARGEST_READ_AHEAD])
            yield from batch

    def _load(self, files: Sequence[FileAt | Revision]) -> None:
        while self._line_count > _KEPT_LINES:
            self._line_count -= len(self._kept.pop(next(iter(self._kept))))
        contents = self._blobs.read([file.blob for file in files])
        for file in files:
            self._kept[_key(file)] = lines = _normalise(file.path, contents.get(file.blob, b""))
            self._line_count += len(lines)


def _key(file: FileAt | Revision) -> tuple[str, object]:
    return file.blob, language_of(file.path)


def _normalise(path: str, data: bytes) -> list[bytes]:
    if language_of(path):
        with suppress(SourceTooLarge):
            return parse(path, data).lines
    # Other text has no comments that are known, and each run of spaces counts as one.
    marked = data.replace(b"\0", b"\1").removesuffix(b"\n").replace(b"\n", b"\0")
    spaced = b" ".join(marked.split()).replace(b" \0", b"\0").replace(b"\0 ", b"\0")
    return spaced.split(b"\0") if data else []
