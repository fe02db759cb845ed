"""Link commits to the bugs that they fix."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence

from labelkit.fixes.fix import Fix
from labelkit.fixes.messages import fix_evidence, reverted_commits, reverted_text, subject_of
from labelkit.history import Commit, CommitGraph
from labelkit.trackers import Issue, closed_issue_numbers

_BUGZILLA = re.compile(r"(?:\b(?:bug(?:zilla)?|bz)[\s#:-]*|show_bug\.cgi\?id=)(\d+)\b(?!\.\d)", re.I)
_PULL_REQUEST = re.compile(r"\(#(\d+)\)|^Merge pull request #(\d+)")
_MERGE_TARGET = re.compile(r"\A(Merge .*) into \S+")
_MAIN_LINE = r"(?:main|master|trunk|develop)"
_CATCHING_UP = re.compile(rf"Merge (?:remote[- ]\w* ?)?(?:branch )?'?(?:\S+/)?{_MAIN_LINE}'?(?:\s|$)", re.I)


class IssueLinker:
    def __init__(self, issues: Sequence[Issue], github_repository: str | None) -> None:
        self._issues = {issue.key: issue for issue in issues}
        self._github_repository = github_repository
        self._trackers = {issue.tracker for issue in issues}
        projects = sorted({issue.key.rpartition("-")[0] for issue in issues if issue.tracker == "jira"})
        names = "|".join(map(re.escape, projects)) or "(?!)"
        # `shiro-1.2` and `Shiro 2` are versions, so a blank needs capitals, a bracket or the first place.
        self._key = re.compile(
            rf"(?:(?<![A-Za-z\d])(?i:({names}))(?:[-_\u2010-\u2013]|- | - )"
            rf"|(?<![\w-])({names}) |(?:\A|\[)(?i:({names})) ?)(\d+)(?!\d|\.\d|\.?x\b)"
        )
        self._closed_by_pull_request = defaultdict(list)
        for issue in issues:
            for number in issue.pull_requests:
                self._closed_by_pull_request[number].append(issue.key)

    def link(self, graph: CommitGraph) -> tuple[list[Fix], int]:
        """The links to fixed bugs, and the number of commits that name any of the issues."""
        links: list[Fix] = []
        claims: dict[str, dict[str, str]] = {}
        undone: dict[str, set[str]] = {}
        already_linked: set[str] = set()
        naming = 0
        for commit in graph.values():
            is_merge = len(commit.parents) > 1
            named = self._named(_MERGE_TARGET.sub(r"\1", commit.message) if is_merge else commit.message)
            if not named:
                continue
            naming += 1
            undone[commit.id] = self._undone_by(commit, claims, undone)
            claimed = {key: how for key, how in named.items() if key not in undone[commit.id]}
            if is_merge:
                # A merge that lists the log of many fixes is not itself the fix of each.
                claimed = {key: "merge" for key in claimed if len(named) == 1 or key not in already_linked}
            claims[commit.id] = claimed
            already_linked.update(claimed)
            links += [
                self._link(key, commit, how) for key, how in claimed.items() if self._issues[key].is_fixed_bug
            ]
        return links, naming

    def _named(self, text: str) -> dict[str, str]:
        named: dict[str, str] = {}
        for key, how in self._mentions(text):
            if key in self._issues:
                named.setdefault(key, how)
        return named

    def _mentions(self, text: str) -> Iterator[tuple[str, str]]:
        if "jira" in self._trackers:
            for *project, number in self._key.findall(text):
                yield f"{''.join(project).upper()}-{number.lstrip('0')}", "key"
        if "bugzilla" in self._trackers:
            for number in _BUGZILLA.findall(text):
                yield f"bug-{number}", "key"
        if "github" in self._trackers:
            for closed in closed_issue_numbers(text, self._github_repository):
                yield f"#{closed}", "closing-word"
            for numbers in _PULL_REQUEST.findall(subject_of(text)):
                for key in self._closed_by_pull_request.get(int("".join(numbers)), ()):
                    yield key, "pull-request"

    def _undone_by(
        self, commit: Commit, claims: dict[str, dict[str, str]], undone: dict[str, set[str]]
    ) -> set[str]:
        """The issues whose change this commit takes back. It may still be the fix of another."""
        targets = reverted_commits(commit.message)
        taken_back = {key for target in targets for key in claims.get(target, ())}
        made_again = {key for target in targets for key in undone.get(target, ())}
        return (taken_back | set(self._named(reverted_text(commit.message) or ""))) - made_again

    def _link(self, key: str, commit: Commit, how: str) -> Fix:
        issue = self._issues[key]
        created = self._issues.get(issue.bug, issue).created or issue.created
        reported, resolved = (int(date.timestamp()) if date else None for date in (created, issue.resolved))
        return Fix(commit, key, issue.bug, how, reported, resolved, issue.affected)


def link_by_message(graph: CommitGraph, among: Container[str] | None = None) -> list[Fix]:
    """With no tracker, each commit that says it is a fix is one bug."""
    links = []
    for commit in (commit for commit in graph.values() if among is None or commit.id in among):
        message = commit.message
        if len(commit.parents) > 1:
            message = _merge_description(commit, graph)
        if how := fix_evidence(message):
            links.append(Fix.of(commit, how))
    return links


def _merge_description(merge: Commit, graph: CommitGraph) -> str:
    """What a merge says of its branch; nothing if the branch's own commits can speak for it."""
    subject, _, body = merge.message.strip().partition("\n")
    if _CATCHING_UP.match(subject):
        return ""
    commit = graph[merge.parents[1]]
    fork = graph.generation[merge.parents[0]]
    while not fix_evidence(commit.message):
        if len(commit.parents) != 1 or graph.generation[commit.parents[0]] <= fork:
            # Only a pull request has a title; a branch's name is too weak to go by.
            is_pull_request = subject.startswith("Merge pull request")
            return body if is_pull_request else "" if subject.startswith("Merge") else merge.message
        commit = graph[commit.parents[0]]
    return ""
