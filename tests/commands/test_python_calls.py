"""Mistakes in a call, and calls that would destroy something."""

import inspect
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import labelkit
from labelkit import InputError, Label
from tests.support.shop import build_shop, contents


@pytest.fixture
def shop(tmp_path):
    return build_shop(tmp_path / "shop")


@pytest.mark.parametrize(
    ("command", "typed", "meant"),
    [
        ("mine", "jira_projcet", "jira_project"),
        ("mine", "GitHub", "github"),
        ("mine", "labeler", "labeller"),
        ("scan", "issue", "issues"),
        ("predict", "exlude", "exclude"),
        ("szz", "varient", "variant"),
        ("clean", "strategie", "strategy"),
    ],
)
def test_a_misspelt_keyword_is_refused_with_the_nearest(command, typed, meant):
    with pytest.raises(InputError, match=f"no option `{typed}`. The nearest is `{meant}`"):
        getattr(labelkit, command)(**{typed: "x"})


@pytest.mark.parametrize(
    ("keyword", "value", "message"),
    [
        ("github", True, "a string, not True"),
        ("jira_project", ["SHOP"], "a string, not"),
        ("bug_types", ["Bug", 1], "a list of strings, not"),
        ("issues", 3, "a path or a list, not 3"),
        ("issues", b"a.csv", "a path or a list, not"),
        ("issues", {"a.csv": 1}, "a path or a list, not"),
        ("releases", [1.1], "a list of strings, not"),
        ("release", "1.0=HEAD", "a dict of strings, not"),
        ("until", 2020, "a date, not 2020"),
        ("jobs", "2", "a whole number, not '2'"),
        ("overwrite", "no", "True or False, not 'no'"),
        ("repo", None, "a path"),
    ],
)
def test_a_wrong_type_is_refused(keyword, value, message):
    with pytest.raises(InputError, match=f"`{keyword}` takes .*{message}"):
        labelkit.mine(**{keyword: value})


@pytest.mark.parametrize("names", [("1.1",), {"1.1"}, pd.Series(["1.1"]), np.array(["1.1"]), iter(["1.1"])])
def test_any_collection_serves_as_a_list(names, shop):
    result = labelkit.mine(shop, releases=names, jobs=np.int64(1), include_tests=np.False_)
    assert (result.findings.release_names, result.summary["options"]["releases"]) == (["1.1"], ["1.1"])


def test_help_shows_every_keyword():
    assert {"releases", "window", "jira_project"} <= set(inspect.signature(labelkit.mine).parameters)


def test_overwrite_replaces_only_the_same_commands_output(shop, tmp_path):
    out = tmp_path / "out"
    labelkit.mine(shop, output=out)
    mined = contents(out)
    (tmp_path / "projects.csv").write_text("repository\nshop\n")
    for other in (labelkit.scan, labelkit.predict):
        with pytest.raises(InputError, match="holds the output of `labelkit mine`"):
            other(shop, output=out, overwrite=True)
    with pytest.raises(InputError, match="holds the output of `labelkit mine`"):
        labelkit.mine_corpus(tmp_path / "projects.csv", output=out, overwrite=True)
    assert contents(out) == mined
    labelkit.mine(shop, labeller="szz", output=out, overwrite=True)
    assert contents(out) != mined


def test_a_closed_standard_output_is_a_message(shop, tmp_path):
    command = [sys.executable, "-m", "labelkit", "szz", shop, "--fix", "v2.0"]
    done = subprocess.run(command, cwd=tmp_path, stderr=subprocess.PIPE, preexec_fn=lambda: os.close(1))
    assert (done.returncode, b"Standard output is closed" in done.stderr) == (2, True)


def ever_fixed(project):
    for file in project.fixed_files:
        for unit in project.units_of(file):
            yield Label(unit, file.fix)


def test_a_users_own_labeller(shop, cli):
    result = labelkit.mine(shop, labeller=ever_fixed)
    assert set(result.data.query("bug == 0")["module"]) == {"src/Tax.java"}
    assert result.summary["options"]["labeller"] == "ever_fixed"
    Path("rules.py").write_text(f"from labelkit import Label\n{inspect.getsource(ever_fixed)}")
    assert cli("mine", shop, "--labeller", "rules:ever_fixed", "-o", "out").exit_code == 0
    assert Path("out/bugs.csv").read_bytes() == result.bug_table.csv()
    with pytest.raises(InputError, match="It must give `Label"):
        labelkit.mine(shop, labeller=lambda project: ["src/Tax.java"])
