"""What a commit did to product code, where that is told from the tree of its own time."""

import codecs
import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from labelkit.history import Commit, FileChange, Repository
from labelkit.history.changes import SuffixDiffer
from labelkit.history.git import encode
from labelkit.history.log import History, list_changes
from labelkit.history.patches import Patch
from labelkit.runtime.parallel import batches
from labelkit.source import SOURCE_SUFFIXES, is_generated, language_of, path_kind
from labelkit.source.attributes import Attributes
from labelkit.source.selection import FileFilter, Selection, Snapshot, Verdict

_FILES_AT_ONCE = 500
_PACKAGE_MARKERS = ("/__init__.py", "/mod.rs")
_FILE_HEADER = re.compile(rb"^(?=diff --git )", re.MULTILINE)


class ChangedFile(NamedTuple):
    change: FileChange
    patch: Patch
    lines_before: int


class ProductChange(NamedTuple):
    commit: Commit
    files: list[ChangedFile]
    unreadable: list[str]
    """The paths of which a version is missing or too large."""
    left_out: dict[str, Verdict]
    """The other source files that it changed."""


class _Survey(NamedTuple):
    """The commit whose tree stands for a later one's, and how far the two have drifted apart."""

    commit: str
    files: int
    drift: int


class ProductCode:
    def __init__(self, history: History, wishes: FileFilter, newcomers: Sequence[Commit] = ()) -> None:
        """`newcomers` are commits outside the history, whose parents are in it."""
        self._history, self._repository, self._wishes = history, history.repository, wishes
        self._newcomers = newcomers
        self._selection = lru_cache(maxsize=32)(self._read_selection)

    def changes(self, commits: Sequence[Commit]) -> Iterator[ProductChange]:
        """Each commit in turn, against its first parent."""
        history, blobs = self._history, self._repository.blobs
        listed = history.changes(commit.id for commit in commits if commit not in self._newcomers)
        listed |= list_changes(self._repository, self._newcomers, history.suffixes)
        judged = ((commit, self._verdicts(commit, listed[commit.id])) for commit in commits)
        for batch in batches(judged, lambda item: len(item[1]), _FILES_AT_ONCE):
            wanted = [change for _, own in batch for change, verdict in own.items() if verdict.wanted]
            texts = blobs.contents(map(_last_blob, wanted))
            pairs = [(c.old_blob, c.new_blob) for c in wanted if c.old_blob and c.new_blob]
            patches = blobs.patches(pairs, as_text=True)
            for commit, verdicts in batch:
                found = ProductChange(commit, [], [], {})
                for change, verdict in verdicts.items():
                    text, pair = texts.get(_last_blob(change)), (change.old_blob or "", change.new_blob)
                    if not verdict.wanted:
                        found.left_out[change.path] = verdict
                    elif text and not verdict.even_if_generated and is_generated(text, change.path):
                        found.left_out[change.path] = Verdict("generated", change.path, False)
                    elif text is None or (all(pair) and pair not in patches):
                        found.unreadable.append(change.path)
                    else:
                        found.files.append(_changed_file(change, text, patches.get(pair)))
                yield found

    def _verdicts(self, commit: Commit, changes: list[FileChange]) -> dict[FileChange, Verdict]:
        """A deleted file is judged by the tree that still had it."""
        return {
            change: self._selection(self._surveys[tree].commit).judge(change.path)
            for change in changes
            if change.path.startswith(self._repository.location.folder)
            and language_of(change.path)
            and (change.moved or change.old_blob != change.new_blob)
            for tree in [commit.id if change.new_blob else commit.parents[0]]
        }

    @cached_property
    def _surveys(self) -> dict[str, _Survey]:
        """Reading every tree is too slow. One is read when packages, attributes or half the paths are new."""
        commits = [*self._history.graph.values(), *self._newcomers]
        places = [(commit.id, ".gitattributes") for commit in commits]
        attributes = dict(zip((id for id, _ in places), self._repository.blobs_at(places), strict=True))
        pairs = [commit.with_first_parent for commit in commits]
        surveys: dict[str, _Survey] = {}
        for (id, parent), records in zip(pairs, self._history.records(pairs), strict=True):
            added = [path for record, path in records if record[-1] == "A"]
            deleted = sum(record[-1] == "D" for record, _ in records)
            last = surveys[parent] if parent else _Survey(id, 0, 0)
            files, drift = last.files + len(added) - deleted, last.drift + len(added) + deleted
            is_stale = (
                2 * drift > files
                or attributes[id] != attributes[last.commit]
                or any(path.endswith(_PACKAGE_MARKERS) and path_kind(path) != "test" for path in added)
            )
            surveys[id] = _Survey(id, files, 0) if is_stale else _Survey(last.commit, files, drift)
        return surveys

    def _read_selection(self, commit: str) -> Selection:
        files, folder = self._repository.files(commit), self._repository.location.folder
        declaring = {path: blob for path, blob in files.items() if f"/{path}".endswith("/.gitattributes")}
        contents = self._repository.blobs.contents(declaring.values())
        attributes = Attributes({path: contents.get(blob, b"") for path, blob in declaring.items()})
        paths = {path for path in files if path.startswith(folder) and language_of(path)}
        return Selection([Snapshot(paths, attributes)], self._wishes)


def _last_blob(change: FileChange) -> str:
    return change.new_blob or change.old_blob or ""


def _changed_file(change: FileChange, text: bytes, patch: Patch | None) -> ChangedFile:
    """`text` is the file's last version. A new or a deleted file comes with no patch."""
    count = text.count(b"\n") + (text[-1:] not in (b"", b"\n"))
    if patch is None:
        sign, header = (b"\n+", b"-0,0 +1,%d") if change.new_blob else (b"\n-", b"-1,%d +0,0")
        lines = sign + text.removesuffix(b"\n").replace(b"\n", sign)
        patch = Patch(b"\n@@ " + header % count + b" @@" + lines if count else b"")
    growth = sum(len(hunk.new) - len(hunk.old) for hunk in patch.hunks)
    return ChangedFile(change, patch, count - growth if change.new_blob else count)


def patch_texts(repository: Repository, wanted: Sequence[tuple[Commit, Sequence[str]]]) -> Iterator[str]:
    """For each commit, what `git diff` prints for these paths."""
    differ = SuffixDiffer(repository.git, SOURCE_SUFFIXES, "-p", "-M")
    diffs = differ.diffs([commit.with_first_parent for commit, _ in wanted])
    for (_, paths), diff in zip(wanted, diffs, strict=True):
        endings = tuple(b" b/" + encode(path) for path in paths)
        parts = (part for part in _FILE_HEADER.split(diff) if _unquoted_names(part).endswith(endings))
        yield b"".join(parts).decode("utf-8", "replace")


def _unquoted_names(file_diff: bytes) -> bytes:
    names = file_diff.partition(b"\n")[0]
    return codecs.escape_decode(names[:-1].replace(b' "b/', b" b/"))[0] if names.endswith(b'"') else names
