"""A repository's history as it was known at some time: its commits, and what each did to each file."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, partial, reduce
from operator import or_
from typing import NamedTuple, Self, TypeVar

from labelkit.history.aliases import Aliases
from labelkit.history.changes import (
    Differ,
    FileChange,
    Pair,
    Records,
    SuffixDiffer,
    file_name,
    listing_options,
    parse_listing,
    raw_records,
    renamed_files,
)
from labelkit.history.commits import Commit, CommitGraph, cherry_picked_from
from labelkit.history.git import decode
from labelkit.history.releases import ReleaseCommit, previous_release
from labelkit.history.renames import with_rewritten_moves
from labelkit.history.repository import Repository
from labelkit.runtime.parallel import worker_count
from labelkit.runtime.progress import task

T = TypeVar("T")

_COMMITS_PER_PROCESS = 1500


@dataclass(frozen=True)
class Timeline:
    """Which releases a run is about, and until when history counts as known."""

    releases: Sequence[ReleaseCommit]
    others: Sequence[ReleaseCommit] = ()
    """They get no rows, but may be the previous or the next release of one that does."""
    until: int | None = None
    skipped_tags: Mapping[str, str] = field(default_factory=dict)
    """The tags that are no releases, with the reason."""

    @cached_property
    def all_releases(self) -> list[ReleaseCommit]:
        return [*self.releases, *self.others]

    def previous(self, release: ReleaseCommit) -> ReleaseCommit | None:
        return previous_release(release, self.all_releases)

    def known(self, whole: CommitGraph) -> CommitGraph:
        if self.until is None:
            return whole
        # A release was known on its date, even if a wrong clock dated one of its ancestors later.
        released = whole.containment([release.commit for release in self.all_releases])
        known = CommitGraph()
        for commit in whole.values():
            in_time = commit.committed <= self.until and all(parent in known for parent in commit.parents)
            if released[commit.id] or in_time:
                known[commit.id] = commit
        return known


class Touch(NamedTuple):
    commit: Commit
    change: FileChange


class FileHistory:
    """The changes of the commits that are not merges, by file."""

    def __init__(self, graph: CommitGraph, changes: Mapping[str, list[FileChange]]) -> None:
        self.changes = changes = {commit: own for commit, own in changes.items() if own}
        # An order that depends on a commit's ancestors alone, so that later commits cannot disturb it.
        order = sorted(changes, key=lambda id: (graph.generation[id], graph[id].committed, id))
        self._rank = {id: rank for rank, id in enumerate(order)}
        self.touches = [Touch(graph[id], change) for id in order for change in changes[id]]

    @property
    def moves(self) -> Iterator[tuple[str, str]]:
        return ((change.old_path or "", change.path) for _, change in self.touches if change.moved)

    @cached_property
    def _by_path(self) -> dict[str, list[Touch]]:
        by_path = defaultdict(list)
        for touch in self.touches:
            by_path[touch.change.path].append(touch)
            if touch.change.moved:
                by_path[touch.change.old_path or ""].append(touch)
        return by_path

    def behind(self, path: str, containment: Mapping[str, int], bit: int) -> list[Touch]:
        """What was done to a release's file, under any of its names, within that release's ancestry."""
        found: dict[str, Touch] = {}
        name: str | None = path
        moved_at = len(self._rank)
        while name:
            touches = [touch for touch in self._by_path.get(name, ()) if containment[touch.commit.id] & bit]
            current, name = name, None
            for touch in reversed(self._until_reused(touches, current, moved_at)):
                commit, change = touch
                if change.path != current:
                    continue
                found[commit.id] = touch
                if change.moved:
                    name, moved_at = change.old_path, self._rank[commit.id]
                    break
                if change.old_path is None and self._was_vacated(touches, current, self._rank[commit.id]):
                    break
        return list(found.values())

    def _until_reused(self, touches: list[Touch], path: str, moved_at: int) -> list[Touch]:
        """Edits to the old name after a move are a parallel branch's, until a new file takes that name."""
        if moved_at < len(self._rank):
            for index, (commit, change) in enumerate(touches):
                if change.old_path != path and self._rank[commit.id] >= moved_at:
                    return touches[:index]
        return touches

    def _was_vacated(self, touches: list[Touch], path: str, added_at: int) -> bool:
        """A name that another file left starts a new history; a deleted and restored file keeps its own."""
        earlier = [change for commit, change in touches if self._rank[commit.id] < added_at]
        return bool(earlier) and earlier[-1].moved and earlier[-1].old_path == path


def list_changes(
    repository: Repository, commits: Sequence[Commit], suffixes: Sequence[str] = ()
) -> dict[str, list[FileChange]]:
    """What a few commits changed against their first parents, without reading the rest of history."""
    git, options = repository.git, listing_options()
    differ = SuffixDiffer(git, suffixes, *options) if suffixes else Differ(git, *options)
    listed = differ.changes([commit.with_first_parent for commit in commits])
    return {c.id: with_rewritten_moves(own, repository.blobs) for c, own in zip(commits, listed, strict=True)}


class _Plan(NamedTuple):
    graph: CommitGraph
    containment: dict[str, int]
    parts: list[tuple[int, Callable[[], dict[str, str]]]]
    """Runs of commits: how many each has, and a way to get git's listing of their changes."""


class History:
    """Covers the files with these suffixes. git starts on it at once, in the background, until it is closed.

    With `count_lines`, the changes behind the timeline's releases have their added and deleted lines.
    `tips` are commits to include although no branch or tag may reach them.
    """

    def __init__(
        self,
        repository: Repository,
        timeline: Timeline,
        suffixes: Sequence[str],
        *,
        tips: Iterable[str] = (),
        count_lines: bool = False,
        jobs: int | None = None,
    ) -> None:
        self.repository, self.timeline = repository, timeline
        self.suffixes, self._count_lines = tuple(suffixes), count_lines
        self._tips = tips
        self._bits = {release: 1 << index for index, release in enumerate(timeline.all_releases)}
        self._parts: dict[frozenset[str], FileHistory] = {}
        self._merge_differ = Differ(repository.git, "-z")
        self._merge_listings: dict[str, str] = {}
        # git does the work, so threads are enough. The caller's own core joins in when it has to wait.
        self._threads = ThreadPoolExecutor(worker_count(jobs) - 1) if worker_count(jobs) > 1 else None
        self._plan = self._ahead(self._make_plan)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._threads:
            self._threads.shutdown(wait=False, cancel_futures=True)

    @property
    def graph(self) -> CommitGraph:
        return self._plan().graph

    @property
    def containment(self) -> dict[str, int]:
        """For each commit, the bits of the releases that contain it."""
        return self._plan().containment

    def bit(self, release: ReleaseCommit | None) -> int:
        return self._bits[release] if release else 0

    def contains(self, release: ReleaseCommit, commit: str) -> bool:
        return bool(self.containment[commit] & self._bits[release])

    def copies_of(self, commit: str) -> set[str]:
        """A commit and its cherry-picks, or its original and that one's other cherry-picks."""
        return self._copies.get(commit) or {commit}

    def bits_with(self, commits: Iterable[str]) -> int:
        """The bits of the releases that contain any of these commits, or a copy of one."""
        return reduce(
            or_, (self.containment.get(id, 0) for commit in commits for id in self.copies_of(commit)), 0
        )

    @cached_property
    def _copies(self) -> dict[str, set[str]]:
        aliases, first_with = Aliases(), dict[tuple, str]()
        for commit in self.graph.values():
            subject = commit.message.partition("\n")[0]
            originals = [first_with.setdefault((commit.author, commit.authored, subject), commit.id)]
            for original in (*originals, *cherry_picked_from(commit)):
                aliases.join(commit.id, original)
        groups = defaultdict(set)
        for commit_id in self.graph:
            groups[aliases.of(commit_id)].add(commit_id)
        return {id: group for group in groups.values() if len(group) > 1 for id in group}

    @cached_property
    def tip(self) -> str:
        """HEAD, or the newest commit that was known."""
        head = self.repository.location.refs.get("HEAD", "")
        return head if head in self.graph else next(reversed(self.graph))

    @cached_property
    def files(self) -> FileHistory:
        return FileHistory(self.graph, self.changes(self._listings))

    def files_named(self, paths: Iterable[str]) -> FileHistory:
        """The part of `files` that these files, under all their names, are in. It is far quicker to get."""
        names = frozenset(self.all_names_of(paths))
        if names not in self._parts:
            self._parts[names] = FileHistory(self.graph, self.changes(self._listings, names))
        return self._parts[names]

    def all_names_of(self, paths: Iterable[str]) -> set[str]:
        """These files' names without folders, and all that files so called were renamed from or to."""
        file_names = set(map(file_name, paths))
        renamings = {pair for listing in self._listings.values() for pair in renamed_files(listing)}
        aliases = Aliases(renamings)
        wanted = set(map(aliases.of, file_names))
        return file_names | {name for pair in renamings for name in pair if aliases.of(name) in wanted}

    def changes(
        self, commits: Iterable[str], names: Container[str] | None = None
    ) -> dict[str, list[FileChange]]:
        """What each commit changed against its first parent; with `names`, only in files so called."""
        commits = list(commits)
        plain, merges = self._listings, self._merge_listings
        if unlisted := [
            self.graph[id] for id in dict.fromkeys(commits) if id not in plain and id not in merges
        ]:
            merges |= self._list(unlisted, line_counts=False)
        listings = {id: plain[id] if id in plain else merges[id] for id in commits}
        parsed = {id: parse_listing(listing, names) if listing else [] for id, listing in listings.items()}
        return {id: with_rewritten_moves(changes, self.repository.blobs) for id, changes in parsed.items()}

    def records(self, pairs: Sequence[Pair]) -> Iterator[Records]:
        """As `Differ.records`, for commits with their first parents. Only merges need git."""
        plain = self._listings
        listed = self._merge_differ.records([pair for pair in pairs if pair[0] not in plain])
        endings = tuple(map(str.lower, self.suffixes))
        merges = ([record for record in own if record[1].lower().endswith(endings)] for own in listed)
        return (raw_records(plain[commit]) if commit in plain else next(merges) for commit, _ in pairs)

    def missing_behind(self, release: ReleaseCommit) -> list[tuple[str, str]]:
        """The path and id of each missing blob in a release's ancestry, whose lines could not be counted."""
        touches, missing = self.files.touches, self.repository.git.stand_ins
        return [
            (change.path, change.new_blob)
            for commit, change in (touches if missing else ())
            if change.new_blob in missing and self.contains(release, commit.id)
        ]

    def _ahead(self, work: Callable[[], T]) -> Callable[[], T]:
        """A way to get the result of some work, which a thread does in advance if one is free."""
        future: Future[T] | None = None
        with suppress(RuntimeError):  # The history is closed.
            future = self._threads.submit(work) if self._threads else None
        return cache(lambda: work() if future is None or future.cancel() else future.result())

    def _make_plan(self) -> _Plan:
        released = [release.commit for release in self.timeline.all_releases]
        graph = self.timeline.known(self.repository.graph({*self.repository.tips, *self._tips, *released}))
        containment = graph.containment(released)
        counted_bits = (1 << len(self.timeline.releases)) - 1 if self._count_lines else 0
        # Newest first is how packs are laid out.
        plain = [commit for commit in reversed(graph.values()) if len(commit.parents) < 2]
        parts = []
        for counted in (True, False):
            commits = [commit for commit in plain if bool(containment[commit.id] & counted_bits) == counted]
            for start in range(0, len(commits), _COMMITS_PER_PROCESS):
                part = commits[start : start + _COMMITS_PER_PROCESS]
                parts.append((len(part), self._ahead(partial(self._list, part, counted))))
        return _Plan(graph, containment, parts)

    @cached_property
    def _listings(self) -> dict[str, str]:
        """git's listing for each commit that is not a merge."""
        listings: dict[str, str] = {}
        with task("Reading history", sum(count for count, _ in self._plan().parts)) as advance:
            for count, part in reversed(self._plan().parts):
                listings |= part()
                advance(count)
        return listings

    def _list(self, commits: list[Commit], line_counts: bool) -> dict[str, str]:
        git, options = self.repository.git, listing_options(line_counts)
        pairs = [commit.with_first_parent for commit in commits]

        def ask_git(todo: list[tuple[str, str | None]]) -> Iterator[tuple[tuple[str, str | None], str]]:
            return zip(todo, map(decode, SuffixDiffer(git, self.suffixes, *options).diffs(todo)), strict=True)

        def is_whole(listing: str) -> bool:
            return not git.stand_ins or git.stand_ins.isdisjoint(listing.split(" "))

        listed = self.repository.cache.fill(" ".join([*options, *self.suffixes]), pairs, ask_git, is_whole)
        return {commit: listing for (commit, _), listing in listed}
