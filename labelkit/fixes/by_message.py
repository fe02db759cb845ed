"""Find the fixes of a project that has no tracker."""

import re
from collections.abc import Iterable
from heapq import heapify, heappop, heappush

from labelkit.fixes.changelog import changelogs_at, listed_kind, listed_kinds
from labelkit.fixes.fix import Fix
from labelkit.fixes.fix_model import judge
from labelkit.fixes.messages import ADVISORY, fix_evidence
from labelkit.history import Commit, CommitGraph
from labelkit.history.log import History

MOST_FILES = 50
_MAIN_LINE = r"(?:main|master|trunk|develop)"
_CATCHING_UP = re.compile(rf"Merge (?:remote[- ]\w* ?)?(?:branch )?'?(?:\S+/)?{_MAIN_LINE}'?(?:\s|$)", re.I)
_PULL_REQUEST = re.compile(r"Merge pull request|Auto merge of|Merge #\d|Rollup merge of")


def find_by_message(history: History) -> tuple[list[Fix], dict[str, str]]:
    """The fixes, and the reason for each commit that only seems to be one."""
    repository, graph, commits = history.repository, history.graph, list(history.graph.values())
    titled = [merge._replace(message=title) for merge in commits if (title := merge_title(merge))]
    branches = {merge.id: branch_of(merge, graph) for merge in titled}
    plain = [commit for commit in commits if len(commit.parents) == 1]
    kinds = listed_kinds(repository, changelogs_at(repository, history.tip).values())
    listed = {commit.id for commit in commits if kinds and listed_kind(commit, kinds) == "fix"}
    verdicts = judge(repository, plain, listed)
    # A merge speaks only for a branch whose own commits do not.
    silent = [merge for merge in titled if not any(verdicts[own.id].is_fix for own in branches[merge.id])]
    verdicts |= judge(repository, silent, listed)
    fixes, doubted = [], {}
    for commit in (commit for commit in commits if commit.id in verdicts):
        verdict = verdicts[commit.id]
        # The largest commits are sweeps of style or names, and a few would outweigh all the real fixes.
        if verdict.is_fix and verdict.source_files <= MOST_FILES:
            fixes.append(Fix.of(commit, verdict.how)._replace(confidence=verdict.confidence))
        elif verdict.is_fix or (verdict.confidence and fix_evidence(commit.message)):
            doubted[commit.id] = (
                f"it changes {verdict.source_files} source files, too many to take for a fix without an issue"
                if verdict.source_files > MOST_FILES
                else f"it speaks of a fix, but the confidence is only {int(verdict.confidence * 100) / 100}"
            )
    return fixes, doubted


def find_by_key_word(history: History, among: Iterable[Commit]) -> list[Fix]:
    """The commits that say they are fixes, which the makers of a data set are likely to have believed."""
    claimed = [
        Fix.of(commit, how)
        for commit in among
        if (how := fix_evidence(commit.message if len(commit.parents) == 1 else merge_title(commit)))
    ]
    sweeps = sweeps_among(history, (fix.commit.id for fix in claimed))
    return [fix for fix in claimed if fix.commit.id not in sweeps]


def sweeps_among(history: History, commits: Iterable[str]) -> set[str]:
    """Those that change too many files to have one fault."""
    return {commit for commit, changes in history.changes(commits).items() if len(changes) > MOST_FILES}


def merge_title(commit: Commit) -> str:
    """What a merge says of its branch. A branch's name is too weak to go by."""
    if len(commit.parents) < 2:
        return ""
    subject, _, body = commit.message.strip().partition("\n")
    if _CATCHING_UP.match(subject):
        return ""
    if ADVISORY.search(subject):
        return commit.message
    if _PULL_REQUEST.match(subject):
        return body.strip()
    return "" if subject.startswith("Merge") else commit.message


def branch_of(merge: Commit, graph: CommitGraph) -> list[Commit]:
    """The commits that a merge brings in, but for merges."""
    depth, merged = graph.generation, []
    # Deepest first, so that all of a commit's children come before it. Of two entries, False comes first.
    queue = [(-depth[parent], parent, index > 0) for index, parent in enumerate(merge.parents)]
    heapify(queue)
    last = None
    while any(is_new for *_, is_new in queue):
        _, id, is_new = heappop(queue)
        if id != last:
            last = id
            merged += [graph[id]] * (is_new and len(graph[id].parents) == 1)
            for parent in graph[id].parents:
                heappush(queue, (-depth[parent], parent, is_new))
    return merged
