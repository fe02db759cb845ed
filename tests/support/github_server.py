"""GitHub's issues API on loopback. Name it in GITHUB_API_URL."""

import json
import re
from urllib.parse import urlencode

from tests.support.loopback import LoopbackServer, Reply


def github_issue(number, *labels, state="closed", reason="completed", repository="acme/shop", **fields):
    return {
        "number": number,
        "title": f"Title of {number}",
        "body": None,
        "html_url": f"https://github.com/{repository}/issues/{number}",
        "user": {"login": "a-reporter"},
        "labels": [{"name": label} for label in labels],
        "type": None,
        "milestone": None,
        "state": state,
        "state_reason": reason if state == "closed" else None,
        "created_at": "2019-01-10T13:42:00Z",
        "updated_at": "2019-03-20T09:00:00Z",
        "closed_at": "2019-03-20T09:00:00Z" if state == "closed" else None,
    } | fields


def github_pull(number, body, *labels, merged=True, **fields):
    merge = {"merged_at": "2019-03-20T09:00:00Z" if merged else None}
    return github_issue(number, *labels, reason=None, body=body, pull_request=merge, **fields)


class GitHubServer(LoopbackServer):
    """Pages by a cursor in its links, and refuses page numbers, as GitHub does on large projects."""

    def __init__(self, records, repository="acme/shop", *, cap=100, authorization=None):
        super().__init__()
        self.records = sorted(records, key=lambda record: record["number"])
        self.repository, self.cap, self.authorization = repository, cap, authorization
        self.commits, self.closers = {}, {}

    def answer(self, request):
        login = request.headers.get("Authorization")
        if self.authorization and login != self.authorization:
            return Reply({"message": "Bad credentials"}, 401) if login else super().answer(request)
        if request.path == "/search/issues" and request.get("q") == f"repo:{self.repository} is:issue":
            return Reply({"total_count": sum("pull_request" not in record for record in self.records)})
        if pull := re.fullmatch(rf"/repos/{self.repository}/pulls/(\d+)(/commits)?", request.path):
            record = next(record for record in self.records if record["number"] == int(pull[1]))
            return Reply(
                self.commits.get(int(pull[1]), []) if pull[2] else {"merge_commit_sha": None} | record
            )
        if request.path == "/graphql" and login:
            asked = re.findall(r"(\w+): issue\(number: (\d+)\)", json.loads(request.body)["query"])
            issues = {
                name: {"timelineItems": {"nodes": [{"closer": self.closers.get(int(n))}]}}
                for name, n in asked
            }
            return Reply({"data": {"repository": issues}})
        if request.path not in (f"/repos/{self.repository}/issues", "/repositories/1/issues"):
            return super().answer(request)
        if request.get("page") and not request.get("after"):
            return Reply({"message": "Pagination with the page parameter is not supported."}, 422)
        return self._page(request)

    def _page(self, request):
        sign = 1 if request.get("direction") == "asc" else -1
        state, since, after = request.get("state", "open"), request.get("since", ""), request.get("after")
        cursor = sign * int(after) if after else float("-inf")
        size = min(int(request.get("per_page", 30)), self.cap)
        found = []
        for record in self.records[::sign]:
            if (
                sign * record["number"] > cursor
                and state in ("all", record["state"])
                and record["updated_at"] >= since
            ):
                found.append(record)
            if len(found) > size:
                query = urlencode(request.query | {"after": found[size - 1]["number"]}, doseq=True)
                return Reply(
                    found[:size], headers={"Link": f'<{self.url}/repositories/1/issues?{query}>; rel="next"'}
                )
        return Reply(found)
