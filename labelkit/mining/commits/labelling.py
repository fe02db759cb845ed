"""Which commits get rows, and which of them SZZ blames for a fault."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from labelkit.fixes import Fix, FixedFile
from labelkit.fixes.finding import FixSources, find_fixes
from labelkit.fixes.screening import merged_commits
from labelkit.history import Commit, Repository
from labelkit.history.aliases import Aliases
from labelkit.history.log import History, Timeline
from labelkit.history.releases import ReleaseCommit
from labelkit.mining.commits.features import Measured, Measurer
from labelkit.mining.labels import Label, Labels
from labelkit.mining.maturity import Maturity
from labelkit.mining.options import Options, Rules, Scope
from labelkit.mining.project import Past
from labelkit.mining.units import Unit
from labelkit.runtime.errors import InputError
from labelkit.runtime.lengths import day
from labelkit.source import SOURCE_SUFFIXES
from labelkit.source.analysis import Analyser
from labelkit.source.selection import FileFilter


class Blame(NamedTuple):
    """A commit, or a copy of it, brought in the bug of a fix."""

    fix: Fix
    named: str
    """The copy that SZZ named."""
    probability: float
    paths: list[str]
    """Where the fix found the fault."""


@dataclass(frozen=True, eq=False)
class CommitProject(Past):
    """The past, and the commits to label."""

    measurer: Measurer
    candidates: list[Commit]
    """The commits that get a row if they change product code, the oldest first."""
    cleared: Container[tuple[str, str]] = ()
    """Each commit that raters found not to have brought in the bug of a fix, with that fix."""

    @cached_property
    def measured(self) -> dict[str, Measured]:
        """The candidates, and the merges that are fixes."""
        commits = {commit.id: commit for commit in (*self.candidates, *(f.commit for f in self.fixes.links))}
        return self.measurer.measure([self.history.graph[id] for id in commits])

    @cached_property
    def rows(self) -> list[Commit]:
        return [commit for commit in self.candidates if self.measured[commit.id].features]

    @cached_property
    def fixed_files(self) -> list[FixedFile]:
        return [
            file for file in self.fixes.files if file.change.path in self.measured[file.fix.commit.id].paths
        ]

    @cached_property
    def faulty_files(self) -> list[FixedFile]:
        return list(self.faults.of(self.fixed_files))

    @cached_property
    def causes(self) -> list[Blame]:
        paths = defaultdict(list)
        for file in self.faulty_files:
            paths[file.fix].append(file.path)
        named = self.origins.causes(self.faulty_files)
        return [Blame(fix, id, chance, own) for fix, own in paths.items() for id, chance in named[fix]]

    @cached_property
    def blames(self) -> dict[str, list[Blame]]:
        """By buggy row, the earliest fix first. Copies of a commit share theirs."""
        copies, first_with = Aliases(), dict[bytes, str]()
        for id in self.history.graph:
            copies.join(id, min(self.history.copies_of(id)))
            if id in self.measured and (digest := self.measured[id].digest):
                copies.join(id, first_with.setdefault(digest, id))
        shared = defaultdict(list)
        for blame in sorted(self.causes, key=lambda blame: blame.fix.commit.committed):
            shared[copies.of(blame.named)].append(blame)
        blamed = ((row.id, shared.get(copies.of(row.id), ())) for row in self.rows)
        kept = {id: [one for one in own if (id, one.fix.commit.id) not in self.cleared] for id, own in blamed}
        return {id: own for id, own in kept.items() if own}

    @cached_property
    def maturity(self) -> Maturity:
        units = {id: Unit(as_revision(self.history.graph[id])) for id in self.blames}
        buggy = {units[id]: [Label(units[id], one.fix) for one in own] for id, own in self.blames.items()}
        return Maturity.of(self, Labels(buggy, {}))

    def is_young(self, commit: Commit) -> bool:
        return self.maturity.is_young(as_revision(commit))

    def idle_fixes(self) -> dict[str, str]:
        """The fixes of the bugs that are behind no label, each with the reason."""
        labelled = {blame.fix.bug for own in self.blames.values() for blame in own}
        reasons = dict.fromkeys(self.fixes.links, "it mends no fault in product code")
        reasons |= {file.fix: "no commit is likely enough to be its cause" for file in self.faulty_files}
        reasons |= {blame.fix: f"its cause, {blame.named[:10]}, has no row" for blame in self.causes}
        return {fix.commit.id: reason for fix, reason in reasons.items() if fix.bug not in labelled}

    def unread_fixes(self) -> dict[str, str]:
        """The fixes of which it cannot be told, in whole or in part, what they mended."""
        return {
            file.fix.commit.id: why for file in self.fixed_files if (why := self.faults.why_unknown(file))
        }


def as_revision(commit: Commit) -> ReleaseCommit:
    return ReleaseCommit(commit.id, commit.id, commit.id, commit.committed)


def check_commit_options(options: Options, labeller: str) -> None:
    if options.rows.level == "commit":
        other = [] if labeller in ("content", "szz") else [f"--labeller {labeller}"]
        refuse_release_options(options, "--level commit", also=other)


def refuse_release_options(options: Options, task: str, *, also: Sequence[str] = ()) -> None:
    """`also` names further options that the user gave in vain."""
    given, usual = options.scope.options | options.rules.options, Scope().options | Rules().options
    names = ("releases", "release", "tags", "every", "window", "affected")
    if idle := [*(f"--{name}" for name in names if given[name] != usual[name]), *also]:
        raise InputError(f"{idle[0]} has no meaning for {task}. Leave it out.")


def timeline_until(repository: Repository, end: int | None) -> Timeline:
    """Releases get no rows here, but tell which branches count, and how old a reported bug is."""
    releases = Scope().finder(repository).discover()[0]
    return Timeline([], [release for release in releases if end is None or release.date <= end], end)


def read_commit_project(
    repository: Repository,
    timeline: Timeline,
    sources: FixSources,
    files: FileFilter,
    *,
    jobs: int | None,
    newcomer: Commit | None = None,
) -> CommitProject:
    """A `newcomer` is a commit to measure that is not in the history. With one, no fix need be known."""
    analyser = Analyser(repository.blobs.read, repository.cache, jobs, with_tests=files.include_tests)
    with History(repository, timeline, SOURCE_SUFFIXES, tips=sources.commits, jobs=jobs) as history:
        if not history.graph:
            by_then = "" if timeline.until is None else f" by {day(timeline.until)}. Give a later --until"
            raise InputError(f"{repository.name} has no commit{by_then}.")
        fixes = find_fixes(history, sources.link(history, may_be_early=bool(newcomer)))
        # No fix counts on an abandoned branch, so its commits would all pass for clean.
        merged = merged_commits(history)
        plain = [commit for id, commit in history.graph.items() if id in merged and len(commit.parents) < 2]
        plain.sort(key=lambda commit: history.graph.recency(commit.id))
        return CommitProject(
            history, fixes, analyser, Rules(), Measurer(history, files, [newcomer] if newcomer else []), plain
        )
