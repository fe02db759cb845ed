"""What is built from the trackers' declarations: the options, and the ways in which commits name issues."""

import pickle
import subprocess
import sys
from pathlib import Path

from labelkit.trackers import PROJECT_KEYWORDS, SHARED_KEYWORDS, Issue, TrackerOptions, mention_finder

ISSUES = [
    Issue("#7", "github", url="https://github.example.org/acme/shop/issues/7", pull_requests=(40,)),
    Issue("SHOP-1", "jira"),
    Issue("bug-3", "bugzilla"),
]


def test_keywords_are_about_one_project_or_shared_by_a_corpus():
    assert PROJECT_KEYWORDS == ("jira_project", "github", "gitlab", "bugzilla_product", "issues")
    assert SHARED_KEYWORDS == (
        "jira_url",
        "bugzilla_url",
        "bug_types",
        "fixed_resolutions",
        "date_format",
        "partial_issues",
    )


def test_names_and_files_become_lists_and_survive_a_trip_to_another_process():
    options = TrackerOptions(issues=Path().glob("no such *"), bug_types="Bug, Defect", fixed_resolutions=())
    assert (options.files, options["bug_types"], options["fixed_resolutions"]) == (
        [],
        ["Bug", "Defect"],
        None,
    )
    options = TrackerOptions(issues=Path("a.csv"))
    assert pickle.loads(pickle.dumps(options)).files == TrackerOptions(**options).files == [Path("a.csv")]


def test_a_message_names_issues_in_the_ways_of_their_trackers():
    subject = "Fixes acme/shop#8, fixes other/shop#9, bug 3 and shop-01 (#40)"
    message = f"{subject}\n\nSee (#40), SHIP-2 and shop-1.2"

    def found(issues):
        return [mention[:2] for mention in mention_finder(issues)(message)]

    on_github = [("#8", "closing-word"), ("#7", "pull-request")]
    assert found(ISSUES) == [("SHOP-1", "key"), *on_github, ("bug-3", "key")]
    assert (found(ISSUES[:1]), found([])) == (on_github, [])


def test_help_lists_the_trackers_without_loading_a_client():
    command = [sys.executable, "-X", "importtime", "-m", "labelkit", "mine", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "--bugzilla-product NAME" in run.stdout
    assert "click" in loaded
    assert not loaded & {"requests", "git", "defusedxml", "labelkit.datasets"}
