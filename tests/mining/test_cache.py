import gc
import os
import random
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

import labelkit
from labelkit.commands.publishing import output_files
from labelkit.history import Repository
from labelkit.runtime.cache import Cache, cache_folder
from labelkit.source.analysis import Analyser
from tests.support.cart import CART, FAULTY, FIXED, TAX, TAX_CODE, extended


def mined(repo):
    return dict(output_files(labelkit.mine(repo, jobs=1)))


@pytest.fixture
def shop(repo):
    repo.commit("Start", {CART: FAULTY, TAX: TAX_CODE}, tag="v1.0")
    repo.commit("Fix the bounds", {CART: FIXED}, tag="v1.1")
    return repo


def test_only_new_keys_are_computed():
    asked = []

    def double(keys):
        asked.append(keys)
        return [(key, 2 * key) for key in keys]

    assert dict(Cache("shop").fill("double", [1, 2], double)) == {1: 2, 2: 4}
    assert dict(Cache("shop").fill("double", [2, 3], double)) == {2: 4, 3: 6}
    assert asked == [[1, 2], [3]]


def test_a_scheduled_analysis_is_done_with_the_first_and_its_blob_is_read_once():
    read = []

    def blobs(wanted):
        read.extend(wanted)
        return ((blob, blob.encode()) for blob in wanted)

    def twice(path, content):
        return content * 2

    def size(path, content):
        return len(content)

    analyser, job = Analyser(blobs, Cache("shop"), 1), ("a.py", "abc")
    assert analyser.analyse(twice, [job], None, schedule={(size, job): 0}) == {job: b"abcabc"}
    assert analyser.analyse(size, [job], None) == {job: 3}
    assert read == ["abc"]


def test_a_warm_run_after_a_new_release_equals_a_cold_one(shop, tmp_path, monkeypatch):
    mined(shop)
    shop.commit("Fix the rate", {TAX: TAX_CODE.replace("20", "21"), CART: extended(FIXED)}, tag="v1.2")
    warm = mined(shop)
    monkeypatch.setenv("LABELKIT_CACHE", str(tmp_path / "empty"))
    assert warm == mined(shop)


def test_a_rollback_is_remembered_for_its_own_releases_only(shop, monkeypatch):
    shop.commit("Go back to the old loop", {CART: FAULTY}, tag="v1.2")
    first = mined(shop)
    with monkeypatch.context() as patched:
        patched.delattr("labelkit.mining.rollbacks._changed_lines")
        assert mined(shop) == first
    shop.commit("Add size", {CART: extended(FAULTY)}, tag="v1.3")
    assert labelkit.mine(shop).bugs["release"].tolist() == ["1.0", "1.2", "1.3"]


def test_swapped_entries_change_nothing(shop):
    expected = mined(shop)
    (file,) = cache_folder("results").iterdir()
    with closing(sqlite3.connect(file)) as db, db:
        keys, checksums, values = zip(*db.execute("SELECT * FROM entries"), strict=True)
        db.executemany(
            "REPLACE INTO entries VALUES (?, ?, ?)", zip(keys[::-1], checksums, values, strict=True)
        )
    assert mined(shop) == expected


@pytest.mark.parametrize("seed", range(4))
def test_a_damaged_file_changes_nothing(shop, seed):
    expected = mined(shop)
    (file,) = cache_folder("results").iterdir()
    content, noise = bytearray(file.read_bytes()), random.Random(seed)
    for _ in range(10 ** (seed + 1)):
        content[noise.randrange(len(content))] = noise.randrange(256)
    file.write_bytes(content)
    assert mined(shop) == expected


def test_a_cache_that_cannot_be_made_changes_nothing(shop, tmp_path, monkeypatch):
    expected = mined(shop)
    (tmp_path / "file").touch()
    monkeypatch.setenv("LABELKIT_CACHE", str(tmp_path / "file"))
    assert mined(shop) == expected


def test_workers_give_the_same_files(shop, tmp_path, monkeypatch):
    expected = mined(shop)
    monkeypatch.setenv("LABELKIT_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr("labelkit.source.analysis._BATCH_BYTES", 1)
    assert dict(output_files(labelkit.mine(shop, jobs=2))) == expected


def stored(project, days_ago):
    """A project's results of about 100 kB."""
    Cache(project).get("key", lambda: bytes(100_000))
    (file,) = cache_folder("results").glob(f"{project}-*")
    os.utime(file, (time.time() - days_ago * 86_400,) * 2)
    return file


def test_what_was_used_longest_ago_is_dropped_until_the_rest_fits(monkeypatch):
    oldest, older, old = stored("a", 3), stored("b", 2), stored("c", 1)
    (foreign := cache_folder("results") / "notes.sqlite").write_bytes(bytes(500_000))
    os.utime(foreign, (0, 0))
    monkeypatch.setenv("LABELKIT_CACHE_GB", "0.00025")
    assert Cache("a").get("key", lambda: None) == bytes(100_000)
    assert [file.exists() for file in (oldest, older, old, foreign)] == [True, False, True, True]


def test_a_clone_is_dropped_only_when_no_run_reads_it(shop, monkeypatch):
    monkeypatch.setenv("LABELKIT_CACHE_GB", "0")
    url = Path(shop).as_uri()
    repository = Repository(url)
    clone = repository.location.git_dir
    os.utime(clone, (0, 0))
    Cache("other")
    assert len(repository.graph()) == 2
    del repository
    gc.collect()
    Cache("other")
    assert not clone.exists()
    assert len(Repository(url).graph()) == 2


@pytest.mark.parametrize("setting", ["5 GB", "-1", "nan"])
def test_a_size_that_is_no_number_is_refused(shop, monkeypatch, setting):
    monkeypatch.setenv("LABELKIT_CACHE_GB", setting)
    with pytest.raises(labelkit.InputError, match="Give a number of gigabytes"):
        mined(shop)
