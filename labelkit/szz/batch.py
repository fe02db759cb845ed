"""PySZZ's format: a JSON array with an object for each fix, to which the answers are added."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from labelkit.datasets.tables import read_text
from labelkit.fixes import Fix
from labelkit.history import Commit, Repository
from labelkit.history.commits import read_commits
from labelkit.history.location import Location
from labelkit.runtime.errors import InputError
from labelkit.runtime.parallel import parallel_map
from labelkit.szz.cases import Introducers
from labelkit.szz.engine import Szz

Item = Mapping[str, Any]

_EXAMPLE = '[{"repo_name": "owner/name", "fix_commit_hash": "645496dd"}]'
_ANSWER_FIELDS = ("inducing_commit_hash", "named_in_message", "confidence", "error")
# Fewer fixes are done before a second process has started. With more, two would pass a gigabyte.
_SHARED_BATCH_SIZES = range(300, 4000)
# Newer fixes have more history behind them.
_OLDER_SHARE = 0.55
_COMMIT_ID = re.compile(r"\b[0-9a-f]{7,64}\b")


class Answer(NamedTuple):
    found: Introducers
    fix: str | None = None
    named_in_message: Sequence[str] = ()

    def added_to(self, item: Item) -> dict[str, Any]:
        answered = {name: value for name, value in item.items() if name not in _ANSWER_FIELDS}
        answered["inducing_commit_hash"] = self.found.commits
        answered["named_in_message"] = list(self.named_in_message)
        if self.found.confidence is not None:
            answered["confidence"] = round(self.found.confidence, 3)
        if self.found.error:
            answered["error"] = self.found.error
        return answered


def failed(error: InputError) -> Answer:
    return Answer(Introducers(error=str(error)))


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


def analyse(repository: Repository, items: Sequence[Item], variant: str, jobs: int = 1) -> list[Answer]:
    repository.require_history()
    ids = repository.resolve([text_field(item, "fix_commit_hash") for item in items])
    commits = {one.id: one for one in read_commits(repository.git, set(filter(None, ids)), "--no-walk")}
    fixes: list[Fix | InputError] = []
    for item, id in zip(items, ids, strict=True):
        try:
            fixes.append(_fix(repository, item, commits.get(id or "")))
        except InputError as error:
            fixes.append(error)
    usable = list(dict.fromkeys(fix for fix in fixes if isinstance(fix, Fix)))
    found = _find(repository, usable, variant, jobs)
    named = _named_in_messages(repository, [fix.commit for fix in usable if not found[fix].error])
    return [
        Answer(found[fix], fix.commit.id, named.get(fix.commit.id, ()))
        if isinstance(fix, Fix)
        else failed(fix)
        for fix in fixes
    ]


def _find(repository: Repository, fixes: list[Fix], variant: str, jobs: int) -> dict[Fix, Introducers]:
    """A middling batch is shared by two processes, each of which indexes the history for itself."""
    if jobs == 1 or len(fixes) not in _SHARED_BATCH_SIZES:
        return dict(zip(fixes, Szz(repository, jobs=jobs).find_introducers(fixes, variant), strict=True))
    in_order = sorted(fixes, key=lambda fix: fix.commit.committed)
    cut = round(len(fixes) * _OLDER_SHARE)
    work = partial(_find_apart, repository.location, variant)
    older, newer = parallel_map(
        work, [in_order[:cut], in_order[cut:]], description="Fixes, in halves", jobs=2
    )
    return dict(zip(in_order, older + newer, strict=True))


def _find_apart(location: Location, variant: str, fixes: list[Fix]) -> list[Introducers]:
    return Szz(Repository(location)).find_introducers(fixes, variant)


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
    words = {commit.id: _COMMIT_ID.findall(commit.message.lower()) for commit in fixes}
    distinct = sorted({word for found in words.values() for word in found})
    resolved = zip(distinct, repository.resolve(distinct) if distinct else [], strict=True)
    commits = {word: commit for word, commit in resolved if commit and commit.startswith(word)}
    return {
        fix: list(dict.fromkeys(commits[word] for word in found if word in commits))
        for fix, found in words.items()
    }
