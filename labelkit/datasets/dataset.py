"""A data set: its releases, and the files or frame that they make."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from labelkit.datasets.code import CODE_FILE, code_table
from labelkit.datasets.columns import VERDICT_COLUMN, Choices
from labelkit.datasets.features import Features, find_features
from labelkit.datasets.interpreting import Place, releases_of
from labelkit.datasets.release import Release
from labelkit.datasets.sheet import Sheet
from labelkit.datasets.spelling import NA
from labelkit.datasets.tables import Table
from labelkit.output.folders import DATA_FOLDER

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    name: str
    """The project's, or the folder's where there are several projects."""
    releases: list[Release]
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
            sheet = Sheet(place.path, table.columns, table.text_rows())
            releases += releases_of(sheet, place, Choices("bug", "module"))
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
        grouped: dict[str, list[Release]] = {}
        for release in self.releases:
            grouped.setdefault(release.project, []).append(release)
        return {name: replace(self, name=name, releases=releases) for name, releases in grouped.items()}

    def with_releases(self, releases: Iterable[Release]) -> "Dataset":
        return replace(self, releases=list(releases))

    def frame(self) -> "pd.DataFrame":
        """All rows, with a `release` column, and a `project` column where there are several."""
        from labelkit.datasets.frames import releases_frame

        return releases_frame(self.releases)

    def files(self) -> Iterator[tuple[str, bytes]]:
        """The output folder's `data/` files, and `code.csv` if hashes are known."""
        yield from self.data_files()
        yield from self.code_files()

    def data_files(self) -> Iterator[tuple[str, bytes]]:
        by_path: dict[str, list[Release]] = {}
        for release in self.releases:
            by_path.setdefault(release.path, []).append(release)
        for path, releases in by_path.items():
            yield f"{DATA_FOLDER}/{path}", _encode(releases)

    def code_files(self) -> Iterator[tuple[str, bytes]]:
        if any(release.hashes is not None for release in self.releases):
            yield CODE_FILE, code_table(self.releases).csv()


def release_file(project: str, release: str) -> str:
    return f"{project}-{release}.csv".replace("/", "-").replace("\\", "-").replace(":", "-").lstrip(".")


def _encode(releases: Sequence[Release]) -> bytes:
    """The rows of one sheet's releases, back in the sheet's order."""
    sheet, at = releases[0].sheet, releases[0].roles.verdict
    columns = list(sheet.columns)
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
    return sheet.encode(columns, [rows[position] for position in sorted(rows)])
