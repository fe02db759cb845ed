import json
import marshal
import math
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labelkit.source import SOURCE_FEATURES, ReleaseFeatures, parse, parsed_cleanly

SHOP = {
    file.name: file.read_text()
    for file in (Path(__file__).parents[2] / "fixtures/source/shop").glob("*.java")
}


def measures(sources):
    return {path: parse(path, text.encode()).measure() for path, text in sources.items()}


def release(sources):
    rows = ReleaseFeatures().of(measures(sources))
    return {path: dict(zip(SOURCE_FEATURES, row, strict=True)) for path, row in rows.items()}


def alone(text):
    return release({"A.java": text})["A.java"]


def assert_has(measured, **expected):
    assert {name: measured[name] for name in expected} == pytest.approx(expected, abs=1e-6)


def test_a_subclass_has_the_values_worked_out_for_it():
    book = release(SHOP)["Book.java"]
    # Complexities: the constructor 1, price 2, label 1, add 1, add 2 (its lambda), gift 1.
    assert_has(book, loc=35, stms=21, NMIMP=6, NumPara=3, WMC=8, CCMax=2, NTM=4, AvgSLOC=27 / 6)
    assert_has(book, NLM=6, NCM=1, NIM=5, Nmpub=4, NMNpub=2, NAIMP=3, NA=6, NM=6)
    assert_has(book, DIT=1, AID=1, NOA=1, NOP=1, NOC=1, NOD=1, CLD=1, NMO=3, NMI=0, NMA=3, SIX=3 / 6)
    # Only add(int) replaces code without calling it.
    assert_has(book, PII=(1 / 3 + 3 / 3 + 1 / 2 * 3 / 4) / 3, SPA=1, SPD=0, SP=1, DPA=3, DPD=1, DP=4)
    # Inherited: super(name) 2, label 1. Others: apply 3, zero 1, percent 1.
    assert_has(book, CBO=1, DAC=2, DACquote=2, IHICP=3, NIHICP=5, ICP=8)


def test_a_superclass_counts_its_anonymous_descendant():
    item = release(SHOP)["Item.java"]
    assert_has(item, DIT=0, NOP=0, NOC=1, NOD=2, CLD=2, DPD=4, SPD=0, NAIMP=3, DAC=1, WMC=4, NTM=5)


def test_interfaces_and_records_are_measured():
    shop = release(SHOP)
    assert_has(shop["Priced.java"], loc=3, NMIMP=1, Nmpub=1, WMC=0, NOC=0)
    assert_has(shop["Rate.java"], loc=14, stms=7, NMIMP=3, NumPara=3, NAIMP=1, NCM=1, ICP=0)


def test_entropy_is_over_names_without_keywords_strings_or_numbers():
    measured = alone('class A {\n int b;\n void f() {\n  assert b > 0x1F : "b c";\n  b++;\n }\n}')
    assert_has(measured, CDE=math.log2(3), CIE=math.log2(3) - 2 / 3)


def test_an_enum_gains_its_two_methods():
    assert_has(alone("enum A { X, Y }"), NMIMP=2, NIM=2, NumPara=1, WMC=2, NAIMP=2, DAC=2, DACquote=1, stms=1)


def test_the_quirks_of_the_published_values_are_left_out():
    measured = alone("class A { String s; static { int local; } void f() { try {} catch (E e) {} }\n}")
    assert_has(measured, NumPara=0, DAC=1, Nmpub=0, NAIMP=1, loc=2)


def test_several_top_level_classes_pool_their_methods():
    measured = alone("class A extends L { void f() { if (a) {} } }\nclass B extends A { void g() {} }")
    assert_has(measured, NMIMP=2, WMC=3, CCMax=2, AvgWMC=1.5, SDMC=0.5, DIT=2, NOC=1, loc=2)


def test_a_name_means_the_import_before_the_package():
    rows = release(
        {
            "a/Base.java": "package a; public class Base {}",
            "b/Base.java": "package b; public class Base { public static class Part {} }",
            "a/One.java": "package a; import b.Base; class One extends Base { Part part; }",
            "a/Two.java": "package a; import library.Base; class Two extends Base {}",
            "c/Three.java": "package c; import b.*; class Three extends Base {}",
            "c/Four.java": "package c; class Four extends b.Base {}",
        }
    )
    assert (rows["a/Base.java"]["NOC"], rows["b/Base.java"]["NOC"]) == (0, 3)
    assert (rows["a/One.java"]["CBO"], rows["a/Two.java"]["DIT"]) == (1, 1)


def test_of_two_classes_with_one_name_the_nearer_is_meant():
    rows = release(
        {"old/B.java": "class B {}", "new/B.java": "class B {}", "old/A.java": "class A extends B {}"}
    )
    assert (rows["old/B.java"]["NOC"], rows["new/B.java"]["NOC"]) == (1, 0)


@pytest.mark.parametrize(
    "body",
    [
        "var b = new B(); b.run(1);",
        "if (o instanceof B b) b.run(1);",
        "for (B b : all) b.run(1);",
        "((B) o).run(1 /* one */);",
        "B[] b = null; b[0].run(1);",
        "switch (o) { case B b -> b.run(1); default -> {} }",
        "bounded.run(1);",
        "p.B.run(1);",
        "run(1);",
    ],
)
def test_a_call_is_followed_to_its_class(body):
    caller = f"import p.B; import static p.B.run; class A<T extends B> {{ T bounded; void f() {{ {body} }} }}"
    rows = release({"A.java": caller, "B.java": "package p; public class B { static void run(int a) {} }"})
    assert_has(rows["A.java"], ICP=2, CBO=1)


def test_an_inheritance_cycle_is_followed_once_round():
    rows = release({"A.java": "class A extends B {}", "B.java": "class B extends A {}"})
    assert_has(rows["A.java"], DIT=1, NOC=1, NOD=1)
    assert_has(alone("class A extends A { void f() { g(); } }"), DIT=0, NOC=0)


def test_a_file_with_a_local_syntax_error_is_measured():
    text = "class A { void f() { if (a) b( ; } void g() {} }"
    assert parsed_cleanly(parse("A.java", text.encode()).measure())
    assert_has(alone(text), NMIMP=2, WMC=3, loc=1)


def test_a_misparsed_class_empties_its_row_and_what_its_relatives_count_of_it():
    broken = "package p;\nimport q.R;\nclass B extends A {\n void f() { if (a) {\n void g() {}\n"
    sound = "package p; class B extends A { void f() {} }"
    others = {"A.java": "package p; class A { void f() {} }", "C.java": "package p; class C extends B {}"}
    features = ReleaseFeatures()
    before = features.of(measures(others | {"B.java": sound}))
    assert not any(None in row for row in before.values())

    rows = release(others | {"B.java": broken.replace("if (a) {", "} #{ }") + "}"})
    assert {name: value for name, value in rows["B.java"].items() if value is not None} == {"loc": 4}
    assert_has(rows["A.java"], NMIMP=1, NOD=2, DPD=None, DP=None)
    assert_has(rows["C.java"], NMIMP=0, DIT=2, NMI=None, NM=None)

    assert features.of(measures(others | {"B.java": broken}))["B.java"][:3] == (3, None, None)
    assert features.of(measures(others | {"B.java": sound})) == before


def test_methods_outside_any_class_are_one_class():
    assert_has(alone("void main() {\n if (a) b();\n}\n"), NMIMP=1, WMC=2, loc=3)


@pytest.mark.parametrize("codec", [marshal, json])
def test_measures_survive_being_stored(codec):
    measured = measures(SHOP)
    assert ReleaseFeatures().of(codec.loads(codec.dumps(measured))) == ReleaseFeatures().of(measured)


NAMES = st.sampled_from(["A", "B", "C", "A.N", "N", "q.B"])
MEMBERS = st.one_of(
    st.builds("{} f;".format, NAMES),
    st.builds("{} m({}) {{}}".format, NAMES, st.sampled_from(["", "int a"])),
    st.builds("static class N extends {} {{ C m() {{}} }}".format, NAMES),
    st.builds("void u({} x) {{ x.m().m(); x.f.m(1); m().f.m(); }}".format, NAMES),
    st.builds("void v() {{ new {}(1); new {}() {{ B m() {{}} }}; }}".format, NAMES, NAMES),
    st.just("X(int a) {}"),
)
PARTS = {
    "imports": st.sampled_from(["", "import q.B;", "import q.*;", "import static q.B.m;"]),
    "header": st.just("") | st.builds("extends {}".format, NAMES),
    "members": st.lists(MEMBERS, max_size=4).map(" ".join),
    "present": st.booleans(),
}
PATHS = ["p/A", "p/B", "p/C", "q/B"]
EDITS = st.one_of(st.tuples(st.sampled_from(PATHS), st.just(part), value) for part, value in PARTS.items())


def source_of(path, imports, header, members, present):
    package, name = path.split("/")
    text = f"package {package}; {imports} class {name} {header} {{ {members.replace('X(', name + '(')} }}"
    return text if present else ""


@settings(max_examples=150)
@given(
    st.fixed_dictionaries(
        {path: st.fixed_dictionaries(PARTS | {"present": st.just(True)}) for path in PATHS}
    ),
    st.lists(EDITS, min_size=4, max_size=10),
)
def test_reusing_earlier_releases_changes_no_value(files, edits):
    reused = ReleaseFeatures()
    for path, part, value in edits:
        files[path][part] = value
        sources = {f"{name}.java": text for name in files if (text := source_of(name, **files[name]))}
        measured = measures(sources)
        assert reused.of(measured) == ReleaseFeatures().of(dict(reversed(measured.items())))
