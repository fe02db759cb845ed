"""The options that say what to label, and how. Each field is a keyword of the commands, named as its flag."""

import inspect
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Any, NamedTuple

from dateutil.relativedelta import relativedelta

from labelkit.fixes.finding import FixSources
from labelkit.fixes.listed import read_listed_fixes
from labelkit.history import Repository
from labelkit.history.location import Location
from labelkit.history.log import Timeline
from labelkit.history.releases import ReleaseFinder
from labelkit.mining.labellers.registry import FORMATS, LEVELS
from labelkit.runtime.errors import InputError, check_choice
from labelkit.runtime.lengths import day, parse_length
from labelkit.runtime.versions import version_key
from labelkit.source import SOURCE_SUFFIXES
from labelkit.source.selection import FileFilter
from labelkit.trackers import KEYWORDS, TrackerOptions, load_issues
from labelkit.trackers.registry import tracker_parameters

_File = str | os.PathLike[str]


@dataclass(frozen=True)
class Scope:
    """Which releases and files to label, by which fixes, and as of when."""

    releases: str | Sequence[str] | None = None
    release: Mapping[str, str] | None = None
    include_tests: bool = False
    until: str | date | None = None
    include: str | Sequence[str] | None = None
    exclude: str | Sequence[str] | None = None
    tags: str | None = None
    every: str | None = None
    fixes: _File | None = None
    keep_young: bool = False

    def __post_init__(self) -> None:
        self.files.check()
        if self.every is not None:
            parse_length("--every", self.every)
            if self.tags is not None:
                raise InputError("--tags and --every are two ways to choose the releases. Give one of them.")

    @property
    def files(self) -> FileFilter:
        include, exclude = (
            [given] if isinstance(given, str) else list(given or ()) for given in (self.include, self.exclude)
        )
        return FileFilter(include, exclude, self.include_tests)

    def finder(self, repository: Repository) -> ReleaseFinder:
        return ReleaseFinder(
            repository, self.release or {}, SOURCE_SUFFIXES, tags=self.tags, every=self.every
        )

    @property
    def names(self) -> list[str]:
        names = self.releases.split(",") if isinstance(self.releases, str) else self.releases or []
        return [name.strip() for name in names]

    @property
    def end(self) -> int | None:
        """The last second of the `until` day, in UTC."""
        if self.until is None:
            return None
        try:
            last_day = date.fromisoformat(self.until.strip()) if isinstance(self.until, str) else self.until
        except ValueError:
            raise InputError(f"--until is `{self.until}`. Give a date as YYYY-MM-DD.") from None
        return int(datetime.combine(last_day, time.max, UTC).timestamp())

    @property
    def options(self) -> dict[str, Any]:
        return {
            "releases": self.names or None,
            "release": dict(self.release or {}),
            "tags": self.tags,
            "every": self.every,
            "include": self.files.include or None,
            "exclude": self.files.exclude or None,
            "include_tests": bool(self.include_tests),
            "fixes": self.fixes and Path(self.fixes).name,
            "until": None if self.end is None else day(self.end),
            "keep_young": bool(self.keep_young),
        }

    def timeline(self, repository: Repository, *, may_be_empty: bool = False) -> Timeline:
        finder = self.finder(repository)
        known, skipped = finder.discover()
        chosen = known
        if self.names:
            chosen = finder.find(
                list({version_key(name): name for name in [*(self.release or ()), *self.names]}.values())
            )
            skipped = {}
        if not (chosen or may_be_empty):
            raise finder.none_found()
        keys = {version_key(release.name) for release in chosen}
        others = [release for release in known if version_key(release.name) not in keys]
        if (end := self.end) is not None:
            skipped |= {
                release.revision: "it was released after --until" for release in chosen if release.date > end
            }
            first = min(chosen, key=lambda release: release.date)
            chosen, others = (
                [release for release in releases if release.date <= end] for releases in (chosen, others)
            )
            if not chosen:
                raise InputError(
                    f"The first release, {first.name}, dates from {day(first.date)}. Give a later --until."
                )
        return Timeline(chosen, others, end, skipped)


@dataclass(frozen=True)
class Rules:
    """The labellers' own options."""

    window: str = "6m"
    affected: str = "earliest"

    def __post_init__(self) -> None:
        check_choice("--affected", self.affected, ("earliest", "listed", "range"))
        self.window_length()

    def window_length(self) -> relativedelta | None:
        """None if a window lasts until the next release."""
        return (
            None if self.options["window"] == "next" else parse_length("--window", self.window, ", or `next`")
        )

    @property
    def options(self) -> dict[str, Any]:
        return {"window": self.window.strip().lower(), "affected": self.affected}


@dataclass(frozen=True)
class Rows:
    """What a row stands for, what it holds, and how it is written."""

    level: str = "file"
    with_code: bool = False
    format: str = "csv"

    def __post_init__(self) -> None:
        check_choice("--level", self.level, LEVELS)
        check_choice("--format", self.format, FORMATS)

    @property
    def options(self) -> dict[str, Any]:
        return {"level": self.level, "with_code": bool(self.with_code), "format": self.format}


class Options(NamedTuple):
    scope: Scope
    rules: Rules
    rows: Rows
    tracker: TrackerOptions

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> "Options":
        def own(group: type) -> dict[str, Any]:
            return {
                field.name: _settled(keywords[field.name])
                for field in fields(group)
                if field.name in keywords
            }

        return cls(Scope(**own(Scope)), Rules(**own(Rules)), Rows(**own(Rows)), TrackerOptions(**keywords))

    @property
    def options(self) -> dict[str, Any]:
        """As a summary records them."""
        return self.rows.options | self.scope.options | self.rules.options

    def inputs(self, repository: Repository) -> list[Path | Location]:
        return [
            repository.location,
            *map(Path, filter(None, [*self.tracker.files, self.scope.fixes])),
        ]

    def fix_sources(self, repository: Repository) -> FixSources:
        listed = read_listed_fixes(self.scope.fixes, repository) if self.scope.fixes else ()
        origin = repository.location.origin_url
        messages = None if listed else lambda: [commit.message for commit in repository.graph().values()]
        return FixSources(load_issues(self.tracker, origin, messages) if self.tracker.given else None, listed)


def _settled(value: Any) -> Any:
    """Any iterable may stand for a list, though it can be read only once or has no truth value."""
    return (
        [str(item) for item in value]
        if isinstance(value, Iterable) and not isinstance(value, str | Mapping)
        else value
    )


def keywords(*groups: type, tracker: Iterable[str] = KEYWORDS) -> list[inspect.Parameter]:
    """These groups' fields and these options of the trackers, as a command's parameters."""
    own = [one for group in groups for one in inspect.signature(group).parameters.values()]
    return own + tracker_parameters(tracker)
