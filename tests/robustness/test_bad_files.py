"""An exception, a crash or a hang in one file costs only that file."""

import os
import signal
import sys
import time

import pytest

import labelkit
from labelkit.runtime.cache import Cache
from labelkit.runtime.processes import OUT_OF_TIME, OWN_FAULT
from labelkit.source import analysis
from labelkit.source.analysis import Analyser
from labelkit.source.limits import LONGEST_COMPARED
from labelkit.szz import engine
from tests.support import calls
from tests.support.runs import Machine, ended, wait_until
from tests.support.shop import build_shop


def as_their_names(blobs):
    return ((blob, blob.encode()) for blob in blobs)


@pytest.mark.parametrize("jobs", [1, 2])
def test_each_kind_of_failure_costs_its_own_file(jobs, monkeypatch):
    monkeypatch.setattr(analysis, "_LEAST_SECONDS", 0.3)
    analyser = Analyser(as_their_names, Cache("shop"), jobs)
    wanted = [(f"{how}.py", how) for how in ("fine", "slip", "die", "spin", "well")]
    assert analyser.analyse(calls.analyse, wanted, "") == {wanted[0]: "done", wanted[4]: "done"}
    skipped = analyser.skipped_files
    assert skipped["slip.py"].startswith(OWN_FAULT) and "died" in skipped["die.py"]
    assert skipped["spin.py"] == OUT_OF_TIME


def test_ctrl_c_ends_a_loop_in_a_c_library(tmp_path):
    script = """
import signal, sys
from labelkit.runtime.cache import Cache
from labelkit.source import analysis
from tests.support import calls
signal.signal(signal.SIGINT, signal.default_int_handler)
analysis._LEAST_SECONDS = 600
analyser = analysis.Analyser(lambda _: iter([("", b"spin")]), Cache(None), 1)
try: analyser.analyse(calls.analyse, [("a", "b")], "")
except KeyboardInterrupt: sys.exit(130)
"""
    machine = Machine(tmp_path)
    run = machine.spawn([sys.executable, "-c", script])
    wait_until(lambda: machine.processes("_serve"))
    time.sleep(0.5)
    os.killpg(run.pid, signal.SIGINT)
    assert ended(run) == (130, "")
    assert machine.strays() == []


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("show.py", "for key, _ in pairs:\n    print(key)\n", "for key, value in pairs:\n    print(key)\n"),
        ("show.rs", "fn f() {\n    let (a, _) = g();\n}\n", "fn f() {\n    let (a, b) = g();\n}\n"),
        ("Show.scala", "object A {\n  val (a, _) = g()\n}\n", "object A {\n  val (a, b) = g()\n}\n"),
    ],
)
def test_a_placeholder_that_gets_a_name(path, before, after, repo):
    repo.commit("Start", {path: before}, tag="v1.0")
    repo.commit("Fix crash in show", {path: after}, tag="v1.1")
    result = labelkit.mine(repo)
    assert (result.dataset.row_count, result.summary["skipped"]["files"]) == (2, {})


@pytest.mark.parametrize("labeller", ["content", "szz"])
def test_a_row_whose_fix_cannot_be_read_is_not_written_as_clean(labeller, repo):
    repo.commit("Start", {"add.py": "total = a - b\n", "tax.py": "rate = 20\n"}, tag="v1.0")
    repo.commit("Fix the sum", {"add.py": "total = a + b\n"})
    blob = repo.git("rev-parse", "HEAD:add.py")
    repo.commit("Count too", {"add.py": "total = a + b\ncount = 1\n"}, tag="v1.1")
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    result = labelkit.mine(repo, labeller=labeller)
    rows = result.data[["release", "module"]].to_numpy().tolist()
    assert rows == [["1.0", "tax.py"], ["1.1", "add.py"], ["1.1", "tax.py"]]
    assert list(result.summary["skipped"]["undecided_rows"]["1.0"]) == ["add.py"]
    assert "could not be decided: 1." in result.warnings[0]


def test_a_fault_of_ours_costs_szz_only_the_fix_that_meets_it(tmp_path, monkeypatch):
    shop, describe = build_shop(tmp_path / "shop"), engine.describe

    def slipping(evidence):
        return 1 / 0 if "SHOP-1" in evidence.fix.commit.message else describe(evidence)

    monkeypatch.setattr(engine, "describe", slipping)
    failed, answered = labelkit.szz(shop, fix=["v2.0~2", "v2.0"]).fixes
    assert "ZeroDivisionError" in failed["error"]
    assert answered["inducing_commit_hash"] == [shop.git("rev-parse", "v1.1")]


def test_a_long_table_in_one_statement_is_compared_only_in_part(repo, monkeypatch):
    from rapidfuzz import fuzz

    lengths, ratio = [], fuzz.ratio

    def watched(*texts, **options):
        lengths.append(min(map(len, texts)))
        return ratio(*texts, **options)

    monkeypatch.setattr(fuzz, "ratio", watched)
    table = "exports.prices = {\n" + "".join(f"  item{n}: {n},\n" for n in range(1_500)) + "};\n"
    repo.commit("Start", {"prices.js": table}, tag="v1.0")
    repo.commit("Fix a wrong price", {"prices.js": table.replace("item7: 7,", "item7: 8,")}, tag="v1.1")
    assert labelkit.mine(repo, jobs=1, keep_young=True).data["bug"].tolist() == [1, 0]
    assert max(lengths) == LONGEST_COMPARED
