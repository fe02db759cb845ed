"""The commits that the model of fixes learns from, each with what says whether it is a fix."""

import csv
import pickle
import random
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from labelkit.fixes.by_message import merge_title
from labelkit.fixes.changelog import is_changelog, line_kinds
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
_MOST_CHANGELOGS = 30
_MOST_CHANGELOG_BYTES = 3 << 20
_REFERENCE = re.compile(r"\b[A-Z][A-Z\d]+-\d+\b|(?:#|/pull/|/issues/)\d+\b")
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
    known = {key: kind == "Bug" for key, kind in issue_types.items() if kind != "Sub-task"}
    labelled = {
        "people": {commit: marked[commit.id] for commit in by_people},
        "tracker": by_reference(commits, known),
        "changelog": {} if known else by_changelog(repository, commits),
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
            examples.append(Example(project, source, labels[commit], commit, change))
    return examples


def _sample(commits: Collection[Commit]) -> list[Commit]:
    drawn = random.Random(0).sample(list(commits), min(len(commits), _MOST_A_SOURCE))
    return sorted(drawn, key=lambda commit: -commit.committed)


def by_changelog(repository: Repository, commits: list[Commit]) -> dict[Commit, bool]:
    """What the changelog says of a commit: in the entry that it adds, or under its issue's number."""
    head = repository.resolve(["HEAD"])[0] or ""
    paths = [path for path in repository.files(head) if is_changelog(path)][:_MOST_CHANGELOGS]
    if not paths:
        return {}
    labels = by_reference(commits, _changelog_verdicts(repository, head, paths))
    writing = set(repository.git.run("rev-list", "--no-merges", head, "--", *paths).decode().split())
    writers = _sample([commit for commit in commits if commit.id in writing and commit not in labels])
    for commit, change in zip(writers, read_changes(repository, writers), strict=True):
        if change.changelog_kind in ("fix", "other"):
            labels[commit] = change.changelog_kind == "fix"
    return labels


def by_reference(commits: Iterable[Commit], verdicts: dict[str, bool]) -> dict[Commit, bool]:
    """The commits whose subjects name only issues of one kind, and are among the first two to name them."""
    naming = defaultdict(list)
    for commit in commits:
        keys = [key for key in _references(subject_of(commit.message)) if key in verdicts]
        if len({verdicts[key] for key in keys}) == 1 and (len(commit.parents) == 1 or merge_title(commit)):
            naming[keys[0]].append(commit)
    return {commit: verdicts[key] for key, named in naming.items() for commit in named[:2]}


def _changelog_verdicts(repository: Repository, head: str, paths: list[str]) -> dict[str, bool]:
    """Whether the changelogs list an issue or pull request as a fix. Some start afresh with each release."""
    places = [(commit, path) for commit in (head, *repository.tags.values()) for path in paths]
    blobs = {blob: path for (_, path), blob in zip(places, repository.blobs_at(places), strict=True) if blob}
    kinds, room = defaultdict(set), _MOST_CHANGELOG_BYTES
    for blob, content in repository.blobs.read(blobs):
        if isinstance(content, bytes) and (room := room - len(content)) > 0:
            lines = content.decode("utf-8", "replace").split("\n")
            for kind, line in zip(line_kinds(blobs[blob], lines), lines, strict=True):
                for key in _references(line) if kind in ("fix", "other") else ():
                    kinds[key].add(kind)
        if room <= 0:
            break
    return {key: found == {"fix"} for key, found in kinds.items() if len(found) == 1}


def _references(text: str) -> list[str]:
    return [re.sub(r"^/\w+/", "#", found) for found in _REFERENCE.findall(text)]
