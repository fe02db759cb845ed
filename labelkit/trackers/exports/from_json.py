"""Saved answers of the trackers' APIs, the output of `gh` and Perceval, and labelkit's `issues.json`."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from labelkit.runtime.errors import InputError
from labelkit.trackers import saved
from labelkit.trackers.bugzilla import bugzilla_issue
from labelkit.trackers.dates import DateFormat
from labelkit.trackers.forge import project_in
from labelkit.trackers.github import GitHub, github_issue
from labelkit.trackers.gitlab import closed_by_merge_request, gitlab_issue
from labelkit.trackers.issue import Issue, Source, expecting, text
from labelkit.trackers.jira import FIELDS, jira_issue

STARTS = ("{", "[")
_SPACE = re.compile(r"\s*")
_GH_FIELDS = (
    "number,title,state,stateReason,labels,createdAt,closedAt,url,body,closedByPullRequestsReferences"
)
_ADVICE = (
    "Give an issues.json of labelkit's, the answers of a tracker's API (for Jira, with "
    f"fields={','.join(FIELDS)}), or the output of Perceval or of "
    f"`gh issue list --state all --limit 1000000 --json {_GH_FIELDS}`."
)
# Perceval's `bugzilla` backend keeps the names of Bugzilla's XML.
_XML_NAMES = {"bug_id": "id", "short_desc": "summary", "bug_status": "status", "bug_severity": "severity"}
_XML_NAMES |= {"creation_ts": "creation_time", "delta_ts": "last_change_time"}
_XML_NAMES |= {name: name for name in ("resolution", "version", "target_milestone")}
_FIRST_PAGES = (20, 30, 100)


def read(path: Path, text: str, date_format: DateFormat) -> Source:
    found = _Found(path)
    with expecting(f"{path} does not hold issues", _ADVICE):
        for item in _items(text, path):
            found.add(item)
    notes = []
    if found.records in _FIRST_PAGES and all(issue.key.startswith("#") for issue in found.issues):
        notes.append(
            f"{path.name} has exactly {found.records} entries, which is where `gh` and the APIs end a page. "
            "Make sure that the other files hold the rest."
        )
    total, is_last = max(found.totals, default=None), max(found.ends, default=None)
    return Source(
        "json", path.name, found.issues, tuple(notes), total, is_last, found.downloaded, found.closings
    )


@dataclass
class _Found:
    path: Path
    issues: list[Issue] = field(default_factory=list)
    totals: list[int] = field(default_factory=list)
    ends: list[bool] = field(default_factory=list)
    downloaded: dict[str, int] = field(default_factory=dict)
    closings: dict[str, list[str]] = field(default_factory=dict)
    records: int = 0
    """The issues and pull requests that stand on their own, outside a page that says how many there are."""

    def add(self, item: Any) -> None:
        if isinstance(item, list):
            # `gh api --paginate --slurp` gives a list of pages.
            for record in item:
                self._add_record(record)
        elif saved.MARK in item:
            if item[saved.MARK] != saved.FORMAT:
                raise InputError(f"{self.path} was written by a newer labelkit. Upgrade to read it.")
            self.issues += map(saved.restore, item["issues"])
            self.downloaded |= {name: int(count) for name, count in item.get("downloaded", {}).items()}
        elif "backend_name" in item:
            if item["category"] != "repository":
                self._add_record(item["data"], text(item.get("origin")).rstrip("/"))
        elif "issues" in item:
            self.issues += map(jira_issue, item["issues"])
            if "total" in item:
                self.totals.append(int(item["total"]))
            else:
                self.ends.append(bool(item.get("isLast") or not item.get("nextPageToken")))
        elif "bugs" in item:
            self.issues += map(bugzilla_issue, item["bugs"])
            self.totals.append(int(item.get("total_matches", 0)))
        elif "total_count" in item:
            self.add(item["items"])
            has_pulls = any("pull_request" in record for record in item["items"])
            self.totals.append(0 if has_pulls else int(item["total_count"]))
        else:
            self._add_record(item)

    def _add_record(self, record: dict[str, Any], server: str = "") -> None:
        self.records += 1
        if "iid" in record and "source_branch" in record:
            self.closings[str(int(record["iid"]))] = closed_by_merge_request(record)
        elif "iid" in record:
            self.issues.append(gitlab_issue(record))
        elif "number" in record:
            self._add_from_github(record)
        elif "bug_id" in record:
            bug = {new: record.get(old, [{}])[0].get("__text__") for old, new in _XML_NAMES.items()}
            self.issues.append(bugzilla_issue(bug, server))
        elif "resolution" in record and "key" not in record:
            self.issues.append(bugzilla_issue(record, server))
        else:
            self.issues.append(jira_issue(record))

    def _add_from_github(self, record: dict[str, Any]) -> None:
        url = text(record.get("html_url") or record.get("url"))
        details = record.get("pull_request") or record
        if (
            "pull_request" not in record
            and "/pull/" not in url
            and not {"merged_at", "mergedAt"} & record.keys()
        ):
            self.issues.append(github_issue(record))
        elif details.get("merged_at") or details.get("mergedAt") or record.get("state") == "MERGED":
            closed = GitHub.closed_by(text(record.get("body")), project_in(url))
            self.closings[str(int(record["number"]))] = closed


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
