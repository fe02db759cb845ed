import json

import numpy as np
import pytest

import labelkit
from benchmarks.szz_refit import Example, fit
from benchmarks.szz_training import fixes_of
from labelkit.history import Repository
from labelkit.szz.engine import Szz
from labelkit.szz.features import describe
from labelkit.szz.ranker import probabilities

CHARGE = """\
static int charge(int price, int count)
{
    int total = price * count;
    total = total - discount_for(price, count) / 10;
    record_payment(total, price, count);
    announce_payment(total, price, count);
    return total;
}
"""
OTHER = "".join(f"int setting_{number} = {number};\n" for number in range(40))


def features_of(repo, fix):
    repository = Repository(repo)
    (evidence,) = Szz(repository).evidence(fixes_of(repository, [fix]))
    return describe(evidence)


def test_the_author_of_the_faulty_tokens_is_found_behind_a_later_edit(repo, blamed):
    repo.commit("Start", {"a.c": OTHER})
    bug = repo.commit("Charge", {"a.c": OTHER + CHARGE}, date="2021-01-01")
    renamed = OTHER + CHARGE.replace("discount_for", "rebate_for")
    rename = repo.commit("Rename", {"a.c": renamed}, date="2021-02-01", author="author-b")
    fix = repo.commit("Fix", {"a.c": renamed.replace("/ 10;", "/ 100;")}, date="2022-01-01")

    assert blamed(fix, "r") == [rename]
    assert blamed(fix, "ranked") == [bug]


def test_code_is_followed_into_the_file_that_it_came_from(repo):
    repo.commit("Start", {"a.c": OTHER, "b.c": "int b;\n"})
    bug = repo.commit("Charge", {"a.c": OTHER + CHARGE}, date="2021-01-01")
    move = repo.commit("Move", {"a.c": OTHER, "b.c": "int b;\n" + CHARGE}, date="2021-02-01")
    fix = repo.commit("Fix", {"b.c": "int b;\n" + CHARGE.replace("/ 10;", "/ 100;")}, date="2022-01-01")

    features = features_of(repo, fix)

    assert features[bug]["wrote_removed"] == features[move]["moved_removed"] == 1


@pytest.mark.parametrize(
    ("path", "function"),
    [
        ("a.c", "int f(int a,\n      int b)\n{\n\tif (a)\n\t\tgo(1);\nout:\n\treturn b;\n}\n"),
        ("a.py", "class A(B):\n    def f(\n        a,\n    ):\n        if a:\n            go(1)\n"),
        ("a.rb", "class A\n  def f\n    go(1)\n  end\nend\n"),
    ],
)
def test_the_function_around_the_edit_is_told_from_its_neighbour(repo, path, function):
    writer = repo.commit("Write", {path: function})
    both = function + function.replace(" f", " g").replace("go(1)", "stop()")
    neighbour = repo.commit("Add another", {path: both})
    fix = repo.commit("Fix", {path: both.replace("go(1)", "go(2)")})

    features = features_of(repo, fix)

    assert features[writer]["first_header"] == features[writer]["touched_functions"] == 1
    assert "touched_functions" not in features[neighbour]


def test_the_far_definition_of_a_name_makes_a_candidate(repo):
    repo.commit("Start", {"a.c": OTHER + CHARGE})
    code = "int vat_rate = 19;\n" + OTHER + CHARGE
    definition = repo.commit("Define", {"a.c": code})
    fix = repo.commit("Fix", {"a.c": code.replace("return total", "return total * vat_rate")})

    assert features_of(repo, fix)[definition]["defined_new_name"] > 0


@pytest.fixture
def two_suspects(repo):
    repo.commit("Start", {"a.c": "int a = 1;\n", "b.c": "int b = 1;\n"}, date="2020-01-01")
    early = repo.commit("Set a, " + "at length " * 9, {"a.c": "int a = 0;\n"}, date="2020-02-01", tag="v1.0")
    late = repo.commit("Set b", {"b.c": "int b = 0;\n"}, date="2020-04-01")
    return early, late, repo.commit("SHOP-1: mend", {"a.c": "int a = 2;\n", "b.c": "int b = 2;\n"})


def chances(repo, fix, **fields):
    repository = Repository(repo)
    (found,) = Szz(repository).find_introducers([fixes_of(repository, [fix])[0]._replace(**fields)], "ranked")
    assert found.candidates == sorted(found.candidates, key=lambda pair: -pair[1])
    return dict(found.candidates)


def test_a_commit_after_the_affected_release_loses_odds(repo, two_suspects):
    early, late, fix = two_suspects

    plain, listed = chances(repo, fix), chances(repo, fix, affected=("1.0",))

    assert listed[late] / listed[early] == pytest.approx(plain[late] / plain[early] / 4)
    assert chances(repo, fix, affected=("9.9",)) == plain


def test_a_table_of_fixes_takes_its_dates_from_a_tracker(repo, two_suspects, cli, tmp_path):
    early, late, fix = two_suspects
    (tmp_path / "fixes.csv").write_text(f"issue,commit\nSHOP-2,{fix[:9]}\nSHOP-1,{fix}\n")
    (tmp_path / "issues.csv").write_text(
        "key,type,resolution,created\nSHOP-1,Bug,Fixed,2020-03-01\nSHOP-2,Bug,Fixed,2020-04-02\n"
    )

    done = cli("szz", repo, "--fixes", "fixes.csv", "--issues", "issues.csv", "--variant", "ma", "-o", "out")

    assert done.exit_code == 0
    answers = json.loads((tmp_path / "out/szz.json").read_text())
    assert [(one["issue"], one["inducing_commit_hash"]) for one in answers] == [
        ("SHOP-2", [late, early]),
        ("SHOP-1", [early]),
    ]
    by_message = labelkit.szz(repo, fix=fix, issues=tmp_path / "issues.csv")
    assert by_message.fixes[0]["inducing_commit_hash"] == [early]
    assert "None of the fixes names" in cli("szz", repo, "--fix", late, "--issues", "issues.csv").stderr
    assert "about one repository" in cli("szz", "--fixes", "fixes.csv", "--repos", ".").stderr


def test_the_terminal_shows_subjects_dates_and_runners_up_in_80_columns(repo, two_suspects, cli):
    early, late, fix = two_suspects

    shown = cli("szz", repo, "--fix", fix).stdout

    table = shown.partition("\n\n")[0]
    assert max(map(len, table.splitlines())) <= 80
    for part in (early[:10], late[:10], "Set a, at", "...", "Set b", "2020-02-01", "2020-04-01"):
        assert part in table
    assert f"{chances(repo, fix)[early]:.2f}" in table


def test_a_fitted_model_finds_a_planted_rule():
    random = np.random.default_rng(0)

    def example():
        table = {str(id): {"days_before": random.random(), "clue": random.random()} for id in range(12)}
        return Example("shop", table, [max(table, key=lambda id: table[id]["clue"])])

    model = fit([example() for _ in range(100)], ["clue", "days_before"])

    unseen = [example() for _ in range(50)]
    assert sum(probabilities(model.scores(one.table))[0][0] in one.causes for one in unseen) >= 45
