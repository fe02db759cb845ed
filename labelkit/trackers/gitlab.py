"""GitLab's issues, and the merge requests that close them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, ClassVar
from urllib.parse import quote, unquote, urlsplit

from labelkit.runtime.errors import InputError
from labelkit.trackers.causes import blamed_commits
from labelkit.trackers.dates import iso_date
from labelkit.trackers.forge import Forge, marks_of, project_in, resolution_of
from labelkit.trackers.issue import Issue, Source, names, text, web_address
from labelkit.trackers.tracker import Address, Option, Page, Refused, server_url, with_token, without_query

_PAGE = re.compile(r"(?:/-/.*|/issues(?:/\d+)?|\.git)/?$")
_SSH = re.compile(r"^(?:ssh://git@([\w.-]+)(?::\d+)?/|git@([\w.-]+):)")
_MERGE_REQUEST = re.compile(
    r"^(?:See merge request |(?:Part-of|Merge-request|MR): <?)(?:https?://[^/\s]+/)?([\w./-]*?)"
    r"(?:!|(?:/-)?/merge_requests/)(\d{1,12})\b|\A.*\(!(\d{1,12})\)",
    re.MULTILINE | re.IGNORECASE,
)
# Oldest first, so that an issue opened meanwhile does not move the others. A server that cannot page by
# cursor pages by number.
_ORDER = "per_page=100&order_by=created_at&sort=asc"
_ISSUES = f"issues?scope=all&state=all&pagination=keyset&{_ORDER}"
_MERGE_REQUESTS = f"merge_requests?scope=all&state=merged&{_ORDER}"
_MOST_RESTARTS = 2


class GitLab(Forge):
    name, title = "gitlab", "GitLab"
    options = (Option("gitlab", "URL", "Download the issues of this GitLab project."),)
    corpus_columns: ClassVar = {"url": "gitlaburl"}
    check_address = "Check --gitlab; a private project needs GITLAB_TOKEN."
    check_login = "Set GITLAB_TOKEN to a valid token with the scope read_api."
    token = "GITLAB_TOKEN"
    closing_word = re.compile(
        r"\b(?:(?:clos|resolv)(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|implement(?:s|ed|ing)?):? +(?:issues? +)?\Z",
        re.I,
    )
    closes_lists = True

    @staticmethod
    def locate(options: Mapping[str, Any], origin_url: str | None, files: Sequence[Source]) -> Address | None:
        return gitlab_address(options["gitlab"])

    @staticmethod
    def merged_pulls(message: str, project: str | None) -> list[int]:
        return [
            int(number or in_subject)
            for named, number, in_subject in _MERGE_REQUEST.findall(message)
            if not named or not project or named.lower() == project.lower()
        ]

    @staticmethod
    def likeness(url: str, key: str) -> int:
        return 3 if re.search(r"//(?:[\w-]+\.)*gitlab\.|/-/", url, re.I) else 0

    @staticmethod
    def row_options(key: str, url: str, repository: str) -> dict[str, str]:
        if "://" in key:
            url, key = key, ""
        # A repository's address may hold a login, which is git's alone.
        own = re.sub(r"//[^/]*@", "//", _as_web_address(repository))
        if not url and "://" in own:
            url = "/".join(own.split("/")[:3]) if "/" in key else own
        url = without_query(url)
        if "/" in key and not urlsplit(url).path.strip("/"):
            url = f"{url.rstrip('/')}/{key}".lstrip("/")
        if not url:
            raise InputError("GitLab needs the project's address. Give `gitlab https://HOST/GROUP/NAME`.")
        _server_and_project(url)
        return {"gitlab": url}

    def pages(self, position: str | None = None, since: datetime | None = None) -> Iterator[Page]:
        changed = f"&updated_after={since:%Y-%m-%dT%H:%M:%SZ}" if since else ""
        has_issues = bool(position)
        if not position or position.startswith("issues"):
            for items, reached in self._list(position or _ISSUES + changed):
                has_issues |= bool(items)
                yield Page([gitlab_issue(item) for item in items], reached)
            position = None
        if not (has_issues or since):
            return
        try:
            for items, reached in self._list(position or _MERGE_REQUESTS + changed):
                closings = {str(item["iid"]): closed_by_merge_request(item) for item in items}
                yield Page([], reached, closings=closings)
        except Refused as refusal:
            # A project can turn merge requests off, or show them to its members only.
            if refusal.status not in (403, 404):
                raise
            self.notes.append(f"{self} does not show merge requests, so only commits can name a fix.")

    def count(self) -> int:
        answer = self.session.get(f"{self._url}/issues_statistics?scope=all").json()
        return int(answer["statistics"]["counts"]["all"])

    def why_empty(self) -> str:
        return "The project may keep them in another tracker, or show them only with GITLAB_TOKEN."

    def commits_of(self, pull: int) -> Iterator[str]:
        request = self.session.get(f"{self._url}/merge_requests/{pull}").json()
        yield from filter(
            None, (text(request.get(name)) for name in ("merge_commit_sha", "squash_commit_sha"))
        )
        for commit in self.session.get(f"{self._url}/merge_requests/{pull}/commits?per_page=100").json():
            yield from marks_of(text(commit["id"]), commit.get("authored_date"), commit.get("message"))

    @property
    def _url(self) -> str:
        return f"{self.address.url}/api/v4/projects/{quote(self.address.project, safe='')}"

    def _list(self, first: str) -> Iterator[tuple[list[Any], str]]:
        """If the total falls, later items have slipped into pages already read: the list starts again."""
        page, seen, total, restarts = first, set[int](), 0, 0
        while page:
            response = self.session.get(f"{self._url}/{page}")
            if not isinstance(items := response.json(), list):
                raise TypeError("not a list of issues")
            before, total = total, int(response.headers.get("X-Total") or 0)
            if 0 < total < before:
                if (restarts := restarts + 1) > _MOST_RESTARTS:
                    raise self.incomplete("keeps losing issues during the download")
                page, seen = first, set()
                continue
            # The link's host is the one that the server believes it has, which behind a proxy is not ours.
            query = urlsplit(response.links.get("next", {}).get("url", "")).query
            if not query and (number := response.headers.get("X-Next-Page")):
                query = re.sub(r"&page=\d+", "", first.partition("?")[2]) + f"&page={int(number)}"
            numbers = {int(item["iid"]) for item in items}
            if numbers <= seen and (numbers or query):
                raise self.incomplete("repeats a page instead of giving the next")
            seen |= numbers
            yield items, page
            page = query and f"{first.partition('?')[0]}?{query}"
        if len(seen) < total and not re.search("[?&](?:page|cursor)=", first):
            raise self.incomplete(f"counted {total} but gave {len(seen)}")


def gitlab_issue(item: dict[str, Any]) -> Issue:
    state = text(item["state"])
    is_duplicate = (item.get("_links") or {}).get("closed_as_duplicate_of")
    reason = "duplicate" if is_duplicate else "moved" if item.get("moved_to_id") else None
    return Issue(
        key=f"#{int(item['iid'])}",
        tracker="gitlab",
        created=iso_date(item.get("created_at")),
        resolved=iso_date(item.get("closed_at")) if state == "closed" else None,
        updated=iso_date(item.get("updated_at")),
        fix_versions=names((item.get("milestone") or {}).get("title")),
        title=text(item.get("title")),
        url=web_address(item.get("web_url")),
        kinds=names(item["labels"]),
        resolution=resolution_of(state, reason),
        status=state,
        caused_by=names(blamed_commits(text(item.get("description")))),
    )


def closed_by_merge_request(item: dict[str, Any]) -> list[str]:
    words = f"{text(item.get('title'))}\n{text(item.get('description'))}"
    return GitLab.closed_by(words, project_in(item.get("web_url"))) if item["state"] == "merged" else []


def gitlab_address(url: str) -> Address:
    return with_token(*_server_and_project(url), "GITLAB_TOKEN", bound_by="GITLAB_HOST")


def _as_web_address(url: str) -> str:
    return _SSH.sub(lambda match: f"https://{match[1] or match[2]}/", url.strip())


def _server_and_project(typed: str) -> tuple[str, str]:
    typed = _as_web_address(typed).partition("?")[0]
    if not re.match(r"[^/]*[.:]", typed):
        typed = f"{os.environ.get('GITLAB_HOST', '').strip().rstrip('/') or 'https://gitlab.com'}/{typed}"
    url = server_url(typed, "--gitlab", _PAGE)
    # Only the API's own address tells a server under a path from a group.
    server, api, project = url.partition("/api/v4/projects/")
    if not api:
        server, project = "/".join(url.split("/")[:3]), urlsplit(url).path.strip("/")
    if not re.fullmatch(r"\d+|\w[\w.-]*(?:/\w[\w.-]*)+", project := unquote(project), re.ASCII):
        raise InputError("--gitlab takes a project's address, such as https://gitlab.com/GROUP/NAME.")
    return server, project
