"""A repository as it was known at one revision."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from labelkit.commands.describing import day
from labelkit.commands.labelling import Scope, choose_releases
from labelkit.fixes.finding import Fixes, fixes_from_issues
from labelkit.history import Commit, CommitGraph, Repository
from labelkit.history.log import Timeline
from labelkit.history.releases import Release, previous_release
from labelkit.mining.study import Study
from labelkit.runtime.errors import InputError
from labelkit.trackers import IssueSet


class Moment:
    """The revision to rank, the last second that counts as known, and the releases made before it."""

    def __init__(self, repository: Repository, rev: str | None, scope: Scope) -> None:
        self.repository = repository
        start = _resolve(repository, rev)
        chosen, others, self.skipped_tags = _releases(repository, scope)
        known = [*chosen, *others]
        graph = repository.graph({start, *(release.commit for release in known)})
        commit = graph[start] if rev or scope.end is None else _last_commit_by(scope.end, graph, start)
        if scope.end is not None and scope.end < commit.committed:
            raise InputError(
                f"--rev {rev} dates from {day(commit.committed)}, after --until. Give a later --until, "
                "or leave --rev out to rank the code of that day."
            )
        self.until = commit.committed if rev and scope.end is None else scope.end

        later = graph.descendants(commit.id) | {commit.id}
        earlier = [one for one in known if one.date <= commit.committed and one.commit not in later]
        self.releases = [release for release in chosen if release in earlier]
        self.other_releases = [release for release in others if release in earlier]
        self.later_releases = [release for release in chosen if release not in earlier]

        name = (rev or "HEAD") if commit.id == start else commit.id[:12]
        self.revision = Release(name, name, commit.id, commit.committed)
        same = next((release for release in known if release.commit == commit.id), None)
        self.previous = previous_release(same, earlier) if same else _nearest(commit.id, earlier, graph)


class _AsOf(Timeline):
    def known(self, whole: CommitGraph) -> CommitGraph:
        graph, revision = super().known(whole), self.releases[-1]
        if self.until != revision.date:
            return graph
        # A rebase gives a whole series one date, so dates alone would let later commits in.
        later = graph.descendants(revision.commit)
        return CommitGraph(commit for id, commit in graph.items() if id not in later)


class RevisionStudy(Study):
    """A study whose last release is the revision to rank."""

    def __init__(
        self, moment: Moment, issues: IssueSet | None, *, with_releases: bool, jobs: int | None
    ) -> None:
        self._moment, self._tracker = moment, issues
        self._earlier = [*moment.releases, *moment.other_releases]
        mined = moment.releases if with_releases else []
        super().__init__(
            moment.repository,
            [*mined, moment.revision],
            issues,
            other_releases=self._earlier[len(mined) :],
            until=moment.until,
            count_lines=True,
            jobs=jobs,
        )

    def previous(self, release: Release) -> Release | None:
        if release == self._moment.revision:
            return self._moment.previous
        return previous_release(release, self._earlier)

    def _timeline(self) -> Timeline:
        return _AsOf(**vars(super()._timeline()))

    @cached_property
    def fixes(self) -> Fixes:
        try:
            return super().fixes
        except InputError:
            if self.until is None or not self._tracker:
                raise
            # The right issues may have had no fix yet. Another project's are refused here too.
            fixes_from_issues(self.repository, self.repository.graph(), self._tracker, None)
            return Fixes([], ())


def _resolve(repository: Repository, rev: str | None) -> str:
    if commit := repository.resolve(["HEAD" if rev is None else rev])[0]:
        return commit
    if rev is None:
        raise InputError(f"HEAD of {repository.name} names no commit. Name a branch or a tag with --rev.")
    raise InputError(f"{repository.name} has no tag, branch or commit `{rev}`. Give --rev one that it has.")


def _releases(repository: Repository, scope: Scope) -> tuple[list[Release], list[Release], dict[str, str]]:
    try:
        return choose_releases(repository, replace(scope, until=None))
    except InputError:
        if scope.names or scope.release or scope.tags is not None or scope.every:
            raise
        return [], [], dict.fromkeys(sorted(repository.tags), "it names no release")


def _last_commit_by(time: int, graph: CommitGraph, tip: str) -> Commit:
    commit = graph[tip]
    while commit.committed > time:
        if not commit.parents:
            raise InputError(f"The first commit dates from {day(commit.committed)}. Give a later --until.")
        commit = graph[commit.parents[0]]
    return commit


def _nearest(commit: str, releases: Sequence[Release], graph: CommitGraph) -> Release | None:
    """The release that shares most history with a commit, since tags often sit on release branches."""
    own_bit = 1 << len(releases)
    containment = graph.containment([*(release.commit for release in releases), commit])
    shared = Counter(bits for bits in containment.values() if bits & own_bit)

    def closeness(index: int) -> tuple[int, int, int]:
        commits = sum(count for bits, count in shared.items() if bits >> index & 1)
        return commits, releases[index].date, index

    return releases[max(range(len(releases)), key=closeness)] if releases else None
