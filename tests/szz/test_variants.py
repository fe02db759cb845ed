from difflib import diff_bytes, unified_diff

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import labelkit
from labelkit.history.patches import Hunk, Patch
from labelkit.szz.layout import code_lines, regions, same_code
from labelkit.szz.shortcuts import maybe_relaid

CART = """class Cart {
    int total(int price, int count) {
        int sum = price * count;
        log("total");
        return sum - discount(sum, 10);
    }

    int discount(int amount, int percent) {
        checkRange(percent, 0, 100);
        return amount * percent / 10;
    }
}
"""


def fixed(text):
    return text.replace("/ 10;", "/ 100;")


# The suffix, a file around a statement, the statement, and the same in another layout with a comment.
LANGUAGES = [
    ("java", "class A {\nvoid f() {\n%s\n}\n}\n", "g(1,2);", "  g( 1,\n 2 ); // why"),
    ("py", "def f():\n%s\n", "  g(1,2)", "    g( 1,\n 2 )  # why"),
    ("c", "void f() {\n%s\n}\n", "g(1,2);", "/* why */ g( 1,\n 2 );"),
    ("cpp", "void f() {\n%s\n}\n", "g(1,2);", "  g( 1,\n 2 ); // why"),
    ("cs", "class A {\nvoid F() {\n%s\n}\n}\n", "G(1,2);", "  G( 1,\n 2 ); // why"),
    ("js", "function f() {\n%s\n}\n", "g(1,2);", "  g( 1,\n 2 ); // why"),
    ("ts", "function f(): void {\n%s\n}\n", "g(1,2);", "  g( 1,\n 2 ); // why"),
    ("go", "package a\nfunc f() {\n%s\n}\n", "g(1,2)", "\tg( 1,\n 2 ) // why"),
    ("rs", "fn f() {\n%s\n}\n", "g(1,2);", "  g( 1,\n 2 ); // why"),
    ("rb", "def f\n%s\nend\n", "g(1,2)", "  g( 1,\n 2 ) # why"),
    ("php", "<?php\nfunction f() {\n%s\n}\n", "g(1,2);", "  g( 1,\n 2 ); # why"),
    ("kt", "fun f() {\n%s\n}\n", "g(1,2)", "  g( 1,\n 2 ) // why"),
    ("scala", "object A {\n%s\n}\n", "g(1,2)", "  g( 1,\n 2 ) // why"),
]


@pytest.mark.parametrize(
    ("suffix", "frame", "plain", "restyled"), LANGUAGES, ids=[row[0] for row in LANGUAGES]
)
def test_layout_and_comments_are_looked_through(repo, blamed, suffix, frame, plain, restyled):
    path = f"a.{suffix}"
    repo.commit("Start", {path: frame % plain.replace("2", "0")})
    bug = repo.commit("Bug", {path: frame % plain})
    style = repo.commit("Restyle", {path: frame % restyled})
    fix = repo.commit("Fix", {path: frame % restyled.replace("2", "3")})

    assert blamed(fix, "b") == [style]
    assert blamed(fix, "ag") == blamed(fix, "ranked") == [bug]


def test_a_mass_reformatting_is_looked_through_by_all_but_b(repo, blamed):
    bug = repo.commit("Add", {"Cart.java": CART})
    restyled = (
        CART.replace("    ", "        ").replace(" {", "\n{").replace(", ", ",\n").replace("\n", "\r\n")
    )
    style = repo.commit("Reformat", {"Cart.java": restyled})
    fix = repo.commit("Drop it all", {"Cart.java": "enum None {}\n"})

    assert blamed(fix, "b") == [style]
    for variant in ("ag", "ma", "ra", "r", "l", "ranked"):
        assert blamed(fix, variant) == [bug]


def test_a_joined_line_is_as_new_as_its_newest_part(repo, blamed):
    repo.commit("Add", {"a.c": "int x = f(1,\n  2);\n"})
    bug = repo.commit("Bug", {"a.c": "int x = f(1,\n  3);\n"})
    repo.commit("Join", {"a.c": "int x = f(1, 3);\n"})
    fix = repo.commit("Fix", {"a.c": "int x = f(1, 4);\n"})

    assert blamed(fix, "ag") == [bug]


@given(st.data())
def test_any_two_wrappings_of_the_same_tokens_are_paired(data):
    tokens = data.draw(
        st.lists(st.sampled_from([b"{", b"}", b"(", b");", b"a,", b"b=", b"else;"]), min_size=1)
    )

    def wrapped():
        breaks = data.draw(st.lists(st.booleans(), min_size=len(tokens), max_size=len(tokens)))
        return b"".join(token + b"\n" * cut for token, cut in zip(tokens, breaks, strict=True)).split()

    old, new = wrapped(), wrapped()
    paired = same_code([Hunk(range(len(old)), range(len(new)))], old, new)

    assert sorted(paired) == list(range(len(new)))
    assert {line for lines in paired.values() for line in lines} == set(range(len(old)))


def test_lines_that_were_joined_past_a_comment_keep_their_origin(repo, blamed):
    code = "class Till {\n  int take(int x) {\n%s\n    return x;\n  }\n}\n"
    bug = repo.commit(
        "Start", {"Till.java": code % "    if (x > 10) { // too large\n      return -1;\n    }"}
    )
    repo.commit("Reformat", {"Till.java": code % "    if (x > 10) { return -1; }"})
    fix = repo.commit("Fix the limit", {"Till.java": code % "    if (x >= 10) { return -1; }"})
    assert blamed(fix, "ma") == [bug]


@settings(max_examples=400)
@given(st.randoms(use_true_random=False), st.sampled_from(["a.java", "a.js", "a.py"]), st.booleans())
def test_the_shortcut_rules_out_no_line_that_parsing_finds_relaid(dice, path, plain):
    def laid_out(statements):
        comments = [" # note\n"] if path == "a.py" else [" // note\n", " /* a # b */ ", " /* one\n two */ "]
        gaps = [" ", " ", " ", "\n", "\n    ", *comments[: 1 if plain else None]]
        return "".join(
            "".join(word.replace("'", dice.choice("'\"")) + dice.choice(gaps) for word in statement.split())
            + dice.choice([")\n", ");\n", ",)\n"])
            for statement in statements
        ).encode()

    middle = "y" if plain else "'y#'"
    statements = [
        f"call{dice.randrange(4)}( x , {middle} , {dice.randrange(3)}" for _ in range(dice.randint(1, 6))
    ]
    old = [laid_out([statement]) for statement in statements]
    new = [
        dice.choice([text, laid_out([statement]), laid_out(["other( z"])])
        for text, statement in zip(old, statements, strict=True)
    ]
    old, new = b"".join(old), b"".join(new)
    diff = diff_bytes(unified_diff, old.splitlines(), new.splitlines(), n=0, lineterm=b"")
    patch = Patch(b"\n".join(diff))
    old_code, new_code = code_lines(path, old), code_lines(path, new)
    relaid = {line for region in regions(patch) for line in same_code(region, old_code, new_code)}
    added = patch.added().keys()
    assert relaid & added <= maybe_relaid(path, patch, added, old.splitlines)


@pytest.mark.parametrize(
    ("old", "new", "hopeful"),
    [
        (b"write(value, spec, width);", b"write(value, spec);", set()),
        (b"if (a && b) { // both", b"if (a) { // one", set()),
        (b"if (a) // why\n  stop();", b"if (a) stop();", {0}),
        (b"write(value, spec);", b"write(value,\n  spec);", {0, 1}),
    ],
)
def test_the_shortcut_rules_out_a_line_that_is_only_part_of_an_old_one(old, new, hopeful):
    patch = Patch(b"\n".join(diff_bytes(unified_diff, old.splitlines(), new.splitlines(), n=0, lineterm=b"")))
    assert maybe_relaid("a.c", patch, patch.added(), old.splitlines) == hopeful


def test_comments_and_layout_in_the_fix_blame_nobody(repo, blamed):
    bug = repo.commit("Add", {"Cart.java": CART})
    noted = "// Prices in cents.\n" + CART.replace('log("total")', 'log("sum")')
    note = repo.commit("Note", {"Cart.java": noted})
    tidied = noted.replace("cents", "pence").replace('log("sum")', 'log( "sum" )')
    fix = repo.commit("Fix", {"Cart.java": fixed(tidied)})

    assert blamed(fix, "b") == [note, bug]
    assert blamed(fix, "ag") == [bug]


@pytest.mark.parametrize(
    ("path", "before", "buggy"),
    [
        ("a.c", "#define SIZE 8\n", "#define SIZE 7\n"),
        ("a.c", "void f(int *p) {\n*p = 1;\n}\n", "void f(int *p) {\n*p = 0;\n}\n"),
        ("a.c", 'char *s = "a b";\n', 'char *s = "a  b";\n'),
        ("a.c", 'char *s = "http://a";\n', 'char *s = "http://b";\n'),
        ("a.c", "void f() {\nlock();\nread();\n}\n", "void f() {\nread();\nlock();\n}\n"),
        ("a.py", "for x in xs:\n    f(x)\n    g(x)\n", "for x in xs:\n    f(x)\ng(x)\n"),
        ("a.js", "s = `\n  Dear all\n`;\n", "s = `\n    Dear all\n`;\n"),
        ("a.sql", "select 1;\n-- a\n", "select 1;\n++ a\n"),
    ],
    ids=[
        "define",
        "pointer",
        "space in string",
        "slashes in string",
        "order",
        "block",
        "long string",
        "like a diff",
    ],
)
def test_what_only_looks_like_a_comment_or_layout_is_code(repo, blamed, path, before, buggy):
    repo.commit("Add", {path: before})
    repo.commit("Bug", {path: buggy})
    fix = repo.commit("Fix", {path: before})

    assert blamed(fix, "ag") == blamed(fix, "b") != []


def test_commenting_code_out_removes_it(repo, blamed):
    bug = repo.commit("Add", {"a.c": "void f() {\ncrash();\n}\n"})
    fix = repo.commit("Fix", {"a.c": "void f() {\n/*\ncrash();\n*/\n}\n"})

    assert blamed(fix, "ag") == [bug]


def test_a_formatter_takes_no_blame(repo, blamed):
    code = "def price(a, b):\n    return charge(%s)\n"
    repo.commit("Start", {"till.py": code % "a, b, 'net'"})
    bug = repo.commit("Give a discount", {"till.py": code % "a, b - 2, 'net'"})
    style = repo.commit("Format", {"till.py": code % '\n        a,\n        b - 2,\n        "net",\n    '})
    fix = repo.commit("Fix", {"till.py": code % '\n        a,\n        b - 1,\n        "net",\n    '})

    assert blamed(fix, "ma") == blamed(fix, "ranked") == [bug]
    assert style not in dict(labelkit.szz(repo, fix=fix).answers[0].found.candidates)


def test_listed_commits_are_ignored(repo, blamed):
    bug = repo.commit("Add", {"a.py": "name = greet('world', 1)\n"})
    sweep = repo.commit("Name it", {"a.py": 'name = greet("world", times=1)\n'})
    fix = repo.commit("Fix", {"a.py": 'name = greet("world", times=2)\n'})
    assert blamed(fix, "ag") == [sweep]

    repo.commit("List", {".git-blame-ignore-revs": f"# Sweeps\r\n{sweep} # black\r\n{'0' * 40}\r\n"})

    assert blamed(fix, "b") == [sweep]
    assert blamed(fix, "ag") == blamed(fix, "ranked") == [bug]


def test_ma_looks_through_a_copy(repo, blamed):
    bug = repo.commit("Add", {"shop/Cart.java": CART})
    basket = CART.replace("Cart", "Basket")
    copy = repo.commit("Copy", {"store/Basket.java": basket})
    fix = repo.commit("Fix", {"store/Basket.java": fixed(basket)})

    assert blamed(fix, "ag") == [copy]
    assert blamed(fix, "ma") == [bug]


def test_ma_looks_through_a_resolved_conflict(repo, blamed):
    repo.commit("Add", {"a.c": "int x = scale(width, 1);\n"})
    repo.branch("side")
    bug = repo.commit("Bug", {"a.c": "int x = scale(width, 1) - margin_left;\n"})
    repo.checkout("main")
    repo.commit("Other", {"a.c": "int x = scale(width, 2);\n"})
    merge = repo.merge("side", files={"a.c": "int x = scale(width, 2) - margin_left;\n"})
    fix = repo.commit("Fix", {"a.c": "int x = scale(width, 2) + margin_left;\n"})

    assert blamed(fix, "ag") == [merge]
    assert blamed(fix, "ma") == [bug]


def test_ra_looks_through_renamed_identifiers(repo, blamed):
    bug = repo.commit("Add", {"Cart.java": CART})
    renamed = CART.replace("percent", "rate")
    rename = repo.commit("Rename", {"Cart.java": renamed})
    fix = repo.commit("Fix", {"Cart.java": fixed(renamed)})

    assert blamed(fix, "ma") == [rename]
    assert blamed(fix, "ra") == [bug]


def test_ra_follows_a_renaming_that_is_declared_in_another_file(repo, blamed):
    bug = repo.commit("Add", {"a.py": "def area(side):\n    pass\n", "b.py": "print(area(-1))\n"})
    repo.commit("Rename", {"a.py": "def size(side):\n    pass\n", "b.py": "print(size(-1))\n"})
    fix = repo.commit("Fix", {"b.py": "print(size(1))\n"})

    assert blamed(fix, "ra") == [bug]


def test_using_another_name_is_no_renaming(repo, blamed):
    code = "int f() {\nint low = min(a, b);\nreturn min(low, c);\n}\n"
    repo.commit("Add", {"a.c": code})
    bug = repo.commit("Bug", {"a.c": code.replace("min", "max")})
    fix = repo.commit("Fix", {"a.c": code})

    assert blamed(fix, "ra") == [bug]


def test_ra_looks_through_a_method_that_moved_to_another_file(repo, blamed):
    bug = repo.commit("Add", {"Cart.java": CART})
    first, _, method = CART.partition("\n\n")
    prices = "final class Prices {\n" + method
    move = repo.commit("Move", {"Cart.java": first + "\n}\n", "Prices.java": prices})
    fix = repo.commit("Fix", {"Prices.java": fixed(prices)})

    assert blamed(fix, "ma") == [move]
    assert blamed(fix, "ra") == [bug]


def test_ra_looks_through_an_extracted_function(repo, blamed):
    body = "total = sum(prices)\n{0}share = total / len(prices)\n"
    rest = "    print(header)\n    print(footer)\n    return done\n"
    bug = repo.commit("Add", {"a.py": f"def run():\n    if prices:\n        {body.format(' ' * 8)}{rest}"})
    extracted = f"def run():\n    if prices:\n        mean()\n{rest}\ndef mean():\n    {body.format(' ' * 4)}"
    extraction = repo.commit("Extract", {"a.py": extracted})
    fix = repo.commit("Fix", {"a.py": extracted.replace(" / ", " // ")})

    assert blamed(fix, "ma") == [extraction]
    assert blamed(fix, "ra") == [bug]


def test_r_takes_the_latest_and_l_the_largest(repo, blamed):
    small = repo.commit("Small", {"a.c": "int a;\n"})
    large = repo.commit("Large", {"a.c": "int a;\nint b;\n", "notes.txt": "note\n" * 50})
    latest = repo.commit("Latest", {"a.c": "int a;\nint b;\nint c;\n"})
    fix = repo.commit("Fix", {"a.c": "long d;\n"})

    assert blamed(fix, "ma") == [latest, large, small]
    assert blamed(fix, "r") == [latest]
    assert blamed(fix, "l") == [large]


def test_within_one_second_the_child_is_the_later(repo, blamed):
    lines = [f"int a{number};\n" for number in range(6)]
    commits = [repo.commit("Add", {"a.c": "".join(lines[:n])}, date="2021-01-01") for n in range(1, 7)]
    fix = repo.commit("Fix", {"a.c": None})

    assert blamed(fix, "ma") == commits[::-1]


def test_commits_after_the_report_are_dropped(repo, blamed):
    early = repo.commit("Early", {"a.c": "int a;\n"}, date="2020-01-01")
    late = repo.commit("Late", {"a.c": "int a;\nint b;\n"}, date="2020-03-01")
    fix = repo.commit("Fix", {"a.c": "long c;\n"})

    for variant in ("b", "ma", "r", "ranked"):
        assert blamed(fix, variant, earliest_issue_date="2020-02-01T10:00:00") == [early]
    assert blamed(fix, "r", earliest_issue_date="2020-02-29T23:30:00-01:00") == [late]
    assert blamed(fix, "r", best_scenario_issue_date="2020-02-01T10:00:00") == [late]


def test_only_ranked_explains_a_fix_that_only_adds(repo, blamed):
    check = "        checkRange(percent, 0, 100);\n"
    repo.commit("Add", {"Cart.java": CART})
    bug = repo.commit("Drop the check", {"Cart.java": CART.replace(check, "")})
    repo.commit("Unrelated", {"Cart.java": CART.replace(check, "").replace('"total"', '"sum"')})
    fix = repo.commit("Fix", {"Cart.java": CART.replace('"total"', '"sum"')})

    assert blamed(fix, "b") == blamed(fix, "ma") == []
    assert blamed(fix, "ranked") == [bug]


def test_ranked_names_nobody_when_many_are_as_likely(repo, blamed):
    for number in range(30):
        repo.commit("Add", {f"{number}.c": f"int a{number};\n"}, date="2020-01-01")
    fix = repo.commit("Fix", {f"{number}.c": "int b;\n" for number in range(30)})

    assert len(blamed(fix, "ma")) == 30
    assert blamed(fix, "ranked") == []
