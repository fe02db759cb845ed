"""When the releases of mined data were made, and when each buggy label first became known."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any

from labelkit.datasets.layout import EVIDENCE_FILE, release_file
from labelkit.datasets.release_table import ReleaseTable, module_name
from labelkit.datasets.tables import Table
from labelkit.datasets.tables.reading import stream_table
from labelkit.datasets.tables.text import File, open_text
from labelkit.runtime.errors import InputError

_BUGS_FILE = "bugs.csv"
_BUG_COLUMNS = frozenset({"release", "module", "fix"})


@dataclass(frozen=True, eq=False)
class FixDates:
    """Of one project. Nothing is read until it is asked for."""

    bugs: Table | File
    """The content of `bugs.csv`, or the output folder that may hold one."""
    releases: Iterable[Mapping[str, Any]] | None = None
    """As in the summary, from which they are read if they are not given."""

    def attach(self, releases: Iterable[ReleaseTable]) -> list[ReleaseTable]:
        return [replace(release, fix_dates=self) for release in releases]

    def released(self, release: ReleaseTable) -> date | None:
        return self._released.get(_key(release.name))

    def known_since(self, release: ReleaseTable) -> list[date | None] | None:
        """The day of each row's first fix. None if no fix is dated."""
        if not self._fixes or release.modules is None or release.label_column != "bug":
            return None
        first: dict[tuple[str, str], date] = {}
        for day, module, function in sorted(self._fixes.get(_key(release.name), ())):
            first.setdefault((module, function if release.functions else ""), day)
        return list(
            map(first.get, zip(release.modules, release.functions or [""] * len(release), strict=True))
        )

    @cached_property
    def _released(self) -> dict[str, date]:
        releases = self._json("summary.json").get("releases", ()) if self.releases is None else self.releases
        return {_key(own["release"]): _day(own["date"], "The summary") for own in releases if own.get("date")}

    @cached_property
    def _fixes(self) -> dict[str, list[tuple[date, str, str]]]:
        if isinstance(self.bugs, Table):
            return self._by_release(self.bugs.columns, self.bugs.rows)
        if not (file := self.bugs / _BUGS_FILE).is_file():
            return {}
        with open_text(file, own=True) as stream:
            header, _, rows = stream_table(
                stream, str(file), _BUG_COLUMNS.issubset, "release, module and fix"
            )
            return self._by_release(header.names, rows)

    def _by_release(
        self, columns: Sequence[str], rows: Iterable[Sequence[Any]]
    ) -> dict[str, list[tuple[date, str, str]]]:
        # Format 1 has the fixes' dates only among its evidence.
        commits = {} if "fixed" in columns else self._json(EVIDENCE_FILE).get("commits", {})
        by_release: dict[str, list[tuple[date, str, str]]] = {}
        for row in rows:
            bug = dict(zip(columns, row, strict=True))
            if day := bug.get("fixed") or commits.get(bug["fix"], {}).get("date"):
                names = module_name(bug["module"]), module_name(bug.get("function") or "")
                by_release.setdefault(module_name(bug["release"]), []).append((_day(day, _BUGS_FILE), *names))
        return {_key(release): fixes for release, fixes in by_release.items()}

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


def _day(text: str, origin: str) -> date:
    try:
        return date.fromisoformat(text.strip())
    except ValueError:
        raise InputError(
            f"{origin} has the date {text[:30]!r}. Write dates as 2024-01-31, as `labelkit mine` does."
        ) from None
