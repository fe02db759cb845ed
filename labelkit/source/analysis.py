"""Analyse each distinct version of a file once, in worker processes, and remember the result.

A parser can crash, or loop where no Ctrl-C reaches it. In a worker, that costs only the file.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from operator import itemgetter
from typing import Any

from labelkit.runtime.cache import Cache
from labelkit.runtime.parallel import batches, isolated_map, worker_count
from labelkit.runtime.processes import Failure, attempt, cpu_limit
from labelkit.runtime.progress import track
from labelkit.source.inline_tests import without_inline_tests
from labelkit.source.limits import MAX_BYTES

Reader = Callable[[Iterable[str]], Iterator[tuple[str, bytes | int | None]]]
"""Gives each blob in turn with its content; with its size if it is too large; with None if it is missing."""
Job = tuple[str, ...]
"""A path, then the blobs that the analysis takes."""
_Loaded = tuple[Job, list[bytes | int | None]]
_Outcome = tuple[Job, tuple[Any, str | None]]
"""A job with its result, or with the reason that it has none."""

MISSING = "its content is not in the repository"

_BATCH_BYTES = 1 << 18
# Parsing takes under a second a megabyte, and ten times that where the grammar is lost.
_LEAST_SECONDS = 5
_BYTES_A_SECOND = 20_000


class Analyser:
    def __init__(self, read: Reader, cache: Cache, jobs: int | None, *, with_tests: bool = False) -> None:
        """Unless `with_tests`, the tests that stand inside a product file are blanked out first."""
        self.with_tests = with_tests
        self._read, self._cache, self.jobs = read, cache, worker_count(jobs)
        self.skipped: dict[Job, str] = {}
        """The jobs that have no result, with the reason."""

    def analyse(
        self,
        function: Callable[..., Any],
        wanted: Iterable[Job],
        description: str | None,
        *,
        here: bool = False,
    ) -> dict[Job, Any]:
        """`function(path, *contents)` for each job that has a result.

        The result must be plain builtins, and may depend on the path only through its suffix. `here` saves
        starting a worker, for a function that runs no parser.
        """
        keys = {job: (job[0].rpartition("/")[2].rpartition(".")[2], *job[1:]) for job in wanted}
        # One file's versions follow each other, since each is read fastest after a similar one.
        job_of = {keys[job]: job for job in sorted(keys, key=itemgetter(0))}

        work = function if self.with_tests else partial(_without_tests, function)

        def compute(todo: list[Job]) -> Iterator[_Outcome]:
            loaded = self._load([job_of[key] for key in todo])
            outcomes = (
                map(partial(_analyse, work), loaded) if here else self._apart(work, loaded, _BATCH_BYTES)
            )
            tracked = track(outcomes, description, len(todo)) if description else outcomes
            return ((keys[job], outcome) for job, outcome in tracked)

        kind = f"{function.__name__} {self.with_tests}"
        outcomes = dict(self._cache.fill(kind, job_of, compute, keep=lambda outcome: not outcome[1]))
        self.skipped |= {job: outcomes[key][1] for job, key in keys.items() if outcomes[key][1]}
        return {job: outcomes[key][0] for job, key in keys.items() if not outcomes[key][1]}

    @property
    def skipped_files(self) -> dict[str, str]:
        return dict(sorted((job[0], reason) for job, reason in self.skipped.items()))

    def _apart(
        self, function: Callable[..., Any], loaded: Iterable[_Loaded], batch_bytes: int
    ) -> Iterator[_Outcome]:
        sent: dict[int, list[_Loaded]] = {}
        suspects: list[_Loaded] = []
        numbered = enumerate(batches(loaded, _size, batch_bytes))
        work = (sent.setdefault(index, batch) for index, batch in numbered)
        with closing(
            isolated_map(partial(_analyse_batch, function, _LEAST_SECONDS), work, jobs=self.jobs)
        ) as finished:
            for index, outcomes in finished:
                batch = sent.pop(index)
                if not isinstance(outcomes, Failure):
                    yield from outcomes
                elif len(batch) > 1:
                    suspects += batch
                else:
                    yield batch[0][0], (None, outcomes.cause)
        if suspects:
            # One by one, to tell which of them it was that ended a worker.
            yield from self._apart(function, suspects, batch_bytes=0)

    def _load(self, todo: Sequence[Job]) -> Iterator[_Loaded]:
        contents = self._read([blob for job in todo for blob in job[1:]])
        return ((job, [next(contents)[1] for _ in job[1:]]) for job in todo)


def _without_tests(function: Callable[..., Any], path: str, *contents: bytes) -> Any:
    return function(path, *(without_inline_tests(path, content) for content in contents))


def _size(loaded: _Loaded) -> int:
    return sum(len(content) for content in loaded[1] if isinstance(content, bytes))


def _analyse_batch(
    function: Callable[..., Any], least_seconds: float, batch: list[_Loaded]
) -> list[_Outcome]:
    outcomes = []
    for loaded in batch:
        with cpu_limit(least_seconds + _size(loaded) / _BYTES_A_SECOND):
            outcomes.append(_analyse(function, loaded))
    return outcomes


def _analyse(function: Callable[..., Any], loaded: _Loaded) -> _Outcome:
    job, contents = loaded
    if None in contents:
        return job, (None, MISSING)
    if any(isinstance(content, int) for content in contents):
        return job, (None, f"it is larger than {MAX_BYTES >> 20} MB.")
    result = attempt(function, job[0], *contents)
    return job, (
        (None, result.cause.replace(job[0], "it")) if isinstance(result, Failure) else (result, None)
    )
