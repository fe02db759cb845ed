"""Why a function or a file ranks high, as facts that a reviewer can follow up."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from labelkit.fixes import Fix
from labelkit.history import Commit
from labelkit.mining.features import Change, EarlierFixes, file_past
from labelkit.mining.levels import MethodLevel
from labelkit.mining.meanings import MEANINGS
from labelkit.mining.project import Project
from labelkit.prediction.record import Target
from labelkit.runtime.lengths import DAY, day

MOST_REASONS = 3
TELLING_OF_A_FILE = frozenset(
    {"earlier_fixes", "commits", "authors", "loc", "WMC", "CCMax", "CBO"}
    | {f"{name}_since_previous" for name in ("commits", "authors", "lines_added", "lines_deleted")}
    | {"lines_added", "lines_deleted"}
)
"""A high value of these suggests what to look at. One of most other features does not."""

_RECENT = 183 * DAY
_YEAR = 365 * DAY
_MANY_BRANCHES = 6
_MANY_AUTHORS = 3


class Reason(NamedTuple):
    feature: str
    words: str


def standing_out(feature: str, value: float, share: float) -> Reason:
    """`share` of the revision's files have as high a value."""
    return Reason(feature, f"{MEANINGS[feature]}: {value:,.0f} (top {max(1, round(100 * share))}%)")


def fixed_before(fixes: Sequence[Fix]) -> Reason:
    last = max((fix.commit for fix in fixes), key=lambda commit: (commit.committed, commit.id))
    times = "once," if len(fixes) == 1 else f"{_times(len(fixes))}, last"
    return Reason("earlier_fixes", f"fixed {times} by {last.id[:8]} on {day(last.committed)}")


def with_their_fixes(project: Project, target: Target, reasons: list[list[Reason]]) -> list[list[Reason]]:
    """The reasons of each file, with the last fix in place of a bare count."""
    release, earlier = project.releases[-1], EarlierFixes(project)

    def told(reason: Reason, path: str) -> Reason:
        if reason.feature != "earlier_fixes":
            return reason
        fixes = earlier.of(release, (path, *file_past(project.history, release, None, path)[1]))
        return fixed_before(fixes) if fixes else reason

    return [
        [told(one, place.module) for one in own] for place, own in zip(target.places, reasons, strict=True)
    ]


def reasons_of_functions(level: MethodLevel, target: Target) -> list[list[Reason]]:
    """For the last of the project's releases."""
    release, modules, pasts = level.project.releases[-1], level.project.modules, level.pasts
    lineages = [
        one for path in modules.rows[-1] for one in pasts.lineages.get((path, modules.blobs[-1][path]), ())
    ]
    fixes = [pasts.fixes(lineage, release) for lineage in lineages]
    recently = {
        (place.module, fix.bug)
        for place, own in zip(target.places, fixes, strict=True)
        for fix in own
        if release.date - fix.commit.committed <= 2 * _YEAR
    }
    in_file = Counter(module for module, _ in recently)
    sizes = zip(*(map(int, target.column(name)) for name in ("loc", "complexity", "authors")), strict=True)

    def facts(
        module: str, lineage: int, own: list[Fix], loc: int, paths: int, authors: int
    ) -> Iterator[Reason]:
        if own:
            yield fixed_before(own)
        yield from _recent_work(
            pasts.changes(lineage, release), {fix.commit.id for fix in own}, loc, release.date
        )
        if others := in_file[module] - sum((module, fix.bug) in recently for fix in own):
            bugs = "a bug was" if others == 1 else f"{others} bugs were"
            yield Reason("file_fixes", f"{bugs} fixed elsewhere in its file in the last two years")
        if paths > _MANY_BRANCHES:
            yield Reason("complexity", f"{paths - 1} branches in {loc} lines")
        if authors >= _MANY_AUTHORS:
            yield Reason("authors", f"changed by {authors} people")

    return [
        list(islice(facts(place.module, lineage, own, *size), MOST_REASONS))
        for place, lineage, own, size in zip(target.places, lineages, fixes, sizes, strict=True)
    ]


def _recent_work(changes: Sequence[Change], fixes: set[str], loc: int, now: int) -> Iterator[Reason]:
    if not changes:
        return
    first, *later = sorted(changes, key=lambda change: (change.commit.committed, change.commit.id))
    rewrites = [one for one in later if 2 * one.added >= loc > 3 and one.deleted]
    this_year = [one for one in later if now - one.commit.committed <= _YEAR and one.commit.id not in fixes]
    if rewrites and now - rewrites[-1].commit.committed <= _RECENT:
        yield Reason("rewritten", f"largely rewritten {_when(rewrites[-1].commit, now)}")
    elif now - first.commit.committed <= _RECENT:
        yield Reason("new", f"written {_when(first.commit, now)}")
    elif len(this_year) > 1:
        last = _when(this_year[-1].commit, now)
        yield Reason("changed", f"changed {_times(len(this_year))} in a year, last {last}")
    elif this_year:
        yield Reason("changed", f"changed {_when(this_year[0].commit, now)}")


def _times(count: int) -> str:
    return "twice" if count == 2 else f"{count} times"


def _when(commit: Commit, now: int) -> str:
    """As seen from the revision that is ranked."""
    days = max(0, now - commit.committed) // DAY
    ago = f"{days // 30} months ago" if days >= 60 else f"{days} days ago" if days > 1 else "just now"
    return f"{ago}, by {commit.id[:8]}"
