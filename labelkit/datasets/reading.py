"""From whatever the user has to a `Dataset`."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from labelkit.datasets.columns import Choices, label_candidates, wanted_label
from labelkit.datasets.dataset import Dataset, attach_hashes
from labelkit.datasets.fix_dates import FixDates
from labelkit.datasets.formats import read_file
from labelkit.datasets.layout import (
    DataFile,
    Layout,
    OutputFolder,
    file_name,
    find_layout,
    release_file,
)
from labelkit.datasets.naming import project_names, refuse_copies, release_stems, same_release
from labelkit.datasets.release_table import Place, ReleaseTable, releases_of
from labelkit.datasets.source_table import SourceTable, TextTable
from labelkit.datasets.tables import NoHeader
from labelkit.output.folders import YOUNG_FOLDER
from labelkit.runtime.errors import InputError, some_of
from labelkit.runtime.progress import track
from labelkit.runtime.versions import parse_version, version_key

if TYPE_CHECKING:
    import pandas as pd


class HasDataset(Protocol):
    @property
    def dataset(self) -> Dataset: ...


_Path: TypeAlias = str | os.PathLike[str]
_Source: TypeAlias = "_Path | pd.DataFrame | Dataset | HasDataset"
DatasetSource: TypeAlias = "_Source | Sequence[_Source] | Mapping[str, _Source]"

_FRAME_PROJECT = "data"
_ID_OR_TIME = re.compile(r"\d{6,}|\d\S*[ T]\d\d?:\d\d.*")
_NO_LABEL = "no label column was found"


def read_dataset(
    source: DatasetSource, *, label: str | None = None, module: str | None = None, effort: str | None = None
) -> Dataset:
    """Read files, folders, output folders, DataFrames, earlier results, or a list or mapping of those.

    Young releases are read too. Whatever trains or scores takes `to_learn_from` of the result.
    """
    choices = Choices(label, module, effort)
    if paths := _paths(source):
        return _from_files(paths, choices)
    if earlier := _dataset_in(source):
        return _chosen_anew(earlier, choices)
    if parts := _parts(source):
        return _joined([(name, read_dataset(part, **vars(choices))) for name, part in parts], choices)
    if isinstance(source, Mapping) or hasattr(source, "iloc"):
        return _from_frames(source, choices)
    raise InputError(
        f"This {type(source).__name__} holds no data set. Give files, a folder, a DataFrame with a release "
        "column, a mapping from release to DataFrame, or results of mine, scan or clean."
    )


def input_paths(source: DatasetSource) -> list[Path]:
    """The files and folders that the source is read from, without reading it."""
    earlier = _dataset_in(source)
    if earlier:
        return earlier.inputs
    return _paths(source) or [path for _, part in _parts(source) for path in input_paths(part)]


def _parts(source: Any) -> list[tuple[str | None, Any]]:
    """The data sets of a list or a mapping that holds results, each with the name that it is given."""
    if isinstance(source, Mapping):
        parts: list[tuple[str | None, Any]] = [(str(name), part) for name, part in source.items()]
    else:
        parts = [(None, part) for part in source] if isinstance(source, list | tuple | set) else []
    return parts if any(_dataset_in(part) for _, part in parts) else []


def _joined(parts: Sequence[tuple[str | None, Dataset]], choices: Choices) -> Dataset:
    """As if each lay in a folder of its own."""
    releases: list[ReleaseTable] = []
    skipped: dict[str, str] = {}
    taken = set()
    for name, part in parts:
        folder, several = name or part.name, len(part.projects()) > 1
        for project, own in part.projects().items():
            project = (f"{name}/{project}" if several else name) if name else project
            if project in taken:
                raise InputError(
                    f"Two of the data sets hold a project {project}. Name them apart, in a dict."
                )
            taken.add(project)
            releases += [
                replace(each, project=project, path=f"{folder}/{each.path}") for each in own.releases
            ]
        skipped |= {f"{folder}/{path}": reason for path, reason in part.skipped.items()}
    remembered = {part.choices for _, part in parts}
    return Dataset(
        name=taken.pop() if len(taken) == 1 else "projects",
        releases=_in_order(releases),
        choices=remembered.pop() if len(remembered) == 1 else choices,
        skipped=skipped,
        warnings=list(dict.fromkeys(warning for _, part in parts for warning in part.warnings)),
        inputs=[path for _, part in parts for path in part.inputs],
        commits=parts[0][1].commits if len(parts) == 1 else {},
    )


def _paths(source: Any) -> list[Path]:
    sources = source if isinstance(source, list | tuple | set) else [source]
    return [Path(path) for path in sources] if all(isinstance(s, str | os.PathLike) for s in sources) else []


def _dataset_in(source: Any) -> Dataset | None:
    held = getattr(source, "dataset", source)
    return held if isinstance(held, Dataset) else None


def _from_files(paths: list[Path], choices: Choices) -> Dataset:
    layout = find_layout(paths)
    tables = _read_tables(layout, choices)
    refuse_copies(tables)

    def modules(found: DataFile) -> set[str]:
        read = releases_of(tables[found], Place(str(found.path), ""), _choices_for(found, choices))
        return {module for release in read for module in release.modules or ()}

    root = layout.root.name.removesuffix(".zip")
    project_of, stem_of = project_names(root, list(tables), modules), release_stems(list(tables))
    by_output: dict[OutputFolder | None, list[ReleaseTable]] = {}
    warnings = _skipped_notes(layout.skipped)
    for found, table in tables.items():
        if not len(table) and not found.output:
            raise InputError(f"{found.file} has a header but no rows. Remove the file, or fill it.")
        place = Place(str(found.path), project_of[found], _mined_release(found), stem_of[found])
        releases = releases_of(table, place, _choices_for(found, choices))
        if found.output and _other_label(choices, found.output.choices):
            releases = _without_stale_verdicts(
                releases, releases_of(table, place, found.output.choices), warnings
            )
        by_output.setdefault(found.output, []).extend(_with_age(release, found) for release in releases)

    releases = []
    for output, members in by_output.items():
        releases += FixDates(output.folder).attach(attach_hashes(members, output)) if output else members
    remembered = {_choices_for(found, choices) for found in tables}
    projects = {release.project for release in releases}
    outputs = [output for output in by_output if output]
    several = outputs[0].project if len(by_output) == len(outputs) == 1 else root
    return Dataset(
        name=projects.pop() if len(projects) == 1 else several,
        releases=_in_order(releases),
        choices=remembered.pop() if len(remembered) == 1 else choices,
        skipped=layout.skipped,
        warnings=list(dict.fromkeys(warnings)),
        inputs=paths,
        commits=dict(outputs[0].commits) if len(outputs) == 1 else {},
    )


def _with_age(release: ReleaseTable, found: DataFile) -> ReleaseTable:
    if not found.output:
        return release
    top, path = found.output.place_of(found.file)
    set_aside = top == YOUNG_FOLDER or path in found.output.unasked
    # A project's commits are in both folders under one name.
    marked = path in found.output.young and not (found.output.folder / YOUNG_FOLDER / path).exists()
    return replace(
        release, young=set_aside or marked, set_aside=set_aside, mined=found.output.command == "mine"
    )


def _choices_for(found: DataFile, choices: Choices) -> Choices:
    return choices.over(found.output.choices) if found.output else choices


def _read_tables(layout: Layout, choices: Choices) -> dict[DataFile, SourceTable]:
    """What is passed over goes into `layout.skipped`."""
    tables: dict[DataFile, SourceTable] = {}
    strangers: dict[DataFile, InputError] = {}
    for found in track(layout.files, "Reading the data set"):
        label = _choices_for(found, choices).label
        is_header = partial(_is_header, label, 2 if _may_be_prose(found) else 1)
        try:
            sheets = read_file(found.file, is_header, wanted_label(label), own=bool(found.output))
        except InputError as error:
            if not (isinstance(error, NoHeader) or _may_be_prose(found)):
                raise
            strangers[found] = error
            continue
        several = sum(table is not None for table in sheets.values()) > 1
        for title, table in sheets.items():
            path = found.path.parent / found.stem / file_name(f"{title}.xlsx")
            if table is None:
                layout.skipped[f"{found.path}, sheet {title}"] = _NO_LABEL
            else:
                tables[replace(found, path=path) if several else found] = table
    for found, refusal in strangers.items():
        widest = refusal.widest_row if isinstance(refusal, NoHeader) else ()
        if found.named or not tables or _looks_like_a_release(found, widest, tables):
            raise refusal
        layout.skipped[str(found.path)] = _NO_LABEL if widest else "it is not a table"
    return tables


def _is_header(label: str | None, least_width: int, names: list[str]) -> bool:
    # A row of an issue list holds `Bug` too.
    is_row = any(map(_ID_OR_TIME.fullmatch, names))
    return len(names) >= least_width and not is_row and bool(label_candidates(names, label))


def _may_be_prose(found: DataFile) -> bool:
    return found.path.suffix.lower() == ".txt" and not found.named and not parse_version(found.stem)


def _looks_like_a_release(
    found: DataFile, header: Sequence[str], tables: Mapping[DataFile, SourceTable]
) -> bool:
    """A list of pairs or lines may lie beside the releases. A release that lost its label may not."""
    if any(same_release(found, other) for other in tables):
        return False
    names = {name.casefold() for name in header}
    for other, table in tables.items():
        shared = names & {name.casefold() for name in table.columns}
        if 2 * len(shared) >= len(table.columns) and not _may_be_prose(found):
            return True
        if other.path.parent == found.path.parent and len(header) == len(table.columns):
            return not _may_be_prose(found)
    return False


def _skipped_notes(skipped: Mapping[str, str]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    # A file with a version in its name is the likeliest to be missed.
    for path in sorted(skipped, key=lambda path: not parse_version(path.rpartition("/")[2])):
        by_reason.setdefault(skipped[path], []).append(path)
    return [f"Skipped {some_of(paths)}: {reason}." for reason, paths in by_reason.items()]


def _mined_release(found: DataFile) -> str | None:
    if found.output and found.output.command == "mine":
        return found.stem.removeprefix(file_name(f"{found.output.project}-"))
    return None


def _other_label(choices: Choices, earlier: Choices) -> bool:
    return bool(choices.label and earlier.label and choices.label != earlier.label)


def _without_stale_verdicts(
    releases: list[ReleaseTable], before: list[ReleaseTable], warnings: list[str]
) -> list[ReleaseTable]:
    """Verdicts hold only for the label that was scanned."""
    checked = []
    for release, earlier in zip(releases, before, strict=True):
        stale = list(map(bool, release.labels)) != list(map(bool, earlier.labels))
        if stale and release.verdicts is not None:
            warnings.append(
                f"The verdicts are those of the label {earlier.label_column}, and do not hold for "
                f"{release.label_column}."
            )
        checked.append(replace(release, verdicts=None) if stale else release)
    return checked


def _chosen_anew(dataset: Dataset, choices: Choices) -> Dataset:
    choices = choices.over(dataset.choices)
    if choices == dataset.choices:
        return dataset
    releases = []
    for release in dataset.releases:
        columns = map(release.cells, range(len(release.source.columns)))
        table = TextTable(release.source.origin, release.source.columns, zip(*columns, strict=True))
        [read] = releases_of(table, Place(release.path, release.project, release.name), choices)
        chosen = {
            name: getattr(read, name) for name in ("roles", "modules", "functions", "commits", "labels")
        }
        releases.append(replace(release, **chosen))
    warnings = list(dataset.warnings)
    releases = _without_stale_verdicts(releases, dataset.releases, warnings)
    return replace(dataset, releases=releases, choices=choices, warnings=list(dict.fromkeys(warnings)))


def _from_frames(source: Any, choices: Choices) -> Dataset:
    from labelkit.datasets.frames import check_release_names, frame_table

    releases = []
    if isinstance(source, Mapping):
        for name, frame in source.items():
            place = Place(release_file(_FRAME_PROJECT, str(name)), _FRAME_PROJECT, str(name))
            releases += releases_of(frame_table(f"The frame of release {name}", frame), place, choices)
    else:
        place = Place(f"{_FRAME_PROJECT}.csv", _FRAME_PROJECT)
        releases = releases_of(frame_table("The DataFrame", source), place, choices)
        check_release_names(releases)
    if not any(releases):
        raise InputError("The data set has no rows. Give DataFrames with a row for each module.")
    return Dataset(_FRAME_PROJECT, _in_order(releases), choices)


def _in_order(releases: Iterable[ReleaseTable]) -> list[ReleaseTable]:
    by_name: dict[tuple[str, str, bool], list[ReleaseTable]] = {}
    for release in releases:
        later_commits = release.set_aside and release.level == "commit"
        by_name.setdefault((release.project, release.name, later_commits), []).append(release)
    for (project, name, _), same in by_name.items():
        if len(same) > 1:
            raise InputError(
                f"Release {name} of {project} is in several files: {some_of(r.source.origin for r in same)}. "
                "Keep one, or give each project its own folder and each file its own version."
            )
    ordered = [by_name[key][0] for key in sorted(by_name, key=lambda key: (key[0], version_key(key[1]), key))]
    _refuse_shared_commits(ordered)
    return ordered


def _refuse_shared_commits(releases: Iterable[ReleaseTable]) -> None:
    """As when a whole set lies beside its parts for training and testing."""
    first_in: dict[tuple[str, str], SourceTable] = {}
    for release in releases:
        for commit in release.commits or ():
            if (
                first := first_in.setdefault((release.project, commit), release.source)
            ) is not release.source:
                raise InputError(
                    f"Commit {commit} is in both {first.origin} and {release.source.origin}, so a model "
                    "could be tested on what it was trained on. Give files that share no commit."
                )
