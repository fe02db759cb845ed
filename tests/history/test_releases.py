import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

import labelkit
from labelkit.history import Repository
from labelkit.history.releases import ReleaseFinder
from labelkit.runtime.versions import parse_version, version_key
from tests.support.cart import CART, FAULTY, FIXED, bugs_of, data_set


def finder(repo, *tags, **revisions):
    for tag in tags:
        repo.commit("Work", {CART: f'class Cart {{ String tag = "{tag}"; }}'}, tag=tag)
    return ReleaseFinder(Repository(repo), revisions, [".java"])


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("v0.6.0", "0.6.0"),
        ("shop-root-1.2.0", "1.2.0"),
        ("rel/1.10", "1.10"),
        ("0.1-incubating", "0.1"),
        ("shop-j_2_4_0", "2.4.0"),
        ("v_1_0", "1.0"),
        ("v1_2final", "1.2"),
        ("shop4j2-2.0", "2.0"),
        ("3.0.0.RELEASE", "3.0.0"),
        ("v1.4.0-RC1", "1.4.0-RC1"),
    ],
)
def test_a_release_is_named_by_its_version_alone(text, name):
    assert parse_version(text).name == name


def test_versions_match_and_sort_as_versions():
    assert version_key("shop-3.0") == version_key("3.0.0")
    assert version_key("SHOP_1_6_BETA_1") == version_key("1.6.beta1")
    names = ["0.1", "0.9", "0.10", "1.0-rc2", "1.0-rc10", "1.0", "1.0.1"]
    assert sorted(names[3:] + names[:3], key=version_key) == names


@given(
    st.lists(st.integers(0, 30), min_size=2, max_size=4),
    st.sampled_from(["", "v", "shop-", "rel/v", "SHOP_"]),
    st.sampled_from("._-"),
)
def test_spelling_does_not_change_a_version(numbers, prefix, separator):
    assert version_key(prefix + separator.join(map(str, numbers))) == version_key(
        ".".join(map(str, [*numbers, 0]))
    )


def test_discovery_takes_changed_prefixes_and_lists_the_rest(repo):
    tags = ["before-commons", "store-0.9", "shop-1.0-rc1", "shop-1.0", "shop-1.1", "1.1", "shop-plugin-3.0"]
    tags += ["shop-1.2", "release-1.3", "shop-1.3-docker", "toolbox-0.1", "shop-parent-1.3.1"]
    releases, skipped = finder(repo, *tags).discover()
    assert [release.revision for release in releases] == [
        "store-0.9",
        "shop-1.0",
        "shop-1.1",
        "shop-1.2",
        "release-1.3",
        "shop-parent-1.3.1",
    ]
    assert set(skipped) == set(tags) - {release.revision for release in releases}
    assert skipped["shop-plugin-3.0"] == skipped["toolbox-0.1"] == "a sub-project's"


def test_builds_that_outnumber_the_releases_are_not_releases(repo):
    tags = ["v1.0", "ci-1.0.1", "ci-1.0.2", "v1.1", "ci-1.1.1", "ci-1.1.2", "v1.2", "v20200301", "lib/v1.3"]
    assert [release.name for release in finder(repo, *tags).discover()[0]] == ["1.0", "1.1", "1.2"]


def test_a_candidate_is_used_when_asked_for(repo):
    releases = finder(repo, "v1.0-RC1", "v1.0").find(["1.0.0", "1.0-rc1"])
    assert [(release.name, release.revision) for release in releases] == [
        ("1.0-rc1", "v1.0-RC1"),
        ("1.0.0", "v1.0"),
    ]


def test_a_release_without_a_tag_shows_the_flag_to_add(repo):
    with pytest.raises(labelkit.InputError, match=r"--release 1\.9=1\.9-rc2"):
        finder(repo, "1.8", "1.9-rc1", "1.9-rc2").find(["1.8", "1.9"])
    assert finder(repo, **{"1.9": "1.9-rc2"}).find(["1.9"])[0].revision == "1.9-rc2"


def test_tags_whose_code_differs_are_not_guessed_between(repo):
    found = finder(repo, "v1.0", "release-1.0")
    with pytest.raises(labelkit.InputError, match="whose code differs"):
        found.find(["1.0"])
    assert found.discover()[0] == []


def test_the_tag_that_holds_the_modules_wins(repo, tmp_path):
    repo.commit("Start", {CART: FAULTY}, tag="old-1.0")
    repo.commit("Start over", {CART: None, "main.py": "run()"}, tag="shop-1.0")
    repo.commit("Release", tag="shop-1.1")
    result = labelkit.scan(repo, data_set(tmp_path, {"1.0": {CART: 0}}))
    assert result.summary["releases"][0]["revision"] == "old-1.0"


def test_a_tag_wins_over_a_branch_of_its_name(repo):
    tagged = repo.commit("Start", {CART: FAULTY}, tag="stable")
    repo.git("branch", "stable", repo.commit("Later"))
    assert finder(repo, **{"1.0": "stable"}).find(["1.0"])[0].commit == tagged


def test_a_version_with_only_candidates_is_released_at_the_last(repo, tmp_path):
    finder(repo, "v1.8-rc1", "v1.8", "v1.9-rc2", "v1.9-rc10", "v1.10-beta1", "v1.11", "v1.12-rc1")
    result = labelkit.mine(repo, jobs=1)
    assert [own["revision"] for own in result.summary["releases"]] == ["v1.8", "v1.9-rc10", "v1.11"]
    audit = labelkit.scan(repo, data_set(tmp_path, {"1.8": {CART: 0}, "1.9": {CART: 0}}))
    for done in (result, audit):
        assert done.summary["releases_at_candidates"] == {"1.9": "v1.9-rc10"}
        assert any("1.9 at v1.9-rc10" in note for note in done.warnings)


@pytest.mark.parametrize(
    "tags",
    [
        ["v1.0", "v1.0.1-rc1", "v1.0.2"],
        ["v1.0", "v1.0.2", "v1.0.3-rc1", "v1.1-rc1"],
        ["v1.0", "plugin/v0.5-rc1", "v1.0.2"],
    ],
    ids=["failed vote", "open votes", "another series"],
)
def test_other_candidates_are_no_releases(repo, tags):
    assert [release.name for release in finder(repo, *tags).discover()[0]] == ["1.0", "1.0.2"]


def test_a_series_that_is_left_out_is_named_and_can_be_picked(repo, tmp_path):
    finder(repo, "v1.0", "shop-sdk-1.0", "v1.1", "shop-sdk-1.1", "shop-sdk-1.2")
    assert any("--tags 'shop-sdk-[0-9]*'" in note for note in labelkit.mine(repo, jobs=1).warnings)
    mined = labelkit.mine(repo, tags="shop-sdk-[0-9]*", output=tmp_path / "out", jobs=1).summary["releases"]
    assert [own["revision"] for own in mined] == ["shop-sdk-1.0", "shop-sdk-1.1", "shop-sdk-1.2"]
    scanned = labelkit.scan(repo, tmp_path / "out").summary["releases"]
    assert [own["commit"] for own in scanned] == [own["commit"] for own in mined]
    with pytest.raises(labelkit.InputError, match=r"matches no tag.*shop-sdk-"):
        labelkit.predict(repo, tags="sdk/*")


def test_the_largest_series_of_a_workspace_is_the_default(repo):
    tags = ["helper@0.1.0", "@shop/cli@1.0.0", "@shop/git@0.1.0", "@shop/cli@1.1.0", "@shop/cli@1.2.0"]
    found = [release.revision for release in finder(repo, *tags).discover()[0]]
    assert found == ["@shop/cli@1.0.0", "@shop/cli@1.1.0", "@shop/cli@1.2.0"]


def test_without_tags_the_main_line_is_taken_at_intervals(repo, tmp_path):
    repo.commit("Start", {CART: FAULTY}, date="2020-04-10")
    first = repo.commit("Work", date="2020-10-10T23:00")
    repo.branch("side")
    repo.commit("Fix the bounds", {CART: FIXED}, date="2021-01-01")
    repo.checkout("main")
    second = repo.merge("side", date="2021-05-01")
    repo.commit("Work", date="2021-11-01")
    with pytest.raises(labelkit.InputError, match="--every 6m"):
        labelkit.mine(repo)
    with pytest.raises(labelkit.InputError, match=r"runs from 2020-04-10 to 2021-11-01.*--every 142d"):
        labelkit.mine(repo, every="2y")
    out = tmp_path / "out"
    mined = labelkit.mine(repo, every="6m", project="shop4j2", output=out, jobs=1)
    assert bugs_of(mined) == {"2020-10-10": 1, "2021-10-10": 0}
    copies = shutil.copytree(out / "data", tmp_path / "copies")
    for result in (mined, labelkit.scan(repo, out), labelkit.scan(repo, copies)):
        commits = {own["release"]: own["commit"] for own in result.summary["releases"]}
        assert commits == {"2020-10-10": first, "2021-10-10": second}
    assert "2021-10-10" in json.dumps(labelkit.explain(out, CART).summary)
    assert labelkit.predict(repo, every="6m").summary["revision"]["previous_release"] == "2021-10-10"


@pytest.mark.parametrize("options", [{"every": "often"}, {"every": "0d"}, {"every": "6m", "tags": "v*"}])
def test_a_bad_interval_is_refused(repo, options):
    with pytest.raises(labelkit.InputError, match="--every"):
        labelkit.mine(repo, **options)


def test_two_releases_on_one_commit_are_neither_hinted_at_nor_audited(repo, tmp_path):
    finder(repo, "v1.0", "v1.1")
    data = data_set(tmp_path, {"1.0": {CART: 0}, "1.2": {CART: 1}, "1.3": {CART: 0}})
    with pytest.raises(labelkit.InputError, match=r"--release 1\.2=v1\.1 --release 1\.3=COMMIT"):
        labelkit.scan(repo, data)
    for dataset in (data, None):
        with pytest.raises(labelkit.InputError, match=r"same code as release 1\."):
            labelkit.scan(repo, dataset, release={"1.2": "v1.1", "1.3": "main"})


def test_a_number_may_follow_a_word_for_a_release_directly(repo):
    for tag in ("shop-stable202405", "shop-stable202408", "shop-stable202408.01"):
        repo.commit("Release", {"shop.py": f"name = {tag!r}\n"}, tag=tag)
    releases = labelkit.mine(repo, jobs=1).summary["releases"]
    assert [one["release"] for one in releases] == ["202405", "202408", "202408.01"]
