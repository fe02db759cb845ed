"""Child processes that never outlive the run, and calls whose crash costs only themselves."""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from labelkit.runtime.errors import InputError
from labelkit.runtime.garbage import collect_garbage_rarely
from labelkit.runtime.scratch import Scratch

T = TypeVar("T")
R = TypeVar("R")

_ATTEMPTS = 2
# Its input ends when this process closes it or dies, however it dies.
_GUARD = 'read line; kill -s TERM -- "-$0"'


@dataclass(frozen=True)
class Failure:
    """Stands in for the result of a call that had none."""

    cause: str

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        if isinstance(error, InputError):
            return cls(str(error))
        if isinstance(error, OSError):
            return cls(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.")
        if isinstance(error, MemoryError):
            return cls("It ran out of memory. Try fewer --jobs.")
        return cls(f"labelkit met a fault of its own ({type(error).__name__}: {error}).")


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


def calls_apart(
    function: Callable[[T], R], items: Iterable[T], workers: int
) -> Generator[tuple[int, R | Failure], None, None]:
    """Each item's index and result as they finish, from so many calls at a time."""
    under_way: dict[Future[R | Failure], int] = {}
    wanted = True

    def next_finished() -> tuple[int, R | Failure]:
        future = wait(under_way, return_when=FIRST_COMPLETED).done.pop()
        return under_way.pop(future), future.result()

    with ThreadPoolExecutor(workers) as threads:
        try:
            for index, item in enumerate(items):
                under_way[threads.submit(call_apart, function, item, lambda: wanted)] = index
                if len(under_way) == workers:
                    yield next_finished()
            while under_way:
                yield next_finished()
        finally:
            wanted = False


def call_apart(function: Callable[[T], R], item: T, is_wanted: Callable[[], bool]) -> R | Failure:
    """`function(item)` in a new process, which is ended once the result is no longer wanted."""
    try:
        for _ in range(_ATTEMPTS):
            with Scratch() as folder:
                status = _run_child(function, item, folder, is_wanted)
                if status is None:
                    return Failure("It was stopped.")
                if status == 0:
                    with (folder / "result").open("rb") as result:
                        return pickle.load(result)
                last_words = (folder / "log").read_text(errors="replace").strip().rpartition("\n")[2]
    except OSError as error:
        return Failure.of(error)
    assert status
    reason = signal.strsignal(-status) if status < 0 else last_words or f"status {status}"
    return Failure(f"Its process died twice ({reason}). If memory ran out, try fewer --jobs.")


def _run_child(
    function: Callable[[T], R], item: T, folder: Path, is_wanted: Callable[[], bool]
) -> int | None:
    # -P keeps the current folder, which may be anyone's work tree, off the import path.
    command = [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()", str(folder / "result")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "TMPDIR": str(folder)}
    with (
        (folder / "log").open("wb") as log,
        tied_process(command, env=environment, stdin=subprocess.PIPE, stdout=log, stderr=log) as child,
    ):
        assert child.stdin
        with suppress(BrokenPipeError), child.stdin as request:
            pickle.dump((function, item), request)
        while is_wanted():
            with suppress(subprocess.TimeoutExpired):
                return child.wait(0.1)
    return None


def _serve() -> None:
    collect_garbage_rarely()
    function, item = pickle.load(sys.stdin.buffer)
    try:
        result = function(item)
    except Exception as error:
        result = Failure.of(error)
    with Path(sys.argv[1]).open("wb") as file:
        pickle.dump(result, file)
