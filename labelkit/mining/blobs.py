"""Analyse each distinct blob once, on all cores, and remember the result."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from labelkit.runtime.cache import Cache
from labelkit.runtime.parallel import parallel_map, worker_count
from labelkit.runtime.progress import track
from labelkit.source import SourceTooLarge

Reader = Callable[[Iterable[str]], Iterator[tuple[str, bytes | None]]]
Job = tuple[str, ...]
"""A path, then the blobs that the analysis takes."""

_Loaded = tuple[Job, list[bytes | None]]
_Outcome = tuple[Job, tuple[Any, str | None]]
"""A job with its result, or with the reason that it has none."""

MISSING = "its content is not in the repository"
_BATCH_BYTES = 1 << 19
_TRIAL_SECONDS = 0.15
# The seconds of work that must be left for workers to be faster.
_BREAK_EVEN = 1.3
_BREAK_EVEN_ONCE_STARTED = 0.2


class BlobAnalyser:
    def __init__(self, read: Reader, cache: Cache, jobs: int | None) -> None:
        self._read, self._cache, self._workers = read, cache, worker_count(jobs)
        self._break_even = _BREAK_EVEN
        self.skipped: dict[Job, str] = {}
        """The jobs that have no result, with the reason."""

    def analyse(
        self, function: Callable[..., Any], wanted: Iterable[Job], description: str
    ) -> dict[Job, Any]:
        """`function(path, *contents)` for each job.

        The result must be plain builtins, and may depend on the path only through its suffix.
        """
        keys = {job: ("file." + job[0].rpartition("/")[2].rpartition(".")[2], *job[1:]) for job in wanted}

        def compute(todo: list[Job]) -> Iterator[_Outcome]:
            return track(self._outcomes(function, todo), description, len(todo))

        outcomes = dict(
            self._cache.fill(function.__name__, keys.values(), compute, keep=lambda outcome: not outcome[1])
        )
        self.skipped |= {job: outcomes[key][1] for job, key in keys.items() if outcomes[key][1]}
        return {job: outcomes[key][0] for job, key in keys.items() if not outcomes[key][1]}

    @property
    def skipped_files(self) -> dict[str, str]:
        return dict(sorted((job[0], reason) for job, reason in self.skipped.items()))

    def _outcomes(self, function: Callable[..., Any], todo: Sequence[Job]) -> Iterator[_Outcome]:
        """Begin alone, and hand over to workers once the pace shows that they will pay for their start."""
        loaded = self._load(todo)
        started = time.perf_counter()
        for done, job in enumerate(loaded, 1):
            yield from _analyse_batch(function, [job])
            spent = time.perf_counter() - started
            if (
                self._workers > 1
                and spent > _TRIAL_SECONDS
                and spent * (len(todo) / done - 1) > self._break_even
            ):
                self._break_even = _BREAK_EVEN_ONCE_STARTED
                for batch in parallel_map(
                    partial(_analyse_batch, function), _batches(loaded), jobs=self._workers
                ):
                    yield from batch

    def _load(self, todo: Sequence[Job]) -> Iterator[_Loaded]:
        contents = self._read([blob for job in todo for blob in job[1:]])
        for job in todo:
            yield job, [next(contents)[1] for _ in job[1:]]
        next(contents, None)


def _batches(loaded: Iterator[_Loaded]) -> Iterator[list[_Loaded]]:
    batch, size = [], 0
    for job, contents in loaded:
        batch.append((job, contents))
        size += sum(len(content or b"") for content in contents)
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _analyse_batch(function: Callable[..., Any], batch: list[_Loaded]) -> list[_Outcome]:
    outcomes: list[_Outcome] = []
    for job, contents in batch:
        try:
            outcomes.append(
                (job, (None, MISSING) if None in contents else (function(job[0], *contents), None))
            )
        except SourceTooLarge as error:
            outcomes.append((job, (None, str(error).replace(job[0], "it"))))
    return outcomes
