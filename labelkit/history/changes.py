"""The one reader of diffs: which files a commit changed, and how they moved."""

import re
from collections.abc import Container, Iterator, Sequence
from sys import intern
from typing import NamedTuple

from labelkit.history.git import LITTLE_MEMORY, MAX_CHANGED_FILES, Git, GitError, GitProcess, decode, encode
from labelkit.runtime.errors import InputError

# git's default gives up on renames in the largest reorganisations, where they matter most.
_RENAME_LIMIT = "-l5000"
_MOVE = re.compile(r" R\d{3}\0([^\0]+)\0([^\0]+)")
_RAW_RECORD = re.compile(r"(:\d{6} [^\0]++)\0([^\0]++)\0")
_RENAME_RECORD = re.compile(r":(\d{6}) (\d{6}) (\w++) (\w++) R\d++\0([^\0]++)\0([^\0]++)\0")
_WHOLE_RECORD = re.compile(rb":[^\0]++\0[^\0]*+\0")
_END_OF_DIFF = "~labelkit~end~of~diff~5f0c9e27d1b84a63~"
_PAIRS_AT_ONCE = 256
# git never frees the commits and trees that it has met.
_PAIRS_A_PROCESS = 20_000

Pair = tuple[str, str | None]
"""A commit and the parent to compare it with, if it has one; or an old tree and a new one."""
Records = list[tuple[str, str]]
"""git's raw record of each change in a diff, with its path. They are parsed only when needed."""


class FileAt(NamedTuple):
    commit: str
    path: str
    blob: str


class FileChange(NamedTuple):
    """The old path and blob are None for a new file, and the new ones for a deleted file."""

    old_path: str | None
    new_path: str | None
    old_blob: str | None
    new_blob: str | None
    added: int = 0
    deleted: int = 0

    @property
    def path(self) -> str:
        return self.new_path or self.old_path or ""

    @property
    def moved(self) -> bool:
        return bool(self.old_path and self.new_path and self.old_path != self.new_path)


class Differ:
    """`git diff-tree` with these options, for any number of pairs. A missing blob reads as empty."""

    def __init__(self, git: Git, *options: str, settings: Sequence[str] = LITTLE_MEMORY) -> None:
        self._git = git
        command = ("diff-tree", "--stdin", "-r", "--root", "--no-commit-id", *options)
        self._process = GitProcess(git, *settings, *command, most_requests=_PAIRS_A_PROCESS)

    def diffs(self, pairs: Sequence[Pair]) -> Iterator[bytes]:
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            batch = pairs[start : start + _PAIRS_AT_ONCE]
            try:
                diffs = self._ask(batch)
            except GitError:
                self._git.stand_in_for(self._missing_blobs(batch))
                diffs = self._ask(batch)
            yield from diffs

    def changes(self, pairs: Sequence[Pair]) -> Iterator[list[FileChange]]:
        """The regular files that differ in each pair. The options must ask for a raw listing."""
        return (parse_listing(decode(diff)) for diff in self.diffs(pairs))

    def records(self, pairs: Sequence[Pair]) -> Iterator[Records]:
        return (raw_records(decode(diff)) for diff in self.diffs(pairs))

    def stop(self) -> None:
        self._process.stop()

    def _ask(self, pairs: Sequence[Pair]) -> list[bytes]:
        # diff-tree echoes a line that names no object, which marks where each diff ends.
        requests = [f"{one}{' ' + other if other else ''}\n{_END_OF_DIFF}" for one, other in pairs]
        diffs = self._process.text(requests).split(f"{_END_OF_DIFF}\n".encode())[:-1]
        for (commit, _), diff in zip(pairs, diffs, strict=False):
            if (
                len(diff) > MAX_CHANGED_FILES
                and diff.startswith(b":")
                and diff.count(b"\0:") >= MAX_CHANGED_FILES
            ):
                raise InputError(
                    f"Commit {commit[:12]} changes more than the limit of {MAX_CHANGED_FILES:,} files. "
                    "Stop before it with --until, or use a copy of the repository without it."
                )
        return diffs

    def _missing_blobs(self, pairs: Sequence[Pair]) -> list[str]:
        listings = Differ(self._git, "-z")._ask(pairs)
        records = (record[1:].split() for one in listings for record, _ in _RAW_RECORD.findall(decode(one)))
        blobs = {
            blob
            for old_mode, new_mode, old, new, _ in records
            for mode, blob in ((old_mode, old), (new_mode, new))
            if mode not in ("000000", "160000")
        }
        kinds = decode(self._git.run("cat-file", "--batch-check", "--buffer", lines=blobs)).splitlines()
        return [kind.split()[0] for kind in kinds if kind.endswith(" missing")]


class SuffixDiffer(Differ):
    """Compares only the files whose paths have one of these endings, in either letter case.

    git tries each pattern on each entry of each changed folder. So the pairs are first listed without any,
    and it gets only the patterns that match something.
    """

    def __init__(self, git: Git, suffixes: Sequence[str], *options: str) -> None:
        super().__init__(git, "-z", settings=())
        self._suffixes, self._options = tuple(encode(one).lower() + b"\0" for one in suffixes), options
        self._only_lists = list(options) == listing_options()

    def diffs(self, pairs: Sequence[Pair]) -> Iterator[bytes]:
        suffixes: set[bytes] = set()
        known: list[bytes | None] = []
        for listing in super().diffs(pairs):
            records = [one for one in _WHOLE_RECORD.findall(listing) if one.lower().endswith(self._suffixes)]
            # A rename takes an added file and a deleted one.
            kinds = {record[record.index(b"\0") - 1] for record in records}
            if not records or (self._only_lists and not kinds >= set(b"AD")):
                known.append(b"".join(records))
            else:
                known.append(None)
                text = b"".join(records).lower()
                suffixes.update(suffix[:-1] for suffix in self._suffixes if suffix in text)
        patterns = [f":(icase)*{decode(suffix)}" for suffix in sorted(suffixes)]
        differ = Differ(self._git, *self._options, "--", *patterns, settings=())
        diffs = differ.diffs([pair for pair, diff in zip(pairs, known, strict=True) if diff is None])
        return (next(diffs) if diff is None else diff for diff in known)


def listing_options(line_counts: bool = False) -> list[str]:
    """For a `Differ` that lists changes with their renames."""
    return ["--raw", "-z", "-M", _RENAME_LIMIT, *(["--numstat"] * line_counts)]


def parse_listing(listing: str, file_names: Container[str] | None = None) -> list[FileChange]:
    """The changes in git's listing; with `file_names`, only those to files so called."""
    fields = iter(listing.split("\0")[:-1])
    records, counts = [], {}
    for field in fields:
        if field[0] == ":":
            old_path = intern(next(fields))
            records.append((field, old_path, intern(next(fields)) if field[-4] == "R" else old_path))
        else:
            added, deleted, path = field.split("\t", 2)
            if not path:
                _, path = next(fields), next(fields)
            counts[path] = (0, 0) if added == "-" else (int(added), int(deleted))
    changes = []
    for field, old_path, new_path in records:
        if file_names is None or file_name(new_path) in file_names:
            old, new = regular_blobs(field)
            if old or new:
                # git counts no lines between two stand-ins for missing blobs.
                lines = counts.get(new_path, (0, 0))
                changes.append(FileChange(old and old_path, new and new_path, old, new, *lines))
    return changes


def raw_records(listing: str) -> Records:
    """A rename stands as a deletion and an addition."""
    if " R" in listing:
        listing = _RENAME_RECORD.sub(r":\1 000000 \3 0 D\0\5\0:000000 \2 0 \4 A\0\6\0", listing)
    return _RAW_RECORD.findall(listing)


def regular_blobs(record: str) -> tuple[str | None, str | None]:
    """A raw record's old and new blob, with None for anything but a regular file."""
    old_mode, new_mode, old, new, _ = record.split(" ")
    return (
        intern(old) if old_mode.startswith(":100") else None,
        intern(new) if new_mode.startswith("100") else None,
    )


def file_name(path: str) -> str:
    return path.rpartition("/")[2]


def renamed_files(listing: str) -> list[tuple[str, str]]:
    """The old and new name, without folders, of each file that a listing shows as moved."""
    return [(file_name(old), file_name(new)) for old, new in _MOVE.findall(listing)]
