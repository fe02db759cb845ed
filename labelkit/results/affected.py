"""The result of `affected`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from labelkit.datasets.tables import Table
from labelkit.mining.affected import Reach, Verdict
from labelkit.results.base import Result
from labelkit.runtime.errors import some_of

if TYPE_CHECKING:
    import pandas as pd

_MOST_BRANCHES = 8


@dataclass(kw_only=True, repr=False)
class AffectedResult(Result):
    command = "affected"

    reaches: list[Reach]
    options: dict[str, Any]
    skipped_tags: dict[str, str]

    @cached_property
    def revisions(self) -> "pd.DataFrame":
        """The rows of `affected.csv`: each fix's releases in order of version, then its branches."""
        return self._table().frame()

    @property
    def headline(self) -> str:
        return "\n".join(map(_sentence, self.reaches))

    def overview(self) -> list[Table]:
        tables = []
        for reach in self.reaches:
            # The lines are those of a range's last release.
            rows = [
                (_range(run), state, *_place([one for one in run if one.revision == run[-1].revision]))
                for state, run in reach.ranges()
            ]
            affected = _names(reach.branches, "affected")
            for name in affected[:_MOST_BRANCHES]:
                rows.append(
                    (f"branch {name}", "affected", *_place([v for v in reach.branches if v.revision == name]))
                )
            if len(affected) > _MOST_BRANCHES:
                rows.append((f"{len(affected) - _MOST_BRANCHES} more branches", "affected", None, None))
            for state in ("fixed", "not-introduced"):
                if names := _names(reach.branches, state):
                    rows.append((f"branch{'es' * (len(names) > 1)} {some_of(names, 2)}", state, None, None))
            tables.append(
                Table(("revisions", "state", "lines", "confidence"), rows, f"{reach.fix[:8]} {reach.subject}")
            )
        return tables

    def own_summary(self) -> dict[str, Any]:
        fixes = [
            {
                "fix": reach.fix,
                "subject": reach.subject,
                "ranges": [
                    {"state": state, "first": run[0].revision, "last": run[-1].revision}
                    for state, run in reach.ranges()
                ],
                "affected_releases": _names(reach.releases, "affected"),
                "affected_branches": _names(reach.branches, "affected"),
            }
            for reach in self.reaches
        ]
        undecided = {reach.fix: reach.undecided for reach in self.reaches if reach.undecided}
        return {
            "options": self.options,
            "fixes": fixes,
            "skipped": {"tags": self.skipped_tags, "revisions": undecided},
        }

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield "affected.csv", self._table().csv()

    def _table(self) -> Table:
        return Table(
            Verdict._fields, [row for reach in self.reaches for row in (*reach.releases, *reach.branches)]
        )


def _names(verdicts: Sequence[Verdict], state: str) -> list[str]:
    return list(dict.fromkeys(verdict.revision for verdict in verdicts if verdict.state == state))


def _range(run: Sequence[Verdict]) -> str:
    return " to ".join(dict.fromkeys((run[0].revision, run[-1].revision)))


def _place(verdicts: Sequence[Verdict]) -> tuple[str | None, float | None]:
    held = [verdict for verdict in verdicts if verdict.module]
    lines = "\n".join(f"{str(verdict.module).rpartition('/')[2]}:{verdict.lines}" for verdict in held)
    return (lines, max(verdict.confidence or 0 for verdict in held)) if held else (None, None)


def _sentence(reach: Reach) -> str:
    ranges = [_range(run) for state, run in reach.ranges() if state == "affected"]
    count, branches = len(_names(reach.releases, "affected")), _names(reach.branches, "affected")
    releases = f"{count} release{'s' * (count > 1)}: {some_of(ranges)}" if ranges else "no release"
    tips = f"It is still at the tip of {some_of(branches, 5)}." if branches else "No branch's tip has it."
    return f"The bug that {reach.fix[:8]} fixes is in {releases}. {tips}"
