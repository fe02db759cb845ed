"""The maps for all parallel work, on this machine's cores or on a Dask cluster."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from labelkit.runtime.errors import InputError
from labelkit.runtime.garbage import collect_garbage_rarely
from labelkit.runtime.progress import track

if TYPE_CHECKING:
    from labelkit.runtime.processes import Failure

T = TypeVar("T")
R = TypeVar("R")


def worker_count(jobs: int | None) -> int:
    """`jobs`, or the number of cores that this process may use."""
    if jobs is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if jobs < 1:
        raise InputError(f"--jobs is {jobs}. Give 1 or more, or leave it out to use all cores.")
    return jobs


def parallel_map(
    function: Callable[[T], R],
    items: Iterable[T],
    *,
    description: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    total: int | None = None,
) -> Iterator[R]:
    """Yield `function(item)` in the order of `items`, which are consumed lazily.

    Starting workers takes about half a second, so callers pass `jobs=1` for less work than that.
    """
    total = len(items) if isinstance(items, Sized) else total
    workers = worker_count(jobs)
    if scheduler:
        from labelkit.runtime.cluster import in_order_on_cluster

        results = in_order_on_cluster(function, items, scheduler)
    elif workers == 1 or (total is not None and total < 2):
        results = map(function, items)
    else:
        results = _on_cores(function, items, workers)
    return track(results, description, total) if description else results


def isolated_map(
    function: Callable[[T], R], items: Iterable[T], *, jobs: int | None = None, scheduler: str | None = None
) -> "Generator[tuple[int, R | Failure], None, None]":
    """Yield each item's index with `function(item)` as it finishes. `items` are consumed lazily.

    This is for long calls. Each has a process of its own, so neither its error nor its crash nor its
    memory touches the others. Closing the generator ends the calls that are under way.
    """
    from labelkit.runtime.cluster import on_cluster
    from labelkit.runtime.processes import calls_apart

    if scheduler:
        return on_cluster(function, items, scheduler, apart=True)
    return calls_apart(function, items, worker_count(jobs))


def _on_cores(function: Callable[[T], R], items: Iterable[T], workers: int) -> Iterator[R]:
    from concurrent.futures import BrokenExecutor

    from joblib import Parallel, delayed

    # Without `max_nbytes`, large arrays go through temporary files, which a killed run leaves behind.
    pool = Parallel(
        workers, return_as="generator", max_nbytes=None, initializer=_follow_parent, initargs=(os.getpid(),)
    )
    results = None
    try:
        with _ctrl_c_deferred():
            results = pool(delayed(function)(item) for item in items)
        yield from results
    except KeyboardInterrupt as interrupt:
        # Told so, the pool stops its workers. If it is only dropped, it warns of lost results.
        if results:
            time.sleep(0.1)  # loky trips over calls that it has not queued yet.
            results.throw(interrupt)
        raise
    except BrokenExecutor as error:
        raise InputError("A worker process died. If memory ran out, try fewer --jobs.") from error


@contextmanager
def _ctrl_c_deferred() -> Iterator[None]:
    """A pool that is interrupted as it starts cannot be shut down, and its workers print tracebacks."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return
    from multiprocessing import resource_tracker

    # New processes inherit the mask, which starting this tracker would lift.
    resource_tracker.ensure_running()
    pressed = []
    handler = signal.signal(signal.SIGINT, lambda *event: pressed.append(event))
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        signal.signal(signal.SIGINT, handler or signal.SIG_DFL)
        if pressed:
            signal.raise_signal(signal.SIGINT)


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed outright."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    collect_garbage_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
