"""A corpus file: a row per project, checked as a whole before any work starts."""

import difflib
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from labelkit.datasets.tables import read_table
from labelkit.datasets.tables.table import plain_name
from labelkit.history.clones import is_url, name_parts, project_name
from labelkit.runtime.errors import InputError, some_of, without_credentials
from labelkit.trackers.registry import TRACKERS

MAX_PROJECTS = 100_000
_MAX_NAME_BYTES = 100
_OWN_FILES = ("summary.json", "report.html", "labelkit-out", "__macosx")

# Headers are compared in lower case, without spaces and punctuation.
_SPELLINGS = {
    "repository": "repository repo repositories repositoryurl repourl repositorypath repopath git giturl "
    "gitrepository gitrepo cloneurl url path",
    "tracker": "tracker issuetracker bugtracker trackertype trackerkind its",
    "url": "trackerurl issuetrackerurl server",
    "key": "projectkey key trackerkey trackerproject",
    "issues": "issues issuesfile issuefile issuefiles issuesfiles export",
    "releases": "releases release versions version tags",
    "name": "name projectname folder",
    "project": "project",
}
_ROLES = {
    spelling: role
    for columns in (_SPELLINGS, *(tracker.corpus_columns for tracker in TRACKERS.values()))
    for role, spellings in columns.items()
    for spelling in spellings.split()
}

_NO_TRACKER = re.compile(r"|-|none|no|n/?a|git|(?:git[ _-])?(?:commits?|(?:commit[ _-])?messages?)", re.I)
_FROM_FILES = re.compile(r"files?|csv|json|xml|export|issues?(?:[ _-]files?)?", re.I)
_SERVER = re.compile(
    rf"({'|'.join(TRACKERS)})(?: issues)?(?:[\s:=]+(https?://\S+|[\w-]+(?:/[\w.-]+)*))?", re.I
)
_WEB_ADDRESS = re.compile(r"https?://\S+", re.I)
_FILE_NAME = re.compile(r".*(?:[/\\].*|\.\w+)")


@dataclass(frozen=True)
class CorpusRow:
    name: str
    repository: str
    """As it was typed."""
    folder: Path
    """What its paths are relative to."""
    tracker: Mapping[str, str]
    """`mine`'s options that name a server's project."""
    issues: Sequence[str]
    releases: Sequence[str]
    revisions: Mapping[str, str]

    def path(self, typed: str) -> Path:
        return self.folder / os.path.expanduser(typed.replace("\\", "/"))  # noqa: PTH111

    @property
    def inputs(self) -> list[Path]:
        folders = [] if is_url(self.repository) else [self.path(self.repository)]
        git_dirs = [folder if (folder / "HEAD").is_file() else folder / ".git" for folder in folders]
        return [*git_dirs, *map(self.path, self.issues)]

    @property
    def row(self) -> dict[str, Any]:
        """All that the row says, without credentials."""
        return {
            "repository": without_credentials(self.repository),
            "tracker": dict(self.tracker),
            "issues": list(map(without_credentials, self.issues)),
            "releases": list(self.releases),
            "revisions": dict(self.revisions),
        }


def read_corpus(path: Path, shared: Mapping[str, Any]) -> tuple[list[CorpusRow], list[str]]:
    """The projects, and warnings. `shared` has tracker options, such as `jira_url`, for rows without."""
    table = read_table(path, _is_header, "a repository column")
    if not table.rows:
        raise InputError(f"{path} lists no project. Add a row for each below the header.")
    if len(table.rows) > MAX_PROJECTS:
        raise InputError(f"{path} is over the limit of {MAX_PROJECTS:,} projects. Split it.")
    columns, unused = _columns(table.columns, path)
    # A column called `jira key` says what the tracker is, if no column does.
    key_header = (
        _plain(table.columns[columns["key"]]) if "key" in columns and "tracker" not in columns else ""
    )
    implied = next((kind for kind in TRACKERS if key_header.startswith(kind)), "")
    projects, mistakes, idle_keys = {}, [], []
    for line, row in zip(table.lines, table.rows, strict=True):
        cells = dict.fromkeys(_SPELLINGS, "") | {role: row[at].strip() for role, at in columns.items()}
        cells["tracker"] = cells["tracker"] or (implied if cells["key"] else "")
        try:
            projects[line] = project = _project(cells, path.absolute().parent, shared)
        except InputError as error:
            mistakes.append(f"line {line}: {error}")
            continue
        if cells["key"] and columns["key"] != columns.get("name") and not (project.tracker or project.issues):
            idle_keys.append(without_credentials(cells["key"]))
    projects = _with_default_names(projects)
    mistakes += _clashes(projects)
    if mistakes:
        more = f"\n  and {len(mistakes) - 20} more" * (len(mistakes) > 20)
        listed = "".join(f"\n  {mistake}" for mistake in mistakes[:20])
        raise InputError(f"Nothing was mined, because {path} needs correcting:{listed}{more}")
    warnings = [f"These columns of {path.name} are not used: {some_of(unused)}."] if unused else []
    if idle_keys:
        warnings.append(
            f"These project keys are not used, as their rows name no tracker: {some_of(idle_keys)}."
        )
    return list(projects.values()), warnings


def _plain(header: str) -> str:
    return plain_name(re.sub(r"\(.*\)", "", header))


def _is_header(cells: list[str]) -> bool:
    return any(_ROLES.get(_plain(cell)) == "repository" for cell in cells)


def _columns(headers: Sequence[str], path: Path) -> tuple[dict[str, int], list[str]]:
    """The position of each role's column, and the headers that have no role."""
    columns: dict[str, int] = {}
    unused = []
    for at, header in enumerate(headers):
        role = _ROLES.get(_plain(header))
        if role in columns:
            raise InputError(
                f"The columns `{headers[columns[role]]}` and `{header}` of {path} mean the same. "
                "Rename or remove one. A tracker's address goes under `tracker url`."
            )
        if role:
            columns[role] = at
        elif near := difflib.get_close_matches(_plain(header), _ROLES, 1, cutoff=0.85):
            raise InputError(
                f"{path} has a column `{header}`. If that means `{near[0]}`, spell it so. "
                "If not, give it a name that is less alike."
            )
        elif header:
            unused.append(header)
    # `project` is the key in `repository, tracker, project`, and the name in `project, repository, ...`.
    if "project" in columns:
        at = columns.pop("project")
        if "key" in columns or at < columns["repository"]:
            columns.setdefault("name", at)
        columns.setdefault("key", at)
    return columns, unused


def _project(cells: Mapping[str, str], folder: Path, shared: Mapping[str, Any]) -> CorpusRow:
    repository = cells["repository"]
    if not repository:
        raise InputError("There is no repository. Give its path or URL.")
    name = cells["name"]
    if "/" in name or "\\" in name:
        name = "-".join(name_parts(name))
    tracker, issues = _tracker(cells, shared)
    return CorpusRow(
        name and project_name(name), repository, folder, tracker, issues, *_releases(cells["releases"])
    )


def _tracker(cells: Mapping[str, str], shared: Mapping[str, Any]) -> tuple[dict[str, str], list[str]]:
    """The options that name a server's project, and the issue files."""
    tracker, url, key, files = cells["tracker"], cells["url"], cells["key"], _files(cells["issues"])
    if _WEB_ADDRESS.fullmatch(tracker):
        tracker, url = "", tracker
    if named := _SERVER.fullmatch(tracker):
        kind, rest = named[1].lower(), named[2] or ""
        url, key = (rest, key) if _WEB_ADDRESS.fullmatch(rest) else (url, rest or key)
    elif url and not tracker:
        kind = max(TRACKERS, key=lambda name: TRACKERS[name].likeness(url, key))
        if not TRACKERS[kind].likeness(url, key):
            kinds = " or ".join(f"`{name}`" for name, one in TRACKERS.items() if "url" in one.corpus_columns)
            raise InputError(f"The address does not tell the kind of tracker. Put {kinds} before it.")
    else:
        return {}, _without_server(tracker, key, files)
    url = url or shared.get(f"{kind}_url") or ""
    return TRACKERS[kind].row_options(key, url, cells["repository"]), files


def _files(cell: str) -> list[str]:
    return [name.strip() for name in re.split(r"[;|\n]", cell) if name.strip()]


def _without_server(tracker: str, key: str, files: list[str]) -> list[str]:
    if _NO_TRACKER.fullmatch(tracker):
        return files
    if _FROM_FILES.fullmatch(tracker):
        if files or _FILE_NAME.fullmatch(key):
            return files or _files(key)
        raise InputError(f"The tracker is `{tracker}`, and no file is named. Put the file's path there.")
    if "://" not in tracker and all(map(_FILE_NAME.fullmatch, _files(tracker))):
        return [*_files(tracker), *files]
    raise InputError(
        f"The tracker is `{tracker}`. Give {', '.join(TRACKERS)}, the path of an issues file, "
        "or nothing to go by commit messages."
    )


def _releases(cell: str) -> tuple[list[str], dict[str, str]]:
    """The names, and the revisions of those that are given as NAME=REV."""
    if cell.casefold() in ("all", "*", "-"):
        return [], {}
    names, revisions = [], {}
    for entry in re.findall(r"[^\s,;|]+", re.sub(r"\s*=\s*", "=", cell)):
        name, equals, revision = entry.partition("=")
        if equals and not (name and revision):
            raise InputError(f"The release `{entry}` is not NAME=REV, as in 1.9=1.9-rc2.")
        names.append(name)
        if revision:
            revisions[name] = revision
    return names, revisions


def _with_default_names(projects: dict[int, CorpusRow]) -> dict[int, CorpusRow]:
    """A project is called after its repository, and after its owner too where that is ambiguous."""

    def default(project: CorpusRow, parts: int) -> str:
        typed = project.repository
        source = typed if is_url(typed) else os.path.normpath(project.path(typed))
        return project_name("-".join(name_parts(source)[-parts:]))

    uses = Counter((project.name or default(project, 1)).casefold() for project in projects.values())
    named = {}
    for line, project in projects.items():
        ambiguous = not project.name and uses[default(project, 1).casefold()] > 1
        named[line] = replace(project, name=project.name or default(project, 2 if ambiguous else 1))
    return named


def _clashes(projects: dict[int, CorpusRow]) -> list[str]:
    mistakes = []
    first_lines: dict[str, int] = {}
    for line, project in projects.items():
        name = project.name.casefold()
        if name in _OWN_FILES or len(os.fsencode(name)) > _MAX_NAME_BYTES:
            mistakes.append(f"line {line}: `{name[:40]}` cannot name a folder. Give another under `name`.")
        elif (first := first_lines.setdefault(name, line)) != line:
            mistakes.append(
                f"line {line}: The project has the same name as that on line {first}. "
                "Remove one, or tell them apart in a `name` column."
            )
    return mistakes
