import os
import signal
import time

import pytest

from labelkit import InputError
from labelkit.runtime import processes
from labelkit.runtime.parallel import isolated_map, parallel_map
from labelkit.runtime.processes import Failure
from tests.support import calls


@pytest.mark.parametrize("fresh", [False, True])
def test_an_error_or_a_crash_costs_only_its_own_call(fresh, tmp_path):
    items = ["fine", "refuse", "slip", "die", str(tmp_path / "die once")]
    results = dict(isolated_map(calls.behave, items, jobs=2, fresh=fresh))
    assert [results[index] for index in (0, 1, 4)] == ["done", Failure("Refused."), "done"]
    assert "ZeroDivisionError" in results[2].cause
    assert signal.strsignal(signal.SIGKILL) in results[3].cause


def test_items_are_taken_only_as_there_is_room():
    items = iter(range(1000))
    results = isolated_map(abs, items, jobs=2, fresh=True)
    next(results)
    results.close()
    assert next(items) == 2


def test_a_worker_that_dies_is_a_message():
    with pytest.raises(InputError, match="A worker process died"):
        list(parallel_map(os._exit, [1, 1], jobs=2))


def test_workers_that_leave_for_being_idle_cost_no_call():
    def leave_when_called_again(_):
        processes._call = lambda request: signal.raise_signal(signal.SIGALRM)
        time.sleep(0.3)  # So that each call gets a worker of its own.

    list(isolated_map(leave_when_called_again, range(3), jobs=3))
    assert list(isolated_map(abs, [-1], jobs=1)) == [(0, 1)]
    processes._close_idle_workers()
