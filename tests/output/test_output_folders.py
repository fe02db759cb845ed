import os
import random
import resource
import shutil
import signal
import sys
import time
from itertools import count
from pathlib import Path

import pytest

from labelkit import InputError
from labelkit.output.folders import check_output_folder, write_output_folder

OLD = {"data/a.csv": b"old a", "gone/b.csv": b"old b", "summary.json": b"old"}
NEW = {"data/a.csv": b"new a", "szz/data/c.csv": b"new c" * 1000, "summary.json": b"new"}
USERS = {"notes.txt": b"mine", "data/extra.csv": b"mine too"}


@pytest.fixture
def out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Thousands of waits for a busy disk would show nothing: only a power cut tells them from none.
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    return tmp_path / "out"


def write(folder, files, overwrite=True):
    return write_output_folder(folder, files.items(), default_name="shop-mine", overwrite=overwrite)


def add(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def seen(folder):
    """What a user who opens the folder can read."""
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in files.items() if not name.startswith(".")}


def leftovers(folder):
    return [path for path in folder.rglob("*") if path.is_symlink() or path.name.endswith("-work")]


def start(work):
    """Run `work` in a process of its own, which ends with 0, 2 for an InputError or 130 for Ctrl-C."""
    if child := os.fork():
        return child
    status = 1
    try:
        work()
        status = 0
    except InputError:
        status = 2
    except KeyboardInterrupt:
        status = 130
    finally:
        os._exit(status)


def status(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def test_default_folders_are_numbered_and_hidden_from_git(out):
    assert [str(write(None, NEW)) for _ in range(2)] == ["labelkit-out/shop-mine", "labelkit-out/shop-mine-2"]
    assert Path("labelkit-out/.gitignore").read_text() == "*\n"
    assert write_output_folder(None, [], default_name="../x/y", overwrite=False) == Path("labelkit-out/x-y")


def test_the_current_folder_can_be_written_and_rewritten(out):
    out.mkdir()
    os.chdir(out)
    write(Path(), OLD, overwrite=False)
    write(Path(), NEW)
    assert seen(Path()) == NEW


def test_a_folder_in_use_is_refused_without_overwrite(out):
    add(out, USERS)
    with pytest.raises(InputError, match="--overwrite"):
        check_output_folder(out, overwrite=False, inputs=[])


def test_overwrite_replaces_only_what_labelkit_wrote(out):
    write(out, OLD)
    add(out, USERS)
    write(out, NEW)
    assert seen(out) == NEW | USERS
    assert not (out / "gone").exists()


def test_a_users_file_in_the_way_stops_the_run(out):
    add(out, {"summary.json": b"my own"})
    with pytest.raises(InputError, match=r"summary\.json, which labelkit did not write"):
        write(out, NEW)
    assert seen(out) == {"summary.json": b"my own"}


def test_nothing_is_written_through_a_link(out, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    out.mkdir()
    (out / "data").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(InputError, match="did not write"):
        write(out, NEW)
    assert seen(tmp_path / "elsewhere") == {}


@pytest.mark.parametrize("name", ["../x", "/tmp/x", "a/../../x", "a\\..\\..\\x", "C:x", ""])
def test_names_cannot_leave_the_folder(out, name):
    with pytest.raises(InputError, match="inside the output folder"):
        write(out, {name: b""})
    assert not out.exists()


def test_a_tampered_list_of_files_removes_nothing_outside(out, tmp_path):
    write(out, OLD)
    add(tmp_path, {"precious": b"x", "out/.labelkit-files": b'["../precious", "data/a.csv", "summary.json"]'})
    write(out, NEW)
    assert (tmp_path / "precious").exists()


@pytest.mark.parametrize("source", [".", "out", "out/data", "out/data/a.csv", "out/gone", "link"])
def test_an_input_is_never_written_to(out, source):
    write(out, OLD)
    Path("link").symlink_to(out)
    with pytest.raises(InputError, match="input"):
        check_output_folder(out, overwrite=True, inputs=[Path(source)])


def test_an_input_may_lie_beside_the_output(out):
    add(out, {"issues.csv": b"mine"})
    check_output_folder(out, overwrite=True, inputs=[out / "issues.csv"])
    assert seen(write(out, NEW)) == NEW | {"issues.csv": b"mine"}


def test_a_file_system_without_links_works(out, monkeypatch):
    def refuse(*arguments, **options):
        raise PermissionError

    write(out, OLD)
    monkeypatch.setattr(Path, "symlink_to", refuse)
    write(out, NEW)
    assert (seen(out), leftovers(out)) == (NEW, [])


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.parametrize("before", [None, {}, OLD], ids=["absent", "empty", "written"])
def test_a_stop_at_any_step_leaves_one_output_whole(out, before, stop):
    users = USERS if before else {}
    outcomes = set()
    for step in count():
        shutil.rmtree(out, ignore_errors=True)
        if before is not None:
            out.mkdir()
        if before:
            add(write(out, before), users)

        def stopped_write(step=step):
            steps = count()

            def stop_there(event, arguments):
                if (event == "open" or event.startswith("os.")) and next(steps) == step:
                    signal.raise_signal(stop)

            signal.signal(signal.SIGINT, signal.default_int_handler)
            sys.addaudithook(stop_there)
            write(out, NEW)

        if status(start(stopped_write)) == 0:
            break
        is_new = seen(out) == NEW | users
        assert is_new or seen(out) == (before or {}) | users
        assert out.exists() == (is_new or before is not None)
        assert stop == signal.SIGKILL or not leftovers(out.parent)
        outcomes.add(is_new)

        write(out, NEW, overwrite=is_new or bool(before))
        assert (seen(out), leftovers(out.parent)) == (NEW | users, [])
    # A new folder appears in the very last step.
    assert outcomes == {False, before is not None}


def test_kills_at_random_moments_leave_one_output_whole(out):
    def rewrite_for_ever():
        while True:
            write(out, NEW)
            write(out, OLD)

    add(write(out, OLD), USERS)
    moments = random.Random(0)
    for _ in range(30):
        child = start(rewrite_for_ever)
        time.sleep(moments.uniform(0, 0.03))
        os.kill(child, signal.SIGKILL)
        assert status(child) == -signal.SIGKILL
        assert seen(out) in (OLD | USERS, NEW | USERS)


@pytest.mark.parametrize("before", [{}, OLD], ids=["absent", "written"])
def test_running_out_of_room_leaves_the_earlier_output(out, before):
    def cramped_write():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        write(out, NEW)

    if before:
        write(out, before)
    assert status(start(cramped_write)) == 2
    assert (seen(out), leftovers(out.parent)) == (before, [])


def test_runs_at_once_take_turns(out):
    children = [start(lambda files=files: [write(out, files) for _ in range(10)]) for files in (OLD, NEW) * 2]
    assert [status(child) for child in children] == [0] * 4
    assert seen(out) in (OLD, NEW)
    assert not leftovers(out.parent)


def test_of_two_first_runs_only_one_writes(out):
    children = [start(lambda files=files: write(out, files, overwrite=False)) for files in (OLD, NEW)]
    statuses = [status(child) for child in children]
    assert sorted(statuses) == [0, 2]
    assert seen(out) == (OLD, NEW)[statuses.index(0)]


def test_runs_at_once_get_default_folders_of_their_own(out):
    assert [status(child) for child in [start(lambda: write(None, NEW)) for _ in range(4)]] == [0] * 4
    assert [seen(folder) for folder in Path("labelkit-out").glob("shop*")] == [NEW] * 4
