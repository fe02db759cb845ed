"""Which columns of a data set a model may learn from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from labelkit.datasets.cells import MISSING, AmbiguousNumber
from labelkit.datasets.columns import is_about_labels, is_date, is_identifier
from labelkit.datasets.release_table import ReleaseTable
from labelkit.runtime.errors import InputError

NOT_SHARED = "not in every release"
_DATE = "a date"
# With fewer rows in a class, an honest feature may match the label by chance.
_ROWS_TO_SHOW_A_COPY = 20
_ROWS_TO_SHOW_TEXT = 200


@dataclass(frozen=True)
class Features:
    used: list[str]
    """The numeric columns that all releases share."""
    left_out: dict[str, str]
    """Every other column, and why."""


def find_features(releases: Sequence[ReleaseTable]) -> Features:
    names: dict[str, str] = {}
    for release in releases:
        for name in release.source.names:
            names.setdefault(name.casefold(), name)
    columns = [{name.casefold() for name in release.source.names} for release in releases]
    used, left_out = [], {}
    for key, name in names.items():
        holders = [release for release, keys in zip(releases, columns, strict=True) if key in keys]
        reason = _unfit_role(name, holders)
        if reason is None and len(holders) < len(releases):
            reason = NOT_SHARED
        if reason := reason or _unfit_values(name, releases):
            left_out[name] = reason
        else:
            used.append(name)
    return Features(used, left_out)


def is_numeric(name: str, releases: Sequence[ReleaseTable]) -> bool:
    """Whether most cells are numbers. A stray word among numbers is then an error, not a reason to skip."""
    numbers = words = 0
    for release in releases:
        column = release.column(name)
        if release.source.holds_numbers(column):
            numbers += 1
            continue
        filled = (cell for cell in release.cells(column) if cell.strip().lower() not in MISSING)
        for cell in islice(filled, max(5, _ROWS_TO_SHOW_TEXT // len(releases))):
            try:
                release.source.notation.number(cell)
            except AmbiguousNumber:
                pass
            except ValueError:
                words += 1
                continue
            numbers += 1
        if numbers + words >= _ROWS_TO_SHOW_TEXT:
            break
    return numbers >= words


def mirrors_label(name: str, releases: Sequence[ReleaseTable]) -> bool:
    """Whether the column is above zero in just the buggy rows."""
    try:
        return all(
            (value > 0) == (label > 0)
            for release in releases
            for value, label in zip(release.numbers(name), release.labels, strict=True)
        )
    except InputError:
        return False


def _unfit_role(name: str, holders: Sequence[ReleaseTable]) -> str | None:
    for release in holders:
        column, roles = release.column(name), release.roles
        if column == roles.label:
            return "the label"
        if is_about_labels(name, release.label_column):
            return "holds or is derived from a label"
        if is_date(name):
            return _DATE
        if column in (roles.module, roles.function, roles.release, roles.project) or is_identifier(name):
            return "a name, version or row number"
    return None


def _unfit_values(name: str, releases: Sequence[ReleaseTable]) -> str | None:
    if not is_numeric(name, releases):
        return "not numeric"
    columns = [release.numbers(name) for release in releases]
    if all(math.isnan(value) for column in columns for value in column):
        return "empty"
    if all(map(_may_be_timestamp, (value for column in columns for value in column))):
        return _DATE
    if mirrors_label(name, releases):
        buggy = sum(label > 0 for release in releases for label in release.labels)
        if min(buggy, sum(map(len, releases)) - buggy) >= _ROWS_TO_SHOW_A_COPY:
            return "a copy of the label"
    return None


def _may_be_timestamp(value: float) -> bool:
    """Seconds or milliseconds from 1970 to a day between 1990 and 2050."""
    return math.isnan(value) or 6.3e8 < value < 2.5e9 or 6.3e11 < value < 2.5e12
