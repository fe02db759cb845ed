"""Training cases for `ranked`: commits whose authors wrote which earlier commit had brought the bug in.

The named commit is the answer to learn from. The model is shown nothing of the message from there on.
"""

import re
from collections.abc import Collection

from labelkit.fixes import Fix
from labelkit.history import Repository
from labelkit.history.changes import SuffixDiffer
from labelkit.history.commits import read_commits
from labelkit.source import SOURCE_SUFFIXES
from labelkit.szz.named import named_causes, plain_subject

MOST_PER_REPOSITORY = 4000
_MOST_FILES = 10
_NOT_A_FIX = re.compile(r"\brevert", re.IGNORECASE)


def fixes_of(repository: Repository, ids: Collection[str]) -> list[Fix]:
    commits = {commit.id: commit for commit in read_commits(repository.git, ids, "--no-walk")}
    return [Fix.of(commits[id]) for id in ids]


def training_fixes(repository: Repository, scored: Collection[str]) -> dict[Fix, tuple[str, ...]]:
    """The causes by fix. The sample is taken in order of id, which is as good as random.

    No `scored` fix is among them, nor a copy of one on another branch or in a fork.
    """
    graph = repository.graph(filter(None, repository.resolve(["HEAD"])))
    present = set(filter(None, repository.resolve(list(scored)))) if scored else set()
    taken = {plain_subject(fix.commit) for fix in fixes_of(repository, present)} if present else set()
    fixes = [
        Fix.of(commit)
        for _, commit in sorted(graph.items())
        if len(commit.parents) == 1
        and plain_subject(commit) not in taken
        and not _NOT_A_FIX.search(commit.message)
    ]
    causes = named_causes(repository, fixes, graph)
    differ = SuffixDiffer(repository.git, SOURCE_SUFFIXES, "-z")
    changes = differ.changes([fix.commit.with_first_parent for fix in causes])
    small = (fix for fix, files in zip(causes, changes, strict=True) if 0 < len(files) <= _MOST_FILES)
    return {fix: causes[fix] for fix, _ in zip(small, range(MOST_PER_REPOSITORY), strict=False)}
