"""Commits, and the graph that they form."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from labelkit.history.git import Git, GitError, GitProcess
from labelkit.runtime.errors import some_of

MAX_MESSAGE_LENGTH = 100_000

_FIELDS = 7
_CHERRY_PICK = re.compile(r"cherry picked from commit ([\da-f]{40,64})")


class Commit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    author: str
    """The author's e-mail address in lower case, or else the name, as `.mailmap` gives them."""
    authored: int
    committed: int
    """Both times are in seconds since the epoch."""
    message: str

    @property
    def with_first_parent(self) -> tuple[str, str | None]:
        """The pair to compare. A merge's difference from its first parent is the branch's own change."""
        return self.id, self.parents[0] if self.parents else None


def cherry_picked_from(commit: Commit) -> list[str]:
    return _CHERRY_PICK.findall(commit.message)


def read_commits(git: Git, revisions: Iterable[str], *options: str) -> list[Commit]:
    """The commits that `git rev-list` lists for these ids, in its order."""
    return [commit for batch in _stream_commits(git, revisions, *options) for commit in batch]


def _stream_commits(git: Git, revisions: Iterable[str], *options: str) -> Iterator[list[Commit]]:
    fields = "--format=%x00%P%x00%aE%x00%aN%x00%at%x00%ct%x00%B%x00"
    process = GitProcess(git, "rev-list", "--encoding=UTF-8", fields, *options, "--stdin")
    pending, separators = bytearray(), 0
    for chunk in process.stream(revisions):
        pending += chunk
        separators += chunk.count(0)
        if separators >= _FIELDS:
            separators %= _FIELDS
            whole = pending.rsplit(b"\0", separators + 1)[0]
            del pending[: len(whole) + 1]
            records = zip(*[iter(whole.decode("utf-8", "replace").split("\0"))] * _FIELDS, strict=True)
            yield [
                Commit(
                    head.split()[1],
                    tuple(parents.split()),
                    (email or name).lower(),
                    _time(at),
                    _time(ct),
                    text if len(text) < MAX_MESSAGE_LENGTH else _start_and_end(text),
                )
                for head, parents, email, name, at, ct, text in records
            ]


def _start_and_end(message: str) -> str:
    """The subject is at the start, and the trailers are at the end."""
    half = MAX_MESSAGE_LENGTH // 2
    return f"{message[: half - 1]}\n{message[-half:]}"


def _time(text: str) -> int:
    # git prints nothing for a date that an old importer mangled.
    return int(text or 0)


def long_message_notes(commits: Iterable[Commit]) -> list[str]:
    cut = [commit.id[:12] for commit in commits if len(commit.message) == MAX_MESSAGE_LENGTH]
    limit = f"the limit of {MAX_MESSAGE_LENGTH:,} characters"
    return [f"Of messages past {limit}, only the start and the end were read: {some_of(cut, 3)}."] * bool(cut)


class CommitGraph(dict[str, Commit]):
    """Commits by id.

    A whole graph lists parents before children. One that is given `git` starts empty, and reads the
    ancestors of what `include` names only as far back as they are looked up.
    """

    def __init__(self, commits: Iterable[Commit] = (), git: Git | None = None) -> None:
        super().__init__((commit.id, commit) for commit in commits)
        self._git = git
        self._unread: list[Iterator[list[Commit]]] = []
        self._depths: dict[str, int] = {}

    def include(self, commits: Iterable[str]) -> None:
        if self._git and (unknown := sorted({commit for commit in commits if commit not in self})):
            # In its default order rev-list prints as it walks, and waits while nobody reads.
            self._unread.append(_stream_commits(self._git, unknown))

    def __missing__(self, commit: str) -> Commit:
        while commit not in self:
            if not self._unread:
                raise GitError(
                    f"The history that leads to {commit} is damaged. "
                    "Check the repository with `git fsck`, or clone it again in full."
                )
            for listing in list(self._unread):
                try:
                    self.update((one.id, one) for one in next(listing))
                except (StopIteration, GitError):
                    self._unread.remove(listing)
        return self[commit]

    def first_parent(self, commit: str) -> str | None:
        return next(iter(self[commit].parents), None)

    def branch_by_branch(self, commits: Collection[str]) -> list[str]:
        """The commits in an order in which most follow a near one on the same line of first parents."""
        newest_first = sorted(commits, key=lambda commit: -self[commit].committed)
        passed: dict[str, None] = {}
        for start in newest_first:
            commit: str | None = start
            while (
                commit and commit not in passed and self[commit].committed >= self[newest_first[-1]].committed
            ):
                passed[commit] = None
                commit = self.first_parent(commit)
        return [commit for commit in passed if commit in commits]

    def recency(self, commit: str) -> tuple[int, int, str]:
        """Sorts commits from old to new. Within one second, as after a rebase, a parent comes first."""
        second = self[commit].committed
        unfinished = [] if commit in self._depths else [commit]
        while unfinished:
            tied = [parent for parent in self[unfinished[-1]].parents if self[parent].committed == second]
            if unknown := [parent for parent in tied if parent not in self._depths]:
                unfinished += unknown
            else:
                self._depths[unfinished.pop()] = 1 + max((self._depths[parent] for parent in tied), default=0)
        return second, self._depths[commit], commit

    @cached_property
    def generation(self) -> dict[str, int]:
        """Each commit's longest distance from a root, which no later commit can change."""
        depths: dict[str, int] = {}
        for commit in self.values():
            depths[commit.id] = 1 + max((depths[parent] for parent in commit.parents), default=0)
        return depths

    def descendants(self, ancestor: str) -> set[str]:
        found = {ancestor}
        for commit in self.values():
            if not found.isdisjoint(commit.parents):
                found.add(commit.id)
        return found - {ancestor}

    def containment(self, tips: Sequence[str]) -> dict[str, int]:
        """For each commit, a number whose bit i is set if `tips[i]` is that commit or descends from it."""
        bits = dict.fromkeys(self, 0)
        for index, tip in enumerate(tips):
            bits[tip] |= 1 << index
        for commit in reversed(self.values()):
            for parent in commit.parents:
                bits[parent] |= bits[commit.id]
        return bits
