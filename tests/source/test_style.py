"""What a formatter changes does not count for labels, and what changes the meaning does."""

from pathlib import Path

import pytest

from labelkit.source import parse

SAMPLES = sorted((Path(__file__).parents[2] / "fixtures/source/languages").iterdir())


def statements(path, text):
    return parse(path, text.encode()).unstyled.statements


@pytest.mark.parametrize(
    ("path", "one", "other"),
    [
        ("a.py", "charge(a, u'net', 'it\\'s')", 'charge(\n    a,\n    "net",\n    "it\'s",\n)'),
        ("a.py", "if a and b:\n    x = a + b", "if (\n    a and b\n):\n    x = (\n  a + b\n)"),
        ("a.py", "x = (a, b,)", "x = a, b"),
        ("a.js", "if (x) f('a')\nelse g([1, 2,])", 'if (x) {\n  f("a");\n} else {\n  g([1, 2]);\n}'),
        ("a.ts", "const f = x => { return (x + 1) }", "const f = (x) => {\n  return x + 1;\n};"),
        ("a.c", "int f() { for (;;) g(); return (0); }", "int f() { for (;;) { g(); } return 0; }"),
        (
            "A.java",
            "class A { void f() { if (x) a(); else b(); } }",
            "class A { void f() { if (x) { a(); } else { b(); } } }",
        ),
        ("a.cs", "class A { void F() { if (x) return; } }", "class A { void F() { if (x) { return; } } }"),
        ("a.rs", "fn f() { g(S { a: 1 }); }", "fn f() {\n g(S {\n a: 1,\n });\n}"),
        ("a.go", "func f() { g(a, b) }", "func f() {\n g(\n a,\n b,\n )\n}"),
        ("a.rb", "puts 'a'", 'puts "a"'),
    ],
)
def test_style_does_not_count(path, one, other):
    assert statements(path, one) == statements(path, other)
    assert parse(path, one.encode()).hash != parse(path, other.encode()).hash


@pytest.mark.parametrize(
    ("path", "one", "other"),
    [
        ("a.py", "x = (a,)", "x = (a)"),
        ("a.py", "f((g(a, b),))", "f((g(a, b)))"),
        ("a.py", "x = '\"'", 'x = "\'"'),
        ("a.py", "x = b'a'", "x = 'a'"),
        ("a.rb", "puts '#{a}'", 'puts "#{a}"'),
        ("a.php", "<?php echo '$a';", '<?php echo "$a";'),
        ("a.c", "int x = a == (b || c);", "int x = a == b || c;"),
        ("a.c", "int x = (a + b) * (c);", "int x = a + b * c;"),
        ("a.c", "int f() { if (x) a(); b(); }", "int f() { if (x) { a(); b(); } }"),
        ("a.c", "int f() { if (x); a(); }", "int f() { if (x) a(); }"),
        ("a.c", "char c = 'a';", 'char c = "a";'),
    ],
)
def test_meaning_counts(path, one, other):
    assert statements(path, one) != statements(path, other)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_lines_stay_where_they_were(sample):
    code = parse(sample.name, sample.read_bytes())
    plain = code.unstyled
    assert len(plain.lines) == len(code.lines)
    assert len(plain.statements) == len(plain.statement_lines)
    assert plain.statement_lines[-1] == code.statement_lines[-1]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.php", "<?php $url->path($a)->tidy(); $b = [1 => 2];"),
        ("a.cpp", "void f() { path(a)->tidy(); b = c <=> d; }"),
        ("a.cs", "class A { void F() { path(a)->tidy(); G(b => c); } }"),
    ],
)
def test_the_argument_of_a_call_before_an_arrow_is_no_parameter_of_a_lambda(path, text):
    assert any(b"a)->tidy" in statement for statement in statements(path, text))
