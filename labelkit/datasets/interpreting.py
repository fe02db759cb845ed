"""From a sheet to its releases."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import TypeVar

from labelkit.datasets.columns import Choices, Roles, find_roles, label_candidates, wanted_label
from labelkit.datasets.numbers import MISSING
from labelkit.datasets.release import Release
from labelkit.datasets.sheet import Sheet
from labelkit.datasets.spelling import label_count, verdict
from labelkit.datasets.tables import NoHeader
from labelkit.runtime.errors import InputError, some_of
from labelkit.runtime.versions import parse_version, version_key

T = TypeVar("T")

_GUARDED = re.compile(r"\./(?=[=+\-@\t\r])")
_TOTAL = re.compile(r"|(?:grand )?totals?:?|sum:?", re.IGNORECASE)
_MAY_HAVE_LOST_A_ZERO = re.compile(r"\d+\.[1-9]")


@dataclass(frozen=True)
class Place:
    """What a sheet's place in the data set says of it."""

    path: str
    project: str
    release: str | None = None
    """The name of its one release, where that is known for certain."""


def releases_of(sheet: Sheet, place: Place, choices: Choices) -> list[Release]:
    label, labels = _choose_label(sheet, choices.label)
    roles = find_roles(sheet.origin, sheet.names, label, choices)
    if not choices.module:
        roles = _module_of_two_names(sheet, roles)
    whole = Release(
        project=place.project,
        name=place.release or _release_name(sheet, roles, place),
        path=place.path,
        modules=None if roles.module is None else _modules(sheet, roles.module, labels),
        labels=labels,
        verdicts=None if roles.verdict is None else _read(sheet, roles.verdict, verdict, "YES, NO or NA."),
        sheet=sheet,
        roles=roles,
        positions=range(len(labels)),
    )
    return [whole] if place.release else _split(whole)


def module_name(cell: str) -> str:
    """Without the `./` that keeps a spreadsheet from taking it for a formula."""
    name = cell.strip()
    return name[2:] if name.startswith("./") and _GUARDED.match(name) else name


def _choose_label(sheet: Sheet, chosen: str | None) -> tuple[int, list[int]]:
    advice = (
        "a count of bugs, 0/1, Y/N, TRUE/FALSE or buggy/clean. "
        "Correct or remove the row, or name another column with --label."
    )
    candidates = {
        column: _read(sheet, column, label_count, advice) for column in label_candidates(sheet.names, chosen)
    }
    if not candidates:
        found = some_of(sheet.names, 30)
        raise NoHeader(f"{sheet.origin} lacks {wanted_label(chosen)}. Its columns are {found}.", sheet.names)
    if len({tuple(map(bool, labels)) for labels in candidates.values()}) > 1:
        names = [sheet.names[column] for column in candidates]
        raise InputError(
            f"{sheet.origin} has label columns that disagree: {', '.join(names)}. "
            f"Choose one, as in --label {names[0]}."
        )
    # Of columns that agree, a count says more than a flag.
    return max(candidates.items(), key=lambda candidate: sum(candidate[1]))


def _read(sheet: Sheet, column: int, meaning: Callable[[str], T | None], advice: str) -> list[T]:
    cells = sheet.cells(column)
    known: dict[str, T] = {}
    for cell in dict.fromkeys(cells):
        if (value := meaning(cell)) is None:
            shown = repr(cell[:60]) if cell.strip() else "empty"
            place = sheet.where(cells.index(cell))
            raise InputError(f"{place}: {sheet.names[column]} is {shown}, but must be {advice}")
        known[cell] = value
    return [known[cell] for cell in cells]


def _module_of_two_names(sheet: Sheet, roles: Roles) -> Roles:
    """Of two columns called `name`, one is the project's. The module's is the one that varies more."""
    if roles.module is None or roles.project is None or sheet.columns[roles.project].lower() != "name":
        return roles
    if len(set(sheet.cells(roles.project))) > len(set(sheet.cells(roles.module))):
        return replace(roles, module=roles.project, project=roles.module)
    return roles


def _modules(sheet: Sheet, column: int, labels: list[int]) -> list[str]:
    modules = list(map(module_name, sheet.cells(column)))
    for row, module in enumerate(modules if sheet.lines else ()):
        if "\n" in module and module.count(sheet.delimiter) >= len(sheet.columns) - 1:
            raise InputError(
                f"{sheet.where(row)}: a stray quote makes one module name of several rows. Remove the quote."
            )
    if len(modules) > 2 and _TOTAL.fullmatch(modules[-1]) and 0 < labels[-1] == sum(labels[:-1]):
        raise InputError(f"{sheet.where(len(modules) - 1)} is a row of totals, not a module. Remove it.")
    return modules


def _release_name(sheet: Sheet, roles: Roles, place: Place) -> str:
    stem = PurePosixPath(place.path).stem
    project = re.escape(place.project.rpartition("/")[2])
    rest = re.sub(rf"^{project}[-_ ](?=.)", "", stem, flags=re.IGNORECASE)
    if version := parse_version(rest):
        return version.name
    if roles.release is not None and sheet.rows:
        return _version_cell(sheet.rows[0][roles.release]) or rest
    return rest


def _version_cell(cell: str) -> str:
    return re.sub(r"(?<=\d),(?=\d)", ".", module_name(cell))


def _split(whole: Release) -> list[Release]:
    """One release for each project and version that the sheet's own columns name."""
    projects = _varying(whole, whole.roles.project, module_name)
    names = _varying(whole, whole.roles.release, _version_cell)
    if projects is None and names is None:
        return [whole]
    groups: dict[tuple[str, str], list[int]] = {}
    for row in range(len(whole)):
        key = projects[row] if projects else whole.project, names[row] if names else whole.name
        groups.setdefault(key, []).append(row)
    releases = [replace(whole.keeping(rows), project=key[0], name=key[1]) for key, rows in groups.items()]
    for release in releases:
        modules = release.modules or []
        if _MAY_HAVE_LOST_A_ZERO.fullmatch(release.name) and len(set(modules)) < 0.75 * len(modules):
            raise InputError(
                f"{whole.sheet.origin} lists many modules twice in release {release.name}. "
                f"If {release.name}0 was read as a number and lost its zero, restore it, "
                "and keep that column as text."
            )
    return releases


def _varying(whole: Release, column: int | None, meaning: Callable[[str], str]) -> list[str] | None:
    """The column's names, each in its first spelling, unless it has only one."""
    if column is None:
        return None
    spellings: dict[str, str] = {}

    def name(cell: str) -> str | None:
        text = unicodedata.normalize("NFKC", meaning(cell))
        spelling = spellings.setdefault(text.casefold(), text)
        return None if text.lower() in MISSING or text.startswith("#") else spelling

    if len({name(cell) for cell in dict.fromkeys(whole.cells(column))}) < 2:
        return None
    names = _read(whole.sheet, column, name, "a name, as in the other rows.")
    stem = PurePosixPath(whole.path).stem.casefold()
    if version := parse_version(stem):
        own = [
            n for n in dict.fromkeys(names) if n.casefold() == version.prefix or version_key(n) == version.key
        ]
        if own and (row := next((row for row, n in enumerate(names) if n != own[0]), None)) is not None:
            raise InputError(
                f"{whole.where(row)}: {whole.sheet.columns[column]} is {names[row]!r}, but the file is named "
                f"for {own[0]!r}. Correct the cell or, if the file holds several releases, rename the file."
            )
    return names
