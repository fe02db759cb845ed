"""`predict --backtest`: how the list would have done on this repository's earlier releases."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

import numpy as np

from labelkit.history.releases import ReleaseCommit
from labelkit.mining.levels import MethodLevel
from labelkit.mining.maturity import Maturity
from labelkit.prediction.budget import Budget
from labelkit.prediction.ranking import Scores, in_order, score
from labelkit.prediction.record import Record, Target
from labelkit.prediction.training import Training, evenly, from_history
from labelkit.source.outline import Outline

FEWEST_BUGS = 5

_MOST_TRIALS = 8
_SHUFFLES = 50


class Trial(NamedTuple):
    """One earlier release, and the share of its later-fixed bugs that each list meets within the budget."""

    release: str
    bugs: int
    predict: float
    chance: float
    largest_first: float
    smallest_first: float


def try_earlier_releases(
    record: Record,
    budget: Budget,
    seed: int,
    given: Training | None = None,
    *,
    keep_young: bool = False,
    scorer: Callable[[Training, Target], Scores] = score,
) -> list[Trial]:
    """Each release is ranked with the labels that were known on its day, or else with the `given` data."""
    bugs, trials = later_bugs(record), []
    for release in releases_to_try(record, bugs):
        earlier = [one for one in record.project.releases[:-1] if one.date < release.date]
        training = given or from_history(record, earlier, keep_young, known_at=release.date)
        target, dice = record.targets[release], np.random.default_rng(seed)
        effort = target.modules.effort
        lines = budget.lines(int(effort.sum()))

        def met(order: np.ndarray) -> float:
            listed = set(order[effort[order].cumsum() <= lines].tolist())  # noqa: B023
            return fmean(not listed.isdisjoint(rows) for rows in bugs[release].values())  # noqa: B023

        shares = (
            met(in_order(scorer(training, target), target, lines, seed)),
            fmean(met(dice.permutation(len(effort))) for _ in range(_SHUFFLES)),
            met(np.argsort(-effort, kind="stable")),
            met(np.argsort(effort, kind="stable")),
        )
        trials.append(Trial(release.name, len(bugs[release]), *(round(share, 4) for share in shares)))
    return trials


def releases_to_try(record: Record, bugs: dict[ReleaseCommit, dict]) -> Sequence[ReleaseCommit]:
    maturity = Maturity.of(record.project, record.in_files)
    fit = [
        release
        for release in record.project.releases[:-1]
        if len(bugs[release]) >= FEWEST_BUGS
        and record.targets[release].places
        and not maturity.is_young(release)
    ]
    return evenly(fit, _MOST_TRIALS)


def later_bugs(record: Record) -> dict[ReleaseCommit, dict[str, set[int]]]:
    """For each release and each bug first fixed after it, the rows that hold one of its faulty lines."""
    project, outline = record.project, lru_cache(maxsize=64)(Outline)
    first_fixed: dict[str, int] = {}
    for fix in project.fixes.links:
        first_fixed[fix.bug] = min(fix.commit.committed, first_fixed.get(fix.bug, fix.commit.committed))
    bugs: dict[ReleaseCommit, dict[str, set[int]]] = defaultdict(dict)
    for unit, labels in record.in_files.buggy.items():
        rows = record.targets[unit.revision].rows
        for _, fix, _, match in labels:
            if match and first_fixed[fix.bug] > unit.revision.date:
                names = [""]
                if isinstance(record.level, MethodLevel):
                    code = outline(project.modules.source_of(unit).outline)
                    names = [function.name for function in map(code.function_at, match.positions) if function]
                own = bugs[unit.revision].setdefault(fix.bug, set())
                own.update(rows[unit.path, name] for name in names if (unit.path, name) in rows)
    return bugs
