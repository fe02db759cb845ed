"""Training cases for `ranked`: commits whose authors wrote which earlier commit had brought the bug in.

The id in the message is the answer to learn from. The model itself is never shown a fix's message.
"""

import re
from collections.abc import Collection

from labelkit.fixes import Fix
from labelkit.history import Repository
from labelkit.history.changes import Differ, suffix_patterns
from labelkit.history.commits import read_commits
from labelkit.source import SOURCE_SUFFIXES

MOST_PER_REPOSITORY = 50
_MOST_FILES = 10

_ID = r"\b(?=[0-9a-f]*[a-f])(?=[0-9a-f]*\d)[0-9a-f]{7,40}\b"
_BLAME = re.compile(
    rf"(?:introduced|caused by|broken (?:by|in|since)|broke in|regress\w+"
    rf"|(?:bug|error|mistake|typo) (?:in|from)|^fixes:)[^.]{{0,60}}?{_ID}"
    rf"|{_ID}[^.]{{0,20}}?\b(?:introduced|broke|caused)\b",
    re.IGNORECASE | re.MULTILINE,
)
_ABOUT_A_BUG = re.compile(r"\b(?:fix|bug|regress|brok|crash|error|solve)", re.IGNORECASE)
_NOT_A_FIX = re.compile(r"\brevert|cherry.pick|backport", re.IGNORECASE)


def fixes_of(repository: Repository, ids: Collection[str]) -> list[Fix]:
    commits = {commit.id: commit for commit in read_commits(repository.git, ids, "--no-walk")}
    return [Fix.of(commits[id]) for id in ids]


def confessed_fixes(repository: Repository, left_out: Collection[str]) -> dict[str, str]:
    """The introducing commit by fix. The sample is taken in order of id, which is as good as random."""
    graph = repository.graph(filter(None, repository.resolve(["HEAD"])))
    named = {}
    for commit in graph.values():
        text = commit.message
        if len(commit.parents) == 1 and _ABOUT_A_BUG.search(text) and not _NOT_A_FIX.search(text):
            ids = set(re.findall(_ID, text))
            if len(ids) == 1 and commit.id not in left_out and _BLAME.search(text):
                named[commit.id] = ids.pop()
    answers = {
        fix: answer
        for fix, answer in sorted(zip(named, repository.resolve(list(named.values())), strict=True))
        if answer and answer in graph and graph.generation[answer] < graph.generation[fix]
    }
    pairs = [(fix, graph[fix].parents[0]) for fix in answers]
    changes = Differ(repository.git, "-z", "--", *suffix_patterns(SOURCE_SUFFIXES)).changes(pairs)
    small = [fix for fix, files in zip(answers, changes, strict=True) if 0 < len(files) <= _MOST_FILES]
    return {fix: answers[fix] for fix in small[:MOST_PER_REPOSITORY]}
