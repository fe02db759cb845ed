"""Worker processes: they never outlive the run, and a call that fails in one costs only itself.

The standard library's pools import the user's main script again, and lose every call when one crashes.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from labelkit.runtime.errors import InputError
from labelkit.runtime.garbage import rare_garbage_collection
from labelkit.runtime.scratch import remove_abandoned

T = TypeVar("T")
R = TypeVar("R")

_ATTEMPTS = 2
# A worker keeps the memory of its largest call, and another is soon started.
_IDLE_SECONDS = 15
_READY = b"!"
# Its input ends when this process closes it or dies, however it dies.
_GUARD = 'read line; kill -s TERM -- "-$0"'
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

OWN_FAULT = "labelkit met a fault of its own"
OUT_OF_TIME = "It ran past its limit of CPU time."


@dataclass(frozen=True)
class Failure:
    """Stands in for the result of a call that had none."""

    cause: str
    error: Exception | None = field(default=None, compare=False)
    """What the call raised; None if its process died."""

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        if isinstance(error, InputError):
            return cls(str(error), error)
        if isinstance(error, OSError):
            return cls(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.", error)
        if isinstance(error, MemoryError):
            return cls("It ran out of memory. Try fewer --jobs.", error)
        return cls(f"{OWN_FAULT} ({type(error).__name__}: {error}).", error)


def attempt(function: Callable[..., R], *arguments: Any) -> R | Failure:
    try:
        return function(*arguments)
    except Exception as error:
        return Failure.of(error)


@contextmanager
def cpu_limit(seconds: float) -> Iterator[None]:
    """End this worker if the block uses more CPU time, even inside a C library. Load does not count."""
    with _timer("ITIMER_PROF", seconds):
        yield


@contextmanager
def _timer(kind: str, seconds: float) -> Iterator[None]:
    """The timer's signal has no handler, so it ends the process. Windows has no such timers."""
    set_timer = getattr(signal, "setitimer", lambda *_: None)
    set_timer(getattr(signal, kind, 0), seconds)
    try:
        yield
    finally:
        set_timer(getattr(signal, kind, 0), 0)


@contextmanager
def tied_process(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[Any]]:
    with tied(subprocess.Popen(command, start_new_session=True, **options)) as process:
        yield process


@contextmanager
def tied(process: subprocess.Popen[Any]) -> Iterator[subprocess.Popen[Any]]:
    """End a session's leader, with all that it started, when the block ends or this process is killed."""
    with ExitStack() as cleanup:
        cleanup.enter_context(process)
        cleanup.callback(process.terminate)
        if sys.platform != "win32":
            guard = ["/bin/sh", "-c", _GUARD, str(process.pid)]
            silent: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            cleanup.enter_context(
                subprocess.Popen(guard, stdin=subprocess.PIPE, start_new_session=True, **silent)
            )
        yield process


class _Worker:
    def __init__(self) -> None:
        # -P keeps the current folder, which may be anyone's work tree, off the import path.
        command = [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()"]
        environment = _ONE_THREAD | os.environ | {"PYTHONPATH": os.pathsep.join(_import_path())}
        self._cleanup = ExitStack()
        self.process = self._cleanup.enter_context(
            tied_process(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        )
        self.has_started = False

    def call(self, request: bytes) -> bytes | None:
        """The answer, or None if the process died."""
        assert self.process.stdin and self.process.stdout
        try:
            self.has_started = self.has_started or self.process.stdout.read(1) == _READY
            pickle.dump((_import_path(), request), self.process.stdin)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            self.process.wait()
            return None

    def close(self) -> None:
        with suppress(BrokenPipeError):
            self._cleanup.close()


_idle_workers: list[_Worker] = []
"""Kept between maps, so that each start and each import is paid for once."""


@atexit.register
def _close_idle_workers() -> None:
    while _idle_workers:
        _idle_workers.pop().close()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle_workers.clear)


class _Pool:
    """The workers of one map. Each call comes from a thread of its own, and waits for its worker."""

    def __init__(self, fresh: bool) -> None:
        self._fresh = fresh
        self._busy: set[_Worker] = set()
        self._lock = threading.Lock()
        self._is_stopped = False

    def call(self, request: bytes) -> Any:
        deaths = 0
        while deaths < _ATTEMPTS:
            if not (worker := self._take()):
                return None
            had_worked, answer = worker.has_started, worker.call(request)
            self._give_back(worker, is_reusable=answer is not None and not self._fresh)
            if answer is not None:
                return pickle.loads(answer)
            status, has_started = worker.process.returncode, worker.has_started
            if -status == getattr(signal, "SIGPROF", None):
                return Failure(OUT_OF_TIME)
            # One that had been idle may have left just as it was called.
            deaths += not (had_worked and -status == getattr(signal, "SIGALRM", None))
        reason = signal.strsignal(-status) if status < 0 else f"status {status}"
        if not has_started:
            raise InputError(f"No worker process can be started ({reason}). Check the limits on memory.")
        return Failure(f"A worker process died twice ({reason}). If memory ran out, try fewer --jobs.")

    def stop(self) -> None:
        with self._lock:
            self._is_stopped = True
            for worker in self._busy:
                worker.process.terminate()

    def _take(self) -> _Worker | None:
        with self._lock:
            if self._is_stopped:
                return None
            worker = self._reused() or _Worker()
            self._busy.add(worker)
            return worker

    def _reused(self) -> _Worker | None:
        with suppress(IndexError):
            while not self._fresh:
                if (worker := _idle_workers.pop()).process.poll() is None:
                    return worker
                worker.close()
        return None

    def _give_back(self, worker: _Worker, is_reusable: bool) -> None:
        with self._lock:
            self._busy.remove(worker)
            if is_reusable and not self._is_stopped:
                _idle_workers.append(worker)
                return
        worker.close()
        remove_abandoned()


def in_workers(
    function: Callable[[T], R],
    items: Iterable[T],
    count: int,
    *,
    fresh: bool,
    is_wanted: Callable[[], bool] = lambda: True,
) -> Generator[tuple[int, R | Failure], None, None]:
    """Each item's index and result as they finish, from `count` processes.

    `fresh` gives each call a new process, whose memory goes with it. Closing the generator ends the calls.
    """
    import cloudpickle

    pool = _Pool(fresh)
    under_way: dict[Future[R | Failure], int] = {}

    def finished(leaving: int) -> Iterator[tuple[int, R | Failure]]:
        while len(under_way) > leaving and is_wanted():
            for future in list(wait(under_way, 0.2, FIRST_COMPLETED).done)[:1]:
                yield under_way.pop(future), future.result()

    with ThreadPoolExecutor(count) as threads:
        try:
            for index, item in enumerate(items):
                under_way[threads.submit(pool.call, cloudpickle.dumps((function, item)))] = index
                # Short calls wait in line, so that no worker is idle while the next item is made.
                yield from finished(leaving=count - 1 if fresh else 2 * count)
            yield from finished(leaving=0)
        finally:
            pool.stop()


def _import_path() -> list[str]:
    return [os.path.abspath(folder) for folder in sys.path]  # noqa: PTH100


@rare_garbage_collection()
def _serve() -> None:
    import cloudpickle

    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # A user's method may print.
    os.dup2(2, 1)
    try:
        os.write(answers.fileno(), _READY)
        while True:
            with _timer("ITIMER_REAL", _IDLE_SECONDS):
                sys.path[:], request = pickle.load(requests)
            pickle.dump(cloudpickle.dumps(attempt(_call, request)), answers)
            answers.flush()
    except (BrokenPipeError, EOFError, pickle.UnpicklingError):
        os._exit(0)


def _call(request: bytes) -> Any:
    function, item = pickle.loads(request)
    return function(item)
