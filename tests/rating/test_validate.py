"""`validate`, with made-up ratings."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import labelkit
from labelkit import InputError
from tests.support.rated import CART, TAX, TILL, filled_in, write_ratings
from tests.support.shop import contents, java

FORMAT_1 = Path(__file__).parents[2] / "fixtures/format-1"


@pytest.fixture(scope="module")
def out(shop, tmp_path_factory):
    """Its repository is not remembered, since each test has a cache of its own."""
    folder = tmp_path_factory.mktemp("mined")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LABELKIT_CACHE", str(folder / "cache"))
        return labelkit.mine(shop, issues=shop.issues, jobs=1, output=folder / "out").output


@pytest.fixture
def sample(out):
    return labelkit.validate(out).sample


def tax_is_wrong(row):
    return "not this module's fault" if row["module"] == TAX else "right"


def marked(excerpt, marks=">"):
    return [line.text.strip() for line in excerpt.lines if line.mark in marks]


def test_a_sample_is_repeatable_and_leaves_its_input_alone(out, shop, cli):
    before = contents(out)
    for folder, seed in {"a": 1, "b": 1, "c": 2}.items():
        assert (
            cli("validate", out, "--sample", 5, "--seed", seed, "--repo", shop, "-o", folder).exit_code == 0
        )
    assert contents("a") == contents("b") and contents("a")["sample.csv"] != contents("c")["sample.csv"]
    assert "is inside the input" in cli("validate", out, "-o", out / "rate").stderr
    assert cli("validate", out).exit_code == 0 and Path("labelkit-out/shop-validate/report.html").exists()
    assert contents(out) == before


@pytest.mark.parametrize("level", ["file", "method", "commit"])
@pytest.mark.parametrize("origin", ["repository", "output", "nowhere"])
def test_where_the_code_comes_from(level, origin, shop, tmp_path):
    copy = shutil.copytree(shop.path, tmp_path / "shop")
    options = {"issues": shop.issues, "level": level, "with_code": origin == "output"}
    mined = labelkit.mine(copy, jobs=1, output=tmp_path / "out", **options)
    if origin != "repository":
        shutil.rmtree(copy)
    result = labelkit.validate(mined.output)
    assert (result.code_from, len(result.cards)) == (origin, len(mined.bugs))
    assert [("--repo" in note) for note in result.warnings] == [True] * (origin != "repository")
    card = next(card for card in result.cards if card.fix.id == shop.crash)
    assert card.issues[0]["key"] == "SHOP-2"
    if origin == "nowhere":
        assert not card.is_whole
    else:
        assert marked(card.fix.change[0], "-+") == ["return x / 0;", "return x / 2;"]
        assert marked(card.blamed.change[0] if level == "commit" else card.source, ">+") == ["return x / 0;"]


def test_the_rated_file_comes_first_and_what_is_cut_is_counted(repo, shop, tmp_path):
    padding = "".join(f"// {n}\n" for n in range(3000))
    repo.commit("Start", {"z/Cart é.java": padding + java("Cart", "x - 1"), "old.txt": "a\n"}, tag="v1.0")
    change = {"z/Cart é.java": padding + java("Cart", "x + 1"), "notes.txt": padding, "old.txt": None}
    repo.commit("SHOP-1 Fix the total", change | {"logo.png": b"\0"}, tag="v1.1")
    labelkit.mine(repo, issues=shop.issues, labeller="szz", jobs=1, output=tmp_path / "out")
    [card] = labelkit.validate(tmp_path / "out").cards
    assert [(file.path, file.omitted) for file in card.fix.change] == [
        ("z/Cart é.java", 0),
        ("logo.png", 0),
        ("notes.txt", 2600),
        ("old.txt", 1),
    ]
    assert (marked(card.source), card.source.omitted) == (["return x - 1;"], 2020)


def test_a_file_that_was_renamed_before_its_fix_comes_first(repo, shop, tmp_path):
    repo.commit("Start", {"Cart.java": java("Cart", "x - 1")}, tag="v1.0")
    repo.commit("Rename", {"Cart.java": None, "Trolley.java": java("Cart", "x - 1")}, tag="v1.1")
    repo.commit(
        "SHOP-1 Fix the total", {"Trolley.java": java("Cart", "x + 1"), "Aisle.java": java("Aisle", "x")}
    )
    labelkit.mine(repo, issues=shop.issues, jobs=1, output=tmp_path / "out")
    assert [card.fix.change[0].path for card in labelkit.validate(tmp_path / "out").cards] == [
        "Trolley.java"
    ] * 2


def test_a_file_that_the_clone_lacks_is_not_shown_as_new(repo, shop, tmp_path):
    repo.commit("Start", {CART: java("Cart", "x - 1"), "notes.txt": "a\nb\n"}, tag="v1.0")
    repo.commit("SHOP-1 Fix the total", {CART: java("Cart", "x + 1"), "notes.txt": "a\nc\n"})
    labelkit.mine(repo, issues=shop.issues, jobs=1, output=tmp_path / "out")
    blob = repo.git("rev-parse", "v1.0:notes.txt")
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    [card] = labelkit.validate(tmp_path / "out").cards
    assert [line.text for line in card.fix.change[1].lines] == ["(This file is not in the clone.)"]


def test_two_raters(out, sample, cli):
    filled_in(Path("first.csv"), sample, tax_is_wrong)
    filled_in(
        Path("second.csv"), sample, lambda row: "unsure" if row["module"] == TILL else tax_is_wrong(row)
    )
    run = cli("validate", out, "--ratings", "first.csv", "second.csv", "-o", "rated")
    summary = json.loads(Path("rated/summary.json").read_text())
    # Cart and Tax have 6 labels each, and Till has 2.
    assert summary["precision"]["value"] == round(8 / 14, 4)
    assert summary["precision"]["low"] < 8 / 14 < summary["precision"]["high"]
    chance = (8 * 6 + 6 * 6) / 14**2
    assert summary["kappa"] == round((12 / 14 - chance) / (1 - chance), 4)
    assert summary["pairs"][0]["kappa_right_or_wrong"] == 1
    differing = pd.read_csv("rated/disagreements.csv")[["module", "by first", "by second", "verdict"]]
    assert differing.to_numpy().tolist() == [[TILL, "right", "unsure", "right"]] * 2
    assert "57.1%" in run.stdout and "Cohen's kappa is 0.75" in run.stdout and not run.stderr


def test_three_raters_and_ratings_that_decide_nothing(out, sample, tmp_path):
    files = {
        answer: filled_in(tmp_path / f"{answer}.csv", sample, lambda _, answer=answer: answer)
        for answer in "125"
    }
    result = labelkit.validate(out, ratings=files.values())
    assert (result.precision.value, result.summary["precision_at_worst"]["value"]) == (0.5, 0)
    assert (result.summary["kappa_by"], result.kappa) == ("Fleiss", pytest.approx(-0.5))
    assert (
        "No precision can be given"
        in labelkit.validate(out, ratings=files["5"], output=tmp_path / "o").headline
    )


@pytest.mark.parametrize(
    "save",
    [
        lambda frame, path: frame.to_csv(path, sep=";", encoding="utf-8-sig", index=False),
        lambda frame, path: frame.to_csv(path, sep="\t", encoding="utf-16"),
        lambda frame, path: frame.assign(release=1).iloc[::-1, ::-1].rename(columns=str.title).to_csv(path),
        lambda frame, path: frame.replace({"right": " Right", "'": "\u2019"}, regex=True).to_csv(path),
        lambda frame, path: frame.assign(
            rating=frame["rating"].eq("right").map({True: 1.0, False: 3.0})
        ).to_csv(path),
        lambda frame, path: (
            frame.assign(fix=frame["fix"].str[:8].str.upper()).drop(columns="commit").to_csv(path)
        ),
        lambda frame, path: pd.concat([frame, frame]).to_csv(path),
    ],
)
def test_a_file_as_people_save_it(save, out, sample, tmp_path):
    file = filled_in(tmp_path / "a.csv", sample, tax_is_wrong)
    expected = labelkit.validate(out, ratings=file).summary["precision"]
    save(pd.read_csv(file, dtype=str), file)
    result = labelkit.validate(out, ratings=file)
    assert (result.summary["precision"], len(result.ratings), result.warnings) == (expected, 14, [])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"rating": "wrong"}, "line 2: the rating is `wrong`. Write one of"),
        ({"rating": "1.5"}, "the rating is `1.5`"),
        ({"rating": ""}, "holds no rating"),
        ({"fix": "1.23E+39"}, "is no commit's id"),
        ({"level": "fiel"}, "the level is `fiel`"),
        ({"module": ""}, "has no `module`"),
        ({"module": "src/Other.java"}, "None of the 1 ratings is about a label"),
        ({"Rating": "1"}, "two columns `rating`"),
    ],
)
def test_a_bad_file_is_refused(cells, message, out, sample, tmp_path):
    row = sample.to_dict("records")[0] | {"rating": "right"} | cells
    with pytest.raises(InputError, match=message):
        labelkit.validate(out, ratings=write_ratings(tmp_path / "a.csv", [row]))


def test_a_release_that_a_spreadsheet_may_have_changed_is_refused(repo, shop, tmp_path):
    repo.commit("Start", {CART: java("Cart", "x - 1")}, tag="v1.1")
    repo.commit("Describe", tag="v1.10")
    fix = repo.commit("SHOP-1 Fix the total", {CART: java("Cart", "x + 1")})
    labelkit.mine(repo, issues=shop.issues, jobs=1, output=tmp_path / "out")
    row = {"release": "1.1", "module": CART, "fix": fix, "rating": "right"}
    with pytest.raises(InputError, match=r"Write v1\.1 or v1\.10"):
        labelkit.validate(tmp_path / "out", ratings=write_ratings(tmp_path / "a.csv", [row]))
    file = write_ratings(tmp_path / "a.csv", [row | {"release": "v1.1"}])
    assert (
        "only if they were chosen at random" in labelkit.validate(tmp_path / "out", ratings=file).warnings[0]
    )


def test_one_rater_is_not_counted_twice_and_two_are_not_taken_for_one(out, sample, tmp_path):
    named = sample.assign(rater="A")
    early, late = (
        filled_in(tmp_path / "1.csv", named[:5], tax_is_wrong),
        filled_in(tmp_path / "2.csv", named, tax_is_wrong),
    )
    assert list(labelkit.validate(out, ratings=[early, late, late]).summary["raters"]) == ["A"]
    with pytest.raises(InputError, match=r"A rates one label as .*1\.csv, line 2"):
        labelkit.validate(out, ratings=[filled_in(early, named, lambda _: "unsure"), late])
    for folder in "ab":
        (tmp_path / folder).mkdir()
    files = [filled_in(tmp_path / folder / "sample.csv", sample, tax_is_wrong) for folder in "ab"]
    assert list(labelkit.validate(out, ratings=files).summary["raters"]) == ["a/sample", "b/sample"]


def test_stale_ratings_are_named_and_cannot_flatter_a_corrected_output(shop, sample, tmp_path):
    file, options = filled_in(tmp_path / "a.csv", sample, tax_is_wrong), {"issues": shop.issues, "jobs": 1}
    part = labelkit.mine(shop, releases=["1.1", "1.2"], output=tmp_path / "part", **options).output
    result = labelkit.validate(part, ratings=file)
    assert len(result.summary["skipped"]["stale_ratings"]) == 4 and "left out: 4" in result.warnings[0]
    corrected = labelkit.mine(shop, ratings=file, output=tmp_path / "corrected", **options).output
    with pytest.raises(InputError, match="would look too high"):
        labelkit.validate(corrected, ratings=file)


@pytest.mark.parametrize("folder", ["mine", "corpus/bank"])
def test_format_1(folder, tmp_path):
    drawn = labelkit.validate(FORMAT_1 / folder, sample=9, output=tmp_path / "rate")
    assert all("releases" in one["stratum"] for one in drawn.summary["strata"])
    assert all(card.fix.message and card.issues for card in drawn.cards)
    file = filled_in(tmp_path / "a.csv", drawn.sample, lambda _: "right")
    assert labelkit.validate(FORMAT_1 / folder, ratings=file).precision.value == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([FORMAT_1 / "corpus"], "Give one of its projects"),
        ([FORMAT_1 / "scan"], "the output of `labelkit scan`"),
        (["missing"], "no readable summary.json"),
        ([FORMAT_1 / "mine", "--sample", 0], "from 1 to 1,000"),
        ([FORMAT_1 / "mine", "--ratings", "a.csv", "--seed", 0], "--seed is for drawing"),
        (["--ratings", "a.csv", "b.csv", FORMAT_1 / "mine"], "Cannot read a.csv"),
        ([FORMAT_1 / "mine", "--repo", "REPO"], "a full clone"),
    ],
)
def test_refusals(arguments, message, shop, cli):
    run = cli("validate", *(shop if word == "REPO" else word for word in arguments))
    assert (run.exit_code, message in run.stderr) == (2, True), run.stderr


def test_a_project_of_a_corpus_finds_its_repository(shop, cli):
    Path("projects.csv").write_text(f"repository,issues,name\n{shop},{shop.issues},bank\n")
    assert (
        cli("mine", "--corpus", "projects.csv", "-j1", "--format", "parquet", "-o", "corpus").exit_code == 0
    )
    result = labelkit.validate("corpus/bank")
    assert (result.code_from, len(result.cards), result.warnings) == ("repository", 14, [])
