"""What SZZ is asked and what it answers, and the files that each fix changed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from labelkit.history import read_changes
from labelkit.history.lineage import Lineage
from labelkit.history.patches import Patch
from labelkit.history.revisions import FileAt, Revision
from labelkit.source import language_of, path_kind

PathFilter = Callable[[str], bool] | None
_Edited = dict[FileAt, FileAt | None]

_FILES_A_BATCH = 1500

TEST = "a test, in a fix that changes other code"
NOT_CODE = "not source code, in a fix that changes source code"
BINARY = "binary file"
MISSING = "its content, or an earlier version's, is missing or over 16 MB"


class Fix(NamedTuple):
    commit: str
    """A full commit id."""
    reported: float | None = None
    """When the bug was reported, in seconds since the epoch."""


@dataclass
class Introducers:
    commits: list[str] = field(default_factory=list)
    """Newest first."""
    by_file: dict[str, list[str]] = field(default_factory=dict)
    """The same commits, under the paths at the fix's parent that led to them."""
    skipped: dict[str, str] = field(default_factory=dict)
    """The reason for each file that was not traced, in whole or in part."""
    confidence: float | None = None
    """For `ranked`, the best candidate's probability."""
    error: str | None = None


@dataclass
class FixedFile:
    """A text file that was there before the fix, and what is found out about it."""

    before: FileAt
    after: FileAt | None
    patch: Patch
    removed: list[int]
    nearby: list[int] = field(default_factory=list)
    removed_code: bytes = b""
    added_code: bytes = b""
    wrote_removed: set[Revision] = field(default_factory=set)
    wrote_nearby: set[Revision] = field(default_factory=set)
    recent_edits: list[Revision] = field(default_factory=list)

    @property
    def suspects(self) -> set[Revision]:
        return self.wrote_removed.union(self.wrote_nearby, self.recent_edits)


class Case(NamedTuple):
    fix: Fix
    files: list[FixedFile]
    skipped: dict[str, str]


def read_cases(
    lineage: Lineage, fixes: Sequence[Fix], *, include: PathFilter = None, code_first: bool = False
) -> Iterator[list[Case]]:
    """Each fix with the files that it changed against its first parent, in batches that bound the memory.

    With `code_first`, tests and other text count only in a fix that changes nothing nearer to the product.
    """
    lineage.ancestry.include(fix.commit for fix in fixes)
    # Fixes of one period share the most history, and going backwards reads it in the order that git lists it.
    fixes = sorted(fixes, key=lambda fix: -lineage.ancestry[fix.commit].committed)
    pairs = [(fix.commit, lineage.ancestry.first_parent(fix.commit)) for fix in fixes]
    batch: list[tuple[Case, _Edited]] = []
    file_count = 0
    for fix, (commit, parent), changes in zip(
        fixes, pairs, read_changes(lineage.repository, pairs), strict=True
    ):
        edited = {
            FileAt(parent, old_path, old_blob): FileAt(commit, path, blob) if path and blob else None
            for old_path, path, old_blob, blob, *_ in changes
            if parent and old_path and old_blob and old_blob != blob and (not include or include(old_path))
        }
        skipped = _accompanying([file.path for file in edited]) if code_first else {}
        batch.append(
            (Case(fix, [], skipped), {old: new for old, new in edited.items() if old.path not in skipped})
        )
        file_count += len(edited) - len(skipped)
        if file_count >= _FILES_A_BATCH:
            yield _with_patches(lineage, batch)
            batch, file_count = [], 0
    if batch:
        yield _with_patches(lineage, batch)


def _with_patches(lineage: Lineage, batch: list[tuple[Case, _Edited]]) -> list[Case]:
    patches = lineage.blobs.patches(
        (old.blob, new and new.blob) for _, files in batch for old, new in files.items()
    )
    for case, files in batch:
        for old, new in files.items():
            patch = patches.get((old.blob, new and new.blob))
            if patch and not patch.binary:
                case.files.append(
                    FixedFile(old, new, patch, [line for hunk in patch.hunks for line in hunk.old])
                )
            else:
                case.skipped[old.path] = BINARY if patch else MISSING
    return [case for case, _ in batch]


def _accompanying(paths: list[str]) -> dict[str, str]:
    other_text = {path: NOT_CODE for path in paths if not language_of(path)}
    tests = {path: TEST for path in paths if path not in other_text and path_kind(path) == "test"}
    if len(other_text) + len(tests) < len(paths):
        return other_text | tests
    return other_text if tests else {}
