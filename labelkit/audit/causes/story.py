"""What history knows of one inconsistent group's module."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from labelkit.audit.locating import class_hashes, file_hash
from labelkit.audit.tsili import Cause, Found, Group
from labelkit.fixes import Fix, FixedFile
from labelkit.fixes.messages import names_an_issue
from labelkit.history import Commit, FileChange
from labelkit.history.log import Touch
from labelkit.mining.project import Past
from labelkit.source import parse
from labelkit.source.analysis import Job

_MOST_FILES = 10
UNKNOWN = "?"
"""Stands for the hash of a blob that cannot be read."""


@dataclass(eq=False)
class Story:
    past: Past
    group: Group
    touches: list[Touch]
    fixes: list[FixedFile]
    """Both in the order of history, on all branches."""
    knows_its_fixes: bool
    """Whether the labels were made from these very fixes."""
    module_of: Callable[[str], str]
    hashes: dict[Job, str | None] = field(default_factory=dict)
    """The hash of the module's code in the versions of its file that have been read."""

    @cached_property
    def found(self) -> Found:
        return next(row.found for row in self.group.rows if row.found and row.label)

    @property
    def is_of_a_file(self) -> bool:
        return not (self.found.function or self.found.declaration)

    @property
    def read_hashes(self) -> Callable[[str, bytes], Any]:
        return (
            function_hashes if self.found.function else class_hashes if self.found.declaration else file_hash
        )

    def hash_among(self, hashes: Any) -> str | None:
        """The module's own, of those that `read_hashes` gave for a version of its file."""
        if self.found.function:
            return hashes.get(self.found.function)
        if self.found.declaration:
            name = self.found.declaration.rpartition(".")[2]
            return next((own for other, own in hashes.items() if other.rpartition(".")[2] == name), None)
        return hashes

    def resting_on(self, fixed: FixedFile, cause: Cause) -> Cause:
        """A cause is a guess unless its commit is known to be a fix."""
        return cause._replace(is_guess=fixed not in self.fixes)

    @cached_property
    def buggy(self) -> list[int]:
        return [row.release for row in self.group.rows if row.label]

    @cached_property
    def clean(self) -> list[int]:
        return [row.release for row in self.group.rows if not row.label]

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """Each buggy release with each clean one."""
        return [(buggy, clean) for buggy in self.buggy for clean in self.clean if buggy != clean]

    @cached_property
    def between(self) -> list[Touch]:
        """The commits that some of the group's releases contain, and others do not."""
        return [touch for touch in self.touches if self.separates(touch.commit)]

    @cached_property
    def later_fixes(self) -> list[FixedFile]:
        """The fixes made after the first buggy release, by date."""
        return self._later(self.fixes)

    @property
    def fixes_are_known(self) -> bool:
        """Or else they are the commits whose messages say so."""
        return bool(self.past.fixes.issues or self.past.fixes.are_listed or self.knows_its_fixes)

    @cached_property
    def focused_fixes(self) -> list[FixedFile]:
        """The later fixes, without those of many files that are known only by a word in their message."""
        if self.fixes_are_known:
            return self.later_fixes
        weighed = self.past.faults.requests(self.later_fixes)
        return [fixed for fixed in self.later_fixes if len(weighed[fixed][1]) <= _MOST_FILES]

    @cached_property
    def likely_fixes(self) -> list[FixedFile]:
        """With no tracker to say which issues were bugs, a label may stem from any commit that names one."""
        if self.fixes_are_known:
            return self.later_fixes
        known = {fixed.fix.commit.id for fixed in self.fixes}
        others = [
            f for f in self.all_changes if f.fix.bug not in known and names_an_issue(f.fix.commit.message)
        ]
        return self._later(self.fixes + others)

    @cached_property
    def all_changes(self) -> list[FixedFile]:
        """Every change to the module, as if it were a fix."""
        return [
            FixedFile(Fix.of(commit), change)
            for commit, change in self.touches
            if change.old_blob and change.old_blob != change.new_blob
        ]

    def _later(self, fixes: list[FixedFile]) -> list[FixedFile]:
        first = min(map(self.date, self.buggy))
        later = [fixed for fixed in fixes if fixed.fix.commit.committed > first]
        return sorted(later, key=lambda fixed: fixed.fix.commit.committed)

    def date(self, release: int) -> int:
        return self.past.releases[release].date

    def name(self, release: int) -> str:
        return self.past.releases[release].name

    def contains(self, release: int, commit: str) -> bool:
        return bool(self.past.history.containment[commit] >> release & 1)

    def separates(self, commit: Commit) -> bool:
        return 0 < self.past.history.containment[commit.id] & self._mask < self._mask

    def codes(self, change: FileChange) -> tuple[str | None, str | None]:
        """The module's hash before and after a change; None where it does not exist."""
        before, after = (
            (self.hashes.get((path, blob), UNKNOWN) if path and blob else None)
            for path, blob in _sides(change)
        )
        return before, after

    def changes_code(self, change: FileChange) -> bool:
        before, after = self.codes(change)
        return before != after and UNKNOWN not in (before, after)

    def keeps_code(self, change: FileChange) -> bool:
        before, after = self.codes(change)
        return before == after != UNKNOWN and change.old_blob != change.new_blob

    @cached_property
    def _mask(self) -> int:
        return sum(1 << release for release in {*self.buggy, *self.clean})


def function_hashes(path: str, content: bytes) -> dict[str, str]:
    return parse(path, content).function_hashes


def versions(changes: Iterable[FileChange]) -> Iterator[Job]:
    """The versions of a file on both sides of these changes."""
    return ((path, blob) for change in changes for path, blob in _sides(change) if path and blob)


def _sides(change: FileChange) -> tuple[tuple[str | None, str | None], ...]:
    return (change.old_path, change.old_blob), (change.new_path, change.new_blob)


def short(commit: Commit) -> str:
    return commit.id[:8]
