"""A project of any size on each kind of tracker, so that one test can run against them all."""

from dataclasses import dataclass
from datetime import UTC, datetime

from labelkit.trackers import TrackerOptions, load_issues
from tests.support.bugzilla_server import BugzillaServer, bugzilla_bug
from tests.support.github_server import GitHubServer, github_issue
from tests.support.gitlab_server import GitLabServer, gitlab_issue
from tests.support.jira_server import JiraServer, jira_record
from tests.support.loopback import LoopbackServer

KINDS = ("data center", "cloud", "github", "gitlab", "bugzilla")


def load(origin_url=None, **options):
    return load_issues(TrackerOptions(**options), origin_url)


@dataclass
class Project:
    """Issues 1 to `size`, all fixed bugs."""

    kind: str
    server: LoopbackServer
    options: dict[str, str]
    environment: dict[str, str]

    @classmethod
    def of(cls, kind, size, cap):
        numbers = range(1, size + 1)
        if kind == "github":
            server = GitHubServer([github_issue(number, "bug") for number in numbers], cap=cap)
            return cls(kind, server, {"github": "acme/shop"}, {"GITHUB_API_URL": server.url})
        if kind == "gitlab":
            server = GitLabServer([gitlab_issue(number, "bug") for number in numbers], cap=cap)
            return cls(kind, server, {"gitlab": server.project_url}, {})
        if kind == "bugzilla":
            server = BugzillaServer([bugzilla_bug(number) for number in numbers], cap=cap)
            return cls(kind, server, {"bugzilla_url": server.url, "bugzilla_product": "Shop"}, {})
        records = [jira_record(f"SHOP-{number}", affected=["1.0"], fixed_in=["1.1"]) for number in numbers]
        server = JiraServer(records, cloud=kind == "cloud", cap=cap)
        return cls(kind, server, {"jira_url": server.url, "jira_project": "SHOP"}, {})

    def start(self, serve, monkeypatch):
        serve(self.server)
        for name, value in self.environment.items():
            monkeypatch.setenv(name, value)
        return self

    def load(self):
        return load(**self.options)

    def numbers(self):
        return [int(issue.key.lstrip("#").rpartition("-")[2]) for issue in self.load().issues]

    def reopen(self, index):
        record, now = self.server.records[index], f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
        if self.kind in ("github", "gitlab"):
            record.update(state="open", updated_at=now)
        elif self.kind == "bugzilla":
            record.update(resolution="", last_change_time=now)
        else:
            record["fields"].update(resolution=None, updated=now)
