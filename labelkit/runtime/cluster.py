"""Calls on a Dask cluster. Everything travels as bytes, so no file system need be shared."""

import logging
import pickle
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, TypeVar

from labelkit.runtime.about import VERSION
from labelkit.runtime.errors import InputError
from labelkit.runtime.processes import Failure, attempt, in_workers

if TYPE_CHECKING:
    from distributed import Client, Future

T = TypeVar("T")
R = TypeVar("R")

CONNECT_SECONDS = 10
FIRST_WORKER_SECONDS = 30
NO_WORKER_SECONDS = 900
_CALLS_PER_THREAD = 2
_MOST_BYTES_SENT = 1 << 30

# Limits on threads, and filters on warnings, hold for a whole process.
_ONE_AT_A_TIME = threading.Lock()


def on_cluster(
    function: Callable[[T], R], items: Iterable[T], scheduler: str, *, fresh: bool
) -> Generator[tuple[int, R | Failure], None, None]:
    """Each item's index and result, as they finish. Items are taken only as workers have room for them.

    `fresh` gives each call a new process on its worker.
    """
    with _connected(scheduler) as client:
        calls = _Calls(client, scheduler)
        for index, item in enumerate(items):
            calls.send(index, function, item, fresh)
            while not calls.has_room():
                yield calls.receive()
        while calls.under_way:
            yield calls.receive()


@contextmanager
def _connected(scheduler: str) -> Iterator["Client"]:
    try:
        import dask
        from distributed import Client
        from distributed.comm import get_address_host_port
    except ImportError:
        raise InputError("--scheduler needs Dask. Install labelkit with its `cluster` extra.") from None
    if "@" in scheduler:
        raise InputError(
            "--scheduler takes no user name or password. Give an address such as tcp://HOST:8786."
        )
    try:
        get_address_host_port(scheduler)
    except (ValueError, NotImplementedError):
        raise InputError(f"--scheduler is `{scheduler}`. Give an address such as tcp://HOST:8786.") from None
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler} ({error}). Start one with `dask scheduler`."
        ) from None
    # The client logs tracebacks of what `_answering` puts in one message.
    log = logging.getLogger("distributed.client")
    was_disabled, log.disabled = log.disabled, True
    # Data is sent inside the calls, where it survives a worker's death, and Dask would warn of that.
    try:
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            yield client
    finally:
        client.close()
        log.disabled = was_disabled


class _Calls:
    def __init__(self, client: "Client", scheduler: str) -> None:
        self._client, self._scheduler = client, scheduler
        self.under_way: dict[Future, tuple[int, int]] = {}
        """The index and the size of each call."""
        self._finished: SimpleQueue[Future] = SimpleQueue()
        self._count_threads(FIRST_WORKER_SECONDS)

    def has_room(self) -> bool:
        sent = sum(size for _, size in self.under_way.values())
        return len(self.under_way) < _CALLS_PER_THREAD * self._threads and sent < _MOST_BYTES_SENT

    def send(self, index: int, function: Callable[[T], Any], item: T, fresh: bool) -> None:
        import cloudpickle

        call = cloudpickle.dumps((function, item))
        with self._answering():
            future = self._client.submit(_run_call, call, VERSION, fresh, pure=False)
        self.under_way[future] = index, len(call)
        future.add_done_callback(self._finished.put)

    def receive(self) -> tuple[int, Any]:
        from distributed import KilledWorker

        future = self._next_finished()
        index, _ = self.under_way.pop(future)
        with self._answering():
            try:
                answer = future.result()
            except KilledWorker:
                return index, Failure("Every worker that tried it died. Give the workers more memory.")
        future.release()
        return index, pickle.loads(answer)

    def _next_finished(self) -> "Future":
        while True:
            if time.monotonic() > self._counted + 2:
                self._count_threads(NO_WORKER_SECONDS)
            with suppress(Empty):
                return self._finished.get(timeout=0.5)

    def _count_threads(self, patience: float) -> None:
        deadline = time.monotonic() + patience
        while True:
            with self._answering():
                self._threads = sum(self._client.nthreads().values())
            self._counted = time.monotonic()
            if self._threads:
                return
            if self._counted > deadline:
                raise InputError(
                    f"The scheduler at {self._scheduler} has had no worker for {patience} seconds. "
                    f"Start some with `dask worker {self._scheduler}`, and run the command again."
                )
            time.sleep(0.2)

    @contextmanager
    def _answering(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            reason = str(error.__cause__ or error).strip().partition("\n")[0] or type(error).__name__
            raise InputError(
                f"The cluster at {self._scheduler} could not do the work ({reason}). Check that the "
                f"scheduler is up and that it and its workers have labelkit {VERSION}, then run the "
                "command again."
            ) from None


def _run_call(call: bytes, version: str, fresh: bool) -> bytes:
    """The call's own errors come back as values, so that whatever is raised is the cluster's."""
    import cloudpickle

    if version != VERSION:
        raise RuntimeError(f"a worker has labelkit {VERSION}")
    function, item = pickle.loads(call)
    if fresh:
        outcomes = dict(in_workers(function, [item], 1, fresh=True, is_wanted=_is_wanted))
        return cloudpickle.dumps(outcomes.get(0))
    with _ONE_AT_A_TIME:
        return cloudpickle.dumps(attempt(function, item))


def _is_wanted() -> bool:
    """Dask lets a call run on after its client has gone, and only marks it."""
    from distributed import get_worker

    worker = get_worker()
    state = worker.state.tasks.get(worker.get_current_task())
    return state is not None and state.state != "cancelled"
