"""The evidence for each buggy label: its fix, lines, function and introducing commit."""

from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import groupby

from labelkit.datasets.tables import Table
from labelkit.fixes.matching import Match
from labelkit.mining.labels import Label, Labels
from labelkit.mining.project import Project
from labelkit.mining.units import Unit
from labelkit.runtime.lengths import day
from labelkit.source.outline import Outline, Packed
from labelkit.szz.ranker import choose_among

_COLUMNS = ("release", "module", "issue", "fix", "introduced_by", "lines", "function", "confidence", "fixed")


def bug_table(project: Project, labels: Labels, *, traced: bool = True) -> Table:
    """`bugs.csv`. A labeller that does not look at the code gives no lines, function or confidence."""
    history, order = project.history, {release: index for index, release in enumerate(project.releases)}
    matched = {label.fix for own in labels.buggy.values() for label in own if label.match and traced}
    candidates = project.origins.candidates(
        project.faults.of(f for f in project.fixed_files if f.fix in matched)
    )
    project.origins.free_memory()
    in_history = {fix: index for index, fix in enumerate(project.fixes.links)}
    with_commit = cache(lambda commit: history.bits_with([commit]))
    fixed_on, unpacked = cache(day), lru_cache(1)(Outline)

    @cache
    def place_of(match: Match, outline: Packed) -> tuple[str, str]:
        return where(match, unpacked(outline))

    def row(unit: Unit, label: Label) -> tuple:
        _, fix, introduced_by, match = label
        facts: tuple = (None, unit.function or None, None)
        if match:
            # What brought the bug into a release is in that release.
            bit = history.bit(unit.revision)
            cause = choose_among(candidates.get(fix, ()), lambda commit: with_commit(commit) & bit)
            introduced_by = (cause,) if cause else ()
            outline = project.modules.source_of(unit).outline
            facts = *place_of(match, outline), round(match.confidence * fix.confidence, 2)
        key = unit.revision.name, unit.path, fix.issue, fix.commit.id
        return *key, ";".join(introduced_by), *facts, fixed_on(fix.commit.committed)

    rows: list[tuple] = []
    for unit in sorted(labels.buggy, key=lambda unit: (order[unit.revision], unit.path, unit.function)):
        first: dict[tuple[str, str], Label] = {}
        for label in sorted(labels.buggy[unit], key=lambda one: in_history.get(one.fix, 0)):
            first.setdefault((label.fix.issue, label.fix.commit.id), label)
        rows += [row(unit, label) for label in first.values()]
    return Table(_COLUMNS, rows)


def where(match: Match, code: Outline) -> tuple[str, str]:
    """A match's lines, and the functions that hold them, the likeliest first."""
    functions = (code.function_at(position) for position in match.positions)
    lines = {line + 1 for position in match.positions for line in code.lines(position)}
    return as_ranges(lines), ";".join(dict.fromkeys(function.name for function in functions if function))


def as_ranges(numbers: Iterable[int]) -> str:
    """As `12-14;20`."""
    runs = (
        [n for _, n in run] for _, run in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])
    )
    return ";".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
