import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

import labelkit
from tests.support.reference import PAGE, commands

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = {page: re.findall(r"```(sh|python)\n(# offline\n.*?)```", page.read_text(), re.S) for page in PAGES}
ENVIRONMENT = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LABELKIT_CACHE", str(tmp_path_factory.mktemp("cache")))
        return labelkit.demo(output=tmp_path_factory.mktemp("example") / "demo")


def test_the_demo_shows_a_rollback_and_a_branch_that_content_gets_right(demo):
    by_dates, story, *_, by_content, ranking = (step for _, step in demo.steps)
    assert set(by_dates.findings.causes) == {"branch", "rollback"}
    assert "rollback" in story.headline
    assert by_content.findings.groups == []
    assert set(by_content.data.query("module.str.contains('CartService')")["bug"]) == {1}
    assert ranking.ranking["module"].nunique() == 60


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCKS[page]], ids=lambda page: page.name)
def test_offline_examples_run(page, demo, tmp_path):
    (tmp_path / "demo").symlink_to(demo.output)
    for language, code in BLOCKS[page]:
        command = ["bash", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | ENVIRONMENT, capture_output=True, text=True
        )
        assert done.returncode == 0, code + done.stderr


@pytest.mark.parametrize("name", commands())
def test_the_reference_has_every_command_and_option(name):
    own, shared = (
        "".join(PAGE.read_text().partition(f"## {heading}\n")[2].partition("\n## ")[0].split())
        for heading in (name, "Shared options")
    )
    for option in (option for option in commands()[name].params if isinstance(option, click.Option)):
        is_listed = all("".join(text.split()) in own + shared for text in (*option.opts, option.help))
        assert is_listed, "run `python -m tests.support.reference`"


@pytest.mark.parametrize("name", commands())
def test_help_has_an_example_and_explains_each_option(name):
    command = commands()[name]
    assert f"labelkit {name}" in command.help.partition("Example:")[2]
    assert [
        option.name for option in command.params if isinstance(option, click.Option) and not option.help
    ] == []
    assert inspect.getdoc(getattr(labelkit, name))
    assert f"`{name}(" in (ROOT / "docs/api.md").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "labelkit", "--help"], capture_output=True, text=True
    )
    assert "predict" in done.stdout
    assert not re.search(r"\b(pandas|numpy|sklearn|tree_sitter|jira|rich)\b", done.stderr)


def test_shell_completion():
    asking = {
        "_LABELKIT_COMPLETE": "bash_complete",
        "COMP_WORDS": "labelkit mine --labeller t",
        "COMP_CWORD": "3",
    }
    done = subprocess.run(["labelkit"], env=os.environ | ENVIRONMENT | asking, capture_output=True, text=True)
    assert done.stdout.split() == ["plain,time-window"]
