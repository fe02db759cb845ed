"""The quick ways of reading history, against the plain ones."""

import random

from hypothesis import given, settings
from hypothesis import strategies as st

from labelkit.history import CommitGraph, Repository
from labelkit.history.aliases import Aliases
from labelkit.history.log import History, Timeline
from tests.support.random_history import build_history
from tests.support.repos import RepoBuilder


@settings(max_examples=25)
@given(seed=st.integers(0, 2**32), jobs=st.sampled_from([1, 2]))
def test_narrowed_history_and_the_lazy_graph_agree_with_the_whole(tmp_path_factory, seed, jobs):
    repo = RepoBuilder(tmp_path_factory.mktemp("random") / "history")
    build_history(random.Random(seed), repo)
    repository = Repository(repo)
    with History(repository, Timeline([]), [""], jobs=jobs) as history:
        whole = history.files

        def touches_of(path, files):
            module_of = Aliases(files.moves).of
            return [touch for touch in files.touches if module_of(touch.change.path) == module_of(path)]

        for path in {touch.change.path for touch in whole.touches}:
            assert touches_of(path, history.files_named([path])) == touches_of(path, whole)
    lazy = CommitGraph(git=repository.git)
    lazy.include(repository.tips)
    assert {id: lazy[id] for id in history.graph} == history.graph
