import json
import math
import subprocess
import sys

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labelkit import InputError
from labelkit.datasets import Dataset, read_dataset
from labelkit.datasets.tables import Table

SIMPLE = "module,loc,bug\nA.java,10,2\nB.java,20,0\n"
TWO_LABELS = "File,CountLineCode,HeuBug,RealBug,RealBugCount\nA,1,TRUE,FALSE,0\nB,2,FALSE,TRUE,3\n"
ARFF = """% Our own
@RELATION shop
@attribute module string
@attribute\tloc\tinteger
@attribute 'a ratio' REAL
@attribute Defective {Y,N}
@data
'src/A b.java',10,0.50,Y
% a note
B.java,20,?,N
"""


@pytest.fixture
def folder(tmp_path):
    def make(files):
        for name, content in files.items():
            path = tmp_path / "set" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content if isinstance(content, str) else json.dumps(content))
        return tmp_path / "set"

    return make


@pytest.fixture
def one(folder):
    return lambda content, **options: read_dataset(folder({"shop-1.0.csv": content}), **options)


def places(dataset):
    return [(release.project, release.name) for release in dataset.releases]


def summary(project, command="mine", **options):
    return {"format": 1, "command": command, "project": project, "options": options}


def test_releases_are_text_in_version_order(folder):
    names = ["0.10", "0.9", "0.1", "1.0", "1.0-beta1", "init"]
    dataset = read_dataset(folder({f"log4j/log4j-{name}.csv": SIMPLE for name in names}))
    assert [release.name for release in dataset.releases] == [
        "init",
        "0.1",
        "0.9",
        "0.10",
        "1.0-beta1",
        "1.0",
    ]
    assert dataset.releases[0].path == "log4j/log4j-init.csv"


def test_a_project_is_a_folder_at_any_depth(folder):
    files = dict.fromkeys(("x/shop/s-1.csv", "y/shop/s-1.csv", "y/z/till/T1.csv"), SIMPLE)
    assert places(read_dataset(folder(files))) == [("till", "T1"), ("x/shop", "1"), ("y/shop", "1")]


def test_files_of_several_projects_in_one_folder_are_told_apart(folder):
    root = folder({"shop-1.0.csv": SIMPLE, "shop-2.0.csv": SIMPLE, "cash-desk-1.0.csv": SIMPLE})
    assert places(read_dataset(root)) == [("cash-desk", "1.0"), ("shop", "1.0"), ("shop", "2.0")]
    assert read_dataset([root / "shop-2.0.csv", root / "shop-1.0.csv"]).name == "shop"


def test_one_file_may_hold_several_releases_and_goes_back_in_its_order(folder):
    content = "name,version,name,loc,bug\nshop,1.10,a.A,1,0\nShop,1.9,a.A,2,1\nshop,1.10,a.B,3,0\n"
    dataset = read_dataset(folder({"shop.csv": content}) / "shop.csv")
    assert [(r.name, r.modules) for r in dataset.releases] == [("1.9", ["a.A"]), ("1.10", ["a.A", "a.B"])]
    assert dict(dataset.files()) == {"data/shop.csv": content.encode()}


def test_the_module_is_the_name_column_that_varies(one):
    assert one("name,loc,name,bug\nA,1,shop,0\nB,2,shop,1\n").releases[0].modules == ["A", "B"]


def test_a_list_beside_the_releases_is_skipped_and_named(folder):
    dataset = read_dataset(folder({"shop/shop-1.csv": SIMPLE, "pairs.csv": "train,test\na,b\n"}))
    assert list(dataset.skipped) == ["pairs.csv"]
    assert "pairs.csv" in dataset.warnings[0]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"s-1.csv": SIMPLE, "s-2.csv": SIMPLE.replace("bug", "bgu")}, "s-2.csv has no header with a label"),
        ({"s-1.csv": SIMPLE, "s-1.arff": ARFF}, "Release 1 of s is in several files"),
        ({"s-1.xls": ""}, "s-1.xls: only CSV"),
        ({"s-1.csv": "module,bug\n"}, "no rows"),
        ({"s-1.csv": SIMPLE + "C.java,3,\n"}, "line 4: bug is empty"),
        ({"s-1.csv": SIMPLE + "C.java,3,-1\n"}, "line 4: bug is '-1'"),
        ({"s-1.csv": SIMPLE + "C.java,3,0.4\n"}, "line 4: bug is '0.4'"),
        ({"s-1.csv": SIMPLE + "Total,30,2\n"}, "line 4 is a row of totals"),
        ({"s-1.csv": 'module,loc,bug\n"A,1,0\nB",2,1\n'}, "line 2: a stray quote"),
        ({"s-1.csv": TWO_LABELS}, "disagree: HeuBug, RealBug, RealBugCount.*--label"),
        ({"s-1.csv": "module,bug,bug\nA,0,1\n"}, "disagree"),
        ({"s-1.csv": "module,bug,isInconsistentLabel\nA,0,maybe\n"}, "must be YES, NO or NA"),
        ({"s-1.0.csv": "version,module,bug\n1,A,0\n1.1,B,0\n"}, "line 3: version is '1.1', but the file"),
        ({"s.csv": "version,module,bug\n1.1,A,0\n1.9,A,0\n1.1,A,1\n"}, "1.10 was read as a number"),
        ({"s.csv": "version,module,bug\n1.1,A,0\n,A,0\n"}, "line 3: version is empty"),
        ({"s.arff": ARFF.replace("?,N", "1,?")}, r"line 10: Defective is '\?'"),
        ({"s.arff": ARFF.replace("?,N", "N")}, "line 10: it does not have one value"),
        ({"summary.json": {"format": 3}, "data/s-1.csv": SIMPLE}, "format 3.*Upgrade"),
        ({"summary.json": summary("s", "benchmark"), "results.csv": SIMPLE}, "benchmark is not a data set"),
    ],
)
def test_what_cannot_be_read_for_certain_is_refused(folder, files, message):
    with pytest.raises(InputError, match=message):
        read_dataset(folder(files))


@pytest.mark.parametrize(
    "pair", ["0,1", "N,Y", "false,TRUE", "clean,Buggy", "0.0,1.0", " no,yes ", "FALSCH,WAHR"]
)
def test_labels_in_any_spelling(one, pair):
    assert one("module,Label\nA,{}\nB,{}\n".format(*pair.split(","))).releases[0].labels == [0, 1]


def test_of_labels_that_agree_the_count_is_taken(one):
    assert one("module,RealBug,RealBugCount\nA,TRUE,3\nB,FALSE,0\n").releases[0].labels == [3, 0]


def test_no_label_name_or_version_becomes_a_feature(one):
    kept = ["loc", "NA", "earlier_fixes", "CountDeclMethodDefault", "debug_calls", "numberOfBugsFoundUntil:"]
    out = ["", "id", "version", "post", "post_count", "bugDensity", "HeuBugCount", "ERROR_COUNT", "n_faults"]
    row = ",".join("1" for _ in kept + out)
    dataset = one(f"{','.join(out + kept)},author,isInconsistentLabel\n{row},Ann,NO\n", label="post")
    assert dataset.features.used == kept
    assert list(dataset.features.left_out) == [*out, "author", "isInconsistentLabel"]


def test_a_copy_of_the_label_under_another_name_is_no_feature(one):
    rows = "".join(f"M{n},{n},{n % 2 * 7},{n % 2}\n" for n in range(40))
    assert one("module,loc,target,bug\n" + rows).features.left_out["target"] == "a copy of the label"


def test_features_are_the_columns_that_all_releases_share(folder):
    dataset = read_dataset(
        folder({"s-1.csv": "loc,wmc,cbo,bug\n1,2,3,0\n", "s-2.csv": "BUG,WMC,LOC\n1,,4\n"})
    )
    assert dataset.features.used == ["loc", "wmc"]
    [[loc, wmc]] = dataset.releases[1].matrix(dataset.features.used)
    assert loc == 4
    assert math.isnan(wmc)


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("version;x;bug\n1.3;0,5;0\n1.3;1,234;1\n", [0.5, 1.234]),
        ("x;y;bug\n1.234;0,5;0\n12;1;1\n", [1234, 12]),
        ("x;bug\n1.234,5;0\n1 234;1\n", [1234.5, 1234]),
        ('x,bug\n"1,234",0\n0.5,1\n', [1234, 0.5]),
        ("x;bug\n1.234;0\n0.5;1\n", [1.234, 0.5]),
        ("x,bug\n1.234,0\n1e3,1\n", [1.234, 1000]),
    ],
)
def test_numbers_in_any_locale(one, content, values):
    assert list(one(content).releases[0].numbers("x")) == values


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x;bug\n1.234;0\n12;1\n", "line 2: x is '1.234', which may be a decimal"),
        ('x,bug\n12,0\n"1,234",1\n', "line 3: x is '1,234', which may be a decimal"),
        ("x,bug\n1,0\n2,0\n#REF!,1\n", "line 4: x is '#REF!', which is not a number"),
    ],
)
def test_a_doubtful_number_is_refused(one, content, message):
    with pytest.raises(InputError, match=message):
        _ = one(content).features


def test_arff_goes_back_as_arff_with_its_own_cells(folder):
    dataset = read_dataset(folder({"shop-1.arff": ARFF}))
    [release] = dataset.releases
    assert (release.modules, release.labels, release.effort) == (["src/A b.java", "B.java"], [1, 0], [10, 20])
    written = dict(dataset.with_releases([release.with_verdicts(["YES", "NA"])]).files())
    assert written["data/shop-1.arff"].decode() == (
        ARFF.partition("@data")[0]
        + "@attribute isInconsistentLabel {YES,NO,NA}\n@data\n"
        + "'src/A b.java',10,0.50,Y,YES\nB.java,20,?,N,NA\n"
    )


def test_new_verdicts_replace_old_ones_and_other_cells_stay(one):
    dataset = one("module;isinconsistentlabel;x;bug\n=A;NO;0,50;01\n")
    audited = dataset.with_releases([dataset.releases[0].with_verdicts(["YES"])])
    assert dict(audited.files()) == {
        "data/shop-1.0.csv": b'module,isInconsistentLabel,x,bug\n=A,YES,"0,50",01\n'
    }


@given(
    st.lists(
        st.text('=-@a/., "\r\né', min_size=1).map(lambda name: f"{name}x".strip()), unique=True, min_size=1
    )
)
def test_a_mined_data_set_survives_its_output_folder(folder, modules):
    modules = [module for module in modules if not module.startswith("./") and "," not in module] or ["A"]
    table = Table(("module", "loc", "bug"), [(module, None, 1) for module in modules])
    mined = Dataset.of_tables("web3.0", {"v1": table})
    audited = mined.with_releases(r.with_verdicts(["NO"] * len(r), ["ab"] * len(r)) for r in mined.releases)
    root = folder({"summary.json": summary("web3.0"), "data/web3.0-v1.csv": ""})
    for name, content in audited.files():
        (root / name).write_bytes(content)
    [release] = read_dataset(root).releases
    assert (release.project, release.name, release.modules) == ("web3.0", "v1", modules)
    assert release.hashes == ["ab"] * len(modules)


def test_a_corpus_is_a_folder_of_output_folders(folder):
    files = {"summary.json": summary("corpus"), "projects.csv": SIMPLE}
    for name in ("shop", "till"):
        files |= {f"{name}/summary.json": summary(name), f"{name}/data/{name}-1.0.csv": SIMPLE}
        files |= {f"{name}/bugs.csv": SIMPLE, f"{name}/code.csv": f"release,module,hash\n1.0,B.java,{name}\n"}
    dataset = read_dataset(folder(files))
    assert [(r.project, r.path, r.hashes) for r in dataset.releases] == [
        ("shop", "shop/shop-1.0.csv", [None, "shop"]),
        ("till", "till/till-1.0.csv", [None, "till"]),
    ]


def test_a_scan_remembers_its_label_and_its_verdicts_hold_for_no_other(folder):
    scanned = "File,HeuBug,RealBug,isInconsistentLabel\nA,TRUE,FALSE,YES\n"
    root = folder({"summary.json": summary("shop", "scan", label="RealBug"), "data/shop-1.csv": scanned})
    for source in (root, root / "data", root / "data/shop-1.csv", read_dataset(root)):
        [remembered], [other] = read_dataset(source).releases, read_dataset(source, label="HeuBug").releases
        assert (remembered.labels, remembered.verdicts) == ([0], ["YES"])
        assert (other.labels, other.verdicts) == ([1], None)


def test_a_data_set_survives_a_frame(folder):
    dataset = read_dataset(folder({f"{p}/{p}-{v}.csv": SIMPLE for p in "ab" for v in ("1.1", "1.10")}))
    frame = dataset.frame()
    assert frame.iloc[2].tolist() == ["a", "1.10", "A.java", 10, 2]
    again = read_dataset(frame)
    assert (places(again), again.features.used) == (places(dataset), ["loc"])


def test_frames_by_release_may_be_indexed_by_module():
    frame = pd.DataFrame({"module": ["A"], "loc": [3], "bug": [True]}).set_index("module")
    dataset = read_dataset({"1.10": frame, "1.9": frame})
    assert [(r.name, r.modules, r.labels) for r in dataset.releases] == [
        ("1.9", ["A"], [1]),
        ("1.10", ["A"], [1]),
    ]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (pd.DataFrame({"release": [1.9, 1.10], "bug": [0, 1]}), "1.10 cannot be told from 1.1"),
        (pd.DataFrame({"bug": [0, None]}), "row 2: bug is empty"),
        (pd.DataFrame({"loc": [1]}), "lacks a label column"),
        ({"1.0": 42}, "Give a DataFrame"),
        (42, "holds no data set"),
    ],
)
def test_doubtful_frames_are_refused(source, message):
    with pytest.raises(InputError, match=message):
        read_dataset(source)


def test_reading_and_writing_need_neither_pandas_nor_numpy(folder):
    program = (
        "import sys; from labelkit.datasets import read_dataset; data = read_dataset(sys.argv[1]);"
        "data.features, list(data.files()); print(*{'pandas', 'numpy'} & set(sys.modules))"
    )
    root = folder({"s-1.csv": SIMPLE, "s-2.arff": ARFF})
    assert subprocess.check_output([sys.executable, "-c", program, root]).strip() == b""


@pytest.mark.parametrize(
    ("name", "releases", "rows", "features", "effort"),
    [
        ("cpdp/AEEEM", 5, 5371, 31, "numberOfLinesOfCode"),
        ("cpdp/NASA/kc", 2, 2296, 21, "LOC_EXECUTABLE"),
        ("cpdp/PROMISE", 65, 17746, 20, "loc"),
        ("cpdp/RELINK", 3, 649, 40, "CountLineCode"),
        ("labelled/JIRA-2019/activemq", 5, 11681, 65, "CountLineCode"),
        ("labelled/IND-JLMIV+R-2020/tika", 28, 9382, 44, "loc"),
    ],
)
def test_published_data_sets(public_data, name, releases, rows, features, effort):
    dataset = read_dataset(public_data / name, label="RealBug" if "JIRA" in name else None)
    assert (len(dataset.releases), dataset.row_count, len(dataset.features.used)) == (
        releases,
        rows,
        features,
    )
    assert {release.effort_column for release in dataset.releases} == {effort}
