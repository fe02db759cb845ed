"""A mined data set with a row per commit."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from labelkit.audit.findings import Background, commits_in, describe_background, evidence_json
from labelkit.audit.proofs import Proof, by_file, proofs_in
from labelkit.audit.rating.corrections import NO_CORRECTIONS, correct_commits
from labelkit.audit.rating.ratings import Rating
from labelkit.datasets import Dataset
from labelkit.datasets.layout import EVIDENCE_FILE
from labelkit.datasets.tables import Table
from labelkit.history import Repository
from labelkit.mining.commits.features import FEATURES
from labelkit.mining.commits.labelling import CommitProject, read_commit_project, timeline_until
from labelkit.mining.commits.tables import (
    bug_table,
    commit_counts,
    commit_coverage,
    commit_dataset,
    require_rows,
)
from labelkit.mining.options import Options
from labelkit.results.charts import SKY, VERMILION, Chart, Columns
from labelkit.results.mined import Mined
from labelkit.runtime.lengths import day


@dataclass(kw_only=True, repr=False)
class CommitsResult(Mined):
    options: dict[str, Any]
    dataset: Dataset
    commit_counts: dict[str, int]
    years: Table
    background: Background

    @classmethod
    def of(
        cls, repository: Repository, chosen: Options, jobs: int | None, ratings: Sequence[Rating]
    ) -> "CommitsResult":
        repository.require_history()
        scope, sources = chosen.scope, chosen.fix_sources(repository)
        project = read_commit_project(
            repository, timeline_until(repository, scope.end), sources, scope.files, jobs=jobs
        )
        require_rows(project)
        project, corrections = correct_commits(project, ratings) if ratings else (project, NO_CORRECTIONS)
        dataset = commit_dataset(project, chosen.rows, keep_young=scope.keep_young)
        coverage = commit_coverage(project, sources, scope.files)
        bugs = bug_table(project)
        described = commits_in(bugs).union(commit.id for commit in project.rows)
        no_labels = ["No fix blames any commit, so every one is labelled clean."] * (not project.blames)
        return cls(
            project=dataset.name,
            options={
                name: value for name, value in chosen.options.items() if name not in chosen.rules.options
            },
            dataset=dataset,
            fix_table=project.fixes.table,
            bug_table=bugs,
            background=describe_background(project, (), {}, {}, described),
            saved_issues=sources.issues.dump() if sources.issues else None,
            coverage=coverage,
            maturity=project.maturity,
            commit_counts=commit_counts(project),
            years=_by_year(project),
            corrections=corrections,
            warnings=coverage.notes + no_labels + corrections.notes,
        )

    @property
    def proofs(self) -> Iterator[Proof]:
        """All that has code to show."""
        return (one for proof in proofs_in(self.bug_table) for one in by_file(proof))

    @property
    def counts(self) -> dict[str, Any]:
        rows, buggy, young = (sum(year[column] for year in self.years.rows) for column in (1, 2, 3))
        return self.coverage.fix_counts | {"rows": rows, "buggy": buggy, "young_rows": young}

    @property
    def headline(self) -> str:
        counts = self.counts
        aside = any(part.set_aside for part in self.dataset.releases)
        place = "are in young/, not in data/" if aside else "look cleaner than they are"
        wait = f"the median bug is fixed after {self.maturity.days_to_fix or 0:,} days"
        return (
            f"{counts['buggy']:,} of {counts['rows']:,} commits to product code brought in a bug, by SZZ. "
            f"{self.coverage.sentence}{self.corrections.sentence}"
        ) + f" The last {counts['young_rows']:,} {place}: {wait}." * bool(counts["young_rows"])

    def overview(self) -> list[Table]:
        return [self.years]

    def charts(self) -> list[Chart]:
        years, commits, buggy, _ = zip(*self.years.rows, strict=True)
        series = {"buggy": buggy, "clean": [n - bad for n, bad in zip(commits, buggy, strict=True)]}
        figure = Columns(years, series, "Commits", colours=(VERMILION, SKY), across="Year")
        return [Chart("Commits by year", "Recent commits have had less time to reveal their bugs.", figure)]

    def own_summary(self) -> dict[str, Any]:
        coverage = self.coverage
        return {
            "options": self.options,
            "counts": self.counts | {"commits": self.commit_counts, "files": coverage.file_kinds},
            "fixes_from": coverage.fixes_from,
            "tracker": coverage.tracker,
            "median_days_to_fix": self.maturity.days_to_fix,
            "watched_until": day(self.maturity.watched_until),
            **self.corrections.summary,
            "features": list(FEATURES),
            "columns": self.dataset.columns,
            "skipped": {
                "paths": coverage.skipped_paths,
                "fixes": coverage.skipped_fixes,
                **asdict(coverage.gaps),
            },
        }

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield from self.dataset.files()
        yield EVIDENCE_FILE, evidence_json([], self.background)
        yield from self.evidence_files()


def _by_year(project: CommitProject) -> Table:
    years: dict[str, list[tuple[bool, ...]]] = {}
    for commit in project.rows:
        facts = True, commit.id in project.blames, project.is_young(commit)
        years.setdefault(day(commit.committed)[:4], []).append(facts)
    rows = [(year, *map(sum, zip(*own, strict=True))) for year, own in years.items()]
    return Table(("year", "commits", "buggy", "young"), rows)
