import json
import shutil

import pytest

import labelkit
from labelkit.corpus import run as corpus_run
from labelkit.datasets import read_dataset
from labelkit.runtime.processes import Failure
from tests.support.shop import contents, shop_jira

SHOP, MILL = "shop,issues.csv,,,", "mill,,,1.0 1.1,"


@pytest.fixture
def mined(monkeypatch):
    """The projects that were mined, in this process to save time. Ctrl-C comes at `mined.stop_at`."""

    class Names(list):
        stop_at = ()

    names = Names()

    def in_this_process(function, orders, **where):
        for index, order in enumerate(orders):
            if order.options["project"] in names.stop_at:
                raise KeyboardInterrupt
            names.append(order.options["project"])
            try:
                yield index, function(order)
            except labelkit.InputError as error:
                yield index, Failure.of(error)

    monkeypatch.setattr(corpus_run, "isolated_map", in_this_process)
    return names


def projects_in(folder):
    return {name: [r.name for r in own.releases] for name, own in read_dataset(folder).projects().items()}


def test_each_project_gets_what_mine_writes_and_failures_stop_nothing(study, cli, tmp_path):
    corpus = study(SHOP, "absent,,,,", "shop,,,9.9,late", f"file://{study.mill},,,1.0 1.1,")
    done = cli("mine", "--corpus", corpus, "--include-tests", "-j2", "-o", "out", "--quiet")

    assert done.exit_code == 1
    assert "Failed: absent: There is no folder absent." in done.stderr
    assert "Failed: late: late has no tag for release 9.9." in done.stderr
    assert projects_in(tmp_path / "out") == {"mill": ["1.0", "1.1"], "shop": ["1.0", "1.1", "2.0"]}
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert [project["status"] for project in summary["projects"]] == ["mined", "failed", "failed", "mined"]
    assert not any(str(tmp_path).encode() in text for text in contents(tmp_path / "out").values())
    cli("mine", study.shop, "--issues", study.issues, "--include-tests", "-o", "alone")
    alone, among = contents(tmp_path / "alone"), contents(tmp_path / "out/shop")
    assert all(among[name] == alone[name] for name in alone if not name.startswith("."))


def test_the_result_is_a_data_set_even_with_no_output(study, mined):
    result = labelkit.mine_corpus(study(SHOP, MILL))
    assert result.output is None and result.failed == {}
    assert result.data.groupby("project").bug.sum().to_dict() == {"mill": 3, "shop": 3}
    assert set(labelkit.clean(result).data.project) == {"mill", "shop"}


def test_the_same_command_does_only_what_is_missing(study, mined, cli, tmp_path):
    corpus = study(SHOP, MILL, "later,,,,")
    mined.stop_at = ["mill"]
    assert cli("mine", "--corpus", corpus).exit_code == 130
    out = tmp_path / "labelkit-out/projects-mine"
    assert json.loads((out / "summary.json").read_text())["counts"]["pending"] > 0
    mined.stop_at = []
    assert cli("mine", "--corpus", corpus).exit_code == 1
    shutil.copytree(study.mill, corpus.parent / "later")
    assert cli("mine", "--corpus", corpus).exit_code == 0
    assert mined == ["shop", "mill", "later"]

    cli("mine", "--corpus", corpus, "-o", "at-once")
    assert contents(out) == contents(tmp_path / "at-once")
    shutil.rmtree(study.mill)
    assert labelkit.mine_corpus(corpus, output=out).kept == ["shop", "mill", "later"]


def test_a_project_is_mined_again_if_its_inputs_changed_or_its_files_are_damaged(study, mined, tmp_path):
    corpus, out = study(SHOP, MILL), tmp_path / "out"
    labelkit.mine_corpus(corpus, output=out)
    changes = [
        lambda: study.shop.commit("Go on", tag="v3.0"),
        lambda: study.issues.write_text(study.issues.read_text() + "SHOP-4,Bug,Open,,2020-02-01 09:00\n"),
        lambda: (out / "shop/data/shop-1.0.csv").write_text(""),
        lambda: (out / "shop/.labelkit-source").write_text("{"),
    ]
    for change in changes:
        change()
        assert labelkit.mine_corpus(corpus, output=out).kept == ["mill"]
        assert projects_in(out)["shop"] == ["1.0", "1.1", "2.0", "3.0"]


def test_a_project_of_another_row_is_never_read_and_never_lost(study, mined, tmp_path):
    out = tmp_path / "out"
    labelkit.mine_corpus(study(SHOP, MILL), output=out)
    (out / "mill/notes.txt").write_text("mine")
    first = contents(out)

    for rows in ([SHOP, "mill,,,9.9,"], [SHOP]):
        result = labelkit.mine_corpus(study(*rows), output=out)
        assert list(projects_in(out)) == ["shop"] and ".earlier" in result.warnings[0]
    assert labelkit.mine_corpus(study(SHOP, MILL), output=out).kept == ["shop", "mill"]
    assert contents(out) == first

    labelkit.mine_corpus(study(SHOP, "mill,,,2.0,"), output=out)
    assert projects_in(out)["mill"] == ["2.0"] and (out / "mill/notes.txt").exists()
    labelkit.mine_corpus(study("mill,,,2.0,"), output=out, overwrite=True)
    assert not any("shop" in name for name in contents(out))


def test_other_options_need_overwrite_and_are_never_mixed(study, mined, cli, tmp_path):
    command = ["mine", "--corpus", study(SHOP, MILL), "-o", "out"]
    cli(*command)
    first = contents(tmp_path / "out")
    refused = cli(*command, "--labeller", "szz")
    assert refused.exit_code == 2 and 'labeller was "content" and is now "szz"' in refused.stderr
    assert contents(tmp_path / "out") == first

    mined.stop_at = ["mill"]
    cli(*command, "--labeller", "szz", "--overwrite")
    assert list(projects_in(tmp_path / "out")) == ["shop"]
    mined.stop_at = []
    assert cli(*command, "--labeller", "szz", "--overwrite").exit_code == 0
    assert mined == ["shop", "mill"] * 2
    cli(*command[:-1], "fresh", "--labeller", "szz")
    assert contents(tmp_path / "out") == contents(tmp_path / "fresh")


def test_overwrite_brings_urls_up_to_date_and_a_failure_keeps_the_earlier_result(study, mined, tmp_path):
    corpus, out = study(f"file://{study.shop},,,,", f"file://{study.mill},,,,"), tmp_path / "out"
    labelkit.mine_corpus(corpus, output=out)
    study.shop.commit("Go on", tag="v3.0")
    shutil.rmtree(study.mill)
    assert labelkit.mine_corpus(corpus, output=out).kept == ["shop", "mill"]
    result = labelkit.mine_corpus(corpus, output=out, overwrite=True)
    assert [releases[-1] for releases in projects_in(out).values()] == ["2.0", "3.0"]
    assert "earlier result stays" in result.failed["mill"]


def test_a_token_goes_to_its_own_jira_only(study, mined, monkeypatch, tmp_path):
    monkeypatch.setenv("JIRA_TOKEN", "s3cret")
    with shop_jira() as ours, shop_jira() as theirs:
        corpus = study(f"shop,jira {ours.url},SHOP,,", f"mill,{theirs.url},SHOP,,")
        assert "Set JIRA_URL" in labelkit.mine_corpus(corpus).failed["mill"]
        monkeypatch.setenv("JIRA_URL", ours.url)
        assert labelkit.mine_corpus(corpus, output=tmp_path / "out").summary["counts"]["issues"] == 6
    assert {request.headers["Authorization"] for request in ours.requests} == {"Bearer s3cret"}
    assert {request.headers["Authorization"] for request in theirs.requests} == {None}
    assert not any(b"s3cret" in text for text in contents(tmp_path / "out").values())


def test_causes_name_inputs_as_the_row_does(study, mined):
    study.issues.write_text("nothing,useful\n1,2\n")
    failed = labelkit.mine_corpus(study(SHOP, "shop/src,,,,", "mill,absent.csv,,,")).failed
    assert failed["shop"].startswith("issues.csv has no header")
    assert failed["src"].startswith("shop/src is not a git repository")
    assert failed["mill"].startswith("There is no issues file absent.csv")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["."], "REPO is about one project"),
        (["--jira-project", "SHOP"], "--jira-project is about one project"),
        (["--until", "soon"], "--until"),
        (["--jobs", "0"], "--jobs"),
        (["-o", "study"], "is not empty"),
        (["-o", "study", "--overwrite"], "holds shop, which labelkit did not write"),
        (["-o", "study/shop/.git/out"], "inputs are never written to"),
    ],
)
def test_mistakes_stop_the_run_before_any_work(arguments, cause, study, mined, cli, tmp_path):
    corpus = study(SHOP)
    before = contents(tmp_path)
    done = cli("mine", "--corpus", corpus, *arguments)
    assert done.exit_code == 2 and cause in done.stderr
    assert contents(tmp_path) == before
