"""Analyse each distinct version of a file once, in worker processes, and remember the result.

A parser can crash, or loop where no Ctrl-C reaches it. In a worker, that costs only the file.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, pairwise
from typing import Any

from labelkit.runtime.cache import Cache
from labelkit.runtime.parallel import isolated_map, worker_count
from labelkit.runtime.processes import Failure, attempt, cpu_limit
from labelkit.runtime.progress import track
from labelkit.source.inline_tests import without_inline_tests
from labelkit.source.limits import MAX_BYTES

Reader = Callable[[Iterable[str]], Iterator[tuple[str, bytes | int | None]]]
"""Gives each blob in turn with its content; with its size if it is too large; with None if it is missing."""
Job = tuple[str, ...]
"""A path, then the blobs that the analysis takes."""
Task = tuple[Callable[..., Any], Job]
_Loaded = tuple[Task, list[bytes | int | None]]
_Outcome = tuple[Any, str | None]
"""A result, or the reason that there is none."""

MISSING = "its content is not in the repository"

_KIND = "analysis"
_BATCH_BYTES = 1 << 18
# The worker that has read a version of a file reads the next one far faster, so it gets this many more.
_BATCHES_OF_ONE_FILE = 24
# Parsing takes under a second a megabyte, and ten times that where the grammar is lost.
_LEAST_SECONDS = 5
_BYTES_A_SECOND = 20_000


class Analyser:
    def __init__(self, read: Reader, cache: Cache, jobs: int | None, *, with_tests: bool = False) -> None:
        """Unless `with_tests`, the tests that stand inside a product file are blanked out first."""
        self.with_tests = with_tests
        self._read, self.cache, self.jobs = read, cache, worker_count(jobs)
        self.skipped: dict[Job, str] = {}
        """The jobs that have no result, with the reason."""

    def analyse(
        self,
        function: Callable[..., Any],
        wanted: Iterable[Job],
        description: str | None,
        *,
        here: bool = False,
        schedule: Mapping[Task, int] | None = None,
    ) -> dict[Job, Any]:
        """`function(path, *contents)` for each job that has a result.

        The result must be plain builtins, and may depend on the path only through its suffix. `here` saves
        starting a worker, for a function that runs no parser.

        `schedule` dates the versions that tasks take. Its other tasks will be asked for later, and are done
        now, for the cache: they cost little while their files are being read anyway.
        """
        keys = {job: self._key((function, job)) for job in wanted}
        task_of = {key: (function, job) for job, key in keys.items()}

        def compute(todo: list[tuple]) -> Iterator[tuple[tuple, _Outcome]]:
            dates = schedule or {}
            later = {key: task for task in dates if (key := self._key(task)) not in task_of}
            tasks = [
                *map(task_of.__getitem__, todo),
                *map(later.__getitem__, self.cache.worth_storing(_KIND, later)),
            ]
            # A version is read fastest after a similar one, and a file that moves mostly keeps its name.
            tasks.sort(key=lambda task: (_name(task), task[1][0], dates.get(task, 0)))
            loaded = self._load(tasks)
            outcomes = (
                ((one[0], _analyse(one, self.with_tests)) for one in loaded)
                if here
                else self._apart(loaded, _BATCH_BYTES)
            )
            tracked = track(outcomes, description, len(tasks)) if description else outcomes
            return ((self._key(task), outcome) for task, outcome in tracked)

        outcomes = dict(self.cache.fill(_KIND, task_of, compute, keep=lambda outcome: not outcome[1]))
        self.skipped |= {job: outcomes[key][1] for job, key in keys.items() if outcomes[key][1]}
        return {job: outcomes[key][0] for job, key in keys.items() if not outcomes[key][1]}

    @property
    def skipped_files(self) -> dict[str, str]:
        return dict(sorted((job[0], reason) for job, reason in self.skipped.items()))

    def _key(self, task: Task) -> tuple:
        function, (_, *blobs) = task
        return function.__name__, self.with_tests, _name(task).rpartition(".")[2], *blobs

    def _apart(self, loaded: Iterable[_Loaded], batch_bytes: int) -> Iterator[tuple[Task, _Outcome]]:
        sent: dict[int, list[_Loaded]] = {}
        suspects: list[_Loaded] = []
        work = (sent.setdefault(index, batch) for index, batch in enumerate(_batches(loaded, batch_bytes)))
        analyse = partial(_analyse_batch, self.with_tests, _LEAST_SECONDS)
        with closing(isolated_map(analyse, work, jobs=self.jobs)) as finished:
            for index, outcomes in finished:
                batch = sent.pop(index)
                if not isinstance(outcomes, Failure):
                    yield from zip((task for task, _ in batch), outcomes, strict=True)
                elif len(batch) > 1:
                    suspects += batch
                else:
                    yield batch[0][0], (None, outcomes.cause)
        if suspects:
            # One by one, to tell which of them it was that ended a worker.
            yield from self._apart(suspects, batch_bytes=0)

    def _load(self, tasks: Sequence[Task]) -> Iterator[_Loaded]:
        """Neighbours that take the same blob share its content, which is then sent only once."""
        taken = [job[1:] for _, job in tasks]
        new = [[b for b in dict.fromkeys(own) if b not in before] for before, own in pairwise([(), *taken])]
        contents = self._read(list(chain.from_iterable(new)))
        held: dict[str, bytes | int | None] = {}
        for task, own, unread in zip(tasks, taken, new, strict=True):
            held |= {blob: next(contents)[1] for blob in unread}
            held = {blob: held[blob] for blob in own}
            yield task, [held[blob] for blob in own]


def _name(task: Task) -> str:
    return task[1][0].rpartition("/")[2]


def _batches(loaded: Iterable[_Loaded], least_bytes: int) -> Iterator[list[_Loaded]]:
    batch: list[_Loaded] = []
    size = 0
    for one in loaded:
        if batch and size >= least_bytes * (
            _BATCHES_OF_ONE_FILE if _name(one[0]) == _name(batch[-1][0]) else 1
        ):
            yield batch
            batch, size = [], 0
        shared = batch[-1][1] if batch else []
        size += _size([content for content in one[1] if content not in shared])
        batch.append(one)
    if batch:
        yield batch


def _size(contents: list[bytes | int | None]) -> int:
    return sum(len(content) for content in contents if isinstance(content, bytes))


def _analyse_batch(with_tests: bool, least_seconds: float, batch: list[_Loaded]) -> list[_Outcome]:
    outcomes = []
    for loaded in batch:
        with cpu_limit(least_seconds + _size(loaded[1]) / _BYTES_A_SECOND):
            outcomes.append(_analyse(loaded, with_tests))
    return outcomes


def _analyse(loaded: _Loaded, with_tests: bool) -> _Outcome:
    (function, (path, *_)), contents = loaded
    if None in contents:
        return None, MISSING
    if any(isinstance(content, int) for content in contents):
        return None, f"it is larger than {MAX_BYTES >> 20} MB."
    result = attempt(function if with_tests else partial(_without_tests, function), path, *contents)
    return (None, result.cause.replace(path, "it")) if isinstance(result, Failure) else (result, None)


def _without_tests(function: Callable[..., Any], path: str, *contents: bytes) -> Any:
    return function(path, *(without_inline_tests(path, content) for content in contents))
