"""Reading only what changed must give what reading the whole file gives."""

import random
import re
from functools import partial
from pathlib import Path

import pytest

from benchmarks.versions_agreement import facts
from labelkit.source import boundaries, code, parse, versions
from labelkit.source.versions import parse_cheaply, parse_version, parse_whole

BASKETS = sorted((Path(__file__).parents[2] / "fixtures/source/languages").iterdir())
STRAY_LINES = [
    *(b"/*", b"*/", b'"""', b"`", b"{", b"}", b"(", b";", b"end", b"else", b"rescue", b"x = 1 \\", b""),
    *(b"#if 0", b"#ifdef A", b"#else", b"#endif", b"#[inline]", b"@marked", b"static", b"// a", b"# a"),
]


@pytest.fixture(autouse=True)
def divide_small_files(monkeypatch):
    monkeypatch.setattr(versions, "_SMALLEST_FILE", 0)
    monkeypatch.setattr(versions, "_SHORTEST_PIECE", 1)
    monkeypatch.setattr(boundaries, "_SMALLEST_DIVIDED", 1)
    versions._latest.clear()
    versions._just_read.clear()


@pytest.fixture
def bytes_read(monkeypatch):
    """The size of each text that a skeleton is made of."""
    sizes = []

    def counting(make, language, source, *more):
        sizes.append(len(source))
        return make(language, source, *more)

    for name in ("skeleton_by_pattern", "skeleton_from_tree"):
        monkeypatch.setattr(code, name, partial(counting, getattr(code, name)))
    return sizes


def long_file(basket, copies):
    head, _, body = basket.read_bytes().partition(b"\n\n")
    renamed = (re.sub(rb"(?i)\b(total|size|zero|basket)\b", rb"\g<1>%d" % n, body) for n in range(copies))
    return b"\n".join([head, *renamed])


def edited(text, chance):
    lines = text.split(b"\n")
    at, other = chance.randrange(len(lines)), chance.randrange(len(lines))
    span = slice(at, at + chance.choice([1, 1, 2, 5, 12]))
    match chance.randrange(6):
        case 0:
            del lines[span]
        case 1:
            lines[other:other] = lines[span]
        case 2:
            lines.insert(at, re.match(rb" *", lines[at])[0] + chance.choice(STRAY_LINES))
        case 3:
            lines[span] = [b"    " + line for line in lines[span]]
        case _:
            lines[span] = [re.sub(rb"\d+", b"%d" % chance.randrange(9), line) for line in lines[span]]
    return b"\n".join(lines)


def assert_read_alike(path, *texts):
    for text in texts:
        assert facts(parse_version(path, text)) == facts(parse(path, text)), text.decode()


@pytest.mark.parametrize("basket", BASKETS, ids=lambda path: path.suffix)
def test_random_edits_are_read_as_whole_files_are(basket):
    chance, text = random.Random(basket.suffix), long_file(basket, 3)
    for _ in range(40):
        changed = edited(text, chance)
        assert_read_alike(basket.name, text, changed)
        if not parse(basket.name, changed).misparsed:
            text = changed


@pytest.mark.parametrize("basket", BASKETS, ids=lambda path: path.suffix)
def test_a_version_is_read_alike_whatever_was_asked_of_those_before_it(basket):
    chance, text = random.Random(basket.suffix), long_file(basket, 6)
    for _ in range(60):
        if not parse(basket.name, changed := edited(text, chance)).misparsed:
            text = changed
        code = chance.choice([parse_version, parse_version, parse_whole, parse_cheaply])(basket.name, text)
        for name in chance.sample(["lines", "located"], chance.randrange(3)):
            assert getattr(code.unstyled, name) == getattr(parse(basket.name, text).unstyled, name)
        if chance.random() < 0.3:
            assert code.functions == parse(basket.name, text).functions


@pytest.mark.parametrize("basket", BASKETS, ids=lambda path: path.suffix)
def test_a_small_edit_reads_little_of_a_long_file(basket, bytes_read):
    text = long_file(basket, 20)
    facts(parse_version(basket.name, text))
    changed = re.sub(rb"(?i)(total)7", rb"\1_seven", text)
    found = facts(parse_version(basket.name, changed))
    assert 0 < sum(bytes_read[1:]) < len(text) / 5
    assert found == facts(parse(basket.name, changed))


def test_a_function_keeps_the_decisions_that_were_left_out():
    steps = "".join(f"  if (a{n}) {{ b(); }}\n  function f{n}() {{ return c ? 1 : 2; }}\n" for n in range(9))
    text = f"function outer() {{\n{steps}  last();\n}}\n".encode()
    assert_read_alike("a.js", text, text.replace(b"a4", b"z"), b"first();\n" + text.replace(b"a6", b"y"))


def test_unchanged_methods_take_the_new_name_of_their_class():
    text = b"class A:\n" + b"".join(b"    def f%d(self):\n        return 1\n" % n for n in range(5))
    assert_read_alike("a.py", text, text.replace(b"class A", b"class B"), text.replace(b"\n", b"\r\n"))


def test_a_csharp_branch_is_read_alike_when_its_if_is_left_out():
    fields = [b"".join(b"  int %b%d;\n" % (name, n) for n in range(4)) for name in (b"a", b"b", b"c")]
    text = b"class A {\n%b#if B\n%b#else\n%b#endif\n}\n" % tuple(fields)
    assert_read_alike("a.cs", text, text.replace(b"b3", b"d").replace(b"c0", b"e"))


def test_a_csharp_file_with_rival_branches_is_read_by_its_changes(bytes_read):
    method = b"#if B\n  int F%d(int a)\n#else\n  int F%d(long a) // b\n#endif\n  { return 1; }\n  int g%d;\n"
    text = b"class A {\n%b}\n" % b"".join(method % (n, n, n) for n in range(30))
    facts(parse_version("a.cs", text))
    changed = text.replace(b"F7(", b"H(")
    found = facts(parse_version("a.cs", changed))
    assert 0 < sum(bytes_read[1:]) < len(text) / 5
    assert found == facts(parse("a.cs", changed))
    assert len(found["functions"]) == 30


def test_members_that_are_indented_out_of_line():
    text = b"class A\n  def a\n  end\npublic\n  def b\n  end\n  def c\n  end\nprivate\n  def d\n  end\nend\n"
    longer = text.replace(b"  def c\n", b"  def c\n    more\n")
    assert_read_alike("a.rb", text, longer, longer + b"last\n")


@pytest.mark.parametrize("basket", BASKETS, ids=lambda path: path.suffix)
def test_versions_of_two_branches_may_take_turns(basket, bytes_read):
    old = long_file(basket, 20)
    branches = old, re.sub(rb"(?i)\b(total|size|zero|basket)(\d+)", rb"\1_\2", old)
    assert_read_alike(basket.name, *branches)
    for text in branches:
        changed = re.sub(rb"(?i)(total)_?7", rb"\1_seven", text)
        bytes_read.clear()
        found = facts(parse_version(basket.name, changed))
        assert 0 < sum(bytes_read) < len(text) / 5
        assert found == facts(parse(basket.name, changed))
