"""The features of every row: source metrics, then what was done to the file in the release's own ancestry."""

import marshal
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial

from labelkit.fixes import Fix
from labelkit.history.log import History, Touch
from labelkit.history.releases import ReleaseCommit
from labelkit.mining.project import Project
from labelkit.mining.units import Modules, Source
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
_DAY = 86_400


def process_metrics(
    history: History, release: ReleaseCommit, previous: ReleaseCommit | None, path: str
) -> tuple[tuple[float, ...], tuple[str, ...]]:
    """All the metrics but `earlier_fixes`, and the file's earlier names."""
    contained, previous_bit = history.containment, history.bit(previous)
    touches = history.files.behind(path, contained, history.bit(release))
    recent = [touch for touch in touches if not contained[touch.commit.id] & previous_bit]
    born = min((commit.committed for commit, _ in touches), default=release.date)
    by_main_author = max(Counter(commit.author for commit, _ in touches).values(), default=0)
    age = max(0, release.date - born) // _DAY
    share = round(by_main_author / len(touches), 4) if touches else 0.0
    old_names = {change.path for _, change in touches} - {path}
    return (*_activity(touches), *_activity(recent), age, share), tuple(old_names)


class EarlierFixes:
    def __init__(self, project: Project) -> None:
        self._history = project.history
        self._links: dict[str, list[Fix]] = defaultdict(list)
        for fixed in project.fixes.files:
            self._links[fixed.change.path].append(fixed.fix)

    def count(self, release: ReleaseCommit, names: Iterable[str]) -> int:
        """The bugs fixed in a file of these names, as far as was known at a release."""
        contained, bit, date = self._history.containment, self._history.bit(release), release.date
        return len(
            {
                link.bug
                for name in names
                for link in self._links.get(name, ())
                # That a commit was a bug's fix is known only once the bug is resolved.
                if contained[link.commit.id] & bit and (link.resolved or 0) <= date
            }
        )


def _activity(touches: list[Touch]) -> tuple[int, int, int, int]:
    added = deleted = 0
    authors = set()
    for commit, change in touches:
        authors.add(commit.author)
        added += change.added
        deleted += change.deleted
    return len(touches), len(authors), added, deleted


FEATURES = (*SOURCE_FEATURES, *PROCESS_FEATURES)


def release_features(project: Project) -> Iterator[dict[str, tuple]]:
    """For each release, the features of its rows, by path."""
    history, repository = project.history, project.history.repository
    source_metrics, earlier_fixes = _SourceMetrics(), EarlierFixes(project)

    def measure(
        release: ReleaseCommit, previous: ReleaseCommit | None, rows: dict[str, Source]
    ) -> list[tuple]:
        measured = source_metrics.of(rows)
        return [(measured[path], *process_metrics(history, release, previous, path)) for path in rows]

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
            path: (*source, *process, earlier_fixes.count(release, (path, *old_names)))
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
