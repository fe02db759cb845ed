"""Ctrl-C, kills, a full disk and two runs at once, through the real command."""

import os
import random
import shutil
import signal
import sys
import time
from contextlib import suppress

import pytest

import labelkit
from labelkit.runtime.scratch import Scratch
from tests.support.runs import Machine, ended, wait_until, with_memory_disk
from tests.support.shop import build_shop, contents

ROUNDS = int(os.environ.get("LABELKIT_ROUNDS", "1"))
"""How often each kind of stop is tried."""

STOPS = {
    "ctrl-c": lambda run: os.killpg(run.pid, signal.SIGINT),
    "kill": lambda run: os.kill(run.pid, signal.SIGKILL),
    "kill the group": lambda run: os.killpg(run.pid, signal.SIGKILL),
}


class Study:
    """Two repositories, and what mining them gives by the earlier labeller and by the new."""

    def __init__(self, folder):
        self.shop, mill = build_shop(folder / "shop"), build_shop(folder / "mill", folder="lib")
        self.corpus = folder / "projects.csv"
        self.corpus.write_text(f"repository\nshop\nfile://{mill}\n")
        self.earlier, self.new = folder / "earlier", folder / "new"
        for output, labeller in ((self.earlier, "time-window"), (self.new, "content")):
            labelkit.mine(self.shop, labeller=labeller, jobs=1, output=output / "one")
            labelkit.mine_corpus(self.corpus, labeller=labeller, jobs=2, output=output / "corpus")

    def command(self, kind):
        source = [self.shop] if kind == "one" else ["--corpus", self.corpus]
        return ["mine", *source, "-j2", "-o", "out", "--overwrite"]

    def check_whole(self, kind, out):
        """A corpus is whole project by project, and its projects in sight are all of one run."""
        projects = [path.name for path in out.glob("[!.]*/")] if kind == "corpus" else ["."]
        found, *allowed = (
            [in_sight(folder / project) for project in projects]
            for folder in (out, self.earlier / kind, self.new / kind)
        )
        assert found in allowed
        for name in {"shop", "mill"} - set(projects) if kind == "corpus" else ():
            assert in_sight(out / ".earlier" / name) in [
                in_sight(r / kind / name) for r in (self.earlier, self.new)
            ]


def in_sight(folder):
    return {name: text for name, text in contents(folder).items() if not name.startswith(".")}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LABELKIT_CACHE", str(tmp_path_factory.mktemp("cache")))
        return Study(tmp_path_factory.mktemp("study"))


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path / "machine")


def with_earlier_output(study, kind, machine):
    shutil.rmtree(machine.folder / "out", ignore_errors=True)
    return shutil.copytree(study.earlier / kind, machine.folder / "out")


@pytest.mark.parametrize("kind", ["one", "corpus"])
def test_a_stop_at_any_moment_leaves_whole_output_and_nothing_else(kind, study, machine):
    def start_working():
        known = set(machine.temp.glob("labelkit-*"))
        run = machine.start(*study.command(kind))
        wait_until(lambda: set(machine.temp.glob("labelkit-*")) - known or run.poll() is not None)
        return run

    run, started = start_working(), time.monotonic()
    assert ended(run)[0] == 0
    duration, moments = time.monotonic() - started, random.Random(0)
    for name, stop in [*STOPS.items()] * ROUNDS:
        out = with_earlier_output(study, kind, machine)
        shutil.rmtree(machine.cache / "clones", ignore_errors=True)
        run = start_working()
        time.sleep(moments.uniform(0, duration))
        with suppress(ProcessLookupError):
            stop(run)
        status, errors = ended(run)
        assert "Traceback" not in errors
        assert status in (0, 130, -signal.SIGINT, -signal.SIGKILL) or errors.strip() == "Aborted!", errors
        assert machine.strays() == [], name
        study.check_whole(kind, out)

    assert machine.run(*study.command(kind))[0] == 0
    assert contents(out) == contents(study.new / kind)
    assert list(machine.temp.iterdir()) == []


@pytest.mark.parametrize("kind", ["one", "corpus"])
def test_two_runs_at_once(kind, study, machine):
    out = with_earlier_output(study, kind, machine)
    outcomes = sorted(map(ended, [machine.start(*study.command(kind)) for _ in range(2)]))
    assert outcomes[0][0] == 0
    assert outcomes[1][0] == 0 or (kind == "corpus" and "Another run is writing" in outcomes[1][1])
    assert contents(out) == contents(study.new / kind)
    assert machine.strays() == []


def on_a_full_disk(machine, name, kilobytes_free):
    """A prefix under which this folder is on a disk with so little room. What it ends up holding is kept."""
    folder, kept = machine.folder / name, machine.folder / "kept"
    folder.mkdir(exist_ok=True)
    shutil.rmtree(kept, ignore_errors=True)
    shutil.copytree(folder, kept)
    script = f"""cp -a kept/. "$0" && free=$(df -k --output=avail "$0" | tail -1) &&
        head -c $(((free - {kilobytes_free}) * 1024)) /dev/zero > "$0/.ballast" || exit 99
        "$@"; status=$?; rm -r "$0/.ballast" kept; cp -a "$0" kept; exit $status"""
    return with_memory_disk(folder, "2m", script) or pytest.skip("a small disk cannot be mounted here")


@pytest.mark.parametrize("kind", ["one", "corpus"])
def test_a_full_disk_under_the_output(kind, study, machine):
    out = with_earlier_output(study, kind, machine)
    status, errors = machine.run(*study.command(kind), under=on_a_full_disk(machine, "out", 48))
    assert status == 2 and "No space left on device" in errors
    shutil.rmtree(out)
    (machine.folder / "kept").rename(out)
    study.check_whole(kind, out)
    assert machine.strays() == []
    assert machine.run(*study.command(kind))[0] == 0
    assert contents(out) == contents(study.new / kind)


@pytest.mark.parametrize("place", ["temp", "cache"])
@pytest.mark.parametrize("kilobytes_free", range(24, 24 + 4 * ROUNDS, 4))
def test_a_full_disk_under_the_scratch_folder_or_the_cache_changes_no_label(
    place, kilobytes_free, study, machine
):
    out = with_earlier_output(study, "one", machine)
    status, errors = machine.run(*study.command("one"), under=on_a_full_disk(machine, place, kilobytes_free))
    assert status == 0 or (status == 2 and "No space left on device" in errors)
    assert contents(out) == contents((study.earlier if status else study.new) / "one")


def test_only_abandoned_scratch_folders_are_swept(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with Scratch() as in_use:
        abandoned = in_use.with_name(in_use.name + "x")
        (abandoned / "objects").mkdir(parents=True)
        (tmp_path / "elsewhere/data").mkdir(parents=True)
        in_use.with_name(in_use.name + "link").symlink_to(tmp_path / "elsewhere")
        Scratch().close()
        assert in_use.exists() and (tmp_path / "elsewhere/data").exists() and not abandoned.exists()
    assert not in_use.exists()


@pytest.mark.parametrize("kilobytes_free", range(24, 24 + 4 * ROUNDS, 4))
def test_a_full_scratch_folder_does_not_pass_for_a_damaged_repository(kilobytes_free, study, machine):
    full = on_a_full_disk(machine, "temp", kilobytes_free)
    status, errors = machine.run("szz", study.shop, "--fix", "v2.0", "-o", "out", under=full)
    if status:
        assert status == 2 and "No space left on device" in errors
    else:
        assert study.shop.git("rev-parse", "v1.1") in (machine.folder / "out/szz.json").read_text()


@pytest.mark.parametrize("delay", [0, 0.1])
def test_ctrl_c_while_workers_start_is_quiet(delay, machine):
    script = (
        "import signal, sys, time\n"
        "from labelkit.runtime.parallel import parallel_map\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "try: list(parallel_map(time.sleep, [60] * 4, jobs=2))\n"
        "except KeyboardInterrupt: sys.exit(130)"
    )
    run = machine.spawn([sys.executable, "-c", script])
    wait_until(lambda: machine.processes("_serve"))
    time.sleep(delay)
    STOPS["ctrl-c"](run)
    assert ended(run) == (130, "")
    assert machine.strays() == []


def test_ctrl_c_in_a_finalizer_is_not_lost(machine):
    script = """
import signal, time, weakref
from labelkit.cli.running import run

def work():
    weakref.finalize(set(), signal.raise_signal, signal.SIGINT)
    for _ in range(500):
        time.sleep(0.01)

signal.signal(signal.SIGINT, signal.default_int_handler)
run(work, quiet=True, as_json=False)
"""
    assert ended(machine.spawn([sys.executable, "-c", script])) == (130, "Error: Interrupted.\n")
