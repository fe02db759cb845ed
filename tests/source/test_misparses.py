"""Code that a grammar misreads is measured right or not at all."""

import subprocess
import sys
from pathlib import Path

import pytest

from labelkit.source import SOURCE_FEATURES, ReleaseFeatures, parse, parsed_cleanly

ROOT = Path(__file__).parents[2]
SAMPLES = sorted((ROOT / "fixtures/source/languages").glob("[Bb]asket.*"))
AFTER = "\nfun last(x: Int) {\n  if (x > 0) g()\n}\n"


def features(path, text):
    row = ReleaseFeatures().of({path: parse(path, text).measure()})[path]
    return dict(zip(SOURCE_FEATURES, row, strict=True))


@pytest.mark.parametrize(
    ("suffix", "text", "functions", "complexity"),
    [
        ("kt", "context(log: Log)\nfun f() {}" + AFTER, 2, 3),
        (
            "kt",
            "fun f(x: Any) = when (x) {\n is Int if x > 0 -> 1\n else if b -> 2\n else -> 0\n}" + AFTER,
            2,
            6,
        ),
        (
            "kt",
            "class A {\n class B // c\n @C internal constructor(val a: Int) {\n fun f() {}\n }\n}" + AFTER,
            2,
            3,
        ),
        ("kt", 'fun f() = $$"${ $$a"' + AFTER, 2, 3),
        ("kt", "fun f() {\n while (a && !final) {\n by.g()\n }\n}" + AFTER, 2, 4),
        ("kt", "fun f() {\n val a = b()\n get(a)\n}" + AFTER, 2, 3),
        ("kt", "class A { fun f() {} }" + AFTER, 2, 3),
        ("h", "class SHOP_EXPORT Till {\npublic:\n int f() { if (a) b(); }\n int g() {}\n};", 2, 3),
        (
            "h",
            "BEGIN_NAMESPACE\nDECLARE(a)\nAPI(int) CALL f() NOTHROW { EACH(a) { if (b) c(); } }\nEND",
            1,
            2,
        ),
        ("h", '#ifdef __cplusplus\nextern "C" {\n#endif\nint f() {}\n#ifdef __cplusplus\n}\n#endif', 1, 1),
        ("c", "#if A\nint f(int a) {\n#else\nint f(long a) {\n#endif\n if (a) b();\n}\nint g() {}", 2, 3),
        ("c", "#if A\nint f() {}\n#else\nint f() { if (a) b(); }\n#endif\n#if 0\nan { aside\n#endif", 2, 3),
        (
            "cs",
            "class A {\nvoid F() {\n#if B\nif (a) {\n#else\nif (b) { // c\n#endif\n}\n}\nvoid G() {}\n}",
            2,
            3,
        ),
        (
            "cs",
            "class A {\n#if B\nvoid F() {}\n#elif C\nvoid G() {}\n#else\nvoid H() { if (a) b(); }\n#endif\n}",
            3,
            4,
        ),
        ("cs", 'class A {\nstring F() => @"\n#endif";\n/*\n#if */ void G() { if (a) b(); }\n}', 2, 3),
        ("cs", "interface A {\nvoid F()\n#if B\n{ if (a) b(); }\n#else\n;\n#endif\nvoid G() {}\n}", 2, 3),
        (
            "cs",
            'class A {\nint F = G(\n#if B\n1\n#else\n@"b\nif {\nc"\n#endif\n);\nvoid G() { if (a) b(); }\n}',
            1,
            2,
        ),
        ("rs", "fn f() -> R {\n let a = try!(b());\n if a { try!(c()); }\n}\nfn g() {}", 2, 3),
        ("js", "function f() {\n a = 1 2 ** * 3;\n if (a) b();\n}\nfunction g() {}", 2, 3),
    ],
)
def test_what_a_grammar_alone_misreads_is_counted_right(suffix, text, functions, complexity):
    measured = features(f"a.{suffix}", text.encode())
    assert (measured["NMIMP"], measured["WMC"]) == (functions, complexity)


def test_a_csharp_directive_is_one_unit_and_no_statement():
    text = (
        b"class A {\n#region Parts // a\n#if B\nint x;\n#else\nint y; /* b */ int z;\n#endif\n#endregion\n}\n"
    )
    code = parse("a.cs", text)
    assert code.statements[1:-1] == b"#region Parts|#if B|int x;|#else|int y;|int z;|#endif|#endregion".split(
        b"|"
    )
    assert features("a.cs", text)["stms"] == features("a.cs", b"class A { int x; int y; int z; }")["stms"]
    assert code.hash == parse("a.cs", text.replace(b"// a", b"").replace(b"/* b */", b"")).hash
    assert code.hash != parse("a.cs", text.replace(b"#if B", b"#if C")).hash


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda file: file.name)
def test_a_broken_file_keeps_its_size_and_statements_but_has_no_function_metrics(sample):
    text = sample.read_bytes()
    broken = text + {".py": b"def (\n", ".rb": b"def f\nif a\n"}.get(sample.suffix, b"\n} } if {\n")
    measured = features(sample.name, broken)
    assert not parsed_cleanly(parse(sample.name, broken).measure())
    assert measured.pop("loc") > features(sample.name, text)["loc"]
    assert (measured.pop("stms") is not None) == (sample.suffix in (".c", ".cpp", ".py"))
    assert set(measured.values()) == {None}
    statements = parse(sample.name, text).statements
    assert parse(sample.name, broken).statements[: len(statements)] == statements


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda file: file.name)
def test_a_file_that_is_cut_off_keeps_most_of_its_statements(sample):
    text = sample.read_bytes()
    kept = parse(sample.name, b"".join(text.splitlines(keepends=True)[:-5])).statements
    assert len(set(kept) - set(parse(sample.name, text).statements)) <= 2 < len(kept)


def test_source_saved_as_utf_16_has_only_its_lines_counted():
    measured = features("a.cs", "class A { void F() {} }".encode("utf-16"))
    assert {name for name, value in measured.items() if value is not None} == {"loc"}


def test_unfinished_kotlin_does_not_hang_the_grammar():
    unfinished = [
        b"val limit = 1\n@Marker",
        b"val a = 1\n@B(c",
        b'{s("")\nn{s("")}\n\x04D }\nfun f() {\n a, "b")\n c(d,',
    ]
    script = f"from labelkit.source import parse\nfor text in {unfinished}: parse('a.kt', text).measure()"
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True, timeout=60)


@pytest.mark.parametrize(("path", "text"), [("a.py", b' """\n'), ("a.scala", b"s(case _=>\n")])
def test_a_block_that_is_cut_off_ends_within_the_file(path, text):
    assert set(parse(path, text).statement_lines) == {(0, 0)}


def test_mutated_fixtures_break_nothing():
    command = [sys.executable, "-m", "benchmarks.fuzz_source", "--cases", "100"]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert run.stdout.count("passed") == 13, run.stderr
