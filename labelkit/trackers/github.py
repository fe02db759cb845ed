"""GitHub Issues, and the merged pull requests that close them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from labelkit.runtime.errors import InputError
from labelkit.trackers.causes import blamed_commits
from labelkit.trackers.dates import iso_date
from labelkit.trackers.forge import Forge, marks_of, project_in, resolution_of
from labelkit.trackers.issue import WRONG_SHAPE, Issue, Source, names, text, web_address
from labelkit.trackers.tracker import Address, Option, Page, Refused, server_url, with_token

_GITHUB_REPOSITORY = re.compile(
    r"(?:(?:https?://|git@)?(?:www\.)?github\.com[:/])?([\w-]+/[\w.-]*?[\w-][\w.-]*?)(?:\.git|/issues)?/?",
    re.ASCII,
)
_ON_GITHUB = re.compile(r"(?:^|[/@.])github\.com[:/]([\w-]+/[\w.-]+?)(?:\.git)?(?:/.*)?$", re.I)
# The subjects of GitHub's own merges and squashes, and those of bors, which may merge several at once.
_PULLS_IN_SUBJECT = re.compile(
    r"\((?:#|GH-)\d+\)|^(?:(?:Auto|Rollup) merge of|Merged? (?:pull request|PR)|Merge)(?: #\d+\b)+", re.I
)
# Tools that land a pull request by pushing its commits.
_PULL_IN_BODY = re.compile(
    r"^(?:PR-URL|Pull[ -]Request(?: resolved)?|PR|Closes|Merges):? +https?://[^/\s]+/(\S+)/pull/(\d{1,12})\b"
    r"|^(?:Closes #(\d{1,12}) from |(?:This closes|PR:|Pull[ -]Request:) #(\d{1,12})\b)",
    re.I | re.M,
)
_CLOSER = (
    "i{0}: issue(number: {0}) {{ timelineItems(itemTypes: [CLOSED_EVENT], last: 1) {{ nodes {{ "
    "... on ClosedEvent {{ closer {{ ... on PullRequest {{ number url }} ... on Commit {{ oid }} "
    "}} }} }} }} }}"
)
_CLOSERS_AT_ONCE = 100


class GitHub(Forge):
    name, title = "github", "GitHub"
    options = (Option("github", "OWNER/NAME", "Download the issues of this GitHub repository."),)
    check_address = "Check --github and GITHUB_API_URL; a private repository needs GITHUB_TOKEN."
    check_login = "Set GITHUB_TOKEN to a valid token that may read the issues."
    first_rate_limit_wait = 60
    accept = "application/vnd.github+json"
    token = "GITHUB_TOKEN"
    closing_word = re.compile(
        r"(?<![\w-])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?::[ \t]*|[ \t]+)\Z", re.I
    )
    # Each takes two of the 60 requests that an hour allows.
    most_anonymous_look_ups = 20

    @staticmethod
    def locate(options: Mapping[str, Any], origin_url: str | None, files: Sequence[Source]) -> Address | None:
        return github_address(options["github"])

    @staticmethod
    def merged_pulls(message: str, project: str | None) -> list[int]:
        subject = message.lstrip().partition("\n")[0]
        numbers = re.findall(r"\d{1,12}", " ".join(_PULLS_IN_SUBJECT.findall(subject)))
        for named, *number in _PULL_IN_BODY.findall(message):
            if not named or named.lower() == (project or "").lower():
                numbers.append("".join(number))
        return list(map(int, numbers))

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
            issues = [github_issue(item) for item in items if "pull_request" not in item]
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

    def trace(self, bugs: list[Issue], messages: Sequence[str]) -> list[Issue]:
        """Only the GraphQL API, which needs a token, tells of a pull request that was linked by hand."""
        find = self.mentions(bugs)
        closed = {one.key for message in messages for one in find(message) if one.how == "closing-word"}
        unknown = [bug for bug in bugs if not bug.pull_requests and bug.key not in closed]
        found: dict[str, Issue] = {}
        try:
            for start in range(0, len(unknown) if self.address.authorization else 0, _CLOSERS_AT_ONCE):
                found |= {
                    bug.key: bug for bug in self._with_closers(unknown[start : start + _CLOSERS_AT_ONCE])
                }
        except (Refused, *WRONG_SHAPE):
            pass
        if unasked := len(unknown) - len(found):
            self.notes.append(
                f"No commit or pull request says that it closes {unasked:,} of the fixed bugs. Pull requests "
                "that were linked by hand could not be looked up, which needs GITHUB_TOKEN."
            )
        return super().trace([found.get(bug.key, bug) for bug in bugs], messages)

    def _with_closers(self, bugs: list[Issue]) -> Iterator[Issue]:
        owner, name = self.address.project.split("/")
        issues = " ".join(_CLOSER.format(bug.key[1:]) for bug in bugs)
        query = f'{{ repository(owner: "{owner}", name: "{name}") {{ {issues} }} }}'
        answer = self.session.post(f"{self.address.url.removesuffix('/v3')}/graphql", json={"query": query})
        for bug in bugs:
            issue = answer.json()["data"]["repository"][f"i{bug.key[1:]}"]
            events = issue["timelineItems"]["nodes"] if issue else []
            closer = (events[-1]["closer"] if events else None) or {}
            is_own = "number" in closer and project_in(closer["url"]) == project_in(bug.url)
            pulls = (int(closer["number"]),) if is_own else ()
            yield replace(bug, pull_requests=pulls, commits=names(closer.get("oid")))

    def commits_of(self, pull: int) -> Iterator[str]:
        for item in self.session.get(f"{self._url}/pulls/{pull}/commits?per_page=100").json():
            commit = item.get("commit") or {}
            yield from marks_of(
                text(item["sha"]), (commit.get("author") or {}).get("date"), commit.get("message")
            )
        # A squash has another date and subject.
        yield from names(self.session.get(f"{self._url}/pulls/{pull}").json()["merge_commit_sha"])

    @property
    def _url(self) -> str:
        return f"{self.address.url}/repos/{self.address.project}"

    def _closed_by(self, pull: dict[str, Any]) -> list[str]:
        closed = self.closed_by(
            text(pull.get("body")), self.address.project, project_in(pull.get("html_url"))
        )
        return closed if closed and self._is_merged(pull) else []

    def _is_merged(self, pull: dict[str, Any]) -> bool:
        details = pull["pull_request"]
        if "merged_at" not in details and pull["state"] == "closed":
            details = self.session.get(f"{self._url}/pulls/{int(pull['number'])}").json()
        return bool(details.get("merged_at"))


def github_issue(item: dict[str, Any]) -> Issue:
    """An issue as the REST API gives it, or with the names of `gh issue list --json`."""

    def field(rest: str, cli: str) -> Any:
        return item.get(rest) or item.get(cli)

    state, url = text(item["state"]).lower(), web_address(field("html_url", "url"))
    closers = item.get("closedByPullRequestsReferences") or ()
    own = (
        pull
        for pull in closers
        if not (url and pull.get("url")) or project_in(pull["url"]) == project_in(url)
    )
    return Issue(
        key=f"#{int(item['number'])}",
        tracker="github",
        created=iso_date(field("created_at", "createdAt")),
        resolved=iso_date(field("closed_at", "closedAt")) if state == "closed" else None,
        updated=iso_date(field("updated_at", "updatedAt")),
        fix_versions=names((item.get("milestone") or {}).get("title")),
        title=text(item.get("title")),
        url=url,
        pull_requests=tuple(sorted(int(pull["number"]) for pull in own)),
        kinds=names([field("type", "issueType"), *item["labels"]]),
        resolution=resolution_of(state, field("state_reason", "stateReason")),
        status=state,
        caused_by=names(blamed_commits(text(item.get("body")))),
    )


def github_address(repository: str) -> Address:
    match = _GITHUB_REPOSITORY.fullmatch(repository.strip())
    if not match:
        raise InputError("--github takes a repository as OWNER/NAME, such as apache/shiro.")
    base = server_url(os.environ.get("GITHUB_API_URL") or "https://api.github.com", "GITHUB_API_URL")
    return with_token(base, match[1], "GITHUB_TOKEN")
