"""`code.csv`: the hash of each module's normalised code."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from labelkit.datasets.interpreting import module_name
from labelkit.datasets.release import Release
from labelkit.datasets.tables import Table, read_table
from labelkit.output.folders import DATA_FOLDER
from labelkit.runtime.versions import version_key

CODE_FILE = "code.csv"
_COLUMNS = ("release", "module", "hash")


def code_table(releases: Sequence[Release]) -> Table:
    """With a `file` column in front where there are several projects."""
    rows = [
        (release.path, release.name, module, code)
        for release in releases
        if release.modules and release.hashes
        for module, code in zip(release.modules, release.hashes, strict=True)
        if code
    ]
    if len({release.project for release in releases}) > 1:
        return Table(("file", *_COLUMNS), rows)
    return Table(_COLUMNS, [row[1:] for row in rows])


def attach_hashes(releases: Sequence[Release], folder: Path) -> list[Release]:
    """Give releases that were read from an output folder the hashes that it holds, if any."""
    if not (folder / CODE_FILE).is_file():
        return list(releases)
    table = read_table(folder / CODE_FILE, set(_COLUMNS).issubset, "the columns release, module and hash")
    release_at, module_at, hash_at = map(table.columns.index, _COLUMNS)
    by_file = table.columns[0] == "file"
    known: dict[tuple[str, str], dict[str, str]] = {}
    for row in table.rows:
        hashes = known.setdefault((module_name(row[0]) if by_file else "", row[release_at]), {})
        hashes[module_name(row[module_at])] = row[hash_at]
    by_version = {(file, version_key(name)): hashes for (file, name), hashes in known.items()}

    def attached(release: Release) -> Release:
        file = Path(os.path.relpath(release.sheet.origin, folder / DATA_FOLDER)).as_posix() if by_file else ""
        hashes = known.get((file, release.name)) or by_version.get((file, version_key(release.name)))
        if hashes is None or release.modules is None:
            return release
        return replace(release, hashes=[hashes.get(module) or None for module in release.modules])

    return list(map(attached, releases))
