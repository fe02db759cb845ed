"""Bugzilla, through its REST API."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, ClassVar
from urllib.parse import parse_qs

from labelkit.runtime.errors import InputError, some_of
from labelkit.trackers.causes import blamed_commits
from labelkit.trackers.dates import iso_date
from labelkit.trackers.issue import Issue, Source, names, optional, text, web_address
from labelkit.trackers.tracker import (
    Address,
    Mention,
    Mentions,
    Option,
    Page,
    Tracker,
    server_url,
    without_query,
)

_BUGZILLA_PAGE = re.compile(r"/(?:rest(?:\.cgi)?(?:/.*)?|\w+\.cgi)$")
_MENTION = re.compile(r"(?:\b(?:bug(?:zilla)?|bz)[\s#:-]*|show_bug\.cgi\?id=)(\d{1,12})\b(?!\.\d)", re.I)
# Bugzilla's default cap. A server with a lower one cuts the page short without saying so.
_PAGE_SIZE = 10_000
# Only some servers have `type`, `regressed_by` and a date of resolution. The others ignore them.
_FIELDS = (
    "id,summary,type,severity,status,resolution,version,target_milestone,"
    "creation_time,last_change_time,cf_last_resolved,cf_last_closed,regressed_by"
)
_MOST_RESTARTS = 2
_NO_VERSION = ("unspecified", "---", "--")


class Bugzilla(Tracker):
    name, title = "bugzilla", "Bugzilla"
    key_pattern = "bug-[0-9]{1,12}"
    options = (
        Option("bugzilla_url", "URL", "Bugzilla's address.", shared=True),
        Option("bugzilla_product", "NAME", "Download the bugs of this Bugzilla product."),
    )
    corpus_columns: ClassVar = {"url": "bugzillaurl", "key": "product bugzillaproduct"}
    check_address = "Check --bugzilla-url; the REST API needs Bugzilla 5.0 or later."
    check_login = "Only bugs that can be seen without a login can be downloaded."
    # It builds the whole page before it sends a byte.
    longest_silence = 90

    @staticmethod
    def locate(options: Mapping[str, Any], origin_url: str | None, files: Sequence[Source]) -> Address | None:
        return bugzilla_address(options["bugzilla_product"], options["bugzilla_url"])

    @classmethod
    def mentions(cls, issues: Sequence[Issue]) -> Mentions:
        return lambda message: [
            Mention(f"bug-{int(match[1])}", "key", *match.span()) for match in _MENTION.finditer(message)
        ]

    @staticmethod
    def likeness(url: str, key: str) -> int:
        return 2 if re.search(r"bugzilla|\.cgi", url, re.I) else 0

    @staticmethod
    def row_options(key: str, url: str, repository: str) -> dict[str, str]:
        product = key or parse_qs(url.partition("?")[2]).get("product", [""])[0]
        if not (product and url):
            raise InputError(
                "Bugzilla needs its address and a product. Give `bugzilla https://HOST` as the tracker, "
                "and the product as the project key."
            )
        return {"bugzilla_product": product, "bugzilla_url": without_query(url)}

    def pages(self, position: str | None = None, since: datetime | None = None) -> Iterator[Page]:
        changed = {"last_change_time": f"{since:%Y-%m-%dT%H:%M:%SZ}"} if since else {}
        for bugs, reached in self._search(position, include_fields=_FIELDS, **changed):
            yield Page([bugzilla_issue(bug, self.address.url) for bug in bugs], reached)

    def count(self) -> int:
        return len({bug["id"] for bugs, _ in self._search(None, include_fields="id") for bug in bugs})

    def why_empty(self) -> str:
        # A product that does not exist gives no bugs, not an error.
        with suppress(InputError):
            products = self._get("product", type="accessible", include_fields="name").get("products")
            return f"Give --bugzilla-product one of: {some_of(names(products), most=40)}."
        return "Check the spelling of --bugzilla-product."

    def _search(self, position: str | None, **criteria: str) -> Iterator[tuple[list[Any], str]]:
        """With no total to go by, only an empty page is the end.

        Each page starts with the last bug of the one before. If it does not, bugs have left the product,
        and others have slipped into the pages already read: then the search starts again.
        """
        offset, last = map(int, (position or "0 0").split())
        overlaps, longest, restarts = offset > 0, 1, 0
        while True:
            bugs = self._get(
                "bug",
                product=self.address.project,
                order="bug_id",
                limit=_PAGE_SIZE,
                offset=offset,
                **criteria,
            )["bugs"]
            ids = [int(bug["id"]) for bug in bugs]
            if ids != sorted(ids):
                raise self.incomplete("does not keep its bugs in order")
            if not ids and not overlaps:
                return
            in_step = ids[:1] == [last] if overlaps else ids[0] > last
            if in_step:
                # After a page that is shorter than the others, the end is expected.
                longest = max(longest, len(ids))
                overlaps = len(ids) == longest > 1
                offset, last = offset + len(ids) - 1, ids[-1]
                yield bugs, f"{offset} {last}"
                offset += 0 if overlaps else 1
            elif restarts < _MOST_RESTARTS:
                offset, last, overlaps, restarts = 0, 0, False, restarts + 1
            else:
                raise self.incomplete("keeps giving pages that do not follow on from each other")

    def _get(self, resource: str, **parameters: str | int) -> dict[str, Any]:
        response = self.session.get(f"{self.address.url}/rest/{resource}", params=parameters)
        if response.json().get("error"):
            raise self.refusal(response)
        return dict(response.json())


def bugzilla_issue(bug: dict[str, Any], server: str = "") -> Issue:
    """A bug as the REST API gives it, from a server or from a file."""
    causes = [f"bug-{int(number)}" for number in bug.get("regressed_by") or ()]
    resolution = text(bug["resolution"])
    return Issue(
        key=f"bug-{int(bug['id'])}",
        tracker="bugzilla",
        created=iso_date(bug.get("creation_time")),
        # A reopened bug keeps the date on which it was last closed.
        resolved=iso_date(bug.get("cf_last_resolved") or bug.get("cf_last_closed")) if resolution else None,
        updated=iso_date(bug.get("last_change_time")),
        affected=versions(bug.get("version")),
        fix_versions=versions(bug.get("target_milestone")),
        title=text(bug.get("summary")),
        url=web_address(f"{server}/show_bug.cgi?id={int(bug['id'])}"),
        kinds=names(bug.get("type")) or optional(kinds_by_severity, bug.get("severity")),
        resolution=resolution,
        status=optional(text, bug.get("status")),
        caused_by=names(causes + blamed_commits(text(bug.get("description")))),
    )


def kinds_by_severity(severity: str) -> tuple[str, ...]:
    """Where there is no type, a request for a feature is told by its severity."""
    return ("enhancement" if text(severity).lower() in ("enhancement", "enh") else "defect",)


def versions(value: Any) -> tuple[str, ...]:
    return tuple(name for name in names(value) if name.lower() not in _NO_VERSION)


def bugzilla_address(product: str | None, url: str | None) -> Address:
    if not url or not product or not product.strip():
        raise InputError("Bugzilla needs both --bugzilla-url and --bugzilla-product. Give the other too.")
    return Address(server_url(url, "--bugzilla-url", _BUGZILLA_PAGE), product.strip())
