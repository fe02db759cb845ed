"""What people save from GitHub, GitLab, Bugzilla and Perceval, Jira in other languages, and named causes."""

import json
from datetime import UTC, datetime

import pytest

from labelkit import InputError
from labelkit.trackers.causes import blamed_commits
from tests.support.bugzilla_server import bugzilla_bug
from tests.support.github_server import github_issue, github_pull
from tests.support.gitlab_server import gitlab_issue, merge_request
from tests.support.jira_server import jira_record
from tests.support.tracker_cases import load

CREATED = datetime(2019, 1, 10, 13, 42, tzinfo=UTC)
GITHUB = [
    github_issue(1, "bug"),
    github_issue(2, "bug", reason="not_planned"),
    github_pull(3, "Fixes #1", "bug"),
]
GITLAB = [gitlab_issue(1, "bug"), gitlab_issue(2, "bug", state="opened"), merge_request(3, "Closes #1")]
BUGZILLA = [bugzilla_bug(1), bugzilla_bug(2, severity="enhancement")]
GH = {"labels": [{"name": "bug"}], "state": "CLOSED", "createdAt": "2019-01-10T13:42:00Z"}
GH_LIST = [
    GH | {"number": 1, "stateReason": "COMPLETED", "closedByPullRequestsReferences": [{"number": 3}]},
    GH | {"number": 2, "stateReason": "NOT_PLANNED"},
]


def perceval(backend, records):
    wrapped = (
        {"backend_name": backend, "category": "issue", "origin": "https://h.org", "data": r} for r in records
    )
    return "\n".join(json.dumps(item, indent=4) for item in wrapped)


def from_xml(number, resolution):
    fields = {"bug_id": number, "bug_severity": "normal", "creation_ts": "2019-01-10 14:42:00 +0100"}
    return {name: [{"__text__": text}] for name, text in fields.items()} | {"resolution": [resolution]}


@pytest.fixture
def read(tmp_path):
    def save_and_load(content, **options):
        (tmp_path / "issues.txt").write_text(content, "utf-8")
        return load(issues=tmp_path / "issues.txt", **options)

    return save_and_load


FILES = {
    "gh": ("github", json.dumps(GH_LIST)),
    "github's answer": ("github", json.dumps(GITHUB)),
    "github's pages, appended": ("github", json.dumps(GITHUB[:1]) + json.dumps(GITHUB[1:])),
    "github's pages, in a list": ("github", json.dumps([GITHUB[:1], GITHUB[1:]])),
    "github's search": ("github", json.dumps({"total_count": 3, "items": GITHUB})),
    "gitlab's answer": ("gitlab", json.dumps(GITLAB)),
    "bugzilla's answer": ("bugzilla", json.dumps({"bugs": BUGZILLA})),
    "perceval github": ("github", perceval("GitHub", GITHUB)),
    "perceval gitlab": ("gitlab", perceval("GitLab", GITLAB)),
    "perceval bugzillarest": ("bugzilla", perceval("BugzillaREST", BUGZILLA)),
    "perceval bugzilla": (
        "bugzilla",
        perceval("Bugzilla", [from_xml("1", {"__text__": "FIXED"}), from_xml("2", {})]),
    ),
    "perceval jira": ("jira", perceval("Jira", [jira_record("SHOP-1"), jira_record("SHOP-2", "Task")])),
    "gitlab's issues": (
        "gitlab",
        "Title,Issue ID,URL,State,Created At (UTC),Labels\n"
        'A,1,https://h.org/a/b/-/issues/1,Closed,2019-01-10 13:42:00,"backend,bug"\nB,2,,Closed,,\n',
    ),
    "gitlab's work items": (
        "gitlab",
        "ID,IID,Type,State,Labels,Created At (UTC),Parent ID\n"
        '901,1,Issue,Closed,"backend, type::bug",2019-01-10 13:42:00,\n902,2,Task,Open,bug,,901\n',
    ),
    "bugzilla's list": (
        "bugzilla",
        '"Bug ID","Severity","Status","Resolution","Opened"\n'
        '1,"major","CLOSED","ERRATA","2019-01-10 13:42:00"\n'
        '2,"major","NEW"," ---",""\n',
    ),
    "bugzilla's field names": (
        "bugzilla",
        "bug_id,bug_severity,resolution,opendate\n1,normal,FIXED,2019-01-10 13:42\n2,enhancement,FIXED,\n",
    ),
    "typed for github": ("github", "Key,Type,Resolution,Created\n#1,Bug,Fixed,2019-01-10 13:42\n#2,Bug,,\n"),
    "typed for bugzilla": (
        "bugzilla",
        "Key,Type,Status,Created\nbug-1,Bug,Closed,2019-01-10 13:42\nbug-2,Bug,New,\n",
    ),
    "german": (
        "jira",
        "Vorgangsschlüssel,Vorgangs-ID,Vorgangstyp,Lösung,Erstellt,Erledigt\n"
        "SHOP-1,7,Fehler,Fertig,10/Jan/19 1:42 PM,02/Mär/19 9:00 AM\nSHOP-2,8,Aufgabe,Fertig,,\n",
    ),
    "french": (
        "jira",
        "Type de ticket,Clé de ticket,ID de ticket,État,Résolution,Création\n"
        "Bug,SHOP-1,7,Fini,Terminé,10/janv./19 1:42 PM\nBug,SHOP-2,8,À faire,,02/févr./19 9:00 AM\n",
    ),
    "spanish": (
        "jira",
        "Tipo de Incidencia,Clave de incidencia,Estado,Creada\nError,SHOP-1,Finalizada,10/ene/19 1:42 p. m.\n"
        "Error,SHOP-2,En curso,\n",
    ),
    "chinese": (
        "jira",
        "问题关键字,问题类型,解决结果,创建日期\nSHOP-1,故障,完成,10/一月/19 1:42 下午\nSHOP-2,任务,完成,\n",
    ),
    "japanese": (
        "jira",
        "課題タイプ,課題キー,課題ID,解決状況,作成日\n"
        "バグ,SHOP-1,7,完了,10/1月/19 午後 1:42\nタスク,SHOP-2,8,完了,\n",
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_each_layout_gives_one_fixed_bug_of_two_issues(name, read):
    tracker, content = FILES[name]
    found = read(content)
    bug, other = found.issues
    key = {"jira": "SHOP-1", "bugzilla": "bug-1"}.get(tracker, "#1")
    assert (bug.key, bug.tracker, bug.created, bug.is_fixed_bug) == (key, tracker, CREATED, True)
    assert (other.is_fixed_bug, found.warnings) == (False, ())
    assert bug.pull_requests == ((3,) if key == "#1" and content[0] in "[{" else ())
    assert read(found.dump().decode()).issues == found.issues


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Id,Type\n1,Bug\n", "nothing tells which tracker"),
        ('[{"number": 1, "state": "CLOSED"}]', "'labels' is missing.*gh issue list"),
        (json.dumps({"total_count": 70, "items": GITHUB[:2]}), "70 issues, of which only 2"),
        (json.dumps([github_issue(1, "bug"), github_issue(1, repository="a/b", title="B")]), "Two issues"),
    ],
)
def test_what_cannot_be_told_is_refused(content, message, read):
    with pytest.raises(InputError, match=message):
        read(content)


def test_partial_issues_lets_a_part_of_an_export_through_with_a_note(read):
    found = read(json.dumps({"total": 9, "issues": [jira_record("SHOP-1")]}), partial_issues=True)
    assert "9 issues, of which only 1" in found.warnings[0]


def test_the_default_limit_of_gh_gets_a_note(read):
    assert "exactly 30" in read(json.dumps([GH | {"number": n} for n in range(1, 31)])).warnings[0]


def test_a_jira_project_may_be_called_bug(read):
    assert read("Key,Type,Resolution\nBUG-1,Bug,Fixed\n").issues[0].tracker == "jira"


def link(words, side, key):
    return {"type": {"inward": words, "outward": "causes"}, f"{side}Issue": {"key": key}}


LINKS = [link("is caused by", "inward", "SHOP-7"), link("is caused by", "outward", "SHOP-8")]
LINKS += [link("is blocked by", "inward", "SHOP-9")]
TREE = {"type": "doc", "content": [{"content": [{"text": "Caused by"}, {"text": "abc1234"}]}]}


@pytest.mark.parametrize(
    ("content", "causes"),
    [
        (json.dumps(jira_record("SHOP-1", issuelinks=LINKS, description=TREE)), ("SHOP-7", "abc1234")),
        (json.dumps({"bugs": [bugzilla_bug(1, regressed_by=[7], regressions=[8])]}), ("bug-7",)),
        (json.dumps(github_issue(1, "bug", body="Bisected to abc1234.")), ("abc1234",)),
        ('Bug ID,Regressed by\n1,"39,001"\n', ("bug-39001",)),
        ('Bug ID,Regressed by\n1,"7, 8"\n', ("bug-7", "bug-8")),
        ("Key,Inward issue link (Regression),Outward issue link (Regression)\nA-1,A-7,A-8\n", ("A-7",)),
        (
            "<rss><item><key>A-1</key><issuelinks><issuelinktype>"
            '<inwardlinks description="is broken by"><issuelink>'
            "<issuekey>A-7</issuekey></issuelink></inwardlinks></issuelinktype></issuelinks></item></rss>",
            ("A-7",),
        ),
    ],
    ids=lambda value: value[:12],
)
def test_causes_are_read_and_saved(content, causes, read):
    assert read(read(content).dump().decode()).issues[0].caused_by == causes


@pytest.mark.parametrize(
    ("description", "is_blamed"),
    [
        ("This was introduced in commit `abc1234`.", True),
        ("A regression from https://github.com/acme/shop/commit/abc1234", True),
        ("Broken by [this change|https://git.example.org/?p=shop.git;h=abc1234]", True),
        ("abc1234 is the first bad commit", True),
        ("Seen on main at abc1234.", False),
        ("It is not caused by abc1234", False),
        ("Maybe introduced in abc1234", False),
        ("It is still broken in abc1234", False),
        ("Fixed in abc1234", False),
        ("Caused by: java.io.IOException: block abc1234", False),
    ],
)
def test_only_a_commit_that_is_blamed_is_a_cause(description, is_blamed):
    assert blamed_commits(description) == ["abc1234"] * is_blamed
