"""The features of every row: source metrics, then process metrics."""

import marshal
from collections.abc import Iterator
from functools import partial

from labelkit.mining.modules import Modules, Source
from labelkit.mining.process import PROCESS_FEATURES, EarlierFixes, process_metrics
from labelkit.mining.study import Study
from labelkit.runtime.progress import track
from labelkit.source import SOURCE_FEATURES, Measures, ReleaseFeatures

FEATURES = (*SOURCE_FEATURES, *PROCESS_FEATURES)


def release_features(study: Study, modules: Modules) -> Iterator[list[tuple]]:
    """For each release, the features of its rows."""
    source_metrics, earlier_fixes = _SourceMetrics(), EarlierFixes(study)

    def measure(index: int) -> list[tuple]:
        rows = modules.rows[index]
        measured = source_metrics.of(rows)
        return [(measured[path], *process_metrics(study, index, path)) for path in rows]

    for index, release in enumerate(track(study.releases, "Measuring releases")):
        rows, previous = modules.rows[index], study.previous(release)
        # Fixes depend on the tracker; all else follows from the two commits and what could be read.
        key = (
            "features",
            release.commit,
            previous and previous.commit,
            study.repository.mailmap,
            list(rows),
            study.uncounted(index),
        )
        features = study.cache.get(key, partial(measure, index))
        yield [
            (*source, *process, earlier_fixes.count(index, (path, *old_names)))
            for path, (source, process, old_names) in zip(rows, features, strict=True)
        ]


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
