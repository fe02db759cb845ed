"""A commit's features. They follow from the commit and its ancestors, so no later commit can change them."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property
from math import log2
from typing import NamedTuple

from labelkit.fixes.messages import fix_evidence
from labelkit.history import Commit
from labelkit.history.log import History, Touch
from labelkit.mining.commits.ancestry import Ancestry, Authors, subsystems
from labelkit.mining.commits.product import ChangedFile, ProductChange, ProductCode
from labelkit.runtime.cache import content_digest
from labelkit.runtime.lengths import DAY
from labelkit.runtime.progress import track
from labelkit.source.selection import FileFilter, Verdict

KAMEI_FEATURES = (
    *("ns", "nd", "nf", "entropy", "la", "ld", "lt", "fix"),
    *("ndev", "age", "nuc", "exp", "rexp", "sexp"),
)
FEATURES = (
    *KAMEI_FEATURES,
    *("new_code", "new_calls", "new_branches", "code_files", "test_files", "recent_changes", "earlier_fixes"),
)
FRACTIONS = ("entropy", "lt", "age", "rexp")
"""The other features are whole numbers."""

RECENT_DAYS = 90
_HUNK_HEADER = re.compile(rb"\n@@ .*")
_NO_CODE = re.compile(
    rb"\s*+(?://|/\*|\*(?![\w(])|#(?!define|if|el)|(?:import|from|package|use|using) |\W*$)"
)
_BRANCH = re.compile(rb"\b(?:if|elif|elsif|unless|for|foreach|while|case|when|catch|except|rescue)\b|&&|\|\|")
_CALL = re.compile(rb"\w\(")

CodeLines = dict[int, bytes]
"""By their numbers, from 0."""


class Measured(NamedTuple):
    paths: list[str]
    """Of its product code, before and after. With none, the commit gets no row."""
    left_out: dict[str, Verdict]
    unreadable: list[str]
    digest: bytes = b""
    """Equal for commits that make the same change. Empty if no line changed."""
    features: tuple[float, ...] = ()


class Measurer:
    def __init__(self, history: History, wishes: FileFilter, newcomers: Sequence[Commit] = ()) -> None:
        """`newcomers` are commits outside the history, whose parents are in it."""
        self._history, self._wishes, self._newcomers = history, wishes, newcomers
        self.product = ProductCode(history, wishes, newcomers)
        self._says_fix = cache(lambda id: bool(fix_evidence(history.graph[id].message)))

    def measure(self, commits: Sequence[Commit]) -> dict[str, Measured]:
        repository, graph = self._history.repository, self._history.graph
        by_id = {commit.id: commit for commit in commits}

        def compute(keys: list[tuple]) -> Iterator[tuple[tuple, tuple]]:
            todo = {id for id, _ in keys}
            order = [
                by_id[id]
                for id in (*sorted(todo - graph.keys()), *graph.branch_by_branch(todo & graph.keys()))
            ]
            for change in track(self.product.changes(order), "Measuring commits", len(order)):
                yield change.commit[:2], self._measure(change)

        kind = f"commit {self._wishes} {repository.location.folder}"
        stored = repository.cache.fill(
            kind, [commit[:2] for commit in commits], compute, lambda own: not own[2]
        )
        return {
            id: Measured(paths, {path: Verdict(*own) for path, own in left_out.items()}, *rest)
            for (id, _), (paths, left_out, *rest) in stored
        }

    def touches(self, commit: Commit, file: ChangedFile) -> list[Touch]:
        """What was done to a file before this commit, under any of its names."""
        self._ancestry.move_to(commit)
        return self._ancestry.touches(file.change.old_path) if file.change.old_path else []

    def activity(self, earlier: Collection[Commit], now: int) -> dict[str, int]:
        return {
            "recent_changes": sum(now - commit.committed <= RECENT_DAYS * DAY for commit in earlier),
            "earlier_fixes": sum(self._says_fix(commit.id) for commit in earlier),
        }

    @cached_property
    def _authors(self) -> Authors:
        return Authors(self._history.repository, [*self._history.graph, *(one.id for one in self._newcomers)])

    @cached_property
    def _ancestry(self) -> Ancestry:
        return Ancestry(self._history, self._authors)

    def _measure(self, change: ProductChange) -> tuple:
        """A `Measured` as plain values."""
        commit, files, unreadable, left_out = change
        names = {name for file in files for name in file.change[:2] if name}
        plain = (
            sorted({*names, *unreadable}),
            {path: tuple(own) for path, own in left_out.items()},
            unreadable,
        )
        if unreadable or not files:
            return plain
        values = {
            **_size(files),
            **self._history_of(commit, files),
            # Only the message counts: a tracker's or a changelog's verdict comes later.
            "fix": int(bool(fix_evidence(commit.message))),
            "test_files": sum(verdict.kind == "test" for verdict in left_out.values()),
        }
        return *plain, _digest(files), tuple(round(values[name], 4) for name in FEATURES)

    def _history_of(self, commit: Commit, files: list[ChangedFile]) -> dict[str, float]:
        now, people, signatures = commit.committed, self._authors.people(commit.id), self._authors.signatures
        earlier: dict[str, Commit] = {}
        ages = []
        for file in files:
            if touches := self.touches(commit, file):
                earlier |= {own.id: own for own, _ in touches}
                ages.append(max(0, now - max(own.committed for own, _ in touches)) / DAY)
        within = subsystems(file.change.path for file in files)
        experience = self._ancestry.experience(people[signatures[commit.id]], now, within)
        return {
            "ndev": len({people[signatures[id]] for id in earlier}),
            "age": sum(ages) / len(ages) if ages else 0.0,
            "nuc": len(earlier),
            **dict(zip(("exp", "rexp", "sexp"), experience, strict=True)),
            **self.activity(earlier.values(), now),
        }


def new_code(files: Sequence[ChangedFile]) -> list[CodeLines]:
    """For each file, the added lines that hold code which the commit did not take from somewhere else."""
    removed = {b"".join(line.split()) for file in files for line in file.patch.removed().values()}
    return [
        {
            number: line
            for number, line in file.patch.added().items()
            if not _NO_CODE.match(line) and b"".join(line.split()) not in removed
        }
        for file in files
    ]


def count_calls(lines: CodeLines) -> int:
    return len(_CALL.findall(b"\n".join(lines.values())))


def count_branches(lines: CodeLines) -> int:
    return len(_BRANCH.findall(b"\n".join(lines.values())))


def _size(files: list[ChangedFile]) -> dict[str, float]:
    added = [sum(len(hunk.new) for hunk in file.patch.hunks) for file in files]
    deleted = [sum(len(hunk.old) for hunk in file.patch.hunks) for file in files]
    changed, code = [a + d for a, d in zip(added, deleted, strict=True) if a + d], new_code(files)
    total = sum(changed)
    return {
        "ns": len(subsystems(file.change.path for file in files)),
        "nd": len({file.change.path.rpartition("/")[0] for file in files}),
        "nf": len(files),
        "entropy": sum((lines / total * log2(total / lines) for lines in changed), 0.0),
        "la": sum(added),
        "ld": sum(deleted),
        "lt": sum(file.lines_before for file in files) / len(files),
        "new_code": sum(map(len, code)),
        "new_calls": sum(map(count_calls, code)),
        "new_branches": sum(map(count_branches, code)),
        "code_files": sum(map(bool, code)),
    }


def _digest(files: list[ChangedFile]) -> bytes:
    """Of the lines removed and added, wherever the files lie and wherever in them the lines stand."""
    parts = [
        (
            file.change.path.rpartition("/")[2],
            _HUNK_HEADER.sub(b"", file.patch.text).replace(b"\r", b"").rstrip(),
        )
        for file in files
        if file.patch.hunks
    ]
    return content_digest(repr(sorted(parts)).encode()) if parts else b""
