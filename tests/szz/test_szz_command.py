import json
import subprocess
import sys

import pytest
from pydriller import Git

import labelkit
from labelkit.szz import batch
from labelkit.szz.variants import VARIANTS
from tests.support.repos import RepoBuilder


def bug_and_fix(repo, message="Fix"):
    repo.commit("Start", {"a.c": "int a = 1;\nint b = 1;\n"})
    bug = repo.commit("Bug", {"a.c": "int a = 1;\nint b = 0;\n"})
    return bug, repo.commit(message, {"a.c": "int a = 1;\nint b = 2;\n"})


def test_fixes_named_on_the_command_line(repo, cli, tmp_path):
    bug, fix = bug_and_fix(repo)

    for words in ([repo, "--fix", "HEAD", fix[:8]], ["--fix", "HEAD", "--fix", fix, repo]):
        done = cli("szz", *words, "-o", "out", "--overwrite")

        assert done.exit_code == 0
        assert bug in done.stdout
        answers = json.loads((tmp_path / "out/szz.json").read_text())
        assert [(a["fix_commit_hash"], a["inducing_commit_hash"]) for a in answers] == [(fix, [bug])] * 2


def test_the_command_offers_every_variant(cli):
    assert "|".join(VARIANTS) in cli("szz", "--help").stdout


def test_a_batch_keeps_its_order_and_fields_and_goes_on_past_errors(cli, tmp_path):
    bug, fix = bug_and_fix(RepoBuilder(tmp_path / "clones/acme/shop"))
    good = {"repo_name": "acme/shop", "fix_commit_hash": fix, "language": ["c"], "id": 7}
    faults = {
        "has no acme/gone": {"repo_name": "acme/gone"},
        "OWNER/NAME": {"repo_name": "../clones/acme/shop"},
        "names no single commit": {"fix_commit_hash": "f" * 40},
        "not named": {"fix_commit_hash": None},
        "no date or could be several": {"earliest_issue_date": "01/02/2020"},
    }
    items = [*(good | fault for fault in faults.values()), good | {"error": "of an earlier run"}]
    (tmp_path / "fixes.json").write_text(json.dumps(items), encoding="utf-16")

    done = cli("szz", "--fixes", "fixes.json", "--repos", "clones", "--variant", "ma", "-o", "out", "--json")

    *failures, last = json.loads((tmp_path / "out/szz.json").read_text())
    assert last == good | {"inducing_commit_hash": [bug], "how": "ma", "named_in_message": []}
    for failure, reason in zip(failures, faults, strict=True):
        assert reason in failure["error"]
        assert failure["inducing_commit_hash"] == []
    assert json.loads(done.stdout)["counts"]["errors"] == len(faults)


def test_a_commit_that_the_message_mentions_is_reported_and_changes_nothing(repo):
    bug, plain = bug_and_fix(repo)
    start = repo.git("rev-parse", "HEAD~2")
    repo.git("commit", "--amend", "-q", "-m", f"Fix\n\n{start[:9]} (Start) has the reason, not deadbeef")

    before, after = labelkit.szz(repo, fix=[plain, "HEAD"]).fixes

    assert after["named_in_message"] == [start]
    assert after["inducing_commit_hash"] == [bug]
    assert after["confidence"] == before["confidence"]


def test_pydriller_commits_are_fixes(repo):
    bug, fix = bug_and_fix(repo)
    commit = Git(str(repo)).get_commit(fix)

    for result in (labelkit.szz(fix=commit), labelkit.szz(repo, fix=iter([commit]))):
        assert result.introducers.to_numpy().tolist() == [["shop", fix, bug]]


def test_workers_give_the_same_files(repo, monkeypatch):
    monkeypatch.setattr(batch, "_SHARED_BATCH_SIZES", range(2, 10))
    commits = [repo.commit("Change", {"a.c": f"int a = {number};\n"}) for number in range(5)]

    alone, together = (labelkit.szz(repo, fix=commits[::-1], jobs=jobs) for jobs in (1, 2))

    assert [fix["inducing_commit_hash"] for fix in together.fixes] == [[id] for id in commits[-2::-1]] + [[]]
    assert list(together.files()) == list(alone.files())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[{", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ('{"fix_commit_hash": "abc"}', "not an array"),
        ('["abc"]', "not an array"),
        ("[]", "holds no `fix_commit_hash`"),
        ('[{"repo_name": "a/b", "fix_commit_hash": "1"}, {"repo_name": "c/d"}]', "Give --repos"),
    ],
    ids=["cut off", "nested", "object", "texts", "empty", "several repositories"],
)
def test_a_bad_file_is_refused(cli, tmp_path, content, message):
    (tmp_path / "fixes.json").write_text(content)

    done = cli("szz", "--fixes", "fixes.json")

    assert done.exit_code == 2
    assert message in done.stderr


def test_bad_arguments_are_refused(repo, cli):
    bug_and_fix(repo)
    repo.git("clone", "-q", "--depth=1", f"file://{repo}", "../shallow")

    for words, message in [
        ([repo], "Name the fixes"),
        ([repo, "--fix", "nowhere"], "'nowhere' names no single commit"),
        (["--fix", "HEAD", "--repos", "."], "--repos goes with --fixes"),
        (["shallow", "--fix", "HEAD"], "git fetch --unshallow"),
    ]:
        done = cli("szz", *words)
        assert done.exit_code == 2
        assert message in done.stderr


def test_no_heavy_library_is_imported(repo):
    bug_and_fix(repo)
    script = f"import labelkit, sys; labelkit.szz({str(repo)!r}, fix='HEAD'); print(*sys.modules)"

    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)

    assert not {"pandas", "numpy", "sklearn", "pydriller"} & set(modules.stdout.split())
