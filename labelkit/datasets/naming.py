"""What the names of a data set's files say: their projects, their releases, and which are stray copies."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from pathlib import PurePosixPath

from labelkit.datasets.layout import DataFile
from labelkit.datasets.source_table import SourceTable
from labelkit.runtime.errors import InputError
from labelkit.runtime.versions import parse_version

_QUALIFIER = re.compile(
    r"(?:[-_. ]?(?:alpha|beta|rc|cr|milestone|preview|pre|dev|snapshot|incubating|sp|patch|hotfix|[a-z])"
    r"(?![a-z])|[-_.]?\d+)*",
    re.IGNORECASE,
)
_ABOUT_DATA = re.compile(
    r"data|metric|feature|label|bug|defect|file|class|method|function|truth", re.IGNORECASE
)
_ABOUT_A_COPY = re.compile(
    r"(?<![a-z])(?:copy|[kc][oó]pi[ae]|backup|bak|old|orig|original)(?![a-z])|копия|副本|コピー|\(\d+\)|^ \d$"
)
_UNNUMBERED_RELEASES = frozenset({"init", "trunk", "head", "main", "master", "latest", "current", "dev"})
_SHARE_OF_ROWS_IN_A_COPY = 0.9
# With fewer rows, two projects may be equal by chance.
_ROWS_TO_SHOW_A_COPY = 20


def project_names(
    root: str, files: Sequence[DataFile], modules: Callable[[DataFile], set[str]]
) -> dict[DataFile, str]:
    """A project is a folder, or the files in one whose names start alike.

    It is called by as little of the folder's path as tells it from the others.
    """
    names: dict[DataFile, tuple[str, str]] = {}
    for folder, members in _by_folder(files).items():
        if starts := _starts_of_projects(members, modules):
            names |= {found: (start, str(folder / start)) for found, start in starts.items()}
        else:
            name = _folder_project(root, members)
            names |= dict.fromkeys(members, (name, str(folder) if folder.name else name))
    uses = Counter(short for short, _ in set(names.values()))
    return {found: short if uses[short] == 1 else long for found, (short, long) in names.items()}


def release_stems(files: Sequence[DataFile]) -> dict[DataFile, str]:
    """Each file's stem, without words after the version that describe the file rather than its release."""
    stems = {}
    for members in _by_folder(files).values():
        endings = {found: _ending(found.stem) for found in members}
        short = {found: found.stem.removesuffix(ending) for found, ending in endings.items()}
        shared, taken = Counter(endings.values()), Counter(short.values())
        for found, ending in endings.items():
            if found.output:
                # Its releases keep their names, whichever others were scanned with them.
                describes = not _is_listed(found)
            else:
                describes = shared[ending] > 1 or bool(_ABOUT_DATA.search(ending))
            stems[found] = short[found] if describes and taken[short[found]] == 1 else found.stem
    return stems


def same_release(one: DataFile, other: DataFile) -> bool:
    """Whether two files are named for one release of one project, whatever words follow."""
    stems = [found.stem.removesuffix(_ending(found.stem)) for found in (one, other)]
    return stems[0] == stems[1] and bool(_prefix(stems[0]))


def refuse_copies(tables: Mapping[DataFile, SourceTable]) -> None:
    """A model would be trained on a copy, and then tested on its original."""

    def refuse(copy: DataFile, original: DataFile) -> None:
        raise InputError(
            f"{copy.file} looks like a copy of {original.file}. Move one of them out of the data set or, if "
            "it is another release, name it with its own version."
        )

    for members in _by_folder(list(tables)).values():
        for original, copy in combinations(sorted(members, key=lambda found: len(found.stem)), 2):
            before, stem, after = copy.stem.casefold().partition(original.stem.casefold())
            if not stem or _is_listed(copy) or (_QUALIFIER.fullmatch(after) and not before):
                continue
            if after[:1].isalnum() or before[-1:].isalnum():
                continue
            if _ABOUT_A_COPY.search(before + after) or (
                not before and _alike(tables[copy], tables[original])
            ):
                refuse(copy, original)
    first_named: dict[str, DataFile] = {}
    for found, table in tables.items():
        if not found.output and _prefix(found.stem) and len(table) >= _ROWS_TO_SHOW_A_COPY:
            original = first_named.setdefault(found.stem, found)
            if original.path.parent != found.path.parent and _rows(table) == _rows(tables[original]):
                refuse(found, original)


def _by_folder(files: Sequence[DataFile]) -> dict[PurePosixPath, list[DataFile]]:
    folders: dict[PurePosixPath, list[DataFile]] = {}
    for found in files:
        folders.setdefault(found.path.parent, []).append(found)
    return folders


def _starts_of_projects(
    members: list[DataFile], modules: Callable[[DataFile], set[str]]
) -> dict[DataFile, str]:
    """Empty if the folder is one project."""
    first = members[0]
    prefixes = {found: _prefix(found.stem).lower() for found in members if parse_version(found.stem)}
    if not all(prefixes.values()) or (first.output and first.output.holds_one_project):
        return {}
    known = sorted(set(prefixes.values()), key=len, reverse=True)

    def start(stem: str) -> str:
        if len(known) == 1 and stem in _UNNUMBERED_RELEASES:
            return known[0]
        fitting = (prefix for prefix in known if re.match(rf"{re.escape(prefix)}(?![a-z])", stem))
        return next(fitting, re.sub(r"(?<=[a-z])(?:\d+|[-_]commits(?:-young)?)$", "", stem))

    starts = {found: prefixes.get(found) or start(found.stem.lower()) for found in members}
    folder = f"-{first.path.parent.name.lower()}-"
    if len(set(starts.values())) < 2 or any(
        folder in f"-{own}-" or f"-{own}-" in folder for own in starts.values()
    ):
        return {}
    if not prefixes:
        # Releases that have names and no numbers share their modules.
        held = list(map(modules, members))
        if 4 * len(set.intersection(*held)) > min(map(len, held)):
            return {}
    return starts


def _folder_project(root: str, members: list[DataFile]) -> str:
    first = members[0]
    if first.output and "/" not in first.output.place_of(first.file)[1]:
        return first.output.project
    if first.path.parent.name:
        return first.path.parent.name
    prefixes = [_prefix(found.stem) for found in members]
    if all(prefixes) and len(set(map(str.casefold, prefixes))) == 1:
        return prefixes[0]
    if len(members) == 1 and first.named and not parse_version(first.stem):
        return first.stem.removesuffix("-commits")
    return root or "data"


def _prefix(stem: str) -> str:
    """What comes before the version, as the file's name has it."""
    version = parse_version(stem)
    if version is None or not version.prefix:
        return ""
    start = stem.replace("_", ".").replace("-", ".").find(version.number)
    return stem[:start].removesuffix("-v").removesuffix("_v").rstrip("-_. ")


def _ending(stem: str) -> str:
    """What follows the version and its qualifier: `_metrics` in `shop-1.0-rc1_metrics`."""
    version = parse_version(stem)
    rest = version.name[len(version.number) :] if version else ""
    qualifier = _QUALIFIER.match(rest)
    return rest[qualifier.end() if qualifier else 0 :]


def _is_listed(found: DataFile) -> bool:
    """Whether the file is named for a release that its output folder's summary lists."""
    return found.output is not None and found.stem.endswith(found.output.release_names)


def _alike(one: SourceTable, other: SourceTable) -> bool:
    rows = _rows(one)
    return len(rows & _rows(other)) >= _SHARE_OF_ROWS_IN_A_COPY * len(rows)


def _rows(table: SourceTable) -> set[tuple[str, ...]]:
    return set(zip(*map(table.cells, range(len(table.columns))), strict=True))
