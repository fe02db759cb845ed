"""From a result to its output folder."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from labelkit.history.clones import is_url
from labelkit.history.location import Location, remember_repository
from labelkit.output.folders import check_output_folder, write_output_folder
from labelkit.output.inputs import sha256
from labelkit.results.base import Result
from labelkit.runtime.errors import without_credentials

FileName = str | os.PathLike[str]
Output = FileName | bool | None
"""A folder to write; True for `labelkit-out/<project>-<command>`; None to write nothing."""

R = TypeVar("R", bound=Result)


class Destination:
    """Made first in a command, so that a folder which would be refused is refused before the work."""

    def __init__(
        self, command: str, output: Output, overwrite: bool, inputs: Iterable[Path | Location] = ()
    ) -> None:
        self._inputs = list(inputs)
        self._wanted = bool(output)
        self._folder = Path(output) if output and output is not True else None
        self._overwrite = overwrite
        if self._folder:
            check_output_folder(
                self._folder, overwrite=overwrite, inputs=map(Path, self._inputs), command=command
            )

    def publish(self, result: R, *found_later: Location) -> R:
        result.inputs = _described([*self._inputs, *found_later])
        if self._wanted:
            result.output = write_output_folder(
                self._folder,
                output_files(result),
                default_name=f"{result.project}-{result.command}",
                overwrite=self._overwrite,
            )
        # Also with no folder here, since a corpus writes its projects' files itself.
        for location in (one for one in self._inputs if isinstance(one, Location)):
            remember_repository(result.project, location.git_dir)
        return result


def _described(inputs: Sequence[Path | Location]) -> dict[str, Any]:
    """What it takes to repeat a run. It names no folder of this machine."""
    paths = [one for one in inputs if isinstance(one, Path)]
    described: dict[str, Any] = {"files": [{"name": path.name, "sha256": sha256(path)} for path in paths]}
    for location in (one for one in inputs if isinstance(one, Location)):
        url = location.origin_url or ""
        described["repository"] = (
            without_credentials(url) if is_url(url) and not url.startswith("file:") else None
        )
        described["folder"] = location.folder or None
        described["tips"] = _tips(location.refs | location.replacements)
    return described


def _tips(refs: dict[str, str]) -> dict[str, str]:
    """A clone's copies of its origin's branches go by their names there, unless its own branch differs."""
    tips: dict[str, str] = {}
    for name, commit in sorted(refs.items()):
        there = name.replace("refs/remotes/origin/", "refs/heads/").replace("refs/heads/HEAD", "HEAD")
        tips[there if tips.get(there, commit) == commit else name] = commit
    return dict(sorted(tips.items()))


def output_files(result: Result) -> Iterator[tuple[str, bytes]]:
    from labelkit.report import render_report

    yield from result.files()
    if page := render_report(result):
        yield "report.html", page.encode("utf-8", "backslashreplace")
    yield "summary.json", json.dumps(result.summary, indent=2, allow_nan=False).encode() + b"\n"
