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
from labelkit.szz.layout import CodeHunk, CodeLines, code_hunks, has_word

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
    """For `ranked`, the probability that one of `commits` is the cause; with none, the best candidate's."""
    error: str | None = None
    candidates: list[tuple[str, float]] = field(default_factory=list)
    """For `ranked`, the commits that have a chance, with their probabilities, best first."""
    named: bool = False
    """Whether the fix's message or issue gave the answer. Each named commit has a probability of 1."""


@dataclass
class Trace:
    """The lines of a fixed text file that are followed back, and the revisions that they lead to."""

    before: FileAt
    after: FileAt | None
    patch: Patch
    removed: list[int]
    edits: list[CodeHunk] = field(default_factory=list)
    suspects: set[Revision] = field(default_factory=set)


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


def narrow_to_code(file: Trace, code: CodeLines) -> None:
    """Keep the removed lines whose code changed."""
    old = code.of(file.before)
    file.edits = code_hunks(file.patch, old, code.of(file.after))
    removed = [line for edit in file.edits for line in edit.removed]
    # A lone bracket goes with the block that it closes, whoever wrote it.
    file.removed = [line for line in removed if has_word(old[line])] or removed
