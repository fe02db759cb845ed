"""Issues as labelkit saves them, so that a study can be repeated without the tracker."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import fields
from datetime import datetime
from operator import attrgetter
from typing import Any

from labelkit.trackers.dates import iso_date
from labelkit.trackers.issue import Issue, names, optional, text, web_address
from labelkit.trackers.registry import TRACKERS

MARK = "labelkit_issues"
FORMAT = 1

_KEY = re.compile("|".join(tracker.key_pattern for tracker in TRACKERS.values()))
_FIELDS = [field.name for field in fields(Issue)]
values = attrgetter(*_FIELDS)
encode = json.JSONEncoder(default=datetime.isoformat, check_circular=False).encode


def dump(issues: Iterable[Issue], downloaded: Mapping[str, int]) -> bytes:
    """JSON with an issue on each line, so that two downloads can be compared with diff."""
    lines = ",\n".join(encode(as_record(values(issue))) for issue in issues)
    return f'{{"{MARK}": {FORMAT}, "downloaded": {encode(downloaded)}, "issues": [\n{lines}\n]}}\n'.encode()


def as_record(row: Iterable[Any]) -> dict[str, Any]:
    return dict(zip(_FIELDS, row, strict=True))


def restore(record: dict[str, Any]) -> Issue:
    if not _KEY.fullmatch(record["key"]):
        raise ValueError(f"{record['key'][:40]!r} is not an issue key such as SHOP-12")
    if record["tracker"] not in TRACKERS:
        raise ValueError(f"{record['tracker']!r} is not a tracker")
    return Issue(
        key=record["key"],
        tracker=record["tracker"],
        created=iso_date(record["created"]),
        resolved=iso_date(record["resolved"]),
        updated=iso_date(record["updated"]),
        affected=names(record["affected"]),
        fix_versions=names(record["fix_versions"]),
        title=text(record["title"]),
        url=web_address(record["url"]),
        pull_requests=tuple(map(int, record["pull_requests"])),
        kinds=optional(names, record["kinds"]),
        resolution=optional(text, record["resolution"]),
        status=optional(text, record["status"]),
        parent=optional(text, record["parent"]),
        id=optional(text, record["id"]),
        is_bug=optional(bool, record["is_bug"]),
        is_fixed=optional(bool, record["is_fixed"]),
        caused_by=names(record.get("caused_by")),
        commits=names(record.get("commits")),
    )
