"""GitHub Issues, and the merged pull requests that close them."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

from labelkit.runtime.errors import InputError
from labelkit.trackers.dates import iso_date
from labelkit.trackers.issue import Issue, Source, names, text, web_address
from labelkit.trackers.tracker import (
    Address,
    Mentions,
    Option,
    Page,
    Tracker,
    server_url,
    with_token,
)

_GITHUB_REPOSITORY = re.compile(
    r"(?:(?:https?://|git@)?(?:www\.)?github\.com[:/])?([\w-]+/[\w.-]*?[\w-][\w.-]*?)(?:\.git|/issues)?/?",
    re.ASCII,
)
_ON_GITHUB = re.compile(r"(?:^|[/@.])github\.com[:/]([\w-]+/[\w.-]+?)(?:\.git)?(?:/.*)?$", re.I)
_CLOSING = re.compile(
    r"""(?<![\w-]) (?:close[sd]?|fix(?:e[sd])?|resolve[sd]?) (?::[ \t]*|[ \t]+)
    (?: (?P<short>[\w.-]{1,100}/[\w.-]{1,100})?\#
      | GH-
      | https?://[\w.:-]{1,255}/(?P<linked>[\w.-]{1,100}/[\w.-]{1,100})/issues/ )
    (?P<number>[0-9]{1,12})\b""",
    re.IGNORECASE | re.VERBOSE,
)
_PULL_REQUEST = re.compile(r"\(#(\d+)\)|^Merge pull request #(\d+)")
# Projects on GitHub put a category or a picture before the word: "type: bug", "kind/bug", "C-bug".
_BUG_LABEL = re.compile(r"(?:(?:type|kind|issue|issue type|category|is|c|t|i|confirmed) )?(?:bug|defect)")
# Templates of pull requests show an example, such as "Fixes #123", in a comment.
_COMMENT_OR_CODE = re.compile(r"<!--.*?(?:-->|\Z)|```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)
_NOT_FIXED = ("not_planned", "duplicate")


class GitHub(Tracker):
    name, title = "github", "GitHub"
    key_pattern = "#[0-9]{1,12}"
    options = (Option("github", "OWNER/NAME", "Download the issues of this GitHub repository."),)
    check_address = "Check --github and GITHUB_API_URL; a private repository needs GITHUB_TOKEN."
    check_login = "Set GITHUB_TOKEN to a valid token that may read the issues."
    first_rate_limit_wait = 60
    accept = "application/vnd.github+json"
    fixed_resolution = "completed"

    @staticmethod
    def locate(options: Mapping[str, Any], origin_url: str | None, files: Sequence[Source]) -> Address | None:
        return github_address(options["github"])

    @staticmethod
    def mentions(issues: Sequence[Issue]) -> Mentions:
        repository, closed_by = repository_of(issues), defaultdict(list)
        for issue in issues:
            for pull in issue.pull_requests:
                closed_by[pull].append(issue.key)

        def find(message: str, subject: str) -> Iterator[tuple[str, str]]:
            for number in closed_issue_numbers(message, repository):
                yield f"#{number}", "closing-word"
            for numbers in _PULL_REQUEST.findall(subject):
                for key in closed_by.get(int("".join(numbers)), ()):
                    yield key, "pull-request"

        return find

    @staticmethod
    def likeness(url: str, key: str) -> int:
        return 3 if _ON_GITHUB.search(url) else 0

    @staticmethod
    def row_options(key: str, url: str, repository: str) -> dict[str, str]:
        if re.fullmatch(r"[\w-]+/[\w.-]+", key):
            return {"github": key}
        if found := _ON_GITHUB.search(key) or _ON_GITHUB.search(url or repository):
            return {"github": found[1]}
        raise InputError("GitHub needs the repository as OWNER/NAME. Give that as the project key.")

    @staticmethod
    @lru_cache(maxsize=4096)
    def means_bug(kind: str) -> bool:
        without_emoji_codes = re.sub(r"(?<!\w):\w+:", " ", kind.lower())
        words = re.findall(r"[a-z0-9?]+", without_emoji_codes)
        return bool(_BUG_LABEL.fullmatch(" ".join(words)))

    def pages(self, position: str | None = None, since: datetime | None = None) -> Iterator[Page]:
        # Oldest first, so that an issue opened meanwhile does not move the others.
        first = f"{self._url}/issues?state=all&per_page=100&sort=created&direction=asc"
        url = position or first + (f"&since={since:%Y-%m-%dT%H:%M:%SZ}" if since else "")
        visited, seen = set(), set[int]()
        while url:
            visited.add(url)
            response = self.session.get(url)
            items = response.json()
            if not isinstance(items, list):
                raise TypeError("not a list of issues")
            numbers = {int(item["number"]) for item in items}
            following = response.links.get("next", {}).get("url", "")
            if following in visited or (numbers <= seen and (numbers or following)):
                raise self.incomplete("repeats a page instead of giving the next")
            seen |= numbers
            issues = [_issue(item) for item in items if "pull_request" not in item]
            closings = {
                str(item["number"]): self._closed_by(item) for item in items if "pull_request" in item
            }
            yield Page(issues, url, closings=closings)
            url = following

    def count(self) -> int:
        query = {"q": f"repo:{self.address.project} is:issue", "per_page": "1"}
        return int(self.session.get(f"{self.address.url}/search/issues", params=query).json()["total_count"])

    def why_empty(self) -> str:
        return "The project may keep them in another tracker: give that one instead of --github."

    @property
    def _url(self) -> str:
        return f"{self.address.url}/repos/{self.address.project}"

    def _closed_by(self, pull: dict[str, Any]) -> list[str]:
        body = _COMMENT_OR_CODE.sub("\n", text(pull.get("body")))
        # A renamed repository goes by both names.
        current_name = "/".join(text(pull.get("html_url")).split("/")[3:5])
        closed = {
            *closed_issue_numbers(body, self.address.project),
            *closed_issue_numbers(body, current_name),
        }
        return [f"#{number}" for number in sorted(closed)] if closed and self._is_merged(pull) else []

    def _is_merged(self, pull: dict[str, Any]) -> bool:
        details = pull["pull_request"]
        if "merged_at" not in details and pull["state"] == "closed":
            details = self.session.get(f"{self._url}/pulls/{int(pull['number'])}").json()
        return bool(details.get("merged_at"))


def _issue(item: dict[str, Any]) -> Issue:
    closed, reason = item["state"] == "closed", item.get("state_reason")
    ending = reason if reason in _NOT_FIXED else "completed"
    return Issue(
        key=f"#{int(item['number'])}",
        tracker="github",
        created=iso_date(item.get("created_at")),
        resolved=iso_date(item.get("closed_at")) if closed else None,
        updated=iso_date(item.get("updated_at")),
        fix_versions=names((item.get("milestone") or {}).get("title")),
        title=text(item.get("title")),
        url=web_address(item.get("html_url")),
        kinds=names([item.get("type"), *item["labels"]]),
        resolution=ending if closed else "",
        status=text(item["state"]),
    )


def github_address(repository: str) -> Address:
    match = _GITHUB_REPOSITORY.fullmatch(repository.strip())
    if not match:
        raise InputError("--github takes a repository as OWNER/NAME, such as apache/shiro.")
    base = server_url(os.environ.get("GITHUB_API_URL") or "https://api.github.com", "GITHUB_API_URL")
    return with_token(base, match[1], "GITHUB_TOKEN")


def repository_of(issues: Sequence[Issue]) -> str | None:
    """The OWNER/NAME that the GitHub issues belong to, whether they came from a server or a file."""
    url = next((issue.url for issue in issues if issue.tracker == "github" and issue.url), None)
    return "/".join(url.split("/")[3:5]) if url else None


def closed_issue_numbers(message: str, repository: str | None) -> list[int]:
    """The issues of `repository` (OWNER/NAME) that the message closes, each once, in the order named.

    As on GitHub, each issue needs a closing word of its own: "Fixes #1, #2" closes only the first.
    """
    numbers = []
    for match in _CLOSING.finditer(message):
        named = match["short"] or match["linked"]
        if named is None or named.lower() == (repository or "").lower():
            numbers.append(int(match["number"]))
    return list(dict.fromkeys(numbers))
