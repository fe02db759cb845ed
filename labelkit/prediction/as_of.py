"""A repository as it was known at one revision."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from labelkit.history import Commit, CommitGraph, Repository
from labelkit.history.log import Timeline
from labelkit.history.releases import ReleaseCommit, previous_release
from labelkit.mining.options import Scope
from labelkit.runtime.errors import InputError
from labelkit.runtime.lengths import day


class Moment:
    """The revision to rank, the last second that counts as known, and the releases made before it."""

    def __init__(self, repository: Repository, rev: str | None, scope: Scope) -> None:
        self.repository = repository
        start = _resolve(repository, rev)
        tagged = _releases(repository, scope)
        chosen, others, known = tagged.releases, tagged.others, tagged.all_releases
        self.skipped_tags = tagged.skipped_tags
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
        self.revision = ReleaseCommit(name, name, commit.id, commit.committed)
        same = next((release for release in known if release.commit == commit.id), None)
        self.previous = previous_release(same, earlier) if same else _nearest(commit.id, earlier, graph)

    def timeline(self, mined: Sequence[ReleaseCommit]) -> Timeline:
        """Of these earlier releases, and last the revision to rank."""
        others = [*(one for one in self.releases if one not in mined), *self.other_releases]
        return _AsOf([*mined, self.revision], others, self.until, self.skipped_tags, self.previous)


@dataclass(frozen=True)
class _AsOf(Timeline):
    before_revision: ReleaseCommit | None = None

    def previous(self, release: ReleaseCommit) -> ReleaseCommit | None:
        revision = self.releases[-1]
        earlier = (other for other in self.all_releases if other is not revision)
        return self.before_revision if release == revision else previous_release(release, earlier)

    def known(self, whole: CommitGraph) -> CommitGraph:
        graph, revision = super().known(whole), self.releases[-1]
        if self.until != revision.date:
            return graph
        # A rebase gives a whole series one date, so dates alone would let later commits in.
        later = graph.descendants(revision.commit)
        return CommitGraph(commit for id, commit in graph.items() if id not in later)


def _resolve(repository: Repository, rev: str | None) -> str:
    if commit := repository.resolve(["HEAD" if rev is None else rev])[0]:
        return commit
    if rev is None:
        raise InputError(f"HEAD of {repository.name} names no commit. Name a branch or a tag with --rev.")
    raise InputError(f"{repository.name} has no tag, branch or commit `{rev}`. Give --rev one that it has.")


def _releases(repository: Repository, scope: Scope) -> Timeline:
    try:
        return replace(scope, until=None).timeline(repository)
    except InputError:
        if scope.names or scope.release or scope.tags is not None or scope.every:
            raise
        return Timeline([], skipped_tags=dict.fromkeys(sorted(repository.tags), "it names no release"))


def _last_commit_by(time: int, graph: CommitGraph, tip: str) -> Commit:
    commit = graph[tip]
    while commit.committed > time:
        if not commit.parents:
            raise InputError(f"The first commit dates from {day(commit.committed)}. Give a later --until.")
        commit = graph[commit.parents[0]]
    return commit


def _nearest(commit: str, releases: Sequence[ReleaseCommit], graph: CommitGraph) -> ReleaseCommit | None:
    """The release that shares most history with a commit, since tags often sit on release branches."""
    own_bit = 1 << len(releases)
    containment = graph.containment([*(release.commit for release in releases), commit])
    shared = Counter(bits for bits in containment.values() if bits & own_bit)

    def closeness(index: int) -> tuple[int, int, int]:
        commits = sum(count for bits, count in shared.items() if bits >> index & 1)
        return commits, releases[index].date, index

    return releases[max(range(len(releases)), key=closeness)] if releases else None
