"""A data set: its releases, the files or frame that they make, and the hashes in `code.csv`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from labelkit.datasets.cells import NA
from labelkit.datasets.columns import VERDICT_COLUMN, Choices
from labelkit.datasets.features import Features, find_features
from labelkit.datasets.layout import CODE_FILE, OutputFolder, release_file
from labelkit.datasets.release_table import Place, ReleaseTable, module_name, releases_of
from labelkit.datasets.source_table import SourceTable
from labelkit.datasets.tables import Table, read_table
from labelkit.output.folders import DATA_FOLDER, YOUNG_FOLDER
from labelkit.runtime.errors import InputError, some_of
from labelkit.runtime.versions import version_key

if TYPE_CHECKING:
    import pandas as pd


TOO_YOUNG = "it is too young to have revealed its bugs"
_CODE_COLUMNS = ("release", "module", "hash")


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    name: str
    """The project's, or the folder's where there are several projects."""
    releases: list[ReleaseTable]
    """In order of project, then version."""
    choices: Choices = field(default_factory=Choices)
    skipped: dict[str, str] = field(default_factory=dict)
    """Files that were not read, and why."""
    warnings: list[str] = field(default_factory=list)
    inputs: list[Path] = field(default_factory=list)
    commits: dict[str, str] = field(default_factory=dict)
    """The commit of each release that was given with `--release` when the data was made."""

    @classmethod
    def of_tables(cls, project: str, tables: Mapping[str, Table]) -> "Dataset":
        """From a table per release name, in the order given, each with `module` and `bug` columns."""
        releases = []
        for name, table in tables.items():
            place = Place(release_file(project, name), project, name)
            source = SourceTable(place.path, table.columns, table.text_rows())
            releases += releases_of(source, place, Choices("bug", "module"))
        return cls(project, releases)

    def __repr__(self) -> str:
        return f"<Dataset {self.name}: {len(self.releases)} releases, {self.row_count} rows>"

    @property
    def row_count(self) -> int:
        return sum(map(len, self.releases))

    @property
    def options(self) -> dict[str, str | None]:
        """The chosen columns. Under `options` in a summary, they are remembered by the next command."""
        return asdict(self.choices)

    @cached_property
    def features(self) -> Features:
        return find_features(self.releases)

    def projects(self) -> dict[str, "Dataset"]:
        grouped: dict[str, list[ReleaseTable]] = {}
        for release in self.releases:
            grouped.setdefault(release.project, []).append(release)
        return {name: replace(self, name=name, releases=releases) for name, releases in grouped.items()}

    def with_releases(self, releases: Iterable[ReleaseTable]) -> "Dataset":
        return replace(self, releases=list(releases))

    def to_learn_from(self, keep_young: bool) -> "Dataset":
        """What may be trained or scored on."""
        young = [release for release in self.releases if release.young]
        if keep_young or not young:
            return self
        names = some_of(f"{release.project} {release.name}" for release in young)
        if len(young) == len(self.releases):
            raise InputError(
                f"All releases of the data set are too young to have revealed their bugs: {names}. "
                "Give older ones, or add --keep-young to use these."
            )
        note = f"Left out as too young to have revealed their bugs: {names}. --keep-young uses them too."
        return replace(
            self,
            releases=[release for release in self.releases if not release.young],
            skipped=self.skipped | {release.path: TOO_YOUNG for release in young},
            warnings=[*self.warnings, note],
        )

    def to_write(self, keep_young: bool) -> "Dataset":
        """All releases, each in the folder that it came from; with `keep_young`, all in `data/`."""
        return (
            self.with_releases(replace(own, set_aside=False) for own in self.releases) if keep_young else self
        )

    def frame(self, *, young: bool = False) -> "pd.DataFrame":
        """The rows of `data/` or of `young/`, with `release`, and `project` where there are several."""
        from labelkit.datasets.frames import releases_frame

        own = [release for release in self.releases if release.set_aside == young]
        frame = releases_frame(own or self.releases[:1], several_projects=len(self.projects()) > 1)
        return frame if own else frame.iloc[:0]

    def files(self) -> Iterator[tuple[str, bytes]]:
        """The output folder's `data/` and `young/` files, and `code.csv` if hashes are known."""
        yield from self.data_files()
        yield from self.code_files()

    def data_files(self) -> Iterator[tuple[str, bytes]]:
        by_path: dict[str, list[ReleaseTable]] = {}
        for release in self.releases:
            by_path.setdefault(release.path, []).append(release)
        for path, releases in by_path.items():
            yield f"{YOUNG_FOLDER if releases[0].set_aside else DATA_FOLDER}/{path}", _encode(releases)

    def code_files(self) -> Iterator[tuple[str, bytes]]:
        if any(release.hashes is not None for release in self.releases):
            yield CODE_FILE, code_table(self.releases).csv()


def _encode(releases: Sequence[ReleaseTable]) -> bytes:
    """The rows of one source table's releases, back in the source table's order."""
    table, at = releases[0].source, releases[0].roles.verdict
    columns = list(table.columns)
    audited = any(release.verdicts is not None for release in releases)
    if at is None:
        at = len(columns)
    if audited:
        columns[at : at + 1] = [VERDICT_COLUMN]
    rows: dict[int, Sequence[str]] = {}
    for release in releases:
        verdicts = release.verdicts or [NA] * len(release)
        for position, row, verdict in zip(release.positions, release.rows, verdicts, strict=True):
            rows[position] = (*row[:at], verdict, *row[at + 1 :]) if audited else row
    return table.encode(columns, [rows[position] for position in sorted(rows)])


def code_table(releases: Sequence[ReleaseTable]) -> Table:
    """With a `file` column in front where there are several projects."""
    rows = [
        (release.path, release.name, module, code)
        for release in releases
        if release.modules and release.hashes
        for module, code in zip(release.modules, release.hashes, strict=True)
        if code
    ]
    if len({release.project for release in releases}) > 1:
        return Table(("file", *_CODE_COLUMNS), rows)
    return Table(_CODE_COLUMNS, [row[1:] for row in rows])


def attach_hashes(releases: Sequence[ReleaseTable], output: OutputFolder) -> list[ReleaseTable]:
    """Give releases that were read from an output folder the hashes that it holds, if any."""
    folder = output.folder
    if not (folder / CODE_FILE).is_file():
        return list(releases)
    table = read_table(
        folder / CODE_FILE, set(_CODE_COLUMNS).issubset, "the columns release, module and hash"
    )
    release_at, module_at, hash_at = map(table.columns.index, _CODE_COLUMNS)
    by_file = table.columns[0] == "file"
    known: dict[tuple[str, str], dict[str, str]] = {}
    for row in table.rows:
        hashes = known.setdefault((module_name(row[0]) if by_file else "", row[release_at]), {})
        hashes[module_name(row[module_at])] = row[hash_at]
    by_version = {(file, version_key(name)): hashes for (file, name), hashes in known.items()}

    def attached(release: ReleaseTable) -> ReleaseTable:
        file = output.place_of(Path(release.source.origin))[1] if by_file else ""
        hashes = known.get((file, release.name)) or by_version.get((file, version_key(release.name)))
        if hashes is None or release.modules is None:
            return release
        return replace(release, hashes=[hashes.get(module) or None for module in release.modules])

    return list(map(attached, releases))
