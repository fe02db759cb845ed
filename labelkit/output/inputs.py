"""What a summary records of a run's input files, so that the run can be repeated."""

import hashlib
import os
from pathlib import Path

from labelkit.output.folders import DEFAULT_PARENT


def sha256(path: Path) -> str | None:
    """A file's digest; for a folder, that of its files' digests and paths. None for what cannot be reread."""
    if path.is_file() and os.access(path, os.R_OK):
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    if not path.is_dir():
        return None
    listing = hashlib.sha256()
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != DEFAULT_PARENT)
        for file in (Path(folder, name) for name in sorted(names) if not name.startswith(".")):
            listing.update(os.fsencode(f"{sha256(file)}  {file.relative_to(path).as_posix()}\n"))
    return listing.hexdigest()
