"""Output folders: which may be written, and how one appears whole or not at all."""

import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path, PurePosixPath, PureWindowsPath
from tempfile import SpooledTemporaryFile
from typing import IO

from labelkit.output.replacing import WORK_FOLDER, finish_replacing, replace_files, write_files
from labelkit.runtime.errors import InputError, some_of
from labelkit.runtime.scratch import locked

DEFAULT_PARENT = "labelkit-out"
DATA_FOLDER, YOUNG_FOLDER = "data", "young"
MANIFEST = ".labelkit-files"
"""Lists the files that labelkit wrote in a folder, which are the only ones that it ever replaces."""
_BYTES_IN_MEMORY = 8 << 20


def check_output_folder(folder: Path, *, overwrite: bool, inputs: Iterable[Path], command: str = "") -> None:
    """Refuse a folder that is in use, lies in an input or is another command's, before any work is done."""
    target = folder.resolve()
    for source in inputs:
        resolved = source.resolve()
        if target.is_relative_to(resolved):
            raise InputError(
                f"The output folder {folder} is {'' if target == resolved else 'inside '}the input {source}, "
                "and inputs are never written to. Give another folder with -o."
            )
        if resolved.is_relative_to(target) and _would_change(resolved, target):
            raise InputError(
                f"Writing to {folder} would change the input {source}. Give another folder with -o."
            )
    _check_free(folder, overwrite)
    if command and (earlier := _command_that_wrote(folder)) not in (None, command):
        raise InputError(
            f"{folder} holds the output of `labelkit {earlier}`, and --overwrite replaces only that of the "
            f"same command, `{command}`. Give another folder with -o, or delete this one."
        )


def write_output_folder(
    folder: Path | None, files: Iterable[tuple[str, bytes]], *, default_name: str, overwrite: bool
) -> Path:
    """Write the files to `folder`, or to a new folder under `labelkit-out`, and return the folder."""
    try:
        with SpooledTemporaryFile(_BYTES_IN_MEMORY) as spool:
            contents = _Spooled(files, spool)
            if folder is None:
                return _write_numbered(default_name, contents)
            target = folder.resolve()
            if not _create(target, contents):
                _check_free(folder, overwrite=True)
                with locked(target):
                    finish_replacing(target)
                    _check_free(folder, overwrite)
                    replace_files(target, _replaceable(folder, contents), contents)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder or DEFAULT_PARENT}: {error.strerror}. "
            "Put that right, or give another folder with -o."
        ) from error
    return folder


def _command_that_wrote(folder: Path) -> str | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        if "summary.json" in _written_before(folder):
            summary = json.loads((folder / "summary.json").read_bytes())
            is_corpus = summary["command"] == "mine" and "projects" in summary
            return "mine --corpus" if is_corpus else summary["command"]
    return None


def _would_change(source: Path, folder: Path) -> bool:
    if source.is_dir() and any(source.is_relative_to(folder / own) for own in (DATA_FOLDER, YOUNG_FOLDER)):
        return True
    return any((folder / name).is_relative_to(source) for name in _written_before(folder))


def _check_free(folder: Path, overwrite: bool) -> None:
    nearest = next(path for path in [folder.resolve(), *folder.resolve().parents] if path.exists())
    if not nearest.is_dir():
        raise InputError(f"Cannot write to {folder}: {nearest} is a file. Give a folder with -o.")
    if not overwrite and folder.is_dir() and _holds_anything(folder):
        raise InputError(
            f"The output folder {folder} is not empty. Give another with -o, "
            "or add --overwrite to replace what labelkit wrote there."
        )


def _holds_anything(folder: Path) -> bool:
    entries = [entry for entry in folder.iterdir() if not entry.name.endswith(WORK_FOLDER)]
    if (folder / WORK_FOLDER).exists():
        # A killed run may have left empty folders, and links that lead nowhere yet.
        return any(path.is_file() for entry in entries for path in [entry, *entry.rglob("*")])
    return bool(entries)


class _Spooled(Mapping[str, bytes]):
    """The files and their manifest. All are made before any is written, and a large output waits on disk."""

    def __init__(self, files: Iterable[tuple[str, bytes]], spool: IO[bytes]) -> None:
        self._spool, places = spool, dict[str, tuple[int, int]]()
        for name, content in files:
            if not _stays_inside(name):
                raise InputError(f"{name!r} cannot name a file inside the output folder. Rename its source.")
            if name in places:
                raise InputError(f"Two files of the output would be called {name}. Rename one's source.")
            places[name] = spool.tell(), spool.write(content)
        manifest = json.dumps(sorted(places), indent=0).encode() + b"\n"
        self._places = {MANIFEST: (spool.tell(), spool.write(manifest)), **places}

    def __getitem__(self, name: str) -> bytes:
        start, length = self._places[name]
        self._spool.seek(start)
        return self._spool.read(length)

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


def _stays_inside(name: str) -> bool:
    parts = re.split(r"[/\\]", name)
    return not PureWindowsPath(name).drive and "\0" not in name and not {"", ".", ".."} & set(parts)


def _written_before(folder: Path) -> list[str]:
    try:
        names = json.loads((folder / MANIFEST).read_bytes())
        return [MANIFEST, *filter(_stays_inside, names)]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (ValueError, TypeError):
        raise InputError(f"{folder / MANIFEST} is damaged. Give another folder with -o.") from None


def _replaceable(folder: Path, contents: Mapping[str, bytes]) -> list[str]:
    """The files of the earlier output. Anything else that is in the way of the new one stops the run."""

    def detours(name: str) -> list[str]:
        above = [folder / parent for parent in PurePosixPath(name).parents[:-1]]
        return [str(path) for path in above if path.is_symlink() or path.is_file()]

    ours = [name for name in _written_before(folder) if not detours(name) and (folder / name).is_file()]
    blockers = set()
    for name in contents.keys() - ours:
        blockers.update([str(folder / name)] if os.path.lexists(folder / name) else detours(name))
    if blockers:
        raise InputError(
            f"The output would replace {some_of(sorted(blockers))}, which labelkit did not write. "
            "Move that away, or give another folder with -o."
        )
    return ours


def _write_numbered(name: str, contents: Mapping[str, bytes]) -> Path:
    parent = Path(DEFAULT_PARENT)
    parent.mkdir(exist_ok=True)
    ignore = parent / ".gitignore"
    if not ignore.exists() or not ignore.stat().st_size:
        ignore.write_text("*\n")
    stem = re.sub(r"[^\w.+-]+", "-", name).lstrip(".-")[-100:] or "output"
    candidates = (parent / (stem if number == 1 else f"{stem}-{number}") for number in count(1))
    return next(folder for folder in candidates if _create(folder, contents))


def _create(folder: Path, contents: Mapping[str, bytes]) -> bool:
    """Build the folder beside its place and rename it, unless the place is taken."""
    if os.path.lexists(folder):
        return False
    staging = folder.with_name(f".{folder.name[:200]}{WORK_FOLDER}")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with locked(folder.parent):
        shutil.rmtree(staging, ignore_errors=True)
        if os.path.lexists(folder):
            return False
        try:
            staging.mkdir()
            write_files(staging, contents)
            staging.rename(folder)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    return True
