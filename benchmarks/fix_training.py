"""The commits that the model of fixes learns from, each with what says whether it is a fix."""

import csv
import pickle
import random
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from labelkit.fixes.by_message import merge_title
from labelkit.fixes.changelog import Kind, changelogs_at, listed_kind, listed_kinds, references
from labelkit.fixes.commit_change import Change, read_changes
from labelkit.fixes.messages import ADVISORY, reverted_text, subject_of
from labelkit.history import Commit, Repository
from labelkit.history.commits import read_commits

RENAMED = {
    "flume": "logging-flume",
    "parquet-mr": "parquet-java",
    "santuario-java": "santuario-xml-security-java",
    "systemml": "systemds",
    "wss4j": "ws-wss4j",
}
WITH_ISSUE_LISTS = ("flume", "mahout", "shiro", "zeppelin")
OTHER_PROJECTS = (
    *(
        "apache/ant",
        "apache/commons-jexl",
        "BurntSushi/ripgrep",
        "changesets/changesets",
        "encode/httpx",
        "fmtlib/fmt",
    ),
    *(
        "gin-gonic/gin",
        "libexpat/libexpat",
        "open-telemetry/opentelemetry-go",
        "pallets/click",
        "psf/requests",
    ),
    *("rust-lang/cargo", "serilog/serilog", "square/kotlinpoet", "square/okio", "tokio-rs/tracing"),
)
_MOST_A_SOURCE = 1500
_MOST_CHANGELOG_BYTES = 3 << 20
_PREFIX = re.compile(
    r"\s*(fix|feat|docs?|style|tests?|chore|ci|build|refactor|perf)(?:\([^)\n]*\))?!?: *", re.I
)


class Example(NamedTuple):
    project: str
    source: str
    """`people`, `tracker`, `changelog`, `prefix`, or `advisory` for one that cites a vulnerability's id."""
    is_fix: bool
    commit: Commit
    whole_change: Change

    @property
    def message(self) -> str:
        return merge_title(self.commit) or self.commit.message

    @property
    def change(self) -> Change:
        """Without what gave the label. The model never sees an issue's number, or a prefix that gave one."""
        return self.whole_change._replace(changelog=[]) if self.source == "changelog" else self.whole_change


def all_examples(data: Path, repos: Path, cache: Path | None) -> list[Example]:
    """Of every project that has a clone in `repos`."""
    marked: dict[str, dict[str, bool]] = defaultdict(dict)
    for row in _rows(data / "validated/commit-intents.csv"):
        marked[_apache(row["project"])][row["commit"]] = row["corrective"] == "1"
    issues = {
        _apache(name): {row["issueKey"]: row["type"] for row in _rows(data / f"issues/{name}.csv")}
        for name in WITH_ISSUE_LISTS
    }
    examples = []
    for project in (*marked, *issues, *OTHER_PROJECTS):
        saved = cache / f"{project.replace('/', '+')}.pickle" if cache else None
        if saved and saved.exists():
            examples += pickle.loads(saved.read_bytes())
        elif (repos / project).exists():
            with Repository(repos / project) as repository:
                found = _examples(project, repository, marked.get(project, {}), issues.get(project, {}))
            if saved:
                saved.write_bytes(pickle.dumps(found))
            examples += found
    return [one for one in examples if one.source == "people" or one.change.may_be_a_fix]


def _apache(name: str) -> str:
    return f"apache/{RENAMED.get(name, name)}"


def _rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def _examples(
    project: str, repository: Repository, marked: dict[str, bool], issue_types: dict[str, str]
) -> list[Example]:
    present = [id for id in repository.resolve(list(marked)) if id]
    by_people = read_commits(repository.git, present, "--no-walk") if present else []
    commits = [
        commit
        for commit in repository.graph().values()
        if commit.parents and commit.id not in marked and reverted_text(commit.message) is None
    ]
    # A fix's copies on other branches would count many times, or give away a marked commit.
    seen = {subject_of(commit.message) for commit in by_people}
    commits = [c for subject, c in {subject_of(c.message): c for c in commits}.items() if subject not in seen]
    known: dict[str, Kind] = {
        key: "fix" if kind == "Bug" else "other" for key, kind in issue_types.items() if kind != "Sub-task"
    }
    head = repository.resolve(["HEAD"])[0] or ""
    changelogs = changelogs_at(repository, head)
    listed = listed_kinds(repository, changelogs.values())
    labelled = {
        "people": {commit: marked[commit.id] for commit in by_people},
        "tracker": by_reference(commits, known),
        "changelog": by_changelog(repository, commits, head, list(changelogs))
        if changelogs and not known
        else {},
        "prefix": {
            commit._replace(message=commit.message[found.end() :]): found[1].lower() == "fix"
            for commit in commits
            if (found := _PREFIX.match(commit.message))
        },
        "advisory": {c: True for c in commits if len(c.parents) == 1 and ADVISORY.search(c.message)},
    }
    examples = []
    for source, labels in labelled.items():
        chosen = _sample(labels)
        for commit, change in zip(chosen, read_changes(repository, chosen), strict=True):
            seen_as = change.listed_as_a_fix() if listed_kind(commit, listed) == "fix" else change
            examples.append(Example(project, source, labels[commit], commit, seen_as))
    return examples


def _sample(commits: Collection[Commit]) -> list[Commit]:
    drawn = random.Random(0).sample(list(commits), min(len(commits), _MOST_A_SOURCE))
    return sorted(drawn, key=lambda commit: -commit.committed)


def by_changelog(
    repository: Repository, commits: list[Commit], head: str, paths: list[str]
) -> dict[Commit, bool]:
    """What the changelogs say of a commit: in the entry that it adds, or under its issue's number."""
    # Some start afresh with each release.
    places = [(commit, path) for commit in (head, *repository.tags.values()) for path in paths]
    sizes = repository.blobs.sizes(filter(None, repository.blobs_at(places)))
    totals = zip(sizes, accumulate(sizes.values()), strict=True)
    blobs = [blob for blob, total in totals if total < _MOST_CHANGELOG_BYTES]
    labels = by_reference(commits, listed_kinds(repository, blobs))
    writing = set(repository.git.run("rev-list", "--no-merges", head, "--", *paths).decode().split())
    writers = _sample([commit for commit in commits if commit.id in writing and commit not in labels])
    for commit, change in zip(writers, read_changes(repository, writers), strict=True):
        if change.changelog_kind in ("fix", "other"):
            labels[commit] = change.changelog_kind == "fix"
    return labels


def by_reference(commits: Iterable[Commit], kinds: dict[str, Kind]) -> dict[Commit, bool]:
    """The commits whose subjects name only issues of one kind, and are among the first two to name them."""
    labels, seen = {}, Counter[str]()
    for commit in commits:
        if (kind := listed_kind(commit, kinds)) and (len(commit.parents) == 1 or merge_title(commit)):
            key = next(key for key in references(subject_of(commit.message)) if key in kinds)
            seen[key] += 1
            if seen[key] <= 2:
                labels[commit] = kind == "fix"
    return labels
