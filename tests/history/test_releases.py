import pytest
from hypothesis import given
from hypothesis import strategies as st

import labelkit
from labelkit.history import Repository
from labelkit.history.releases import ReleaseFinder
from labelkit.runtime.versions import parse_version, version_key
from tests.support.cart import CART, FAULTY, data_set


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
        finder(repo, "1.8", "1.9-rc1", "1.9-rc2", "1.10").find(["1.8", "1.9"])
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
