import json

import pytest

import labelkit
from benchmarks.szz_training import fixes_of, training_fixes
from labelkit.history import Repository
from labelkit.szz.engine import Szz
from labelkit.szz.features import describe
from labelkit.szz.named import blamed_names, named_causes

ID = "1a2b3c4d"
SUBJECT = "Round the invoice total downwards"


@pytest.mark.parametrize(
    "message",
    [
        f'Guard\n\nFixes: {ID} ("Undo the bug from 9f9f9f9f. Twice")\nSigned-off-by: A',
        f"Guard\r\n\r\nfixes: commit {ID} (till: round)\r\n",
        f"Guard\n\nRegressed-by: {ID}",
        f'Revert "Round"\n\nThis reverts commit {ID}.',
        f"Fix a regression from {ID}",
        f"Guard\n\nThe crash on start was\nintroduced in commit `{ID}`.",
        f"Guard\n\nThis was introduced by {ID}.",
        f'Guard\n\nCommit {ID} ("Round") broke the till.',
        f"Guard\n\nBroken since https://example.org/acme/shop/commit/{ID}#diff-1",
        f"Fix typo in {ID}, see also 9f9f9f9f",
    ],
)
def test_a_cause_is_read(message):
    assert blamed_names(message) == [ID]


@pytest.mark.parametrize(
    "message",
    [
        f"Use the helper introduced in {ID}",
        f"Guard\n\nSee {ID} for the reason.",
        f"Guard\n\n(cherry picked from commit {ID})",
        f"Guard\n\nThe same was fixed in {ID}.",
        f"Guard\n\nThis is not caused by {ID}.",
        f"Guard\n\nThe bug was not introduced in {ID}.",
        f'Test "Fix a regression from {ID}"',
        "Guard\n\nFixes: #12\nFixes SHOP-12",
    ],
)
def test_a_mention_is_no_cause(message):
    assert blamed_names(message) == []


def causes(repo, *commits):
    repository = Repository(repo)
    found = named_causes(repository, fixes_of(repository, commits))
    return {fix.commit.id: named for fix, named in found.items()}


def test_a_cause_is_an_ancestor_or_its_copy(repo):
    start = repo.commit("Start", {"a.c": "int a;\n"})
    repo.branch("other")
    picked, noted, absent = (repo.commit(f"Add {name}", {f"{name}.c": "int b;\n"}) for name in "bcd")
    repo.checkout("main")
    repo.commit("Diverge", {"e.c": "int e;\n"})
    repo.git("cherry-pick", picked)
    copy = repo.git("rev-parse", "HEAD")
    backport = repo.commit(f"Backport\n\n(cherry picked from commit {noted})", {"c.c": "int c;\n"})
    fixes = [
        repo.commit(f"Guard\n\nFixes: {id[:10]}", {"a.c": f"int a = 0x{id};\n"})
        for id in (start, picked, noted, absent, "f" * 40)
    ]

    assert causes(repo, *fixes) == {fixes[0]: (start,), fixes[1]: (copy,), fixes[2]: (backport,)}


def test_a_pull_request_stands_for_its_only_commit(repo):
    only = repo.commit("Add a (#7)", {"a.c": "int a;\n"})
    for name in "bc":
        repo.commit(f"SHOP-8: add {name}", {f"{name}.c": "int b;\n"})
    clear = repo.commit("Fix a regression from #7", {"a.c": "long a;\n"})
    unclear = repo.commit("Fix a crash caused by SHOP-8", {"b.c": "long b;\n"})

    assert causes(repo, clear, unclear) == {clear: (only,)}


@pytest.fixture
def till(repo):
    """The commit that the code points to, the one that messages name, and a maker of the same fix."""
    repo.commit("Start", {"a.c": "int total = 1;\nint tax = 1;\n"})
    named = repo.commit(f"{SUBJECT} (#7)", {"a.c": "int total = 2;\nint tax = 1;\n"})
    blamed = repo.commit("Tax", {"a.c": "int total = 2;\nint tax = 0;\n"})

    def fix(message):
        repo.git("checkout", "-q", "--detach", blamed)
        return repo.commit(message, {"a.c": "int total = 2;\nint tax = 3;\n"}, date="2031-01-01")

    return blamed, named, fix


def test_only_ranked_takes_the_named_commit_and_only_when_it_may(repo, till):
    blamed, named, make_fix = till
    fix = make_fix(f"Mend\n\nFixes: {named[:12]}")

    def answer(fields=None, **options):
        (one,) = labelkit.szz(repo, fixes=[{"fix_commit_hash": fix, **(fields or {})}], **options).fixes
        return one["inducing_commit_hash"], one["how"]

    assert answer() == ([named], "named")
    assert answer(ignore_named=True) == answer({"bug_commit_hash": []}) == ([blamed], "ranked")
    assert answer(variant="r") == ([blamed], "r")


def test_the_issue_can_name_the_cause(repo, till):
    _, named, make_fix = till
    repository = Repository(repo)
    (fix,) = fixes_of(repository, [make_fix("Mend")])

    (found,) = Szz(repository).find_introducers([fix._replace(named_causes=(named,))], "ranked")

    assert (found.named, found.candidates, found.by_file) == (True, [(named, 1)], {"a.c": [named]})


def test_a_table_with_answers_ignores_names(repo, till, cli, tmp_path):
    blamed, named, make_fix = till
    fix = make_fix(f"Mend\n\nFixes: {named[:12]}")
    (tmp_path / "fixes.csv").write_text(f"fix_commit_hash,bug_commit_hash\n{fix},{named}\n")

    cli("szz", repo, "--fixes", "fixes.csv", "-o", "out")

    assert json.loads((tmp_path / "out/szz.json").read_text())[0]["inducing_commit_hash"] == [blamed]


def test_nothing_of_the_named_commit_reaches_a_feature(repo, till):
    _, named, make_fix = till
    endings = [
        f'Fixes: {named[:12]} ("{SUBJECT}")',
        f"Fixes: {named[:12]} (Round the invoice\n total downwards)",
        f"Fixes: {SUBJECT[:-6]}",
        f"{named[:8]} changed how the invoice is rounded",
        f"commit {named}\nAuthor: A\n\n    {SUBJECT}",
        f'"{SUBJECT[:-6]}" {named[:8]}',
        f"{SUBJECT} ({named[:8]})",
        f"{SUBJECT} (#7)",
        f"Reverts {SUBJECT[6:]}",
        "Since #7, which rounds the invoice",
    ]
    plain, telling = make_fix("Mend the tax"), make_fix("Mend the tax\n\nThe invoice was off.")
    fixes = [make_fix(f"Mend the tax\n\n{ending}") for ending in endings]
    repository = Repository(repo)

    evidence = Szz(repository).evidence(fixes_of(repository, [plain, telling, *fixes]))
    features = {one.fix.commit.id: describe(one) for one in evidence}

    assert features[telling][named] != features[plain][named]
    for ending, fix in zip(endings, fixes, strict=True):
        assert features[fix] == features[plain], ending


def test_no_scored_fix_nor_its_copy_is_trained_on(repo, till):
    _, named, make_fix = till
    scored = make_fix(f"Mend\n\nFixes: {named[:12]}")
    make_fix(f"Mend\n\nFixes: {named[:12]}\n(cherry picked from commit {scored})")
    other = repo.commit(f"Mend more\n\nFixes: {named[:12]}", {"a.c": "int total;\n"})

    found = training_fixes(Repository(repo), [scored])

    assert {fix.commit.id: named for fix, named in found.items()} == {other: (named,)}
