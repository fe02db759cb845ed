"""Jira Data Center and Cloud, through their REST API."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, ClassVar
from uuid import UUID

from labelkit.runtime.errors import InputError, without_credentials
from labelkit.trackers.causes import blamed_commits
from labelkit.trackers.dates import iso_date
from labelkit.trackers.issue import Issue, Source, names, optional, text, web_address
from labelkit.trackers.tracker import (
    Address,
    Mention,
    Mentions,
    Option,
    Page,
    Refused,
    Tracker,
    Unavailable,
    server_url,
    with_token,
    without_query,
)

if TYPE_CHECKING:
    from requests import Response, Session

APACHE_JIRA = "https://issues.apache.org/jira"
FIELDS = (
    *("issuetype", "parent", "resolution", "status", "summary"),
    *("created", "updated", "resolutiondate", "versions", "fixVersions"),
    *("issuelinks", "description"),
)
CAUSE_LINK = re.compile(r"(?:is |was )?(?:caused|broken|introduced|regressed) by", re.IGNORECASE)

_PROJECT_KEY = r"[A-Z][A-Z0-9_]*"
_APACHE_ORIGIN = re.compile(
    r"(?:[a-z+]+://)?(?:[^/@]+@)?+(?:(?:[\w-]+\.)*apache\.org[:/]|(?:www\.)?github\.com(?::\d+)?[:/]/?apache/)",
    re.IGNORECASE,
)
# Users paste the address of the page that they are looking at.
_JIRA_PAGE = re.compile(r"/(?:browse|projects|secure|rest|jira/(?:software|core|servicedesk))(?:/.*)?$")
# A token with scopes is accepted only at Atlassian's gateway, not at the site's own address.
_CLOUD_SITE = re.compile(r"https://[\w-]+\.atlassian\.net")
_GATEWAY = "https://api.atlassian.com/ex/jira/"
# The most that Cloud gives. Every server lowers it to its own cap.
_PAGE_SIZE = 5000
_USUAL_WINDOW = 10_000
_MOST_FRUITLESS_PAGES = 20


class _PastWindow(Refused):
    """Data Center will not page this far into one search."""


class Jira(Tracker):
    name, title = "jira", "Jira"
    key_pattern = rf"{_PROJECT_KEY}-[0-9]{{1,12}}"
    options = (
        Option("jira_project", "KEY", "Download the issues of this Jira project."),
        Option(
            "jira_url",
            "URL",
            "Jira's address.  [default: JIRA_URL, or the ASF's Jira for an Apache repository]",
            shared=True,
        ),
    )
    corpus_columns: ClassVar = {"url": "jiraurl", "key": "jiraproject jirakey jiraprojectkey"}
    check_address = "Check --jira-project and --jira-url; a private project needs JIRA_TOKEN."
    check_login = "Set JIRA_TOKEN to a valid token (on Jira Cloud, JIRA_EMAIL too)."
    # Without the second, Jira translates types and resolutions into the language of the user's profile.
    headers: ClassVar = {"Accept-Language": "en", "X-Force-Accept-Language": "true"}

    def __init__(self, address: Address, session: Session) -> None:
        super().__init__(address, session)
        self._site, self._is_cloud = address.url, address.url.startswith(_GATEWAY)

    @staticmethod
    def locate(options: Mapping[str, Any], origin_url: str | None, files: Sequence[Source]) -> Address | None:
        if options["jira_project"] is None:
            raise InputError("--jira-url needs the project's key too. Add --jira-project KEY.")
        address = jira_address(options["jira_project"], options["jira_url"], origin_url)
        project = options["jira_project"].strip().upper()
        if address or any(issue.key.startswith(f"{project}-") for file in files for issue in file.issues):
            return address
        raise InputError(
            f"Nothing tells which Jira holds {project}. Give its address with --jira-url URL or in JIRA_URL "
            f"(for an Apache project: --jira-url {APACHE_JIRA}), or an export with --issues."
        )

    @classmethod
    def mentions(cls, issues: Sequence[Issue]) -> Mentions:
        projects = "|".join(map(re.escape, sorted({issue.key.rpartition("-")[0] for issue in issues})))
        # `shiro-1.2` and `Shiro 2` are versions, so a blank needs capitals, a bracket or the first place.
        key = re.compile(
            rf"(?:(?<![A-Za-z\d])(?i:({projects}))(?:[-_\u2010-\u2013]|- | - )"
            rf"|(?<![\w-])({projects}) |(?:\A|\[)(?i:({projects})) ?)(\d{{1,12}})(?!\d|\.\d|\.?x\b)"
        )
        return lambda message: [
            Mention(f"{(match[1] or match[2] or match[3]).upper()}-{int(match[4])}", "key", *match.span())
            for match in key.finditer(message)
        ]

    @staticmethod
    def likeness(url: str, key: str) -> int:
        return bool(re.search(r"jira|atlassian\.net|/browse/", url, re.I) or re.fullmatch(_PROJECT_KEY, key))

    @staticmethod
    def row_options(key: str, url: str, repository: str) -> dict[str, str]:
        in_address = re.search(rf"/(?:browse|projects)/({_PROJECT_KEY})\b", url)
        key = key.upper() or (in_address[1] if in_address else "")
        if not re.fullmatch(_PROJECT_KEY, key):
            raise InputError("Jira needs one project key, such as SHOP for the issue SHOP-12.")
        return {"jira_project": key, "jira_url": without_query(url)} if url else {"jira_project": key}

    def check(self, response: Response) -> None:
        # After a failed login Jira may go on as for an anonymous user, and leave issues out.
        failed = re.search("FAILED|DENIED", response.headers.get("X-Seraph-LoginReason", ""))
        unnamed = response.status_code == 200 and response.headers.get("X-AUSERNAME") == "anonymous"
        if failed or (unnamed and self.address.authorization):
            raise Refused(f"{self} did not accept the login. {self.check_login}", 401)
        if response.status_code >= 400 and b"Search limit exceeded" in response.content:
            raise _PastWindow(f"{self} refuses a search this large. Give an export with --issues.")

    def pages(self, position: str | None = None, since: datetime | None = None) -> Iterator[Page]:
        try:
            yield from self._pages(position, since)
        except Refused as refusal:
            address = self.address
            if refusal.status not in (401, 403) or not (
                address.authorization and _CLOUD_SITE.fullmatch(address.url)
            ):
                raise
            self.address = replace(address, authorization=None)
            cloud_id = self.session.get(f"{address.url}/_edge/tenant_info").json()["cloudId"]
            self.address, self._is_cloud = replace(address, url=f"{_GATEWAY}{UUID(cloud_id)}"), True
            yield from self._pages(position, since)

    def _pages(self, position: str | None, since: datetime | None) -> Iterator[Page]:
        if not self._is_cloud:
            try:
                yield from self._pages_by_offset(position, since)
                return
            except Refused as refusal:
                # Cloud has removed that search. Trying it costs no more than asking what the server is.
                if refusal.status not in (404, 410):
                    raise
            self._is_cloud = True
        yield from self._pages_by_token(position, since)

    def count(self) -> int:
        if self._is_cloud:
            url = f"{self.address.url}/rest/api/2/search/approximate-count"
            return int(self.session.post(url, json={"jql": self._filter()}).json()["count"])
        return int(self._get("search", jql=self._filter(), maxResults=1, fields="id")["total"])

    def _get(self, resource: str, **parameters: Any) -> Any:
        return self.session.get(f"{self.address.url}/rest/api/2/{resource}", params=parameters).json()

    def _pages_by_offset(self, after: str | None, since: datetime | None) -> Iterator[Page]:
        """Data Center. Where it will page no further, a new search goes on after the last issue."""
        seen: set[str] = set()
        start, size, window = 0, _PAGE_SIZE, math.inf
        last, total, expected = after, None, None
        while total is None or start < total:
            answer = self._search(after, since, start, size) if start < window else None
            if answer is None:
                after, window, start, total = last, start, 0, None
                continue
            change = 0 if total is None else answer["total"] - total
            total = answer["total"]
            expected = total if expected is None else expected + change
            if change < 0:
                # Issues have left, and later ones may have slipped into the pages already read.
                start = max(0, start + change)
                continue
            if not answer["issues"] and start:
                window = start
                continue
            page = self._page(answer, expected)
            keys = {issue.key for issue in page.issues}
            if not keys or (after and after == last and keys <= seen):
                break
            seen |= keys
            start, last = start + len(page.issues), page.position
            size = max(min(size, answer.get("maxResults") or size), len(page.issues))
            yield page
        if expected and len(seen) < expected:
            raise self.incomplete(f"counted {expected} issues but gave {len(seen)}")

    def _search(
        self, after: str | None, since: datetime | None, start: int, size: int
    ) -> dict[str, Any] | None:
        """None if the page lies beyond what one search may reach."""
        try:
            return self._get(
                "search", jql=self._query(after, since), startAt=start, maxResults=size, fields=FIELDS
            )
        except (Refused, Unavailable) as error:
            if start and (isinstance(error, _PastWindow) or start <= _USUAL_WINDOW < start + size):
                return None
            raise

    def _pages_by_token(self, after: str | None, since: datetime | None) -> Iterator[Page]:
        """Cloud, which gives no total and may send short or empty pages before the last."""
        seen: set[str] = set()
        tokens: set[str] = set()
        query, token, fruitless = self._query(after, since), None, 0
        while True:
            answer = self._get(
                "search/jql", jql=query, nextPageToken=token, maxResults=_PAGE_SIZE, fields=FIELDS
            )
            page = self._page(answer, None)
            keys = {issue.key for issue in page.issues}
            token = answer.get("nextPageToken")
            is_last = answer.get("isLast", not token)
            fruitless = fruitless + 1 if keys <= seen else 0
            repeats = token in tokens or fruitless > _MOST_FRUITLESS_PAGES
            if (keys and keys <= seen) or (repeats and not is_last):
                raise self.incomplete("repeats a page instead of giving the next")
            if keys:
                yield page
            if is_last:
                return
            if not token:
                raise self.incomplete("says that more pages follow, but not how to get them")
            seen |= keys
            tokens.add(token)

    def _page(self, answer: dict[str, Any], total: int | None) -> Page:
        issues = [jira_issue(record, self._site) for record in answer["issues"]]
        if any(issue.kinds is None for issue in issues):
            raise KeyError("issuetype")
        return Page(issues, str(issues[-1].id) if issues else "", total)

    def _filter(self) -> str:
        # Quoted, since keys such as IF and SET are words of JQL.
        return f'project = "{self.address.project}"'

    def _query(self, after: str | None, since: datetime | None) -> str:
        clauses = [self._filter()]
        if after:
            clauses.append(f"id > {int(after)}")
        if since:
            # JQL reads a date in the user's time zone, but an age is the same everywhere.
            clauses.append(f'updated >= "-{math.ceil((datetime.now(UTC) - since).total_seconds() / 60)}m"')
        return " AND ".join(clauses) + " ORDER BY id ASC"


def jira_address(project: str, url: str | None, origin_url: str | None) -> Address | None:
    """None if nothing tells where the project is."""
    key = project.strip().upper()
    if not re.fullmatch(_PROJECT_KEY, key):
        raise InputError(
            "--jira-project takes one project key: the letters before the number in an issue's key, "
            "such as SHOP for SHOP-12."
        )
    usual = os.environ.get("JIRA_URL", "").strip()
    if not url and not usual:
        return Address(APACHE_JIRA, key) if _APACHE_ORIGIN.match(origin_url or "") else None
    base = server_url(url, "--jira-url", _JIRA_PAGE) if url else server_url(usual, "JIRA_URL", _JIRA_PAGE)
    return with_token(base, key, "JIRA_TOKEN", os.environ.get("JIRA_EMAIL", "").strip(), "JIRA_URL")


def jira_key(typed: str) -> str:
    key = typed.strip().upper()
    if not re.fullmatch(Jira.key_pattern, key):
        raise ValueError(f"{without_credentials(key)[:40]!r} is not an issue key such as SHOP-12")
    project, _, number = key.partition("-")
    return f"{project}-{int(number)}"


def jira_issue(record: dict[str, Any], server: str | None = None) -> Issue:
    """An issue as the REST API gives it, from a server or from a saved page."""
    key, fields = jira_key(record["key"]), record["fields"]
    server = server or record.get("self", "").partition("/rest/")[0]
    causes = [
        link[f"{side}Issue"]["key"]
        for link in fields.get("issuelinks") or ()
        for side in ("inward", "outward")
        if f"{side}Issue" in link and CAUSE_LINK.fullmatch(link["type"].get(side, ""))
    ]
    return Issue(
        key=key,
        tracker="jira",
        created=iso_date(fields.get("created")),
        resolved=iso_date(fields.get("resolutiondate")),
        updated=iso_date(fields.get("updated")),
        affected=names(fields.get("versions")),
        fix_versions=names(fields.get("fixVersions")),
        title=text(fields.get("summary")),
        url=None if server.startswith(_GATEWAY) else web_address(f"{server}/browse/{key}"),
        kinds=optional(names, _untranslated(fields.get("issuetype"))),
        resolution=text(_untranslated(fields["resolution"])) if "resolution" in fields else None,
        status=optional(text, _untranslated(fields.get("status"))),
        parent=jira_key(fields["parent"]["key"]) if fields.get("parent") else None,
        id=optional(str, record.get("id")),
        caused_by=names(causes + blamed_commits(_words(fields.get("description")))),
    )


def _untranslated(value: Any) -> Any:
    return value.get("untranslatedName") or value if isinstance(value, dict) else value


def _words(description: Any) -> str:
    """Version 3 of the API gives a tree of nodes instead of text."""
    if isinstance(description, dict):
        return description.get("text") or " ".join(map(_words, description.get("content", ())))
    return text(description)
