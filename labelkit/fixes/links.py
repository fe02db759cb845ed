"""Link commits to the bugs that they fix."""

import re
from collections.abc import Sequence

from labelkit.fixes.fix import Fix
from labelkit.fixes.messages import reverted_commits, reverted_text, subject_of
from labelkit.history import Commit, CommitGraph
from labelkit.trackers import Issue, mention_finder

_MERGE_TARGET = re.compile(r"\A(Merge .*) into \S+")


class IssueLinker:
    def __init__(self, issues: Sequence[Issue]) -> None:
        self._issues = {issue.key: issue for issue in issues}
        self._mentions = mention_finder(issues)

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
                self.fix(key, commit, how) for key, how in claimed.items() if self._issues[key].is_fixed_bug
            ]
        return links, naming

    def _named(self, text: str) -> dict[str, str]:
        named: dict[str, str] = {}
        for key, how in self._mentions(text, subject_of(text)):
            if key in self._issues:
                named.setdefault(key, how)
        return named

    def _undone_by(
        self, commit: Commit, claims: dict[str, dict[str, str]], undone: dict[str, set[str]]
    ) -> set[str]:
        """The issues whose change this commit takes back. It may still be the fix of another."""
        targets = reverted_commits(commit.message)
        taken_back = {key for target in targets for key in claims.get(target, ())}
        made_again = {key for target in targets for key in undone.get(target, ())}
        return (taken_back | set(self._named(reverted_text(commit.message) or ""))) - made_again

    def fix(self, key: str, commit: Commit, how: str) -> Fix:
        issue = self._issues[key]
        created = self._issues.get(issue.bug, issue).created or issue.created
        reported, resolved = (int(date.timestamp()) if date else None for date in (created, issue.resolved))
        return Fix(commit, key, issue.bug, how, reported, resolved, issue.affected)
