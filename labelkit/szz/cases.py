"""A case: one fix, the files of it that are traced, and what is found out about each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import starmap
from typing import NamedTuple

from labelkit.fixes import Fix, FixedFile
from labelkit.history import FileAt
from labelkit.history.blobs import Blobs
from labelkit.history.patches import Patch
from labelkit.history.revisions import Revision
from labelkit.runtime.parallel import batches
from labelkit.source import language_of, path_kind
from labelkit.szz.layout import CodeLines, code_hunks, has_word

_FILES_A_BATCH = 1500

TEST = "a test, in a fix that changes other code"
NOT_CODE = "not source code, in a fix that changes source code"
UNPARSED = "a version could not be parsed, and was compared as plain text"
BINARY = "binary file"
MISSING = "its content, or an earlier version's, is missing or over 16 MB"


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
class Trace:
    """The lines of a fixed text file that are followed back, and the revisions that they lead to."""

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
    files: list[Trace]
    skipped: dict[str, str]


def read_cases(
    blobs: Blobs, files_of: Iterable[tuple[Fix, Sequence[FixedFile]]], *, code_first: bool = False
) -> Iterator[list[Case]]:
    """Each fix with its files' patches, in batches that bound the memory.

    With `code_first`, tests and other text count only in a fix that changes nothing nearer to the product.
    """

    def chosen(fix: Fix, files: Sequence[FixedFile]) -> tuple[Case, list[FixedFile]]:
        skipped = _accompanying([file.path for file in files]) if code_first else {}
        return Case(fix, [], skipped), [file for file in files if file.path not in skipped]

    for batch in batches(starmap(chosen, files_of), lambda item: len(item[1]), _FILES_A_BATCH):
        patches = blobs.patches(_blobs(file) for _, files in batch for file in files)
        for case, files in batch:
            for file in files:
                if (patch := patches.get(_blobs(file))) and not patch.binary:
                    removed = [line for hunk in patch.hunks for line in hunk.old]
                    case.files.append(Trace(file.before, file.after, patch, removed))
                else:
                    case.skipped[file.path] = BINARY if patch else MISSING
        yield [case for case, _ in batch]


def _blobs(file: FixedFile) -> tuple[str, str | None]:
    return file.before.blob, file.change.new_blob


def _accompanying(paths: list[str]) -> dict[str, str]:
    other_text = {path: NOT_CODE for path in paths if not language_of(path)}
    tests = {path: TEST for path in paths if path not in other_text and path_kind(path) == "test"}
    if len(other_text) + len(tests) < len(paths):
        return other_text | tests
    return other_text if tests else {}


def narrow_to_code(file: Trace, code: CodeLines, reach: int) -> None:
    """Keep the removed lines whose code changed, and note the code within `reach` lines of each edit."""
    old, new = code.of(file.before), code.of(file.after)
    edits = code_hunks(file.patch, old, new)
    removed = [line for edit in edits for line in edit.removed]
    # A lone bracket goes with the block that it closes, whoever wrote it.
    file.removed = [line for line in removed if has_word(old[line])] or removed
    if reach:
        file.removed_code = b"\n".join(old[line] for line in removed)
        file.added_code = b"\n".join(new[line] for edit in edits for line in edit.added)
        around = {
            line
            for hunk, _, _ in edits
            for side in (
                range(hunk.old.start - reach, hunk.old.start),
                range(hunk.old.stop, hunk.old.stop + reach),
            )
            for line in side
        }
        file.nearby = [line for line in sorted(around) if 0 <= line < len(old) and has_word(old[line])]
