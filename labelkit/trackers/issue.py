"""The one form that every tracker's issues take, and checked ways to fill it from others' JSON."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from hashlib import blake2b
from typing import Any, TypeVar

from labelkit.runtime.errors import InputError

T = TypeVar("T")

WRONG_SHAPE = (LookupError, TypeError, ValueError, AttributeError, OverflowError)


@dataclass(frozen=True, slots=True)
class Issue:
    """An issue. In `kinds`, `resolution` and `status`, None means that the source lacks the field."""

    key: str
    """`SHIRO-12` (Jira), `#12` (GitHub, GitLab) or `bug-12345` (Bugzilla)."""
    tracker: str
    is_fixed_bug: bool = False
    bug: str = ""
    """The issue's own key, or its parent's if it is a sub-task of a bug."""
    created: datetime | None = None
    resolved: datetime | None = None
    affected: tuple[str, ...] = ()
    fix_versions: tuple[str, ...] = ()
    title: str = ""
    url: str | None = None
    pull_requests: tuple[int, ...] = ()
    """The merged pull requests that close it."""
    kinds: tuple[str, ...] | None = None
    """Its type; on GitHub and GitLab, its labels too."""
    resolution: str | None = None
    status: str | None = None
    parent: str | None = None
    """The parent's key. An export may give its `id` instead, until all files have been read."""
    id: str | None = None
    updated: datetime | None = None
    is_bug: bool | None = None
    is_fixed: bool | None = None
    caused_by: tuple[str, ...] = ()
    """The keys of the issues, and the ids of the commits, that it names as its cause."""
    commits: tuple[str, ...] = ()
    """The ids and `commit_mark`s of the commits that closed it, where their messages do not say so."""


@dataclass(frozen=True)
class Source:
    """What one server or file holds."""

    kind: str
    name: str
    issues: list[Issue]
    notes: tuple[str, ...] = ()
    total: int | None = None
    """How many issues the whole search had, if an export says so."""
    is_last: bool | None = None
    """Whether a saved Jira Cloud search, which has no total, reaches its end in this file."""
    downloaded: Mapping[str, int] = field(default_factory=dict)
    """How many issues each kind of tracker gave when it was asked for all."""
    closings: Mapping[str, list[str]] = field(default_factory=dict)
    """For each merged pull request's number, the keys of the issues that it closes."""


def with_pull_requests(issues: Iterable[Issue], closings: Mapping[str, list[str]]) -> list[Issue]:
    pulls = defaultdict(set)
    for pull, closed in closings.items():
        for key in closed:
            pulls[key].add(int(pull))
    return [
        replace(issue, pull_requests=tuple(sorted(pulls[issue.key].union(issue.pull_requests))))
        if issue.key in pulls
        else issue
        for issue in issues
    ]


def commit_mark(authored: int, message: str) -> str:
    """What a rebase leaves of a commit: its author's date, and a digest of its subject."""
    subject = message.strip().partition("\n")[0].strip()
    return f"{authored}:{blake2b(subject.encode(errors='replace'), digest_size=6).hexdigest()}"


def split_key(key: str) -> tuple[str, int]:
    """The prefix and number of a key, by which issues are sorted."""
    prefix = key.rstrip("0123456789")
    return prefix, int(key.removeprefix(prefix))


def web_address(text: str | None) -> str | None:
    """An address that is safe to link to and to publish: no script, and no user name or password."""
    return text if text and re.match(r"https?://[^/@\s]+/", text) else None


@contextmanager
def expecting(what: str, advice: str) -> Iterator[None]:
    """Turn whatever JSON of another shape causes inside the block into one message."""
    try:
        yield
    except WRONG_SHAPE as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{what} ({cause}). {advice}") from None


def text(value: Any) -> str:
    """A string, or the name of an object. Null is the empty string."""
    if isinstance(value, dict):
        value = value["name"]
    if value is None:
        return ""
    if not isinstance(value, str):
        raise TypeError(f"{value!r:.40} is not text")
    return value.strip()


def names(values: Any) -> tuple[str, ...]:
    """The distinct names in a list, or a single name, in an order that does not depend on the source."""
    if not values:
        return ()
    if not isinstance(values, list):
        return (name,) if (name := text(values)) else ()
    return tuple(sorted(filter(None, set(map(text, values)))))


def optional(convert: Callable[[Any], T], value: Any) -> T | None:
    return None if value is None else convert(value)
