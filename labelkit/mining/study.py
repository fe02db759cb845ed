"""One repository's history and fixes, read once for every labeller, feature and cause."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from labelkit.fixes import Fix, FixedFile, fixed_files
from labelkit.fixes.finding import Fixes, fixes_from_issues, fixes_from_messages, refined_by_patches
from labelkit.fixes.links import link_by_message
from labelkit.history import CommitGraph, FileChange, Repository
from labelkit.history.log import FileHistory, History, Timeline
from labelkit.history.releases import Release, previous_release
from labelkit.mining.edits import Edit, describe_edit
from labelkit.source import SOURCE_SUFFIXES
from labelkit.source.analysis import MISSING, Analyser, Job
from labelkit.szz.engine import Szz
from labelkit.trackers import IssueSet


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
        self.cache = repository.cache
        self.blobs = Analyser(repository.blobs.read, self.cache, jobs)
        self.untraced: dict[str, str] = {}
        """The fixes whose lines could not be traced, with the reason."""
        self._issues, self._count_lines = issues, count_lines
        self._log = History(repository, self._timeline(), suffixes, count_lines=count_lines, jobs=jobs)
        self._file_names: set[str] | None = None
        self._edits: dict[Job, Edit | None] = {}

    def _timeline(self) -> Timeline:
        return Timeline(self.releases, self.all_releases[len(self.releases) :], self.until)

    @property
    def graph(self) -> CommitGraph:
        return self._log.graph

    @property
    def containment(self) -> dict[str, int]:
        return self._log.containment

    @cached_property
    def fixes(self) -> Fixes:
        if self._issues:
            found = fixes_from_issues(self.repository, self.graph, self._issues, self.until)
        else:
            found = fixes_from_messages(self._links_by_message(), lambda id: len(self.changes_of(id)))
        # Comparing patches takes longer than all else in a narrowed study, where no bugs are counted.
        return refined_by_patches(found, self.repository) if self._file_names is None else found

    def _links_by_message(self) -> list[Fix]:
        among = None
        if self._file_names is not None:
            among = self.history.changes.keys() | (self.graph.keys() - self._plain_commits)
        links = link_by_message(self.graph, among)
        self._log.changes(link.commit.id for link in links if len(link.commit.parents) > 1)
        return links

    @cached_property
    def szz(self) -> Szz:
        return Szz(self.repository, self.graph, ignore_revs_at=self._latest, jobs=self.jobs)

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
        with self._log:
            yield

    def narrow_to(self, paths: Iterable[str]) -> None:
        """Before history and fixes are used: let them cover only these files, under all their names."""
        self._file_names = self._log.all_names_of(paths)

    @cached_property
    def history(self) -> FileHistory:
        return self._log.files if self._file_names is None else self._log.files_named(self._file_names)

    def uncounted(self, release: int) -> list[str]:
        """The missing blobs behind a release, whose lines could not be counted. They are noted as skipped."""
        jobs = self._log.missing_behind(self.releases[release])
        self.blobs.skipped |= dict.fromkeys(jobs, MISSING)
        return [blob for _, blob in jobs]

    @cached_property
    def previous_bits(self) -> list[int]:
        """For each release, the bit of its previous one in `containment`, or 0."""
        return [1 << self.all_releases.index(one) if one else 0 for one in map(self.previous, self.releases)]

    @cached_property
    def fixed_files(self) -> list[FixedFile]:
        """Each file that a fix changed or deleted, in the order of history."""
        changes = self._log.changes((fix.commit.id for fix in self.fixes.links), self._file_names)
        return [file for fix in self.fixes.links for file in fixed_files(fix, changes[fix.commit.id])]

    @cached_property
    def _plain_commits(self) -> list[str]:
        return [commit.id for commit in self.graph.values() if len(commit.parents) < 2]

    def previous(self, release: Release) -> Release | None:
        return previous_release(release, self.all_releases)

    def changes_of(self, commit: str) -> list[FileChange]:
        """All the source files that a commit changed. Of merges, only fixes are known."""
        return self._log.changes([commit])[commit]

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
