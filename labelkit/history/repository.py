"""A git repository, read and never written."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import IO

from labelkit.history.commits import CommitGraph, read_commits
from labelkit.history.git import Git, GitError, decode
from labelkit.history.location import locate, project_name
from labelkit.runtime.errors import InputError

_READ_BYTES = (16 << 20) + 1
"""Enough of a blob to analyse it, or to see that it is too large."""

_DIFF_TREE = ("diff-tree", "--stdin", "-r", "--root", "--no-commit-id")
_END_OF_DIFF = b"~labelkit~end~of~diff~5f0c9e27d1b84a63~"


class Repository:
    """A work tree, a bare repository or a git URL."""

    def __init__(self, source: str | os.PathLike[str] = ".", name: str | None = None) -> None:
        self.location = locate(source)
        self.name = project_name(name) if name else self.location.name
        self.git = Git(self.location)
        self.missing_blobs: set[str] = set()
        """The blobs that were asked for and could not be had."""

    @cached_property
    def _commit_of_ref(self) -> dict[str, str]:
        refs = self.location.refs
        kinds = self._describe(refs.values())
        return {name: refs[name] for name, kind in zip(refs, kinds, strict=True) if kind[1] == "commit"}

    @property
    def tags(self) -> dict[str, str]:
        """Each tag's commit."""
        refs = self._commit_of_ref.items()
        return {name.removeprefix("refs/tags/"): id for name, id in refs if name.startswith("refs/tags/")}

    @property
    def tips(self) -> list[str]:
        """The commits of HEAD, the branches, the remote branches and the tags."""
        return sorted(set(self._commit_of_ref.values()))

    def resolve(self, revisions: Sequence[str]) -> list[str | None]:
        """The commit that each revision names, or None. A tag wins over a branch of its name."""
        # `@{...}` needs a reflog or an upstream, and ends git when there is none.
        usable = [name if name.isprintable() and "@{" not in name else "" for name in revisions]
        kinds = self._describe(f"{revision}^{{commit}}" for revision in usable)
        return [kind[0] if kind[1:2] == ["commit"] and kind[-1].isdigit() else None for kind in kinds]

    def require_history(self) -> None:
        if self.location.shallow:
            raise InputError(
                f"{self.name} is a shallow clone, and this needs its whole history. "
                "Run `git fetch --unshallow --tags` in it."
            )

    def graph(self, tips: Iterable[str] | None = None) -> CommitGraph:
        """All the history behind these commits; by default, behind every branch and tag."""
        self.require_history()
        commits = read_commits(self.git, self.tips if tips is None else tips, "--date-order", "--reverse")
        return CommitGraph((commit.id, commit) for commit in commits)

    def files(self, commit: str) -> dict[str, str]:
        """The blob of each regular file in a commit, by path."""
        entries = decode(self.git.run("ls-tree", "-r", "-z", commit)).split("\0")
        blob_end = len("100644 blob ") + len(commit)
        return {entry[blob_end + 1 :]: entry[12:blob_end] for entry in entries if entry.startswith("100")}

    def blobs_at(self, places: Sequence[tuple[str, str]]) -> list[str | None]:
        """The blob at each (commit, path), or None."""
        kinds = self._describe(f"{commit}:{path}".replace("\n", "/") for commit, path in places)
        return [kind[0] if kind[-1].isdigit() else None for kind in kinds]

    def blobs(self, ids: Iterable[str]) -> Iterator[tuple[str, bytes | None]]:
        """Each blob's content in the order asked, from one process; None if it is missing."""
        with self.git.stream("--no-replace-objects", "cat-file", "--batch", "--buffer", lines=ids) as output:
            while header := output.readline().split():
                blob = header[0].decode()
                content = _read_content(output, int(header[2])) if len(header) == 3 else None
                if content is None:
                    self.missing_blobs.add(blob)
                yield blob, content

    def diffs(self, pairs: Sequence[tuple[str, str | None]], *options: str) -> Iterator[bytes]:
        """The output of `git diff-tree -r OPTIONS` for each (commit, parent or None), from one process.

        A missing blob reads as empty, and is added to `missing_blobs`.
        """
        done = 0
        try:
            for diff in self._diffs(pairs, options):
                yield diff
                done += 1
        except GitError:
            self.git.stand_in_for(self._find_missing(pairs[done:]))
            yield from self._diffs(pairs[done:], options)

    def all_diffs(self, pairs: Sequence[tuple[str, str | None]], *options: str) -> list[bytes]:
        """As `diffs`, but git need not wait for the caller, which suits a background thread."""
        try:
            output = self.git.run(*_DIFF_TREE, *options, lines=_diff_requests(pairs))
        except GitError:
            return list(self.diffs(pairs, *options))
        return output.split(_END_OF_DIFF + b"\n")[:-1]

    def _diffs(self, pairs: Sequence[tuple[str, str | None]], options: Sequence[str]) -> Iterator[bytes]:
        end = _END_OF_DIFF + b"\n"
        with self.git.stream(*_DIFF_TREE, *options, lines=_diff_requests(pairs)) as output:
            pending = bytearray()
            while chunk := output.read(1 << 16):
                start, searched = 0, max(0, len(pending) - len(end))
                pending += chunk
                while (stop := pending.find(end, max(start, searched))) >= 0:
                    yield bytes(pending[start:stop])
                    start = stop + len(end)
                del pending[:start]

    def _find_missing(self, pairs: Sequence[tuple[str, str | None]]) -> list[str]:
        blobs: set[str] = set()
        for diff in self._diffs(pairs, ("--raw", "-z")):
            for record in diff.split(b"\0")[:-1:2]:
                old_mode, new_mode, old, new, _ = decode(record[1:]).split()
                sides = ((old_mode, old), (new_mode, new))
                blobs.update(blob for mode, blob in sides if mode not in ("000000", "160000"))
        missing = [kind[0] for kind in self._describe(blobs) if kind[1] == "missing"]
        self.missing_blobs.update(missing)
        return missing

    def _describe(self, names: Iterable[str]) -> list[list[str]]:
        output = self.git.run("--no-replace-objects", "cat-file", "--batch-check", "--buffer", lines=names)
        return [line.split(" ") for line in decode(output).split("\n")[:-1]]


def _diff_requests(pairs: Sequence[tuple[str, str | None]]) -> list[str]:
    # diff-tree echoes a line that names no commit, which marks where each diff ends.
    return [f"{commit}{' ' + parent if parent else ''}\n{_END_OF_DIFF.decode()}" for commit, parent in pairs]


def _read_content(output: IO[bytes], size: int) -> bytes:
    content = output.read(min(size, _READ_BYTES))
    for start in range(len(content), size, 1 << 20):
        output.read(min(1 << 20, size - start))
    output.read(1)
    return content
