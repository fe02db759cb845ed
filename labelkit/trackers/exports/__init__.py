"""Issues from files: the trackers' exports and saved answers, lists made by scripts, and labelkit's own."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from labelkit.datasets.tables import read_text
from labelkit.runtime.errors import InputError
from labelkit.trackers.dates import DateFormat
from labelkit.trackers.issue import Source, split_key

# Each module has `STARTS`, the ways in which its files begin, and `read`. The first that fits reads a file.
FORMATS = [import_module(f"{__name__}.{name}") for name in ("from_xml", "from_json", "from_csv")]


def read_export(path: Path, date_format: DateFormat) -> Source:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give each file in it with its own --issues.")
    text = "" if path.suffix.lower() in (".csv", ".tsv") else read_text(path).lstrip()
    return next(form for form in FORMATS if text.startswith(form.STARTS)).read(path, text, date_format)


def missing_pages(sources: Sequence[Source]) -> str | None:
    """What is lacking, if an export says that it is a part and the other sources do not make up the rest."""
    keys = {issue.key for source in sources for issue in source.issues}
    projects = [split_key(key)[0] for key in keys]
    for source in sources:
        if source.total and source.total > len({issue.key for issue in source.issues}):
            own = {split_key(issue.key)[0] for issue in source.issues}
            read = sum(project in own for project in projects) if own else len(keys)
            if read < source.total:
                return (
                    f"{source.name} is part of an export of {source.total} issues, "
                    f"of which only {read} were given."
                )
    paged = [source for source in sources if source.is_last is not None]
    if paged and not any(source.is_last for source in paged):
        return f"{paged[-1].name} is not the last page of its search."
    return None
