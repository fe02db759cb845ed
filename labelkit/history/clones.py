"""Bare clones of URLs, kept in the cache. One that is stale, damaged or half made is never read."""

import hashlib
import json
import os
import re
import shutil
from pathlib import Path

from labelkit.history.urls import project_name, without_credentials
from labelkit.history.user_git import Done, ask_git, transfer
from labelkit.runtime.cache import cache_folder
from labelkit.runtime.errors import InputError
from labelkit.runtime.progress import task

_SEAL = "labelkit-seal.json"
_FETCH = ("fetch", "-q", "--prune", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules")
_CLONE = ("clone", "-q", "--bare", "--template=")
_REFSPECS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
_HEAD = re.compile(r"^([0-9a-f]+)\tHEAD$", re.MULTILINE)
_UNBORN = "refs/labelkit/unborn"


def cached_clone(url: str) -> Path:
    """The clone, brought up to date. The URL's credentials never reach the disk."""
    from filelock import FileLock

    remote = _Remote(url)
    digest = hashlib.sha256(os.fsencode(remote.url)).hexdigest()[:16]
    clone = cache_folder("clones") / f"{project_name(remote.url)[:100]}-{digest}.git"
    with task(f"Fetching {remote.url}"), FileLock(clone.with_suffix(".lock")):
        partial = clone.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        if not (_is_sealed(clone) and _update(clone, remote)):
            _clone_afresh(clone, partial, remote)
    return clone


class _Remote:
    def __init__(self, url: str) -> None:
        self.url = without_credentials(url)
        self._secret_part = {} if url == self.url else {f"url.{url}.insteadOf": self.url}

    def run(self, folder: Path, *arguments: str) -> Done:
        return transfer(
            folder, *arguments, settings={**self._secret_part, "clone.defaultRemoteName": "origin"}
        )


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
        reason = without_credentials(" ".join(cloned.stderr.strip().split("\n")[:2]))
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
