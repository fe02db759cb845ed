import csv
import json

import pytest

from tests.support.cart import CART, FAULTY, FIXED, TAX, TAX_CODE, data_set, issue_list


@pytest.fixture
def shop(repo):
    repo.commit("Start", {CART: FAULTY, TAX: TAX_CODE, "=sum.py": "print(1)"}, tag="v1.0")
    repo.commit("SHOP-1 Fix the bounds", {CART: FIXED})
    repo.commit("Undo", {CART: FAULTY}, tag="v1.1")
    return repo


def read(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_mine_writes_its_files_and_scan_reads_them(cli, shop, tmp_path):
    done = cli("mine", shop, "--issues", issue_list(tmp_path), "--labeller", "szz", "-o", "out", "--json")
    out, summary = tmp_path / "out", json.loads(done.stdout)
    assert summary == json.loads((out / "summary.json").read_text())
    assert (summary["format"], summary["counts"]["issues"]) == (2, 2)
    assert [
        (row["module"], row["bug"], row["isInconsistentLabel"]) for row in read(out / "data/shop-1.0.csv")
    ] == [
        ("./=sum.py", "0", "NO"),
        (CART, "1", "YES"),
        (TAX, "0", "NO"),
    ]
    assert [row["cause"] for row in read(out / "inconsistent.csv")] == ["rollback", "rollback"]
    cli("scan", shop, "--dataset", out, "-o", "again")
    for name in ("data/shop-1.0.csv", "code.csv", "inconsistent.csv"):
        assert (tmp_path / "again" / name).read_bytes() == (out / name).read_bytes()


def test_saved_issues_repeat_a_study(cli, shop, tmp_path):
    cli("mine", shop, "--issues", issue_list(tmp_path), "-o", "first")
    cli("mine", shop, "--issues", "first/issues.json", "-o", "second")
    for name in ("data/shop-1.0.csv", "young/shop-1.1.csv", "bugs.csv", "fixes.csv", "issues.json"):
        assert (tmp_path / "first" / name).read_bytes() == (tmp_path / "second" / name).read_bytes()


def test_scan_with_no_option_compares_the_labellers(cli, shop, tmp_path):
    done = cli("scan", shop)
    assert "0 by content, 2 by szz, 2 by time-window" in done.stdout
    assert "weaker evidence" in done.stderr
    out = tmp_path / "labelkit-out/shop-scan"
    labels = [list(row.values()) for row in read(out / "labels.csv") if row["module"] == CART]
    assert labels == [["1.0", CART, "1", "1", "1"], ["1.1", CART, "1", "0", "0"]]
    assert "rollback" in cli("explain", out, "cart").stdout


def test_explain_tells_the_story(cli, shop, tmp_path):
    cli(
        "scan",
        shop,
        "--dataset",
        data_set(tmp_path, {"1.0": {CART: 1, TAX: 0}, "1.1": {CART: 0, TAX: 0}}),
        "-o",
        "out",
    )
    story = json.loads(cli("explain", "out", "Cart.java", "--json").stdout)
    assert [(row["code"], row["label"]) for row in story["timeline"]] == [("A", 1), ("A", 0)]
    assert [(commit["role"], commit["subject"]) for commit in story["commits"]] == [
        ("fix", "SHOP-1 Fix the bounds"),
        ("evidence", "Undo"),
    ]
    assert "no inconsistent label" in cli("explain", "out", TAX).stdout
    assert CART in cli("explain", "out", "Kart.java").stderr


def test_the_gate(cli, shop, tmp_path):
    files = sorted(data_set(tmp_path, {"1.0": {CART: 1, TAX: 0}, "1.1": {CART: 0, TAX: 0}}).iterdir())
    assert cli("scan", shop, "--dataset", *files, "--fail-above", "49.9").exit_code == 1
    assert cli("scan", shop, "--dataset", *files, "--fail-above", "50%").exit_code == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("mine nowhere", "There is no folder"),
        ("mine data", "not a git repository"),
        ("mine shop --releases 1.0,7.0", "--release 7.0="),
        ("mine shop --release 2.0=nothing", "no tag, branch or commit"),
        ("mine shop --until 1999-01-01", "later --until"),
        ("mine shop --until 1/2/2020", "YYYY-MM-DD"),
        ("mine shop --issues other.csv", "another project"),
        ("scan shop --dataset absent.csv", "absent.csv"),
        ("scan shop --dataset shop-1.0.csv", "--label"),
        ("scan shop --dataset data", "No module of release 1.0"),
        ("scan shop --labelled-by szz", "only to a scan with --dataset"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(cli, shop, tmp_path, arguments, message):
    data_set(tmp_path, {"1.0": {"other/Project.java": 1}})
    issue_list(tmp_path, "STORE-1").rename(tmp_path / "other.csv")
    (tmp_path / "shop-1.0.csv").write_text(f"File,HeuBug,RealBug\n{CART},TRUE,FALSE\n")
    before = sorted(tmp_path.rglob("*"))
    done = cli(*arguments.split(), "-o", "out")
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr
    assert sorted(tmp_path.rglob("*")) == before


def test_no_tags(cli, repo):
    repo.commit("Start", {CART: FAULTY})
    done = cli("scan", repo)
    assert done.exit_code == 2
    assert "has no tags" in done.stderr
    assert cli("scan", repo, "--release", "1.0=HEAD").exit_code == 0


def test_scan_remembers_the_revisions_that_mine_was_given(cli, shop, tmp_path):
    cli("mine", shop, "--release", "1.1=HEAD~1", "--release", "2.0=HEAD", "-o", "mined")
    shop.commit("Move HEAD on", {CART: TAX_CODE})
    cli("scan", shop, "--dataset", "mined", "-o", "scanned")
    cli("scan", shop, "--dataset", "scanned", "-o", "again")
    assert len({(tmp_path / out / "code.csv").read_bytes() for out in ("mined", "scanned", "again")}) == 1


def test_odd_names_and_an_empty_release_survive_the_chain(cli, repo, tmp_path):
    names = ["OLD.C", "caf\udce9.c", "with space, comma.c", "back\\slash.c"]
    faulty, fixed = "int f(int n) { return n / 0; }", "int f(int n) { return n / 2; }"
    repo.commit("Start", {"README": "Shop"}, tag="v0.1")
    repo.commit("Add", dict.fromkeys(names, faulty), tag="v1.0")
    repo.commit("Fix a crash", dict.fromkeys(names, fixed), tag="v1.1")
    cli("mine", repo, "--project", "shop-2.0", "-o", "mined")
    assert [row["bug"] for row in read(tmp_path / "mined/data/shop-2.0-1.0.csv")] == ["1"] * 4
    summary = json.loads(cli("scan", repo, "--dataset", "mined", "--json").stdout)
    assert [(own["release"], own["rows"], own["unknown"]) for own in summary["releases"]] == [
        ("0.1", 0, 0),
        ("1.0", 4, 0),
        ("1.1", 4, 0),
    ]
