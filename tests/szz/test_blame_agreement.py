"""Variant `b` is held to `git blame` on random histories."""

import random
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from labelkit.history import Repository
from labelkit.history.log import History, Timeline
from labelkit.szz.engine import Szz
from tests.support.random_history import build_history
from tests.support.repos import RepoBuilder


@given(seed=st.integers(0, 2**32))
def test_every_line_has_the_origin_that_git_blame_names(tmp_path_factory, seed):
    repo = RepoBuilder(tmp_path_factory.mktemp("random") / "history")
    trees = build_history(random.Random(seed), repo)
    repository = Repository(repo)
    branches = list(trees)[-2:]
    requests, expected = [], []
    for branch, commit in zip(branches, repository.resolve(branches), strict=True):
        for path in trees[branch]:
            blamed = re.findall(r"^([0-9a-f]{40}) (\d+)", repo.git("blame", "-p", commit, "--", path), re.M)
            requests.append((commit, path, range(len(blamed))))
            expected.append({line: (id, int(number) - 1) for line, (id, number) in enumerate(blamed)})

    traced = Szz(repository).trace_lines(requests, "b")

    assert [{line: (o.commit, o.line) for line, o in origins.items()} for origins in traced] == expected


@settings(max_examples=15)
@given(seed=st.integers(0, 2**32))
def test_an_answer_does_not_depend_on_the_rest_of_the_batch(tmp_path_factory, seed):
    repo = RepoBuilder(tmp_path_factory.mktemp("random") / "history")
    trees = build_history(random.Random(seed), repo)
    repository = Repository(repo)
    requests = [
        (commit, path, range(len(lines) - 1))
        for commit, tree in zip(repository.resolve(list(trees)), trees.values(), strict=True)
        for path, lines in tree.items()
    ]

    together = Szz(repository, History(repository, Timeline([]), [""])).trace_lines(requests, "ra")

    assert Szz(repository).trace_lines(requests[-1:], "ra") == together[-1:]
    assert [sorted(origins) for origins in together] == [list(lines) for _, _, lines in requests]
