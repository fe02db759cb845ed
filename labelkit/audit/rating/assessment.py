"""What people's ratings of a sample say of an output folder's labels."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from labelkit.audit.rating.estimates import Estimate, cohen_kappa, fleiss_kappa, precision, verdict
from labelkit.audit.rating.ratings import RIGHT, UNSURE, WRONG, Claim, Rating, read_ratings, resolved
from labelkit.audit.rating.sample import Population
from labelkit.runtime.errors import InputError, some_of


class Pair(NamedTuple):
    first: str
    second: str
    labels: int
    alike: float
    kappa: float | None
    kappa_right_or_wrong: float | None
    """Where both were sure, whatever their reasons."""


@dataclass(frozen=True)
class Assessment:
    population: Population
    rated: dict[Claim, dict[str, Rating]]
    """By rater."""
    stale: list[Rating]

    @cached_property
    def raters(self) -> list[str]:
        return sorted({rater for own in self.rated.values() for rater in own})

    @cached_property
    def verdicts(self) -> dict[Claim, float | None]:
        return {claim: verdict(one.answer for one in own.values()) for claim, own in self.rated.items()}

    def by_stratum(self, verdicts: Mapping[Claim, float | None]) -> dict[str, list[float]]:
        grouped: dict[str, list[float]] = {name: [] for name in self.population.sizes}
        for claim, own in verdicts.items():
            if own is not None:
                grouped[self.population.entries[claim].stratum].append(own)
        return grouped

    @cached_property
    def precision(self) -> Estimate | None:
        return self._estimate(self.verdicts)

    @property
    def precision_at_worst(self) -> Estimate | None:
        """If every tied or unsure label is wrong."""
        return self._estimate({claim: float(own == 1) for claim, own in self.verdicts.items()})

    def answers_of(self, rater: str) -> dict[Claim, str]:
        return {claim: own[rater].answer for claim, own in self.rated.items() if rater in own}

    def precision_by(self, rater: str) -> Estimate | None:
        return self._estimate({claim: verdict([answer]) for claim, answer in self.answers_of(rater).items()})

    @cached_property
    def pairs(self) -> list[Pair]:
        """Each two raters who rated some label both."""
        pairs = []
        for first, second in combinations(self.raters, 2):
            others = self.answers_of(second)
            if both := [(own, others[c]) for c, own in self.answers_of(first).items() if c in others]:
                sure = [(one == RIGHT, other == RIGHT) for one, other in both if UNSURE not in (one, other)]
                alike = fmean(one == other for one, other in both)
                pairs.append(Pair(first, second, len(both), alike, cohen_kappa(both), cohen_kappa(sure)))
        return pairs

    @property
    def kappa(self) -> float | None:
        """Cohen's for one pair of raters, and Fleiss's for more."""
        if len(self.pairs) == 1:
            return self.pairs[0].kappa
        return fleiss_kappa([one.answer for one in own.values()] for own in self.rated.values())

    @cached_property
    def disagreements(self) -> list[Claim]:
        return [claim for claim, own in self.rated.items() if len({one.answer for one in own.values()}) > 1]

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.stale:
            notes.append(
                f"Ratings of labels that {self.population.folder.name} does not have were left out: "
                f"{len(self.stale):,} ({some_of((one.where for one in self.stale), 1)}). The precision "
                "may be biased. Give the folder that the sample was drawn from."
            )
        if chosen := sum(not any(one.is_drawn for one in own.values()) for own in self.rated.values()):
            notes.append(
                f"Rated labels without a sample's `item` number: {chosen:,}. The precision holds only if "
                "they were chosen at random."
            )
        unseen = [name for name, own in self.by_stratum(self.verdicts).items() if not own]
        if unseen and self.precision:
            notes.append(
                f"No label has a verdict in these strata: {some_of(unseen)}. The precision is that of the "
                "others, and the interval allows for anything in these. Rate more labels."
            )
        return notes

    def _estimate(self, verdicts: Mapping[Claim, float | None]) -> Estimate | None:
        return precision(self.by_stratum(verdicts), self.population.sizes)


def assess(population: Population, files: Sequence[Path]) -> Assessment:
    commits = {id for claim in population.entries for id in (claim.commit, claim.fix)}
    rated: dict[Claim, dict[str, Rating]] = defaultdict(dict)
    stale = []
    for rating in resolved(read_ratings(files, population.level), commits, population.releases):
        if rating.claim in population.entries:
            rated[rating.claim][rating.rater] = rating
        else:
            stale.append(rating)
    if population.summary.get("ratings") and any(rating.answer in WRONG for rating in stale):
        raise InputError(
            f"{population.folder} was corrected by ratings, and lacks labels that these call wrong, so its "
            "precision would look too high. Give the folder that the sample was drawn from, or rate a new "
            "sample of this one, with another --seed."
        )
    if not rated:
        raise InputError(
            f"None of the {len(stale):,} ratings is about a label of {population.folder}. Give the folder "
            "that the sample was drawn from."
        )
    return Assessment(population, dict(rated), stale)
