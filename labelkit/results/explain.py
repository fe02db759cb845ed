"""One module's story across releases, and the proof of its label in one of them."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import groupby
from textwrap import wrap
from typing import TYPE_CHECKING, Any

from labelkit.audit.excerpts import Code, Excerpt
from labelkit.audit.explanation import Explanation
from labelkit.audit.proofs import Proof, by_file
from labelkit.datasets.tables import Table
from labelkit.results.base import Result

if TYPE_CHECKING:
    import pandas as pd

_MOST_RELEASES = 20
_LAST = ("inconsistent", "young")
_Records = list[dict[str, Any]]


@dataclass(kw_only=True, repr=False)
class ExplainResult(Result):
    command = "explain"

    explanation: Explanation

    def __post_init__(self) -> None:
        if self.explanation.code is None:
            self.warnings = ["To see the code too, give the project's repository with --repo."]

    @cached_property
    def timeline(self) -> "pd.DataFrame":
        """A row per release. Releases with the same letter under `code` have the same code."""
        return _table(self._timeline).frame()

    @property
    def headline(self) -> str:
        story = self.explanation
        name = f"{story.function} in {story.module}" if story.function else story.module
        if story.release is None and not story.causes:
            bugs = story.timeline[0].labels["label"]
            return f"Commit {story.module[:8]} " + (
                f"brought in {bugs} bug{'s' * (bugs > 1)}." if bugs else "is clean."
            )
        if story.causes:
            names = ", ".join(dict.fromkeys(cause.cause for cause in story.causes if not cause.is_guess))
            return f"{name} has the same code under different labels. Cause: {names}."
        releases = {row.release for row in story.timeline}
        buggy = {row.release for row in story.timeline if any(row.labels.values())}
        return (
            f"{name} is buggy in {len(buggy)} of its {len(releases)} releases, and has no inconsistent label."
        )

    def overview(self) -> list[Table]:
        story = self.explanation
        causes = [asdict(cause) for cause in story.causes]
        for cause in causes:
            cause["cause"] += " (a guess)" * cause.pop("is_guess")
        timeline = self._timeline if len(story.timeline) <= _MOST_RELEASES else _in_runs(self._timeline)
        for _, (_, *unmoved) in groupby(timeline, lambda row: row["module"]):
            for row in unmoved:
                row["module"] = None
        parts = {story.module: timeline, "Commits": list(map(asdict, story.commits)), "Causes": causes}
        return [_table(records, title) for title, records in parts.items() if records]

    def passages(self) -> Iterator[tuple[str, str]]:
        story, shown = self.explanation, set[Excerpt]()
        code = story.code or {}
        place = f" in {story.release}" * bool(story.release)
        parts = {proof: [proof] if story.release else by_file(proof) for proof in story.proofs}
        for proof in story.proofs:
            issue = (
                "a bug"
                if proof.issue in (proof.fix, "") or len(proof.issue) == len(proof.fix)
                else proof.issue
            )
            by = f" by {proof.labeller}" * bool(proof.labeller)
            heading = f"Buggy{place}{by}: {issue} {story.titles.get(proof.issue, '')}"
            lines = [line for part in parts[proof] for line in _code(code.get(part), shown)]
            yield heading.strip(), "\n".join([*self._facts(proof), *lines])
        for proof in code:
            if lines := list(_code(code[proof], shown)):
                yield f"Evidence: {self._commit(proof.fix)}", "\n".join(lines[1:])

    def own_summary(self) -> dict[str, Any]:
        story = self.explanation
        return {
            "module": story.module,
            "function": story.function,
            "timeline": self._timeline,
            "commits": list(map(asdict, story.commits)),
            "causes": list(map(asdict, story.causes)),
            "release": story.release,
            "proofs": [proof._asdict() for proof in story.proofs],
        }

    def files(self) -> Iterator[tuple[str, bytes]]:
        return iter(())

    @property
    def _timeline(self) -> _Records:
        records = map(asdict, self.explanation.timeline)
        return [
            {name: value for name, value in row.items() if name not in ("labels", *_LAST)}
            | row["labels"]
            | {name: row[name] for name in _LAST}
            for row in records
        ]

    def _facts(self, proof: Proof) -> Iterator[str]:
        facts = [
            ("fix", self._commit(proof.fix)),
            *(("introduced by", self._commit(id)) for id in proof.introduced_by.split(";") if id),
            ("files", "" if self.explanation.release else proof.module.replace(";", ", ")),
            ("lines", proof.lines.replace(";", ", ")),
            ("function", proof.function.replace(";", ", ")),
            ("confidence", "" if proof.confidence is None else f"{proof.confidence:.2f}"),
        ]
        for name, value in facts:
            yield from wrap(
                value,
                80,
                initial_indent=f"{name:15}",
                subsequent_indent=" " * 15,
                break_long_words=False,
                break_on_hyphens=False,
            )

    def _commit(self, id: str) -> str:
        known = (f" {one.date} {one.subject}" for one in self.explanation.commits if one.commit == id)
        return id[:8] + next(known, "")


def _code(code: Code | None, shown: set[Excerpt]) -> Iterator[str]:
    """A backport's code is that of the fix, and is shown once."""
    if not code:
        return
    for caption, excerpt in [
        ("The faulty lines in", code.faulty),
        *(("The change to", e) for e in code.change),
    ]:
        if excerpt and excerpt not in shown:
            shown.add(excerpt)
            yield from ("", f"{caption} {excerpt.path.rpartition('/')[2]}")
            yield from (
                f"{number or '':>5} {mark} {text.expandtabs(4)}" for number, mark, text in excerpt.lines
            )
            if excerpt.omitted:
                yield f"        and {excerpt.omitted:,} more"


def _in_runs(timeline: _Records) -> _Records:
    """Releases that follow each other and differ in nothing are one row."""
    runs = (list(run) for _, run in groupby(timeline, lambda row: {**row, "release": "", "date": ""}))
    return [
        {**run[0], "release": " to ".join(dict.fromkeys([run[0]["release"], run[-1]["release"]]))}
        for run in runs
    ]


def _table(records: _Records, title: str = "") -> Table:
    columns = [column for column in records[0] if any(record[column] is not None for record in records)]
    return Table(
        columns, [[_cell(column, record[column]) for column in columns] for record in records], title
    )


def _cell(column: str, value: Any) -> object:
    values: Iterable[str] = value if isinstance(value, list) else [value]
    if column in ("commit", "evidence"):
        return " ".join(id[:8] for id in values)
    return " ".join(value) if isinstance(value, list) else value
