"""`predict`'s default list, of functions, and its back-test."""

import csv

import numpy as np
import pytest

import labelkit
from labelkit.history import Repository
from labelkit.mining.options import Options
from labelkit.prediction.as_of import Moment
from labelkit.prediction.training import from_history, gather
from tests.support import predict_project as shop
from tests.support.repos import RepoBuilder

NAMES = [f"rule_{number}" for number in range(18)]


def rules(fixed):
    """One large file: a branching function for each name, and four plain ones after each."""
    parts = (
        shop.tangled(name, "<" if name in fixed else "<=")
        + "".join(shop.plain(f"{name}_{n}") for n in range(4))
        for name in NAMES
    )
    return {"shop/rules.py": "".join(parts)}


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """Six bugs are fixed after each of the first three releases."""
    repo, fixes = RepoBuilder(tmp_path_factory.mktemp("story") / "shop"), {}
    repo.commit("Start", rules(fixes) | {"shop/small.py": shop.plain("small"), "shop/data.py": "x = 1\n"})
    for number, name in enumerate(NAMES):
        if number % 6 == 0:
            repo.commit("Release", tag=f"v1.{number // 6}")
        fixes[name] = repo.commit(f"Fix the crash at the limit of {name}", rules([*fixes, name]))
    repo.commit("Add a rule", {"shop/new.py": shop.tangled("new")}, date="2020-03-01")
    return repo, fixes


def test_the_risky_part_of_a_large_file_fits_the_budget(story, cli, tmp_path):
    repo, fixes = story
    done = cli("predict", repo, "-o", "out", "-j", 1)
    rows = list(csv.DictReader((tmp_path / "out/ranking.csv").read_text().splitlines()))
    assert list(rows[0])[:5] == ["rank", "module", "function", "start", "end"]
    assert len(rows) == 5 * len(NAMES) + 2 and float(rows[-1]["cumulative_effort"]) == 1
    listed = [row for row in rows if float(row["cumulative_effort"]) <= 0.2]
    assert len({row["function"] for row in listed} & set(NAMES)) >= 15
    lines = rules(fixes)["shop/rules.py"].splitlines(keepends=True)
    for row in (row for row in listed if row["function"] in NAMES):
        assert "".join(lines[int(row["start"]) - 1 : int(row["end"])]) == shop.tangled(row["function"], "<")
        assert row["reasons"].startswith(f"fixed once, by {fixes[row['function']][:8]} on 2020-01-")
    assert "The likeliest files" in done.stdout and "shop/data.py" in done.stderr


def test_reasons_say_what_happened_to_a_function(repo):
    repo.commit("Start", {"shop.py": shop.plain("old") + shop.plain("redone") + shop.tangled("mended")})
    redone = shop.plain("other").replace("def other", "def redone")
    rest = shop.plain("old") + redone
    rewrite = repo.commit("Rework", {"shop.py": rest + shop.tangled("mended")}, date="2021-01-01")
    repo.commit("Fix a crash at the limit", {"shop.py": rest + shop.tangled("mended", "<")})
    last = repo.commit("Fix a crash in the check", {"shop.py": rest + shop.tangled("mended", ">")})
    new = repo.commit("Add tax", {"tax.py": shop.plain("tax")}, date="2021-01-31")
    result = labelkit.predict(repo, jobs=1)
    elsewhere = "2 bugs were fixed elsewhere in its file in the last two years"
    assert {one.function: one.why for one in result.ranked} == {
        "mended": f"fixed twice, last by {last[:8]} on 2021-01-03",
        "redone": f"largely rewritten 30 days ago, by {rewrite[:8]}; {elsewhere}",
        "old": elsewhere,
        "tax": f"written just now, by {new[:8]}",
    }
    assert result.ranking.probability.isna().all() and "other projects" in result.headline


def test_the_likeliest_file_is_shown_though_it_is_too_large_for_the_list(story):
    result = labelkit.predict(story[0], level="file", jobs=1)
    assert "shop/rules.py" not in [file.module for file in result.within_budget]
    assert result.summary["likeliest_files"][0]["module"] == "shop/rules.py"


def test_the_back_test_sets_the_list_beside_chance_and_size(story, tmp_path):
    result = labelkit.predict(story[0], backtest=True, output=tmp_path / "out", jobs=1)
    table = result.backtest
    assert table[["release", "bugs"]].values.tolist() == [["1.0", 18], ["1.1", 12], ["1.2", 6]]
    assert table["chance"].between(0.12, 0.28).all()
    assert (table["largest_first"] == 0).all() and (table["smallest_first"] == 1).all()
    assert f"such a list met {table['predict'].mean():.0%}" in result.headline
    assert (tmp_path / "out/backtest.csv").read_text().startswith("release,bugs,predict,chance")


def test_the_back_test_trains_on_what_predict_knew_at_that_release(story):
    def material(rev):
        options, repository = Options.of({}), Repository(story[0])
        with repository:
            moment, sources = Moment(repository, rev, options.scope), options.fix_sources(repository)
            return gather(moment, sources, None, "method", scope=options.scope, with_releases=True, jobs=1)

    then, record = material("v1.2"), material(None).record
    *earlier, release, _ = record.project.releases
    again = from_history(record, earlier, keep_young=False, known_at=release.date)
    assert [one.labels.sum() for one in again.releases] == [12, 6]
    for one, other in zip(again.releases, then.training.releases, strict=True):
        assert np.array_equal(one.labels, other.labels) and np.array_equal(one.features, other.features)
    assert np.array_equal(record.targets[release].modules.features, then.target.modules.features)


def test_a_back_test_with_no_old_release_says_what_it_needs(repo):
    shop.start(repo, tag=None)
    assert any("--every" in note for note in labelkit.predict(repo, backtest=True, jobs=1).warnings[-1:])


def test_a_training_set_decides_the_level(story):
    mined = labelkit.mine(story[0], level="method", jobs=1)
    assert labelkit.predict(story[0], train=mined, jobs=1).ranked[0].function in [*NAMES, "new"]
    with pytest.raises(labelkit.InputError, match="mine --level file"):
        labelkit.predict(story[0], train=mined, level="file")
