"""Data sets as their authors ship them: formats, file names and stray files."""

import gzip
import io
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal

import labelkit
from labelkit import InputError
from labelkit.datasets import read_dataset
from labelkit.datasets.tables import text

FRAME = pd.DataFrame(
    {
        "module": ["Größe.java", "=B.java", "C.java"],
        "ratio": [0.5, None, 1.234],
        "tested": [True, False, True],
        "bug": [2, 0, 0],
        "isInconsistentLabel": ["NO", "NO", "YES"],
    }
)
SIMPLE = "module,loc,bug\nA.java,10,2\nB.java,20,0\n"
OTHER = "module,loc,bug\nC.java,30,1\n"


def save(path):
    if ".jsonl" in path.name:
        FRAME.to_json(path, orient="records", lines=True)
    elif path.suffix == ".parquet":
        FRAME.to_parquet(path)
    elif path.suffix == ".xlsx":
        with pd.ExcelWriter(path) as writer:
            FRAME.to_excel(writer, index=False, startrow=2)
            writer.book.active["A1"] = "bug"
            writer.book.active["A5"].data_type = "s"
    else:
        FRAME.to_csv(path, index=False, sep="\t" if path.suffix in (".txt", ".tsv") else ",")


@pytest.fixture
def folder(tmp_path):
    def make(files):
        for name, content in (files if isinstance(files, dict) else dict.fromkeys(files, SIMPLE)).items():
            path = tmp_path / "set" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "set"

    return make


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, member in files.items():
            archive.writestr(name, member)
    return content.getvalue()


def places(source):
    return [f"{release.project} {release.name}" for release in read_dataset(source).releases]


@pytest.mark.parametrize(
    "suffix",
    ["csv.gz", "csv.bz2", "csv.xz", "csv.zip", "zip", "txt", "tsv", "jsonl", "jsonl.gz", "parquet", "xlsx"],
)
@pytest.mark.parametrize("strategy", ["drop", "buggy"])
def test_every_format_loads_alike_and_is_cleaned_in_its_own(tmp_path, suffix, strategy):
    file = tmp_path / f"shop-1.10.{suffix}"
    if suffix == "zip":
        file.write_bytes(zipped({"README.txt": "Bugs\nby hand", "data.csv": FRAME.to_csv(index=False)}))
    else:
        save(file)
    expected = FRAME.assign(release="1.10")[["release", *FRAME]]
    dataset = read_dataset(file)
    assert_frame_equal(dataset.frame(), expected)
    assert (dataset.name, dataset.features.used) == ("shop", ["ratio", "tested"])
    labelkit.clean(file, strategy=strategy, output=tmp_path / "out")
    cleaned = expected[:2] if strategy == "drop" else expected.assign(bug=[2, 0, 1], isInconsistentLabel="NO")
    assert_frame_equal(labelkit.load(tmp_path / "out"), cleaned)
    [written] = (tmp_path / "out/data").iterdir()
    assert written.name == f"shop-1.10.{'csv' if 'zip' in suffix else suffix}"


@pytest.mark.parametrize("encoding", ["gbk", "shift_jis", "cp1251"])
def test_cells_in_any_code_page_keep_their_bytes(folder, encoding):
    name = "Заказ" if encoding == "cp1251" else "々注文"
    content = f"module,bug,isInconsistentLabel\n{name}.java,1,NO\n".encode(encoding)
    assert dict(labelkit.clean(folder({"s-1.csv": content})).files())["data/s-1.csv"] == content


def test_json_lines_keep_their_spelling_and_their_lists(folder):
    line = '{"module":"A","x":1.50,"lines":[3,4],"bug":true'
    dataset = read_dataset(folder({"s-1.jsonl": line + "}\n"}))
    audited = dataset.with_releases([dataset.releases[0].with_verdicts(["NO"])])
    assert dict(audited.files())["data/s-1.jsonl"].decode() == line + ', "isInconsistentLabel": "NO"}\n'
    assert dataset.frame()["lines"].tolist() == [[3, 4]]


def test_parquet_keeps_its_types(tmp_path):
    columns = {
        "module": pa.array(["A", "B"]).dictionary_encode(),
        "loc": pa.array([None, 3], pa.int16()),
        "lines": [[1], []],
        "bug": pa.array([1, 0], pa.uint8()),
        "isInconsistentLabel": ["YES", "YES"],
    }
    pq.write_table(table := pa.table(columns), tmp_path / "s-1.parquet")
    labelkit.clean(tmp_path / "s-1.parquet", strategy="buggy", output=tmp_path / "out")
    written = pq.read_table(tmp_path / "out/data/s-1.parquet")
    assert written.schema.types == table.schema.types
    assert written.to_pydict() == table.to_pydict() | {"bug": [1, 1], "isInconsistentLabel": ["NO", "NO"]}


def test_each_sheet_of_a_workbook_is_read_or_named(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Collected in 2020"])
    for title in ("1.0", "1.1"):
        sheet = book.create_sheet(title)
        sheet.append(["module", "bug"])
        sheet.append(["A", 1])
    book.save(tmp_path / "shop.xlsx")
    assert places(tmp_path / "shop.xlsx") == ["shop 1.0", "shop 1.1"]
    assert list(read_dataset(tmp_path / "shop.xlsx").skipped) == ["shop.xlsx, sheet Sheet"]


def test_an_archive_is_read_like_a_folder_even_of_output(folder, tmp_path):
    root = folder({"all.zip": zipped({"a/a-1.csv": SIMPLE, "b/b-1.csv": OTHER, "../c-1.csv": OTHER})})
    assert places(root / "all.zip") == ["a 1", "b 1"]
    save(tmp_path / "shop-1.0.csv")
    out = labelkit.clean(tmp_path / "shop-1.0.csv", output=tmp_path / "out").output
    files = {f"out/{file.relative_to(out)}": file.read_bytes() for file in out.rglob("*.*")}
    assert places(folder({"out.zip": zipped(files)}) / "out.zip") == ["shop 1.0"]


def test_no_file_is_passed_over_silently(folder):
    others = {"s-2.xls": "", "README.txt": "Columns: file, loc, bug\nSee, below\n", "run.R": ""}
    others["issues.csv"] = "Type,Id\nBug,12487331\n"
    others["lines/s-1_lines.csv"] = "module,loc,line\nA.java,10,3\n"
    root = folder({"s-1.csv": SIMPLE, **others})
    with pytest.warns(UserWarning) as warned:
        assert len(labelkit.load(root)) == 2
    assert all(name in " ".join(str(own.message) for own in warned) for name in others)


@pytest.mark.parametrize(
    ("names", "read"),
    [
        (["s-1.0_ground-truth_dataset.csv"], ["s 1.0"]),
        (["s-1_6_BETA_1_golden.csv", "s-1.7-rc1_golden.csv"], ["s 1.6_BETA_1", "s 1.7-rc1"]),
        (["s-1.0-train-data.csv", "s-1.0-test-data.csv"], ["s 1.0-test-data", "s 1.0-train-data"]),
        (["s-1.1.csv", "s-1.10.csv", "s-1.1-rc1.csv"], ["s 1.1-rc1", "s 1.1", "s 1.10"]),
        (
            ["bank-2.0.csv", "farm.csv", "shop-1.0.csv", "shop-init.csv"],
            ["bank 2.0", "farm farm", "shop init", "shop 1.0"],
        ),
        (["x/bank-1.csv", "x/shop-1.csv", "y/shop/old-shop-1.csv"], ["bank 1", "x/shop 1", "y/shop 1"]),
        (["juno.csv", "kepler.csv"], ["set juno", "set kepler"]),
        (["shop-1.0.csv", "trunk.csv"], ["set trunk", "set 1.0"]),
    ],
)
def test_names_give_projects_and_releases(folder, names, read):
    assert places(folder(names)) == read


def test_files_without_versions_that_share_no_module_are_projects(folder):
    assert places(folder({"bank.csv": SIMPLE, "farm.csv": OTHER})) == ["bank bank", "farm farm"]


@pytest.mark.parametrize(
    ("copy", "content"),
    [
        ("shop-1.1 - Copy.csv", OTHER),
        ("shop-1.1 (1).csv", OTHER),
        ("shop-1.1 2.csv", OTHER),
        ("Copy of shop-1.1.csv", OTHER),
        ("shop-1.1.bak.csv", OTHER),
        ("shop-1.1_mine.csv", SIMPLE),
    ],
)
def test_a_stray_copy_is_refused(folder, copy, content):
    with pytest.raises(InputError) as refusal:
        read_dataset(folder({"shop-1.0.csv": SIMPLE, "shop-1.1.csv": SIMPLE, copy: content}))
    assert f"{copy} looks like a copy" in str(refusal.value)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (dict.fromkeys(["s-1.csv", "saved/s-1.csv"], SIMPLE + "C,1,0\n" * 20), "looks like a copy"),
        (
            {
                "a_total.csv": "project,sha,bug\np,aa,1\nq,bb,0\n",
                "a_train.csv": "project,sha,bug\np,aa,1\nq,cc,0\n",
            },
            "aa is in both",
        ),
        ({"s-1.csv.gz": gzip.compress(SIMPLE.encode())[:-9]}, "Cannot unpack"),
        ({"s-1.csv.bz2": SIMPLE}, "Cannot unpack"),
        ({"s.csv": "commit,bug\naa,1\nbb,1\nTotal,2\n"}, "line 4 is a row of totals"),
        ({"s-1.zip": SIMPLE}, "not a whole zip"),
        ({"s-1.parquet": SIMPLE}, "not a whole Parquet"),
        ({"s-1.xlsx": SIMPLE}, "not an .xlsx"),
        ({"s-1.jsonl": '{"bug": 1}\n[1]\n'}, "line 2 is not a JSON object"),
        ({"s-1.jsonl": '{"bug": 1}\n{"loc": 1}\n'}, "line 2: bug is empty"),
        ({"s-1.csv": "version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 9\n"}, "git lfs pull"),
    ],
)
def test_what_is_damaged_or_doubled_is_refused(folder, files, message):
    with pytest.raises(InputError, match=message):
        read_dataset(folder(files))


def test_the_limit_is_on_the_unpacked_size(folder, monkeypatch):
    monkeypatch.setattr(text, "MAX_FILE_BYTES", 500)
    with pytest.raises(InputError, match="over the limit"):
        read_dataset(folder({"s-1.csv.gz": gzip.compress(SIMPLE.encode() * 100)}))


@pytest.mark.parametrize("label", ["post", "problems"])
def test_rarer_names_of_label_and_size(folder, label):
    dataset = read_dataset(folder({"s-1.csv": f"plugin;filename;pre;{label};TLOC\nui;A.java;1;2;30\n"}))
    assert (dataset.releases[0].labels, dataset.releases[0].effort) == ([2], [30])
    assert dataset.features.used == ["pre", "TLOC"]


def test_dates_years_and_ids_are_no_features(folder):
    kept = ["fix", "HALSTEAD_PROG_TIME", "updates", "AID", "age", "method", "commits_per_year"]
    out = ["commit_id", "year", "author_date", "commitdate", "created_at", "authorId", "EndLine"]
    row = ",".join(["True", *"1" * len(kept[1:] + out), "1488367395", "0"])
    assert read_dataset(folder({"s.csv": f"{','.join(kept + out)},when,bug\n{row}\n"})).features.used == kept


@pytest.mark.parametrize(
    "cell",
    ["1706702400", "1706702400000", "2024-01-31 13:00+01:00", "31.01.2024 12:00", "1/31/24 12:00", "45322.5"],
)
def test_a_date_in_any_spelling(folder, cell):
    assert read_dataset(folder({"s.csv": f"commit,date,bug\nab,{cell},0\n"})).releases[0].dates == [
        1706702400
    ]


@pytest.mark.parametrize("cell", ["01/02/2024", "March", "2024"])
def test_a_doubtful_date_is_refused(folder, cell):
    with pytest.raises(InputError, match="line 2: date is"):
        _ = read_dataset(folder({"s.csv": f"commit,date,bug\nab,{cell},0\n"})).releases[0].dates
