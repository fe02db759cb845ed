"""One project's work, in a form that another process or another machine can do."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from labelkit.corpus.file import CorpusRow
from labelkit.datasets.tables.text import MAX_FILE_BYTES
from labelkit.history.clones import is_url
from labelkit.history.location import Location, locate
from labelkit.history.objects import object_files, object_sizes, with_objects
from labelkit.runtime.errors import InputError, without_credentials
from labelkit.runtime.scratch import Scratch

Mine = Callable[..., dict[str, bytes]]
"""Takes the arguments of `labelkit.mine`, and gives the files of its output folder."""

MAX_SENT_BYTES = 2 << 30
FOR_ISSUES = ("bug_types", "fixed_resolutions", "date_format", "partial_issues")
TOKENS = {
    "jira_project": ("Jira", "jira_url", "JIRA_TOKEN", "JIRA_URL"),
    "gitlab": ("GitLab", "gitlab", "GITLAB_TOKEN", "GITLAB_HOST"),
}
"""By the option that names a project: its tracker, its server's option, its token, and what binds that."""


@dataclass(frozen=True)
class Order:
    source: str | Location
    """A URL, or a local repository as it was found."""
    issues: list[tuple[str, bytes]]
    """Each file's path as it was typed, and its content."""
    options: dict[str, Any]
    on_several_servers: frozenset[str] = frozenset()
    """The options of `TOKENS` for which the corpus names more than one server."""
    expected: dict[str, int] | None = None
    """The object files that another machine must find at the same path, to read them there."""
    objects: dict[str, bytes] | None = None

    @property
    def inputs(self) -> str:
        """A digest of the local inputs, whose change makes an earlier result out of date."""
        refs = self.source.refs | self.source.replacements if isinstance(self.source, Location) else None
        return digest([refs, [hashlib.sha256(content).hexdigest() for _, content in self.issues]])

    def for_another_machine(self, *, send_objects: bool) -> "Order":
        if isinstance(self.source, str):
            # An SSH address needs its user name, and holds no secret.
            is_web = self.source.lower().startswith("http")
            return replace(self, source=without_credentials(self.source)) if is_web else self
        sizes = object_sizes(self.source)
        if not send_objects:
            return replace(self, expected=sizes)
        if sum(sizes.values()) > MAX_SENT_BYTES:
            raise InputError(
                f"The workers do not have the repository, and it is over the limit of {MAX_SENT_BYTES >> 30} "
                "GB that can be sent to them. Give its URL, or put it at the same path on every worker."
            )
        return replace(self, objects={name: p.read_bytes() for name, p in object_files(self.source).items()})


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def make_order(project: CorpusRow, shared: Mapping[str, Any]) -> Order:
    """`shared` has `mine`'s options for all projects. A row's own releases win over them."""
    options = {**shared, **project.tracker, "project": project.name}
    options["releases"] = project.releases or shared["releases"]
    options["release"] = {**shared["release"], **project.revisions}
    if not (project.tracker or project.issues):
        options |= dict.fromkeys(FOR_ISSUES)
    source = project.repository if is_url(project.repository) else _locate(project)
    return Order(source, [(name, _read_issues(project, name)) for name in project.issues], options)


def _locate(project: CorpusRow) -> Location:
    folder = project.path(project.repository)
    # git would go on to the repository around the folder, which is often the study's own.
    if folder.is_dir() and not (folder / ".git").exists() and not (folder / "HEAD").is_file():
        raise InputError(f"{folder} is not a git repository. Give a repository's top folder, or its URL.")
    return locate(folder)


def _read_issues(project: CorpusRow, name: str) -> bytes:
    path = project.path(name)
    if not path.is_file():
        raise InputError(f"There is no issues file {path}. Paths are relative to the corpus file.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES >> 20} MB. Split it.")
    return path.read_bytes()


def fulfil(mine: Mine, order: Order) -> dict[str, bytes] | None:
    """The files of the project's folder, or None if this machine needs to be sent the objects."""
    if not _has_objects(order):
        return None
    _check_token(order)
    with Scratch() as scratch:
        source = order.source
        if isinstance(source, Location) and order.objects is not None:
            source = with_objects(source, order.objects, scratch / "repository")
            order.objects.clear()
        copies = {}
        for number, (typed, content) in enumerate(order.issues):
            copy = scratch / str(number) / re.split(r"[/\\]", typed)[-1]
            copy.parent.mkdir()
            copy.write_bytes(content)
            copies[str(copy)] = typed
        try:
            return mine(source, issues=list(copies), **order.options)
        except InputError as error:
            # The cause must read the same wherever the work was done.
            cause = str(error)
            if isinstance(source, Location):
                cause = cause.replace(str(source.git_dir), "the repository")
            for path, typed in copies.items():
                cause = cause.replace(path, typed)
            raise InputError(cause) from None


def _has_objects(order: Order) -> bool:
    if order.expected is None or isinstance(order.source, str):
        return True
    with suppress(OSError, InputError):
        return object_sizes(order.source) == order.expected
    return False


def _check_token(order: Order) -> None:
    for option in order.on_several_servers & order.options.keys():
        title, _, token, server = TOKENS[option]
        if os.environ.get(token, "").strip() and not os.environ.get(server, "").strip():
            raise InputError(
                f"The corpus names several {title} servers, and {token} would go to them all. "
                f"Set {server} to the one that it belongs to, or unset it."
            )
