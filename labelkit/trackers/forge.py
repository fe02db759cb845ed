"""What GitHub and GitLab share: issues called `#12`, labels, and pull requests that close issues."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from labelkit.runtime.errors import some_of
from labelkit.runtime.progress import track
from labelkit.trackers.dates import iso_date
from labelkit.trackers.issue import WRONG_SHAPE, Issue, commit_mark
from labelkit.trackers.tracker import Mention, Mentions, Refused, Tracker

_PATH = r"[\w.-]{1,100}(?:/[\w.-]{1,100}){1,20}?"
_REFERENCE = re.compile(
    rf"""(?<![\w&/.-]) (?: (?P<short>{_PATH})?\# | GH- | issue[ _#-]{{0,2}}
      | https?://[\w.:-]{{1,255}}/(?P<linked>{_PATH})(?:/-)?/(?:issues|work_items)/ )
    (?P<number>[0-9]{{1,12}})\b(?!\.\d)""",
    re.IGNORECASE | re.VERBOSE,
)
_PROJECT_IN_URL = re.compile(r"https?://[^/]+/(.+?)(?:/-)?/(?:issues|work_items|pull|merge_requests)/\d+")
# Templates of pull requests show an example, such as "Fixes #123", in a comment.
_COMMENT_OR_CODE = re.compile(r"<!--.*?(?:-->|\Z)|```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)

_BUG = frozenset({"bug", "bugs", "defect"})
_CATEGORY = re.compile(
    r"\d+|\w\w?|type|kind|issue|category|class|confirmed|verified|report|major|minor|critical"
)
_DOUBT = re.compile(
    r"\?|\b(?:not?|non|isn|maybe|possibl[ey]|potential|unconfirmed|unverified|invalid|needs?|cannot|can"
    r"|upstream|external|wontfix|duplicate|docs?|documentation)\b"
)


class Forge(Tracker):
    key_pattern = "#[0-9]{1,12}"
    names_its_resolutions = False
    token: str
    """The environment variable."""
    closing_word: re.Pattern[str]
    """Matches the end of the text before a reference that closes its issue."""
    closes_lists = False
    """Whether one closing word serves for several issues."""
    most_anonymous_look_ups: float = float("inf")

    @staticmethod
    @abstractmethod
    def merged_pulls(message: str, project: str | None) -> list[int]:
        """The pull requests that this commit says it merges."""

    @abstractmethod
    def commits_of(self, pull: int) -> Iterator[str]:
        """The marks of a pull request's commits."""

    @classmethod
    def references(cls, text: str, project: str | None) -> Iterator[Mention]:
        """Where the text names issues of this project."""
        closed_at = None
        for match in _REFERENCE.finditer(text):
            start, named = match.start(), match["short"] or match["linked"]
            goes_on = closed_at and re.fullmatch(r" *,? *(?:and +)?", text[closed_at:start][:20])
            closes = cls.closing_word.search(text, max(0, start - 30), start) or goes_on
            closed_at = match.end() if closes and cls.closes_lists else None
            if named is None or named.lower() == (project or "").lower():
                yield Mention(
                    f"#{int(match['number'])}", "closing-word" if closes else "reference", *match.span()
                )

    @classmethod
    def closed_by(cls, description: str, *projects: str | None) -> list[str]:
        """The issues that a pull request closes. A project that was renamed goes by both names."""
        text = _COMMENT_OR_CODE.sub("\n", description)
        found = (one for project in set(projects) for one in cls.references(text, project))
        return sorted({one.key for one in found if one.how == "closing-word"})

    @classmethod
    def mentions(cls, issues: Sequence[Issue]) -> Mentions:
        project = next(filter(None, (project_in(issue.url) for issue in issues)), None)
        keys, closing = {issue.key for issue in issues}, defaultdict(list)
        for issue in issues:
            for pull in issue.pull_requests:
                closing[pull].append(issue.key)

        def find(message: str) -> Iterator[Mention]:
            pulls = cls.merged_pulls(message, project)
            for one in cls.references(message, project):
                # A number that is not in the list is most often a pull request's.
                if one.key in keys or (one.how == "closing-word" and int(one.key[1:]) not in pulls):
                    yield one
            for pull in pulls:
                yield from (Mention(key, "pull-request", 0, 0) for key in closing.get(pull, ()))

        return find

    @staticmethod
    @lru_cache(maxsize=4096)
    def means_bug(kind: str) -> bool:
        """The word stands with a category, a rank or a picture: `kind/bug`, `00 - Bug`, `Bug: crash`."""
        label = re.sub(r"(?<![\w:]):\w+:", " ", kind.lower())
        return not _DOUBT.search(label) and any(
            words & _BUG and all(map(_CATEGORY.fullmatch, words - _BUG))
            for words in (set(re.findall("[a-z0-9]+", part)) for part in re.split(r"[:/(]| - ", label))
        )

    def trace(self, bugs: list[Issue], messages: Sequence[str]) -> list[Issue]:
        """A rebased pull request leaves its number in no message, so the server is asked for its commits."""
        project = next(filter(None, (project_in(bug.url) for bug in bugs)), self.address.project)
        merged = {pull for message in messages for pull in self.merged_pulls(message, project)}
        unseen = sorted({pull for bug in bugs for pull in bug.pull_requests} - merged)
        if not self.address.authorization and len(unseen) > self.most_anonymous_look_ups:
            self.notes.append(
                f"No commit names {len(unseen):,} of the pull requests that fixed bugs. Set {self.token}, "
                "so that their commits can be looked up."
            )
            return bugs
        commits: dict[int, list[str]] = {pull: [] for pull in unseen}
        for pull in track(unseen, "Looking up pull requests"):
            try:
                for mark in self.commits_of(pull):
                    commits[pull].append(mark)
            except (Refused, *WRONG_SHAPE):
                continue
        if lost := [str(pull) for pull in unseen if not commits[pull]]:
            self.notes.append(
                f"{self.title} did not give the commits of the pull requests {some_of(lost)}, "
                "so the bugs that they fixed may have no link."
            )
        return [
            replace(
                bug,
                commits=tuple(
                    sorted(
                        {
                            *bug.commits,
                            *(mark for pull in bug.pull_requests for mark in commits.get(pull, ())),
                        }
                    )
                ),
            )
            for bug in bugs
        ]


def marks_of(id: str, authored: str | None, message: str | None) -> Iterator[str]:
    yield id
    if (date := iso_date(authored)) and message:
        yield commit_mark(int(date.timestamp()), message)


def project_in(url: str | None) -> str | None:
    """OWNER/NAME, or a longer path on GitLab, from the address of an issue or a pull request."""
    return match[1] if (match := _PROJECT_IN_URL.match(url or "")) else None


def resolution_of(state: str, reason: Any = None) -> str:
    """A closed issue counts as completed, unless a reason says otherwise."""
    return str(reason or "completed").lower().replace("reopened", "completed") if state == "closed" else ""
