"""A project's releases, or periods of its commits, with the days on which their labels became known."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

import cpdp
from cpdp.experiments.folds import Dated
from labelkit.datasets import ReleaseTable
from labelkit.runtime.errors import InputError
from labelkit.runtime.lengths import DAY, day

_MOST_PERIODS = 10
_COMMITS_FOR_A_PERIOD = 100


def released(table: ReleaseTable) -> float | None:
    """In days since 1970, as all days here."""
    time = table.fix_dates.released(table) if table.fix_dates else None
    return None if time is None else time // DAY


def known_since(table: ReleaseTable) -> np.ndarray | None:
    """The day on which each row's first bug was fixed, or NaN. None if the data has no such days."""
    times = table.known_since
    if times is None and table.fix_dates:
        times = table.fix_dates.known_since(table)
    return None if times is None else np.array(times) // DAY


def dated_releases(tables: Sequence[ReleaseTable], releases: Sequence[cpdp.Release]) -> list[Dated]:
    """One project's releases. Without dates they are taken in the order of their versions."""
    days = [own for own in map(released, tables) if own is not None]
    if len(days) < len(tables):
        return [Dated(release, at, at) for at, release in enumerate(releases)]
    history = map(Dated, releases, days, days, map(known_since, tables))
    return sorted(history, key=lambda part: part.first)


def periods(tables: Sequence[ReleaseTable], commits: cpdp.Release) -> list[Dated]:
    """The pooled `commits` of these tables, cut between days into periods of about equal size."""
    days = np.concatenate([_commit_days(table) for table in tables])
    known = [own for own in map(known_since, tables) if own is not None]
    count = min(max(len(days) // _COMMITS_FOR_A_PERIOD, 2), _MOST_PERIODS)
    starts = np.sort(days)[len(days) * np.arange(1, count) // count]
    period_of = np.searchsorted(starts, days, side="right")
    history = []
    for period in np.unique(period_of):
        rows = np.flatnonzero(period_of == period)
        first, last, part = days[rows].min(), days[rows].max(), commits.take(rows)
        name = f"{day(first * DAY)}..{day(last * DAY)}"
        assert part.index is not None
        part = replace(
            part, name=name, index=part.index.remove_unused_levels().set_levels([name], level="release")
        )
        history.append(
            Dated(part, first, last, np.concatenate(known)[rows] if len(known) == len(tables) else None)
        )
    return history


def _commit_days(table: ReleaseTable) -> np.ndarray:
    if table.dates is None:
        other = "project" if table.level == "commit" else "release"
        raise InputError(
            f"--split time needs rows of commits with a `date` column, which {table.path} does not have. "
            f"Use --split {other}, or give the output of `labelkit mine --level commit`."
        )
    days = np.array(table.dates) // DAY
    if np.isnan(days).any():
        raise InputError(
            f"{table.where(int(np.isnan(days).argmax()))} has no date. Give one, or remove the row."
        )
    return days
