"""Data sets whose rows are classes, functions or commits."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import labelkit
from labelkit.audit.function_names import Asked, Listed, list_functions, resolve_functions
from labelkit.datasets import read_dataset
from tests.support.cart import verdicts_of

TILL = "src/shop/Till.java"
CODE = """package shop;
abstract class Till<T> {
  Till(int size) { grow(size); }
  void put(int coin) { open(); }
  void put(java.util.List<Coin> coins, String... notes) { open(); }
  void put(T thing) { wrap(); }
  @Override
  int get() {
    return %d;
  }
  abstract void lock();
  void later() { post(new Runnable() { public void run() { go(); } }); }
  static class Drawer {
    int get() { return 7; }
  }
}
"""


@pytest.fixture
def shop(repo):
    repo.commit("Start", {TILL: CODE % 1}, tag="v1.0")
    repo.commit("Change", {TILL: CODE % 2}, tag="v1.1")
    return repo


def flipped(columns, *rows):
    """Every row is buggy in 1.0 and clean in 1.1."""
    frame = pd.DataFrame(rows, columns=columns.split())
    return {"1.0": frame.assign(bug=1), "1.1": frame.assign(bug=0)}


def resolved(path, code, *names, line=None):
    functions = [Listed(*fields) for fields in list_functions(path, code.encode())]
    asked = [Asked("", name, line) for name in names]
    found = resolve_functions(asked, functions)
    return [[function.name for function in found[row]] for row in asked]


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("put(int)", "Till.put(int)"),
        ("Till#put(final int coin)", "Till.put(int)"),
        ("public void shop.Till.put( int coin )", "Till.put(int)"),
        ("shop/Till.put(I)V", "Till.put(int)"),
        ("<shop.Till: void put(int)>", "Till.put(int)"),
        ("put/1[int]", "Till.put(int)"),
        ("shop.Till.put(Ljava/util/List;[Ljava/lang/String;)V", "Till.put(java.util.List<Coin>, String...)"),
        ("Till::put(List<Coin>, String[])", "Till.put(java.util.List<Coin>, String...)"),
        ("shop.Till.put(Ljava/lang/Object;)V", "Till.put(T)"),
        ("shop.Till.<init>(I)V", "Till.Till"),
        ("Till.Till()", "Till.Till"),
        ("Till.get", "Till.get"),
        ("shop.Till$Drawer.get()I", "Till.Drawer.get"),
        ("Drawer#get", "Till.Drawer.get"),
        ("shop.Till$1.run()V", "Till.later.run"),
        ("shop.Till.<init>()V", None),
        ("put(long)", None),
        ("Safe.get", None),
        ("lambda$later$0", None),
    ],
)
def test_a_java_method_in_any_spelling(name, meant):
    assert resolved(TILL, CODE % 1, name) == [[meant] if meant else []]


@pytest.mark.parametrize(
    ("path", "code", "name", "meant"),
    [
        ("a.go", "package a\nfunc (t *Till) Put() {}\nfunc Put() {}\n", "(*Till).Put", "Till.Put"),
        ("a.py", "class Till:\n  def put(self, a): pass\n", "put( self , a )", "Till.put"),
        ("a.py", "class Till:\n  def put(self): pass\ndef put(): pass\n", "shop.a.Till.put", "Till.put"),
        ("a.cc", "int A::f(int a) {}\nint A::f(char *a) {}\n", "ns::A::f( char * a)", "A.f(char*)"),
        ("a.cc", "bool A::operator<(A a) {}\n", "bool A::operator <(A)", "A.operator<"),
        ("a.go", "package a\nfunc (t *Till) Put(n int) {}\nfunc int() {}\n", "(t*Till)Put n int", "Till.Put"),
        ("a.kt", "fun f(a: Int) {}\nfun f(a: List<A>) {}\n", "f a : List < A >", "f(List<A>)"),
        ("a.php", "<?php class A { function f($a) {} }", "A::f $a", "A.f"),
        ("a.c", "int f(int);\nint f(int a) { g(); }\n", "f", "f"),
        ("a.rb", "class Till\n  def empty?\n    1\n  end\nend\n", "Till#empty?", "Till.empty?"),
    ],
)
def test_functions_of_other_languages(path, code, name, meant):
    assert resolved(path, code, name) == [[meant]]


def test_namesakes_are_told_apart_by_a_line_and_never_by_a_guess():
    assert [len(found) for found in resolved(TILL, CODE % 1, "put", "get")] == [3, 2]
    assert resolved(TILL, CODE % 1, "get", line=7) == [["Till.get"]]
    assert resolved(TILL, CODE % 1, "Till()", "Till(int)") == [[], ["Till.Till"]]


@given(st.text("aT1.:#$/()<>[];, *&-IL", max_size=14))
def test_any_name_is_resolved_or_not_found(name):
    assert len(resolved("a.c", "int f(int a) { g(); }\n", name)[0]) == 0


@pytest.mark.parametrize(
    "data",
    [
        flipped("File Method", (TILL, "put(int)"), (TILL, "Till.get()"), (TILL, "lock()")),
        flipped("file method line", (TILL, "put", 4), (TILL, "get", 8), (TILL, "lock", 11)),
        flipped("class method", ("shop.Till", "put(int)"), ("shop.Till", "get"), ("shop.Till", "lock")),
        flipped(
            "file class method", *((TILL, "shop.Till", name) for name in ("put/1[int]", "get/0", "lock/0"))
        ),
        flipped("LongName", *(f"shop.Till.{name}" for name in ("put(I)V", "get()I", "lock()V"))),
        flipped("module", *(f"{TILL}#{name}" for name in ("put(int)", "Till.get()", "lock()"))),
    ],
)
def test_a_function_is_judged_by_its_own_code(shop, data):
    assert verdicts_of(labelkit.scan(shop, data))["1.1"] == ["YES", "NO", "NA"]


def test_namesakes_with_the_same_code_may_differ_in_their_labels(repo):
    code = "class A:\n    def f(self): pass\nclass B:\n    def f(self): pass\n"
    repo.commit("Start", {"a.py": code}, tag="v1.0")
    data = pd.DataFrame({"file": "a.py", "function": "f", "start": [2, 4], "bug": [0, 1]})
    assert verdicts_of(labelkit.scan(repo, {"1.0": data})) == {"1.0": ["NO", "NO"]}


def test_functions_go_through_scan_clean_and_noise_with_their_code(shop, tmp_path):
    data = flipped("File Method loc", (TILL, "put(int)", 1), (TILL, "Till.get", 4), (TILL, "put", 1))
    audit = labelkit.scan(shop, data, with_code=True, output=tmp_path / "out")
    assert audit.summary["skipped"]["rows"]["it fits more than one function of its file"]["1.0"] == [
        f"{TILL}/put"
    ]
    assert labelkit.load(tmp_path / "out")["code"].tolist()[4:] == [
        "  @Override\n  int get() {\n    return 2;\n  }\n",
        "",
    ]
    first, second = read_dataset(tmp_path / "out").releases
    assert first.hashes[0] == second.hashes[0] and first.hashes[1] != second.hashes[1]
    assert labelkit.clean(tmp_path / "out").changes["function"].tolist() == ["put(int)"] * 2
    assert labelkit.noise(tmp_path / "out").flags["function"].tolist()[:2] == ["put(int)", "Till.get"]


@pytest.mark.parametrize(
    "data",
    [
        flipped("Name LongName Path", ("Till", "shop.Till", TILL), ("Drawer", "shop.Till$Drawer", TILL)),
        flipped("file class", (TILL, "Till"), (TILL, "Drawer")),
        flipped("classname", "shop::Till", "shop::Till::Drawer"),
    ],
)
def test_a_nested_class_is_judged_by_its_own_code(shop, data):
    result = labelkit.scan(shop, data, with_code=True)
    assert verdicts_of(result)["1.1"] == ["NO", "YES"]
    assert result.data["code"][1] == "  static class Drawer {\n    int get() { return 7; }\n  }\n"


@pytest.mark.parametrize(
    "data",
    [
        flipped("File part", (TILL, "put"), (TILL, "get")),
        flipped("File Method", (TILL, "put(int)"), (TILL, "Till#put(int coin)")),
        flipped("class", "shop.Till$Drawer", "shop.Till.Drawer"),
    ],
)
def test_rows_that_stand_for_one_unit_are_refused(shop, data):
    with pytest.raises(labelkit.InputError, match=r"row 1 and .* row 2 both stand for"):
        labelkit.scan(shop, data)


@pytest.mark.parametrize("name", ["shop.{}", "shop/{}.java"])
def test_of_two_copies_the_one_under_the_usual_root_wins(repo, name):
    def java(name, size=0):
        return f"package shop;\nclass {name} {{ int size = {size}; }}\n"

    repo.commit("Start", {"main/shop/A.java": java("A"), "main/shop/B.java": java("B")})
    repo.commit("Try", {"attic/shop/A.java": java("A", 1)}, tag="v1.0")
    repo.commit("Try again", {"attic/shop/A.java": java("A", 2)}, tag="v1.1")
    assert verdicts_of(labelkit.scan(repo, flipped("module", *map(name.format, "AB"))))["1.0"] == [
        "YES",
        "YES",
    ]


@pytest.fixture
def patched(repo):
    """A change, its pick on a branch, the same line elsewhere in the file, and the change made again."""
    lines = "".join(f"line{number} = 0\n" for number in range(9))
    changed = lines.replace("line1", "check()\nline1")
    start = repo.commit("Start", {"a.py": lines})
    ids = [repo.commit("Check", {"a.py": changed})]
    repo.git("checkout", "-q", "-b", "old", start)
    repo.commit("Import", {"a.py": "import os\n" + lines})
    ids.append(repo.commit("Backport", {"a.py": "import os\n" + changed, "CHANGES.md": "Check\n"}))
    repo.git("checkout", "-q", "main")
    repo.commit("Take back", {"a.py": lines})
    ids.append(repo.commit("Check later", {"a.py": lines.replace("line7", "check()\nline7")}))
    return [*ids, repo.commit("Check again", {"a.py": changed.replace("line7", "check()\nline7")})]


def test_one_patch_with_two_labels_is_inconsistent(cli, repo, patched, tmp_path):
    ids = [patched[0][:10], patched[1], patched[2], "f" * 40]
    rows = "".join(f"{id},shop,{bug}\n" for id, bug in zip(ids, "1000", strict=True))
    (tmp_path / "jit.csv").write_text(f"commit_id,project,buggy\n{rows}{'e' * 40},bank,1\n")
    run = cli("scan", repo.path, "--dataset", "jit.csv", "--with-code", "-o", "out")
    assert "2 of 4 labels" in run.stdout and "were not audited: bank" in run.output
    audited = labelkit.load(tmp_path / "out").set_index("commit_id").loc[ids]
    assert audited["isInconsistentLabel"].tolist() == ["YES", "YES", "NO", "NA"]
    assert "\n+check()\n" in audited["code"].iloc[0]
    assert pd.read_csv(tmp_path / "out/inconsistent.csv")["cause"].tolist() == ["branch"] * 2
    assert labelkit.clean(tmp_path / "out").changes["commit"].tolist() == ids[:2]


def test_a_patch_that_is_made_again_is_a_rollback(repo, patched):
    data = pd.DataFrame({"commit": [patched[0], patched[3]], "bug": [1, 0]})
    assert labelkit.scan(repo, data).inconsistent["cause"].tolist() == ["rollback"] * 2


def test_a_patch_that_cannot_be_read_is_not_judged(repo, patched):
    blob = repo.git("rev-parse", f"{patched[0]}:a.py")
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    result = labelkit.scan(repo, pd.DataFrame({"commit": patched[:2], "bug": [1, 0]}))
    assert result.data["isInconsistentLabel"].tolist() == ["NA", "NO"]


def test_doubtful_commits_are_refused(repo, patched):
    for ids, message in (
        ([patched[0], patched[0][:9]], "both stand for"),
        (["main", "1"], "none of the data"),
    ):
        with pytest.raises(labelkit.InputError, match=message):
            labelkit.scan(repo, pd.DataFrame({"commit": ids, "bug": [1, 0]}))


def test_functions_are_found_in_a_folder_of_releases(tmp_path):
    for version, value in (("1.0", 1), ("1.1", 2)):
        (folder := tmp_path / f"shop-{version}/shop").mkdir(parents=True)
        (folder / "till.py").write_text(f"class Till:\n    def put(self): pass\ndef get(): return {value}\n")
    result = labelkit.scan(
        tmp_path, flipped("function", "shop.till.Till.put", "shop.till.get"), with_code=True
    )
    assert verdicts_of(result)["1.1"] == ["YES", "NO"]
    assert result.data["code"].tolist()[-1] == "def get(): return 2\n"
