import csv
import json
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cpdp
import labelkit
from labelkit.mining.features import FEATURES
from labelkit.mining.meanings import MEANINGS
from labelkit.prediction.budget import Budget
from labelkit.prediction.ranking import reasons_of_files
from labelkit.prediction.record import Place, Target
from labelkit.prediction.training import Training
from tests.support import predict_project as shop
from tests.support.repos import RepoBuilder

by_file = partial(labelkit.predict, level="file")


@pytest.fixture(scope="module")
def grown(tmp_path_factory):
    repo = RepoBuilder(tmp_path_factory.mktemp("grown") / "shop")
    shop.grow(repo)
    return repo


def test_a_new_file_like_the_buggy_ones_is_likelier_than_a_new_file_like_the_clean_ones(grown):
    result = by_file(grown, jobs=1)

    files = {file.module: file for file in result.ranked}
    assert files["shop/new_b.py"].probability > 0.5 > files["shop/new_a.py"].probability
    assert result.ranked[0].module in {*shop.TANGLED, "shop/new_b.py"}
    assert "complexity of the worst function: 6 (top 22%)" in files["shop/new_b.py"].why
    assert result.summary["model"]["releases"] == [
        {"project": "shop", "release": "1.0", "rows": 30, "buggy": 6}
    ]
    assert "too young" in result.summary["skipped"]["releases"]["1.1"]


def test_probabilities_average_near_the_training_rate_and_not_one_half(grown):
    assert by_file(grown, jobs=1).ranking.probability.mean() == pytest.approx(0.2, abs=0.05)


def test_the_command_writes_the_ranking_and_shows_reasons_in_words(grown, cli, tmp_path):
    done = cli(
        "predict", grown, "--issues", shop.issue_file(tmp_path), "--level", "file", "-o", "out", "-j", 1
    )

    rows = list(csv.DictReader((tmp_path / "out/ranking.csv").read_text().splitlines()))
    assert list(rows[0]) == ["rank", "module", "probability", "loc", "cumulative_effort", "reasons"]
    assert [int(row["rank"]) for row in rows] == list(range(1, 33))
    assert float(rows[-1]["cumulative_effort"]) == 1
    assert MEANINGS[rows[0]["reasons"].split(";")[0]] in done.stdout
    assert {name for row in rows for name in row["reasons"].split(";")} <= {"", *FEATURES}
    assert json.loads((tmp_path / "out/summary.json").read_text())["counts"]["issues"] == 6
    assert "new_b.py" in (tmp_path / "out/report.html").read_text()


def test_the_files_are_the_same_whatever_the_jobs(grown, tmp_path):
    for jobs in (1, 2):
        by_file(grown, jobs=jobs, output=tmp_path / str(jobs))
    for name in ("ranking.csv", "summary.json", "report.html"):
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "2" / name).read_bytes()


def test_the_seed_only_breaks_ties(grown):
    first, second = (by_file(grown, seed=seed, jobs=1).ranking for seed in (0, 1))
    assert list(first.module) != list(second.module)
    assert list(first.probability) == list(second.probability)


@pytest.mark.parametrize(("budget", "files"), [(26, 2), ("25", 1), ("100%", 32), (10**6, 32), (3, 0)])
def test_a_file_that_crosses_the_budget_is_outside_it(grown, budget, files):
    result = by_file(grown, budget=budget, jobs=1)
    assert result.within_budget == result.ranked[:files]
    assert ("larger than the budget" in result.headline) == (files == 0)
    assert result.overview()[0].rows


@given(st.integers(1, 10**9), st.integers(1, 1000))
def test_budgets_are_read_as_people_type_them(lines, permille):
    for text in (lines, f" {lines} ", f"{lines:,}", f"{lines} Lines"):
        assert Budget.parse(text).lines(5) == lines
    for text in (f"{permille / 10}%", f"{permille / 10} %".replace(".", ",")):
        assert Budget.parse(text) == Budget(Fraction(permille, 10), is_percent=True)


@pytest.mark.parametrize("budget", ["0%", "101%", "0", "-5", "0.2", "2.000", "0,200", "nan%", "", "lots"])
def test_a_budget_that_is_unclear_is_refused(budget):
    with pytest.raises(labelkit.InputError, match="--budget"):
        labelkit.predict("nowhere", budget=budget)


def test_a_weight_that_only_offsets_another_is_not_given_as_a_reason():
    random = np.random.default_rng(0)
    loc = random.uniform(10, 500, 400)
    features = np.zeros((400, len(FEATURES)))
    complexity = loc + random.normal(0, 100, 400)
    features[:, [FEATURES.index("loc"), FEATURES.index("WMC")]] = np.c_[loc, complexity]
    # Buggy files are large, but among files of one complexity the smaller are the buggy ones.
    release = cpdp.Release(features, loc, 3 * complexity - 2 * loc > 500)
    assert cpdp.Triage().fit([release]).coefficients_[FEATURES.index("loc")] < 0

    training = Training([release], {name: name for name in FEATURES})
    reasons = reasons_of_files(training, Target([Place(f"{row}.py") for row in range(400)], release))

    assert {reason.feature for own in reasons for reason in own} == {"WMC"}


def test_every_feature_has_words():
    assert set(MEANINGS) >= set(FEATURES)


def no_tags(repo):
    shop.start(repo, tag=None)
    shop.fix(repo, 0)


def no_fixes(repo):
    shop.start(repo)
    repo.commit("Add a file", {"shop/more.py": shop.plain("more")})


def one_bug(repo):
    shop.start(repo)
    shop.fix(repo, 0)


def only_buggy_files(repo):
    repo.commit(
        "Start", {path: shop.tangled(f"tangled_{n}") for n, path in enumerate(shop.TANGLED)}, tag="1.0"
    )
    for number in range(6):
        shop.fix(repo, number)


@pytest.mark.parametrize(
    ("story", "why"),
    [
        (no_tags, "No earlier release"),
        (shop.start, "No earlier release"),
        (no_fixes, "No bug fix"),
        (one_bug, "1 buggy and 29 clean"),
        (only_buggy_files, "6 buggy and 0 clean"),
    ],
)
def test_with_nothing_to_train_on_the_ranking_is_unsupervised_and_says_so(repo, story, why):
    story(repo)
    result = by_file(repo, jobs=1)

    assert "unsupervised" in result.headline
    assert any(why in warning for warning in result.warnings)
    assert result.ranking.probability.isna().all()
    assert "probability" not in result.overview()[0].columns


def test_unsupervised_a_file_that_was_fixed_comes_first_and_an_empty_one_last(repo):
    shop.start(repo, tag=None)
    for number in range(5):
        repo.commit("Edit the header", {"shop/__init__.py": f"# Shop {number}\n"})
    fix = shop.fix(repo, 3)

    ranked = by_file(repo, jobs=1).ranked
    assert (ranked[0].module, ranked[-1].module) == (shop.TANGLED[3], "shop/__init__.py")
    assert f"fixed once, by {fix[:8]}" in ranked[0].why
    assert "lines ever added" in ranked[0].why


def test_one_file_is_enough_and_its_name_stays_text(repo):
    repo.commit("Start", {"=sum.py": "x = 1\n"})
    assert dict(labelkit.predict(repo, jobs=1).files())["ranking.csv"].endswith(b"\n1,./=sum.py,,1,1.0,\n")


def test_a_revision_without_code_is_refused(repo):
    shop.start(repo)
    repo.commit("Move away", dict.fromkeys(shop.TANGLED + shop.PLAIN))
    with pytest.raises(labelkit.InputError, match=r"no product code .* at HEAD"):
        by_file(repo, jobs=1)
