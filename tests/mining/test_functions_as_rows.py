"""`mine --level method`: histories in which it is known what was done to each function."""

import random

import pytest

import labelkit
from tests.support.repos import RepoBuilder

# A file's name, then the text before its functions, a function, and the text after them.
BRACES = "int NAME(int a, int b) {\n  if (a TEST b) {\n    return a - b;\n  }\n  return STEP;\n}\n"
UNTYPED = BRACES.replace("int NAME(int a, int b)", "function NAME(a, b)")
LANGUAGES = {
    "Shop.java": ("class Shop {\n", BRACES, "}\n"),
    "Shop.cs": ("class Shop {\n", BRACES, "}\n"),
    "shop.c": ("", BRACES, ""),
    "shop.cpp": ("namespace shop {\n", BRACES, "}\n"),
    "shop.js": ("", UNTYPED, ""),
    "shop.ts": ("", UNTYPED.replace("(a, b)", "(a: number, b: number)"), ""),
    "shop.php": (
        "<?php\n",
        "function NAME($a, $b) {\n  if ($a TEST $b) {\n    return 1;\n  }\n  return STEP;\n}\n",
        "",
    ),
    "shop.go": (
        "package shop\n",
        "func NAME(a, b int) int {\n\tif a TEST b {\n\t\treturn a\n\t}\n\treturn STEP\n}\n",
        "",
    ),
    "shop.rs": ("", "fn NAME(a: u8, b: u8) -> u8 {\n  if a TEST b {\n    return a;\n  }\n  STEP\n}\n", ""),
    "Shop.kt": (
        "",
        "fun NAME(a: Int, b: Int): Int {\n  if (a TEST b) {\n    return a\n  }\n  return STEP\n}\n",
        "",
    ),
    "Shop.scala": (
        "object Shop {\n",
        "def NAME(a: Int, b: Int): Int = {\n  if (a TEST b) {\n    return a\n  }\n  STEP\n}\n",
        "}\n",
    ),
    "shop.py": ("", "def NAME(a, b):\n    if a TEST b:\n        return a\n    return STEP\n", ""),
    "shop.rb": ("", "def NAME(a, b)\n  if a TEST b\n    return a\n  end\n  STEP\nend\n", ""),
}


def function(name, test="<", step=1, template=BRACES):
    return template.replace("NAME", name).replace("TEST", test).replace("STEP", str(step))


def long_function(name, *steps):
    body = "".join(f"  total += {name[:3]}_part({step}, a);\n" for step in steps)
    return f"int {name}(int a) {{\n  int total = 0;\n{body}  return total;\n}}\n\n"


def mine(repo, tmp_path, *fixes, **options):
    (listed := tmp_path / "fixes.csv").write_text("\n".join(["commit", *fixes]))
    given = {"fixes": listed} if fixes else {}
    return labelkit.mine(repo, level="method", keep_young=True, jobs=1, **given, **options)


def column(result, name, release=None):
    data = result.data if release is None else result.data[result.data["release"] == release]
    keys = data["function"] if release else zip(data["release"], data["function"], strict=True)
    return dict(zip(keys, data[name], strict=True))


def buggy(result):
    return {key for key, count in column(result, "bug").items() if count}


def test_in_every_language_only_the_mended_function_is_buggy(repo, tmp_path):
    def files(test):
        return {
            name: start + function("total", test, 1, body) + "\n" + function("tax", "<", 2, body) + end
            for name, (start, body, end) in LANGUAGES.items()
        }

    repo.commit("Start", files("<="), tag="v1.0")
    fixes = [repo.commit("Fix the bound", {name: text}) for name, text in files(">").items()]
    repo.tag("v1.1")
    result = mine(repo, tmp_path, *fixes, with_code=True)
    assert len(result.data) == 4 * len(LANGUAGES)
    for row in result.data.itertuples():
        is_total = row.function.endswith("total")
        assert row.bug == (is_total and row.release == "1.0"), row
        assert row.commits == 1 + row.earlier_fixes == 1 + (is_total and row.release == "1.1"), row
        assert (row.complexity, row.parameters, row.nesting, row.calls) == (2, 2, 1, 0), row
        lines = files("<=" if row.release == "1.0" else ">")[row.module].splitlines(keepends=True)
        assert row.code == "".join(lines[row.start - 1 : row.end])
        assert row.loc == row.end + 1 - row.start
    assert set(result.data["isInconsistentLabel"]) == {"NO"}


def test_a_function_keeps_its_past_and_its_bug_when_it_is_renamed_and_moved(repo, tmp_path):
    stays = long_function("stays", 7, 8, 9)
    repo.commit("Start", {"cart.c": stays + long_function("total", 1, 2, 3), "tax.c": function("tax")})
    repo.commit("Add a part", {"cart.c": stays + long_function("total", 1, 2, 3, 4)}, author="b", tag="v1.0")
    repo.commit("Rename", {"cart.c": stays + long_function("total_price", 1, 2, 3, 4)})
    moved = function("tax") + long_function("total_price", 1, 2, 3, 4)
    repo.commit("Move", {"cart.c": stays, "tax.c": moved}, tag="v1.1")
    fix = repo.commit("Fix a part", {"tax.c": moved.replace("part(3, a)", "part(3, a + 1)")}, tag="v1.2")
    result = mine(repo, tmp_path, fix)
    assert column(result, "commits", "1.2") == {"stays": 1, "tax": 1, "total_price": 4}
    assert column(result, "authors", "1.2")["total_price"] == 2
    assert column(result, "commits_since_previous", "1.2")["total_price"] == 1
    assert buggy(result) == {("1.0", "total"), ("1.1", "total_price")}


def test_the_neighbours_of_a_missing_method_are_clean(repo, tmp_path):
    first, last = function("total"), function("tax", step=2)
    repo.commit("Start", {"Shop.java": f"class Shop {{\n{first}{last}}}\n"}, tag="v1.0")
    added = "public int hashCode() {\n  return 7;\n}\n"
    fix = repo.commit("Fix lookups", {"Shop.java": f"class Shop {{\n{first}{added}{last}}}\n"}, tag="v1.1")
    result = mine(repo, tmp_path, fix)
    assert not buggy(result)
    assert result.summary["counts"]["bugs_outside_functions"] == 1
    assert any("outside" in note for note in result.warnings)


def test_a_fault_counts_for_the_innermost_function(repo, tmp_path):
    code = "def outer(items):\n    def inner(a):\n        return a LIMIT\n\n    return map(inner, items)\n"
    repo.commit("Start", {"shop.py": code.replace("LIMIT", "> 9")}, tag="v1.0")
    fix = repo.commit("Fix the limit", {"shop.py": code.replace("LIMIT", ">= 9")}, tag="v1.1")
    result = mine(repo, tmp_path, fix)
    assert buggy(result) == {("1.0", "outer.inner")}
    assert column(result, "commits", "1.1") == {"outer": 1, "outer.inner": 2}
    assert column(result, "loc", "1.1") == {"outer": 2, "outer.inner": 2}


def test_the_same_function_gets_the_same_label_whatever_its_file_is_like(repo, tmp_path):
    repo.commit("Start", {"shop.c": function("total", "<=")}, tag="v1.0")
    cause = repo.commit("Add tax", {"shop.c": function("tax", step=2) + function("total", "<=")}, tag="v1.1")
    fixed = {"shop.c": function("tax", step=2) + function("total", ">")}
    result = mine(repo, tmp_path, repo.commit(f"Fix the bound\n\nFixes: {cause[:12]}", fixed, tag="v1.2"))
    assert buggy(result) == {("1.0", "total"), ("1.1", "total")}
    assert result.bugs[["release", "function", "lines"]].values.tolist() == [
        ["1.0", "total", "2"],
        ["1.1", "total", "8"],
    ]


@pytest.mark.parametrize("labeller", ["szz", "time-window"])
def test_the_other_labellers_mark_the_functions_that_the_fix_changed(repo, tmp_path, labeller):
    repo.commit("Start", {"shop.c": function("total", "<=") + function("tax", step=2)}, tag="v1.0")
    fix = repo.commit("Fix", {"shop.c": function("total", ">") + function("tax", step=2)}, tag="v1.1")
    result = mine(repo, tmp_path, fix, labeller=labeller)
    assert buggy(result) == {("1.0", "total")}
    assert result.bugs["function"].tolist() == ["total"]


@pytest.mark.parametrize("seed", range(4))
def test_random_edits_on_branches_are_counted_for_their_functions(tmp_path, seed):
    dice, repo = random.Random(seed), RepoBuilder(tmp_path / "shop")
    steps = {f"{name}_price": [dice.random() for _ in range(4)] for name in ("net", "tax", "fee", "tip")}
    counts, expected = dict.fromkeys(steps, 1), {}

    def text(own):
        return {"shop.c": "".join(long_function(name, *numbers) for name, numbers in own.items())}

    def edit(own, name):
        numbers = list(own.get(name, [dice.random(), dice.random()]))
        at = dice.randrange(len(numbers))
        numbers[at : at + dice.randrange(2)] = [dice.random() for _ in range(dice.randint(1, 3))]
        counts[name] = counts.get(name, 0) + 1
        repo.commit("Change a price", text(changed := own | {name: numbers}))
        return changed

    repo.commit("Start", text(steps))
    for number in range(5):
        ours, theirs = dice.sample([*steps, f"{number}new"[::-1]], 2)
        repo.branch(f"side{number}")
        side = edit(edit(steps, theirs), theirs)
        repo.checkout("main")
        steps = edit(steps, ours) | {theirs: side[theirs]}
        repo.merge(f"side{number}", files=text(steps))
        if number % 2 == 0:
            repo.tag(f"v1.{number}")
            expected |= {(f"1.{number}", name): count for name, count in counts.items()}
    assert column(mine(repo, tmp_path), "commits") == expected


def test_a_later_release_cannot_change_the_past_of_an_earlier_one(repo, tmp_path):
    net, tax = long_function("net", 1, 2, 3), long_function("tax", 4, 5, 6)
    repo.commit("Start", {"shop.c": net})
    repo.commit("Add tax", {"shop.c": net + tax}, tag="v1.0")
    before = mine(repo, tmp_path).data
    # One function takes the name of the first and the body of the second.
    repo.commit("Drop net", {"shop.c": tax})
    repo.commit("Rename tax", {"shop.c": tax.replace("int tax", "int net")}, tag="v1.1")
    after = mine(repo, tmp_path)
    assert after.data[after.data["release"] == "1.0"].equals(before)
    assert column(after, "commits", "1.1") == {"net": 2}


def test_a_project_without_functions_is_refused(repo, tmp_path):
    repo.commit("Start", {"shop.py": "price = 1\n"}, tag="v1.0")
    with pytest.raises(labelkit.InputError, match="--level file"):
        mine(repo, tmp_path)
