"""The revisions of a file, and which earlier files each was made from, as `git blame` decides it.

History is read only as far back as a question takes.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from sys import intern
from typing import NamedTuple

from cachetools import LRUCache

from labelkit.history.changes import Differ, FileAt, Pair, Records, regular_blobs
from labelkit.history.commits import CommitGraph
from labelkit.history.git import LITTLE_MEMORY
from labelkit.history.log import History
from labelkit.history.renames import CopyFinder, RenameFinder
from labelkit.history.repository import Repository

_FIRST_STRETCH = 64
_LONGEST_STRETCH = 1024


class Revision(NamedTuple):
    """A file in a commit where it differs from the first parent's."""

    commit: str
    path: str
    blob: str
    first_parent_blob: str | None

    @property
    def file(self) -> FileAt:
        return FileAt(self.commit, self.path, self.blob)


class Footprint(NamedTuple):
    """The paths that a commit changed against its first parent, and how many of them it added."""

    paths: frozenset[str]
    added: int


class _Stretch(NamedTuple):
    """A run of first parents, newest first."""

    commits: list[str]
    changes: dict[str, list[tuple[int, str]]]
    """By path, the position of each commit that changes it, with git's raw record of the change."""
    next_commit: str | None


class RevisionIndex:
    def __init__(self, graph: CommitGraph, records: Callable[[list[Pair]], Iterable[Records]]) -> None:
        """It covers the files whose changes `records` lists."""
        self._records = records
        self._graph = graph
        self._places: dict[str, tuple[_Stretch, int]] = {}

    def last_revision(self, commit: str, path: str) -> Revision | None:
        """The latest change to the file along first parents, or None if `commit` has no such file."""
        start: str | None = commit
        while start:
            stretch, position = self._places.get(start) or self._read_stretch(start)
            changes = stretch.changes.get(path)
            if changes and changes[-1][0] >= position:
                position, record = changes[bisect_left(changes, (position,))]
                old, new = regular_blobs(record)
                return Revision(stretch.commits[position], path, new, old) if new else None
            start = stretch.next_commit
        return None

    def _read_stretch(self, start: str) -> tuple[_Stretch, int]:
        # Stretches grow with what has been read: a short search stays cheap, and a long one takes few.
        length = min(max(_FIRST_STRETCH, len(self._places) // 2), _LONGEST_STRETCH)
        positions: dict[str, int] = {}
        commit: str | None = start
        while commit and commit not in self._places and len(positions) < length:
            positions[commit] = len(positions)
            commit = self._graph.first_parent(commit)
        stretch = _Stretch(list(positions), defaultdict(list), commit)
        pairs = [self._graph[member].with_first_parent for member in positions]
        for position, records in enumerate(self._records(pairs)):
            for record, path in records:
                stretch.changes[path].append((position, record))
        self._places.update((member, (stretch, position)) for member, position in positions.items())
        return stretch, 0


# Watching a few paths is several times cheaper than watching all, but each new set reads history anew.
_MOST_WATCHED_PATHS = 24
_MOST_WATCHED_SETS = 6
_KEPT_RECORDS = 100_000


class Lineage:
    """Everything is read on demand, and kept for later questions."""

    def __init__(self, repository: Repository, history: History | None = None) -> None:
        repository.require_history()
        self.repository = repository
        self.graph = history.graph if history else CommitGraph(git=repository.git)
        self.blobs = repository.blobs
        self.trees = Differ(repository.git, "-z")
        self.renames = RenameFinder(self.trees, self.blobs)
        self.copies = CopyFinder(repository, self.graph, self.trees)
        self._whole_index = self._index_from_git()
        self._listed_index = RevisionIndex(self.graph, history.records) if history else self._whole_index
        self._listed_suffixes = history.suffixes if history else ()
        self._index_of_path: dict[str, RevisionIndex] = {}
        self._watched_sets = 0
        self._sources: dict[Revision, list[FileAt]] = {}
        self._earlier: dict[Revision, list[Revision]] = {}
        self._footprints: dict[str, Footprint] = {}
        self._listings: LRUCache[str, Records] = LRUCache(
            _KEPT_RECORDS, lambda records: min(len(records) + 1, _KEPT_RECORDS)
        )

    def last_revisions(self, files: Sequence[tuple[str, str]]) -> list[Revision | None]:
        """For each (commit, path), the revision that it holds. `graph` must include the commits."""
        self._watch(path for _, path in files)
        # Starting from the newest commit makes for long stretches in the index.
        newest_first = sorted(files, key=lambda file: -self.graph[file[0]].committed)
        found = {
            (commit, path): self._index_of_path.get(path, self._whole_index).last_revision(commit, path)
            for commit, path in newest_first
        }
        return [found[file] for file in files]

    def sources(self, revision: Revision) -> list[FileAt]:
        """The file in each parent that has it, under any name; or only the one that is identical."""
        if revision not in self._sources:
            self._sources[revision] = self._find_sources(revision)
        return self._sources[revision]

    def listings(self, commits: Iterable[str]) -> dict[str, Records]:
        """What each commit changed against its first parent."""
        wanted = dict.fromkeys(commits)
        found = {commit: self._listings[commit] for commit in wanted if commit in self._listings}
        new = [self.graph[commit].with_first_parent for commit in wanted if commit not in found]
        for (commit, _), records in zip(new, self.trees.records(new), strict=True):
            found[commit] = self._listings[commit] = records
        return found

    def footprints(self, commits: Collection[str]) -> dict[str, Footprint]:
        """They are far smaller than listings, so all are kept."""
        for commit, records in self.listings(id for id in commits if id not in self._footprints).items():
            paths = frozenset([intern(path) for _, path in records])
            self._footprints[commit] = Footprint(paths, sum(record[-1] == "A" for record, _ in records))
        return {commit: self._footprints[commit] for commit in commits}

    def recent_edits(self, latest: Revision, count: int) -> list[Revision]:
        """The newest revisions up to `latest` that changed the content and are not merges."""
        edits: list[Revision] = []
        waiting, seen = [latest], {latest}
        while waiting and len(edits) < count:
            if len(waiting) > 1:
                waiting.sort(key=lambda revision: self.graph.recency(revision.commit))
            revision = waiting.pop()
            earlier = self._predecessors(revision)
            if len(self.graph[revision.commit].parents) < 2 and not (
                earlier and earlier[0].blob == revision.blob
            ):
                edits.append(revision)
            waiting += [other for other in earlier if other not in seen]
            seen.update(earlier)
        return edits

    def expect(self, revisions: Iterable[Revision]) -> None:
        """Look for these revisions' renames in one go, which is far quicker than one by one."""
        self.renames.find(
            (revision.file, parents[0])
            for revision in revisions
            if not revision.first_parent_blob and len(parents := self.graph[revision.commit].parents) == 1
        )

    def _predecessors(self, revision: Revision) -> list[Revision]:
        if revision not in self._earlier:
            found = self.last_revisions([(source.commit, source.path) for source in self.sources(revision)])
            self._earlier[revision] = list(dict.fromkeys(filter(None, found)))
        return self._earlier[revision]

    def _index_from_git(self, paths: Collection[str] = ()) -> RevisionIndex:
        differ = Differ(
            self.repository.git, "-z", "--", *paths, settings=(*LITTLE_MEMORY, "--literal-pathspecs")
        )
        return RevisionIndex(self.graph, differ.records)

    def _watch(self, paths: Iterable[str]) -> None:
        unknown = {path for path in paths if path not in self._index_of_path}
        listed = {path for path in unknown if path.endswith(self._listed_suffixes)}
        self._index_of_path |= dict.fromkeys(listed, self._listed_index)
        if self._watched_sets == _MOST_WATCHED_SETS:
            return
        new = sorted(unknown - listed)
        if len(new) > _MOST_WATCHED_PATHS:
            self._watched_sets = _MOST_WATCHED_SETS
        elif new:
            index = self._index_from_git(new)
            self._index_of_path |= dict.fromkeys(new, index)
            self._watched_sets += 1

    def _find_sources(self, revision: Revision) -> list[FileAt]:
        parents = self.graph[revision.commit].parents
        found: dict[str, FileAt] = {}
        for look_up in (self._same_path, self._renamed):
            for parent in parents:
                if parent not in found and (source := look_up(revision, parent)):
                    if source.blob == revision.blob:
                        return [source]
                    found[parent] = source
        return [found[parent] for parent in parents if parent in found]

    def _same_path(self, revision: Revision, parent: str) -> FileAt | None:
        blob = revision.first_parent_blob
        if parent != self.graph[revision.commit].parents[0]:
            (held,) = self.last_revisions([(parent, revision.path)])
            blob = held.blob if held else None
        return FileAt(parent, revision.path, blob) if blob else None

    def _renamed(self, revision: Revision, parent: str) -> FileAt | None:
        return self.renames.find([(revision.file, parent)])[0]
