"""Which releases and branch tips hold the bug that a fix mends. It reads only the files of that fix."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple

from labelkit.fixes import Fix, FixedFile, fixed_files
from labelkit.fixes.edits import Edits
from labelkit.fixes.finding import Fixes
from labelkit.fixes.matching import Matcher
from labelkit.fixes.messages import subject_of
from labelkit.history import Repository
from labelkit.history.changes import file_name
from labelkit.history.commits import read_commits
from labelkit.history.log import History, Timeline, list_changes
from labelkit.history.releases import ReleaseCommit
from labelkit.mining.evidence import where
from labelkit.mining.faults import Faults
from labelkit.mining.following import follow
from labelkit.mining.matches import find_matches
from labelkit.mining.options import Rules, Scope
from labelkit.mining.project import Past
from labelkit.mining.units import Source, Unit, read_any_source
from labelkit.runtime.errors import InputError
from labelkit.source import SOURCE_SUFFIXES, path_kind
from labelkit.source.analysis import Analyser
from labelkit.source.outline import Outline

State = Literal["affected", "fixed", "not-introduced"]


class Verdict(NamedTuple):
    """A row of `affected.csv`. An affected revision has one for each faulty file."""

    fix: str
    revision: str
    state: State
    module: str | None = None
    lines: str | None = None
    confidence: float | None = None


@dataclass(frozen=True)
class Reach:
    """How far one fix's bug reaches."""

    fix: str
    subject: str
    releases: list[Verdict]
    branches: list[Verdict]
    undecided: dict[str, str]
    """The revisions of which it cannot be told, with the reason."""

    def ranges(self) -> list[tuple[State, list[Verdict]]]:
        """The releases in runs of one state, in order of version."""
        return [(state, list(run)) for state, run in groupby(self.releases, lambda verdict: verdict.state)]


@dataclass(frozen=True, eq=False)
class _PastOfFiles(Past):
    """Its history covers a few files, so it lists a fix's other changes itself."""

    known_faults: Faults

    @property
    def faults(self) -> Faults:
        return self.known_faults


def find_reach(
    repository: Repository, revisions: Sequence[str], scope: Scope, jobs: int | None
) -> tuple[list[Reach], Timeline]:
    repository.require_history()
    ids = repository.resolve(revisions)
    if None in ids:
        raise InputError(
            f"`{revisions[ids.index(None)]}` names no single commit in {repository.name}. Check it, give "
            "more of its id, or fetch the branch that holds it."
        )
    tagged = scope.timeline(repository, may_be_empty=True)
    tips = _branch_tips(repository)
    timeline = Timeline([*tagged.releases, *tips], tagged.others)
    commits = {one.id: one for one in read_commits(repository.git, set(filter(None, ids)), "--no-walk")}
    changes = list_changes(repository, list(commits.values()), SOURCE_SUFFIXES)
    analyser = Analyser(repository.blobs.read, repository.cache, jobs, with_tests=scope.include_tests)
    faults = Faults(Edits(analyser), lambda _: changes, None, repository.cache)
    reaches = []
    for commit in (commits[id] for id in dict.fromkeys(filter(None, ids))):
        fix = Fix.of(commit)
        files = [
            file
            for file in fixed_files(fix, changes[commit.id])
            if file.path.startswith(repository.location.folder)
            and (scope.include_tests or path_kind(file.path) != "test")
        ]
        reaches.append(_reach(repository, fix, files, faults, analyser, timeline, len(tips)))
    return reaches, tagged


def _branch_tips(repository: Repository) -> list[ReleaseCommit]:
    """A remote branch counts unless it is just a local one's twin."""
    refs = repository.location.refs
    tips = {
        name.removeprefix("refs/heads/"): id for name, id in refs.items() if name.startswith("refs/heads/")
    }
    for name, id in refs.items():
        remote = name.removeprefix("refs/remotes/")
        if remote != name and not remote.endswith("/HEAD") and tips.get(remote.partition("/")[2]) != id:
            tips[remote] = id
    tips = tips or {name: refs[name] for name in ["HEAD"] if name in refs}
    dates = {one.id: one.committed for one in read_commits(repository.git, set(tips.values()), "--no-walk")}
    return [
        ReleaseCommit(name, f"branch {name}", id, dates[id])
        for name, id in sorted(tips.items())
        if id in dates
    ]


def _reach(
    repository: Repository,
    fix: Fix,
    files: list[FixedFile],
    faults: Faults,
    analyser: Analyser,
    timeline: Timeline,
    tips: int,
) -> Reach:
    found = faults.of(files)
    if not found:
        unknown = next(filter(None, map(faults.why_unknown, files)), None)
        raise InputError(
            f"{fix.commit.id[:8]} cannot be analysed: {unknown}"
            if unknown
            else f"{fix.commit.id[:8]} mends no statement of product code: it changes only comments, names, "
            "layout, tests or other files, or adds new ones. Give the commit that makes the fix."
        )
    revisions = timeline.releases
    blobs, aliases = follow(repository, list(found), faults, revisions)
    read = analyser.analyse(
        read_any_source, {(unit.path, blob) for unit, blob in blobs.items()}, "Reading source"
    )
    versions: dict[str, dict[Unit, Source]] = {}
    undecided = {}
    for unit, blob in blobs.items():
        if facts := read.get((unit.path, blob)):
            versions.setdefault(aliases.of(unit.path), {})[unit] = Source(*facts)
        else:
            undecided[unit.revision] = f"{unit.path} cannot be read: {analyser.skipped[unit.path, blob]}"

    # With one job, history is listed only if a rollback has to be looked for.
    names = sorted({file_name(unit.path) for unit in blobs} | {file_name(file.path) for file in found})
    history = History(repository, timeline, names, tips=[fix.commit.id], jobs=1)
    past = _PastOfFiles(history, Fixes([fix], None), analyser, Rules(), faults)
    matches = find_matches(past, list(found), versions, aliases.of)
    if reason := next(iter(matches.undecided.values()), None):
        raise InputError(f"{fix.commit.id[:8]} cannot be analysed: {reason}")
    matchers = {file: Matcher(fault, faults.before(file), {}) for file, fault in found.items()}
    sources = {unit: source for own in versions.values() for unit, source in own.items()}
    with_fix = history.bits_with([fix.commit.id])

    def verdicts(revision: ReleaseCommit) -> Iterable[Verdict]:
        held = {
            unit: match
            for own in matches.found.values()
            for unit, match in own.items()
            if unit.revision == revision
        }
        for unit, match in sorted(held.items(), key=lambda item: item[0].path):
            lines = where(match, Outline(sources[unit].outline))[0]
            yield Verdict(
                fix.commit.id, revision.name, "affected", unit.path, lines, round(match.confidence, 2)
            )
        if not held and revision not in undecided:
            is_fixed = history.bit(revision) & with_fix or any(
                matcher.is_fixed_in(Outline(source.outline))
                for file, matcher in matchers.items()
                for unit, source in versions.get(aliases.of(file.path), {}).items()
                if unit.revision == revision and revision.date >= fix.commit.authored
            )
            yield Verdict(fix.commit.id, revision.name, "fixed" if is_fixed else "not-introduced")

    split = len(revisions) - tips
    releases, branches = (
        [v for one in part for v in verdicts(one)] for part in (revisions[:split], revisions[split:])
    )
    judged = {verdict.revision for verdict in (*releases, *branches)}
    unjudged = {revision.name: why for revision, why in undecided.items() if revision.name not in judged}
    return Reach(fix.commit.id, subject_of(fix.commit.message), releases, branches, unjudged)
