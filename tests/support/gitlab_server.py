"""GitLab's issues and merge requests on loopback."""

from urllib.parse import quote, urlencode

from tests.support.loopback import LoopbackServer, Reply


def gitlab_issue(number, *labels, state="closed", **fields):
    return {
        "id": 9000 + number,
        "iid": number,
        "title": f"Title of {number}",
        "description": None,
        "web_url": f"https://git.example.org/acme/tools/shop/-/issues/{number}",
        "author": {"username": "a-reporter"},
        "labels": list(labels),
        "milestone": None,
        "state": state,
        "moved_to_id": None,
        "_links": {"closed_as_duplicate_of": None},
        "created_at": "2019-01-10T13:42:00.120Z",
        "updated_at": "2019-03-20T09:00:00.000Z",
        "closed_at": "2019-03-20T09:00:00.000Z" if state == "closed" else None,
    } | fields


def merge_request(number, description, state="merged", **fields):
    own = {
        "description": description,
        "source_branch": "topic",
        "merge_commit_sha": None,
        "web_url": f"https://git.example.org/acme/tools/shop/-/merge_requests/{number}",
    }
    return gitlab_issue(number, state=state, **own | fields)


class GitLabServer(LoopbackServer):
    """Pages by number or, with `keyset`, by cursor. Its links name the host that it believes it has."""

    def __init__(self, records, merge_requests=(), *, cap=100, keyset=False, authorization=None):
        super().__init__()
        self.records, self.merge_requests, self.commits = list(records), list(merge_requests), {}
        self.cap, self.keyset, self.authorization = cap, keyset, authorization
        self.project_url = f"{self.url}/acme/tools/shop"

    def answer(self, request):
        login = request.headers.get("Authorization")
        if self.authorization and login != self.authorization:
            return Reply({"message": "401 Unauthorized"}, 401) if login else super().answer(request)
        match request.path.removeprefix(f"/api/v4/projects/{quote('acme/tools/shop', safe='')}/").split("/"):
            case ["issues"]:
                return self._page(request, self.records)
            case ["issues_statistics"]:
                return Reply({"statistics": {"counts": {"all": len(self.records)}}})
            case ["merge_requests"]:
                return self._page(request, self.merge_requests)
            case ["merge_requests", number]:
                return Reply(next(one for one in self.merge_requests if one["iid"] == int(number)))
            case ["merge_requests", number, "commits"]:
                return Reply(self.commits.get(int(number), []))
        return super().answer(request)

    def _page(self, request, records):
        found = [
            record
            for record in records[:: 1 if request.get("sort") == "asc" else -1]
            if request.get("state", "all") in ("all", record["state"])
            and record["updated_at"] >= request.get("updated_after", "")
        ]
        size, page = min(int(request.get("per_page", 20)), self.cap), int(request.get("page", 1))
        if self.keyset and request.get("pagination") == "keyset":
            rest, headers = [one for one in found if one["iid"] > int(request.get("cursor", 0))], {}
            following = {"cursor": rest[:size][-1]["iid"]} if rest else {}
        else:
            rest, headers, following = found[(page - 1) * size :], {"X-Total": len(found)}, {"page": page + 1}
        if len(rest) > size:
            query = urlencode(request.query | following, doseq=True)
            headers["Link"] = f'<http://gitlab.invalid{request.path}?{query}>; rel="next"'
        return Reply(rest[:size], headers=headers)
