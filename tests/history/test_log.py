"""The quick ways of reading history, against the plain ones."""

import random
from pathlib import Path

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


def test_a_history_may_cover_files_by_their_whole_names(repo):
    repo.commit(
        "Start", {"a/Cart.java": "class Cart {}\n", "Tax.java": "class Tax {}\n", "Étage.C": "int x;\n"}
    )
    repo.commit("Move", {"a/Cart.java": None, "b/Cart.java": "class Cart {}\n"})
    with Repository(repo) as repository:
        touches = History(repository, Timeline([]), ["Cart.java", "Étage.C"], jobs=1).files.touches
    assert [(change.old_path, change.path) for _, change in touches] == [
        (None, "a/Cart.java"),
        (None, "Étage.C"),
        ("a/Cart.java", "b/Cart.java"),
    ]


@settings(max_examples=15)
@given(seed=st.integers(0, 2**32))
def test_trees_listed_by_their_differences_are_those_listed_whole(tmp_path_factory, seed):
    repo, chance = RepoBuilder(tmp_path_factory.mktemp("random") / "history"), random.Random(seed)
    build_history(chance, repo)
    with Repository(repo) as repository:
        commits = chance.choices(list(repository.graph()), k=8)
        assert list(repository.files_of_each(commits, bool)) == list(map(repository.files, commits))


def test_a_listed_file_may_become_a_folder_or_a_link(repo):
    first = repo.commit("Start", {"a": "1\n", "b": "2\n", "notes.txt": "3\n"})
    repo.commit("Make room", {"a": None, "b": None})
    (Path(repo) / "b").symlink_to("notes.txt")
    repo.git("add", "b")
    last = repo.commit("Rearrange", {"a/c": "1\n", "notes.txt": "4\n"})
    with Repository(repo) as repository:
        trees = repository.files_of_each([first, last, first], lambda path: "." not in path)
        assert list(map(set, trees)) == [{"a", "b"}, {"a/c"}, {"a", "b"}]
