"""What an audit found, in the plain form in which it is also written to `evidence.json`."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NotRequired, TypedDict

from labelkit.audit.tsili import Audit, Cause, Group, Row
from labelkit.datasets.tables import Table
from labelkit.fixes import FixedFile
from labelkit.fixes.messages import subject_of
from labelkit.history.releases import ReleaseCommit
from labelkit.mining.project import Past
from labelkit.runtime.lengths import day

_FORGE = re.compile(r"(?:\w+://|[\w.-]+@)(github\.com|gitlab\.com|codeberg\.org)[:/]([\w./-]+?)(?:\.git)?/?")
_MOST_RELEASES = 20
_MOST_GUESSES = 3
_UNEXPLAINED = Cause("unexplained", (), "Nothing that could be checked in the history accounts for it.")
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
    file: NotRequired[str]
    """Its path in `data/` or `young/`, where its name does not tell."""


class RowFacts(TypedDict):
    release: str
    module: str
    function: NotRequired[str]
    label: int
    path: NotRequired[str]
    """Its file in the repository, if the data set names it otherwise."""


class CauseFacts(TypedDict):
    cause: str
    evidence: list[str]
    detail: str
    lines: NotRequired[str]
    """Where the group's first buggy row has the fault."""


class GroupFacts(TypedDict):
    group: int
    hash: NotRequired[str | None]
    rows: list[RowFacts]
    causes: list[CauseFacts]
    guesses: NotRequired[list[CauseFacts]]
    """For an unexplained group, what would explain it if a commit were the fix behind its label."""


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
    of_functions: bool = False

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
        return (
            f"{counts['inconsistent']:,} of {counts['rows']:,} labels ({self.percent_inconsistent:.1f}%) are "
            "inconsistent: the same code is buggy in one release and clean in another. "
        ) + self._causes_sentence

    @property
    def _causes_sentence(self) -> str:
        rows = {name: count["rows"] for name, count in self.causes.items()}
        total, unexplained = self.counts["inconsistent"], rows.pop("unexplained", 0)
        if not rows:
            return "All are unexplained."
        commonest = "{} ({:,})".format(*next(iter(rows.items())))
        if 2 * unexplained > total:
            return f"Most are unexplained ({unexplained:,}). Of the rest, the commonest cause is {commonest}."
        if unexplained:
            return f"Unexplained: {unexplained:,}. Of the rest, the commonest cause is {commonest}."
        return f"The commonest cause is {commonest}."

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
                (group["group"], row["module"], row.get("function"), row["release"], row["label"], *why)
                for row in group["rows"]
            ]
        first, second, *rest = INCONSISTENT_COLUMNS
        if self.of_functions:
            return Table((first, second, "function", *rest), rows)
        return Table(INCONSISTENT_COLUMNS, [(*row[:2], *row[3:]) for row in rows])

    def release_table(self) -> Table:
        columns = ["release", "revision", "date", "rows", "buggy", "inconsistent", "unknown"]
        releases: list[Any] = self.releases
        rows = [[release[column] for column in columns] for release in releases]
        if any(ages := ["young" * release.get("young", False) for release in releases]):
            columns, rows = [*columns, "age"], [[*row, age] for row, age in zip(rows, ages, strict=True)]
        return Table(columns, rows, self.titled("Releases"))

    def overview(self) -> list[Table]:
        whole = self.release_table()
        rows = [[row[0], *row[2:]] for row in whole.rows]
        tables = [Table([whole.columns[0], *whole.columns[2:]], summed_up(rows))]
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


def summed_up(releases: Sequence[Sequence[Any]]) -> list[Sequence[Any]]:
    """Of many releases' rows of counts, the middle ones become one."""
    if len(releases) <= _MOST_RELEASES:
        return list(releases)
    names, *columns = zip(*releases[5:-10], strict=True)
    totals = [sum(own) if isinstance(own[0], int) else None for own in columns]
    return [*releases[:5], [f"{len(names)} more", *totals], *releases[-10:]]


def cause_names(group: GroupFacts) -> list[str]:
    return list(dict.fromkeys(cause["cause"] for cause in group["causes"]))


def evidence_json(findings: list[Findings], background: Background) -> bytes:
    labellings = [{"labeller": each.labeller, "groups": each.groups} for each in findings]
    return json.dumps({"labellings": labellings, **vars(background)}, separators=(",", ":")).encode() + b"\n"


def describe_audit(
    audit: Audit,
    rows: Sequence[Sequence[Row]],
    releases: Sequence[ReleaseCommit],
    labeller: str | None,
    first_group: int = 1,
) -> Findings:
    facts = [
        ReleaseFacts(
            release=release.name,
            revision=release.revision,
            commit=release.commit or None,
            date=day(release.date) if release.commit else None,
            rows=len(own),
            buggy=sum(row.label > 0 for row in own),
            inconsistent=verdicts.count("YES"),
            unknown=verdicts.count("NA"),
        )
        for release, own, verdicts in zip(releases, rows, audit.verdicts, strict=True)
    ]

    def described(row: Row) -> RowFacts:
        own = RowFacts(release=releases[row.release].name, module=row.module, label=row.label)
        if row.function:
            own["function"] = row.function
        if row.found and row.found.path != row.module:
            own["path"] = row.found.path
        return own

    groups = [
        _with_causes(GroupFacts(group=number, rows=list(map(described, group.rows)), causes=[]), group)
        for number, group in enumerate(audit.groups, first_group)
    ]
    return Findings(labeller, facts, groups, any(own[0].function for own in rows if own))


def _with_causes(facts: GroupFacts, group: Group) -> GroupFacts:
    """A guess is no cause, and is kept only for a group that has none."""

    def described(cause: Cause) -> CauseFacts:
        own = CauseFacts(cause=cause.name, evidence=list(cause.evidence), detail=cause.detail)
        return {**own, "lines": cause.lines} if cause.lines else own

    causes = list(dict.fromkeys(group.causes))
    checked = [cause for cause in causes if not cause.is_guess]
    facts["hash"] = next(row.found.hash for row in group.rows if row.found)
    facts["causes"] = list(map(described, checked or [_UNEXPLAINED]))
    if causes and not checked:
        facts["guesses"] = list(map(described, causes[:_MOST_GUESSES]))
    return facts


def commits_in(bugs: Table) -> set[str]:
    """The fixes and introducers of a `bugs.csv`."""
    places = [bugs.columns.index(name) for name in ("fix", "introduced_by")]
    return {id for ids in {row[at] for row in bugs.rows for at in places} if ids for id in ids.split(";")}


def describe_background(
    past: Past | None,
    labellings: Iterable[Findings],
    fixes: Mapping[str, Sequence[FixedFile]],
    names: Mapping[str, str],
    also: Iterable[str] = (),
) -> Background:
    """`fixes` are by module name, `names` map each row's name to its module's one, and `also` are commits."""
    same_module = defaultdict(list)
    for name in sorted(names):
        same_module[names[name]].append(name)
    moved = [own for own in same_module.values() if len(own) > 1]
    fix_ids = {name: list(dict.fromkeys(link.commit.id for link, _ in fixes[name])) for name in sorted(fixes)}
    groups = (group for findings in labellings for group in findings.groups)
    causes = (cause for group in groups for cause in (*group["causes"], *group.get("guesses", ())))
    cited = {id for cause in causes for id in cause["evidence"]}.union(also, *fix_ids.values())
    if not (past and cited):
        return Background({}, {}, fix_ids, moved)
    keys = defaultdict(list)
    for link in past.fixes.links:
        if link.issue not in past.history.graph:
            keys[link.commit.id].append(link.issue)
    forge = _FORGE.fullmatch(past.history.repository.location.origin_url or "")
    commits = {
        id: CommitFacts(
            date=day(past.history.graph[id].committed),
            subject=subject_of(past.history.graph[id].message)[:200],
            issues=keys[id],
            url=f"https://{forge[1]}/{forge[2]}/commit/{id}" if forge else None,
        )
        for id in sorted(cited)
    }
    named = {key for commit in commits.values() for key in commit["issues"]}
    issues = {i.key: IssueFacts(title=i.title, url=i.url) for i in past.fixes.issues or () if i.key in named}
    return Background(commits, issues, fix_ids, moved)
