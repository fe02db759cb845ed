"""Jira's CSV exports, and lists that scripts and people make."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from labelkit.datasets.tables import FileTable, read_table
from labelkit.runtime.errors import InputError
from labelkit.trackers.dates import DateFormat, read_date_columns
from labelkit.trackers.issue import Issue, Source, names
from labelkit.trackers.jira import jira_key

STARTS = ""

# Each field's headers, best first, in lower case and without spaces or punctuation.
_HEADERS = {
    "key": ("issuekey", "key", "jirakey", "issue", "issueid", "id"),
    "id": ("issueid", "id"),
    "type": ("issuetype", "worktype", "type", "issuetypename", "typename"),
    "resolution": ("resolution", "resolutionname"),
    "status": ("status", "statusname", "state"),
    "created": ("created", "createddateepoch", "createddate", "createdat", "creationdate", "datecreated"),
    "resolved": ("resolved", "resolveddateepoch", "resolveddate", "resolvedat", "resolutiondate"),
    "updated": ("updated", "updateddateepoch", "updateddate", "updatedat"),
    "affected": ("affectsversions", "affectedversions", "affectsversion", "affectedversion", "versions"),
    "fix_versions": ("fixversions", "fixedversions", "fixversion", "fixedversion"),
    "title": ("summary", "title"),
    "parent": ("parentkey", "parentid", "parent"),
}
_TELLTALES = {
    "type": {"improvement", "new feature", "task", "story", "sub-task"},
    "resolution": {"fixed", "won't fix", "duplicate"},
}
# A spreadsheet may group the digits, and a data frame writes a column with gaps in it as 10023.0.
_ID = re.compile(r"(\d{1,3}(?:[,.'\s]\d{3}){1,5}|\d{1,18})(?:[.,]0{1,2})?")
_DATES = ("created", "resolved", "updated")
_EMPTY = frozenset({"", "-", "none", "null", "nan", "n/a", "na", "unresolved"})
_EXPORT_CAP = 1000


def read(path: Path, text: str, date_format: DateFormat) -> Source:
    table = read_table(
        path,
        is_header=lambda cells: any(_plain(cell) in _HEADERS["key"] for cell in cells),
        expected="a column 'Issue key' or 'Key' (export from Jira with the language set to English)",
    )
    columns = {field: _columns(table, headers) for field, headers in _HEADERS.items()}
    _check_columns(table, columns)
    cells = {
        field: [row[found[0]].strip() for row in table.rows] for field, found in columns.items() if found
    }
    places = [table.where(index) for index in range(len(table.rows))]
    keys = [_key(text, place) for text, place in zip(cells["key"], places, strict=True)]
    dated = {field: cells[field] for field in _DATES if field in cells}
    dates = read_date_columns(dated, places, date_format)

    def cell(field: str, index: int) -> str | None:
        return _value(cells[field][index]) if field in cells else None

    issues = [
        Issue(
            key=key,
            tracker="jira",
            created=dates["created"][index] if "created" in dates else None,
            resolved=dates["resolved"][index] if "resolved" in dates else None,
            updated=dates["updated"][index] if "updated" in dates else None,
            affected=_versions(table, index, columns["affected"]),
            fix_versions=_versions(table, index, columns["fix_versions"]),
            title=cells["title"][index] if "title" in cells else "",
            kinds=names(cell("type", index)) if "type" in cells else None,
            resolution=cell("resolution", index),
            status=cell("status", index),
            parent=_parent(cell("parent", index), places[index]),
            id=_id(cell("id", index)),
        )
        for index, key in enumerate(keys)
    ]
    return Source("csv", path.name, issues, _notes(path, issues))


def _plain(header: str) -> str:
    return re.sub(r"^fields\.|[\W_]", "", header.casefold())


def _columns(table: FileTable, headers: Sequence[str]) -> list[int]:
    """The columns under the best header that the file has. Data frames number a repeated one: `.1`, `.2`."""
    plain = [_plain(re.sub(r"\.\d+$", "", column)) for column in table.columns]
    best = next((header for header in headers if header in plain), None)
    return [index for index, header in enumerate(plain) if header == best]


def _check_columns(table: FileTable, columns: Mapping[str, Sequence[int]]) -> None:
    """A type or resolution under an unknown header must not pass for a missing one."""
    for field in ("key", "type", "resolution", "status"):
        found = columns[field]
        if len(found) > 1 and any(len({row[at].strip() for at in found}) > 1 for row in table.rows):
            name = table.columns[found[0]]
            raise InputError(f"{table.path} has more than one column {name!r}, and they differ. Keep one.")
    unused = sorted(set(range(len(table.columns))).difference(*columns.values()))
    for field, telltales in _TELLTALES.items():
        if columns[field]:
            continue
        for at in unused:
            values = {row[at].strip().casefold() for row in table.rows}
            if len(values) > 1 and values & telltales:
                raise InputError(
                    f"{table.path} has no column {field.title()!r}, but {table.columns[at]!r} seems to "
                    f"hold the {field}. Rename that column, or remove it if it does not."
                )


def _value(text: str) -> str:
    return "" if text.casefold() in _EMPTY else text


def _key(text: str, place: str) -> str:
    try:
        return jira_key(text)
    except ValueError as error:
        raise InputError(f"{place}: {error}. Correct the key, or remove the line.") from None


def _id(text: str | None) -> str | None:
    match = _ID.fullmatch(text or "")
    return str(int(re.sub(r"\D", "", match[1]))) if match else None


def _parent(text: str | None, place: str) -> str | None:
    try:
        return (_id(text) or jira_key(text)) if text else None
    except ValueError:
        raise InputError(
            f"{place}: the parent {text!r:.40} is neither a key nor an id. Correct or empty the cell."
        ) from None


def _versions(table: FileTable, index: int, columns: Sequence[int]) -> tuple[str, ...]:
    """Jira gives each version a column of its own. Scripts join them in one cell, at times as a list."""
    versions = [table.rows[index][column].strip() for column in columns]
    for version in versions:
        if table.delimiter != "," and re.fullmatch(r"\d+,\d+", version):
            raise InputError(
                f"{table.where(index)}: {version!r} may be two versions, or one that a spreadsheet gave "
                "a decimal comma. Write one version with a point, or two with a space after the comma."
            )
    if len(versions) == 1:
        versions = [part.strip(" \t\r[]'\"") for part in re.split(r"[,;|\n]", versions[0])]
    return names([_value(version) for version in versions])


def _notes(path: Path, issues: Sequence[Issue]) -> tuple[str, ...]:
    notes = []
    if len(issues) == _EXPORT_CAP:
        notes.append(
            f"{path.name} has exactly {_EXPORT_CAP} issues, which is where Jira cuts off an export. "
            "Make sure that the other files hold the rest."
        )
    if untyped := sum(issue.kinds == () for issue in issues):
        notes.append(f"{untyped} issues in {path.name} have an empty type, and do not count as bugs.")
    return tuple(notes)
