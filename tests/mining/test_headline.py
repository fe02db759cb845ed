"""What `mine` says of the bugs behind its labels, and of the files that it could not measure."""

import pytest

import labelkit
from tests.support import predict_project
from tests.support.cart import CART, FAULTY, FIXED, TAX, TAX_CODE


def mined(repo, folder, bugs, resolved="2020-01-03"):
    repo.commit("Start", {CART: FAULTY}, tag="v1.0")
    repo.commit("SHOP-1 Stay in bounds", {CART: FIXED})
    repo.commit("Add tax", {TAX: TAX_CODE})
    repo.commit("SHOP-2 Raise the rate", {TAX: TAX_CODE.replace("20", "21")})
    repo.commit("Plan", {"README": "A shop"})
    dates = ["2020-01-03", "2020-01-05", *[resolved] * (bugs - 2)]
    rows = [f"SHOP-{number},Bug,Fixed,{date},{date}" for number, date in enumerate(dates, 1)]
    (folder / "issues.csv").write_text("\n".join(["Key,Type,Resolution,Created,Resolved", *rows]))
    return labelkit.mine(repo, issues=folder / "issues.csv", jobs=1)


def test_the_headline_counts_fixed_linked_and_labelled_bugs(repo, tmp_path):
    result = mined(repo, tmp_path, bugs=3)
    assert "Fixed bugs: 3. Linked to a commit: 2 (67%). Behind a label: 1." in result.headline
    assert [result.summary["counts"][f"{key}_bugs"] for key in ("fixed", "linked", "labelled")] == [3, 2, 1]
    assert not any("Only" in note for note in result.warnings)


@pytest.mark.parametrize(
    ("resolved", "cause"),
    [("2020-01-04", "name no issue"), ("2015-01-01", "first commit"), ("2020-02-01", "last commit")],
)
def test_a_low_share_of_links_is_said_with_its_cause(repo, tmp_path, resolved, cause):
    [note] = [note for note in mined(repo, tmp_path, 10, resolved).warnings if note.startswith("Only")]
    assert "Only 2 of the 10 fixed bugs (20%)" in note
    assert cause in note


def test_rows_of_misparsed_files_are_counted_and_every_command_takes_them(repo, cli, tmp_path):
    broken = {f"shop/broken_{n}.py": f"def f{n}(:\n    if ) x {n}\n  class (\n" for n in range(3)}
    repo.commit(
        "Sketch", broken | {f"shop/more_{n}.py": predict_project.plain(f"m{n}", n + 1) for n in range(70)}
    )
    predict_project.start(repo)
    predict_project.fix(repo, 0)
    repo.branch("maintenance", "v1.0")
    repo.commit("Release", tag="v1.0.1")
    repo.checkout("main")
    for number in range(1, 6):
        predict_project.fix(repo, number)
    for name in ("shop", "mill"):
        done = cli("mine", repo, "--labeller", "szz", "--keep-young", "--project", name, "-o", f"out/{name}")
        assert "could not wholly read: 3 " in done.stderr
    data = labelkit.clean(tmp_path / "out/shop").data
    assert set(data[data["WMC"].isna()]["module"]) == set(broken)

    options = {"keep_young": True, "jobs": 1}
    for train in (None, tmp_path / "out/shop"):
        ranked = labelkit.predict(repo, train=train, level="file", **options)
        assert ranked.ranking.set_index("module").loc[list(broken), "probability"].notna().all()
        assert any("could not wholly read: 3 " in note for note in ranked.warnings)
    assert set(broken) <= set(labelkit.noise(tmp_path / "out/shop", **options).flags["module"])
    assert labelkit.evaluate(tmp_path / "out/shop", methods="nb,lr", **options).counts.rows == 206
    assert labelkit.benchmark(tmp_path / "out", methods="triage,easc", **options).counts.missing_values > 0
