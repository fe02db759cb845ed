"""One repository's history and fixes, read once for every labeller, feature and cause."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from labelkit.history import CommitGraph, FileChange, Repository
from labelkit.history.change_log import ChangeLog
from labelkit.history.changes import file_name
from labelkit.history.file_history import FileHistory
from labelkit.history.releases import Release, previous_release
from labelkit.mining.blobs import MISSING, BlobAnalyser, Job
from labelkit.mining.edits import Edit, describe_edit
from labelkit.mining.fixes import Fixes, fixes_from_issues, fixes_from_messages, refined_by_patches
from labelkit.mining.links import Link, link_by_message
from labelkit.runtime.cache import Cache
from labelkit.runtime.parallel import worker_count
from labelkit.source import SOURCE_SUFFIXES
from labelkit.szz import Szz
from labelkit.trackers import IssueSet


class FixedFile(NamedTuple):
    link: Link
    change: FileChange

    @property
    def path(self) -> str:
        """The file's path just before the fix."""
        return self.change.old_path or self.change.path


class Study:
    def __init__(
        self,
        repository: Repository,
        releases: Sequence[Release],
        issues: IssueSet | None,
        *,
        other_releases: Sequence[Release] = (),
        until: int | None = None,
        suffixes: Sequence[str] = SOURCE_SUFFIXES,
        count_lines: bool = False,
        jobs: int | None = None,
    ) -> None:
        """`other_releases` get no rows, but may be the previous or the next of one that does."""
        self.repository, self.releases, self.until, self.jobs = repository, releases, until, jobs
        self.all_releases = [*releases, *other_releases]
        self.cache = Cache(repository.name)
        self.blobs = BlobAnalyser(repository.blobs, self.cache, jobs)
        self.untraced: dict[str, str] = {}
        """The fixes whose lines could not be traced, with the reason."""
        self._issues, self._count_lines = issues, count_lines
        self._log = ChangeLog(repository, suffixes, self.cache, jobs)
        self._ahead: Future[None] | None = None
        self._file_names: set[str] | None = None
        self._edits: dict[Job, Edit | None] = {}

    @cached_property
    def graph(self) -> CommitGraph:
        whole = self.repository.graph(
            {*self.repository.tips, *(release.commit for release in self.all_releases)}
        )
        if self.until is None:
            return whole
        # A release was known on its date, even if a wrong clock dated one of its ancestors later.
        released = whole.containment([release.commit for release in self.all_releases])
        known = CommitGraph()
        for commit in whole.values():
            if released[commit.id] or (
                commit.committed <= self.until and all(p in known for p in commit.parents)
            ):
                known[commit.id] = commit
        return known

    @cached_property
    def containment(self) -> dict[str, int]:
        """For each commit, bit i is set if `all_releases[i]` contains it."""
        return self.graph.containment([release.commit for release in self.all_releases])

    @cached_property
    def fixes(self) -> Fixes:
        if self._issues:
            found = fixes_from_issues(self.repository, self.graph, self._issues, self.until)
        else:
            found = fixes_from_messages(self._links_by_message(), lambda id: len(self.changes_of(id)))
        # Comparing patches takes longer than all else in a narrowed study, where no bugs are counted.
        return refined_by_patches(found, self.repository) if self._file_names is None else found

    def _links_by_message(self) -> list[Link]:
        self._request_history()
        among = None
        if self._file_names is not None:
            among = self.history.changes.keys() | (self.graph.keys() - self._plain_commits)
        links = link_by_message(self.graph, among)
        self._log.request((link.commit for link in links), line_counts=False)
        return links

    @cached_property
    def szz(self) -> Szz:
        return Szz(self.repository, self.graph, ignore_revs_at=self._latest)

    @cached_property
    def ignore_revs_blob(self) -> str | None:
        return self.repository.blobs_at([(self._latest, ".git-blame-ignore-revs")])[0]

    @cached_property
    def _latest(self) -> str:
        """HEAD, or the newest commit that was known."""
        head = self.repository.location.refs.get("HEAD", "")
        return head if head in self.graph else next(reversed(self.graph))

    @contextmanager
    def reading_ahead(self) -> Iterator[None]:
        """Let git list the history's changes while the caller works on something else."""
        try:
            if worker_count(self.jobs) > 1:
                self._ahead = self._log.in_background(self._request_changes)
            yield
        finally:
            if self._ahead:
                wait([self._ahead])
                self._ahead = None
            self._log.stop()

    def narrow_to(self, paths: Iterable[str]) -> None:
        """Before history and fixes are used: let them cover only these files, under all their names."""
        self._request_history()
        self._file_names = self._log.all_names_of(set(map(file_name, paths)))

    @cached_property
    def history(self) -> FileHistory:
        self._request_history()
        changes = {id: self._log.changes(id, self._file_names) for id in self._plain_commits}
        return FileHistory(self.graph, {id: own for id, own in changes.items() if own})

    def uncounted(self, release: int) -> list[str]:
        """The missing blobs behind a release, whose lines could not be counted. They are noted as skipped."""
        touches, missing = self.history.touches, self.repository.missing_blobs
        jobs = [
            (change.path, change.new_blob)
            for commit, change in (touches if missing else ())
            if change.new_blob in missing and self.containment[commit.id] >> release & 1
        ]
        self.blobs.skipped |= dict.fromkeys(jobs, MISSING)
        return [blob for _, blob in jobs]

    @cached_property
    def previous_bits(self) -> list[int]:
        """For each release, the bit of its previous one in `containment`, or 0."""
        return [1 << self.all_releases.index(one) if one else 0 for one in map(self.previous, self.releases)]

    @cached_property
    def fixed_files(self) -> list[FixedFile]:
        """Each file that a fix changed or deleted, in the order of history."""
        merges = {link.commit.id: link.commit for link in self.fixes.links if len(link.commit.parents) > 1}
        self._request_history()
        self._log.request(merges.values(), line_counts=False)
        changes = {**self.history.changes, **{id: self._log.changes(id, self._file_names) for id in merges}}
        return [
            FixedFile(link, change)
            for link in self.fixes.links
            for change in changes.get(link.commit.id, ())
            if change.old_blob and change.old_blob != change.new_blob
        ]

    @cached_property
    def _plain_commits(self) -> list[str]:
        return [commit.id for commit in self.graph.values() if len(commit.parents) < 2]

    def _is_counted(self, commit: str) -> bool:
        return self._count_lines and bool(self.containment[commit] & (1 << len(self.releases)) - 1)

    def _request_history(self) -> None:
        if self._ahead:
            self._ahead.result()
        else:
            self._request_changes()

    def _request_changes(self) -> None:
        for counted in (True, False):
            self._log.request(
                (self.graph[id] for id in self._plain_commits if self._is_counted(id) == counted), counted
            )

    def previous(self, release: Release) -> Release | None:
        return previous_release(release, self.all_releases)

    def changes_of(self, commit: str) -> list[FileChange]:
        """All the source files that a commit changed. Of merges, only fixes are known."""
        return self._log.changes(commit)

    def edits(self, changes: Iterable[FileChange]) -> dict[FileChange, Edit]:
        """What these changes did to their files' statements. An added or deleted file has no edit."""
        jobs = {c: (c.path, c.old_blob, c.new_blob) for c in changes if c.old_blob and c.new_blob}
        new = [job for job in jobs.values() if job not in self._edits]
        described = self.blobs.analyse(describe_edit, new, "Comparing statements")
        self._edits |= {job: Edit(*described[job]) if job in described else None for job in new}
        return {change: edit for change, job in jobs.items() if (edit := self._edits[job])}


def by_module(
    fixed_files: Iterable[FixedFile], module_of: Callable[[str], str]
) -> dict[str, list[FixedFile]]:
    grouped = defaultdict(list)
    for fixed in fixed_files:
        grouped[module_of(fixed.path)].append(fixed)
    return grouped
