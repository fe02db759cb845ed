"""The rules by which the time-window and affected-version approaches assign a fix to releases."""

from datetime import UTC, datetime

from labelkit.fixes import Fix
from labelkit.history.releases import Release
from labelkit.mining.study import Study
from labelkit.runtime.errors import check_choice
from labelkit.runtime.lengths import parse_length
from labelkit.runtime.versions import parse_version, version_key

LABELLERS = ("content", "szz", "time-window", "affected-version")
_AFFECTED = ("earliest", "listed", "range")


class Rules:
    def __init__(self, window: str = "6m", affected: str = "earliest") -> None:
        check_choice("--affected", affected, _AFFECTED)
        self.window, self.affected = window.strip().lower(), affected
        self._length = None if self.window == "next" else parse_length("--window", window, ", or `next`")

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
