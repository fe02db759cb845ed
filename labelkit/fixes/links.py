"""Link commits to the bugs that they fix, and say why a commit that names one is no fix."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from labelkit.fixes.claims import Claim, Place, claims
from labelkit.fixes.fix import Fix
from labelkit.fixes.messages import reverted_commits, reverted_text
from labelkit.fixes.spellings import DAY, learned_mentions
from labelkit.history import Commit, CommitGraph
from labelkit.trackers import Issue, Mention, mention_finder
from labelkit.trackers.issue import commit_mark

# A branch that is named after an issue is not its fix: neither a merge into it, nor each commit made on it.
_MERGE_TARGET = re.compile(r"\AMerge .*( into \S+)")
_SVN_PATH = re.compile(r"^git-svn-id: .*", re.MULTILINE)

_HALF_A_YEAR, _TWO_YEARS = 183 * DAY, 730 * DAY
_LINKS_TO_DOUBT_THE_CLOCK = 10
_ISSUES_IN_AN_IMPORT = 25
_LESS_SURE = 0.8
_LOOSE = (Place.PROSE, Place.ALSO_REFERENCE)
_TITLES = (Place.CLOSED, Place.ALSO_CLOSED, Place.SUBJECT)


class LeftOut(NamedTuple):
    fix: Fix
    reason: str


class IssueLinker:
    def __init__(self, issues: Sequence[Issue], graph: CommitGraph) -> None:
        self._issues, self._graph = {issue.key: issue for issue in issues}, graph
        self._find = mention_finder(issues)
        self._closed_by = defaultdict(list)
        for issue in issues:
            for mark in issue.commits:
                self._closed_by[mark].append(issue.key)

    @cached_property
    def mentions(self) -> dict[str, list[Mention]]:
        """By commit, in the order of history. The issues need not be in the list."""
        learned = learned_mentions(list(self._issues.values()), self._graph.values())
        found = {id: self._mentions(commit, learned.get(id, ())) for id, commit in self._graph.items()}
        return {id: mentions for id, mentions in found.items() if mentions}

    def _mentions(self, commit: Commit, learned: Sequence[Mention]) -> list[Mention]:
        text = _SVN_PATH.sub(lambda line: " " * len(line[0]), commit.message)
        found = list(self._find(text))
        if len(commit.parents) > 1 and (target := _MERGE_TARGET.match(text)):
            own = {one.key for one in found if target.start(1) <= one.start < target.end(1)}
            found = [one for one in found if one.key not in own or one.start >= target.end() or not one.end]
            text = text.replace(target[1], " " * len(target[1]), 1)
            learned = [one for one in learned if one.start >= target.end() or not own]
        # On a project with two trackers, `#12` is not also the Jira issue of that number.
        taken = {one.end for one in found}
        found += [one for one in learned if one.end not in taken and text[one.start] != " "]
        if self._closed_by:
            for mark in (commit.id, commit_mark(commit.authored, commit.message)):
                found += [Mention(key, "pull-request", 0, 0) for key in self._closed_by.get(mark, ())]
        return found

    @cached_property
    def _claims(self) -> dict[str, dict[str, Claim]]:
        made: dict[str, dict[str, Claim]] = {}
        claimed: set[str] = set()
        for id, mentions in self.mentions.items():
            commit = self._graph[id]
            own = claims(commit.message, mentions, _undone_by(commit, mentions, made))
            if len(commit.parents) > 1 and len(own) > 1:
                # A merge that lists the log of many fixes is not itself the fix of each.
                own |= {key: own[key]._replace(place=Place.LIST) for key in own.keys() & claimed}
            made[id] = own
            claimed.update(key for key, claim in own.items() if _is_firm(claim))
        return made

    @property
    def names_an_issue(self) -> bool:
        return any(one.key in self._issues for mentions in self.mentions.values() for one in mentions)

    def link(self) -> tuple[list[Fix], list[LeftOut]]:
        """The links to fixed bugs in the order of history, and those that were left out."""
        named = [
            (
                self.fix(key, self._graph[id], claim.how)._replace(confidence=claim.place.confidence),
                claim.place,
            )
            for id, own in self._claims.items()
            for key, claim in own.items()
            if key in self._issues and self._issues[key].is_fixed_bug
        ]
        clock = _Clock(self._issues, [fix for fix, _ in named if fix.confidence])
        firm = {
            fix.bug
            for fix, place in named
            if fix.confidence > Place.PROSE.confidence and not clock.fault(fix)
        }
        timely = {fix.bug for fix, _ in named if fix.confidence and not clock.is_late(fix)}
        links, left_out = [], []
        for fix, place in named:
            if not fix.confidence:
                left_out.append(LeftOut(fix, f"{fix.issue} {place.words}"))
            elif fault := clock.fault(fix):
                left_out.append(LeftOut(fix, fault))
            elif fix.how == "reference" and place not in _TITLES and not clock.is_at_resolution(fix):
                # On GitHub and GitLab, a fix mostly has a closing word or a pull request.
                left_out.append(
                    LeftOut(fix, f"{fix.issue} is only referred to, and was closed at another time")
                )
            elif place in _LOOSE and fix.bug in firm and not clock.is_at_resolution(fix):
                left_out.append(LeftOut(fix, f"{fix.issue} {Place.PASSING.words}, and has a fix of its own"))
            else:
                is_bare = fix.how == "reference" and place is not Place.CLOSED
                doubts = is_bare + (clock.is_late(fix) and fix.bug in timely)
                how = "merge" if len(fix.commit.parents) > 1 else fix.how
                links.append(fix._replace(how=how, confidence=round(fix.confidence * _LESS_SURE**doubts, 2)))
        return links, left_out

    def fix(self, key: str, commit: Commit, how: str) -> Fix:
        issue = self._issues[key]
        created = self._issues.get(issue.bug, issue).created or issue.created
        reported, resolved = (int(date.timestamp()) if date else None for date in (created, issue.resolved))
        return Fix(commit, key, issue.bug, how, reported, resolved, issue.affected)

    def with_causes(self, links: list[Fix]) -> list[Fix]:
        """Each fix with those of its ancestors that its issue names as the cause, by id or by their issue."""
        causes = {
            link.issue: {
                cause
                for key in (link.issue, link.bug)
                if key in self._issues
                for cause in self._issues[key].caused_by
            }
            - {link.issue, link.bug}
            for link in links
        }
        blaming = list(dict.fromkeys(link.commit.id for link in links if causes[link.issue]))
        if not blaming:
            return links
        behind, bits = self._graph.containment(blaming), {id: 1 << index for index, id in enumerate(blaming)}
        by_start, by_issue = defaultdict(list), defaultdict(list)
        for id in self._graph:
            by_start[id[:7]].append(id)
        for id, own in self._claims.items():
            for key in (key for key, claim in own.items() if claim.place.confidence):
                by_issue[key].append(id)

        def commits(cause: str, fix: str) -> Iterator[str]:
            by_id = [id for id in by_start.get(cause[:7], ()) if id.startswith(cause)]
            found = by_id if len(by_id) == 1 else by_issue.get(cause, ())
            earlier = [id for id in found if id != fix and behind[id] & bits[fix]]
            yield from [id for id in earlier if len(self._graph[id].parents) < 2] or earlier

        return [
            link._replace(
                named_causes=tuple(
                    sorted({id for cause in causes[link.issue] for id in commits(cause, link.commit.id)})
                )
            )
            if causes[link.issue]
            else link
            for link in links
        ]


def _is_firm(claim: Claim) -> bool:
    return claim.place in _TITLES or (claim.place is Place.REFERENCE and claim.how != "reference")


def _undone_by(commit: Commit, mentions: Sequence[Mention], made: dict[str, dict[str, Claim]]) -> set[str]:
    """The issues whose change this commit takes back. It may still be the fix of another."""
    earlier = [one for target in reverted_commits(commit.message) for one in made.get(target, {}).items()]
    undone = {key for key, claim in earlier if claim.place.confidence}
    if text := reverted_text(commit.message):
        start = commit.message.find(text)
        quotes_a_pull = re.search(r'\(#\d+\)"', text)
        undone |= {
            one.key
            for one in mentions
            if start <= one.start < start + len(text) or (quotes_a_pull and one.how == "pull-request")
        }
    return undone - {key for key, claim in earlier if claim.place is Place.REVERTED}


class _Clock:
    """Compares the dates of commits and issues, as far as they can be trusted."""

    def __init__(self, issues: dict[str, Issue], links: Sequence[Fix]) -> None:
        self._issues = issues
        # Issues that were moved over from another tracker bear the date of the move.
        self._per_hour = Counter(
            issue.created.timestamp() // 3600 for issue in issues.values() if issue.created
        )
        self._trusts_reports = 2 * sum(self._early_by(link) > _HALF_A_YEAR for link in links) <= len(links)
        self._trusts_commits = len(links) < _LINKS_TO_DOUBT_THE_CLOCK or (
            2 * sum(self._late_by(link) > _TWO_YEARS for link in links) <= len(links)
        )

    def fault(self, fix: Fix) -> str | None:
        """Why the dates rule the link out, if they do."""
        if self._trusts_reports and (early := self._early_by(fix)) > _HALF_A_YEAR:
            return f"it was made {early // DAY:,.0f} days before {fix.issue} was reported"
        if self._trusts_commits and (late := self._late_by(fix)) > _TWO_YEARS:
            return f"it was made {late // DAY:,.0f} days after {fix.issue} was resolved"
        return None

    def is_late(self, fix: Fix) -> bool:
        return self._trusts_commits and self._late_by(fix) > _HALF_A_YEAR

    def is_at_resolution(self, fix: Fix) -> bool:
        """True also if nothing tells."""
        return fix.resolved is None or abs(fix.commit.committed - fix.resolved) <= 2 * DAY

    def _early_by(self, fix: Fix) -> float:
        if fix.reported is None or self._per_hour[fix.reported // 3600] >= _ISSUES_IN_AN_IMPORT:
            return 0
        return fix.reported - fix.commit.committed

    def _late_by(self, fix: Fix) -> float:
        issue = self._issues[fix.issue]
        # A bug was resolved by its last change at the latest. A backport keeps its author's date.
        closed = issue.resolved or (issue.updated if issue.is_fixed else None)
        return min(fix.commit.authored, fix.commit.committed) - closed.timestamp() if closed else 0
