from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from labelkit.source import ReleaseFeatures, language_of, parse
from labelkit.source.grammars import find_row_kinds, parse_tree
from labelkit.source.languages import LANGUAGES
from labelkit.source.skeleton import skeleton_by_pattern, skeleton_from_tree

FIXTURES = Path(__file__).parents[2] / "fixtures" / "source"
SAMPLES = sorted((FIXTURES / "languages").glob("[Bb]asket.*"))

SAME = [
    ("java", b"a = b + 1; // c", b"a=b/* c */+\n1;"),
    ("java", b"List<List<A> > a;", b"List<List<A>> a;"),
    ("java", b"x = a++ + b;", b"x = a+++b;"),
    ("java", b"x = -1; y = a && !b;", b"x=-1;y=a&&!b;"),
    ("java", b"builder1\n  .build();", b"builder1.build();"),
    ("java", b's = """\r\n a\r\n""";\r\n', b's = """\n a\n""";'),
    ("java", b"// c\rint a;\r", b"int a;\n"),
    ("java", b"\xef\xbb\xbfint a; // caf\xe9", b"int a;"),
    ("java", b"class A { void f( { /* broken */", b"class A{void f({"),
    ("py", b'"""Doc."""\ndef f():\n  "Doc."\n  return 1\n', b"def f():\n\treturn 1  # c"),
    ("py", b"if a:\n  b\n      # c", b"if a:\n  b\n"),
    ("py", b"if a: b", b"if a:\n    b\n"),
    ("py", b"x = (a +\n  b)\ny = a + \\\n b", b"x = (a + b)\ny = a + b"),
    ("c", b"#define A 1 /* c\n */ + 2\n", b"#  define A 1 \\\n + 2\n"),
    ("c", b"#include   <a.h> // c\nchar * * p;", b"#include<a.h>\nchar **p;"),
    ("cs", b"/// <summary>A</summary>\nclass A\n{\n}", b"class A {}"),
    ("js", b"f(a,\n  b)\ng()", b"f(a, b)\n\n// c\ng()"),
    ("jsx", b"x = <a>\n  text\n</a>", b"x = <a>\n      text\n  </a>"),
    ("ts", b"type A<T> = T", b"type A<T>= T"),
    ("go", b"func f() { g() }", b"func f() {\n\tg()\n}\n"),
    ("rs", b"/* a /* b */ c */ fn f() { 0 .. 5 }", b"/// Doc\nfn f() {0..5}"),
    ("rb", b"=begin\nc\n=end\nf(a,\n b) # c", b"f(a, b)"),
    ("php", b"<?php # c\nf( 1 );", b"<?php f(1);"),
    ("kt", b"val a = b\n  .c() // c", b"val a = b.c()"),
    ("scala", b"object A:\n  def f =\n    1\n", b"object A:\n    def f =\n        1 // c\n"),
    ("txt", b"a\r\nb\r\n", b"a\nb\n"),
]

DIFFERENT = [
    ("java", b"int a b;", b"int ab;"),
    ("java", b"int a/**/b;", b"int ab;"),
    ("java", b's = "a b";', b's = "a  b";'),
    ("java", b's = "http://a";', b's = "http://b";'),
    ("java", b'c = \'"\'; s = "//a";', b'c = \'"\'; s = "//b";'),
    ("java", b's = """\n a""";', b's = """\n  a""";'),
    ("java", b"x = a + ++b;", b"x = a++ + b;"),
    ("java", b"x = a >> b;", b"x = a > > b;"),
    ("java", b"// \\u000a a();", b"// \\u000a b();"),
    ("java", b"/* \\u002a/ a(); /* */", b"/* \\u002a/ b(); /* */"),
    ("java", b's = "caf\xe9";', b's = "caf\xe8";'),
    ("java", b's = "\x00";', b's = "\x040";'),
    ("java", b's = "open  a', b's = "open a'),
    ("java", b"a(); /* open a", b"a(); /* open b"),
    ("java", b"import a.B; class C {}", b"import b.B; class C {}"),
    ("py", b"if a:\n  b\n  c", b"if a:\n  b\nc"),
    ("py", b"if a: b; c", b"if a: b;\nc"),
    ("py", b"a\n(b)", b"a(b)"),
    ("py", b"a\n  b", b"a\nb"),
    ("py", b'x = 1\n"a"', b'x = 1\n"b"'),
    ("py", b'def f():\n f"{a()}"', b'def f():\n f"{b()}"'),
    ("py", b'x = f"{a["#"]} b"', b'x = f"{a["#"]} c"'),
    ("py", b'x = """open\n# a', b'x = """open\n# b'),
    ("py", b"f(\nif a:\n  b\n  c", b"f(\nif a:\n  b\nc"),
    ("c", b"#define F(x) x", b"#define F (x) x"),
    ("c", b"#define A 1\n;", b"#define A 1;"),
    ("c", b"#define A\nb", b"#define A b"),
    ("c", b"#if 0\na\n#endif", b"#if 0\nb\n#endif"),
    ("c", b"#include <a//b.h>", b"#include <a//c.h>"),
    ("c", b"// c \\\na();", b"// c\na();"),
    ("c", b'f(L"a");', b'f(L "a");'),
    ("c", b"a\\\nb;", b"a b;"),
    ("cpp", b's = R"x(" // a)x";', b's = R"x(" // b)x";'),
    ("cpp", b"n = 1'0; s = \"'//a\";", b"n = 1'0; s = \"'//b\";"),
    ("cs", b's = $"{a} b";', b's = $"{a}  b";'),
    ("cs", b"#region a\n#endregion", b"#region b\n#endregion"),
    ("js", b"function f() { return\nx }", b"function f() { return x }"),
    ("js", b"a\n++b", b"a++\nb"),
    ("js", b"x = /a b/", b"x = /a  b/"),
    ("js", b"x = `a\n// b`", b"x = `a\n// c`"),
    ("js", b"x = <a>b c</a>", b"x = <a>b  c</a>"),
    ("js", b"x = <a><b/> <c/></a>", b"x = <a><b/><c/></a>"),
    ("js", b"x = <a>b  c</a", b"x = <a>b c</a"),
    ("tsx", b"x = <a>http://b</a>", b"x = <a>http://c</a>"),
    ("tsx", b"x = <a>{b} {c}</a>", b"x = <a>{b}{c}</a>"),
    ("ts", b"type A = `a ${B}`", b"type A = `a  ${B}`"),
    ("go", b"var s = `a\n b`", b"var s = `a\n  b`"),
    ("go", b"func f() { return\ng() }", b"func f() { return g() }"),
    ("rs", b'const S: &str = r#"a " //b"#;', b'const S: &str = r#"a " //c"#;'),
    ("rs", b"m!(' ');", b"m!('\t');"),
    ("rb", b"x = <<A\n # b\nA\n", b"x = <<A\n # c\nA\n"),
    ("rb", b"x = <<A\nb\nA\n", b"x = <<A\n b\nA\n"),
    ("rb", b"f -1", b"f - 1"),
    ("rb", b"f [1]", b"f[1]"),
    ("rb", b"f (1).g", b"f(1).g"),
    ("rb", b"%w[a -b]", b"%w[a-b]"),
    ("rb", b"f\n__END__\n# a", b"f\n__END__\n# b"),
    ("php", b"<p>a b</p><?php f();", b"<p>a  b</p><?php f();"),
    ("php", b"<?php f(); ?> <?php g();", b"<?php f(); ?><?php g();"),
    ("php", b" <?php f();", b"<?php f();"),
    ("php", b"<?php // c ?> a", b"<?php // c ?> b"),
    ("php", b"<?php $a = <<<A\n b\nA;\n", b"<?php $a = <<<A\n  b\nA;\n"),
    ("php", b"<?php $a = 1 . 5;", b"<?php $a = 1.5;"),
    ("php", b"<?php $a = new \\B;", b"<?php $a = new\\B;"),
    ("kt", b"fun `a + b`() {}", b"fun `a+b`() {}"),
    ("kt", b"fun f() {\na\n-b\n}", b"fun f() {\na -b\n}"),
    ("scala", b"val x = a + -b", b"val x = a +- b"),
    ("scala", b"val x = <a>b  c</a>", b"val x = <a>b c</a>"),
    ("scala", b"def f =\n  if a then\n    b\n    c\n", b"def f =\n  if a then\n    b\n  c\n"),
    ("cs", "class A {} // a".encode("utf-16"), "class A {} // b".encode("utf-16")),
    ("txt", b"a b", b"a  b"),
]


@pytest.mark.parametrize(("suffix", "one", "other"), SAME)
def test_comments_and_layout_do_not_count(suffix, one, other):
    one, other = parse(f"a.{suffix}", one), parse(f"a.{suffix}", other)
    assert one.hash == other.hash is not None
    assert one.statements == other.statements


@pytest.mark.parametrize(("suffix", "one", "other"), DIFFERENT)
def test_every_other_byte_counts(suffix, one, other):
    assert parse(f"a.{suffix}", one).hash != parse(f"a.{suffix}", other).hash


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.java", b""),
        ("a.java", b"/* a */\n// b\n"),
        ("a.py", b'"""A."""\n# b'),
        ("a.go", b"// a"),
        ("a", b"\n"),
    ],
)
def test_a_file_without_code_has_no_hash(path, text):
    assert parse(path, text).hash is None
    assert parse(path, text).statements == []


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda file: file.name)
def test_each_language_ignores_comments_but_not_strings(sample):
    text = sample.read_bytes()
    restyled = text.replace(b"if only", b"reworded").replace(b"\n", b"  \r\n\r\n").replace(b" += ", b"+=")
    assert parse(sample.name, restyled).hash == parse(sample.name, text).hash
    assert parse(sample.name, restyled).statements == parse(sample.name, text).statements
    assert parse(sample.name, text.replace(b"small  if", b"small if")).hash != parse(sample.name, text).hash


def grammar_tokens(path, text):
    tokens, pending = [], [parse_tree(language_of(path), text)]
    while pending:
        node = pending.pop()
        if node.child_count and node.type != "string_literal":
            pending += reversed(node.children)
        elif not node.is_extra:
            tokens.append(node.text)
    return tokens


@given(st.sampled_from(sorted(FIXTURES.glob("*/*.java"))), st.randoms(use_true_random=False))
def test_java_read_by_pattern_has_the_grammars_tokens(file, random):
    """Any layout between the grammar's tokens is the same code, and a space inside one is not."""
    code = parse(file.name, file.read_bytes())
    tokens = grammar_tokens(file.name, file.read_bytes())
    gaps = [b" ", b"\n", b"\r\n\t", b' /* " */', b" // '\n"]
    relaid = parse(file.name, b"".join(token + random.choice(gaps) for token in tokens))
    assert (relaid.hash, relaid.statements, relaid.class_hashes) == (
        code.hash,
        code.statements,
        code.class_hashes,
    )

    index = random.choice([index for index, token in enumerate(tokens) if len(token) > 1])
    tokens[index] = tokens[index][:1] + b" " + tokens[index][1:]
    assert parse(file.name, b" ".join(tokens)).hash != code.hash


FRAGMENTS = [
    *(bytes([byte]) for byte in b" \t\n\r\\\"'`#{}()[];:,.<>=+%\x00\x01\xe9"),
    *(
        b"/*",
        b"*/",
        b"//",
        b'"""',
        b"if ",
        b"def f",
        b"class A",
        b"import a",
        b"case ",
        b"<?php ",
        b"?>",
        b"x",
    ),
]


@pytest.mark.parametrize("language", LANGUAGES, ids=lambda language: language.suffixes.split()[0])
@settings(max_examples=60)
@given(st.sampled_from(SAMPLES), st.lists(st.sampled_from(FRAGMENTS), max_size=20), st.integers(0, 500))
def test_any_bytes_give_forms_that_fit_together(language, sample, fragments, cut):
    path = "a" + language.suffixes.split()[0]
    start = sample.read_bytes()[:cut]
    text = start + b"".join(fragments)
    code = parse(path, text)
    assert len(code.lines) == len(text.removesuffix(b"\n").split(b"\n")) if text else not code.lines
    assert len(code.statement_lines) == len(code.statements)
    assert all(0 <= first <= last < len(code.lines) for first, last in code.statement_lines)
    assert len(ReleaseFeatures().of({path: code.measure()})[path]) == 44

    respaced = parse(path, start + b" " + b"".join(fragments))
    assert respaced.hash != code.hash or respaced.statements == code.statements


def pieces(*texts):
    return st.lists(st.sampled_from(texts), max_size=5).map(b"".join)


TRICKY = (b"a", b" ", b"//", b"* ", b"{", b";", b"\\\\", b'\\"', b"\\'")
COMMENTS = pieces(*TRICKY, b'"', b"'", b"/*a").flatmap(
    lambda text: st.sampled_from([b" ", b"\n", b"/* %b\n*/" % text, b"// %b.\n" % text])
)
STRINGS = pieces(*TRICKY, b"/*", b"*/", b"'").map(b'"%b"'.__mod__)
CHARACTERS = st.sampled_from([b"'\"'", b"'\\''", b"'\\\\'", b"'/'", b"a", b"1"])
LONG_TEXT = pieces(*TRICKY, b"/*", b'" ', b"\n", b")")
C_VALUES = STRINGS | CHARACTERS | st.tuples(st.sampled_from([b"L", b"u8"]), STRINGS).map(b"".join)
VALUES = {
    "c": C_VALUES,
    "cpp": C_VALUES | LONG_TEXT.map(b'R"x(%b)x"'.__mod__),
    "java": STRINGS | CHARACTERS | LONG_TEXT.map(b'"""\n%b"""'.__mod__),
}


@cache
def by_grammar_alone(language):
    comments, literals = {
        "C": ("comment", "string_literal char_literal"),
        "C++": ("comment", "string_literal char_literal raw_string_literal"),
        "Java": ("line_comment block_comment", "string_literal character_literal"),
    }[language.name]
    return replace(language, lexical=b"", quotes=(b"(?!)",), comments=comments, literals=literals)


@pytest.mark.parametrize("suffix", VALUES)
@settings(max_examples=60, derandomize=True)
@given(st.data())
def test_a_pattern_finds_the_comments_and_literals_that_the_grammar_finds(suffix, data):
    arguments = data.draw(st.lists(st.tuples(COMMENTS, VALUES[suffix], COMMENTS).map(b"".join), max_size=4))
    source = b"void f() { g(%b); }\n" % b",".join(arguments)
    language = language_of(f"a.{suffix}")
    plain = by_grammar_alone(language)
    root = parse_tree(plain, source)
    # The grammar of Java takes `//` on the last line of a text block for a comment.
    assume(not root.has_error)
    text, literals = skeleton_from_tree(plain, source, find_row_kinds(plain, root))
    assert skeleton_by_pattern(language, source) == (text.rstrip(b" "), literals)
