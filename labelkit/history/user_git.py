"""git under the user's own config, which says which folders are trusted and how to log in.

Only finding and cloning a repository need this. Its content is read through `Git`.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from labelkit.runtime.errors import InputError

Done = subprocess.CompletedProcess[str]

_STEERS_GIT = re.compile(
    "GIT_(DIR|WORK_TREE|COMMON_DIR|NAMESPACE|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES"
    "|SHALLOW_FILE|GRAFT_FILE|CONFIG$|TRACE|CURL_VERBOSE)"
)
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "safe.bareRepository": "all",
    "fetch.writeCommitGraph": "false",
    "fetch.unpackLimit": "1",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "600",
}


def ask_git(folder: Path, *arguments: str) -> Done:
    """A quick question, which reaches no other repository."""
    return subprocess.run(["git", *arguments], **_options(folder, {}, {"GIT_ALLOW_PROTOCOL": ""}))


def transfer(folder: Path, *arguments: str, settings: Mapping[str, str]) -> Done:
    """A clone or a fetch, which would go on writing after this process was killed if it were not tied."""
    from labelkit.runtime.processes import tied_process

    with tied_process(["git", *arguments], **_options(folder, settings, {})) as process:
        output, errors = process.communicate()
    return subprocess.CompletedProcess(arguments, process.returncode, output, errors)


def _options(folder: Path, settings: Mapping[str, str], variables: Mapping[str, str]) -> dict[str, Any]:
    if not shutil.which("git"):
        raise InputError("git is not installed, or not on PATH. Install git 2.31 or later.")
    environment = {name: text for name, text in os.environ.items() if not _STEERS_GIT.match(name)}
    environment |= {
        "LC_ALL": "C",
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_NO_LAZY_FETCH": "1",
        "GIT_NO_REPLACE_OBJECTS": "1",
        **variables,
    }
    # In the environment rather than after -c, since a setting may hold a password.
    users_own = environment.get("GIT_CONFIG_COUNT", "")
    first = int(users_own) if users_own.isdecimal() else 0
    for number, (key, value) in enumerate({**_SETTINGS, **settings}.items(), first):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        environment["GIT_CONFIG_COUNT"] = str(number + 1)
    return {
        "cwd": folder,
        "env": environment,
        "stdin": subprocess.DEVNULL,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "encoding": "utf-8",
        "errors": "surrogateescape",
    }
