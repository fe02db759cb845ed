"""The rules by which the time-window and affected-version approaches assign a fix to releases."""

import re
from datetime import UTC, datetime

from dateutil.relativedelta import relativedelta

from labelkit.fixes import Fix
from labelkit.history.releases import Release
from labelkit.mining.study import Study
from labelkit.runtime.errors import InputError, check_choice
from labelkit.runtime.versions import parse_version, version_key

LABELLERS = ("content", "szz", "time-window", "affected-version")
_AFFECTED = ("earliest", "listed", "range")
_WINDOW = re.compile(
    r"([1-9]\d{0,2}|[1-9]\d{3}(?= *d)) *(?:(d)(?:ays?)?|(w)(?:eeks?)?|(m)(?:o|onths?)?|(y)(?:ears?)?)"
)


class Rules:
    def __init__(self, window: str = "6m", affected: str = "earliest") -> None:
        check_choice("--affected", affected, _AFFECTED)
        self.window, self.affected = window.strip().lower(), affected
        self._length: relativedelta | None = None
        if self.window != "next":
            found = _WINDOW.fullmatch(self.window)
            if not found:
                raise InputError(
                    f"--window is `{window}`. Give a length such as 90d, 8w, 6m or 1y, or `next`."
                )
            days, weeks, months, years = (int(found[1]) if unit else 0 for unit in found.groups()[1:])
            self._length = relativedelta(years=years, months=months, weeks=weeks, days=days)

    def window_end(self, release: Release, study: Study) -> float:
        if self._length:
            return (datetime.fromtimestamp(release.date, UTC) + self._length).timestamp()
        key = version_key(release.name)
        for releases in (study.releases, study.all_releases):
            later = [
                other.date
                for other in releases
                if other.date > release.date and version_key(other.name) > key
            ]
            if later:
                return min(later)
        return float("inf")

    def affected_releases(self, link: Fix, study: Study) -> set[int]:
        listed = {version.key for name in link.affected if (version := parse_version(name))}
        if not listed:
            return set()
        keys = dict(enumerate(version_key(release.name) for release in study.releases))
        earliest = min(listed)
        if self.affected == "earliest":
            return {index for index, key in keys.items() if key == earliest}
        chosen = {index for index, key in keys.items() if key in listed}
        if self.affected == "range":
            fixed = link.commit.committed
            chosen |= {
                index for index, key in keys.items() if key > earliest and study.releases[index].date < fixed
            }
        return chosen
