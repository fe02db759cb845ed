"""Repositories are only read, and nothing but their history decides a result."""

import json
import shutil

import git
import pydriller
import pytest

import labelkit
from tests.support.repos import RepoBuilder
from tests.support.shop import build_shop, contents

COMMANDS = [("mine",), ("scan",), ("szz", "--fix", "v2.0")]


def buggy(result):
    return {(row[0], row[1]) for row in result.bug_table.rows}


def snapshot(folder):
    times = {path: path.lstat().st_mtime_ns for path in [folder, *folder.rglob("*")]}
    return contents(folder), times


def clone(shop, name, *options):
    shop.git("clone", "-q", *options, f"file://{shop}", f"../{name}/shop")
    return shop.path.parent / name / "shop"


def odd_config(program):
    return f"""
[diff]
    noprefix = true
    external = {program}
    renames = false
    renameLimit = 1
    algorithm = patience
    context = 9
    interHunkContext = 9
    indentHeuristic = false
    orderFile = /nowhere
    ignoreSubmodules = all
[diff "odd"]
    textconv = {program}
    command = {program}
    binary = true
[filter "odd"]
    clean = {program}
    smudge = {program}
    process = {program}
[color]
    ui = always
[core]
    fsmonitor = {program}
    pager = {program}
    abbrev = 5
    bigFileThreshold = 1
    autocrlf = true
    ignoreCase = true
    hooksPath = {program.parent}/hooks
    attributesFile = {program.parent}/attributes
    alternateRefsCommand = {program}
[pager]
    show-ref = {program}
    config = {program}
[log]
    showSignature = true
    mailmap = true
[gpg]
    program = {program}
[i18n]
    logOutputEncoding = UTF-16
[mailmap]
    file = {program.parent}/mailmap
[blame]
    ignoreRevsFile = /nowhere
[clone]
    defaultRemoteName = upstream
[safe]
    bareRepository = explicit
"""


@pytest.fixture
def program(tmp_path):
    """Leaves `ran` beside itself if anything runs it."""
    path = tmp_path / "odd/program"
    (path.parent / "hooks").mkdir(parents=True)
    path.write_text(f"#!/bin/sh\ntouch {path.parent}/ran\n")
    path.chmod(0o755)
    for hook in ("reference-transaction", "post-checkout", "post-index-change", "pre-auto-gc"):
        shutil.copy(path, path.parent / "hooks" / hook)
    (path.parent / "attributes").write_text("* -diff\n*.java diff=odd filter=odd\n")
    (path.parent / "mailmap").write_text("Other <other@example.org> <author-a@example.org>\n")
    return path


def test_a_repository_is_left_as_it_was(shop, results):
    (shop.path / "src/Cart.java").write_text("unsaved work")
    (shop.path / "src/Tax.java").touch()
    before = snapshot(shop.path)
    assert b"1.1,src/Till.java" in results(shop)["mine", "bugs.csv"]
    results(f"file://{shop}")
    assert snapshot(shop.path) == before


def test_the_repositorys_config_and_attributes_change_nothing_and_run_nothing(shop, results, program):
    shop.commit("Treat sources as binary", {".gitattributes": "*.java -diff\n"})
    expected = results(shop)
    assert b"1.1,src/Till.java" in expected["mine", "bugs.csv"]
    with (shop.path / ".git/config").open("a") as config:
        config.write(odd_config(program))
    shutil.copy(program.parent / "attributes", shop.path / ".git/info/attributes")
    shutil.copy(program.parent / "attributes", shop.path / ".gitattributes")

    assert results(shop) == expected
    assert not (program.parent / "ran").exists()
    shop.git("status", check=False)
    assert (program.parent / "ran").exists()


def test_the_users_config_and_environment_change_nothing_and_run_nothing(
    shop, results, program, tmp_path, monkeypatch
):
    sources = [shop, clone(shop, "bare", "--bare"), f"file://{shop}"]
    expected = results(shop)
    (tmp_path / ".gitconfig").write_text(odd_config(program))
    variables = {
        "HOME": tmp_path,
        "GIT_CONFIG_GLOBAL": tmp_path / ".gitconfig",
        "GIT_CONFIG_COUNT": 1,
        "GIT_CONFIG_KEY_0": "diff.renameLimit",
        "GIT_CONFIG_VALUE_0": 1,
        "GIT_EXTERNAL_DIFF": program,
        "GIT_DIFF_OPTS": "--unified=7",
        "GIT_DIR": RepoBuilder(tmp_path / "other").path / ".git",
        "GIT_TRACE": 1,
        "LC_ALL": "tr_TR.UTF-8",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))
    for source in sources:
        assert results(source) == expected
    assert not (program.parent / "ran").exists()


@pytest.mark.parametrize("how", ["replace ref", "grafts file"])
def test_grafted_history_is_followed_as_git_blame_follows_it(how, repo):
    repo.commit("Start", {"add.py": "total = a + b\n"})
    bug = repo.commit("Rework add", {"add.py": "total = a - b\n"})
    repo.git("checkout", "-q", "--orphan", "fresh")
    imported = repo.commit("Import", tag="v1.0")
    fix = repo.commit("Fix the sum", {"add.py": "total = a + b\n"}, tag="v1.1")

    def seen():
        mined = labelkit.mine(repo)
        blamed = labelkit.szz(repo, fix=fix, variant="b").fixes[0]["inducing_commit_hash"]
        assert blamed == [repo.git("blame", "-p", "v1.0", "--", "add.py")[:40]]
        return blamed, list(mined.bugs["introduced_by"]), mined.data["commits"][0]

    assert seen() == ([imported], [imported], 1)
    if how == "replace ref":
        repo.git("replace", "--graft", imported, bug)
    else:
        (repo.path / ".git/info/grafts").write_text(f"{imported} {bug}\n")
    assert seen() == ([bug], [bug], 2)
    if how == "replace ref":
        repo.git("config", "core.useReplaceRefs", "false")
        assert seen() == ([imported], [imported], 1)


def test_the_mailmap_joins_an_authors_addresses(repo):
    repo.commit("Start", {"add.py": "total = a + b\n"}, author="old")
    repo.commit("Rework", {"add.py": "total = a - b\n"}, author="new", tag="v1.0")
    assert list(labelkit.mine(repo).data["authors"]) == [2]
    repo.commit("Map the addresses", {".mailmap": "<new@example.org> <old@example.org>\n"})
    assert list(labelkit.mine(repo).data["authors"]) == [1]


@pytest.mark.parametrize(("kept_lines", "commits"), [(0, 1), (3, 2)])
def test_files_of_one_name_are_a_move_only_if_they_share_code(kept_lines, commits, repo):
    old = [f"def pad{n}(text):\n    return text.ljust(width{n})\n" for n in range(9)]
    new = [f"class Retry{n}:\n    tries{n} = times * pause{n}\n" for n in range(9)]
    repo.commit("Start", {"legacy/utils.py": "".join(old)}, tag="v1.0")
    moved = {"legacy/utils.py": None, "net/utils.py": "".join(old[:kept_lines] + new[kept_lines:])}
    repo.commit("Rework", moved, tag="v1.1")
    assert list(labelkit.mine(repo).data["commits"]) == [1, commits]


def test_every_form_of_a_whole_repository_gives_the_same_files(shop, results, tmp_path):
    expected = results(shop)
    shop.git("worktree", "add", "-q", "--detach", "../linked")
    shop.git("clone", "-q", "--shared", ".", "../borrowing/shop")
    forms = [
        clone(shop, "bare", "--bare"),
        clone(shop, 'an "odd"\nplace é'),
        tmp_path / "linked",
        tmp_path / "borrowing/shop",
        git.Repo(shop.path),
        git.Repo(tmp_path / "bare/shop"),
        pydriller.Git(str(clone(shop, "for-pydriller"))),
    ]
    for form in forms:
        assert results(form) == expected, form


def test_a_folder_inside_a_repository_means_that_folder(repo):
    def both(sign):
        return {"till/add.py": f"total = a {sign} b\n", "cart/add.py": f"size = m {sign} n\n"}

    start = repo.commit("Start", both("-"), tag="v1.0")
    repo.commit("Fix the cart", {"cart/add.py": both("*")["cart/add.py"]})
    fix = repo.commit("Fix both", both("+"), tag="v1.1")
    folder = repo.path / "till"
    mined = labelkit.mine(folder, keep_young=True)
    assert mined.data[["module", "bug"]].to_numpy().tolist() == [["till/add.py", 1], ["till/add.py", 0]]
    assert list(mined.fixes["commit"]) == [fix]
    assert list(labelkit.predict(folder).ranking["module"]) == ["till/add.py"]
    assert labelkit.szz(folder, fix=fix, variant="b").fixes[0]["inducing_commit_hash"] == [start]
    (repo.path / "notes").mkdir()
    with pytest.raises(labelkit.InputError, match="Only the folder notes/ was looked at"):
        labelkit.mine(repo.path / "notes")


def test_sha_256(shop, results, tmp_path):
    long_ids = build_shop(tmp_path / "long/shop", "--object-format=sha256")
    found = results(long_ids)
    assert found["mine", "data/shop-1.1.csv"] == results(shop)["mine", "data/shop-1.1.csv"]
    assert json.loads(found["szz", "szz.json"])[0]["inducing_commit_hash"] == [
        long_ids.git("rev-parse", "v1.1")
    ]
    assert buggy(labelkit.mine(f"file://{long_ids}", jobs=1)) == buggy(labelkit.mine(shop, jobs=1))


def test_paths_and_refs_that_start_with_a_dash_stay_arguments(cli, tmp_path):
    shop = build_shop(tmp_path / "--output=x", folder="--output=y")
    shop.git("update-ref", "refs/tags/--output=z", "v2.0")
    shop.git("update-ref", "refs/heads/--all", "v1.1")
    before = snapshot(shop.path)
    release = ["--release", "1.1=--all", "--release", "2.0=--output=z"]

    assert cli("mine", *release, "-j1", "-o", "mined", "--", "--output=x").exit_code == 0
    assert "1.1,./--output=y/Till.java," in (tmp_path / "mined/bugs.csv").read_text()
    assert cli("scan", *release, "-j1", "-o", "scanned", "--", "--output=x").exit_code == 0
    assert cli("szz", "--fix=--output=z", "-j1", "-o", "traced", "--", "--output=x").exit_code == 0
    assert shop.git("rev-parse", "v1.1") in (tmp_path / "traced/szz.json").read_text()
    unknown = cli("szz", "--fix=--output=w", "--", "--output=x")
    assert unknown.exit_code == 2 and "--output=w" in unknown.stderr
    assert snapshot(shop.path) == before
    assert {path.name for path in tmp_path.iterdir()} == {"--output=x", "mined", "scanned", "traced"}


@pytest.mark.parametrize("command", COMMANDS)
def test_what_has_no_whole_history_gets_a_message(command, shop, cli, tmp_path):
    (tmp_path / "plain").mkdir()
    empty = RepoBuilder(tmp_path / "empty")
    causes = {
        clone(shop, "shallow", "--depth=1"): "git fetch --unshallow",
        empty: "has no commits",
        f"file://{empty}": f"file://{empty} has no commits",
        "plain": "is not a git repository",
        "absent": "There is no folder",
        f"file://{tmp_path}/absent": "could not be cloned",
    }
    for source, cause in causes.items():
        done = cli(command[0], source, *command[1:], "-o", "out")
        assert done.exit_code == 2 and cause in done.stderr, source
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("command", COMMANDS)
def test_a_blobless_clone_is_not_filled_in(command, shop, cli):
    shop.git("config", "uploadpack.allowFilter", "true")
    blobless = clone(shop, "blobless", "--bare", "--filter=blob:none")
    before = snapshot(blobless)
    done = cli(command[0], blobless, *command[1:], "-j1", "-o", "out")
    assert done.exit_code in (0, 2) and "partial" in done.stderr
    assert snapshot(blobless) == before


@pytest.mark.parametrize("command", COMMANDS)
def test_a_missing_blob_is_named_and_forgotten_once_it_is_back(command, shop, cli, tmp_path, monkeypatch):
    def run(output):
        assert cli(command[0], shop, *command[1:], "-j1", "-o", output).exit_code == 0
        return contents(tmp_path / output)

    expected = run("whole")
    monkeypatch.setenv("LABELKIT_CACHE", str(tmp_path / "cache"))
    blob = shop.git("rev-parse", "v1.1:src/Till.java")
    file = shop.path / ".git/objects" / blob[:2] / blob[2:]
    file.rename(tmp_path / "blob")
    assert "Till.java" in json.dumps(json.loads(run("without")["summary.json"])["skipped"])
    (tmp_path / "blob").rename(file)
    assert run("again") == expected


def test_a_release_with_too_many_files_is_refused(shop, monkeypatch):
    monkeypatch.setattr("labelkit.history.git.MAX_TREE_LISTING_BYTES", 100)
    with pytest.raises(labelkit.InputError, match="has too many files"):
        labelkit.mine(shop, jobs=1)
