"""What the benchmark scripts share: their arguments, and whole processes timed side by side."""

import argparse
import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

LABELKIT = [sys.executable, "-m", "labelkit"]
CHECKOUT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    """The resident memory of the process and its children together, at its highest."""

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.1f} CPU s, {self.peak_megabytes:.0f} MB)"


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--data", type=_absolute, help="the folder of published data sets")
    arguments.add_argument("--repos", type=_absolute, help="the folder of clones, as OWNER/NAME")
    arguments.add_argument(
        "--runs", type=int, default=3, help="runs of each timing, of which the median counts"
    )
    return arguments


def _absolute(path: str) -> Path:
    return Path(path).absolute()


def time_process(
    command: Sequence[object], runs: int = 1, cache: Path | None = None, checkout: Path = CHECKOUT
) -> Timing:
    """The median run of a command. Each run starts in a new folder, with an empty cache unless given one."""
    # An installed package has its byte code, as the peers do.
    for package in ("labelkit", "cpdp"):
        compileall.compile_dir(checkout / package, quiet=1)
    timings = [_time_once([str(part) for part in command], cache, checkout) for _ in range(runs)]
    median = statistics.median_low(timing.seconds for timing in timings)
    return next(timing for timing in timings if timing.seconds == median)


def print_ratio(name: str, ours: Timing, peer: Timing) -> None:
    by_clock, by_cpu = peer.seconds / ours.seconds, peer.cpu_seconds / ours.cpu_seconds
    print(f"{name}: labelkit {ours}, peer {peer}: {by_clock:.1f} times as fast, {by_cpu:.1f} by CPU time")


def _time_once(command: list[str], cache: Path | None, checkout: Path) -> Timing:
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {
            "LABELKIT_CACHE": str(cache or Path(scratch, "cache")),
            "PYTHONPATH": str(checkout),
        }
        before, started, peak = os.times(), time.perf_counter(), 0
        errors = Path(scratch, "errors")
        with errors.open("wb") as log:
            process = subprocess.Popen(
                command, cwd=scratch, env=environment, stdout=subprocess.DEVNULL, stderr=log
            )
        # A wait with a timeout polls, and would round short runs up.
        waiter = threading.Thread(target=process.wait)
        waiter.start()
        while waiter.is_alive():
            waiter.join(0.1)
            peak = max(peak, _resident_bytes(process.pid) if waiter.is_alive() else 0)
        seconds, after = time.perf_counter() - started, os.times()
        if process.returncode:
            raise SystemExit(
                f"{' '.join(command)} ended with status {process.returncode}\n{errors.read_text()}"
            )
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Timing(seconds, cpu, peak / 1e6)


def _resident_bytes(pid: int) -> int:
    try:
        root = psutil.Process(pid)
        return sum(process.memory_info().rss for process in [root, *root.children(recursive=True)])
    except psutil.Error:
        return 0
