"""Download 50,000 issues from each kind of tracker on loopback: requests, memory and time.

The peer is the `jira` client's own fetch-all, asked for the same fields and the same page size.
"""

import math
import os
import sys
from unittest.mock import patch

from benchmarks.timing import parser, print_ratio, time_process
from labelkit.trackers.jira import FIELDS
from tests.support.tracker_cases import Project

# The largest pages that Data Center and Bugzilla give by default, and that GitHub and GitLab give at all.
# Cloud's depends on the fields.
CAPS = {"data center": 1000, "cloud": 100, "github": 100, "gitlab": 100, "bugzilla": 10_000}

OURS = """
from labelkit.trackers import TrackerOptions, load_issues
assert len(load_issues(TrackerOptions(**{options!r})).issues) == {size}
"""
PEER = """
from jira import JIRA
from jira.resources import Issue
client = JIRA({url!r}, default_batch_sizes={{Issue: {cap}}})
issues = client.search_issues('project = "SHOP" ORDER BY id ASC', maxResults=False, fields={fields!r})
assert len(issues) == {size}
"""


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--issues", type=int, default=50_000)
    given = arguments.parse_args()
    for name in ("JIRA_URL", "JIRA_TOKEN", "GITHUB_TOKEN", "GITLAB_TOKEN"):
        os.environ.pop(name, None)
    for kind, cap in CAPS.items():
        project = Project.of(kind, given.issues, cap)
        with project.server, patch.dict(os.environ, project.environment):
            measure(project, given.issues, cap, given.runs)


def measure(project: Project, size: int, cap: int, runs: int) -> None:
    server = project.server
    ours = time_process([sys.executable, "-c", OURS.format(options=project.options, size=size)], runs)
    print(
        f"{project.kind}: {len(server.requests) // runs} requests for {math.ceil(size / cap)} pages, {ours}"
    )
    if "jira_url" in project.options:
        # The peer cannot page past Data Center's result window, so it gets a server without one.
        server.recover()
        server.window = None
        peer = PEER.format(url=server.url, cap=cap, fields=list(FIELDS), size=size)
        print_ratio(project.kind, ours, time_process([sys.executable, "-c", peer], runs))
        print(f"{project.kind}: the peer made {len(server.requests) // runs} requests")


if __name__ == "__main__":
    main()
