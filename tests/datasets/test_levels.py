"""What `mine` writes at each level and in each format is read back."""

import json
import math

import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import labelkit
from labelkit.datasets import Dataset, read_dataset
from labelkit.datasets.tables import Table, text
from tests.support.shop import build_shop

FORMATS = pytest.mark.parametrize("format", ["csv", "parquet"])
FUNCTIONS = ("module", "function", "start", "end", "loc", "depth", "bug", "code")
COMMITS = ("commit", "date", "la", "ld", "fix", "bug", "known_since")


def written(folder, dataset, **summary):
    summary = {"format": 2, "command": "mine", "project": "shop", **summary}
    for name, content in [*dataset.files(), ("summary.json", json.dumps(summary).encode())]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def functions(format, code="@Override\nvoid put() { a(1,5); }"):
    rows = [
        ("Till.java", "Till.put", 3, 4, 2, None, 1, code),
        ("Till.java", "Till.get", 5, 5, 1, 0.5, 0, "x"),
    ]
    mined = Dataset.of_tables("shop", {"1.0": Table(FUNCTIONS, rows), "1.10": Table(FUNCTIONS, [])}, format)
    first, empty = mined.releases
    return mined.with_releases(
        [first.with_verdicts(["YES", "NO"], ["aa", "bb"]), empty.with_verdicts([], [])]
    )


@FORMATS
def test_functions_keep_their_own_hashes_and_only_measures_are_features(tmp_path, format):
    dataset = read_dataset(written(tmp_path, functions(format)))
    assert (dataset.level, dataset.features.used) == ("method", ["loc", "depth"])
    assert (dataset.releases[0].functions, dataset.releases[0].hashes) == (
        ["Till.put", "Till.get"],
        ["aa", "bb"],
    )
    assert (
        (tmp_path / "code.csv")
        .read_text()
        .startswith("release,module,function,hash\n1.0,Till.java,Till.put,aa")
    )


@FORMATS
@given(code=st.text('@=\t\r\n\0",; aé\u2028', max_size=30))
def test_code_may_hold_any_text(tmp_path, format, code):
    assert labelkit.load(written(tmp_path, functions(format, code)))["code"].tolist() == [code, "x"]


def test_both_formats_load_alike(tmp_path):
    as_csv, as_parquet = (labelkit.load(written(tmp_path / f, functions(f))) for f in ("csv", "parquet"))
    assert_frame_equal(as_csv, as_parquet.drop(columns="project"))
    assert as_csv["start"].tolist() == [3, 5]


@pytest.mark.parametrize(("strategy", "labels"), [("drop", [0]), ("buggy", [1, 0])])
def test_cleaned_parquet_keeps_one_schema(tmp_path, strategy, labels):
    mined = written(tmp_path / "mined", functions("parquet"))
    labelkit.clean(mined, strategy=strategy, output=tmp_path / "out")
    assert len({str(pq.read_schema(file)) for file in tmp_path.rglob("*.parquet")}) == 1
    assert pd.read_parquet(tmp_path / "out/data")["bug"].tolist() == labels


@FORMATS
def test_own_output_has_no_limit_of_size(tmp_path, monkeypatch, format):
    code = "int a;\n" * 500
    written(tmp_path, functions(format, code))
    monkeypatch.setattr(text, "MAX_FILE_BYTES", 50)
    monkeypatch.setattr(text, "MAX_LINES", 50)
    release = read_dataset(tmp_path).releases[0]
    assert (release.code[0], release.hashes) == (code, ["aa", "bb"])


@FORMATS
def test_commits_have_dates_and_their_effort_is_the_lines_changed(tmp_path, format):
    rows = [
        ("00123", "1970-01-02T01:00:00+01:00", 3, 4, 1, 1, "1970-01-03"),
        ("1e5", "1970-01-04", 1, 0, 0, 0, None),
    ]
    dataset = read_dataset(
        written(tmp_path, Dataset.of_tables("shop", {"commits": Table(COMMITS, rows)}, format))
    )
    [own] = dataset.releases
    assert (dataset.level, own.commits, dataset.features.used) == (
        "commit",
        ["00123", "1e5"],
        ["la", "ld", "fix"],
    )
    assert (own.effort, own.dates, own.known_since[0]) == ([7, 1], [86_400, 3 * 86_400], 2 * 86_400)
    assert math.isnan(own.known_since[1])
    assert labelkit.load(tmp_path)["date"][0] == pd.Timestamp("1970-01-02", tz="UTC")


@pytest.mark.parametrize(
    ("level", "format"), [("file", "parquet"), ("method", "csv"), ("commit", "csv"), ("commit", "parquet")]
)
def test_a_corpus_is_read_back_at_each_level(tmp_path, level, format):
    shop = build_shop(tmp_path / "shop")
    (tmp_path / "corpus.csv").write_text(f"name,repo\nshop,{shop.path}\ntill,{shop.path}\n")
    options = {"level": level, "format": format, "with_code": True, "jobs": 1}
    mined = labelkit.mine_corpus(tmp_path / "corpus.csv", output=tmp_path / "mined", **options)
    rows = labelkit.load(mined.output, keep_young=True)
    assert (set(rows["project"]), len(rows)) == ({"shop", "till"}, mined.counts["rows"])
    cleaned = labelkit.clean(mined.output, keep_young=True, output=tmp_path / "cleaned")
    again = labelkit.load(cleaned.output, keep_young=True)
    assert_frame_equal(again.drop(columns="release"), rows.drop(columns="release"))
    audit = labelkit.scan(shop, mined.output / "shop", jobs=1)
    assert {verdict for release in audit.dataset.releases for verdict in release.verdicts} == {"NO"}
