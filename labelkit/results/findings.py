"""What an audit found, in the plain form in which it is also written to `evidence.json`."""

import json
from collections import Counter
from dataclasses import dataclass
from typing import Any, NotRequired, TypedDict

from labelkit.datasets.tables import Table

INCONSISTENT_COLUMNS = ("group", "module", "release", "label", "cause", "evidence")


class ReleaseFacts(TypedDict):
    release: str
    revision: str
    """The tag, the `--release` revision, or the entry of a folder of releases."""
    commit: str | None
    date: str | None
    rows: int
    buggy: int
    inconsistent: int
    unknown: int
    young: NotRequired[bool]


class RowFacts(TypedDict):
    release: str
    module: str
    label: int


class CauseFacts(TypedDict):
    cause: str
    evidence: list[str]
    detail: str


class GroupFacts(TypedDict):
    group: int
    rows: list[RowFacts]
    causes: list[CauseFacts]


class CommitFacts(TypedDict):
    date: str
    subject: str
    issues: list[str]
    url: str | None


class IssueFacts(TypedDict):
    title: str
    url: str | None


@dataclass(frozen=True)
class Findings:
    """One set of labels, audited."""

    labeller: str | None
    releases: list[ReleaseFacts]
    groups: list[GroupFacts]

    @property
    def counts(self) -> dict[str, int]:
        releases: list[Any] = self.releases
        totals = {
            key: sum(release[key] for release in releases)
            for key in ("rows", "buggy", "inconsistent", "unknown")
        }
        return {"releases": len(releases), **totals, "groups": len(self.groups)}

    @property
    def percent_inconsistent(self) -> float:
        return 100 * self.counts["inconsistent"] / max(1, self.counts["rows"])

    @property
    def causes(self) -> dict[str, dict[str, int]]:
        """Groups and rows by cause, commonest first. A group may have several causes."""
        groups: Counter[str] = Counter()
        rows: Counter[str] = Counter()
        for group in self.groups:
            for name in cause_names(group):
                groups[name] += 1
                rows[name] += len(group["rows"])
        return {name: {"groups": groups[name], "rows": count} for name, count in rows.most_common()}

    @property
    def sentence(self) -> str:
        counts = self.counts
        if not self.groups:
            return f"No label of the {counts['rows']:,} is inconsistent."
        known = [name for name in self.causes if name != "unexplained"]
        return (
            f"{counts['inconsistent']:,} of {counts['rows']:,} labels ({self.percent_inconsistent:.1f}%) are "
            "inconsistent: the same code is buggy in one release and clean in another."
            + (f" The commonest cause is {known[0]}." if known else "")
        )

    @property
    def release_names(self) -> list[str]:
        return [release["release"] for release in self.releases]

    def titled(self, title: str) -> str:
        return f"{title} ({self.labeller} labels)" if self.labeller else title

    def inconsistent_table(self) -> Table:
        rows = []
        for group in self.groups:
            evidence = dict.fromkeys(commit for cause in group["causes"] for commit in cause["evidence"])
            why = ";".join(cause_names(group)), ";".join(evidence)
            rows += [
                (group["group"], row["module"], row["release"], row["label"], *why) for row in group["rows"]
            ]
        return Table(INCONSISTENT_COLUMNS, rows)

    def overview(self) -> list[Table]:
        columns = ("release", "revision", "rows", "buggy", "inconsistent", "unknown")
        releases: list[Any] = self.releases
        tables = [Table(columns, [[release[column] for column in columns] for release in releases])]
        if self.groups:
            causes = [(name, count["groups"], count["rows"]) for name, count in self.causes.items()]
            tables.append(Table(("cause", "groups", "rows"), causes))
        return tables


@dataclass(frozen=True)
class Background:
    """What the findings refer to."""

    commits: dict[str, CommitFacts]
    issues: dict[str, IssueFacts]
    fixes: dict[str, list[str]]
    """The fix commits of each module, by its name in the data."""
    moved: list[list[str]]
    """The names of each module that has more than one."""


def cause_names(group: GroupFacts) -> list[str]:
    return list(dict.fromkeys(cause["cause"] for cause in group["causes"]))


def evidence_json(findings: list[Findings], background: Background) -> bytes:
    labellings = [{"labeller": each.labeller, "groups": each.groups} for each in findings]
    return json.dumps({"labellings": labellings, **vars(background)}, separators=(",", ":")).encode() + b"\n"
