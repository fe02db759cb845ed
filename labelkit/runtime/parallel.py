"""The one way to spread work: over this machine's cores, or over a Dask cluster."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from contextlib import closing
from typing import TypeVar

from labelkit.runtime.errors import InputError
from labelkit.runtime.processes import Failure, in_workers
from labelkit.runtime.progress import track

T = TypeVar("T")
R = TypeVar("R")


def worker_count(jobs: int | None) -> int:
    """`jobs`, or the number of cores that this process may use."""
    if jobs is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if jobs < 1:
        raise InputError(f"--jobs is {jobs}. Give 1 or more, or leave it out to use all cores.")
    return jobs


def batches(items: Iterable[T], size_of: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    """The items in order, in lists that each end with the item that brings their size to the limit."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if size >= limit:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def isolated_map(
    function: Callable[[T], R],
    items: Iterable[T],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    fresh: bool = False,
) -> Generator[tuple[int, R | Failure], None, None]:
    """Yield each item's index with `function(item)` as it finishes. `items` are consumed lazily.

    The calls run in other processes, so an error or a crash costs only that call. `fresh` gives each call
    a new process. Closing the generator ends the calls that are under way.
    """
    if scheduler:
        from labelkit.runtime.cluster import on_cluster

        return on_cluster(function, items, scheduler, fresh=fresh)
    return in_workers(function, items, worker_count(jobs), fresh=fresh)


def parallel_map(
    function: Callable[[T], R],
    items: Iterable[T],
    *,
    description: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    total: int | None = None,
) -> Iterator[R]:
    """As `map`: the results in order, up to the first error. With one job, the calls run in this process."""
    total = len(items) if isinstance(items, Sized) else total
    if scheduler or (worker_count(jobs) > 1 and (total is None or total > 1)):
        results = _in_order(isolated_map(function, items, jobs=jobs, scheduler=scheduler))
    else:
        results = map(function, items)
    return track(results, description, total) if description else results


def _in_order(finished: Generator[tuple[int, R | Failure], None, None]) -> Iterator[R]:
    early: dict[int, R | Failure] = {}
    due = 0
    with closing(finished):
        for index, outcome in finished:
            early[index] = outcome
            while due in early:
                if isinstance(result := early.pop(due), Failure):
                    raise result.error or InputError(result.cause)
                yield result
                due += 1
