"""Find a repository, and read the little that is needed from outside its object store."""

import os
from dataclasses import dataclass
from pathlib import Path

from labelkit.history.clones import ask_git, cached_clone, is_url, project_name
from labelkit.runtime.errors import InputError, without_credentials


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

    def __fspath__(self) -> str:
        return str(self.git_dir)


def locate(source: str | os.PathLike[str]) -> Location:
    if isinstance(source, Location):
        return source
    folder = cached_clone(os.fspath(source)) if is_url(source) else Path(source).expanduser()
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Give the path or the URL of a git repository.")
    facts = ask_git(
        folder, "rev-parse", "--git-common-dir", "--show-object-format", "--is-shallow-repository"
    )
    if facts.returncode:
        reason = " ".join(facts.stderr.removeprefix("fatal: ").split())
        raise InputError(
            f"{folder.absolute()} is not a git repository that can be read (git says: {reason}). "
            "Give the path or the URL of one."
        )
    common_dir, object_format, shallow = facts.stdout.rstrip("\n").rsplit("\n", 2)
    git_dir = (folder / common_dir).resolve()
    origin = without_credentials(ask_git(folder, "config", "--local", "remote.origin.url").stdout.strip())
    name = project_name(origin if is_url(origin) else _named_folder(git_dir))
    refs = _read_refs(folder)
    if not refs:
        shown = origin if is_url(source) else folder.absolute()
        raise InputError(f"The repository {shown} has no commits. Give one that has a history.")
    return Location(git_dir, object_format, shallow == "true", refs, origin or None, name)


def _named_folder(git_dir: Path) -> str:
    """A bare repository that is just called `repo` lies in a folder that says whose it is."""
    return str(git_dir.parent if git_dir.name in ("repo", "repository") else git_dir)


def _read_refs(folder: Path) -> dict[str, str]:
    # show-ref peels tags, but lists remote branches only along with a mirror's thousands of refs/pull.
    listings = [
        ask_git(folder, "show-ref", "--head", "--heads", "--tags", "--dereference"),
        ask_git(folder, "for-each-ref", "--format=%(objectname) %(refname)", "refs/remotes"),
    ]
    refs = {}
    for listing in listings:
        if listing.stderr and listing.returncode:
            raise InputError(f"The refs of {folder} are damaged ({listing.stderr.strip()}). Clone it again.")
        for line in listing.stdout.split("\n")[:-1]:
            target, name = line.split(" ", 1)
            refs[name.removesuffix("^{}")] = target
    return refs
