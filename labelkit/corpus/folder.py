"""A corpus's output folder, which grows project by project and knows what each was mined from."""

import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from labelkit.corpus.file import Project
from labelkit.corpus.orders import digest
from labelkit.output.folders import DEFAULT_PARENT, MANIFEST, check_output_folder, write_output_folder
from labelkit.output.replacing import WORK_FOLDER, finish_replacing
from labelkit.runtime.errors import InputError, some_of
from labelkit.runtime.scratch import locked

ASIDE = ".earlier"
"""Holds the projects that the corpus no longer describes, out of the sight of whatever reads the data."""
_MARKER = ".labelkit-corpus"
_STAMP = ".labelkit-source"
_DUE = ".labelkit-due"


@dataclass(frozen=True)
class _Stamp:
    settings: dict[str, Any]
    """The version of labelkit, and the options for all projects."""
    row: str
    inputs: str
    sizes: dict[str, int]


def default_folder(name: str, projects: Sequence[Project], settings: Mapping[str, Any]) -> Path:
    """The folder under `labelkit-out` that this corpus was begun in, or else a new one."""
    rows = {project.name: digest(project.row) for project in projects}
    for marker in sorted(Path(DEFAULT_PARENT).glob(f"{name}*/{_MARKER}")):
        stamps = {path.name: stamp for path in _projects_in(marker.parent) if (stamp := _read_stamp(path))}
        shares_a_row = any(stamp.row == rows.get(project) for project, stamp in stamps.items())
        if not stamps or (shares_a_row and all(stamp.settings == settings for stamp in stamps.values())):
            return marker.parent
    folder = write_output_folder(None, [], default_name=name, overwrite=False)
    (folder / _MARKER).touch()
    return folder


@contextmanager
def open_corpus(
    path: Path, projects: Sequence[Project], settings: Mapping[str, Any], inputs: list[Path], overwrite: bool
) -> Iterator["CorpusFolder"]:
    """Hold the folder for one run. Only projects that were mined as this run would stay in sight."""
    check_output_folder(path, overwrite=overwrite or (path / _MARKER).exists(), inputs=inputs)
    if taken := [p.name for p in projects if (path / p.name).exists() and not _is_project(path / p.name)]:
        raise InputError(
            f"{path} holds {some_of(taken)}, which labelkit did not write as a project of a corpus. "
            "Move that away, or give another folder with -o."
        )
    path.mkdir(parents=True, exist_ok=True)
    (path / _MARKER).touch()
    with ExitStack() as held:
        try:
            held.enter_context(locked(path / _MARKER, wait=False))
        except BlockingIOError:
            raise InputError(
                f"Another run is writing to {path}. Wait for it to end, or give another folder with -o."
            ) from None
        yield CorpusFolder(path, projects, settings, overwrite)


class CorpusFolder:
    def __init__(
        self, path: Path, projects: Sequence[Project], settings: Mapping[str, Any], overwrite: bool
    ) -> None:
        self.path, self._settings, self._overwrite = path, dict(settings), overwrite
        self._rows = {project.name: digest(project.row) for project in projects}
        self._clear_up()
        if not overwrite:
            self._check_settings()
        for folder in _projects_in(path):
            if not self._fitting_stamp(folder):
                self._set_aside(folder)
        for folder in _projects_in(path / ASIDE):
            if self._fitting_stamp(folder) and not (path / folder.name).exists():
                folder.rename(path / folder.name)
        if overwrite and not (path / _DUE).exists():
            # Noted on disk, so that the same command goes on from where this run stops.
            marks = [(folder.name, b"") for folder in _projects_in(path)]
            write_output_folder(path / _DUE, marks, default_name=_DUE, overwrite=True)

    def holds(self, name: str, inputs: str | None) -> bool:
        """Whether nothing is left to do for a project. `inputs` is None if they can no longer be read."""
        stamp = self._fitting_stamp(self.path / name)
        return bool(stamp and inputs in (None, stamp.inputs) and not (self.path / _DUE / name).exists())

    def write(self, name: str, files: Mapping[str, bytes], inputs: str) -> None:
        sizes = {file: len(content) for file, content in files.items()}
        stamp = json.dumps(asdict(_Stamp(self._settings, self._rows[name], inputs, sizes)), indent=1)
        # An earlier folder is written over where it lies, since it may hold files of the user's too.
        folder, aside = self.path / name, self.path / ASIDE / name
        place = aside if aside.exists() and not folder.exists() else folder
        write_output_folder(
            place, [*files.items(), (_STAMP, stamp.encode())], default_name=name, overwrite=True
        )
        place.rename(folder)
        (self.path / _DUE / name).unlink(missing_ok=True)

    def summary(self, name: str) -> dict[str, Any] | None:
        path = self.path / name / "summary.json"
        return json.loads(path.read_bytes()) if path.exists() else None

    def finish(self) -> list[str]:
        """Clear up after a run that got to its end, and name the projects that remain set aside."""
        shutil.rmtree(self.path / _DUE, ignore_errors=True)
        for folder in _projects_in(self.path / ASIDE):
            if self._overwrite and folder.name not in self._rows:
                _remove_our_files(folder)
        with suppress(OSError):
            (self.path / ASIDE).rmdir()
        return [folder.name for folder in _projects_in(self.path / ASIDE)]

    def _clear_up(self) -> None:
        for staging in self.path.glob(f".?*{WORK_FOLDER}"):
            shutil.rmtree(staging)
        for folder in [*_projects_in(self.path), *_projects_in(self.path / ASIDE)]:
            finish_replacing(folder)

    def _check_settings(self) -> None:
        for folder in _projects_in(self.path):
            stamp = _read_stamp(folder)
            if stamp and stamp.settings != self._settings:
                changes = [
                    f"{name} was {json.dumps(stamp.settings.get(name))} and is now {json.dumps(value)}"
                    for name, value in self._settings.items()
                    if stamp.settings.get(name) != value
                ]
                raise InputError(
                    f"{self.path} holds projects that were mined in another way ({'; '.join(changes)}). "
                    "Give the same options to resume, --overwrite to mine all again, or another -o folder."
                )

    def _fitting_stamp(self, folder: Path) -> _Stamp | None:
        stamp = _read_stamp(folder)
        if stamp and stamp.settings == self._settings and stamp.row == self._rows.get(folder.name):
            # A power cut can leave files empty, and a user can delete one.
            with suppress(OSError):
                if all((folder / name).stat().st_size == size for name, size in stamp.sizes.items()):
                    return stamp
        return None

    def _set_aside(self, folder: Path) -> None:
        aside = self.path / ASIDE / folder.name
        aside.parent.mkdir(exist_ok=True)
        if aside.exists():
            _remove_our_files(aside)
        folder.rename(aside)


def _is_project(folder: Path) -> bool:
    return (folder / _STAMP).exists()


def _projects_in(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("[!.]*")) if _is_project(path)]


def _read_stamp(folder: Path) -> _Stamp | None:
    try:
        return _Stamp(**json.loads((folder / _STAMP).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def _remove_our_files(folder: Path) -> None:
    write_output_folder(folder, [], default_name=folder.name, overwrite=True)
    (folder / MANIFEST).unlink()
    with suppress(OSError):
        folder.rmdir()
