"""Repositories by URL: their names, and their bare clones in the cache.

A clone that is stale, damaged or half made is never read. Here git runs under the user's own config, which
says which folders are trusted and how to log in. A repository's content is read through `Git`.
"""

import hashlib
import json
import os
import re
import shutil
import subprocess
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from labelkit.runtime.cache import cache_folder, make_room_for
from labelkit.runtime.errors import InputError, login_in, without_credentials
from labelkit.runtime.progress import Advance, task
from labelkit.runtime.scratch import locked

Done = subprocess.CompletedProcess[str]

_URL = re.compile(r"[a-z][a-z\d+.-]*://|[\w.-]+@[\w.-]+:", re.IGNORECASE)
_NAMES_NO_PROJECT = {".git", ".bare"}
_STEERS_GIT = re.compile(
    "GIT_(DIR|WORK_TREE|COMMON_DIR|NAMESPACE|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES"
    "|SHALLOW_FILE|GRAFT_FILE|CONFIG$|TRACE|CURL_VERBOSE)"
)
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "clone.defaultRemoteName": "origin",
    "core.fsmonitor": "false",
    "safe.bareRepository": "all",
    "fetch.writeCommitGraph": "false",
    "fetch.unpackLimit": "1",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "600",
}
_SEAL = "labelkit-seal.json"
_FETCH = (
    "fetch",
    "--progress",
    "--prune",
    "--no-write-fetch-head",
    "--no-auto-gc",
    "--no-recurse-submodules",
)
_CLONE = ("clone", "--progress", "--bare", "--template=")
_REFSPECS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
_HEAD = re.compile(r"^([0-9a-f]+)\tHEAD$", re.MULTILINE)
_UNBORN = "refs/labelkit/unborn"
_CHATTER = re.compile(r"Cloning into|remote: (?:Enumerating|Total)|.*\d% \(")
_CREDENTIAL_HELPER = (
    r"""!f() { printf 'username=%s\npassword=%s\n' "$LABELKIT_USER" "$LABELKIT_PASSWORD"; }; f"""
)
# git's own question would give the user name to the askpass program as an argument.
_ASKING_HELPER = r"""!f() { ask=${GIT_ASKPASS-$(git config core.askPass || echo "$SSH_ASKPASS")}
    test "$1" = get -a -n "$ask" && printf 'password=%s\n' "$("$ask" 'Password: ')"; }; f"""
_SSH = re.compile(r"(?:git\+ssh|ssh\+git|ssh)://", re.IGNORECASE)


@contextmanager
def kept_in_cache(git_dir: Path) -> Iterator[None]:
    """If this is one of the cache's clones, no run drops it until the block ends."""
    with ExitStack() as held:
        if (git_dir / _SEAL).exists():
            with suppress(OSError):
                held.enter_context(locked(git_dir, shared=True))
        yield


def is_url(source: str | os.PathLike[str]) -> bool:
    return bool(_URL.match(os.fspath(source)))


def name_parts(path_or_url: str) -> list[str]:
    """The parts that may name a project or its owner, outermost first."""
    parts = re.split(r"[/\\:]", without_credentials(path_or_url))
    return [part for part in parts if part and part not in _NAMES_NO_PROJECT]


def project_name(path_or_url: str) -> str:
    """A name for the project that is safe in a file name."""
    parts = name_parts(path_or_url)
    name = parts[-1].removesuffix(".git") if parts else ""
    return re.sub(r"[^\w.]+", "-", unicodedata.normalize("NFC", name)).strip("-.") or "project"


def ask_git(folder: Path, *arguments: str) -> Done:
    """A quick question, which reaches no other repository."""
    inherited = {name: text for name, text in os.environ.items() if not _STEERS_GIT.match(name)}
    environment = inherited | _variables({}) | {"GIT_ALLOW_PROTOCOL": ""}
    return subprocess.run(
        ["git", *arguments],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
    )


def _variables(settings: Mapping[str, str]) -> dict[str, str]:
    if not shutil.which("git"):
        raise InputError("git is not installed, or not on PATH. Install git 2.31 or later.")
    variables = {
        "LC_ALL": "C",
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_NO_LAZY_FETCH": "1",
        "GIT_NO_REPLACE_OBJECTS": "1",
    }
    # In the environment rather than after -c, since a setting may hold a token.
    users_own = os.environ.get("GIT_CONFIG_COUNT", "")
    first = int(users_own) if users_own.isdecimal() else 0
    for number, (key, value) in enumerate({**_SETTINGS, **settings}.items(), first):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        variables["GIT_CONFIG_COUNT"] = str(number + 1)
    return variables


def cached_clone(url: str) -> Path:
    """The clone, brought up to date. The URL's credentials never reach the disk."""
    remote = _Remote(url)
    digest = hashlib.sha256(os.fsencode(remote.url)).hexdigest()[:16]
    clone = cache_folder("clones") / f"{project_name(remote.url)[:100]}-{digest}.git"
    (lock := clone.with_suffix(".lock")).touch()
    make_room_for(clone)
    with task(f"Fetching {remote.url}") as remote.advance, locked(lock):
        partial = clone.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        if not (_is_sealed(clone) and _update(clone, remote)):
            _clone_afresh(clone, partial, remote)
    return clone


class _Remote:
    """A URL. Its login goes to git through a credential helper, never in a process's arguments."""

    advance: Advance

    def __init__(self, url: str) -> None:
        self.url, self._steps = without_credentials(url), 0
        self._logins = _logins(url, self.url)

    def run(self, folder: Path, *arguments: str) -> Done:
        """With each way to log in, until one works."""
        for variables in self._logins:
            if not (done := self._run(folder, arguments, variables)).returncode:
                self._logins = [variables]
                break
        return done

    def _run(self, folder: Path, arguments: tuple[str, ...], variables: dict[str, str]) -> Done:
        """`Repo.clone_from` is not used, as its git would go on writing after this process was killed."""
        from git import Git
        from git.cmd import handle_process_output
        from git.util import CallableRemoteProgress

        from labelkit.runtime.processes import tied

        # GitPython can only add to the environment.
        unset = [f"-u{name}" for name in os.environ if _STEERS_GIT.match(name)]
        command = [*(["env", *unset] if unset else []), "git", *arguments]
        output, errors = list[str](), list[str]()
        parse = CallableRemoteProgress(self._show).new_message_handler()

        def listen(line: str) -> None:
            parse(line)
            if not _CHATTER.match(line):
                errors.append(line)

        options: dict[str, Any] = {"env": variables, "start_new_session": True, "errors": "replace"}
        started = Git(folder).execute(command, as_process=True, universal_newlines=True, **options)
        with tied(started.proc) as process:
            handle_process_output(process, output.append, listen, decode_streams=False)
            return subprocess.CompletedProcess(arguments, process.wait(), "".join(output), "".join(errors))

    def _show(self, stage: int, done: float, total: float | None, message: str) -> None:
        self.advance(int(done) - self._steps, int(total) if total else None)
        self._steps = int(done)


def _logins(typed: str, url: str) -> list[dict[str, str]]:
    """The variables under which git reaches `url` with the login in `typed`, in the order to try them."""
    login = login_in(typed)
    user, colon, password = login.partition(":")
    if not login:
        return [_variables({})]
    if not colon and _SSH.match(url):
        return [_variables({f"url.{typed}.insteadOf": url})]
    server = re.match(r"(?:ht|f)tps?://[^/]+", url, re.IGNORECASE)
    if not server or not unquote(login).isprintable():
        raise InputError(f"{url} cannot take that login. Check the URL, or use https:// or a key for SSH.")
    if "." in user and re.match(r"\d+/", password):
        raise InputError(
            "The repository's URL starts with a host and a port, or with a user name and a password. "
            "To tell which, write a / in the password as %2F, or an @ in the path as %40."
        )
    # The empty helper turns off the user's own, which would store the login.
    helper = f"credential.{server[0]}.helper"
    secrets = {"LABELKIT_USER": unquote(user), "LABELKIT_PASSWORD": unquote(password)}
    as_typed = _variables({"credential.helper": "", helper: _CREDENTIAL_HELPER}) | secrets
    # A name alone is a token, or else an account whose password the user's own helpers know.
    account = _variables({f"credential.{server[0]}.username": unquote(user), helper: _ASKING_HELPER})
    return [as_typed] if colon else [as_typed, account]


def _update(clone: Path, remote: _Remote) -> bool:
    listing = remote.run(clone, "--git-dir=.", "ls-remote", "--", remote.url, "HEAD")
    if listing.returncode:
        return False
    # A fetch does not follow the default branch, which may have changed, or be none.
    head = _HEAD.search(listing.stdout)
    wanted = (*_REFSPECS, "HEAD") if head else _REFSPECS
    move_head = ("update-ref", "--no-deref", "HEAD", head[1]) if head else ("symbolic-ref", "HEAD", _UNBORN)
    for leftover in clone.glob("objects/pack/tmp_*"):
        leftover.unlink()
    if remote.run(clone, "--git-dir=.", *_FETCH, "--", remote.url, *wanted).returncode:
        return False
    if ask_git(clone, "--git-dir=.", *move_head).returncode:
        return False
    _seal(clone, json.loads((clone / _SEAL).read_bytes()))
    return True


def _clone_afresh(clone: Path, partial: Path, remote: _Remote) -> None:
    cloned = remote.run(clone.parent, *_CLONE, "--", remote.url, partial.name)
    if cloned.returncode:
        reason = " ".join(cloned.stderr.strip().split("\n")[:2])
        raise InputError(
            f"{remote.url} could not be cloned ({reason}). Check the URL, or clone it and give the path."
        )
    _seal(partial, {})
    shutil.rmtree(clone, ignore_errors=True)
    partial.rename(clone)


def _seal(clone: Path, checked: dict[str, str]) -> None:
    """Note what the files hold. git itself does not check an object as it reads it."""
    files = [clone / "config", *(path for path in (clone / "objects").rglob("*") if path.is_file())]
    names = [path.relative_to(clone).as_posix() for path in files]
    (clone / _SEAL).write_text(
        json.dumps({name: checked.get(name) or _digest(clone / name) for name in names})
    )


def _is_sealed(clone: Path) -> bool:
    try:
        digests = json.loads((clone / _SEAL).read_bytes())
        return "config" in digests and all(_digest(clone / name) == digests[name] for name in digests)
    except (OSError, ValueError, TypeError):
        return False


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
