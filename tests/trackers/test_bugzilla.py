import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labelkit import InputError
from tests.support.bugzilla_server import BugzillaServer, bugzilla_bug
from tests.support.loopback import Reply
from tests.support.tracker_cases import load


def issues(server, product="Shop"):
    return load(bugzilla_url=server.url, bugzilla_product=product).issues


def test_a_fixed_bug_is_no_enhancement_and_is_resolved_as_fixed(serve):
    records = [
        bugzilla_bug(1, version="3.0", target_milestone="3.1"),
        bugzilla_bug(2, severity="enhancement"),
        bugzilla_bug(3, "WONTFIX"),
        bugzilla_bug(4, ""),
        bugzilla_bug(5, type="task"),
        bugzilla_bug(6, type="defect"),
        bugzilla_bug(7, product="Other"),
    ]
    fixed = [issue for issue in issues(serve(BugzillaServer(records))) if issue.is_fixed_bug]
    assert [(issue.key, issue.affected, issue.fix_versions) for issue in fixed] == [
        ("bug-1", ("3.0",), ("3.1",)),
        ("bug-6", (), ()),
    ]


@settings(max_examples=25)
@given(numbers=st.sets(st.integers(1, 500), min_size=1, max_size=25), cap=st.integers(1, 12))
def test_any_cap_loses_nothing(numbers, cap):
    with BugzillaServer([bugzilla_bug(number) for number in numbers], cap=cap) as server:
        assert [issue.key for issue in issues(server)] == [f"bug-{number}" for number in sorted(numbers)]


def test_a_short_page_is_not_the_end(serve):
    server = serve(BugzillaServer([bugzilla_bug(number) for number in range(1, 31)], cap=10))
    server.mishaps = {2: Reply({"bugs": [bugzilla_bug(10)]})}
    assert len(issues(server)) == 30


def test_a_wrong_product_gets_the_list_of_products(serve):
    server = serve(BugzillaServer([bugzilla_bug(1, product="C++ & Co"), bugzilla_bug(2)]))
    assert len(issues(server, "C++ & Co")) == 1
    with pytest.raises(InputError, match=r"no issues for Ship.*C\+\+ & Co, Shop"):
        issues(server, "Ship")


def test_an_error_with_status_200_is_an_error(serve):
    server = serve(BugzillaServer([]))
    server.mishaps = {1: Reply({"error": True, "code": 410, "message": "You must log in."})}
    with pytest.raises(InputError, match="You must log in"):
        issues(server)


def test_the_address_and_the_product_are_both_needed():
    with pytest.raises(InputError, match="needs both"):
        load(bugzilla_product="Shop")


def test_the_date_of_closing_and_the_cause_are_asked_for(serve):
    closed = {"cf_last_closed": "2019-02-01T00:00:00Z"}
    server = serve(
        BugzillaServer([bugzilla_bug(1, regressed_by=[7], **closed), bugzilla_bug(2, "", **closed)])
    )
    fixed, reopened = load(bugzilla_url=server.url, bugzilla_product="Shop").issues
    assert (fixed.resolved.month, fixed.caused_by, reopened.resolved) == (2, ("bug-7",), None)
