"""From a result to its output folder."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from labelkit.output.folders import check_output_folder, write_output_folder
from labelkit.results.base import Result

FileName = str | os.PathLike[str]
Output = FileName | bool | None
"""A folder to write; True for `labelkit-out/<project>-<command>`; None to write nothing."""

R = TypeVar("R", bound=Result)


class Destination:
    """Made first in a command, so that a folder which would be refused is refused before the work."""

    def __init__(self, command: str, output: Output, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
        self._wanted = bool(output)
        self._folder = Path(output) if output and output is not True else None
        self._overwrite = overwrite
        if self._folder:
            check_output_folder(self._folder, overwrite=overwrite, inputs=inputs, command=command)

    def publish(self, result: R) -> R:
        if self._wanted:
            result.output = write_output_folder(
                self._folder,
                output_files(result),
                default_name=f"{result.project}-{result.command}",
                overwrite=self._overwrite,
            )
        return result


def output_files(result: Result) -> Iterator[tuple[str, bytes]]:
    from labelkit.report import render_report

    yield from result.files()
    if page := render_report(result):
        yield "report.html", page.encode("utf-8", "backslashreplace")
    yield "summary.json", json.dumps(result.summary, indent=2, allow_nan=False).encode() + b"\n"
