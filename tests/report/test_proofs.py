"""From any label to its proof, in the page and in `explain`, and how far to trust it."""

import csv
import shlex
import shutil
from collections import defaultdict
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import labelkit
from labelkit.audit import excerpts
from labelkit.audit.proofs import Proof
from labelkit.history import Repository
from labelkit.mining.evidence import as_ranges
from labelkit.report import render_report
from labelkit.report.trust import trust_section
from tests.support.cart import CART, FAULTY, FIXED, TAX, TAX_CODE, data_set, issue_list

SHOWN_FOR_EACH = """async (places) => {
    const found = [];
    for (const place of places) {
        const changed = new Promise((done) => addEventListener("hashchange", done, { once: true }));
        location.hash = new URLSearchParams(place);
        await changed;
        const ids = (cell) => [...(cell?.querySelectorAll("[data-commit]") ?? [])].map((one) => one.title);
        const proofs = [...document.querySelectorAll(".proof .fix")].flatMap((fix) => {
            const names = [...fix.querySelectorAll("dt")];
            const facts = Object.fromEntries(names.map((name) => [name.innerText, name.nextSibling]));
            const text = (name) => facts[name]?.innerText.replace(name == "Lines" ? /, /g : /; /g, ";") ?? "";
            const issue = fix.parentElement.querySelector("[data-issue]").dataset.issue;
            const rest = [ids(facts["Introduced by"]).join(";"), text("Lines"), text("Confidence")];
            return ids(facts.Fix).map((id) => [issue, id, ...rest, text("Function") || place.function]);
        });
        found.push([document.querySelector(".verdict").innerText, proofs]);
    }
    return found;
}"""


def assert_the_page_agrees_with_the_files(page, folder, level="file"):
    """For every buggy row, and for the clean rows of the same modules."""
    expected = defaultdict(list)
    with (folder / "bugs.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            place = row["module"], row["function"] * (level == "method")
            sure = row["confidence"] and f"{float(row['confidence']):.2f}"
            proof = [row["issue"], row["fix"], row["introduced_by"], row["lines"], sure, row["function"]]
            expected[row["release"], *place].append(proof)
    ever = {key[1:] for key in expected}
    with (folder / "code.csv").open(newline="") as file:
        rows = [(row["release"], row["module"], row.get("function", "")) for row in csv.DictReader(file)]
    rows = [row for row in rows if row[1:] in ever]
    assert set(expected) < set(rows)
    places = [dict(zip(("release", "module", "function"), row, strict=True)) for row in rows]
    for row, (verdict, proofs) in zip(rows, page.evaluate(SHOWN_FOR_EACH, places), strict=True):
        assert verdict.startswith(f"{'Buggy' if row in expected else 'Clean'} in {row[0]} (")
        assert sorted(proofs) == sorted(expected.get(row, ())), row


@pytest.mark.parametrize("labeller", ["content", "szz"])
def test_the_page_shows_for_every_buggy_row_what_bugs_csv_has(opened, demo, labeller):
    with opened(demo.output / labeller / "report.html") as page:
        assert_the_page_agrees_with_the_files(page, demo.output / labeller)


def test_each_function_has_its_own_proof(opened, demo, cli, tmp_path):
    shop = demo.output / "shop.git", "--issues", demo.output / "issues.csv", "--include", "Cart*"
    cli("mine", *shop, "--level", "method", "--with-code", "--jobs", 1, "-o", "out")
    with opened(tmp_path / "out/report.html") as page:
        assert_the_page_agrees_with_the_files(page, tmp_path / "out", "method")
    whole = labelkit.explain("out", "CartService.java").explanation
    [name] = {row.function for row in whole.timeline}
    for asked in (name, f"CartService::{name.rpartition('.')[2]}"):
        one = labelkit.explain("out", asked).explanation
        assert (one.function, one.proofs) == (name, whole.proofs)
    assert [proof.function for proof in whole.proofs] == [name]
    assert (
        "There is no function `CartService::nothing`" in cli("explain", "out", "CartService::nothing").stderr
    )
    assert "fits 6 modules" in cli("explain", "out", "java").stderr


def test_a_function_is_followed_through_a_move_and_has_causes_of_its_own(opened, repo, tmp_path):
    moved = CART.replace("shop/", "store/")
    repo.commit("Start", {CART: FAULTY}, tag="v1.0")
    fix = repo.commit("Fix the bounds", {CART: FIXED})
    back = repo.commit("Go back, and strip", {CART: FAULTY.replace("trim", "strip")})
    repo.commit("Move", {CART: None, moved: FAULTY.replace("trim", "strip")}, tag="v1.1")
    result = labelkit.mine(repo, level="method", labeller="szz", jobs=1, output=tmp_path / "out")
    story = labelkit.explain(tmp_path / "out", "total").explanation
    assert [(row.module, row.code, row.inconsistent) for row in story.timeline] == [
        (CART, "A", "YES"),
        (moved, "A", "YES"),
    ]
    assert [(cause.cause, cause.evidence) for cause in story.causes] == [("rollback", [fix, back])]
    assert labelkit.explain(tmp_path / "out", "Cart.java").explanation.timeline == story.timeline
    with opened(result) as page:
        assert "Code A is buggy in 1.0 and clean in 1.1." in page.inner_text(".proof")


def test_a_commit_leads_to_the_fixes_that_blame_it(opened, shop, markup, cli, tmp_path):
    issues = shop.path.parent / "issues.csv"
    cli("mine", shop, "--issues", issues, "--level", "commit", "--with-code", "--jobs", 1, "-o", "out")
    start, fix = shop.git("rev-parse", "v1.0", "v1.1").split()
    with opened(tmp_path / "out/report.html") as page:
        proof = page.inner_text(".proof")
        for text in (
            start,
            "Buggy: it brought in 1 bug.",
            f"{markup} in a title",
            f"a + b; // </script>{markup}",
        ):
            assert text in proof
        assert page.get_attribute(".proof .fix [data-commit]", "data-commit") == fix
        page.click(f".explorer td >> text={fix[:8]}")
        page.wait_for_selector(".verdict >> text=Clean")
        assert page.inner_text(".proof h3") == f"SHOP-1 </script>{markup} in a message"
    told = cli("explain", "out", start[:7]).stdout
    for text in (f"fix            {fix[:8]}", "+     return a + b", "brought in 1 bug."):
        assert text in told
    assert "is clean" in cli("explain", "out", fix).stdout
    assert "No row" in cli("explain", "out", "nothing").stderr


def test_explain_names_the_commits_with_the_same_patch_and_the_other_label(repo, cli, tmp_path):
    repo.commit("Start", {CART: FAULTY})
    first, _, again = (repo.commit("Change", {CART: code}) for code in (FIXED, FAULTY, FIXED))
    (tmp_path / "commits.csv").write_text(f"commit,la,ld,bug\n{first},1,1,1\n{again},1,1,0\n")
    cli("scan", repo, "--dataset", "commits.csv", "-o", "out")
    [cause] = labelkit.explain("out", first[:8]).explanation.causes
    assert (cause.cause, cause.evidence) == ("rollback", [again])


def test_functions_of_one_name_in_a_data_set_keep_their_groups(repo, cli, tmp_path):
    code = "class A {\n  int f(int a) { return a; }\n  int f(long b) { return 2; }\n}\n"
    repo.commit("Start", {"A.java": code}, tag="v1.0")
    repo.commit("Release", tag="v2.0")
    rows = [
        f"{release},A.java,f,{line},1,{int((release, line) == (1.0, 2))}"
        for release in (1.0, 2.0)
        for line in (2, 3)
    ]
    (tmp_path / "shop.csv").write_text("\n".join(["release,module,function,start,loc,bug", *rows]))
    labelkit.scan(repo, tmp_path / "shop.csv", jobs=1, output="out")
    assert list(labelkit.explain("out", "A.java").timeline["inconsistent"]) == ["YES", "YES"]


def test_the_keyboard_leads_from_a_module_to_each_of_its_labels_and_back(opened):
    with opened("mine") as page:
        page.press(".explorer td >> text=Till.java", "Enter")
        page.wait_for_selector(".proof h3 >> text=Till.java")
        page.press(".explorer td >> text=Cart.java", "Enter")
        page.wait_for_selector(".proof h3 >> text=Cart.java")
        assert page.locator(".choices span").all_inner_texts() == ["● buggy", "○ clean", "● buggy"]
        page.keyboard.press("Tab")
        page.keyboard.press("ArrowLeft")
        page.wait_for_selector(".verdict >> text=in 1.1")
        assert page.locator(".proof .fix").count() == 0
        page.keyboard.press("ArrowLeft")
        page.wait_for_selector(".verdict >> text=in 1.0")
        page.reload()
        assert page.inner_text(".verdict") == "Buggy in 1.0 (2020-01-02)."
        page.go_back()
        page.wait_for_selector(".proof h3 >> text=Till.java")


@pytest.mark.parametrize("kind", ["mine", "scan", "labellers"])
def test_markup_in_a_path_message_title_or_code_stays_text(opened, shop, markup, kind):
    with opened(kind) as page:
        proof = page.inner_text(".proof")
        for text in (f"src/{markup}/", f"</script>{markup} in a message", f"{markup} in a title"):
            assert text in proof
        assert (
            page.locator("[data-mark='+']").first.inner_text().strip()
            == f"return a + b; // </script>{markup}"
        )
        fix = shop.git("rev-parse", "v1.1")
        assert page.locator(f".proof a[href='https://github.com/example/shop/commit/{fix}']").count() > 0


def test_the_faulty_lines_are_marked_under_their_numbers(opened):
    with opened("mine") as page:
        faulty = page.locator("[data-mark='>']")
        assert (faulty.get_attribute("data-line"), faulty.inner_text().split(";")[0]) == (
            "3",
            "    return a - b",
        )


def test_only_web_addresses_become_links(opened, results):
    scan, issues = results["scan"], {"SHOP-1": {"title": "Total is wrong", "url": "javascript:alert(1)"}}
    with opened(replace(scan, background=replace(scan.background, issues=issues))) as page:
        assert "Total is wrong" in page.inner_text(".proof")
        assert page.locator("a[href^=javascript]").count() == 0


def test_the_search_finds_a_module_by_path_cause_issue_or_full_commit_id(opened, shop):
    queries = {
        "TILL": "Till",
        "rollback cart": "Cart",
        "shop-1": "Cart",
        shop.git("rev-parse", "v1.1"): "Cart",
    }
    with opened("scan") as page:
        for query, module in queries.items():
            page.fill("input[type=search]", query)
            assert page.locator(".explorer td a").all_inner_texts() == [f"{module}.java"]


def test_each_labeller_has_its_own_label_and_proof(opened):
    with opened("labellers") as page:
        page.click("[aria-label=Releases] >> text=1.2")
        page.wait_for_selector(".verdict >> text=Clean")
        assert "Cause: rollback" in page.inner_text(".proof")
        page.click("[aria-label=Labellers] >> text=content")
        page.wait_for_selector(".verdict >> text=Buggy")
        assert "Cause" not in page.inner_text(".proof")
        assert page.locator(".proof .fix").count() == 1


@pytest.fixture
def cart(repo):
    repo.commit("Start", {CART: FAULTY, TAX: TAX_CODE}, tag="v1.0")
    repo.commit("Release", tag="v1.1")
    repo.commit("SHOP-1 Stay in bounds", {CART: FIXED}, tag="v1.2")
    return repo


def test_a_guess_is_shown_as_one_and_is_in_no_count(opened, cart, cli, tmp_path):
    data = data_set(tmp_path, {"1.0": {CART: 1}, "1.1": {CART: 0}})
    result = labelkit.scan(cart, data, labelled_by="affected-version", jobs=1, output=tmp_path / "out")
    assert result.inconsistent[["cause", "evidence"]].to_numpy().tolist() == [["unexplained", ""]] * 2
    assert "affected-version (a guess)" in " ".join(cli("explain", "out", "Cart").stdout.split())
    with opened(result) as page:
        assert page.locator(".proof h4").all_inner_texts() == [
            "Cause: unexplained",
            "A guess, not a finding: affected-version",
        ]


def test_explain_proves_a_label_with_the_code_when_it_reaches_the_repository(cart, cli, tmp_path):
    cli("mine", cart, "--issues", issue_list(tmp_path), "--jobs", 1, "-o", "out")
    [(number, faulty)] = [line for line in enumerate(FAULTY.split("\n"), 1) if line[1] not in FIXED]
    assert not any(faulty.strip().encode() in file.read_bytes() for file in (tmp_path / "out").rglob("*.*"))
    assert "prices" not in (tmp_path / "out/report.html").read_text()
    told = cli("explain", "out", "Cart").stdout
    for text in (
        "Buggy in 1.1: SHOP-1",
        f"lines          {number}",
        f"{number} > {faulty}",
        f"{number} - {faulty}",
    ):
        assert text in told
    assert "Buggy in 1.0" in cli("explain", "out", "Cart", "--release", "v1.0").stdout
    assert "Buggy in" not in cli("explain", "out", "Cart", "--release", "1.2").stdout
    assert "Choose one of 1.0, 1.1, 1.2" in cli("explain", "out", "Cart", "--release", "7").stderr

    shutil.move(cart.path, tmp_path / "moved")
    done = cli("explain", "out", "Cart")
    assert (faulty in done.stdout, "Buggy in 1.1" in done.stdout, "--repo" in done.stderr) == (
        False,
        True,
        True,
    )
    assert cli("explain", "out", "Cart", "--repo", "moved").stdout == told


def test_explain_refuses_another_projects_repository(cart, shop, cli, tmp_path):
    cli("mine", cart, "--issues", issue_list(tmp_path), "--jobs", 1, "-o", "out")
    assert "lacks the fixes" in cli("explain", "out", "Cart", "--repo", shop).stderr


def test_with_code_and_nothing_to_prove(opened, cart, tmp_path):
    data = data_set(tmp_path, {"1.0": {CART: 0}, "1.1": {CART: 0}})
    with opened(labelkit.scan(cart, data, with_code=True, jobs=1)) as page:
        assert page.inner_text(".verdict").startswith("Clean in 1.1")


def test_code_is_bounded_and_says_what_it_leaves_out(repo, monkeypatch):
    old = [f"value{number} = {number} + {'1' * 300}" for number in range(100)]
    first = repo.commit("Start", {"a.py": "\n".join(old)})
    fix = repo.commit("Fix all", {"a.py": "\n".join(old).replace("+", "-")})
    proofs = [Proof(release, "a.py", fix, "1-100") for release in ("1.0", "1.1")]
    monkeypatch.setattr(excerpts, "MOST_TOTAL_LINES", 50)
    monkeypatch.setattr(excerpts, "_PROOFS_AT_ONCE", 1)
    with Repository(repo) as repository:
        code = excerpts.read_code(
            repository, [{"release": p.release, "commit": first} for p in proofs], proofs
        )
    [(faulty, [change])] = code.values()
    assert list(code) == proofs[1:]
    assert (len(faulty.lines), faulty.omitted, change.omitted) == (40, 60, 160)
    assert len(faulty.lines[0].text) == 201


def test_a_change_shows_each_hunk_in_its_context(repo):
    old = [f"value{number} = {number}" for number in range(1, 31)]
    new = [*old[:4], "first = 0", *old[5:7], "second = 0", *old[7:19], *old[20:]]
    first = repo.commit("Start", {"a.py": "\n".join(old) + "\n"})
    proof = Proof("1.0", "a.py", repo.commit("Fix", {"a.py": "\n".join(new) + "\n"}))
    with Repository(repo) as repository:
        [change] = excerpts.read_code(repository, [{"release": "1.0", "commit": first}], [proof])[
            proof
        ].change
    shown = " ".join(f"{number or ''}{mark}".strip() or text for number, mark, text in change.lines)
    assert shown == "3 4 5- + 6 7 + 8 9 ⋯ 18 19 20- 21 22"


@given(st.sets(st.integers(1, 60)))
def test_lines_are_read_as_they_are_written(numbers):
    assert excerpts.line_numbers(as_ranges(numbers)) == sorted(numbers)


def test_a_report_starts_with_how_far_to_trust_it(opened, demo):
    mined = next(step for _, step in demo.steps if step.command == "mine")
    counts = mined.summary["counts"]
    with opened(mined) as page:
        checks = page.locator("section").first.locator(".checks div")
        said = {check.locator("dt").inner_text(): check.locator("dd").inner_text() for check in checks.all()}
        assert page.locator(".doubt dt").all_inner_texts() == ["Labels", "Young releases"]
    assert f"issues in issues.csv, up to {mined.summary['watched_until']}" in said["Fixes"]
    assert f"{counts['linked_bugs']} of the {counts['fixed_bugs']} fixed bugs" in said["Links"]
    assert "(2.2)" in said["Young releases"]


def test_what_was_left_out_is_counted_and_no_warning_is_lost(repo):
    files = {
        CART: FAULTY,
        "src/test/CartTest.java": "class CartTest {}",
        "src/Torn.java": "class Torn { int f( {",
    }
    repo.commit("Start", files, tag="v1.0-rc1")
    repo.commit("Release", tag="v1.0")
    result = labelkit.mine(repo, jobs=1)
    checks = {check.topic: check for check in trust_section(result).checks}
    assert "a preview or a marker (v1.0-rc1)" in checks["Left-out tags"].finding
    assert "1 test" in checks["Left-out files"].finding
    assert "metrics are empty: 1" in checks["Gaps"].finding
    assert "No commit looks like a fix" in checks["Note"].finding
    assert (checks["Fixes"].doubt, "--github" in checks["Fixes"].advice) == (True, True)
    assert render_report(result).count("weaker evidence") == 1


def test_a_bare_scan_ends_with_a_command_that_works_and_its_page_names_no_folder(cart, cli, tmp_path):
    issues = issue_list(tmp_path).rename(tmp_path / "my issues.csv")
    options = (
        "--issues",
        issues,
        "--releases",
        "1.0,1.2",
        "--exclude",
        "Tax*",
        "--exclude",
        "x",
        "--window",
        "1y",
    )
    *_, advice, command = cli("scan", cart, *options, "--jobs", 1, "-o", "out").stdout.splitlines()
    assert advice.startswith("Label by `content`")
    assert "1 of 2 modules in 2 releases are buggy" in cli(*shlex.split(command)[1:]).stdout
    page = (tmp_path / "out/report.html").read_text()
    assert "labelkit mine shop " in page
    assert str(tmp_path) not in page
