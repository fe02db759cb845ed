"""TSILI (Liu et al.): a module with the same code and different labels in different releases."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from labelkit.history.aliases import Aliases, same_code_moves, unit_name


class Found(NamedTuple):
    """Where a row's code is."""

    path: str
    blob: str
    hash: str | None
    declaration: str | None = None
    """The binary name of the class, if the module is not the whole file."""
    function: str = ""

    @property
    def name(self) -> str:
        return unit_name(self.declaration or self.path, self.function)


class Row(NamedTuple):
    release: int
    module: str
    label: int
    found: Found | None
    function: str = ""

    @property
    def name(self) -> str:
        return unit_name(self.module, self.function)


class Cause(NamedTuple):
    name: str
    evidence: tuple[str, ...]
    detail: str
    is_guess: bool = False
    """Whether it rests on a commit that is not known to be behind the label."""
    lines: str = ""


@dataclass(eq=False)
class Group:
    """A module's rows that have the same code and disagree."""

    rows: list[Row]
    causes: list[Cause] = field(default_factory=list)


@dataclass(frozen=True)
class Audit:
    verdicts: list[list[str]]
    """For each release, YES, NO or NA for each row."""
    groups: list[Group]
    moves: list[tuple[str, str]]

    @property
    def paths(self) -> set[str]:
        """The files of the inconsistent rows."""
        return {row.found.path for group in self.groups for row in group.rows if row.found}


def find_inconsistencies(
    releases: Sequence[Sequence[Row]], present: Sequence[Container[str]], follow_moves: bool = True
) -> Audit:
    """`present` holds the names of all the files, classes or functions of each release, with a row or not."""
    located = [(row, row.found) for rows in releases for row in rows if row.found and row.found.hash]
    moves: list[tuple[str, str]] = []
    if follow_moves:
        moves += same_code_moves(((row.release, found.name, found.hash) for row, found in located), present)
        moves += sorted({(slashed(row.name), found.name) for row, found in located if row.name != found.name})
    aliases = Aliases(moves)
    module_of = cache(lambda name: aliases.of(slashed(name)))
    by_code = defaultdict(list)
    for row, found in located:
        by_code[module_of(row.name), found.hash].append(row)
    groups = [Group(rows) for rows in by_code.values() if len({row.label > 0 for row in rows}) > 1]
    groups.sort(key=lambda group: (group.rows[0].module, group.rows[0].function, group.rows[0].release))
    inconsistent = {row for group in groups for row in group.rows}
    verdicts = [
        [
            "NA" if not (row.found and row.found.hash) else "YES" if row in inconsistent else "NO"
            for row in rows
        ]
        for rows in releases
    ]
    return Audit(verdicts, groups, moves)


def slashed(name: str) -> str:
    """A data set's module name, spelled as `Audit.moves` spells it."""
    return name.strip().replace("\\", "/")
