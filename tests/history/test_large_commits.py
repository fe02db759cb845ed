import random
import subprocess
import sys

import pytest

import labelkit
from labelkit.history import Repository
from labelkit.history.changes import Differ, SuffixDiffer, listing_options
from labelkit.history.commits import MAX_MESSAGE_LENGTH
from labelkit.source import SOURCE_SUFFIXES
from tests.support.cart import CART, FAULTY, FIXED

NAMES = [
    "a.java",
    "B.JAVA",
    "c.py",
    "d.c++",
    "e.txt",
    "f.js/g",
    "f.js/h.rs",
    "i.py.orig",
    "java",
    ".go",
    "é.c",
]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("line_counts", [False, True])
def test_listing_by_suffix_is_as_with_all_of_the_patterns(repo, seed, line_counts):
    chance, present = random.Random(seed), set()
    for number in range(10):
        names = chance.sample(NAMES, 2)
        files = {name: None if name in present and number % 2 else f"{name}\n{number}\n" for name in names}
        present = {name for name in present | set(names) if files.get(name, True)}
        repo.commit(f"Change {number}", files)
    repo.commit("Add", {"old.go": "package a\n"})
    repo.commit("Move", {"old.go": None, "new.GO": "package a\n", "other.txt": "text"})
    repository, options = Repository(repo), listing_options(line_counts)
    pairs = [commit.with_first_parent for commit in repository.graph().values()]
    plain = Differ(repository.git, *options, "--", *(f":(icase)*{suffix}" for suffix in SOURCE_SUFFIXES))
    expected = list(plain.diffs(pairs))
    assert any(expected)
    assert list(SuffixDiffer(repository.git, SOURCE_SUFFIXES, *options).diffs(pairs)) == expected


def test_of_a_huge_message_the_start_and_the_end_are_read(repo):
    repo.commit("Start", {CART: FAULTY}, tag="v1.0")
    fix = repo.commit(f"Fix the bounds\n\n{'word ' * 24_000}\n\nFixes: #12", {CART: FIXED}, tag="v1.1")
    message = Repository(repo).graph()[fix].message
    assert len(message) == MAX_MESSAGE_LENGTH
    assert message.startswith("Fix the bounds\n")
    assert message.rstrip().endswith("\nFixes: #12")
    assert f"were read: {fix[:12]}" in str(labelkit.mine(repo, jobs=1).summary)


def test_a_commit_of_too_many_files_is_refused(repo, monkeypatch):
    monkeypatch.setattr("labelkit.history.changes.MAX_CHANGED_FILES", 3)
    repo.commit("Start", {CART: FAULTY, "a": "a", "b": "b"}, tag="v1.0")
    assert labelkit.mine(repo, jobs=1).summary["counts"]["releases"] == 1
    large = repo.commit("Add", dict.fromkeys("cdef", "text"))
    with pytest.raises(labelkit.InputError, match=f"{large[:12]} changes more than the limit of 3 files"):
        labelkit.mine(repo, jobs=1)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can limit another process's memory.")
def test_git_is_stopped_before_it_holds_a_commit_of_a_billion_files(repo, monkeypatch):
    monkeypatch.setattr("labelkit.history.git._DIFF_HEAP_BYTES", 32 << 20)
    repo.commit("Start", {CART: FAULTY})
    entry = f"100644 blob {repo.git('rev-parse', f'HEAD:{CART}')}"
    for _ in range(3):
        listing = "".join(f"{entry}\t{number}\n" for number in range(1000))
        tree = subprocess.check_output(["git", "mktree"], cwd=repo, input=listing, text=True).strip()
        entry = f"040000 tree {tree}"
    repo.git("update-ref", "HEAD", repo.git("commit-tree", tree, "-p", "HEAD", "-m", "Fix"))
    with pytest.raises(labelkit.InputError, match="far more than the limit of 500,000 files"):
        labelkit.szz(repo, fix="HEAD")
