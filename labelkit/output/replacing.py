"""Replace some of a folder's files all at once, in place, so that no kill leaves a mixture.

The folder itself cannot be swapped for a new one: it may hold the user's files, be a mount point or be
the current folder. So each file briefly becomes a link through `current`, which leads to the old files.
One rename turns `current` to the new files, and then each link is replaced by the file that it leads to.
"""

import json
import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

WORK_FOLDER = ".labelkit-work"


def write_files(folder: Path, contents: Mapping[str, bytes], *, durably: bool = False) -> None:
    for name, content in contents.items():
        with _with_parents(folder / name).open("wb") as file:
            file.write(content)
            if durably:
                file.flush()
                os.fsync(file.fileno())


def replace_files(folder: Path, old: Sequence[str], new: Mapping[str, bytes]) -> None:
    """Put the `new` files in place of the `old`. The caller holds the folder's lock."""
    work = folder / WORK_FOLDER
    names = list(dict.fromkeys([*new, *old]))
    try:
        # Waiting for the disk is slow, but a power cut must not take the old files and the new.
        write_files(work / "new", new, durably=bool(old))
        write_files(work, {"plan.part": json.dumps({"names": names, "new": list(new)}).encode()})
        (work / "plan.part").rename(work / "plan")
        if _link_old_files(folder, names):
            _route_through_current(folder, names)
            _place_link(work, work / "current", work / "new")
        else:
            # Without links, a kill in the next moments leaves the rest of the moves to the next run.
            (work / "new").rename(work / "current")
    finally:
        try:
            finish_replacing(folder)
        except KeyboardInterrupt:
            finish_replacing(folder)
            raise


def finish_replacing(folder: Path) -> None:
    """Complete or undo a replacement, whichever step it reached, and remove the work folder."""
    work = folder / WORK_FOLDER
    current = work / "current"
    if not work.is_dir() or work.is_symlink():
        return
    if (work / "plan").exists() and current.exists():
        plan = json.loads((work / "plan").read_bytes())
        committed = current.resolve().name != "old"
        new = set(plan["new"])
        for name in plan["names"]:
            path = folder / name
            if not (_lies_in(folder, path) and _lies_in(work, current / name)):
                continue
            if os.path.lexists(current / name):
                (current / name).replace(_with_parents(path))
            elif _leads_nowhere(path) or (committed and name not in new):
                path.unlink(missing_ok=True)
        _remove_empty_folders(folder, plan["names"])
    (work / "plan").unlink(missing_ok=True)
    shutil.rmtree(work)


def _link_old_files(folder: Path, names: list[str]) -> bool:
    """Give the old files a second name under `current`, if the file system has links."""
    work = folder / WORK_FOLDER
    try:
        (work / "old").mkdir()
        for name in names:
            if (folder / name).exists():
                _with_parents(work / "old" / name).hardlink_to((folder / name).resolve())
        (work / "current").symlink_to("old", target_is_directory=True)
    except OSError:
        return False
    return True


def _route_through_current(folder: Path, names: list[str]) -> None:
    work = folder / WORK_FOLDER
    for name in names:
        _place_link(work, _with_parents(folder / name), work / "current" / name)


def _place_link(work: Path, place: Path, target: Path) -> None:
    (work / "link").symlink_to(os.path.relpath(target, place.parent), target.is_dir())
    (work / "link").replace(place)


def _lies_in(folder: Path, path: Path) -> bool:
    return path.parent.resolve().is_relative_to(folder.resolve())


def _leads_nowhere(path: Path) -> bool:
    return path.is_symlink() and not path.exists()


def _remove_empty_folders(folder: Path, names: list[str]) -> None:
    parents = {parent for name in names for parent in PurePosixPath(name).parents[:-1]}
    for parent in sorted(parents, reverse=True):
        with suppress(OSError):
            (folder / parent).rmdir()


def _with_parents(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
