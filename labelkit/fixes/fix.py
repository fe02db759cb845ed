"""A fix, and the files that it changed: the one model that labellers, causes and SZZ share."""

from collections.abc import Iterable
from typing import NamedTuple

from labelkit.history import Commit, FileAt, FileChange


class Fix(NamedTuple):
    """A commit, as the fix of one issue."""

    commit: Commit
    issue: str
    """The issue's key; with no tracker, the id of the first commit that made this fix."""
    bug: str
    """What counts as one bug: a sub-task counts as its parent."""
    how: str = ""
    """How the commit was linked to the issue."""
    reported: float | None = None
    resolved: float | None = None
    """Both in seconds since the epoch."""
    affected: tuple[str, ...] = ()
    """The versions that the issue lists."""
    confidence: float = 1.0
    """How sure it is that the commit fixes this bug."""
    named_causes: tuple[str, ...] = ()
    """The ids of those of its ancestors that the issue names as the bug's cause."""

    @classmethod
    def of(cls, commit: Commit, how: str = "", reported: float | None = None) -> "Fix":
        """A fix that has no issue, and is its own bug."""
        return cls(commit, commit.id, commit.id, how, reported)


class FixedFile(NamedTuple):
    """A file that was there before a fix, and that the fix edited or deleted."""

    fix: Fix
    change: FileChange

    @property
    def path(self) -> str:
        """The file's path just before the fix."""
        return self.change.old_path or self.change.path

    @property
    def before(self) -> FileAt:
        return FileAt(self.fix.commit.parents[0], self.path, self.change.old_blob or "")

    @property
    def after(self) -> FileAt | None:
        blob = self.change.new_blob
        return FileAt(self.fix.commit.id, self.change.path, blob) if blob else None


def fixed_files(fix: Fix, changes: Iterable[FileChange]) -> list[FixedFile]:
    return [FixedFile(fix, change) for change in changes if change.old_blob not in (None, change.new_blob)]
