"""One release of a data set, and how the rows of a source table are read as releases."""

import math
import re
import sys
import unicodedata
from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from labelkit.datasets.cells import MISSING, AmbiguousNumber, day_comes_first, label_count, timestamp, verdict
from labelkit.datasets.columns import Choices, Roles, find_roles, label_candidates, wanted_label
from labelkit.datasets.source_table import SourceTable, split_suffix
from labelkit.datasets.tables import NoHeader
from labelkit.datasets.tables.table import unguarded
from labelkit.runtime.errors import InputError, some_of
from labelkit.runtime.versions import parse_version, version_key

if TYPE_CHECKING:
    import numpy as np

    from labelkit.datasets.fix_dates import FixDates


T = TypeVar("T")

_TOTAL = re.compile(r"|(?:grand )?totals?:?|sum:?", re.IGNORECASE)
_MAY_HAVE_LOST_A_ZERO = re.compile(r"\d+\.[1-9]")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ReleaseTable:
    """Every list has one entry per row, in the input's order."""

    project: str
    name: str
    path: str
    """The file's path inside the data set. Releases that came in one file share it."""
    modules: list[str] | None
    functions: list[str] | None = None
    """Where a row is a function, its name as the data set writes it."""
    commits: list[str] | None = None
    """Where a row is a commit. `modules` is then None."""
    labels: list[int]
    """Numbers of bugs; 0 or 1 where the data set only says whether."""
    verdicts: list[str] | None = None
    """`YES`, `NO` or `NA`."""
    hashes: list[str | None] | None = None
    """Of each row's normalised code, or of its patch."""
    new_code: list[str] | None = None
    """Source text to write as the column `code`."""
    young: bool = False
    """Whether it is too recent to have revealed its bugs."""
    set_aside: bool = False
    """Whether its place is `young/`. A young release that the user asked for is in `data/`."""
    fix_dates: "FixDates | None" = None

    mined: bool = False
    """Whether its labels come straight from `mine`."""

    source: SourceTable
    roles: Roles
    positions: Sequence[int]
    """Which of the source table's rows these are."""
    edits: dict[int, dict[int, str]] = field(default_factory=dict)
    """Cells that differ from the source table's, by position and column."""

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"<ReleaseTable {self.project} {self.name}: {len(self)} rows>"

    @property
    def label_column(self) -> str:
        return self.source.names[self.roles.label]

    @property
    def level(self) -> str:
        """What a row is: `file` (or a class), `method` or `commit`."""
        return "commit" if self.commits is not None else "file" if self.functions is None else "method"

    @property
    def effort_column(self) -> str | None:
        """For commits, this may be a sum: `la + ld`."""
        return " + ".join(self._effort_columns) or None

    @property
    def _effort_columns(self) -> list[str]:
        return [self.source.names[at] for at in self.roles.churn or [self.roles.effort] if at is not None]

    @property
    def identifiers(self) -> dict[str, list[str]]:
        """What tells the rows apart, as `code.csv` names it: `module` and maybe `function`, or `commit`."""
        if self.commits is not None:
            return {"commit": self.commits}
        found = {} if self.modules is None else {"module": self.modules}
        # A class stands where a function would, and a class's name completes that of its method.
        parts = [names for names in (self.declarations, self.functions) if names is not None]
        if parts and found:
            found["function"] = parts[0] if len(parts) == 1 else list(map(".".join, zip(*parts, strict=True)))
        return found

    @property
    def declarations(self) -> list[str] | None:
        """The class of each row, where a column names it beside the file."""
        at = self.roles.declaration
        return None if at is None else list(map(module_name, self.cells(at)))

    @property
    def code(self) -> list[str] | None:
        """Each row's source text, if the data set has it."""
        if self.new_code is not None or self.roles.code is None:
            return self.new_code
        cells = self.cells(self.roles.code)
        return list(map(unguarded, cells)) if self.source.guards_text else cells

    @cached_property
    def dates(self) -> list[float] | None:
        """Each row's date in seconds since 1970, or NaN. None if there is no such column."""
        return self._timestamps(self.roles.date)

    @cached_property
    def known_since(self) -> list[float] | None:
        """When each commit's bug became known, like `dates`."""
        return self._timestamps(self.roles.known_since)

    def _timestamps(self, column: int | None) -> list[float] | None:
        if column is None:
            return None
        meaning = partial(timestamp, day_first=day_comes_first(self.source.cells(column)))
        advice = "a date whose day and month cannot be mistaken. Write dates as in 2024-01-31."
        return _read(self, column, meaning, advice)

    def where(self, row: int) -> str:
        """The file and line of a row, for messages."""
        return self.source.where(self.positions[row])

    @cached_property
    def effort(self) -> list[float] | None:
        """Lines of code, or a commit's changed lines. None if there is no such column."""
        if self.effort_column is None:
            return None
        values = [sum(parts) for parts in zip(*map(self.numbers, self._effort_columns), strict=True)]
        for row, value in enumerate(values):
            if math.isnan(value) or value < 0:
                raise InputError(
                    f"{self.where(row)}: the effort {self.effort_column} is empty or below zero. "
                    "Correct it, or name another column with --effort."
                )
        return values

    def column(self, name: str) -> int:
        """The position of a column, in any letter case."""
        if name.casefold() not in self._columns:
            listed = some_of(self.source.names, 30)
            raise InputError(f"{self.source.origin} has no column {name!r}. Its columns are {listed}.")
        return self._columns[name.casefold()]

    def cells(self, column: int) -> list[str]:
        """A column's cells as they were read, but for the edits."""
        return self.source.edited(column, self.positions, self.edits)

    def numbers(self, name: str) -> Sequence[float]:
        """A column as numbers, with NaN for missing values."""
        column = self.column(name)
        if column not in self._numbers:
            try:
                self._numbers[column] = self.source.numbers(column, self.positions, self.edits)
            except ValueError:
                raise self._not_numeric(name, self.cells(column)) from None
        return self._numbers[column]

    def matrix(self, names: Sequence[str]) -> "np.ndarray":
        """Floats, with a row per module and a column per name."""
        import numpy as np

        columns = np.array([self.numbers(name) for name in names], dtype=float)
        self._numbers.clear()  # The matrix takes their place in memory.
        return np.ascontiguousarray(columns.reshape(len(names), len(self)).T)

    def with_verdicts(
        self, verdicts: Iterable[str], hashes: Iterable[str | None] | None = None
    ) -> "ReleaseTable":
        """The same rows with these verdicts, and with these hashes if they are given."""
        audited = replace(
            self, verdicts=list(verdicts), hashes=self.hashes if hashes is None else list(hashes)
        )
        if any(
            values is not None and len(values) != len(self) for values in (audited.verdicts, audited.hashes)
        ):
            raise ValueError(f"{self!r} needs one verdict and one hash for each row")
        return audited

    def with_code(self, texts: Iterable[str | None]) -> "ReleaseTable":
        """The same rows with this source text. A row that is given None keeps what it had."""
        earlier = self.code or [""] * len(self)
        return replace(self, new_code=[text or old for text, old in zip(texts, earlier, strict=True)])

    def keeping(self, rows: Sequence[int]) -> "ReleaseTable":
        """Only these rows."""

        def kept(values: Sequence) -> list:
            return [values[row] for row in rows]

        return replace(
            self,
            modules=self.modules and kept(self.modules),
            functions=self.functions and kept(self.functions),
            commits=self.commits and kept(self.commits),
            new_code=self.new_code and kept(self.new_code),
            labels=kept(self.labels),
            verdicts=self.verdicts and kept(self.verdicts),
            hashes=self.hashes and kept(self.hashes),
            positions=array("L", kept(self.positions)),
        )

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {name.casefold(): index for index, name in enumerate(self.source.names)}

    @cached_property
    def _numbers(self) -> dict[int, Sequence[float]]:
        return {}

    def _not_numeric(self, name: str, cells: list[str]) -> InputError:
        for row, cell in enumerate(cells):
            try:
                self.source.notation.number(cell)
            except AmbiguousNumber:
                return InputError(
                    f"{self.where(row)}: {name} is {cell!r}, which may be a decimal or a number in the "
                    "thousands. Save the file with commas between cells and without digit grouping."
                )
            except ValueError:
                break
        return InputError(
            f"{self.where(row)}: {name} is {cell[:60]!r}, which is not a number. Correct or empty the cell."
        )


@dataclass(frozen=True)
class Place:
    """What a source table's place in the data set says of it."""

    path: str
    project: str
    release: str | None = None
    """The name of its one release, where that is known for certain."""
    stem: str | None = None
    """The file's stem, without the words that do not name its release."""


def releases_of(table: SourceTable, place: Place, choices: Choices) -> list[ReleaseTable]:
    label, labels = _choose_label(table, choices.label)
    roles = find_roles(table.origin, table.names, label, choices, table.cells)
    if not choices.module:
        roles = _module_of_two_names(table, roles)
    whole = ReleaseTable(
        project=place.project,
        name=place.release or _release_name(table, roles, place),
        path=place.path,
        modules=None if roles.module is None else _modules(table, roles.module, labels),
        functions=None if roles.function is None else _names(table, roles.function),
        commits=None if roles.commit is None else _modules(table, roles.commit, labels),
        labels=labels,
        verdicts=None if roles.verdict is None else _read(table, roles.verdict, verdict, "YES, NO or NA."),
        source=table,
        roles=roles,
        positions=range(len(labels)),
    )
    return [whole] if place.release else _split(whole)


def module_name(cell: str) -> str:
    """Without the `./` that keeps a spreadsheet from taking it for a formula. Equal names share memory."""
    return sys.intern(unguarded(cell.strip()))


def _names(table: SourceTable, column: int) -> list[str]:
    return list(map(module_name, table.cells(column)))


def _choose_label(table: SourceTable, chosen: str | None) -> tuple[int, list[int]]:
    advice = (
        "a count of bugs, 0/1, Y/N, TRUE/FALSE or buggy/clean. "
        "Correct or remove the row, or name another column with --label."
    )
    candidates = {
        column: _read(table, column, label_count, advice) for column in label_candidates(table.names, chosen)
    }
    if not candidates:
        found = some_of(table.names, 30)
        raise NoHeader(f"{table.origin} lacks {wanted_label(chosen)}. Its columns are {found}.", table.names)
    if len({tuple(map(bool, labels)) for labels in candidates.values()}) > 1:
        names = [table.names[column] for column in candidates]
        raise InputError(
            f"{table.origin} has label columns that disagree: {', '.join(names)}. "
            f"Choose one, as in --label {names[0]}."
        )
    # Of columns that agree, a count says more than a flag.
    return max(candidates.items(), key=lambda candidate: sum(candidate[1]))


def _read(
    table: SourceTable | ReleaseTable, column: int, meaning: Callable[[str], T | None], advice: str
) -> list[T]:
    cells = table.cells(column)
    known: dict[str, T] = {}
    for cell in dict.fromkeys(cells):
        if (value := meaning(cell)) is None:
            shown = repr(cell[:60]) if cell.strip() else "empty"
            place = table.where(cells.index(cell))
            name = (table if isinstance(table, SourceTable) else table.source).names[column]
            raise InputError(f"{place}: {name} is {shown}, but must be {advice}")
        known[cell] = value
    return [known[cell] for cell in cells]


def _module_of_two_names(table: SourceTable, roles: Roles) -> Roles:
    """Of two columns called `name`, one is the project's. The module's is the one that varies more."""
    if roles.module is None or roles.project is None or table.columns[roles.project].lower() != "name":
        return roles
    if len(set(table.cells(roles.project))) > len(set(table.cells(roles.module))):
        return replace(roles, module=roles.project, project=roles.module)
    return roles


def _modules(table: SourceTable, column: int, labels: list[int]) -> list[str]:
    modules = _names(table, column)
    for row, module in enumerate(modules if table.lines else ()):
        if "\n" in module and module.count(table.delimiter) >= len(table.columns) - 1:
            raise InputError(
                f"{table.where(row)}: a stray quote makes one module name of several rows. Remove the quote."
            )
    if len(modules) > 2 and _TOTAL.fullmatch(modules[-1]) and 0 < labels[-1] == sum(labels[:-1]):
        raise InputError(f"{table.where(len(modules) - 1)} is a row of totals. Remove it.")
    return modules


def _release_name(table: SourceTable, roles: Roles, place: Place) -> str:
    stem = place.stem or split_suffix(place.path)[0]
    project = re.escape(place.project.rpartition("/")[2])
    rest = re.sub(rf"^{project}[-_ ](?=.)", "", stem, flags=re.IGNORECASE)
    if version := parse_version(rest):
        return version.name
    if roles.release is not None and len(table):
        return _version_cell(table.cells(roles.release)[0]) or rest
    return rest


def _version_cell(cell: str) -> str:
    return re.sub(r"(?<=\d),(?=\d)", ".", module_name(cell))


def _split(whole: ReleaseTable) -> list[ReleaseTable]:
    """One release for each project and version that the source table's own columns name."""
    projects = _varying(whole, whole.roles.project, module_name)
    names = _varying(whole, whole.roles.release, _version_cell)
    if projects is None and names is None:
        return [whole]
    whole.source.keep_cells()
    groups: dict[tuple[str, str], list[int]] = {}
    for row in range(len(whole)):
        key = projects[row] if projects else whole.project, names[row] if names else whole.name
        groups.setdefault(key, []).append(row)
    releases = [replace(whole.keeping(rows), project=key[0], name=key[1]) for key, rows in groups.items()]
    for release in releases:
        modules = list(zip(*release.identifiers.values(), strict=True))
        if _MAY_HAVE_LOST_A_ZERO.fullmatch(release.name) and len(set(modules)) < 0.75 * len(modules):
            raise InputError(
                f"{whole.source.origin} lists many modules twice in release {release.name}. "
                f"If {release.name}0 was read as a number and lost its zero, restore it, "
                "and keep that column as text."
            )
    return releases


def _varying(whole: ReleaseTable, column: int | None, meaning: Callable[[str], str]) -> list[str] | None:
    """The column's names, each as it is first written, unless it has only one."""
    if column is None:
        return None
    first_written: dict[str, str] = {}

    def name(cell: str) -> str | None:
        text = unicodedata.normalize("NFKC", meaning(cell))
        written = first_written.setdefault(text.casefold(), text)
        return None if text.lower() in MISSING or text.startswith("#") else written

    if len({name(cell) for cell in dict.fromkeys(whole.cells(column))}) < 2:
        return None
    names = _read(whole.source, column, name, "a name, as in the other rows.")
    stem = split_suffix(whole.path)[0].casefold()
    if version := parse_version(stem):
        own = [
            n for n in dict.fromkeys(names) if n.casefold() == version.prefix or version_key(n) == version.key
        ]
        if own and (row := next((row for row, n in enumerate(names) if n != own[0]), None)) is not None:
            raise InputError(
                f"{whole.where(row)}: {whole.source.columns[column]} is {names[row]!r}, but the file is "
                f"named for {own[0]!r}. Correct the cell or, if the file holds several releases, rename the "
                "file."
            )
    return names
