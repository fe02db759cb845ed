"""The histories and files that trip SZZ tools up."""

import os

import psutil
import pytest

import labelkit
from labelkit.fixes import Fix
from labelkit.history import Repository
from labelkit.szz.engine import Szz
from labelkit.szz.variants import VARIANTS
from tests.support.repos import RepoBuilder

CODE = "".join(f"int value{number} = {number};\n" for number in range(20))
BUGGY, FIXED = CODE.replace("= 5;", "= -5;"), CODE.replace("= 5;", "= +5;")


@pytest.fixture
def all_name(blamed):
    return lambda fix: {commit for variant in VARIANTS for commit in blamed(fix, variant) or [None]}


def lose(repo, revision):
    id = repo.git("rev-parse", revision)
    (repo.path / ".git/objects" / id[:2] / id[2:]).unlink()


def test_a_root_commit_can_introduce_a_bug_but_not_fix_one(repo, all_name):
    root = repo.commit("Start", {"a.c": BUGGY})
    fix = repo.commit("Fix", {"a.c": FIXED})

    assert all_name(fix) == {root}
    assert all_name(root) == {None}


def test_a_merge_as_the_fix_is_its_branchs_own_change(repo, all_name):
    repo.commit("Start", {"a.c": CODE, "b.c": "int b;\n"})
    bug = repo.commit("Bug", {"a.c": BUGGY})
    repo.branch("fix")
    repo.commit("Try", {"a.c": CODE.replace("= 5;", "= 0;")})
    repo.commit("Fix", {"a.c": FIXED})
    repo.checkout("main")
    repo.commit("Meanwhile", {"b.c": "long b;\n"})

    assert all_name(repo.merge("fix")) == {bug}


def test_a_bug_is_found_behind_an_octopus_merge(repo, all_name):
    repo.commit("Start", {"a.c": CODE})
    repo.branch("first")
    repo.commit("First", {"a.c": "int first;\n" + CODE})
    repo.branch("second", "main")
    bug = repo.commit("Bug", {"a.c": BUGGY})
    repo.checkout("main")
    repo.commit("Last", {"a.c": CODE + "int last;\n"})
    repo.merge("first", "second")
    fix = repo.commit("Fix", {"a.c": f"int first;\n{FIXED}int last;\n"})

    assert all_name(fix) == {bug}


def test_renames_with_edits_and_mode_changes_are_followed(repo, all_name):
    repo.commit("Start", {"a.c": CODE})
    bug = repo.commit("Bug", {"a.c": BUGGY})
    repo.commit("Move", {"a.c": None, "lib/b.c": BUGGY + "int more;\n"})
    (repo.path / "lib/b.c").chmod(0o755)
    repo.commit("Mode")
    fix = repo.commit("Fix and move", {"lib/b.c": None, "src/c.c": FIXED + "int more;\n"})

    assert all_name(fix) == {bug}
    assert Szz(Repository(repo)).find_introducers([Fix.of(Repository(repo).graph()[fix])], "ma")[
        0
    ].by_file == {"lib/b.c": [bug]}


@pytest.mark.parametrize("name", [os.fsdecode(b"caf\xe9.c"), 'a "b"\n\t*.c', ":(top)-a.c"])
def test_odd_names_and_bytes_crlf_and_no_final_newline(repo, all_name, name):
    start = b'// \xe9\xff\r\nint a;\rint b;\x0c\r\nchar *s = "\xe9%b";'
    repo.commit("Start", {name: start % b"1"})
    bug = repo.commit("Bug", {name: start % b"2"})
    fix = repo.commit("Fix", {name: start % b"3" + b"\r\n"})

    assert all_name(fix) == {bug}


def test_binary_files_submodules_and_links_hold_no_lines(repo, blamed):
    inner = RepoBuilder(repo.path / "inner")
    inner.commit("One")
    (repo.path / "link").symlink_to("one")
    repo.commit("Start", {"a.c": CODE, "logo.png": b"\0one\n"})
    bug = repo.commit("Bug", {"a.c": BUGGY})
    inner.commit("Two")
    (repo.path / "link").unlink()
    (repo.path / "link").symlink_to("two")
    fix = repo.commit("Fix", {"a.c": FIXED, "logo.png": b"\0two\n"})

    result = labelkit.szz(repo, fix=fix, variant="b")

    assert result.fixes[0]["inducing_commit_hash"] == blamed(fix, "ranked") == [bug]
    assert [(file["path"], file["reason"]) for file in result.summary["skipped"]["files"]] == [
        ("logo.png", "binary file")
    ]


def test_a_file_that_was_binary_for_a_while_is_traced(repo, all_name):
    bug = repo.commit("Start", {"a.c": BUGGY})
    repo.commit("Stray byte", {"a.c": BUGGY + "\0\n"})
    repo.commit("Clean", {"a.c": BUGGY})

    assert all_name(repo.commit("Fix", {"a.c": FIXED})) == {bug}


def test_tests_and_other_text_count_only_when_nothing_else_changed(repo, blamed):
    others = repo.commit("Others", {"tests/test_a.py": "check(1)\n", "NEWS": "one\n"})
    bug = repo.commit("Bug", {"a.c": BUGGY})
    fix = repo.commit("Fix", {"a.c": FIXED, "tests/test_a.py": "check(2)\n", "NEWS": "two\n"})

    assert blamed(fix, "b") == [bug, others]
    assert blamed(fix, "ma") == [bug]
    skipped = labelkit.szz(repo, fix=fix).summary["skipped"]["files"]
    assert {file["path"] for file in skipped} == {"NEWS", "tests/test_a.py"}
    assert blamed(repo.commit("Fix the test", {"tests/test_a.py": "check(3)\n"}), "ma") == [fix]


def test_commits_of_two_thousand_files(repo, blamed):
    files = {f"{number}.c": f"int a{number} = 1;\nint b{number} = 1;\nint c;\n" for number in range(2000)}
    bug = repo.commit("Import", files)
    moved = {f"src/new-{path}": text.replace("int c", "int  c") for path, text in files.items()}
    restyle = repo.commit("Move and restyle", dict.fromkeys(files) | moved)
    fix = repo.commit("Fix", {path: text.replace("int  c", "long c") for path, text in moved.items()})

    assert blamed(fix, "b") == [restyle]
    assert blamed(fix, "ranked") == [bug]


@pytest.mark.parametrize("lost", ["HEAD~2:a.c", "HEAD~3:a.c", "HEAD~1:a.c"])
def test_a_missing_blob_fails_only_the_fix_that_needs_it(repo, lost):
    repo.commit("Start", {"a.c": CODE, "b.c": "int b;\n"})
    bug = repo.commit("Bug", {"a.c": BUGGY, "b.c": "int b = 1;\n"})
    unlucky = repo.commit("Fix", {"a.c": FIXED})
    lucky = repo.commit("Fix", {"b.c": "int b = 2;\n"})
    lose(repo, lost)

    for variant in VARIANTS:
        result = labelkit.szz(repo, fix=[unlucky, lucky], variant=variant)

        assert [fix["inducing_commit_hash"] for fix in result.fixes] == [[], [bug]]
        assert "a.c cannot be traced" in result.fixes[0]["error"]
        assert result.summary["counts"]["errors"] == 1


def test_a_move_from_a_missing_blob_is_not_taken_for_the_origin(repo):
    repo.commit("Start", {"a.c": BUGGY})
    repo.commit("Move", {"a.c": None, "lib/a.c": BUGGY + "int more;\n"})
    repo.commit("Fix", {"lib/a.c": FIXED + "int more;\n"})
    lose(repo, "HEAD~2:a.c")

    assert "cannot be traced" in labelkit.szz(repo, fix="HEAD", variant="b").fixes[0]["error"]


def test_a_missing_tree_fails_only_the_fix_that_needs_it(repo):
    repo.commit("Start", {"lib/a.c": CODE})
    unlucky = repo.commit("Fix", {"lib/a.c": FIXED})
    repo.git("checkout", "-q", "--orphan", "other")
    bug = repo.commit("Bug", {"lib/a.c": BUGGY})
    lucky = repo.commit("Fix", {"lib/a.c": FIXED})
    lose(repo, f"{unlucky}~1:lib")

    first, second = labelkit.szz(repo, fix=[unlucky, lucky]).fixes

    assert "git fsck" in first["error"]
    assert second["inducing_commit_hash"] == [bug]


def test_a_recent_bug_does_not_read_the_whole_history(repo):
    root = repo.commit("Start", {"old/b.c": CODE})
    repo.commit("Add", {"a.c": CODE})
    for _ in range(70):
        repo.git("commit", "-q", "--allow-empty", "-m", "Later")
    bug = repo.commit("Bug", {"a.c": BUGGY})
    fix = repo.commit("Fix", {"a.c": FIXED})
    lose(repo, f"{root}^{{tree}}")

    assert labelkit.szz(repo, fix=fix, variant="ma").fixes[0]["inducing_commit_hash"] == [bug]


def test_sha256_repositories(tmp_path):
    repo = RepoBuilder(tmp_path / "new", "--object-format=sha256")
    bug = repo.commit("Start", {"a.c": BUGGY})
    repo.commit("Move", {"a.c": None, "b.c": BUGGY + "int more;\n"})
    fix = repo.commit("Fix", {"b.c": FIXED + "int more;\n"})

    assert labelkit.szz(repo, fix=fix).fixes[0]["inducing_commit_hash"] == [bug]


def test_no_git_process_outlives_the_call(repo, all_name):
    repo.commit("Start", {"a.c": BUGGY})
    before = set(psutil.Process().children())

    all_name(repo.commit("Fix", {"a.c": FIXED}))

    assert set(psutil.Process().children()) <= before
