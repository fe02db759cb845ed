"""The code behind a label: the faulty lines in the release, and what the fix changed."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from labelkit.audit.findings import ReleaseFacts
from labelkit.audit.proofs import Proof
from labelkit.history import FileChange, Repository
from labelkit.history.changes import file_name
from labelkit.history.commits import read_commits
from labelkit.history.log import list_changes
from labelkit.history.patches import Patch
from labelkit.runtime.progress import track
from labelkit.source import SOURCE_SUFFIXES

CHANGES_FILE = "excerpts.json"
MOST_LINES = 40
"""Of one excerpt."""
MOST_TOTAL_LINES = 150_000
_LONGEST_LINE = 200
_CONTEXT = 2
_PROOFS_AT_ONCE = 500


class Line(NamedTuple):
    number: int | None
    """In the release, or before the fix. None for an added line and for a gap."""
    mark: str
    """`>` for faulty, `-` for removed, `+` for added, or a space."""
    text: str


GAP = Line(None, " ", "⋯")


class Excerpt(NamedTuple):
    path: str
    lines: tuple[Line, ...]
    omitted: int
    """How many more faulty or changed lines there are."""


class Code(NamedTuple):
    faulty: Excerpt | None
    change: tuple[Excerpt, ...]


def read_code(
    repository: Repository, releases: Iterable[ReleaseFacts], proofs: Iterable[Proof]
) -> dict[Proof, Code]:
    """Up to `MOST_TOTAL_LINES`. Each fault's last release comes first, so that most are shown somewhere."""
    commits = {release["release"]: release["commit"] or "" for release in releases}
    proofs = list(proofs)
    last = {(proof.module, proof.function, proof.fix): proof for proof in proofs}
    ordered = list(dict.fromkeys([*last.values(), *reversed(proofs)]))
    fixes = sorted({proof.fix for proof in proofs})
    changes = list_changes(repository, read_commits(repository.git, fixes, "--no-walk"), SOURCE_SUFFIXES)
    found: dict[Proof, Code] = {}
    distinct: dict[Excerpt, Excerpt] = {}

    def shared(excerpt: Excerpt) -> Excerpt:
        return distinct.setdefault(excerpt, excerpt)

    for start in track(range(0, len(ordered), _PROOFS_AT_ONCE), "Reading faulty lines"):
        if sum(len(excerpt.lines) for excerpt in distinct) >= MOST_TOTAL_LINES:
            break
        for proof, (faulty, change) in _read(repository, commits, changes, ordered[start:][:_PROOFS_AT_ONCE]):
            found[proof] = Code(faulty and shared(faulty), tuple(map(shared, change)))
    return found


def _read(
    repository: Repository,
    commits: Mapping[str, str],
    changes: Mapping[str, list[FileChange]],
    proofs: Sequence[Proof],
) -> Iterator[tuple[Proof, Code]]:
    blobs = repository.blobs_at(
        [(commits.get(proof.release, proof.release), proof.module) for proof in proofs]
    )
    edits = {proof: _edits_of(proof, changes[proof.fix]) for proof in proofs}
    pairs = {edit: (str(edit.old_blob), edit.new_blob) for own in edits.values() for edit in own}
    patches = repository.blobs.patches(pairs.values())
    wanted = {*filter(None, blobs), *(old for old, _ in pairs.values())}
    contents = {blob: content.split(b"\n") for blob, content in repository.blobs.contents(wanted).items()}
    for proof, blob in zip(proofs, blobs, strict=True):
        source = contents.get(blob or "", [])
        numbers = [number for number in line_numbers(proof.lines) if number <= len(source)]
        faulty = {text for number in numbers if len(text := _text(source[number - 1]).strip()) > 3}
        hunks = {
            edit.path: _hunks(patches[pairs[edit]], contents[str(edit.old_blob)])
            for edit in edits[proof]
            if pairs[edit] in patches
        }
        excerpt = _faulty_lines(proof.module, source, numbers) if numbers else None
        yield proof, Code(excerpt, tuple(_change(hunks, faulty, proof.module)))


def changes_json(code: Mapping[Proof, Code]) -> bytes:
    """By fix and module, what the fix changed there. With it, `validate` needs no repository."""
    saved: dict[str, dict[str, list[Excerpt]]] = {}
    for proof, (_, change) in code.items():
        own = saved.setdefault(proof.fix, {}).setdefault(proof.module, [])
        own += [excerpt for excerpt in change if excerpt not in own]
    return json.dumps({"changes": saved}, separators=(",", ":")).encode() + b"\n"


def line_numbers(ranges: str) -> list[int]:
    """From `12-14;20`."""
    found = re.findall(r"(\d{1,7})(?:-(\d{1,7}))?", ranges)
    return [number for first, last in found for number in range(int(first), int(last or first) + 1)]


def _edits_of(proof: Proof, changes: Sequence[FileChange]) -> list[FileChange]:
    """The fix's edit of this module or, if the faulty code had moved to another file by then, all of them."""
    edits = [change for change in changes if change.old_blob not in (None, change.new_blob)]
    return (
        [edit for edit in edits if proof.module in (edit.old_path, edit.new_path)]
        or [edit for edit in edits if file_name(edit.path) == file_name(proof.module)]
        or (edits if proof.lines else [])
    )


def _faulty_lines(path: str, source: Sequence[bytes], numbers: Collection[int]) -> Excerpt:
    near = {line for number in numbers for line in range(number - _CONTEXT, number + _CONTEXT + 1)}
    parts: list[list[Line]] = []
    for number in sorted(line for line in near if 0 < line <= len(source)):
        if not parts or parts[-1][-1].number != number - 1:
            parts.append([])
        parts[-1].append(Line(number, ">" if number in numbers else " ", _text(source[number - 1])))
    return _bounded(path, parts, parts)


def _hunks(patch: Patch, old: Sequence[bytes]) -> list[list[Line]]:
    """With their context. Those whose contexts touch are one."""

    def kept(start: int, stop: int, mark: str = " ") -> list[Line]:
        return [Line(at + 1, mark, _text(old[at])) for at in range(max(0, start), min(stop, len(old)))]

    added, hunks, end = patch.added(), list[list[Line]](), 0
    for (before, after), following in zip(patch.hunks, [*patch.hunks[1:], None], strict=False):
        if not hunks or before.start - _CONTEXT > end:
            hunks.append([])
        hunks[-1] += kept(max(end, before.start - _CONTEXT), before.start)
        end = min(before.stop + _CONTEXT, following.old.start if following else len(old))
        hunks[-1] += kept(before.start, before.stop, "-")
        hunks[-1] += [Line(None, "+", _text(added[at])) for at in after] + kept(before.stop, end)
    return hunks


def _change(hunks: Mapping[str, list[list[Line]]], faulty: Collection[str], module: str) -> Iterator[Excerpt]:
    """The hunks that have a faulty line in or around them; if none has, all of the module's own."""
    at_fault = {
        path: [hunk for hunk in own if any(line.number and line.text.strip() in faulty for line in hunk)]
        for path, own in hunks.items()
    }
    own_hunks = {path: own for path, own in hunks.items() if file_name(path) == file_name(module)}
    shown = {path: own for path, own in at_fault.items() if own} or own_hunks
    return (_bounded(path, own, hunks[path]) for path, own in list(shown.items())[:2] if own)


def _bounded(path: str, parts: Sequence[list[Line]], whole: Sequence[list[Line]]) -> Excerpt:
    lines = [line for part in parts for line in (GAP, *part)][1 : MOST_LINES + 1]
    marked = sum(line.mark != " " for part in whole for line in part)
    return Excerpt(path, tuple(lines), marked - sum(line.mark != " " for line in lines))


def _text(line: bytes) -> str:
    text = line.decode("utf-8", "replace").rstrip()
    return text if len(text) <= _LONGEST_LINE else text[:_LONGEST_LINE] + "…"
