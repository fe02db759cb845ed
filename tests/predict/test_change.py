"""`predict --rev BASE..HEAD`: the risk of a change."""

import pytest
from markdown_it import MarkdownIt

import labelkit
from labelkit import InputError
from labelkit.mining.commits.features import FEATURES
from tests.support.repos import RepoBuilder

FIX = "Fix the discount `for` @everyone <img src=x> [see](http://example.org) #1"


def till(percent, extra=""):
    return (
        f"def total(prices):\n    amount = sum(prices)\n    amount = discount(amount, {percent})\n{extra}"
        "    return amount\n\n\ndef name():\n    return 'till'\n"
    )


def checks(count):
    return "".join(f"    if over(amount, {n}):\n        amount = cap(amount, {n})\n" for n in range(count))


def score(repo, rev="main..HEAD", **options):
    return labelkit.predict(repo, rev=rev, jobs=1, **options)


@pytest.fixture
def shop(repo):
    """On a branch of its own, after a bug and its fix."""
    repo.commit("Start", {"shop/stock.py": "stock = load()\n"})
    repo.commit("Add a till", {"shop/till.py": till(90)})
    repo.fix = repo.commit(FIX, {"shop/till.py": till(10)})
    repo.branch("work")
    return repo


def test_the_riskiest_hunk_comes_first_with_its_reasons(shop):
    files = {"shop/till.py": till(20, checks(3)).replace("'till'", "'cash'"), "shop/stock.py": "stock = 0\n"}
    shop.commit("Cap it", files, author="author-b")
    result = score(shop)
    first, *others = result.ranking.to_dict("records")
    assert [first[key] for key in ("module", "function", "start", "end")] == ["shop/till.py", "total", 3, 9]
    for reason in (
        "7 new lines of code with 3 conditions",
        f"changes lines that a bug fix wrote: {shop.fix[:10]}",
        "the file has had 1 bug",
        "its author is new to the file",
    ):
        assert reason in first["why"]
    assert [(row["function"], "a bug fix wrote" in row["why"]) for row in others] == [
        ("name", False),
        ("", False),
    ]
    assert "rests mostly on what is usual in other projects" in result.warnings[-1]
    mined = labelkit.mine(shop, level="commit", keep_young=True, fixes=_as_fix(shop), jobs=1)
    assert result.features == mined.data.iloc[-1][list(FEATURES)].to_dict()


def _as_fix(shop):
    shop.git("branch", "1.x")
    (file := shop.path.parent / "fixes.csv").write_text(f"commit\n{shop.fix}\n")
    return file


def test_commits_merges_and_later_history_change_nothing(shop):
    base = shop.fix
    shop.commit("Cap it", {"shop/till.py": till(10, checks(9))})
    shop.commit("Fix the crash in the cap", {"shop/till.py": till(10, checks(2))})
    several = score(shop)
    shop.branch("squashed", base)
    head = shop.commit("Cap it", {"shop/till.py": till(10, checks(2))})
    assert score(shop).probability == several.probability
    assert several.change["commits"] == 2
    shop.checkout("main")
    shop.commit("Fix the crash in the stock", {"shop/stock.py": "stock = load() or 0\n"})
    assert score(shop, "main...work").features["la"] == 4
    shop.checkout("work")
    shop.merge("main")
    assert score(shop, "main..").features["la"] == 4
    shop.checkout("main")
    shop.merge("work")
    again = score(shop, f"{base}..{head}")
    assert (again.probability, again.model) == (several.probability, several.model)


def test_a_history_of_bugs_raises_the_chance(tmp_path):
    chances = []
    for name, message in (("calm", "Tune part {}"), ("troubled", "Fix the crash in part {}")):
        repo = RepoBuilder(tmp_path / name)
        for n in range(12):
            repo.commit(f"Add part {n}", {f"part{n}.py": till(90 + n)})
            repo.commit(message.format(n), {f"part{n}.py": till(n)})
        repo.branch("work")
        repo.commit("Add a part", {"new.py": till(1)})
        result = score(repo)
        chances.append(result.probability)
    assert (result.model["buggy"], result.model["caveat"]) == (12, None)
    assert chances[1] > 3 * chances[0]


def test_the_gate_and_the_comment(shop, cli, tmp_path):
    odd = "shop/a`b\n# @team|<b>.py"
    shop.commit("Cap it", {"shop/till.py": till(20, checks(40)), odd: "x = f()\n"})
    arguments = "predict", shop, "--rev", "main..HEAD", "--jobs", 1, "--fail-above"
    assert cli(*arguments, 0.95).exit_code == 0
    failed = cli(*arguments, 0.05, "-o", "out")
    assert failed.exit_code == 1
    assert "above the limit of 5%" in failed.output
    assert (tmp_path / "out/report.html").exists()
    tokens = MarkdownIt().parse((tmp_path / "out/review.md").read_text())
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "code_inline", "strong_open", "strong_close"}
    spans = [child.content for child in inline if child.type == "code_inline"]
    assert {FIX, odd.replace("\n", " ") + ":1"} <= set(spans)
    assert not any("@" in child.content for child in inline if child.type == "text")


def test_a_change_without_product_code_passes(shop):
    shop.commit("Test it", {"tests/test_till.py": checks(50), "README.md": "A shop\n"})
    result = score(shop, fail_above=0)
    assert (result.probability, result.fails, len(result.ranking)) == (None, False, 0)
    assert result.summary["skipped"]["paths"] == {"tests/test_till.py": "test"}


def test_the_first_code_and_a_removal_are_scored(repo):
    repo.commit("Start", {"README.md": "A shop\n"})
    repo.branch("work")
    repo.commit("Add a till", {"till.py": till(1), "old.py": "x = 1\n"})
    added = score(repo)
    repo.commit("Trim", {"till.py": till(1).partition("\n\n")[0] + "\n", "old.py": None})
    removed = score(repo, "HEAD~1..HEAD")
    assert 0 < removed.probability < added.probability < 0.2
    assert removed.ranking[["module", "start"]].to_numpy().tolist() == [["till.py", 4]]


def test_refusals(shop, tmp_path):
    shop.commit("Cap it", {"shop/till.py": till(10, checks(1))})
    shop.git("clone", "-q", "--depth", "1", shop.path.as_uri(), tmp_path / "shallow")
    with pytest.raises(InputError, match="fetch-depth: 0"):
        score(tmp_path / "shallow", "origin/main..HEAD")
    shop.git("clone", "-q", shop.path, tmp_path / "clone")
    with pytest.raises(InputError, match="Write `origin/main`"):
        score(tmp_path / "clone")
    shop.git("checkout", "-q", "--orphan", "apart")
    shop.commit("Anew")
    for rev, options, message in [
        ("work..main", {}, "holds no commit"),
        ("main..apart", {}, "share no history"),
        ("main..nowhere", {}, "no tag, branch or commit `nowhere`"),
        ("main..work", {"fail_above": 40}, "from 0 to 1"),
        ("main..work", {"budget": 100}, "--budget has no meaning"),
        ("main..work", {"until": "2020-01-01"}, "--until has no meaning"),
        ("work", {"fail_above": 0.5}, "judges a change"),
    ]:
        with pytest.raises(InputError, match=message):
            score(shop, rev, **options)
