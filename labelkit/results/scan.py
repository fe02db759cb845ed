"""The results of `scan`: a data set with a verdict on each row, or a repository labelled in every way."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from labelkit.charts import BLUE, SKY, VERMILION, Chart, bars, columns
from labelkit.datasets import Dataset
from labelkit.datasets.layout import CODE_FILE, EVIDENCE_FILE, ISSUES_FILE, LABELS_FILE
from labelkit.datasets.tables import Table
from labelkit.results.base import UntypedResult
from labelkit.results.findings import INCONSISTENT_COLUMNS, Background, Findings, evidence_json

if TYPE_CHECKING:
    import pandas as pd


@dataclass(kw_only=True, repr=False)
class ScanResult(UntypedResult):
    command = "scan"

    dataset: Dataset
    findings: Findings
    background: Background

    @cached_property
    def data(self) -> "pd.DataFrame":
        """All rows, with `release` and `isInconsistentLabel`."""
        return self.dataset.frame()

    @cached_property
    def inconsistent(self) -> "pd.DataFrame":
        """The inconsistent rows by group, with causes and evidence commits."""
        return self.findings.inconsistent_table().frame()

    @property
    def percent_inconsistent(self) -> float:
        return self.findings.percent_inconsistent

    @property
    def headline(self) -> str:
        return self.findings.sentence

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
class ComparisonResult(UntypedResult):
    command = "scan"

    labellings: list[Findings]
    background: Background
    label_table: Table
    """`release`, `module`, and each labeller's number of bugs."""
    code_table: Table
    fix_table: Table
    saved_issues: bytes | None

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
        counts = self.details["counts"]
        found = ", ".join(f"{each.counts['inconsistent']:,} by {each.labeller}" for each in self.labellings)
        if counts["linked_share"] is None:
            basis = f"They rest on {counts['linked_bugs']:,} fixes found from commit messages."
        else:
            basis = (
                f"{counts['linked_share']:.0%} of the {counts['fixed_bugs']:,} fixed bugs link to a commit."
            )
        return (
            f"Inconsistent labels among {counts['rows']:,} modules in {counts['releases']} "
            f"releases: {found}. {basis}"
        )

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
        if agreement := self.details["agreement"]:
            tables.append(Table(list(agreement[0]), [list(pair.values()) for pair in agreement], "Agreement"))
        return tables

    def charts(self) -> list[Chart]:
        totals = {key: [each.counts[key] for each in self.labellings] for key in ("inconsistent", "buggy")}
        figure = bars([str(each.labeller) for each in self.labellings], totals, "Labels")
        charts = [Chart("Inconsistent and buggy labels by labeller", "All label the same modules.", figure)]
        if faulty := [each for each in self.labellings if each.groups]:
            charts += [_by_cause(faulty), *map(_inconsistent_by_release, faulty)]
        return charts

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield LABELS_FILE, self.label_table.csv()
        yield CODE_FILE, self.code_table.csv()
        yield "fixes.csv", self.fix_table.csv()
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
        columns(names, series, [VERMILION, SKY], "Inconsistent labels"),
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
        return Chart(title, overlap, bars(names, series, "Inconsistent labels"))
    [labeller] = causes
    series = {"labels": counted(labeller, "rows"), "groups": counted(labeller, "groups")}
    return Chart(faulty[0].titled(title), overlap, bars(names, series, "Number"))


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
    return [
        Chart("Modules by release", "", columns(names, sizes, [VERMILION, SKY], "Modules")),
        Chart(
            "Share of buggy modules by release",
            young,
            columns(names, shares, [BLUE, SKY][: len(shares)], "Buggy modules", shares=True),
        ),
    ]
