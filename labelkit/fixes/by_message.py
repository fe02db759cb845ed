"""Find the fixes of a project that has no tracker."""

import re
from collections.abc import Iterable

from labelkit.fixes.fix import Fix
from labelkit.fixes.messages import fix_evidence
from labelkit.history import Commit, CommitGraph
from labelkit.history.log import History

_MOST_FILES_BY_MESSAGE = 50
_MAIN_LINE = r"(?:main|master|trunk|develop)"
_CATCHING_UP = re.compile(rf"Merge (?:remote[- ]\w* ?)?(?:branch )?'?(?:\S+/)?{_MAIN_LINE}'?(?:\s|$)", re.I)


def find_by_message(history: History, among: Iterable[Commit]) -> tuple[list[Fix], dict[str, str]]:
    """The fixes among these commits, and the reason for each that only seems to be one."""
    links = _link_by_message(history.graph, among)
    # The largest commits are sweeps of style or names, and a few would outweigh all the real fixes.
    sweeps = {
        commit: f"it changes {len(changes)} source files, too many to take for a fix on its message alone"
        for commit, changes in history.changes(link.commit.id for link in links).items()
        if len(changes) > _MOST_FILES_BY_MESSAGE
    }
    return [link for link in links if link.commit.id not in sweeps], sweeps


def _link_by_message(graph: CommitGraph, among: Iterable[Commit]) -> list[Fix]:
    """With no tracker, each commit that says it is a fix is one bug."""
    links = []
    for commit in among:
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
