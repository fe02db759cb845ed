"""The CSV exports of Jira, GitLab and Bugzilla, and lists that scripts and people make."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from labelkit.datasets.tables import FileTable, read_table
from labelkit.datasets.tables.table import plain_name
from labelkit.runtime.errors import InputError
from labelkit.trackers import bugzilla, translations
from labelkit.trackers.causes import blamed_commits
from labelkit.trackers.dates import DateFormat, read_date_columns
from labelkit.trackers.forge import project_in, resolution_of
from labelkit.trackers.issue import Issue, Source, names, web_address
from labelkit.trackers.jira import jira_key

STARTS = ""

# Each field's headers, best first, in lower case and without spaces or punctuation.
_ENGLISH = {
    "key": "issuekey key jirakey bugid iid number issuenumber issue issueid id",
    "id": "issueid id",
    "type": "issuetype worktype type issuetypename typename bugtype",
    "labels": "labels",
    "severity": "severity bugseverity",
    "resolution": "resolution resolutionname statereason",
    "status": "status statusname state bugstatus",
    "created": "created createddateepoch createddate createdat creationdate datecreated createdatutc "
    "opened opendate creationtime",
    "resolved": "resolved resolveddateepoch resolveddate resolvedat resolutiondate closedat closedatutc "
    "lastresolved cflastresolved lastclosed cflastclosed",
    "updated": "updated updateddateepoch updateddate updatedat updatedatutc changed changeddate "
    "lastchangetime",
    "affected": "affectsversions affectedversions affectsversion affectedversion versions version",
    "fix_versions": "fixversions fixedversions fixversion fixedversion targetmilestone milestone",
    "title": "summary title shortdesc",
    "parent": "parentkey parentid parent",
    "url": "url weburl htmlurl",
    "description": "description body",
}
_HEADERS = {field: f"{own} {translations.HEADERS.get(field, '')}".split() for field, own in _ENGLISH.items()}
# A key outranks an id, whatever their languages.
_HEADERS["key"].sort(key=_HEADERS["id"].__contains__)
_CAUSES = ("regressedby", "inwardissuelinkproblemincident", "inwardissuelinkregression", "causedby")
# The headers that tell whose plain numbers a file holds.
_OWN_HEADERS = {
    "bugzilla": {"bugid", "product", "bugseverity", "bugstatus", "severity"},
    "gitlab": {"iid", "createdatutc"},
    "github": {"number", "issuenumber"},
}
_TELLTALES = {
    "type": {"improvement", "new feature", "task", "story", "sub-task"},
    "resolution": {"fixed", "won't fix", "duplicate"},
}
# A spreadsheet may group the digits, and a data frame writes a column with gaps in it as 10023.0.
_ID = re.compile(r"(\d{1,3}(?:[,.'\s]\d{3}){1,5}|\d{1,18})(?:[.,]0{1,2})?")
_DATES = ("created", "resolved", "updated")
_EMPTY = frozenset({"", "-", "none", "null", "nan", "n/a", "na", "unresolved", "---"})
_EXPORT_CAPS = {"jira": (1000,), "bugzilla": (500, 10_000)}


def read(path: Path, text: str, date_format: DateFormat) -> Source:
    table = read_table(
        path,
        is_header=lambda cells: any(_plain(cell) in _HEADERS["key"] for cell in cells),
        expected="a column 'Issue key', 'Key', 'Bug ID' or 'Issue ID' (if in doubt, export in English)",
    )
    columns = {field: _columns(table, headers) for field, headers in _HEADERS.items()}
    cells = {
        field: [row[found[0]].strip() for row in table.rows] for field, found in columns.items() if found
    }
    places = [table.where(index) for index in range(len(table.rows))]
    numbered = _whose_numbers(table, cells.get("url", ()))
    keys = [_key(text, numbered, place) for text, place in zip(cells["key"], places, strict=True)]
    trackers = {tracker for tracker, _ in keys}
    _check_columns(table, columns, trackers)
    dates = read_date_columns(
        {field: cells[field] for field in _DATES if field in cells}, places, date_format
    )
    causes = [at for header in _CAUSES for at in _columns(table, [header])]

    def issue(index: int, tracker: str, key: str) -> Issue:
        row = {field: _value(column[index]) for field, column in cells.items()}
        blamed = (table.rows[index][at].strip() for at in causes)
        # 39,001 is one number, as Bugzilla puts a space between two.
        typed = [one for cell in blamed for one in ([cell] if _id(cell) else _parts(cell))]
        named = [_key(cause, tracker, places[index])[1] for cause in typed]
        common = Issue(
            key=key,
            tracker=tracker,
            created=dates["created"][index] if "created" in dates else None,
            resolved=dates["resolved"][index] if "resolved" in dates else None,
            updated=dates["updated"][index] if "updated" in dates else None,
            affected=_versions(table, index, columns["affected"]),
            fix_versions=_versions(table, index, columns["fix_versions"]),
            title=cells["title"][index] if "title" in cells else "",
            kinds=names(row["type"]) if "type" in row else None,
            resolution=row.get("resolution"),
            status=row.get("status"),
            caused_by=names(named + blamed_commits(row.get("description", ""))),
        )
        if tracker == "jira":
            return replace(common, parent=_parent(row.get("parent"), places[index]), id=_id(row.get("id")))
        return _from_bugzilla(common, row) if tracker == "bugzilla" else _from_forge(common, row)

    issues = [issue(index, *key) for index, key in enumerate(keys)]
    return Source("csv", path.name, issues, _notes(path, issues))


def _from_bugzilla(issue: Issue, row: Mapping[str, str]) -> Issue:
    by_severity = bugzilla.kinds_by_severity(row["severity"]) if "severity" in row else issue.kinds
    affected, fix_versions = (bugzilla.versions(list(own)) for own in (issue.affected, issue.fix_versions))
    return replace(issue, kinds=issue.kinds or by_severity, affected=affected, fix_versions=fix_versions)


def _from_forge(issue: Issue, row: Mapping[str, str]) -> Issue:
    status = issue.status and issue.status.lower()
    return replace(
        issue,
        url=web_address(row.get("url")),
        kinds=names([row.get("type"), *_parts(row["labels"])]) if "labels" in row else issue.kinds,
        resolution=resolution_of(status, issue.resolution)
        if status in ("open", "opened", "closed")
        else issue.resolution,
        status=status,
    )


def _whose_numbers(table: FileTable, urls: Sequence[str]) -> str | None:
    """The tracker that keys without a project's name belong to, if the file tells."""
    headers = set(map(_plain, table.columns))
    by_header = next((tracker for tracker, own in _OWN_HEADERS.items() if own & headers), None)
    if "bugid" in headers or not (url := next(filter(project_in, urls), None)):
        return by_header
    return "gitlab" if "/-/" in url or by_header == "gitlab" else "github"


def _plain(header: str) -> str:
    return plain_name(header.casefold().removeprefix("fields."))


def _columns(table: FileTable, headers: Sequence[str]) -> list[int]:
    """The columns under the best header that the file has. Data frames number a repeated one: `.1`, `.2`."""
    plain = [_plain(re.sub(r"\.\d+$", "", column)) for column in table.columns]
    best = next((header for header in headers if header in plain), None)
    return [index for index, header in enumerate(plain) if header == best]


def _check_columns(table: FileTable, columns: Mapping[str, Sequence[int]], trackers: set[str]) -> None:
    """A type or resolution under an unknown header must not pass for a missing one."""
    for field in ("key", "type", "resolution", "status"):
        found = columns[field]
        if len(found) > 1 and any(len({row[at].strip() for at in found}) > 1 for row in table.rows):
            name = table.columns[found[0]]
            raise InputError(f"{table.path} has more than one column {name!r}, and they differ. Keep one.")
    unused = sorted(set(range(len(table.columns))).difference(*columns.values()))
    for field, telltales in _TELLTALES.items():
        if columns[field] or (columns["labels"] and trackers <= {"github", "gitlab"}):
            continue
        for at in unused:
            values = set(map(translations.in_english, {row[at] for row in table.rows}))
            if len(values) > 1 and values & telltales:
                raise InputError(
                    f"{table.path} has no column {field.title()!r}, but {table.columns[at]!r} seems to "
                    f"hold the {field}. Rename that column, or remove it if it does not."
                )


def _value(text: str) -> str:
    return "" if text.casefold() in _EMPTY else text


def _parts(cell: str) -> list[str]:
    """Several values in one cell, at times written as a list."""
    return list(filter(_value, (part.strip(" \t\r[]'\"") for part in re.split(r"[,;|\n]", cell))))


def _key(text: str, numbered: str | None, place: str) -> tuple[str, str]:
    """The tracker and the key. `BUG-1`, in capitals, is of a Jira project called BUG."""
    prefix = match[0] if (match := re.match(r"#|bug-|[Bb]ug ", text)) else ""
    if number := _id(text.removeprefix(prefix)):
        tracker = {"": numbered, "#": numbered or "github"}.get(prefix, "bugzilla")
        if tracker in _OWN_HEADERS and len(number) <= 12:
            return tracker, f"bug-{number}" if tracker == "bugzilla" else f"#{number}"
        raise InputError(
            f"{place}: nothing tells which tracker {text[:40]} is of. Write keys as SHOP-12, #12 or bug-12, "
            "or call the column 'Bug ID' (Bugzilla), 'Number' (GitHub) or 'IID' (GitLab)."
        )
    try:
        return "jira", jira_key(text)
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
        versions = _parts(versions[0])
    return names([_value(version) for version in versions])


def _notes(path: Path, issues: Sequence[Issue]) -> tuple[str, ...]:
    notes = []
    tracker = issues[0].tracker if issues else ""
    if len(issues) in _EXPORT_CAPS.get(tracker, ()):
        notes.append(
            f"{path.name} has exactly {len(issues)} issues, which is where {tracker.title()} cuts off "
            "an export. Make sure that the other files hold the rest."
        )
    if untyped := sum(issue.kinds == () and not issue.key.startswith("#") for issue in issues):
        notes.append(f"{untyped} issues in {path.name} have an empty type, and do not count as bugs.")
    return tuple(notes)
