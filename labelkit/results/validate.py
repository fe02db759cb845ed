"""The results of `validate`: a sample for people to rate, or what their ratings show."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from labelkit.audit.rating.assessment import Assessment, Pair
from labelkit.audit.rating.estimates import Estimate
from labelkit.audit.rating.ratings import ANSWERS, Claim, worded
from labelkit.audit.rating.sample import Entry, Population
from labelkit.datasets.tables import Table
from labelkit.results.base import Result

if TYPE_CHECKING:
    import pandas as pd

    from labelkit.audit.rating.cards import Card

_MOST_SHOWN = 15
_VERDICTS = {1: "right", 0: "wrong", 0.5: "tied", None: "unsure"}


@dataclass(kw_only=True, repr=False)
class SampleResult(Result):
    command = "validate"

    population: Population
    cards: list["Card"]
    code_from: str
    size: int
    seed: int

    def __post_init__(self) -> None:
        if self.code_from == "nowhere":
            self.warnings.append(
                f"The page shows no code, since the repository of {self.project} was not found and the "
                "output was mined without --with-code. Give the repository with --repo."
            )
            return
        if self.code_from == "output":
            self.warnings.append(
                f"The repository of {self.project} was not found, so the page shows only the part of each "
                "fix that the output kept. For whole fixes, give the repository with --repo."
            )
        if lacking := sum(not card.is_whole for card in self.cards):
            self.warnings.append(f"Labels whose code or change could not be read: {lacking:,}.")

    @cached_property
    def sheet(self) -> Table:
        """`sample.csv`. The page saves the same, filled in."""
        level = self.population.level
        rows = [
            (item, level, *_cells(card.entry, level).values(), None, None, None)
            for item, card in enumerate(self.cards, 1)
        ]
        return Table(("item", "level", *_cells(self.cards[0].entry, level), "rating", "note", "rater"), rows)

    @cached_property
    def sample(self) -> "pd.DataFrame":
        """The labels to rate, in the page's order."""
        return self.sheet.frame()

    @property
    def headline(self) -> str:
        drawn, total = len(self.cards), len(self.population.entries)
        return (
            f"{'All' if drawn == total else f'{drawn:,} of the'} {total:,} labels are drawn. Give each rater "
            "report.html, and give the files that they save to `labelkit validate OUT --ratings`."
        )

    def overview(self) -> list[Table]:
        drawn = Counter(card.entry.stratum for card in self.cards)
        rows = [(name, size, drawn[name]) for name, size in self.population.sizes.items()]
        return [Table(("stratum", "labels", "drawn"), rows)]

    def own_summary(self) -> dict[str, Any]:
        return {
            "options": {"sample": self.size, "seed": self.seed, "level": self.population.level},
            "counts": {"labels": len(self.population.entries), "drawn": len(self.cards)},
            "strata": _records(self.overview()[0]),
            "code_from": self.code_from,
        }

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield "sample.csv", self.sheet.csv()


@dataclass(kw_only=True, repr=False)
class RatingsResult(Result):
    command = "validate"

    assessment: Assessment
    file_names: list[str]

    @property
    def precision(self) -> Estimate | None:
        """The share of all labels that are right: `value`, and `low` and `high` of its 95% interval."""
        return self.assessment.precision

    @property
    def kappa(self) -> float | None:
        return self.assessment.kappa

    @cached_property
    def ratings(self) -> "pd.DataFrame":
        """Each rated label with its stratum, verdict and each rater's answer."""
        return self._labels(list(self.assessment.rated)).frame()

    @cached_property
    def disagreements(self) -> "pd.DataFrame":
        """The same, for the labels on which raters differ."""
        return self._labels(self.assessment.disagreements).frame()

    @property
    def headline(self) -> str:
        found, verdicts = self.assessment, self._verdicts
        rated = f"{len(found.rated):,} of {len(found.population.entries):,} labels"
        if not self.precision:
            return f"No precision can be given: all ratings of the {rated} are unsure."
        by = "one rater" if len(found.raters) == 1 else f"{len(found.raters)} raters"
        sentences = ["The precision is {:.1%} (95% interval {:.1%} to {:.1%}),".format(*self.precision)]
        sentences.append(f"from {rated} and {by}.")
        if (doubtful := verdicts["tied"] + verdicts["unsure"]) and (worst := found.precision_at_worst):
            sentences.append(
                f"Tied or unsure: {doubtful:,}; if all those are wrong, it is {worst.value:.1%}."
            )
        if shared := sum(len(own) > 1 for own in found.rated.values()):
            kappa = "undefined, since all answers are the same" if self.kappa is None else f"{self.kappa:.2f}"
            sentences.append(f"{self._kappa_name}'s kappa is {kappa}.")
            sentences.append(
                f"Raters differ on {len(found.disagreements):,} of the {shared:,} that they share."
            )
        elif len(found.raters) > 1:
            sentences.append("No label has two raters, so there is no kappa.")
        return " ".join(sentences)

    def overview(self) -> list[Table]:
        found, level = self.assessment, self.assessment.population.level
        tables = [self._strata, self._answers]
        if found.pairs:
            columns = ("first", "second", "labels", "alike", "kappa", "right or wrong")
            tables.append(Table(columns, found.pairs, "Agreement"))
        if differing := found.disagreements:
            rows = [
                (
                    ", ".join(filter(None, (entry.release, claim.module, claim.function)))
                    or claim.commit[:8],
                    claim.fix[:8],
                    "; ".join(f"{name}: {worded(one.answer, level)}" for name, one in sorted(own.items())),
                )
                for claim in differing[:_MOST_SHOWN]
                for entry, own in [(found.population.entries[claim], found.rated[claim])]
            ]
            rest = f" ({_MOST_SHOWN} of the {len(differing):,} in disagreements.csv)" * (
                len(differing) > _MOST_SHOWN
            )
            tables.append(Table(("label", "fix", "ratings"), rows, f"Disagreements{rest}"))
        return tables

    def own_summary(self) -> dict[str, Any]:
        found, worst = self.assessment, self.assessment.precision_at_worst
        counts = {"labels": len(found.population.entries), "rated": len(found.rated), **self._verdicts}
        return {
            "options": {"ratings": self.file_names, "level": found.population.level},
            "counts": counts | {"raters": len(found.raters), "disagreements": len(found.disagreements)},
            "precision": _rounded(self.precision),
            "precision_at_worst": _rounded(worst),
            "kappa": self.kappa and round(self.kappa, 4),
            "kappa_by": self._kappa_name if found.pairs else None,
            "strata": _records(self._strata),
            "raters": {
                name: {"answers": self._counts_of(name), "precision": _rounded(found.precision_by(name))}
                for name in found.raters
            },
            "pairs": _records(Table(Pair._fields, found.pairs)),
            "skipped": {"stale_ratings": [rating.where for rating in found.stale]},
        }

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield "rated.csv", self._labels(list(self.assessment.rated)).csv()
        yield "disagreements.csv", self._labels(self.assessment.disagreements).csv()

    @property
    def _kappa_name(self) -> str:
        return "Cohen" if len(self.assessment.pairs) == 1 else "Fleiss"

    @property
    def _verdicts(self) -> dict[str, int]:
        counts = Counter(self.assessment.verdicts.values())
        return {name: counts[value] for value, name in _VERDICTS.items()}

    @property
    def _strata(self) -> Table:
        found = self.assessment
        rows = [
            (name, found.population.sizes[name], len(own), sum(own) / len(own) if own else None)
            for name, own in found.by_stratum(found.verdicts).items()
        ]
        return Table(("stratum", "labels", "decided", "precision"), rows)

    def _counts_of(self, rater: str) -> dict[str, int]:
        counts = Counter(self.assessment.answers_of(rater).values())
        return {worded(answer, self.assessment.population.level): counts[answer] for answer in ANSWERS}

    @property
    def _answers(self) -> Table:
        counts = {name: self._counts_of(name) for name in self.assessment.raters}
        rows = [(answer, *(own[answer] for own in counts.values())) for answer in next(iter(counts.values()))]
        return Table(("rating", *counts), rows)

    def _labels(self, claims: Sequence[Claim]) -> Table:
        found, level = self.assessment, self.assessment.population.level
        entries = found.population.entries
        rows = [
            (
                *_cells(entries[claim], level).values(),
                entries[claim].stratum,
                _VERDICTS[found.verdicts[claim]],
                *(worded(own[name].answer, level) if name in own else None for name in found.raters),
                "; ".join(f"{name}: {one.note}" for name, one in sorted(own.items()) if one.note),
            )
            for claim in claims
            for own in [found.rated[claim]]
        ]
        names = (f"by {name}" for name in found.raters)
        return Table(
            (*_cells(next(iter(entries.values())), level), "stratum", "verdict", *names, "notes"), rows
        )


def _cells(entry: Entry, level: str) -> dict[str, str]:
    """The columns that name a label at this level."""
    cells = {"release": entry.release, **entry.claim._asdict(), "issue": ";".join(entry.issues)}
    unused = {"file": ["function"], "commit": ["release", "module", "function"]}.get(level, [])
    return {name: cell for name, cell in cells.items() if name not in unused}


def _records(table: Table) -> list[dict[str, Any]]:
    rows = ([round(cell, 4) if isinstance(cell, float) else cell for cell in row] for row in table.rows)
    return [dict(zip(table.columns, row, strict=True)) for row in rows]


def _rounded(estimate: Estimate | None) -> dict[str, float] | None:
    return {name: round(value, 4) for name, value in estimate._asdict().items()} if estimate else None
