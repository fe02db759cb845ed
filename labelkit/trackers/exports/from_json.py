"""Saved pages of Jira's REST API, lists of its issues, and the issues that labelkit saved."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from labelkit.runtime.errors import InputError
from labelkit.trackers import saved
from labelkit.trackers.dates import DateFormat
from labelkit.trackers.issue import Issue, Source, expecting
from labelkit.trackers.jira import FIELDS, jira_issue

STARTS = ("{", "[")
_SPACE = re.compile(r"\s*")


def read(path: Path, text: str, date_format: DateFormat) -> Source:
    issues: list[Issue] = []
    totals, ends = [], []
    advice = (
        f"Give an issues.json of labelkit's, or Jira's answers to a search with fields={','.join(FIELDS)}."
    )
    with expecting(f"{path} does not hold issues", advice):
        for item in _items(text, path):
            if saved.MARK in item:
                if item[saved.MARK] != saved.FORMAT:
                    raise InputError(f"{path} was written by a newer labelkit. Upgrade to read it.")
                issues += map(saved.restore, item["issues"])
            elif "issues" in item:
                issues += map(jira_issue, item["issues"])
                if "total" in item:
                    totals.append(int(item["total"]))
                else:
                    ends.append(bool(item.get("isLast") or not item.get("nextPageToken")))
            else:
                issues.append(jira_issue(item))
    return Source("json", path.name, issues, total=max(totals, default=None), is_last=max(ends, default=None))


def _items(text: str, path: Path) -> Iterator[Any]:
    """Pages or issues, whether alone, in an array, or appended one after another."""
    decoder, position = json.JSONDecoder(), 0
    while position < len(text):
        try:
            value, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is damaged or cut off ({error}). Save it again.") from None
        yield from value if isinstance(value, list) else [value]
        if space := _SPACE.match(text, position):
            position = space.end()
