"""The result of `predict --rev BASE..HEAD`."""

import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from labelkit.datasets.tables import Table
from labelkit.mining.coverage import Coverage
from labelkit.prediction.hunks import MOST_SHOWN, RiskyHunk
from labelkit.results.base import Result
from labelkit.runtime.errors import counted

if TYPE_CHECKING:
    import pandas as pd


@dataclass(kw_only=True, repr=False)
class ChangeResult(Result):
    command = "predict"

    options: dict[str, Any]
    change: dict[str, Any]
    """Its `base`, `head` and number of `commits`."""
    features: dict[str, float]
    """As `mine --level commit` gives them. Empty if it changes no product code."""
    probability: float | None
    """That a fix within a year is traced to the change. None if it changes no product code."""
    model: dict[str, Any]
    hunks: list[RiskyHunk]
    left_out: dict[str, str]
    """The source files that it changes and that are no product code, with their kinds."""
    coverage: Coverage

    @property
    def fails(self) -> bool:
        """Whether the probability is above `fail_above`."""
        limit = self.options["fail_above"]
        return limit is not None and self.probability is not None and self.probability > limit

    @cached_property
    def ranking(self) -> "pd.DataFrame":
        """The change's hunks, the riskiest first."""
        return self._table().frame()

    @property
    def headline(self) -> str:
        if self.probability is None:
            return "This change touches no product code, so it is not scored."
        sentence = f"This change has a {_percent(self.probability)} chance of needing a bug fix within a year"
        if usual := self.model["usual_probability"]:
            sentence += f", against {_percent(usual)} for the average commit here"
        if (limit := self.options["fail_above"]) is not None:
            sentence += f". That is {'above' if self.fails else 'within'} the limit of {100 * limit:g}%"
        return sentence + "."

    def overview(self) -> list[Table]:
        rows = [
            (_place(one), one.function, "\n".join(map(str, one.reasons))) for one in self.hunks[:MOST_SHOWN]
        ]
        return [Table(("lines", "function", "why"), rows, "Look first at")] * bool(rows)

    def own_summary(self) -> dict[str, Any]:
        coverage = self.coverage
        return {
            **self._fields("options", "change", "probability", "fails", "features", "model"),
            "counts": coverage.fix_counts | {"hunks": len(self.hunks)},
            "fixes_from": coverage.fixes_from,
            "tracker": coverage.tracker,
            "skipped": {"paths": self.left_out, "fixes": coverage.skipped_fixes, **asdict(coverage.gaps)},
        }

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield "ranking.csv", self._table().csv()
        yield "review.md", self.review.encode()

    @property
    def review(self) -> str:
        """Markdown for a comment on the pull request."""
        blocks = [f"**{self.headline}**"]
        if size := self.features:
            blocks.append(
                f"It adds {counted(int(size['la']), 'line')} and removes {size['ld']:,} in "
                f"{counted(int(size['nf']), 'file')} of product code"
                + (
                    "."
                    if size["test_files"] or self.options["include_tests"]
                    else ", and changes no test file."
                )
            )
        items = []
        for rank, hunk in enumerate(self.hunks[:MOST_SHOWN], 1):
            items.append(
                f"{rank}. {_code(_place(hunk))}" + f" in {_code(hunk.function)}" * bool(hunk.function)
            )
            items += [f"   - {text} {_code(quote)}".rstrip() for text, quote in hunk.reasons]
        blocks += ["Look first at:", "\n".join(items)] * bool(items)
        if self.probability is not None:
            blocks.append(
                f"labelkit learnt from {counted(self.model['commits'], 'commit')} up to "
                f"{self.change['base'][:10]}, "
                f"of which {self.model['buggy']:,} brought in a bug. {self.model['caveat'] or ''}".rstrip()
            )
        return "\n\n".join(blocks) + "\n"

    def _table(self) -> Table:
        rows = [
            (rank, *hunk[:4], "; ".join(map(str, hunk.reasons))) for rank, hunk in enumerate(self.hunks, 1)
        ]
        return Table(("rank", "module", "function", "start", "end", "why"), rows)


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.095 else f"{share:.1%}"


def _place(hunk: RiskyHunk) -> str:
    return f"{hunk.module}:{hunk.start}" + f"-{hunk.end}" * (hunk.end > hunk.start)


def _code(text: str) -> str:
    """A code span, in which no markup, link or @mention takes effect."""
    text = "".join(character if character.isprintable() else " " for character in text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return text and (f"{fence} {text} {fence}" if "`" in text else f"`{text}`")
