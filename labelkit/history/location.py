"""Find a repository, and read the little that is needed from outside its object store."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from labelkit.history.clones import ask_git, cached_clone, is_url, project_name
from labelkit.runtime.cache import cache_folder
from labelkit.runtime.errors import InputError, without_credentials

# The folders before and after these two facts may hold line breaks.
_BETWEEN_FACTS = re.compile(r"\n(sha\d+)\n(true|false)\n")


@runtime_checkable
class GitPythonRepo(Protocol):
    working_dir: Any


@runtime_checkable
class PyDrillerGit(Protocol):
    path: Any


RepositorySource = str | os.PathLike[str] | GitPythonRepo | PyDrillerGit


@dataclass(frozen=True)
class Location:
    """It can be given wherever a repository's path is, and then fixes the refs as they were."""

    git_dir: Path
    """The folder that holds the objects, which linked work trees share."""
    object_format: str
    shallow: bool
    refs: dict[str, str]
    """HEAD, branches, remote branches and tags by full name, with annotated tags peeled."""
    origin_url: str | None
    name: str
    folder: str = ""
    """The folder inside the work tree that was meant, with a final slash; empty for all of it."""
    replacements: dict[str, str] = field(default_factory=dict)
    """The refs of `git replace`."""
    grafts: bytes = b""

    def __fspath__(self) -> str:
        return str(self.git_dir)


def path_or_url(source: RepositorySource) -> str | os.PathLike[str]:
    if isinstance(source, str | os.PathLike):
        return source
    return source.working_dir if isinstance(source, GitPythonRepo) else source.path


def locate(given: RepositorySource) -> Location:
    source = path_or_url(given)
    if isinstance(source, Location):
        return source
    folder = cached_clone(os.fspath(source)) if is_url(source) else Path(source).expanduser()
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Give the path or the URL of a git repository.")
    facts = ask_git(
        folder,
        "rev-parse",
        "--git-common-dir",
        "--show-object-format",
        "--is-shallow-repository",
        "--show-prefix",
    )
    if facts.returncode:
        reason = " ".join(facts.stderr.removeprefix("fatal: ").split())
        raise InputError(
            f"{folder.absolute()} is not a git repository that can be read (git says: {reason}). "
            "Give the path or the URL of one."
        )
    common_dir, object_format, shallow, inside = _BETWEEN_FACTS.split(facts.stdout.removesuffix("\n"), 1)
    git_dir = (folder / common_dir).resolve()
    origin = without_credentials(ask_git(folder, "config", "--local", "remote.origin.url").stdout.strip())
    name = project_name(origin if is_url(origin) else _named_folder(git_dir))
    refs = _read_refs(folder)
    replacements = {name: refs.pop(name) for name in list(refs) if name.startswith("refs/replace/")}
    if replacements and not _follows_replacements(folder):
        replacements = {}
    grafts = git_dir / "info/grafts"
    if not refs:
        shown = origin if is_url(source) else folder.absolute()
        raise InputError(f"The repository {shown} has no commits. Give one that has a history.")
    return Location(
        git_dir,
        object_format,
        shallow == "true",
        refs,
        origin or None,
        f"{name}-{project_name(inside)}" if inside else name,
        inside,
        replacements,
        grafts.read_bytes() if grafts.is_file() else b"",
    )


def _follows_replacements(folder: Path) -> bool:
    setting = ask_git(folder, "config", "--type=bool", "core.useReplaceRefs").stdout.strip()
    return setting != "false" and "GIT_NO_REPLACE_OBJECTS" not in os.environ


def _named_folder(git_dir: Path) -> str:
    """A bare repository that is just called `repo` lies in a folder that says whose it is."""
    return str(git_dir.parent if git_dir.name in ("repo", "repository") else git_dir)


def _read_refs(folder: Path) -> dict[str, str]:
    # show-ref peels tags, but lists remote branches only along with a mirror's thousands of refs/pull.
    listings = [
        ask_git(folder, "show-ref", "--head", "--heads", "--tags", "--dereference"),
        ask_git(folder, "for-each-ref", "--format=%(objectname) %(refname)", "refs/remotes", "refs/replace"),
    ]
    refs = {}
    for listing in listings:
        if listing.stderr and listing.returncode:
            raise InputError(f"The refs of {folder} are damaged ({listing.stderr.strip()}). Clone it again.")
        for line in listing.stdout.split("\n")[:-1]:
            target, name = line.split(" ", 1)
            refs[name.removesuffix("^{}")] = target
    return refs


def remember_repository(project: str, git_dir: Path) -> None:
    """In the cache, so that `explain` finds it although no output holds a path of this machine."""
    with suppress(OSError):
        (cache_folder("repositories") / project_name(project)).write_bytes(bytes(git_dir))


def remembered_repository(project: str) -> Path | None:
    with suppress(OSError, ValueError):
        return Path(os.fsdecode((cache_folder("repositories") / project_name(project)).read_bytes()))
    return None
