"""The file that a new file was renamed or copied from.

Unlike `git diff`, blame looks at one new file at a time, so several may come from one old file.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from heapq import nsmallest
from itertools import pairwise

from labelkit.history.blobs import Blobs
from labelkit.history.changes import Differ, FileAt, FileChange, file_name
from labelkit.history.commits import CommitGraph
from labelkit.history.repository import Repository

# git takes the only deleted file of the same name without looking further if it is this similar.
_SAME_NAME_PERCENTAGE = 75
# Unrelated files of one name share up to a tenth of their pairs of neighbouring words.
_LEAST_SHARE = 0.2
_LEAST_SHARED_PAIRS = 3
_WORD = re.compile(rb"[A-Za-z_]\w*")
# Licences and imports are alike in all of a project's files.
_NOT_CODE = re.compile(
    rb'/\*(?s:.*?)(?:\*/|\Z)|"""(?s:.*?)(?:"""|\Z)'
    rb"|^[ \t]*+(?://|#(?!define|if)|(?:import|from|package|use|using) ).*",
    re.MULTILINE,
)

NewFile = tuple[FileAt, str]
"""A file, and a parent of its commit that has nothing at its path."""


def with_rewritten_moves(changes: list[FileChange], blobs: Blobs) -> list[FileChange]:
    """Add the moves that git misses for a large edit: a deleted and an added file of one name and like code."""
    if len(changes) < 2:
        return changes
    deleted: dict[str, list[FileChange]] = defaultdict(list)
    added: dict[str, list[FileChange]] = defaultdict(list)
    for change in changes:
        if not (change.old_path and change.new_path):
            (deleted if change.old_path else added)[file_name(change.path)].append(change)
    moves = [(old[0], added[name][0]) for name, old in deleted.items() if len(old) == 1 == len(added[name])]
    texts = blobs.contents(blob for old, new in moves for blob in (old.old_blob, new.new_blob) if blob)
    moves = [
        (old, new)
        for old, new in moves
        if _share_code(texts.get(old.old_blob or ""), texts.get(new.new_blob or ""))
    ]
    if not moves:
        return changes
    by_path = {change.path: change for change in changes}
    for old, new in moves:
        del by_path[old.path]
        by_path[new.path] = new._replace(old_path=old.path, old_blob=old.old_blob, deleted=old.deleted)
    return list(by_path.values())


def _share_code(*texts: bytes | None) -> bool:
    old, new = (set(pairwise(_WORD.findall(_NOT_CODE.sub(b"", text or b"")))) for text in texts)
    return len(old & new) >= max(_LEAST_SHARED_PAIRS, _LEAST_SHARE * min(len(old), len(new)))


class _Deleted:
    """The files that one commit deleted."""

    def __init__(self, files: list[FileAt]) -> None:
        self.files = files
        self.by_blob = {file.blob: file for file in reversed(files)}
        self._by_name = defaultdict(list)
        for file in files:
            self._by_name[file_name(file.path)].append(file)

    def namesakes(self, file: FileAt) -> list[FileAt]:
        return self._by_name.get(file_name(file.path), [])

    def identical(self, file: FileAt) -> FileAt | None:
        same = [other for other in self.namesakes(file) if other.blob == file.blob]
        return same[0] if same else self.by_blob.get(file.blob)


class RenameFinder:
    def __init__(self, trees: Differ, blobs: Blobs) -> None:
        self._trees = trees
        self._blobs = blobs
        self._deleted: dict[tuple[str, str], _Deleted] = {}
        self._found: dict[NewFile, FileAt | None] = {}

    def find(self, new_files: Iterable[NewFile]) -> list[FileAt | None]:
        new_files = list(new_files)
        if unknown := [new for new in dict.fromkeys(new_files) if new not in self._found]:
            self._found |= self._search({new: self._deleted_with(new) for new in unknown})
        return [self._found[new] for new in new_files]

    def _deleted_with(self, new: NewFile) -> _Deleted:
        _, parent = pair = new[0].commit, new[1]
        if pair not in self._deleted:
            (changes,) = self._trees.changes([pair])
            gone = [FileAt(parent, c.path, c.old_blob) for c in changes if c.old_blob and not c.new_blob]
            self._deleted[pair] = _Deleted(gone)
        return self._deleted[pair]

    def _search(self, deleted: dict[NewFile, _Deleted]) -> dict[NewFile, FileAt | None]:
        found = {new: gone.identical(new[0]) for new, gone in deleted.items()}
        namesakes = {new: gone.namesakes(new[0]) for new, gone in deleted.items() if not found[new]}
        only_namesake = [([new], files) for new, files in namesakes.items() if len(files) == 1]
        found |= self._most_similar(only_namesake, _SAME_NAME_PERCENTAGE)
        # A namesake that cannot be read may be the source, so the lines must not pass for new.
        readable = self._blobs.sizes(files[0].blob for _, files in only_namesake)
        found |= {news[0]: files[0] for news, files in only_namesake if files[0].blob not in readable}
        unmatched: dict[_Deleted, list[NewFile]] = defaultdict(list)
        for new, gone in deleted.items():
            if not found[new]:
                unmatched[gone].append(new)
        best = self._most_similar([(news, gone.files) for gone, news in unmatched.items()])
        # Among equals, a namesake wins.
        ties = [([new], [*namesakes[new], file]) for new, file in best.items() if namesakes[new]]
        return found | best | self._most_similar(ties)

    def _most_similar(
        self, groups: list[tuple[list[NewFile], list[FileAt]]], percentage: int = 50
    ) -> dict[NewFile, FileAt]:
        questions = [([new.blob for new, _ in news], [old.blob for old in olds]) for news, olds in groups]
        return {
            news[target]: olds[candidate]
            for (news, olds), matches in zip(
                groups, self._blobs.most_similar(questions, percentage), strict=True
            )
            for target, candidate in matches.items()
        }


# At git's usual 50%, a licence header and a few imports make any two small files copies.
_COPY_PERCENTAGE = 80
# Comparing each new file with the whole tree would cost more than all the rest of the tracing.
_MOST_COMPARED = 4
_COMMITS_AT_ONCE = 8


class CopyFinder:
    """Keeps one listing of the tree, and moves it from commit to commit."""

    def __init__(self, repository: Repository, graph: CommitGraph, trees: Differ) -> None:
        self._repository = repository
        self._graph = graph
        self._trees = trees
        self._blobs = repository.blobs
        self._listed: str | None = None
        self._blobs_by_suffix: dict[str, dict[str, str]] = defaultdict(dict)
        self._sizes: dict[str, int] = {}
        self._originals: dict[FileAt, FileAt | None] = {}

    def originals(self, new_files: Collection[FileAt]) -> dict[FileAt, FileAt]:
        """The original of each new file that is a copy."""
        if unknown := [new for new in new_files if new not in self._originals]:
            candidates = self._candidates(unknown)
            questions = [([new.blob], [file.blob for file in files]) for new, files in candidates.items()]
            matches = self._blobs.most_similar(questions, _COPY_PERCENTAGE)
            self._originals |= dict.fromkeys(unknown)
            for (new, files), match in zip(candidates.items(), matches, strict=True):
                self._originals[new] = files[match[0]] if match else None
        return {new: original for new in new_files if (original := self._originals[new])}

    def _candidates(self, new_files: list[FileAt]) -> dict[FileAt, list[FileAt]]:
        by_parent: dict[str, list[FileAt]] = defaultdict(list)
        for new in new_files:
            if parent := self._graph.first_parent(new.commit):
                by_parent[parent].append(new)
        parents = self._graph.branch_by_branch(by_parent)
        candidates: dict[FileAt, list[FileAt]] = {}
        for start in range(0, len(parents), _COMMITS_AT_ONCE):
            batch = parents[start : start + _COMMITS_AT_ONCE]
            their_files = [new for commit in batch for new in by_parent[commit]]
            for parent in self._visit(batch, their_files):
                candidates |= {new: self._likeliest(new, parent) for new in by_parent[parent]}
        return candidates

    def _visit(self, commits: list[str], new_files: list[FileAt]) -> Iterator[str]:
        """Yield each commit while the listing is its tree, with the sizes that matter already read."""
        if self._listed is None:
            self._listed = commits[0]
            for path, blob in self._repository.files(self._listed).items():
                self._blobs_by_suffix[_suffix(path)][path] = blob
        pairs = list(zip(commits, [self._listed, *commits], strict=False))
        moves = dict(zip(commits, self._trees.changes(pairs), strict=True))
        suffixes = {_suffix(new.path) for new in new_files}
        self._sizes = self._blobs.sizes(
            [new.blob for new in new_files]
            + [blob for suffix in suffixes for blob in self._blobs_by_suffix[suffix].values()]
            + [
                c.new_blob
                for move in moves.values()
                for c in move
                if c.new_blob and _suffix(c.path) in suffixes
            ]
        )
        for commit in commits:
            for change in moves[commit]:
                files = self._blobs_by_suffix[_suffix(change.path)]
                if change.new_blob:
                    files[change.path] = change.new_blob
                else:
                    del files[change.path]
            self._listed = commit
            yield commit

    def _likeliest(self, new: FileAt, parent: str) -> list[FileAt]:
        files, sizes = self._blobs_by_suffix[_suffix(new.path)], self._sizes
        size = sizes.get(new.blob, 0)
        smallest, largest = size * _COPY_PERCENTAGE // 100, size * 100 // _COPY_PERCENTAGE
        folder, _, name = new.path.rpartition("/")

        def unlikeliness(path: str) -> tuple[bool, bool, bool, int, str]:
            its_folder, _, its_name = path.rpartition("/")
            blob = files[path]
            return (
                blob != new.blob,
                its_name != name,
                its_folder != folder,
                abs(sizes[blob] - size),
                path,
            )

        fitting = [path for path, blob in files.items() if smallest <= sizes.get(blob, -1) <= largest]
        return [
            FileAt(parent, path, files[path]) for path in nsmallest(_MOST_COMPARED, fitting, key=unlikeliness)
        ]


def _suffix(path: str) -> str:
    _, dot, suffix = file_name(path).rpartition(".")
    return suffix if dot else ""
