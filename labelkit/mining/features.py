"""The features of every row: source metrics, then what was done to the file in the release's own ancestry."""

import marshal
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from labelkit.fixes import Fix
from labelkit.history import Commit
from labelkit.history.log import History
from labelkit.history.releases import ReleaseCommit
from labelkit.mining.project import Project
from labelkit.mining.units import Modules, Source
from labelkit.runtime.lengths import DAY
from labelkit.runtime.progress import track
from labelkit.source import SOURCE_FEATURES, Measures, ReleaseFeatures
from labelkit.source.analysis import MISSING

PROCESS_FEATURES = (
    "commits",
    "authors",
    "lines_added",
    "lines_deleted",
    "commits_since_previous",
    "authors_since_previous",
    "lines_added_since_previous",
    "lines_deleted_since_previous",
    "age_days",
    "main_author_share",
    "earlier_fixes",
)


class Change(NamedTuple):
    """What a commit did to a file or a function, in lines."""

    commit: Commit
    added: int
    deleted: int


class Activity(NamedTuple):
    """What was done to a file or a function before a release."""

    counts: tuple[int, ...]
    main_author_share: float
    first: int | None
    last: int | None

    @classmethod
    def of(cls, changes: Sequence[Change], history: History, previous_bit: int) -> "Activity":
        contained, times = history.containment, [change.commit.committed for change in changes]
        recent = [change for change in changes if not contained[change.commit.id] & previous_bit]
        by_main_author = max(Counter(change.commit.author for change in changes).values(), default=0)
        share = round(by_main_author / len(changes), 4) if changes else 0.0
        return cls(
            (*_counts(changes), *_counts(recent)), share, min(times, default=None), max(times, default=None)
        )

    def without_recent(self) -> "Activity":
        return self._replace(counts=(*self.counts[:4], 0, 0, 0, 0)) if self.counts[4] else self

    def at(self, date: int) -> tuple[float, ...]:
        """All the PROCESS_FEATURES but `earlier_fixes`."""
        age = 0 if self.first is None else max(0, date - self.first) // DAY
        return *self.counts, age, self.main_author_share


class FilePasts:
    """Is given one release after another. A file that no commit between two of them touched is not redone."""

    def __init__(self, history: History) -> None:
        self._history, self._last_bit = history, 0
        self._known: dict[str, tuple[Activity, tuple[str, ...]]] = {}
        self._touched: dict[int, set[str]] = defaultdict(set)
        """The paths that commits touched, by the releases that contain those commits."""
        for commit, change in history.files.touches:
            self._touched[history.containment[commit.id]].update(filter(None, change[:2]))

    def of(
        self, release: ReleaseCommit, previous: ReleaseCommit | None, paths: Iterable[str]
    ) -> dict[str, tuple[Activity, tuple[str, ...]]]:
        """What was done to each file, and its earlier names."""
        bit, previous_bit = self._history.bit(release), self._history.bit(previous)
        stale = set().union(
            *(
                touched
                for bits, touched in self._touched.items()
                if (
                    not bits & self._last_bit or not bits & previous_bit
                    if bits & bit
                    else bits & self._last_bit
                )
            )
        )
        found = {}
        for path in paths:
            activity, old_names = self._known.get(path) or (None, ())
            if activity and path not in stale and stale.isdisjoint(old_names):
                found[path] = activity.without_recent(), old_names
            else:
                found[path] = file_past(self._history, release, previous, path)
        self._known, self._last_bit = found, bit
        return found


def file_past(
    history: History, release: ReleaseCommit, previous: ReleaseCommit | None, path: str
) -> tuple[Activity, tuple[str, ...]]:
    """What was done to a release's file, and its earlier names."""
    touches = history.files.behind(path, history.containment, history.bit(release))
    changes = [Change(commit, change.added, change.deleted) for commit, change in touches]
    old_names = {name for _, change in touches for name in change[:2] if name} - {path}
    return Activity.of(changes, history, history.bit(previous)), tuple(sorted(old_names))


def bugs_known_at(release: ReleaseCommit, fixes: Iterable[Fix], history: History) -> list[Fix]:
    """For each bug, the last of these fixes that was known at a release."""
    contained, bit = history.containment, history.bit(release)
    # That a commit was a bug's fix is known only once the bug is resolved.
    known = (fix for fix in fixes if contained[fix.commit.id] & bit and (fix.resolved or 0) <= release.date)
    return list({fix.bug: fix for fix in known}.values())


class EarlierFixes:
    def __init__(self, project: Project) -> None:
        self._history = project.history
        self._links: dict[str, list[Fix]] = defaultdict(list)
        for fixed in project.fixes.files:
            self._links[fixed.change.path].append(fixed.fix)

    def of(self, release: ReleaseCommit, names: Iterable[str]) -> list[Fix]:
        """The bugs fixed in a file of these names."""
        fixes = [fix for name in names for fix in self._links.get(name, ())]
        return fixes and bugs_known_at(release, fixes, self._history)


def _counts(changes: Sequence[Change]) -> tuple[int, int, int, int]:
    added = deleted = 0
    authors = set()
    for commit, more, fewer in changes:
        authors.add(commit.author)
        added += more
        deleted += fewer
    return len(changes), len(authors), added, deleted


FEATURES = (*SOURCE_FEATURES, *PROCESS_FEATURES)


def release_features(project: Project) -> Iterator[dict[str, tuple]]:
    """For each release, the features of its rows, by path."""
    history, repository = project.history, project.history.repository
    source_metrics, earlier_fixes = _SourceMetrics(), EarlierFixes(project)
    pasts = cache(partial(FilePasts, history))

    def measure(
        release: ReleaseCommit, previous: ReleaseCommit | None, rows: dict[str, Source]
    ) -> list[tuple]:
        measured = source_metrics.of(rows)
        return [
            (measured[path], activity.at(release.date), old_names)
            for path, (activity, old_names) in pasts().of(release, previous, rows).items()
        ]

    for release, rows in zip(
        track(project.releases, "Measuring releases"), project.modules.rows, strict=True
    ):
        previous, uncounted = history.timeline.previous(release), history.missing_behind(release)
        project.analyser.skipped.update(dict.fromkeys(uncounted, MISSING))
        # Fixes depend on the tracker; all else follows from the two commits and what could be read.
        key = (
            "features",
            release.commit,
            previous and previous.commit,
            repository.mailmap,
            list(rows),
            uncounted,
        )
        features = repository.cache.get(
            (*key, project.analyser.with_tests), partial(measure, release, previous, rows)
        )
        yield {
            path: (*source, *process, len(earlier_fixes.of(release, (path, *old_names))))
            for path, (source, process, old_names) in zip(rows, features, strict=True)
        }


def files_with_parse_errors(modules: Modules) -> list[str]:
    return sorted(
        {path for rows in modules.rows for path, source in rows.items() if not source.parsed_cleanly}
    )


class _SourceMetrics:
    """Keeps one release's measures unpacked. Unchanged files keep their objects, so their work is reused."""

    def __init__(self) -> None:
        self._features = ReleaseFeatures()
        self._unpacked: dict[bytes, Measures] = {}

    def of(self, rows: dict[str, Source]) -> dict[str, tuple]:
        packed = {source.measures for source in rows.values()}
        self._unpacked = {each: self._unpacked.get(each) or marshal.loads(each) for each in packed}
        return self._features.of({path: self._unpacked[source.measures] for path, source in rows.items()})
