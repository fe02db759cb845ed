"""Which files make up a data set, and which project each belongs to."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from labelkit.datasets.columns import Choices
from labelkit.datasets.tables import read_text
from labelkit.output.folders import DATA_FOLDER, DEFAULT_PARENT, YOUNG_FOLDER
from labelkit.runtime.about import OUTPUT_FORMAT
from labelkit.runtime.errors import InputError
from labelkit.runtime.versions import parse_version, version_key

CODE_FILE, LABELS_FILE = "code.csv", "labels.csv"
EVIDENCE_FILE, ISSUES_FILE = "evidence.json", "issues.json"

_SUFFIXES = (".csv", ".tsv", ".arff", ".parquet")
_UNREAD_SUFFIXES = (".xls", ".xlsx", ".ods", ".zip", ".gz")
_WRITE_DATA = ("mine", "scan", "clean")
_ROW_FOLDERS = (DATA_FOLDER, YOUNG_FOLDER)


@dataclass(frozen=True)
class OutputFolder:
    """What a folder that labelkit wrote remembers of its data."""

    folder: Path
    command: str
    project: str
    choices: Choices
    commits: tuple[tuple[str, str], ...]
    """The releases that were chosen with `--release`, `--tags` or `--every`, each with its commit."""
    young: frozenset[str]
    """The files of the releases that the summary marks young."""
    unasked: frozenset[str]
    """Those of them that format 1 put in `data/` although the user had not named them."""

    def place_of(self, file: object) -> tuple[str, str]:
        """Whether a file of rows is in `data` or in `young`, and its path there."""
        top, _, path = Path(os.path.relpath(str(file), self.folder)).as_posix().partition("/")
        return top, path


@dataclass(frozen=True)
class DataFile:
    file: Path
    path: PurePosixPath
    """Inside the data set, where an output folder's `data/` and `young/` do not count."""
    output: OutputFolder | None = None
    named: bool = False
    """Whether the user named this very file."""


@dataclass
class Layout:
    root: Path
    files: list[DataFile] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)


def release_file(project: str, release: str, format: str = "csv") -> str:
    return f"{project}-{release}.{format}".replace("/", "-").replace("\\", "-").replace(":", "-").lstrip(".")


def find_layout(sources: Sequence[Path]) -> Layout:
    if not sources:
        raise InputError("No data set was given. Name a CSV or ARFF file, or a folder of them.")
    for source in sources:
        if not source.exists():
            raise InputError(f"The data set {source} does not exist. Check the path.")
    # Not resolved: a link's own name is what names the release or project.
    absolute = {Path(os.path.abspath(source)): source for source in sources}  # noqa: PTH100
    layout = Layout(Path(os.path.commonpath([path if path.is_dir() else path.parent for path in absolute])))
    for path, source in sorted(absolute.items()):
        output = _enclosing_output(path)
        parts = list(path.relative_to(layout.root).parts)
        if output and output.folder.is_relative_to(layout.root):
            del parts[len(output.folder.relative_to(layout.root).parts)]
        inside = PurePosixPath(*parts)
        if source.is_dir():
            layout.files += _walk(source, inside, output, layout.skipped, frozenset())
        else:
            layout.files.append(DataFile(source, inside, output, named=True))
    layout.files = list({(found.path, os.path.abspath(found.file)): found for found in layout.files}.values())  # noqa: PTH100
    if not layout.files:
        unread = "".join(f" {path}: {reason}." for path, reason in list(layout.skipped.items())[:3])
        raise InputError(
            f"{', '.join(map(str, sources))} holds no CSV or ARFF file of a data set.{unread} "
            "Give such files, or an output folder of mine, scan or clean."
        )
    return layout


def project_names(root: Path, files: Sequence[DataFile]) -> list[str]:
    """A project is a folder, and is called by as little of the folder's path as tells it from the others."""
    folders: dict[PurePosixPath, list[DataFile]] = {}
    for found in files:
        folders.setdefault(found.path.parent, []).append(found)
    names = {folder: _folder_project(root, members) for folder, members in folders.items()}
    uses = Counter(names.values())
    prefixes = [_prefix(found.path.stem) for found in files]
    if len(folders) == 1 and all(prefixes) and len({prefix.casefold() for prefix in prefixes}) > 1:
        return [prefix.lower() for prefix in prefixes]
    return [
        names[folder] if uses[names[folder]] == 1 or not folder.name else str(folder)
        for folder in (found.path.parent for found in files)
    ]


def _folder_project(root: Path, members: list[DataFile]) -> str:
    first = members[0]
    if first.output and "/" not in first.output.place_of(first.file)[1]:
        return first.output.project
    if first.path.parent.name:
        return first.path.parent.name
    prefixes = {_prefix(found.path.stem).casefold() for found in members}
    if len(prefixes) == 1 and all(prefixes):
        return _prefix(first.path.stem)
    if len(members) == 1 and first.named and not parse_version(first.path.stem):
        return first.path.stem
    return root.name or "data"


def _prefix(stem: str) -> str:
    """What comes before the version, as the file's name has it."""
    version = parse_version(stem)
    if version is None or not version.prefix:
        return ""
    start = stem.replace("_", ".").replace("-", ".").find(version.number)
    return stem[:start].removesuffix("-v").removesuffix("_v").rstrip("-_. ")


def _walk(
    folder: Path,
    inside: PurePosixPath,
    output: OutputFolder | None,
    skipped: dict[str, str],
    above: frozenset[Path],
) -> Iterator[DataFile]:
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
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith((".", "~$")) or entry.name in (DEFAULT_PARENT, "__MACOSX"):
            continue
        if entry.is_dir():
            yield from _walk(entry, inside / entry.name, output, skipped, above)
        elif entry.suffix.lower() in _SUFFIXES and not own:
            yield DataFile(entry, inside / entry.name, output)
        elif entry.suffix.lower() in _UNREAD_SUFFIXES:
            skipped[str(inside / entry.name)] = "only CSV and ARFF files are read"


def _enclosing_output(path: Path) -> OutputFolder | None:
    """The output folder in whose `data/` or `young/` the path lies."""
    parts = (part for part in [path, *path.parents] if part.name in _ROW_FOLDERS and not _output_folder(part))
    folders = (_output_folder(part.parent) for part in parts)
    return next((output for output in folders if output and output.command in _WRITE_DATA), None)


def _output_folder(folder: Path) -> OutputFolder | None:
    path = folder / "summary.json"
    if not path.is_file():
        return None
    try:
        summary: Any = json.loads(read_text(path, own=True))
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
    project = summary.get("project") or folder.resolve().name
    given = set(map(version_key, options.get("release") or ()))
    keeps_all = options.get("tags") or options.get("every")
    releases = summary.get("releases", ()) if given or keeps_all else ()
    commits = tuple(
        (own["release"], own["commit"])
        for own in releases
        if own["commit"] and (keeps_all or version_key(own["release"]) in given)
    )
    young = {
        own.get("file") or release_file(project, own["release"], options.get("format", "csv")): version_key(
            own["release"]
        )
        for own in summary.get("releases", ())
        if isinstance(own, dict) and own.get("young")
    }
    named = given | set(map(version_key, options.get("releases") or ()))
    unasked = frozenset(file for file, key in young.items() if summary["format"] == 1 and key not in named)
    command = summary.get("command", "mine")
    return OutputFolder(folder, command, project, choices, commits, frozenset(young), unasked)
