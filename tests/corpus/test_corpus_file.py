import pytest
from hypothesis import given
from hypothesis import strategies as st

from labelkit import InputError
from labelkit.corpus.file import read_corpus

HEADER = "repository,tracker,project key,releases\n"
JIRA = {"jira_project": "SHOP"}


@pytest.fixture
def read(tmp_path):
    def projects(text, encoding="utf-8", jira=None):
        (tmp_path / "projects.csv").write_text(text, encoding)
        return read_corpus(tmp_path / "projects.csv", {"jira_url": jira})

    return projects


@pytest.mark.parametrize(
    "text",
    [
        HEADER + 'repos/shop,jira,SHOP,"1.0,1.10"',
        "Our projects\n\nRepo;Issue Tracker;Key;Versions\r\n;;;\r\nrepos/shop;JIRA;shop;1.0, 1.10\r\n",
        "Repository URL\tJira key\tTags\nrepos/shop\tSHOP\t1.0 1.10\n",
        "repo, tracker, project, releases\nrepos/shop, Jira, SHOP, 1.0;1.10\n",
        "project,git_url,tracker,project_key,Releases (optional)\nshop,repos/shop,jira,SHOP,1.0|1.10\n",
        "path,tracker,release\nrepos/shop,jira:SHOP,1.0 1.10\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_spellings_of_one_corpus(text, encoding, read):
    [project], warnings = read(text, encoding)
    assert (project.name, project.tracker, project.releases) == ("shop", JIRA, ["1.0", "1.10"])
    assert warnings == []


@pytest.mark.parametrize(
    ("row", "tracker", "issues"),
    [
        ("shop,,,", {}, []),
        ("shop,Commit messages,,", {}, []),
        ("shop,a.csv; old/b.xml,SHOP,", {}, ["a.csv", "old/b.xml"]),
        ("shop,jira.csv,,", {}, ["jira.csv"]),
        ("shop,jira export.csv,,", {}, ["jira export.csv"]),
        ("shop,file,a.csv,", {}, ["a.csv"]),
        ("shop,https://t.example.org,SHOP,", {**JIRA, "jira_url": "https://t.example.org"}, []),
        (
            "shop,https://example.org/browse/SHOP-1?x=1,,",
            {**JIRA, "jira_url": "https://example.org/browse/SHOP-1"},
            [],
        ),
        ("shop,GitHub,acme/shop,", {"github": "acme/shop"}, []),
        ("git@github.com:acme/shop.git,github,,", {"github": "acme/shop"}, []),
        ("shop,https://github.com/acme/bugs/issues,,", {"github": "acme/bugs"}, []),
        (
            "shop,bugzilla https://example.org,Log4j 1,",
            {"bugzilla_product": "Log4j 1", "bugzilla_url": "https://example.org"},
            [],
        ),
    ],
)
def test_trackers(row, tracker, issues, read):
    [project], _ = read(HEADER + row)
    assert (project.tracker, project.issues) == (tracker, issues)


def test_a_rows_own_server_wins_over_the_option(read):
    projects, _ = read(HEADER + "a,jira,A1,\nb,jira https://b.example.org,B1,", jira="https://a.example.org")
    assert [p.tracker["jira_url"] for p in projects] == ["https://a.example.org", "https://b.example.org"]


def test_a_release_may_name_its_revision(read):
    [project], _ = read(HEADER + "shop,,,1.0 1.9 = 1.9-rc2")
    assert (project.releases, project.revisions) == (["1.0", "1.9"], {"1.9": "1.9-rc2"})


def test_owners_tell_namesakes_apart(read):
    projects, _ = read("repo\nhttps://example.org/ann/core.git\nclones/bob/core/\nclones/bob/shop/.git\n")
    assert [project.name for project in projects] == ["ann-core", "bob-core", "shop"]


def test_what_is_not_used_is_named(read):
    _, warnings = read("repository,tracker,key,stars\nshop,,SHOP,5\n")
    assert "stars" in warnings[0] and "SHOP" in warnings[1]


def test_all_mistakes_are_listed_at_once(read):
    rows = {
        "a,jirra,A,": "The tracker is `jirra`",
        "b,jira,,": "Jira needs one project key",
        "c,github,c,": "GitHub needs the repository as OWNER/NAME",
        "d,bugzilla,D,": "Bugzilla needs its address",
        ",jira,EE,": "There is no repository",
        "f,,,1.0=": "The release `1.0=` is not NAME=REV",
        "g,jira https://me:s3cret@example.org,GG,": "The tracker's address holds a user name",
        "h,https://example.org,shop,": "The address does not tell",
        "summary.json,,,": "`summary.json` cannot name a folder",
    }
    with pytest.raises(InputError) as error:
        read(HEADER + "\n".join([*rows, "x/shop,,,", "x/Shop,,,"]))
    for line, cause in enumerate(rows.values(), 2):
        assert f"line {line}: {cause}" in str(error.value)
    assert "line 12: The project has the same name as that on line 11" in str(error.value)
    assert "s3cret" not in str(error.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER, "lists no project"),
        ("shop,jira,SHOP,1.0", "no header with a repository column"),
        ("repository,relases\nshop,1.0", "If that means `releases`"),
        ("repository,url\nshop,x", "`repository` and `url`"),
        (HEADER + "shop,jira,SHOP,1.0,1.1", "put quotes around"),
    ],
)
def test_a_file_that_could_be_misread_is_refused(text, cause, read):
    with pytest.raises(InputError, match=cause):
        read(text)


@given(
    st.lists(
        st.text('ab./\\:~@=; -[?"\0é', max_size=8).map(lambda t: t.replace('"', "http://")),
        min_size=5,
        max_size=5,
    )
)
def test_any_row_gives_a_plain_folder_name_or_a_message(tmp_path_factory, cells):
    file = tmp_path_factory.mktemp("corpus") / "projects.csv"
    file.write_text("repository,tracker,key,releases,name\n" + ",".join(cells), "utf-8")
    try:
        [project], _ = read_corpus(file, {})
    except InputError as error:
        assert "projects.csv" in str(error)
    else:
        assert project.name[0] not in ".-" and not set("/\\:") & set(project.name)
