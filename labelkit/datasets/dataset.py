"""A data set: its releases, the files or frame that they make, and the hashes in `code.csv`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from labelkit.datasets.cells import NA
from labelkit.datasets.columns import CODE_COLUMN, VERDICT_COLUMN, Choices
from labelkit.datasets.features import Features, find_features
from labelkit.datasets.layout import CODE_FILE, OutputFolder, release_file
from labelkit.datasets.release_table import Place, ReleaseTable, module_name, releases_of
from labelkit.datasets.source_table import SourceTable, TextColumn, TextTable, split_suffix
from labelkit.datasets.tables import Table
from labelkit.datasets.tables.reading import stream_table
from labelkit.datasets.tables.table import encode_csv, guarded, unguarded
from labelkit.datasets.tables.text import open_text
from labelkit.output.folders import DATA_FOLDER, YOUNG_FOLDER
from labelkit.runtime.errors import InputError, some_of
from labelkit.runtime.versions import version_key

if TYPE_CHECKING:
    import pandas as pd


TOO_YOUNG = "it is too young to have revealed its bugs"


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
    def of_tables(
        cls,
        project: str,
        tables: Mapping[str, Table] | Iterable[tuple[str, Table]],
        format: str = "csv",
        types: Mapping[str, type] | None = None,
    ) -> "Dataset":
        """From a table per release name, each with `bug`, and `module` (and `function`) or `commit`.

        Each table is packed as it comes, so a generator's need not be in memory together. In Parquet, a
        feature is a float unless `types` says `int` or `bool`: all files of a corpus then have one schema.
        """
        releases: list[ReleaseTable] = []
        for name, table in tables.items() if isinstance(tables, Mapping) else tables:
            place = Place(release_file(project, name, format), project, name)
            source: SourceTable
            if format == "parquet":
                from labelkit.datasets.parquet import ParquetTable

                # A folder of Parquet files is read as one table, which must then say where a row is from.
                origin = {"project": project} | ({} if "commit" in table.columns else {"release": name})
                rows = [(*origin.values(), *row) for row in table.rows]
                source = ParquetTable.of(place.path, Table([*origin, *table.columns], rows), types or {})
            else:
                source = TextTable(place.path, table.columns, table.text_rows())
            releases += (replace(own, mined=True) for own in releases_of(source, place, Choices("bug")))
        return cls(project, releases)

    @property
    def level(self) -> str:
        """What a row is: `file` (or a class), `method` or `commit`."""
        levels = {release.level: release.source.origin for release in filter(len, self.releases)}
        if len(levels) > 1:
            kinds = " and ".join(f"a {level} in {origin}" for level, origin in levels.items())
            raise InputError(f"The data set mixes levels: a row is {kinds}. Give the files of one level.")
        return next(iter(levels), "file")

    @property
    def columns(self) -> list[str]:
        """Those of its first file, as it is written."""
        first = self.releases[0]
        return [
            *first.source.columns,
            *[VERDICT_COLUMN] * (first.verdicts is not None and first.roles.verdict is None),
        ]

    def __repr__(self) -> str:
        return f"<Dataset {self.name}: {len(self.releases)} releases, {self.row_count} rows>"

    @property
    def identifier_names(self) -> list[str]:
        """The columns that name a row in labelkit's own tables."""
        return _identifier_names(self.releases)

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
        names = some_of(
            f"the last commits of {own.project}" if own.level == "commit" else f"{own.project} {own.name}"
            for own in young
        )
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
        if not keep_young:
            return self
        taken = {own.path for own in self.releases if not own.set_aside}

        def moved(own: ReleaseTable) -> ReleaseTable:
            if not (own.set_aside and own.path in taken):
                return replace(own, set_aside=False)
            # A project's commits are in both folders under one name.
            suffix = split_suffix(own.path)[1]
            path = f"{own.path.removesuffix(suffix)}-young{suffix}"
            return replace(own, set_aside=False, path=path, name=f"{own.name}-young")

        return self.with_releases(map(moved, self.releases))

    def frame(self, *, young: bool | None = False) -> "pd.DataFrame":
        """The rows of `data/`, of `young/` or (None) of both, with `release`, and `project` if several."""
        from labelkit.datasets.frames import releases_frame

        own = [release for release in self.releases if young in (None, release.set_aside)]
        frame = releases_frame(own or self.releases[:1], several_projects=len(self.projects()) > 1)
        return frame if own else frame.iloc[:0]

    def files(self) -> Iterator[tuple[str, bytes]]:
        """The output folder's `data/` and `young/` files, and `code.csv` if hashes are known."""
        yield from self.data_files()
        yield from self.code_files()

    def data_files(self) -> Iterator[tuple[str, bytes]]:
        by_path: dict[str, list[ReleaseTable]] = {}
        for release in self.releases:
            folder = YOUNG_FOLDER if release.set_aside else DATA_FOLDER
            by_path.setdefault(f"{folder}/{release.path}", []).append(release)
        for path, releases in by_path.items():
            yield path, _encode(releases)

    def code_files(self) -> Iterator[tuple[str, bytes]]:
        if any(release.hashes is not None for release in self.releases):
            yield CODE_FILE, _code_file(self.releases)


def _identifier_names(releases: Iterable[ReleaseTable]) -> list[str]:
    return list(dict.fromkeys(name for release in releases for name in release.identifiers)) or ["module"]


def _encode(releases: Sequence[ReleaseTable]) -> bytes:
    """The rows of one source table's releases, back in the source table's order."""
    table, roles = releases[0].source, releases[0].roles
    positions = [position for release in releases for position in release.positions]
    order = sorted(range(len(positions)), key=positions.__getitem__)
    texts = []
    for name, at, own, unknown in (
        (VERDICT_COLUMN, roles.verdict, [release.verdicts for release in releases], NA),
        (CODE_COLUMN, roles.code, [release.new_code for release in releases], ""),
    ):
        if any(cells is not None for cells in own):
            parts = (cells or [unknown] * len(release) for cells, release in zip(own, releases, strict=True))
            cells = list(chain.from_iterable(parts))
            texts.append(TextColumn(name, at, [cells[row] for row in order]))
    edits = {position: cells for release in releases for position, cells in release.edits.items()}
    return table.encode(sorted(positions), edits, texts)


def _code_file(releases: Sequence[ReleaseTable]) -> bytes:
    """With a `file` column in front where there are several projects."""
    several = len({release.project for release in releases}) > 1
    names = _identifier_names(releases)

    def rows_of(release: ReleaseTable) -> Iterator[tuple]:
        place, own = [*[guarded(release.path)] * several, guarded(release.name)], release.identifiers
        columns = [map(guarded, own.get(name) or [""] * len(release)) for name in names]
        return ((*place, *row) for row in zip(*columns, release.hashes or (), strict=False) if row[-1])

    return encode_csv([*["file"] * several, "release", *names, "hash"], map(rows_of, releases))


def attach_hashes(releases: Sequence[ReleaseTable], output: OutputFolder) -> list[ReleaseTable]:
    """Give releases that were read from an output folder the hashes that it holds, if any."""
    if not (file := output.folder / CODE_FILE).is_file():
        return list(releases)
    known: dict[tuple[str, str], list[str]] = {}
    with open_text(file, own=True) as stream:
        header, _, rows = stream_table(stream, str(file), {"release", "hash"}.issubset, "release and hash")
        by_file = header.names[0] == "file"
        # Row after row in one flat list, of strings that the releases share: there may be millions.
        for row in rows:
            place = unguarded(row[0]) if by_file else "", unguarded(row[by_file])
            known.setdefault(place, []).extend(map(module_name, row[by_file + 1 :]))
    by_version = {(path, version_key(name)): cells for (path, name), cells in known.items()}
    names = header.names[by_file + 1 :]

    def attached(release: ReleaseTable) -> ReleaseTable:
        path = output.place_of(release.source.origin)[1] if by_file else ""
        cells = known.get((path, release.name)) or by_version.get((path, version_key(release.name)))
        own = release.identifiers
        if cells is None or not (shared := [name for name in names if name in own]):
            return release
        *keys, codes = (cells[names.index(name) :: len(names)] for name in [*shared, "hash"])
        hashes: dict[tuple[str, ...], str] = {}
        for key, code in zip(zip(*keys, strict=True), codes, strict=True):
            # Overloads that the data set tells apart only by their lines have no hash for certain.
            hashes[key] = code if hashes.get(key, code) == code else ""
        wanted = zip(*(own[name] for name in shared), strict=True)
        return replace(release, hashes=[hashes.get(key) or None for key in wanted])

    return list(map(attached, releases))
