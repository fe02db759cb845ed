import pytest

import labelkit
from labelkit.fixes.finding import FixSources
from labelkit.history import Repository
from labelkit.mining.options import Scope
from labelkit.prediction.as_of import Moment
from labelkit.prediction.training import gather
from tests.support import predict_project as shop


def recently_changed(repo, rev=None):
    moment = Moment(Repository(repo), rev, Scope())
    target = gather(moment, FixSources(), None, "file", scope=Scope(), with_releases=True, jobs=1).target
    commits = target.column("commits_since_previous")
    return {place.module for place, count in zip(target.places, commits, strict=True) if count}


def test_later_commits_and_releases_do_not_change_the_ranking_of_a_past_revision(repo):
    then = shop.grow(repo)
    before = labelkit.predict(repo, rev=then, jobs=1)
    same_second = repo.now.strftime("%Y-%m-%dT%H:%M")
    repo.commit("Fix a crash", {shop.PLAIN[0]: shop.plain("plain_0", 11)}, date=same_second, tag="v1.2")
    repo.commit("Fix a bug", {shop.PLAIN[1]: shop.plain("plain_1", 11)}, date="2020-01-05")
    repo.branch("old", "v1.0")
    repo.commit("Fix a leak", {shop.PLAIN[2]: shop.plain("plain_2", 11)}, date="2021-01-01", tag="v1.0.1")

    after = labelkit.predict(repo, rev=then, jobs=1)

    assert before.supervised
    assert after.ranked == before.ranked
    assert after.summary["counts"] == before.summary["counts"]


def test_bugs_that_were_still_open_are_unknown_unless_until_says_otherwise(repo, tmp_path):
    then = shop.grow(repo)
    issues = shop.issue_file(tmp_path, resolved="2020-06-01")

    assert labelkit.predict(repo, issues=issues, rev=then, jobs=1).summary["counts"]["linked_bugs"] == 0
    assert labelkit.predict(repo, issues=issues, rev=then, until="2020-06-01", jobs=1).supervised
    assert labelkit.predict(repo, issues=issues, jobs=1).supervised


@pytest.mark.parametrize("rev", [None, "v1.0"])
def test_another_projects_issues_are_refused(repo, tmp_path, rev):
    shop.grow(repo)
    with pytest.raises(labelkit.InputError, match="another project's"):
        labelkit.predict(repo, issues=shop.issue_file(tmp_path, key="CART"), rev=rev, jobs=1)


def test_recent_changes_count_from_the_release_behind_the_revision_whatever_its_name(repo):
    shop.start(repo)
    shop.fix(repo, 0)
    repo.branch("0.1-maintenance")
    repo.commit("Release", tag="v1.1")
    repo.checkout("main")
    shop.fix(repo, 1)
    repo.branch("release")
    repo.commit("Release from a branch", tag="v2.0")
    repo.checkout("0.1-maintenance")
    shop.fix(repo, 2, tag="v1.1.1")
    shop.fix(repo, 3)
    repo.checkout("main")
    shop.fix(repo, 4)

    assert recently_changed(repo) == {shop.TANGLED[4]}
    assert recently_changed(repo, "0.1-maintenance") == {shop.TANGLED[3]}
    assert recently_changed(repo, "v2.0") == {shop.TANGLED[1]}


def test_until_alone_ranks_the_code_of_that_day(repo):
    shop.start(repo)
    that_day = shop.fix(repo, 0, date="2020-02-01")
    shop.fix(repo, 1, date="2020-03-01")

    details = labelkit.predict(repo, until="2020-02-15", jobs=1).summary
    assert (details["revision"]["commit"], details["counts"]["fix_commits"]) == (that_day, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--rev", "v9"], "no tag, branch or commit `v9`"),
        (["--rev", "v1.0", "--until", "2019-01-01"], "after --until"),
        (["--until", "2019-01-01"], "first commit dates from 2020-01-02"),
        (["--releases", "7.0"], "no tag for release 7.0"),
        (["--label", "bug"], "columns of --train"),
    ],
)
def test_bad_options_are_refused_with_their_cause(repo, cli, options, message):
    shop.start(repo)
    done = cli("predict", repo, *options)
    assert (done.exit_code, message in done.stderr) == (2, True)
