"""From ratings to the precision of all labels, and to how far the raters agree."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from labelkit.audit.rating.ratings import RIGHT, UNSURE

CONFIDENCE = 0.95


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def verdict(answers: Iterable[str]) -> float | None:
    """1 if most of the raters who were sure call the label right, 0 if wrong, and a half for a tie."""
    votes = [1 if answer == RIGHT else -1 for answer in answers if answer != UNSURE]
    return (0.5 if not sum(votes) else float(sum(votes) > 0)) if votes else None


def precision(verdicts: Mapping[str, Sequence[float]], sizes: Mapping[str, int]) -> Estimate | None:
    """The stratified mean, with Korn and Graubard's interval: Clopper and Pearson's, at the effective size.

    The interval allows for anything in a stratum without a verdict.
    """
    from scipy.special import betaincinv

    rated = {name: own for name, own in verdicts.items() if own}
    if not rated:
        return None
    covered = sum(sizes[name] for name in rated)
    strata = [(sizes[name] / covered, fmean(own), len(own)) for name, own in rated.items()]
    value = sum(sizes[name] * fmean(own) for name, own in rated.items()) / covered
    variance = sum(weight**2 * share * (1 - share) / max(1, count - 1) for weight, share, count in strata)
    # A stratum with no error found shows no variance, so Kish's size, from the weights alone, is the cap.
    size = 1 / sum(weight**2 / count for weight, _, count in strata)
    if variance:
        size = min(size, value * (1 - value) / variance)
    right, wrong, tail = size * value, size * (1 - value), (1 - CONFIDENCE) / 2
    low = float(betaincinv(right, wrong + 1, tail)) if right else 0.0
    high = float(betaincinv(right + 1, wrong, 1 - tail)) if wrong else 1.0
    seen = covered / sum(sizes.values())
    return Estimate(value, seen * low, seen * high + (1 - seen))


def cohen_kappa(pairs: Collection[tuple[object, object]]) -> float | None:
    """None if there is no pair, or if both raters always gave one answer."""
    if not pairs:
        return None
    first, second = (Counter(side) for side in zip(*pairs, strict=True))
    chance = sum(count * second[answer] for answer, count in first.items()) / len(pairs) ** 2
    return _beyond_chance(fmean(one == other for one, other in pairs), chance)


def fleiss_kappa(items: Iterable[Collection[str]]) -> float | None:
    """Over the items with at least two answers, whose number may vary."""
    counts = [Counter(answers) for answers in items if len(answers) > 1]
    if not counts:
        return None
    alike = fmean(
        sum(n * (n - 1) for n in own.values()) / (own.total() * (own.total() - 1)) for own in counts
    )
    shares = [fmean(own[answer] / own.total() for own in counts) for answer in sorted(set().union(*counts))]
    return _beyond_chance(alike, sum(share**2 for share in shares))


def _beyond_chance(observed: float, chance: float) -> float | None:
    return (observed - chance) / (1 - chance) if chance < 1 else None
