"""Label a repository in one way or several, and audit the labels: what `mine` and a bare `scan` do."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import combinations, groupby
from operator import attrgetter
from typing import NamedTuple

from cpdp.confusion import mcc
from labelkit.audit.causes import explain_groups
from labelkit.audit.findings import Background, Findings, commits_in, describe_audit, describe_background
from labelkit.audit.locating import source_lines
from labelkit.audit.rating.corrections import NO_CORRECTIONS, Corrections, correct_releases
from labelkit.audit.rating.ratings import Rating
from labelkit.audit.tsili import Found, Row, find_inconsistencies
from labelkit.datasets import Dataset
from labelkit.datasets.tables import Table
from labelkit.fixes.finding import FixSources
from labelkit.history import Repository
from labelkit.history.aliases import unit_name
from labelkit.history.releases import ReleaseCommit, refuse_shared_commits
from labelkit.mining.coverage import WEAKER_EVIDENCE, Coverage
from labelkit.mining.evidence import bug_table
from labelkit.mining.foresight import Needs
from labelkit.mining.labels import Labeller, Labels, NotApplicable
from labelkit.mining.levels import LEVELS, WHOLE_NUMBERS, FileLevel, MethodLevel
from labelkit.mining.maturity import Maturity
from labelkit.mining.options import Options
from labelkit.mining.project import Project, read_project
from labelkit.mining.units import Source, Unit
from labelkit.runtime.errors import InputError, some_of
from labelkit.runtime.versions import version_key


@dataclass(frozen=True)
class Labelled:
    """One labeller's labels, audited. The lists have an item for each release."""

    labels: Labels
    rows: list[list[Row]]
    verdicts: list[list[str]]
    findings: Findings
    maturity: Maturity

    @property
    def bug_count(self) -> int:
        """How many bugs are behind a label."""
        return len({label.fix.bug for labels in self.labels.buggy.values() for label in labels})


class Agreement(NamedTuple):
    first: str
    second: str
    both_buggy: int
    first_only: int
    second_only: int
    mcc: float | None


@dataclass(frozen=True)
class Labelling:
    level: FileLevel
    options: Options
    sources: FixSources
    runs: dict[str, Labelled]
    """By labeller. All have the same rows."""
    not_applicable: dict[str, str]
    undecided: dict[Unit, str]
    corrections: Corrections

    @property
    def project(self) -> Project:
        return self.level.project

    @property
    def first(self) -> Labelled:
        return next(iter(self.runs.values()))

    def coverage(self) -> Coverage:
        """Ask for it last, when all that could not be read is known."""
        coverage = Coverage.of(self.project, self.sources, self.undecided)
        notes = coverage.notes + [WEAKER_EVIDENCE] * (not any(self.sources))
        if not self.project.fixes.links and not self.sources.listed:
            notes.append(f"No commit looks like a fix, so every {self.level.noun} is labelled clean.")
        if young := [release["release"] for release in self.first.findings.releases if release["young"]]:
            notes.append(
                f"These releases are too young to have revealed their bugs, and look cleaner than they are: "
                f"{some_of(young)}. That is because {self.first.maturity.reason}."
            )
        counts = coverage.fix_counts | {"labelled_bugs": self.first.bug_count}
        if isinstance(self.level, MethodLevel):
            outside = len(self.level.functions.in_files) - self.first.bug_count
            counts["bugs_outside_functions"] = outside
            notes += [
                f"Bugs that lie outside every release's functions, as in a field or a missing method, and so "
                f"are behind no label: {outside:,}. --level file has them."
            ] * (outside > 0)
        return replace(coverage, notes=notes, fix_counts=counts)

    def background(self, bugs: Table) -> Background:
        modules = self.project.modules
        fixes = {
            unit.path: files
            for module, files in self.project.fixed_files_by_module.items()
            for unit in modules.versions[module]
        }
        units = {(row.module, row.function) for rows in self.first.rows for row in rows}
        names = {unit_name(*unit): self.level.name_of(*unit) for unit in units}
        findings = [run.findings for run in self.runs.values()]
        return describe_background(self.project, findings, fixes, names, commits_in(bugs))

    def dataset(self) -> Dataset:
        project, run, scope = self.project, self.first, self.options.scope
        tables = zip((release.name for release in project.releases), self._tables(), strict=True)
        types = dict.fromkeys(WHOLE_NUMBERS, int)
        dataset = Dataset.of_tables(project.history.repository.name, tables, self.options.rows.format, types)
        given = set(map(version_key, scope.release or ()))
        young = {release.name for release in project.releases if run.maturity.is_young(release)}
        # With --releases, each release is one that the user named.
        unasked = set() if scope.names else {name for name in young if version_key(name) not in given}
        audited = [
            replace(
                release.with_verdicts(verdicts, [row.found and row.found.hash for row in rows]),
                young=release.name in young,
                set_aside=release.name in unasked and not scope.keep_young,
            )
            for release, verdicts, rows in zip(dataset.releases, run.verdicts, run.rows, strict=True)
        ]
        # Tags alone would not lead a later audit to these.
        pinned = [
            one for one in project.releases if scope.tags or scope.every or version_key(one.name) in given
        ]
        return replace(dataset, releases=audited, commits={one.name: one.commit for one in pinned})

    def _tables(self) -> Iterator[Table]:
        level, modules, with_code = self.level, self.project.modules, self.options.rows.with_code
        columns = (*level.place, *level.features, "bug", *["code"] * with_code)

        @cache
        def cells(path: str, blob: str, source: Source) -> dict[str, tuple[int, tuple, tuple]]:
            """For each row of a file: its place among them, and its cells before and after the features."""
            lines = self._lines(blob) if with_code else []
            return {
                name: (
                    index,
                    (path, name, span.start + 1, span.stop) if name else (path,),
                    ("".join(lines[span]),) * with_code,
                )
                for index, (name, _, span) in enumerate(level.parts(source))
            }

        for rows, features, sources, blobs in zip(
            self.first.rows, level.measured(), modules.rows, modules.blobs, strict=True
        ):
            table = []
            for path, own in groupby(rows, attrgetter("module")):
                of_file, values = cells(path, blobs[path], sources[path]), features[path]
                for row in own:
                    index, place, code = of_file[row.function]
                    table.append((*place, *values[index], row.label, *code))
            yield Table(columns, table)

    def _lines(self, blob: str) -> list[str]:
        content = self.project.history.repository.blobs.contents([blob])[blob]
        return source_lines(content)

    def fix_table(self) -> Table:
        return self.project.fixes.table

    def bug_table(self) -> Table:
        return bug_table(self.project, self.first.labels)

    def compared_bug_table(self) -> Table:
        """For every labeller. Finding the introducers of `content`'s bugs is left to `mine`."""
        tables = {name: bug_table(self.project, run.labels, traced=False) for name, run in self.runs.items()}
        rows = [(*row, name) for name, table in tables.items() for row in table.rows]
        return Table((*next(iter(tables.values())).columns, "labeller"), rows)

    def label_table(self) -> Table:
        columns = ([row.label for rows in run.rows for row in rows] for run in self.runs.values())
        rows = [
            (release, row.module, *labels)
            for (release, row), *labels in zip(self._rows, *columns, strict=True)
        ]
        return Table(("release", "module", *self.runs), rows)

    def code_table(self) -> Table:
        rows = [(release, row.module, row.found and row.found.hash) for release, row in self._rows]
        return Table(("release", "module", "hash"), rows)

    def agreement(self) -> list[Agreement]:
        buggy = {name: run.labels.buggy.keys() - self.undecided.keys() for name, run in self.runs.items()}
        pairs = []
        for first, second in combinations(buggy, 2):
            one, other = buggy[first], buggy[second]
            counts = len(one & other), len(one - other), len(other - one)
            score = mcc(*counts, len(self._rows) - sum(counts))
            pairs.append(Agreement(first, second, *counts, score and round(score, 4)))
        return pairs

    @cached_property
    def _rows(self) -> list[tuple[str, Row]]:
        return [(self.project.releases[row.release].name, row) for rows in self.first.rows for row in rows]


def label_repository(
    repository: Repository,
    options: Options,
    labellers: Mapping[str, Labeller],
    *,
    features: bool,
    follow_moves: bool = True,
    ratings: Sequence[Rating] = (),
    jobs: int | None,
) -> Labelling:
    """Of several labellers, those that do not apply are left out. Without `features`, it is an audit."""
    repository.require_history()
    scope, timeline = options.scope, options.scope.timeline(repository)
    if not features:
        refuse_shared_commits(timeline.releases, scope.release or ())
    sources = options.fix_sources(repository)
    kind, by_content = options.rows.level, "content" in labellers
    needs = Needs(faults=by_content, introducers=(by_content and features) or "szz" in labellers)
    project = read_project(
        repository,
        timeline,
        sources,
        scope.files,
        options.rules,
        features=features,
        jobs=jobs,
        level=kind,
        needs=needs,
    )
    level = LEVELS[kind](project)
    if not any(level.parts(source) for rows in project.modules.rows for source in rows.values()):
        raise InputError(
            f"The releases of {repository.name} have no function in product code. Give --level file."
        )
    said, not_applicable = {}, {}
    for name, labeller in labellers.items():
        try:
            said[name] = level.label(labeller)
        except NotApplicable as error:
            if len(labellers) == 1:
                raise
            not_applicable[name] = error.reason
    corrections = NO_CORRECTIONS
    if ratings:
        [(name, labeller)] = labellers.items()
        level, said[name], corrections = correct_releases(level, labeller, said[name], ratings, kind)
    undecided = {unit: reason for labels in said.values() for unit, reason in labels.undecided.items()}
    runs: dict[str, Labelled] = {}
    for name, labels in said.items():
        groups = sum(len(run.findings.groups) for run in runs.values())
        runs[name] = _audited(level, name, labels, undecided, follow_moves, first_group=groups + 1)
    return Labelling(level, options, sources, runs, not_applicable, undecided, corrections)


def _audited(
    level: FileLevel,
    name: str,
    labels: Labels,
    left_out: Mapping[Unit, str],
    follow_moves: bool,
    first_group: int,
) -> Labelled:
    project, modules = level.project, level.project.modules
    rows = list(_rows(level, labels, left_out))
    audit = find_inconsistencies(rows, level.names(), follow_moves)
    explain_groups(audit, project, modules.blobs, name, mined=True)
    findings = describe_audit(audit, rows, project.releases, name, first_group)
    maturity = Maturity.of(project, labels)
    for facts, release in zip(findings.releases, project.releases, strict=True):
        facts["young"] = maturity.is_young(release)
    return Labelled(labels, rows, audit.verdicts, findings, maturity)


def _rows(level: FileLevel, labels: Labels, left_out: Mapping[Unit, str]) -> Iterator[list[Row]]:
    project = level.project
    counts: dict[ReleaseCommit, dict[tuple[str, str], int | None]] = defaultdict(dict)
    for unit in [*labels.buggy, *left_out]:
        counts[unit.revision][unit.path, unit.function] = None if unit in left_out else labels.bug_count(unit)

    @cache
    def found_in(path: str, blob: str, source: Source) -> list[Found]:
        return [Found(path, blob, hash, None, function) for function, hash, _ in level.parts(source)]

    for index, (release, own, blobs) in enumerate(
        zip(project.releases, project.modules.rows, project.modules.blobs, strict=True)
    ):
        count_of = counts[release].get
        yield [
            Row(index, path, count, found, found.function)
            for path, source in own.items()
            for found in found_in(path, blobs[path], source)
            if (count := count_of((path, found.function), 0)) is not None
        ]
