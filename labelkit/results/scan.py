"""The results of `scan`: a data set with a verdict on each row, or a repository labelled in every way."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from labelkit.audit.excerpts import Code
from labelkit.audit.findings import INCONSISTENT_COLUMNS, Background, Findings, evidence_json
from labelkit.audit.labelling import Agreement, Labelling
from labelkit.audit.proofs import Proof, cause_proofs, proofs_in
from labelkit.audit.scanning import Scan
from labelkit.datasets import Dataset
from labelkit.datasets.layout import CODE_FILE, EVIDENCE_FILE, ISSUES_FILE, LABELS_FILE
from labelkit.datasets.tables import Table
from labelkit.mining.coverage import LOW_LINKED_SHARE, Coverage
from labelkit.mining.maturity import Maturity
from labelkit.mining.options import Options
from labelkit.results.base import Result
from labelkit.results.charts import BLUE, SKY, VERMILION, Bars, Chart, Columns
from labelkit.results.rows import HoldsRows, young_sentence
from labelkit.runtime.lengths import day

if TYPE_CHECKING:
    import pandas as pd

_AGREEMENT_COLUMNS = ("first", "second", "both buggy", "first only", "second only", "MCC")


@dataclass(kw_only=True, repr=False)
class AuditedResult(HoldsRows, Result):
    """A data set with a verdict on each row."""

    options: dict[str, Any]
    dataset: Dataset
    findings: Findings
    background: Background
    code: dict[Proof, Code] | None = None
    """Only with `with_code`."""

    @property
    def proofs(self) -> Iterable[Proof]:
        """All that has code to show."""
        return _cited([self.findings])

    @cached_property
    def inconsistent(self) -> "pd.DataFrame":
        """The inconsistent rows by group, with causes and evidence commits."""
        return self.findings.inconsistent_table().frame()

    @property
    def percent_inconsistent(self) -> float:
        return self.findings.percent_inconsistent

    @property
    def headline(self) -> str:
        return self.findings.sentence + young_sentence(self.dataset)

    def overview(self) -> list[Table]:
        return self.findings.overview()

    def charts(self) -> list[Chart]:
        if not self.findings.groups:
            return buggy_by_release(self.findings)
        return [_inconsistent_by_release(self.findings), _by_cause([self.findings])]

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield from self.dataset.files()
        yield "inconsistent.csv", self.findings.inconsistent_table().csv()
        yield EVIDENCE_FILE, evidence_json([self.findings], self.background)


@dataclass(kw_only=True, repr=False)
class ScanResult(AuditedResult):
    command = "scan"

    scan: Scan

    @classmethod
    def of(cls, scan: Scan, chosen: Options, no_renames: bool) -> "ScanResult":
        dataset, scope = scan.dataset, chosen.scope
        options = {
            **dataset.options,
            "no_renames": no_renames,
            "labelled_by": scan.findings.labeller,
            "release": {**dataset.commits, **(scope.release or {})},
            "tags": scope.tags,
            "every": scope.every,
            "keep_young": bool(scope.keep_young),
            "with_code": chosen.rows.with_code,
            **chosen.rules.options,
        }
        return cls(
            project=dataset.name,
            options=options,
            dataset=dataset,
            findings=scan.findings,
            background=scan.background,
            scan=scan,
            warnings=scan.notes,
        )

    def own_summary(self) -> dict[str, Any]:
        scan = self.scan
        return {
            "options": self.options,
            "releases": self.findings.releases,
            "releases_at_candidates": scan.releases_at_candidates,
            "counts": scan.fix_counts | self.findings.counts,
            "causes": self.findings.causes,
            "fixes_from": scan.fixes_from,
            "tracker": scan.tracker,
            "watched_until": scan.watched_until,
            "skipped": {
                **(asdict(scan.gaps) if scan.gaps else {}),
                "data": self.dataset.skipped,
                "rows": scan.unfound,
            },
        }


@dataclass(kw_only=True, repr=False)
class ComparisonResult(Result):
    command = "scan"

    labellings: list[Findings]
    background: Background
    label_table: Table
    """`release`, `module`, and each labeller's number of bugs."""
    code_table: Table
    fix_table: Table
    bug_table: Table
    """As in `mine`, with `labeller`."""
    saved_issues: bytes | None
    options: dict[str, Any]
    coverage: Coverage
    maturity: Maturity
    agreement: list[Agreement]
    not_applicable: dict[str, str]
    """The labellers that were left out, and why."""
    arguments: list[str | Path]
    """What `mine` must be given to read the same repository, releases and fixes."""
    code: dict[Proof, Code] | None = None

    @classmethod
    def of(cls, labelling: Labelling, no_renames: bool, arguments: list[str | Path]) -> "ComparisonResult":
        bugs = labelling.compared_bug_table()
        coverage, chosen = labelling.coverage(), labelling.options
        one_release = (
            "There is only one release, so no two labels can disagree. Add one with --release NAME=REV."
        )
        notes = [one_release] * (len(labelling.project.releases) < 2)
        notes += [
            f"The labeller {name} was left out: {why}." for name, why in labelling.not_applicable.items()
        ]
        return cls(
            project=labelling.project.history.repository.name,
            labellings=[run.findings for run in labelling.runs.values()],
            background=labelling.background(bugs),
            label_table=labelling.label_table(),
            code_table=labelling.code_table(),
            fix_table=labelling.fix_table(),
            bug_table=bugs,
            arguments=arguments,
            saved_issues=labelling.sources.issues.dump() if labelling.sources.issues else None,
            options={
                **chosen.scope.options,
                "no_renames": no_renames,
                "with_code": chosen.rows.with_code,
                **chosen.rules.options,
            },
            coverage=coverage,
            maturity=labelling.first.maturity,
            agreement=labelling.agreement(),
            not_applicable=labelling.not_applicable,
            warnings=coverage.notes + notes,
        )

    def own_summary(self) -> dict[str, Any]:
        summary = labelling_summary(self.labellings[0], self.coverage, self.maturity)
        summary["skipped"]["labellers"] = self.not_applicable
        # These differ by labeller, and stand under `labellers`.
        for key in ("buggy", "inconsistent", "groups", "labelled_bugs"):
            del summary["counts"][key]
        return {
            "options": self.options,
            **summary,
            "labellers": {each.labeller: {**each.counts, "causes": each.causes} for each in self.labellings},
            "agreement": [dict(zip(_AGREEMENT_COLUMNS, pair, strict=True)) for pair in self.agreement],
        }

    @cached_property
    def labels(self) -> "pd.DataFrame":
        """A row per module and release, and a column per labeller."""
        return self.label_table.frame()

    @cached_property
    def inconsistent(self) -> "pd.DataFrame":
        """The inconsistent rows of all labellers."""
        return self._inconsistent_table().frame()

    @property
    def percent_inconsistent(self) -> float:
        """That of the labeller with the most."""
        return max(findings.percent_inconsistent for findings in self.labellings)

    @property
    def headline(self) -> str:
        counts = self.coverage.fix_counts | self.labellings[0].counts
        found = ", ".join(f"{each.counts['inconsistent']:,} by {each.labeller}" for each in self.labellings)
        if counts["linked_share"] is None:
            basis = f"They rest on {counts['linked_bugs']:,} fixes from the {self.coverage.fixes_from}."
        else:
            basis = (
                f"{counts['linked_share']:.0%} of the {counts['fixed_bugs']:,} fixed bugs link to a commit."
            )
        return (
            f"Inconsistent labels among {counts['rows']:,} modules in {counts['releases']} "
            f"releases: {found}. {basis}"
        )

    @property
    def proofs(self) -> Iterable[Proof]:
        return chain(proofs_in(self.bug_table), _cited(self.labellings))

    @property
    def recommendation(self) -> str:
        counts = self.coverage.fix_counts
        if not counts["linked_bugs"]:
            return (
                "No fix was found, so a data set would have no buggy label. Add the project's tracker "
                "(--jira-project, --github, --gitlab or --issues) or --fixes to this command."
            )
        advice = "Label by `content`, the default, which never gives the same code two labels."
        if not self.coverage.tracker and self.coverage.fixes_from != "list":
            advice += " If the project has a tracker, add --jira-project, --github, --gitlab or --issues."
        elif (share := counts["linked_share"]) is not None and share < LOW_LINKED_SHARE:
            advice += " Few bugs link to a commit, so also try it without the tracker, or with --fixes."
        return f"{advice} This builds the data set:"

    def next_command(self, with_folders: bool) -> str:
        """A page may be passed on, so it names no folder of this machine."""
        words = (
            word if isinstance(word, str) or with_folders else word.name or "." for word in self.arguments
        )
        return shlex.join(["labelkit", "mine", *map(str, words)])

    @property
    def next_step(self) -> str:
        return f"{self.recommendation}\n  {self.next_command(with_folders=True)}"

    def overview(self) -> list[Table]:
        causes = list(dict.fromkeys(name for findings in self.labellings for name in findings.causes))
        rows = [
            [key, *(findings.counts[key] for findings in self.labellings)]
            for key in ("buggy", "inconsistent")
        ]
        rows += [
            [f"  {name}", *(findings.causes.get(name, {}).get("rows", 0) for findings in self.labellings)]
            for name in causes
        ]
        tables = [Table(["labels", *(str(findings.labeller) for findings in self.labellings)], rows)]
        if self.agreement:
            tables.append(Table(_AGREEMENT_COLUMNS, list(self.agreement), "Agreement"))
        return tables

    def charts(self) -> list[Chart]:
        totals = {key: [each.counts[key] for each in self.labellings] for key in ("inconsistent", "buggy")}
        figure = Bars([str(each.labeller) for each in self.labellings], totals, "Labels")
        charts = [Chart("Inconsistent and buggy labels by labeller", "All label the same modules.", figure)]
        if faulty := [each for each in self.labellings if each.groups]:
            charts += [_by_cause(faulty), *map(_inconsistent_by_release, faulty)]
        return charts

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield LABELS_FILE, self.label_table.csv()
        yield CODE_FILE, self.code_table.csv()
        yield "fixes.csv", self.fix_table.csv()
        yield "bugs.csv", self.bug_table.csv()
        yield "inconsistent.csv", self._inconsistent_table().csv()
        yield EVIDENCE_FILE, evidence_json(self.labellings, self.background)
        if self.saved_issues:
            yield ISSUES_FILE, self.saved_issues

    def _inconsistent_table(self) -> Table:
        rows = [
            (*row, findings.labeller)
            for findings in self.labellings
            for row in findings.inconsistent_table().rows
        ]
        return Table((*INCONSISTENT_COLUMNS, "labeller"), rows)


def _cited(labellings: Sequence[Findings]) -> list[Proof]:
    return [proof for own in labellings for group in own.groups for proof in cause_proofs(group).values()]


def labelling_summary(findings: Findings, coverage: Coverage, maturity: Maturity) -> dict[str, Any]:
    """What the summaries of `mine` and of a bare `scan` share."""
    return {
        "releases": findings.releases,
        "releases_at_candidates": coverage.releases_at_candidates,
        "counts": {**coverage.fix_counts, **findings.counts, "files": coverage.file_kinds},
        "fixes_from": coverage.fixes_from,
        "tracker": coverage.tracker,
        "median_days_to_fix": maturity.days_to_fix,
        "watched_until": day(maturity.watched_until),
        "skipped": {
            "tags": coverage.skipped_tags,
            "paths": coverage.skipped_paths,
            "fixes": coverage.skipped_fixes,
            **asdict(coverage.gaps),
        },
    }


def _inconsistent_by_release(findings: Findings) -> Chart:
    counts = Counter((row["release"], row["label"] > 0) for group in findings.groups for row in group["rows"])
    names = findings.release_names
    series = {
        "labelled buggy": [counts[name, True] for name in names],
        "labelled clean": [counts[name, False] for name in names],
    }
    return Chart(
        findings.titled("Inconsistent labels by release"),
        "Each of these modules has the opposite label in another release with the same code.",
        Columns(names, series, "Inconsistent labels", colours=[VERMILION, SKY]),
    )


def _by_cause(faulty: Sequence[Findings]) -> Chart:
    overlap = "A group with several causes counts under each."
    title = "Inconsistent labels by cause"
    causes = {str(findings.labeller): findings.causes for findings in faulty}
    names = list(dict.fromkeys(name for own in causes.values() for name in own))

    def counted(labeller: str, unit: str) -> list[int]:
        return [causes[labeller].get(name, {}).get(unit, 0) for name in names]

    if len(faulty) > 1:
        series = {labeller: counted(labeller, "rows") for labeller in causes}
        return Chart(title, overlap, Bars(names, series, "Inconsistent labels"))
    [labeller] = causes
    series = {"labels": counted(labeller, "rows"), "groups": counted(labeller, "groups")}
    return Chart(faulty[0].titled(title), overlap, Bars(names, series, "Number"))


def buggy_by_release(findings: Findings) -> list[Chart]:
    releases, names = findings.releases, findings.release_names
    sizes = {
        "buggy": [release["buggy"] for release in releases],
        "clean": [release["rows"] - release["buggy"] for release in releases],
    }
    shares: dict[str, list[float]] = {"mature release": [0] * len(releases)}
    for index, release in enumerate(releases):
        age = "young release" if release.get("young") else "mature release"
        shares.setdefault(age, [0] * len(releases))[index] = release["buggy"] / max(1, release["rows"])
    young = "A young release has not had the time to reveal its bugs." if len(shares) > 1 else ""
    units = "functions" if findings.of_functions else "modules"
    return [
        Chart(
            f"{units.title()} by release", "", Columns(names, sizes, units.title(), colours=[VERMILION, SKY])
        ),
        Chart(
            f"Share of buggy {units} by release",
            young,
            Columns(names, shares, f"Buggy {units}", shares=True, colours=[BLUE, SKY]),
        ),
    ]
