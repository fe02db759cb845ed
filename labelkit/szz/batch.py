"""PySZZ's format: a JSON array with an object for each fix, to which the answers are added."""

import json
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from labelkit.datasets.tables import read_text
from labelkit.fixes import Fix
from labelkit.fixes.listed import ListedFix, read_listed_fixes
from labelkit.history import Commit, Repository
from labelkit.history.commits import read_commits
from labelkit.history.location import Location
from labelkit.history.log import History, Timeline
from labelkit.runtime.errors import InputError, some_of
from labelkit.runtime.parallel import parallel_map
from labelkit.source import SOURCE_SUFFIXES
from labelkit.szz.cases import Introducers
from labelkit.szz.engine import Szz
from labelkit.szz.named import mentioned_ids
from labelkit.trackers import IssueSet

Item = Mapping[str, Any]

KNOWN_ANSWER = "bug_commit_hash"
_EXAMPLE = '[{"repo_name": "owner/name", "fix_commit_hash": "645496dd"}]'
_ANSWER_FIELDS = ("inducing_commit_hash", "how", "named_in_message", "confidence", "error")
# Fewer fixes are done before a second process has started. With more, two would pass a gigabyte.
_SHARED_BATCH_SIZES = range(300, 4000)
# Newer fixes have more history behind them.
_OLDER_SHARE = 0.55
# Fewer repositories are done before the workers would have started.
_LEAST_FOR_WORKERS = 4


class Method(NamedTuple):
    variant: str
    ignore_named: bool = False


class Answer(NamedTuple):
    found: Introducers
    fix: str | None = None
    named_in_message: Sequence[str] = ()
    commits: Mapping[str, Commit] = {}
    """The introducers and the other candidates."""

    def added_to(self, item: Item, variant: str) -> dict[str, Any]:
        answered = {name: value for name, value in item.items() if name not in _ANSWER_FIELDS}
        answered["inducing_commit_hash"] = self.found.commits
        answered["how"] = "named" if self.found.named else variant
        answered["named_in_message"] = list(self.named_in_message)
        if self.found.confidence is not None:
            answered["confidence"] = round(self.found.confidence, 3)
        if self.found.error:
            answered["error"] = self.found.error
        return answered


def failed(error: InputError) -> Answer:
    return Answer(Introducers(error=str(error)))


def is_table(file: Path) -> bool:
    return file.suffix.lower() != ".json" and not read_text(file).lstrip().startswith(("[", "{"))


def read_table_items(file: Path, repository: Repository) -> list[Item]:
    return [
        {"repo_name": repository.name, "fix_commit_hash": commit} | ({"issue": issue} if issue else {})
        for commit, issue in read_listed_fixes(file, repository)
    ]


def read_items(source: str | os.PathLike[str] | Sequence[Item]) -> list[Item]:
    """The fixes in a JSON file, or in what was loaded from one."""
    name, items = "The list of fixes", source
    if isinstance(source, str | os.PathLike):
        name = os.fspath(source)
        try:
            items = json.loads(read_text(source))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name} is not valid JSON ({error}). Write it like {_EXAMPLE}.") from None
    if not isinstance(items, list | tuple) or not all(isinstance(item, Mapping) for item in items):
        raise InputError(f"{name} is not an array with an object for each fix. Write it like {_EXAMPLE}.")
    if not any("fix_commit_hash" in item for item in items):
        raise InputError(f"{name} holds no `fix_commit_hash`. Write it like {_EXAMPLE}.")
    return list(items)


def text_field(item: Item, name: str) -> str:
    value = item.get(name)
    return value.strip() if isinstance(value, str) else ""


def find_clone(folder: Path, repo_name: str) -> Path:
    parts = repo_name.split("/")
    if not repo_name or any(part in ("", ".", "..") or "\\" in part for part in parts):
        raise InputError(f"`repo_name` is {repo_name!r}. Write it as OWNER/NAME.")
    for name in (repo_name, f"{repo_name}.git", parts[-1], f"{parts[-1]}.git"):
        if os.path.isdir(folder / name):  # noqa: PTH112 - Path.is_dir raises for a name that is too long.
            return folder / name
    raise InputError(f"The folder of repositories has no {repo_name}. Clone it there.")


def analyse(
    repository: Repository,
    items: Sequence[Item],
    method: Method,
    jobs: int = 1,
    issues: IssueSet | None = None,
) -> list[Answer]:
    repository.require_history()
    ids = repository.resolve([text_field(item, "fix_commit_hash") for item in items])
    commits = _commits(repository, set(filter(None, ids)))
    fixes: list[Fix | InputError] = []
    for item, id in zip(items, ids, strict=True):
        try:
            fixes.append(_fix(repository, item, commits.get(id or "")))
        except InputError as error:
            fixes.append(error)
    if issues:
        fixes = _with_issues(repository, items, fixes, issues)
    usable = list(dict.fromkeys(fix for fix in fixes if isinstance(fix, Fix)))
    found = _find(repository, usable, method, jobs)
    named = _named_in_messages(repository, [fix.commit for fix in usable if not found[fix].error])
    shown = {fix: [*one.commits, *(id for id, _ in one.candidates)] for fix, one in found.items()}
    commits = _commits(repository, {id for own in shown.values() for id in own})
    return [
        Answer(
            found[fix], fix.commit.id, named.get(fix.commit.id, ()), {id: commits[id] for id in shown[fix]}
        )
        if isinstance(fix, Fix)
        else failed(fix)
        for fix in fixes
    ]


def _commits(repository: Repository, ids: set[str]) -> dict[str, Commit]:
    return {commit.id: commit for commit in read_commits(repository.git, ids, "--no-walk")} if ids else {}


def _with_issues(
    repository: Repository, items: Sequence[Item], fixes: list[Fix | InputError], issues: IssueSet
) -> list[Fix | InputError]:
    """Each fix with what the tracker knows of its issue. A date that the item gives wins."""
    # Imported here, so that a run without a tracker starts sooner.
    from labelkit.fixes.finding import FixSources

    listed = {
        index: ListedFix(fix.commit.id, str(item.get("issue") or "").strip())
        for index, (item, fix) in enumerate(zip(items, fixes, strict=True))
        if isinstance(fix, Fix)
    }
    sources = FixSources(issues, list(dict.fromkeys(listed.values())))
    if not listed:
        return fixes
    with History(repository, Timeline([]), SOURCE_SUFFIXES, tips=sources.commits, jobs=1) as history:
        found = sources.link(history)
    # The links come in the order of history, and those of one commit in the order of the list.
    links = sorted(found.links if found else [], key=lambda fix: fix.commit.id)
    by_row = dict(zip(sorted(sources.listed, key=lambda row: row.commit), links, strict=True))
    linked = {index: by_row[row] for index, row in listed.items()}
    if all(fix == Fix(fix.commit, fix.issue, fix.bug, fix.how) for fix in links):
        raise InputError(
            f"None of the fixes names one of the tracker's {len(issues.issues):,} issues. Give each its "
            "`issue` in --fixes, or leave the tracker options out."
        )
    return [
        linked[index]._replace(reported=fix.reported or linked[index].reported)
        if isinstance(fix, Fix)
        else fix
        for index, fix in enumerate(fixes)
    ]


def _find(repository: Repository, fixes: list[Fix], method: Method, jobs: int) -> dict[Fix, Introducers]:
    """A middling batch is shared by two processes, each of which indexes the history for itself."""
    if jobs == 1 or len(fixes) not in _SHARED_BATCH_SIZES:
        engine = Szz(repository, jobs=jobs, ignore_named=method.ignore_named)
        return dict(zip(fixes, engine.find_introducers(fixes, method.variant), strict=True))
    in_order = sorted(fixes, key=lambda fix: fix.commit.committed)
    cut = round(len(fixes) * _OLDER_SHARE)
    work = partial(_find_apart, repository.location, method)
    older, newer = parallel_map(
        work, [in_order[:cut], in_order[cut:]], description="Fixes, in halves", jobs=2
    )
    return older | newer


def _find_apart(location: Location, method: Method, fixes: list[Fix]) -> dict[Fix, Introducers]:
    return _find(Repository(location), fixes, method, jobs=1)


def _fix(repository: Repository, item: Item, commit: Commit | None) -> Fix:
    revision = text_field(item, "fix_commit_hash")
    if not revision:
        raise InputError("The fix is not named. Give its commit id, as text, in `fix_commit_hash`.")
    if not commit:
        raise InputError(
            f"{revision!r} names no single commit in {repository.name}. "
            "Check it, give more of its id, or fetch the branch that holds it."
        )
    return Fix.of(commit, reported=_reported(item.get("earliest_issue_date")))


def _reported(value: object) -> float | None:
    if value is None:
        return None
    from labelkit.trackers.dates import DateFormat, read_date_columns

    try:
        (moment,) = read_date_columns({"report": [str(value)]}, [""], DateFormat())["report"]
    except InputError:
        raise InputError(
            f"`earliest_issue_date` is {value!r}, which is no date or could be several. "
            "Write it like 2015-04-23T07:41:52."
        ) from None
    return moment.timestamp() if moment else None


def _named_in_messages(repository: Repository, fixes: Sequence[Commit]) -> dict[str, list[str]]:
    words = {commit.id: mentioned_ids(commit.message) for commit in fixes}
    distinct = sorted({word for found in words.values() for word in found})
    resolved = zip(distinct, repository.resolve(distinct) if distinct else [], strict=True)
    commits = {word: commit for word, commit in resolved if commit and commit.startswith(word)}
    return {
        fix: list(dict.fromkeys(commits[word] for word in found if word in commits))
        for fix, found in words.items()
    }


def for_revisions(
    repository: Repository, commits: list[Any], method: Method, jobs: int, issues: IssueSet | None
) -> tuple[list[Item], list[Answer]]:
    revisions = [str(getattr(commit, "hash", commit)) for commit in commits]
    answers = analyse(
        repository, [{"fix_commit_hash": revision} for revision in revisions], method, jobs, issues
    )
    if not any(answer.fix for answer in answers):
        raise InputError(str(answers[0].found.error))
    items: list[Item] = [
        {"repo_name": repository.name, "fix_commit_hash": answer.fix or revision}
        for revision, answer in zip(revisions, answers, strict=True)
    ]
    return items, answers


def require_one_repository(items: Sequence[Item], repo: object) -> None:
    names = sorted({text_field(item, "repo_name") for item in items} - {""})
    if len(names) > 1 and repo is None:
        raise InputError(
            f"The fixes are in several repositories ({some_of(names, 3)}). "
            "Give --repos DIR, the folder that holds them as OWNER/NAME."
        )


def across_repositories(folder: Path, items: Sequence[Item], method: Method, jobs: int) -> list[Answer]:
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Give --repos the one that holds the clones.")
    groups: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        groups[text_field(item, "repo_name")].append(item)
    jobs_across, jobs_within = (jobs, 1) if len(groups) >= _LEAST_FOR_WORKERS else (1, jobs)
    work = partial(_in_one_repository, folder.absolute(), method, jobs_within)
    done = parallel_map(work, list(groups.items()), description="Repositories", jobs=jobs_across)
    answers = {name: iter(group) for name, group in zip(groups, done, strict=True)}
    return [next(answers[text_field(item, "repo_name")]) for item in items]


def _in_one_repository(
    folder: Path, method: Method, jobs: int, group: tuple[str, list[Item]]
) -> list[Answer]:
    name, items = group
    try:
        return analyse(Repository(find_clone(folder, name), name), items, method, jobs)
    except InputError as error:
        return [failed(InputError(str(error).replace(f"{folder}{os.sep}", "")))] * len(items)
