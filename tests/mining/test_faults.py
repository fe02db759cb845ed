"""What counts as a fix's fault, and which versions hold it."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import labelkit
from labelkit.fixes.edits import describe_edit, edit_of
from labelkit.fixes.faults import separate
from labelkit.fixes.logistic import shipped_weights
from labelkit.fixes.matching import Matcher
from labelkit.source import parse
from labelkit.source.outline import Outline, pack_outline
from tests.support.cart import bugs_of

SUM = "def add(a, b):\n    total = a %s b\n    return total\n"
PAY = """\
def pay(cart, card):
    amount = cart.total()
    fee = card.fee(amount)
    card.charge(amount %s fee)
    cart.clear()
    return Receipt(amount, fee)
"""
WRITE = "def write(out, text):\n    data = text.encode()\n%s    out.write(data)\n    out.flush()\n"
CUT = "    if OLD_SYSTEM:\n        data = data[:32000]\n"


@pytest.fixture
def labels(repo, tmp_path):
    """A file's labels in the order of releases, given exactly these fixes."""

    def of(name, *fixes):
        (file := tmp_path / "fixes.csv").write_text("\n".join(["commit", *fixes]))
        of.result = labelkit.mine(repo, fixes=file, releases=repo.git("tag").replace("v", "").split())
        assert of.result.findings.groups == []
        return list(bugs_of(of.result, name).values())

    return of


def test_a_helper_that_a_fix_adds_matches_no_earlier_release(repo, labels):
    start = "def one(x):\n    return x + 1\n\n\ndef two(x):\n    return x * 2\n"
    parse_line = '\n\ndef parse(line):\n    parts = line.split(",")\n    return %s(parts[0])\n'
    helper = start.replace("def two", "def to_int(t):\n    return int(t or 0)\n\n\ndef two")
    repo.commit("Start", {"text.py": start}, tag="v1.0")
    repo.commit("Add parse", {"text.py": start + parse_line % "int"}, tag="v1.1")
    fix = repo.commit("Fix", {"text.py": helper + parse_line % "to_int"}, tag="v1.2")
    assert labels("text.py", fix) == [0, 1, 0]
    assert labels.result.bugs[["lines", "function"]].to_numpy().tolist() == [["11", "parse"]]


@pytest.mark.parametrize(
    ("message", "header", "date", "expected"),
    [
        ("Drop support for the old system", "def write(out: Stream, text: str) -> None:", None, 0),
        ("Tidy", "def write(out: Stream, text: str) -> None:", None, 0),
        ("Remove the workaround", "def write(out, text):", None, 0),
        ("Simplify", "def write(out, text):", "2024-01-01", 0),
        ("That broke the build", "def write(out, text):", None, 1),
        ('Revert "Fix"', "def write(out: Stream, text: str) -> None:", "2024-01-01", 1),
    ],
)
def test_after_its_fix_a_bug_is_back_only_by_a_rollback(message, header, date, expected, repo, labels):
    repo.commit("Start", {"console.py": WRITE % ""}, tag="v1.0")
    fix = repo.commit("Fix", {"console.py": WRITE % CUT})
    repo.commit("Grow", {"console.py": WRITE % CUT + "LIMIT = 3\n"}, tag="v1.1")
    later = (WRITE % "").replace("def write(out, text):", header) + "LIMIT = 3\n"
    repo.commit(message, {"console.py": later}, date=date, tag="v2.0")
    assert labels("console.py", fix) == [1, 0, expected]


def test_a_member_is_missing_only_where_its_class_is(repo, labels):
    others = [
        "".join(f"class {name}Error(Exception):\n    'Doc'\n" for name in own) for own in ("ABC", "DEF")
    ]
    new = "class JsonError(Exception):\n    'Doc'\n"
    method = "    def __init__(self, text):\n        self.text = text\n"
    repo.commit("Start", {"errors.py": "".join(others)}, tag="v1.0")
    repo.commit("Add an error", {"errors.py": new.join(others)}, tag="v1.1")
    fix = repo.commit("Fix", {"errors.py": (new + method).join(others)}, tag="v1.2")
    assert labels("errors.py", fix) == [0, 1, 0]


def test_a_variable_that_becomes_a_field_is_no_fault(repo, labels):
    code = "class V {\n%s V(String s) {\n %s = read(s);\n all = %s * 100;\n }\n%s}\n"
    check = " boolean isNew() {\n return all %s 200;\n }\n"
    repo.commit("Start", {"V.java": code % ("", "int major", "major", "")}, tag="v1.0")
    repo.commit("Check", {"V.java": code % ("", "int major", "major", check % ">")}, tag="v1.1")
    fixed = code % (" private int first;\n", "this.first", "first", check % ">=")
    assert labels("V.java", repo.commit("Fix", {"V.java": fixed}, tag="v1.2")) == [0, 1, 0]


def test_a_doubled_word_is_no_fault_of_an_earlier_wording(repo, labels):
    code = "def name(title):\n    title = title.strip()\n    if %s:\n        return title.upper()\n"
    repo.commit("Start", {"codes.py": code % "not title.startswith('a')"}, tag="v1.0")
    repo.commit("Widen", {"codes.py": code % "not not title.startswith(('a', 'b'))"}, tag="v1.1")
    fix = repo.commit("Fix", {"codes.py": code % "not title.startswith(('a', 'b'))"}, tag="v1.2")
    assert labels("codes.py", fix) == [0, 1, 0]


def test_a_formatter_hides_no_bug(repo, labels):
    code = "def price(a, b):\n    return charge(%s)\n"
    wrapped = '\n        a,\n        b - %d,\n        "net",\n    '
    repo.commit("Start", {"till.py": code % "a, b, 'net'"}, tag="v1.0")
    bug = repo.commit("Give a discount", {"till.py": code % "a, b - 2, 'net'"}, tag="v1.1")
    repo.commit("Format", {"till.py": code % (wrapped % 2)}, tag="v1.2")
    fix = repo.commit("Fix", {"till.py": code % (wrapped % 1)}, tag="v1.3")
    assert labels("till.py", fix) == [0, 1, 1, 0]
    assert set(labels.result.bugs["introduced_by"]) == {bug}


def test_a_fault_is_known_under_other_names(repo, labels):
    repo.commit("Start", {"pay.py": (PAY % "-").replace("amount", "price")}, tag="v1.0")
    repo.commit("Rename", {"pay.py": PAY % "-"})
    assert labels("pay.py", repo.commit("Fix", {"pay.py": PAY % "+"}, tag="v1.1")) == [1, 0]


@pytest.mark.parametrize(("stays", "expected"), [(False, [1, 0, 0]), (True, [0, 0, 0])])
def test_a_fault_is_followed_into_the_file_that_its_function_left(stays, expected, repo, labels):
    others = "".join(f"def step{n}(x):\n    return x * {n}\n" for n in range(20))
    repo.commit("Start", {"shop.py": others + PAY % "-"}, tag="v1.0")
    repo.commit("Split", {"shop.py": others + PAY % "-" * stays, "pay.py": PAY % "-"}, tag="v1.1")
    fix = repo.commit("Fix", {"pay.py": PAY % "+"}, tag="v1.2")
    assert labels("shop.py", fix) == expected
    assert bugs_of(labels.result, "pay.py") == {"1.1": 1, "1.2": 0}
    states = labelkit.affected(repo, fix=fix).revisions["state"]
    assert states[0] == ("not-introduced" if stays else "affected")


@pytest.mark.parametrize(("words", "expected"), [("Fixes: %s", [0, 1, 0]), ("See %s", [1, 1, 0])])
def test_a_commit_that_the_fix_blames_is_the_start_of_the_bug(words, expected, repo, labels):
    repo.commit("Start", {"pay.py": PAY % "-"}, tag="v1.0")
    cause = repo.commit("Charge fees", {"pay.py": PAY % "-" + "FEES = True\n"}, tag="v1.1")
    fix = repo.commit(f"Add the fee\n\n{words % cause}", {"pay.py": PAY % "+" + "FEES = True\n"}, tag="v1.2")
    assert labels("pay.py", fix) == expected
    assert (cause in labels.result.bugs["introduced_by"].tolist()) == (expected[0] == 0)
    reach = labelkit.affected(repo, fix=fix).revisions
    assert (reach["state"][:3] == "affected").tolist() == list(map(bool, expected))


def test_a_release_that_the_fix_names_is_the_first_with_the_bug(repo, labels):
    for minor in range(3):
        repo.commit("Work", {"pay.py": f"LEVEL = {minor}\n" + PAY % "-"}, tag=f"v1.{minor}")
    fix = repo.commit("Fix a regression in 1.1", {"pay.py": "LEVEL = 2\n" + PAY % "+"})
    assert labels("pay.py", fix) == [0, 1, 1]


def edits_of(files):
    return {
        path: edit_of(*describe_edit(path, old.encode(), new.encode())) for path, (old, new) in files.items()
    }


def faults_of(files):
    return separate({path: edit.hunks for path, edit in edits_of(files).items()}, [], [])


JAVA = "class A {\n  %s\n  int f(int x) {\n    %s\n    return g(x);\n  }\n}\n"


@pytest.mark.parametrize(
    ("others", "what"),
    [
        ({"b.py": (SUM % "+", (SUM % "+").replace("    return", '    log.debug("x")\n    return'))}, "log"),
        ({"A.java": (JAVA % ("", 'LOG.info("a");'), JAVA % ("", 'LOG.debug("a {}", x);'))}, "log"),
        ({"a.rs": ('fn f() { warn!("a"); g(); }', 'fn f() { debug!("b"); g(); }')}, "log"),
        (
            {"A.java": (JAVA % ("", "List<B> b = new C<B>();"), JAVA % ("", "final List<B> b = new C<>();"))},
            "syntax",
        ),
        (
            {"A.java": (JAVA % ("", 'h("net");'), JAVA % ('static final String NET = "net";', "h(NET);"))},
            "syntax",
        ),
        ({"b.py": (SUM % "+", (SUM % "+").replace("(a, b)", "(a: int, b: list[int]) -> int"))}, "syntax"),
        ({"A.java": (JAVA % ("", ""), JAVA % ("static Map M; static { M = load(); }", ""))}, "members"),
        (
            {
                "note.py": (
                    "def id(note):\n    return note.key\n",
                    "def get_id(note):\n    return note.key\n",
                ),
                "use.py": ("def show(n):\n    print(id(n))\n", "def show(n):\n    print(get_id(n))\n"),
            },
            "renamed",
        ),
        (
            {
                "tax.py": ("def tax(a):\n    return a\n", "def tax(a, zone):\n    return a\n"),
                "use.py": ("def show(n):\n    print(tax(n))\n", "def show(n):\n    print(tax(n, None))\n"),
            },
            "signature",
        ),
        (
            {"old.py": (SUM % "*" + PAY % "-", SUM % "*"), "base.py": (WRITE % "", WRITE % "" + PAY % "-")},
            "moved",
        ),
    ],
)
def test_what_is_done_along_with_a_fix_is_no_fault(others, what):
    faults, along_the_way = faults_of({"add.py": (SUM % "-", SUM % "+"), **others})
    assert list(faults) == ["add.py"]
    assert along_the_way.keys() == others.keys() and all(what in words for words in along_the_way.values())


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("A.java", JAVA % ("", "LOG.info(x.name());"), JAVA % ("", "LOG.info(String.valueOf(x));")),
        ("A.java", JAVA % ("", "s = new String(b);"), JAVA % ("", "s = newString(b);")),
        ("A.java", JAVA % ("", "lock(); read();"), JAVA % ("", "read(); lock();")),
        ("a.py", "def f(items=[]):\n    return items\n", "def f(items=()):\n    return items\n"),
        ("a.py", "def f(a, b):\n    return a + a\n", "def f(a, b):\n    return a + b\n"),
        ("a.py", "LIMIT = 3\n", "LIMIT = 30\n"),
    ],
)
def test_what_is_the_whole_fix_is_the_fault(path, old, new):
    assert list(faults_of({path: (old, new)})[0]) == [path]


@settings(max_examples=150)
@given(st.integers(0, 2**32))
def test_a_fault_is_in_the_code_before_its_fix_wherever_that_stands_and_not_after(seed):
    dice = random.Random(seed)

    def statement():
        return dice.choice([f"    v{dice.randrange(99)} = f{dice.randrange(999)}(x)\n", "    done(x)\n"])

    functions = [[f"def g{n}(x):\n", *(statement() for _ in range(dice.randint(2, 30)))] for n in range(4)]
    old = "".join(map("".join, functions))
    at = dice.randrange(1, len(functions[1]))
    functions[1][at : at + dice.randrange(2)] = ["    if x is None:\n        raise Missing(x)\n"]
    new = "".join(map("".join, functions))
    edit = edits_of({"a.py": (old, new)})["a.py"]
    matcher = Matcher(
        faults_of({"a.py": (old, new)})[0]["a.py"], Outline(edit.before), shipped_weights("match")
    )
    other = "def h(x):\n" + "    x = step(x)\n" * dice.randrange(1, 200)

    def match(text):
        return matcher.match(Outline(pack_outline(parse("a.py", text.encode()))))

    shift = other.count("\n") + 1
    assert [at - shift for at in match(other + old).positions] == list(match(old).positions)
    assert not match(new) and not match(other + new) and not match(other)


def test_what_is_known_of_a_fixed_file_does_not_depend_on_what_was_asked_before(repo):
    log = "def poll(queue):\n    log.debug('%s')\n    return queue.pop()\n"
    repo.commit("Start", {"add.py": SUM % "-", "poll.py": log % "poll"}, tag="v1.0")
    repo.commit("Fix the wrong sum", {"add.py": SUM % "+", "poll.py": log % "polling"}, tag="v1.1")
    said = {}

    def asks_at_once(project):
        for file in project.fixed_files:
            said[file.path] = project.faults.why_unknown(file), project.faults.along_the_way(file)
        return []

    labelkit.mine(repo, labeller=asks_at_once)
    assert said == {"add.py": (None, None), "poll.py": (None, "changed log lines")}
