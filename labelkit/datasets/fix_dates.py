"""When the releases of mined data were made, and when each buggy label first became known."""

import json
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from labelkit.datasets.cells import day_comes_first, timestamp
from labelkit.datasets.layout import EVIDENCE_FILE, release_file
from labelkit.datasets.release_table import ReleaseTable, module_name
from labelkit.datasets.tables import Table
from labelkit.datasets.tables.reading import stream_table
from labelkit.datasets.tables.text import File, open_text
from labelkit.runtime.errors import InputError

_BUGS_FILE = "bugs.csv"
_BUG_COLUMNS = frozenset({"release", "module", "fix"})

_Fixes = dict[str, list[tuple[float, str, str]]]
"""By release: the time, module and function of each fix, the earliest first."""


@dataclass(frozen=True, eq=False)
class FixDates:
    """Of one project, in seconds since 1970. Nothing is read until it is asked for."""

    bugs: Table | File
    """The content of `bugs.csv`, or the output folder that may hold one."""
    releases: Iterable[Mapping[str, Any]] | None = None
    """As in the summary, from which they are read if they are not given."""

    def attach(self, releases: Iterable[ReleaseTable]) -> list[ReleaseTable]:
        return [replace(release, fix_dates=self) for release in releases]

    def released(self, release: ReleaseTable) -> float | None:
        return self._released.get(_key(release.name))

    def known_since(self, release: ReleaseTable) -> list[float] | None:
        """The time of each row's first fix, or NaN. None if no fix is dated."""
        if release.modules is None or release.label_column != "bug" or not self._fixes:
            return None
        first: dict[tuple[str, str], float] = {}
        for time, module, function in self._fixes.get(_key(release.name), ()):
            first.setdefault((module, function if release.functions else ""), time)
        rows = zip(release.modules, release.functions or [""] * len(release), strict=True)
        return [first.get(row, math.nan) for row in rows]

    @cached_property
    def _released(self) -> dict[str, float]:
        releases = self._json("summary.json").get("releases", ()) if self.releases is None else self.releases
        dates = {_key(own["release"]): own.get("date") or "" for own in releases}
        times = _times(set(dates.values()), "The summary")
        return {name: times[date] for name, date in dates.items() if date in times}

    @cached_property
    def _fixes(self) -> _Fixes:
        if isinstance(self.bugs, Table):
            return self._by_release(self.bugs.columns, self.bugs.rows)
        if not (file := self.bugs / _BUGS_FILE).is_file():
            return {}
        with open_text(file, own=True) as stream:
            header, _, rows = stream_table(
                stream, str(file), _BUG_COLUMNS.issubset, "release, module and fix"
            )
            return self._by_release(header.names, rows)

    def _by_release(self, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> _Fixes:
        # Format 1 has the fixes' dates only among its evidence.
        commits = {} if "fixed" in columns else self._json(EVIDENCE_FILE).get("commits", {})
        by_date: dict[str, list[list[str]]] = {}
        for row in rows:
            bug = dict(zip(columns, row, strict=True))
            date = bug.get("fixed") or commits.get(bug["fix"], {}).get("date", "")
            names = [module_name(bug.get(name) or "") for name in ("release", "module", "function")]
            by_date.setdefault(date, []).append(names)
        fixes: _Fixes = {}
        for date, time in sorted(_times(by_date, _BUGS_FILE).items(), key=lambda pair: pair[1]):
            for release, module, function in by_date[date]:
                fixes.setdefault(_key(release), []).append((time, module, function))
        return fixes

    def _json(self, name: str) -> dict[str, Any]:
        if isinstance(self.bugs, Table) or not (path := self.bugs / name).is_file():
            return {}
        try:
            with open_text(path, own=True) as stream:
                return json.load(stream)
        except ValueError:
            raise InputError(f"{path} is not valid JSON. Write the folder again.") from None


def _key(release: str) -> str:
    """A release that is read back is named after its file."""
    return release_file("release", release)


def _times(dates: Collection[str], origin: str) -> dict[str, float]:
    """Of the dates that are not empty."""
    times, day_first = {}, day_comes_first(list(dates))
    for date in dates:
        if (time := timestamp(date, day_first)) is None:
            raise InputError(
                f"{origin} has the date {date[:30]!r}, which is unclear. Write it as in 2024-01-31."
            )
        if not math.isnan(time):
            times[date] = time
    return times
