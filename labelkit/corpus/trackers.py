"""From what a corpus row says of its tracker to `mine`'s options."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import parse_qs, urlsplit

from labelkit.runtime.errors import InputError
from labelkit.trackers.issue import PROJECT_KEY

_NO_TRACKER = re.compile(r"|-|none|no|n/?a|git|(?:git[ _-])?(?:commits?|(?:commit[ _-])?messages?)", re.I)
_FROM_FILES = re.compile(r"files?|csv|json|xml|export|issues?(?:[ _-]files?)?", re.I)
_SERVER = re.compile(
    r"(jira|github|bugzilla)(?: issues)?(?:[\s:=]+(https?://\S+|[\w-]+(?:/[\w.-]+)?))?", re.I
)
_WEB_ADDRESS = re.compile(r"https?://\S+", re.I)
_FILE_NAME = re.compile(r".*(?:[/\\].*|\.\w+)")
_ON_GITHUB = re.compile(r"(?:^|[/@.])github\.com[:/]([\w-]+/[\w.-]+?)(?:\.git)?(?:/.*)?$", re.I)
_GITHUB_NAME = re.compile(r"[\w-]+/[\w.-]+")
_KEY_IN_ADDRESS = re.compile(rf"/(?:browse|projects)/({PROJECT_KEY})\b")


@dataclass(frozen=True)
class TrackerCells:
    tracker: str
    url: str
    key: str
    issues: str
    repository: str


def tracker_flags(cells: TrackerCells, servers: Mapping[str, str | None]) -> tuple[dict[str, str], list[str]]:
    """The options that name a server's project, and the issue files."""
    tracker, url, key, files = cells.tracker, cells.url, cells.key, _files(cells.issues)
    if _WEB_ADDRESS.fullmatch(tracker):
        tracker, url = "", tracker
    if named := _SERVER.fullmatch(tracker):
        kind, rest = named[1].lower(), named[2] or ""
        url, key = (rest, key) if _WEB_ADDRESS.fullmatch(rest) else (url, rest or key)
    elif url and not tracker:
        kind = _kind_at(url, key)
    else:
        return {}, _without_server(tracker, key, files)
    if kind == "github":
        return _github(key, url or cells.repository), files
    return (_jira if kind == "jira" else _bugzilla)(key, url or servers[kind] or ""), files


def _files(cell: str) -> list[str]:
    return [name.strip() for name in re.split(r"[;|\n]", cell) if name.strip()]


def _without_server(tracker: str, key: str, files: list[str]) -> list[str]:
    if _NO_TRACKER.fullmatch(tracker):
        return files
    if _FROM_FILES.fullmatch(tracker):
        if files or _FILE_NAME.fullmatch(key):
            return files or _files(key)
        raise InputError(f"The tracker is `{tracker}`, and no file is named. Put the file's path there.")
    if "://" not in tracker and all(map(_FILE_NAME.fullmatch, _files(tracker))):
        return [*_files(tracker), *files]
    raise InputError(
        f"The tracker is `{tracker}`. Give jira, github, bugzilla, the path of an issues file, "
        "or nothing to go by commit messages."
    )


def _kind_at(url: str, key: str) -> str:
    if _ON_GITHUB.search(url):
        return "github"
    if re.search(r"bugzilla|\.cgi", url, re.I):
        return "bugzilla"
    if re.search(r"jira|atlassian\.net|/browse/", url, re.I) or (
        key.isupper() and re.fullmatch(PROJECT_KEY, key)
    ):
        return "jira"
    raise InputError("The address does not tell the kind of tracker. Put `jira` or `bugzilla` before it.")


def _github(key: str, url: str) -> dict[str, str]:
    if _GITHUB_NAME.fullmatch(key):
        return {"github": key}
    if found := _ON_GITHUB.search(key) or _ON_GITHUB.search(url):
        return {"github": found[1]}
    raise InputError("GitHub needs the repository as OWNER/NAME. Give that as the project key.")


def _jira(key: str, url: str) -> dict[str, str]:
    in_address = _KEY_IN_ADDRESS.search(url)
    key = key.upper() or (in_address[1] if in_address else "")
    if not re.fullmatch(PROJECT_KEY, key):
        raise InputError("Jira needs one project key, such as SHOP for the issue SHOP-12.")
    return {"jira_project": key, "jira_url": _server(url)} if url else {"jira_project": key}


def _bugzilla(product: str, url: str) -> dict[str, str]:
    product = product or parse_qs(url.partition("?")[2]).get("product", [""])[0]
    if not (product and url):
        raise InputError(
            "Bugzilla needs its address and a product. Give `bugzilla https://HOST` as the tracker, "
            "and the product as the project key."
        )
    return {"bugzilla_product": product, "bugzilla_url": _server(url)}


def _server(url: str) -> str:
    """Users paste the address of the page that they are looking at, with its query."""
    if "@" in url:
        raise InputError("The tracker's address holds a user name or password. Tokens go in JIRA_TOKEN.")
    try:
        return urlsplit(url)._replace(query="", fragment="").geturl()
    except ValueError:
        raise InputError("The tracker's address is not a web address. Give one with https://.") from None
