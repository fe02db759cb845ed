"""From whatever the user has to a `Dataset`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from labelkit.datasets.columns import Choices, label_candidates, wanted_label
from labelkit.datasets.dataset import Dataset, attach_hashes
from labelkit.datasets.formats import read_file
from labelkit.datasets.layout import DataFile, OutputFolder, find_layout, project_names, release_file
from labelkit.datasets.release_table import Place, ReleaseTable, releases_of
from labelkit.datasets.source_table import SourceTable, TextTable
from labelkit.datasets.tables import NoHeader
from labelkit.output.folders import YOUNG_FOLDER
from labelkit.runtime.errors import InputError, some_of
from labelkit.runtime.progress import track
from labelkit.runtime.versions import version_key

if TYPE_CHECKING:
    import pandas as pd


class HasDataset(Protocol):
    @property
    def dataset(self) -> Dataset: ...


_Path: TypeAlias = str | os.PathLike[str]
DatasetSource: TypeAlias = (
    "_Path | Sequence[_Path] | pd.DataFrame | Mapping[str, pd.DataFrame] | Dataset | HasDataset"
)

_FRAME_PROJECT = "data"


def read_dataset(
    source: DatasetSource, *, label: str | None = None, module: str | None = None, effort: str | None = None
) -> Dataset:
    """Read files, folders, output folders, DataFrames, or the data set of an earlier result.

    Young releases are read too. Whatever trains or scores takes `to_learn_from` of the result.
    """
    choices = Choices(label, module, effort)
    if paths := _paths(source):
        return _from_files(paths, choices)
    if earlier := _dataset_in(source):
        return _chosen_anew(earlier, choices)
    if isinstance(source, Mapping) or hasattr(source, "iloc"):
        return _from_frames(source, choices)
    raise InputError(
        f"This {type(source).__name__} holds no data set. Give files, a folder, a DataFrame with a release "
        "column, a mapping from release to DataFrame, or the result of mine, scan or clean."
    )


def input_paths(source: DatasetSource) -> list[Path]:
    """The files and folders that the source is read from, without reading it."""
    earlier = _dataset_in(source)
    return earlier.inputs if earlier else _paths(source)


def _paths(source: Any) -> list[Path]:
    sources = source if isinstance(source, list | tuple | set) else [source]
    return [Path(path) for path in sources] if all(isinstance(s, str | os.PathLike) for s in sources) else []


def _dataset_in(source: Any) -> Dataset | None:
    held = getattr(source, "dataset", source)
    return held if isinstance(held, Dataset) else None


def _from_files(paths: list[Path], choices: Choices) -> Dataset:
    layout = find_layout(paths)
    tables: dict[DataFile, SourceTable] = {}
    strangers: dict[DataFile, NoHeader] = {}
    for found in track(layout.files, "Reading the data set"):
        try:
            tables[found] = _read_file(found, _choices_for(found, choices).label)
        except NoHeader as error:
            strangers[found] = error
    for found, refusal in strangers.items():
        if found.named or not tables or _looks_like_a_release(found, refusal, tables):
            raise refusal
        layout.skipped[str(found.path)] = "it has no label column"

    by_output: dict[OutputFolder | None, list[ReleaseTable]] = {}
    warnings = [f"Skipped {path}: {reason}." for path, reason in layout.skipped.items()]
    for (found, table), project in zip(tables.items(), project_names(layout.root, list(tables)), strict=True):
        if not len(table) and not found.output:
            raise InputError(f"{found.file} has a header but no rows. Remove the file, or fill it.")
        place = Place(str(found.path), project, _mined_release(found))
        releases = releases_of(table, place, _choices_for(found, choices))
        if found.output and _other_label(choices, found.output.choices):
            releases = _without_stale_verdicts(
                releases, releases_of(table, place, found.output.choices), warnings
            )
        by_output.setdefault(found.output, []).extend(_with_age(release, found) for release in releases)

    releases = []
    for output, members in by_output.items():
        releases += attach_hashes(members, output) if output else members
    remembered = {_choices_for(found, choices) for found in tables}
    projects = {release.project for release in releases}
    outputs = [output for output in by_output if output]
    several = outputs[0].project if len(by_output) == len(outputs) == 1 else layout.root.name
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
    return replace(release, young=set_aside or marked, set_aside=set_aside)


def _choices_for(found: DataFile, choices: Choices) -> Choices:
    return choices.over(found.output.choices) if found.output else choices


def _read_file(found: DataFile, label: str | None) -> SourceTable:
    def is_header(names: list[str]) -> bool:
        return bool(label_candidates(names, label))

    table = read_file(found.file, is_header, wanted_label(label), own=bool(found.output))[""]
    assert table is not None
    return table


def _looks_like_a_release(found: DataFile, refusal: NoHeader, tables: Mapping[DataFile, SourceTable]) -> bool:
    """A list of pairs or of results may lie beside the releases. A release that lost its label may not."""
    names = {name.casefold() for name in refusal.widest_row}
    for other, table in tables.items():
        shared = names & {name.casefold() for name in table.columns}
        if 2 * len(shared) >= len(table.columns):
            return True
        if other.path.parent == found.path.parent and len(refusal.widest_row) == len(table.columns):
            return True
    return False


def _mined_release(found: DataFile) -> str | None:
    if found.output and found.output.command == "mine":
        return found.path.stem.removeprefix(release_file(found.output.project, "").removesuffix(".csv"))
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
    return [by_name[key][0] for key in sorted(by_name, key=lambda key: (key[0], version_key(key[1]), key))]
