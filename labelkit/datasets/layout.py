"""Which files make up a data set, and what an output folder remembers of them."""

import json
import os
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

from labelkit.datasets.columns import Choices
from labelkit.datasets.formats import FORMATS, is_table
from labelkit.datasets.source_table import split_suffix
from labelkit.datasets.tables.text import File, read_bytes
from labelkit.output.folders import DATA_FOLDER, DEFAULT_PARENT, YOUNG_FOLDER
from labelkit.runtime.about import OUTPUT_FORMAT
from labelkit.runtime.errors import InputError
from labelkit.runtime.versions import parse_version, version_key

CODE_FILE, LABELS_FILE = "code.csv", "labels.csv"
EVIDENCE_FILE, ISSUES_FILE = "evidence.json", "issues.json"

NOT_A_TABLE = f"only {FORMATS} files are read"
MAX_ZIP_MEMBERS, MAX_ZIP_BYTES = 20_000, 4 << 30

_WRITE_DATA = ("mine", "scan", "clean")
_ROW_FOLDERS = (DATA_FOLDER, YOUNG_FOLDER)


@dataclass(frozen=True)
class OutputFolder:
    """What a folder that labelkit wrote remembers of its data."""

    folder: File
    command: str
    project: str
    choices: Choices
    commits: tuple[tuple[str, str], ...]
    """The releases that were chosen with `--release`, `--tags` or `--every`, each with its commit."""
    young: frozenset[str]
    """The files of the releases that the summary marks young."""
    unasked: frozenset[str]
    """Those of them that format 1 put in `data/` although the user had not named them."""
    release_names: tuple[str, ...]
    """As they stand in the names of files."""
    holds_one_project: bool

    def place_of(self, file: object) -> tuple[str, str]:
        """Whether a file of rows is in `data` or in `young`, and its path there."""
        top, _, path = Path(os.path.relpath(str(file), str(self.folder))).as_posix().partition("/")
        return top, path


@dataclass(frozen=True)
class DataFile:
    file: File
    path: PurePosixPath
    """Inside the data set, where an output folder's `data/` and `young/` do not count."""
    output: OutputFolder | None = None
    named: bool = False
    """Whether the user named this very file."""

    @property
    def stem(self) -> str:
        return split_suffix(self.path.name)[0]


@dataclass
class Layout:
    root: Path
    files: list[DataFile] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)


def release_file(project: str, release: str, format: str = "csv") -> str:
    return file_name(f"{project}-{release}.{format}")


def file_name(text: str) -> str:
    return text.replace("/", "-").replace("\\", "-").replace(":", "-").lstrip(".")


def find_layout(sources: Sequence[Path]) -> Layout:
    if not sources:
        raise InputError("No data set was given. Name its files, or their folder.")
    for source in sources:
        if not source.exists():
            raise InputError(f"The data set {source} does not exist. Check the path.")
    # Not resolved: a link's own name is what names the release or project.
    absolute = {Path(os.path.abspath(source)): source for source in sources}  # noqa: PTH100
    folders = [path if path.is_dir() or _is_zip(path) else path.parent for path in absolute]
    layout = Layout(Path(os.path.commonpath(folders)))
    for path, source in sorted(absolute.items()):
        output = _enclosing_output(path)
        parts = list(path.relative_to(layout.root).parts)
        if output and (folder := Path(str(output.folder))).is_relative_to(layout.root):
            del parts[len(folder.relative_to(layout.root).parts)]
        inside = PurePosixPath(*parts)
        if source.is_dir():
            layout.files += _walk(source, inside, output, layout.skipped, frozenset())
        elif _is_zip(source):
            layout.files += _walk_zip(source, inside, layout.skipped)
        else:
            layout.files.append(DataFile(source, inside, output, named=True))
    once = {(found.path, os.path.abspath(str(found.file))): found for found in layout.files}  # noqa: PTH100
    layout.files = list(once.values())
    if not layout.files:
        unread = "".join(f" {path}: {reason}." for path, reason in list(layout.skipped.items())[:3])
        raise InputError(
            f"{', '.join(map(str, sources))} holds no file of a data set.{unread} "
            "Give its tables, or an output folder of mine, scan or clean."
        )
    return layout


def _walk(
    folder: File,
    inside: PurePosixPath,
    output: OutputFolder | None,
    skipped: dict[str, str],
    above: frozenset[Path],
) -> Iterator[DataFile]:
    if isinstance(folder, Path):
        if folder.resolve() in above:
            return
        above |= {folder.resolve()}
    own = _output_folder(folder)
    # In a corpus's folder, these names may be those of projects.
    parts = [
        part for name in _ROW_FOLDERS if own and (part := folder / name).is_dir() and not _output_folder(part)
    ]
    if own and own.command in _WRITE_DATA and parts:
        for part in parts:
            yield from _walk(part, inside, own, skipped, above)
        return
    if own and own.command not in _WRITE_DATA:
        skipped[str(inside / "summary.json")] = f"the output of {own.command} is not a data set"
    entries: list[File] = list(folder.iterdir())
    for entry in sorted(entries, key=lambda entry: entry.name):
        if entry.name.startswith((".", "~$")) or entry.name in (DEFAULT_PARENT, "__MACOSX"):
            continue
        if entry.is_dir():
            yield from _walk(entry, inside / entry.name, output, skipped, above)
        elif own:
            continue
        elif is_table(entry.name):
            yield DataFile(entry, inside / entry.name, output)
        elif isinstance(entry, Path) and _is_zip(entry):
            yield from _walk_zip(entry, inside / entry.name, skipped)
        else:
            skipped[str(inside / entry.name)] = NOT_A_TABLE


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and not path.is_dir()


def _walk_zip(archive: Path, inside: PurePosixPath, skipped: dict[str, str]) -> list[DataFile]:
    """An archive of one table stands for that file, and any other for a folder."""
    try:
        zipped = zipfile.ZipFile(archive)
    except (zipfile.BadZipFile, OSError):
        raise InputError(
            f"{archive} is not a whole zip archive. Download it again, or move it away."
        ) from None
    members = zipped.infolist()
    if len(members) > MAX_ZIP_MEMBERS or sum(member.file_size for member in members) > MAX_ZIP_BYTES:
        raise InputError(
            f"{archive} is past the limit of {MAX_ZIP_MEMBERS:,} members and {MAX_ZIP_BYTES >> 30} GB "
            "unpacked. Unpack its tables, and move it away."
        )
    folder = inside.with_name(archive.stem) if inside.name else inside
    files = list(_walk(zipfile.Path(zipped), folder, None, skipped, frozenset()))
    tables = [found for found in files if found.file.suffix.lower() != ".txt"] or files
    if len(tables) == 1 and not (only := tables[0]).output:
        stem = split_suffix(archive.stem)[0] if is_table(archive.stem) else archive.stem
        name = only.path.name if parse_version(only.stem) else stem + split_suffix(only.path.name)[1]
        files[files.index(only)] = replace(only, path=inside.parent / name, named=not inside.name)
    return files


def _enclosing_output(path: Path) -> OutputFolder | None:
    """The output folder in whose `data/` or `young/` the path lies."""
    parts = (part for part in [path, *path.parents] if part.name in _ROW_FOLDERS and not _output_folder(part))
    folders = (_output_folder(part.parent) for part in parts)
    return next((output for output in folders if output and output.command in _WRITE_DATA), None)


def _output_folder(folder: File) -> OutputFolder | None:
    path = folder / "summary.json"
    if not path.is_file():
        return None
    try:
        summary: Any = json.loads(read_bytes(path, own=True))
    except (ValueError, RecursionError):
        raise InputError(
            f"{path} is not valid JSON. Write the folder again, or move the file away."
        ) from None
    if not isinstance(summary, dict) or not isinstance(summary.get("format"), int):
        return None
    if summary["format"] > OUTPUT_FORMAT:
        raise InputError(
            f"{folder} is in output format {summary['format']}, and this labelkit reads format "
            f"{OUTPUT_FORMAT}. Upgrade labelkit."
        )
    options = summary.get("options") or {}
    choices = Choices(options.get("label"), options.get("module"), options.get("effort"))
    project = summary.get("project") or (folder.resolve() if isinstance(folder, Path) else folder).name
    given = set(map(version_key, options.get("release") or ()))
    keeps_all = options.get("tags") or options.get("every")
    releases = summary.get("releases", ()) if given or keeps_all else ()
    commits = tuple(
        (own["release"], own["commit"])
        for own in releases
        if own["commit"] and (keeps_all or version_key(own["release"]) in given)
    )
    listed = [own for own in summary.get("releases", ()) if isinstance(own, dict)]
    young = {
        own.get("file") or release_file(project, own["release"], options.get("format", "csv")): version_key(
            own["release"]
        )
        for own in listed
        if own.get("young")
    }
    named = given | set(map(version_key, options.get("releases") or ()))
    unasked = frozenset(file for file, key in young.items() if summary["format"] == 1 and key not in named)
    command = summary.get("command", "mine")
    names = tuple(file_name(own["release"]) for own in listed)
    one_project = len({own.get("project") for own in listed}) < 2
    return OutputFolder(
        folder, command, project, choices, commits, frozenset(young), unasked, names, one_project
    )
