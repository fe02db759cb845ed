"""A real scheduler and workers. They cannot see the folder `private`, where the system can hide one."""

import socket

import pytest

import labelkit
from labelkit import InputError
from labelkit.runtime import cluster
from labelkit.runtime.parallel import isolated_map, parallel_map
from tests.support import calls
from tests.support.runs import Cluster, wait_until, with_memory_disk
from tests.support.shop import ISSUES, build_shop, contents, grow, shop_jira


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    return tmp_path_factory.mktemp("private")


@pytest.fixture(scope="module")
def dask(tmp_path_factory, private):
    with Cluster(tmp_path_factory.mktemp("cluster"), JIRA_TOKEN="workers-s3cret", JIRA_URL="") as running:
        running.blind = with_memory_disk(private) or ()
        yield running
    assert running.strays() == []


@pytest.fixture(scope="module")
def address(dask):
    dask.add_worker(threads=2, under=dask.blind)
    return dask.address


def test_a_cluster_with_no_worker_is_a_message(dask, monkeypatch):
    if len(dask.started) > 1:
        pytest.skip("a worker has joined already")
    monkeypatch.setattr(cluster, "FIRST_WORKER_SECONDS", 0)
    with pytest.raises(InputError, match="has had no worker"):
        list(parallel_map(abs, [1], scheduler=dask.address))


def test_a_corpus_and_its_experiments_give_the_same_bytes(address, dask, private, tmp_path, monkeypatch):
    monkeypatch.setenv("JIRA_TOKEN", "clients-s3cret")
    grow(build_shop(private / "lender")).git("clone", "-q", "--shared", ".", "../shop")
    seen = grow(build_shop(tmp_path / "mill", folder="lib"))
    corpus, issues = private / "projects.csv", private / "issues.csv"
    issues.write_text(ISSUES)
    with shop_jira() as jira:
        corpus.write_text(f"repository,tracker,key\nshop,issues.csv,\n{seen},{jira.url},SHOP\nabsent,,\n")
        for name, where in {"here": {"jobs": 2}, "there": {"scheduler": address}}.items():
            jira.recover()
            mined = labelkit.mine_corpus(
                corpus, labeller="time-window", window="next", output=private / name / "mined", **where
            )
            assert list(mined.failed) == ["absent"]
            where = where if name == "there" else {"jobs": 1}
            methods = ["manual-down", "easc"]
            labelkit.benchmark(
                mined, methods=methods, keep_young=True, output=private / name / "benchmark", **where
            )
            labelkit.evaluate(
                mined,
                methods=methods,
                cross_project=True,
                keep_young=True,
                output=private / name / "evaluate",
                **where,
            )
    assert contents(private / "there") == contents(private / "here")
    assert {request.headers["Authorization"] for request in jira.requests} == {"Bearer workers-s3cret"}
    assert not any(b"s3cret" in text for text in contents(private / "there").values())
    assert list(dask.temp.glob("labelkit-*")) == []


def test_results_come_in_order_and_errors_as_they_were_raised(address):
    assert list(parallel_map(abs, range(0, -20, -1), scheduler=address)) == list(range(20))
    with pytest.raises(InputError, match=r"^Refused\.$"):
        list(parallel_map(calls.behave, ["fine", "refuse"], scheduler=address))


def test_calls_are_sent_as_there_is_room_and_end_with_their_client(address, dask):
    items = iter(["fine", *["linger"] * 99])
    results = isolated_map(calls.behave, items, scheduler=address, fresh=True)
    assert next(results) == (0, "done")
    wait_until(lambda: dask.processes("_serve"))
    results.close()
    wait_until(lambda: not dask.processes("_serve"))
    assert len(list(items)) == 96


def test_workers_with_another_version_are_refused(address, monkeypatch):
    monkeypatch.setattr(cluster, "VERSION", "0.0.0")
    with pytest.raises(InputError, match=f"a worker has labelkit {labelkit.__version__}"):
        list(parallel_map(abs, [1], scheduler=address))


def test_a_worker_that_dies_costs_a_retry(address, dask, tmp_path):
    dask.add_worker()
    items = ["fine", str(tmp_path / "die once"), "fine"]
    assert list(parallel_map(calls.behave, items, scheduler=address)) == ["done"] * 3
    wait_until(lambda: sum(process.poll() is not None for process in dask.started) == 1)


def test_no_scheduler_is_a_message(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            list(parallel_map(abs, [1], scheduler=f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"))
    with pytest.raises(InputError, match="Give an address such as"):
        list(parallel_map(abs, [1], scheduler="127.0.0.1:1x"))


@pytest.mark.parametrize("level", ["method", "commit"])
def test_finer_rows_with_code_in_parquet_give_the_same_bytes(level, address, tmp_path):
    grow(build_shop(tmp_path / "shop"))
    (tmp_path / "issues.csv").write_text(ISSUES)
    (corpus := tmp_path / "projects.csv").write_text("repository,tracker\nshop,issues.csv\n")
    options = {"level": level, "with_code": True, "format": "parquet", "keep_young": True}
    here = labelkit.mine_corpus(corpus, output=tmp_path / "here", jobs=1, **options)
    labelkit.mine_corpus(corpus, output=tmp_path / "there", scheduler=address, **options)
    assert here.data["code"].all() and here.data["bug"].any()
    assert contents(tmp_path / "there") == contents(tmp_path / "here")
