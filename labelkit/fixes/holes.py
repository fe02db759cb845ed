"""Find the ranges of issues that a list lacks, by the commits that name them.

A gap in the numbers proves nothing: the list may hold only the bugs, and numbers go to pull requests, other
products and deleted spam. It is a hole if commits name many issues in it, although elsewhere the issues that
they name are in the list far too often for that to be chance.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from labelkit.history import CommitGraph
from labelkit.trackers import Issue, Mention
from labelkit.trackers.issue import split_key

_CHANCE = 1e-6
_FEWEST_NAMED = 5
# A list in which more of the named issues are than this holds all kinds, not only the bugs.
_ALL_KINDS = 0.9
_UNBROKEN = 0.8
# Features come in runs, as a project starts or is planned, and so do other products' bugs. So a list that
# skips numbers throughout needs a far larger gap.
_LEAST_SHARE, _LEAST_SHARE_IF_SPARSE = 0.02, 0.1
_ALWAYS_TOO_MANY, _ALWAYS_TOO_MANY_IF_SPARSE = 30, 500


class Hole(NamedTuple):
    tracker: str
    first: str
    last: str
    named: int
    """How many of the missing issues commits name."""
    is_doubtful: bool
    """It is at the list's end, or small enough to be issues that were moved away together."""

    def __str__(self) -> str:
        return f"nothing from {self.first} to {self.last}, although commits name {self.named:,} of those"


def find_holes(
    issues: Sequence[Issue], graph: CommitGraph, mentions: Mapping[str, Sequence[Mention]]
) -> list[Hole]:
    series = defaultdict(list)
    for issue in issues:
        series[split_key(issue.key)[0]].append(issue)
    keys = {issue.key for issue in issues}
    first_named: dict[str, dict[int, int]] = defaultdict(dict)
    for id, own in mentions.items():
        # While a project kept its issues elsewhere, "closes #12" meant a pull request.
        is_tracked_elsewhere = any(one.key in keys and one.key[0] != "#" for one in own)
        for prefix, number in (split_key(one.key) for one in own):
            if not (prefix == "#" and is_tracked_elsewhere):
                first_named[prefix].setdefault(number, graph[id].committed)
    return [hole for prefix, own in series.items() for hole in _holes(prefix, own, first_named[prefix])]


def _holes(prefix: str, issues: Sequence[Issue], first_named: Mapping[int, int]) -> Iterator[Hole]:
    listed = {split_key(issue.key)[1] for issue in issues}
    numbers = sorted(listed)
    dates = [date for issue in issues for date in (issue.created, issue.resolved, issue.updated) if date]
    exported = max(dates).timestamp() if dates else 0
    # What was reported after the export is not missing from it.
    named = [number for number, time in first_named.items() if 0 < number <= numbers[-1] or time < exported]
    gaps = defaultdict(list)
    for number in named:
        if number and number not in listed:
            gaps[bisect_left(numbers, number)].append(number)
    found = sum(number in listed for number in named)
    is_unbroken = sum(number + 1 in listed for number in numbers) > _UNBROKEN * len(numbers)
    for at, missing in sorted(gaps.items()):
        # Other large gaps may be holes too, and would hide this one.
        others = sum(min(len(own), _FEWEST_NAMED) for place, own in gaps.items() if place != at)
        rate = (found + 1) / (found + others + 2)
        has_all_kinds = rate > _ALL_KINDS
        is_large = len(missing) >= (
            min(_LEAST_SHARE * len(named), _ALWAYS_TOO_MANY)
            if has_all_kinds and is_unbroken
            else min(_LEAST_SHARE_IF_SPARSE * len(named), _ALWAYS_TOO_MANY_IF_SPARSE)
        )
        is_no_chance = len(missing) >= _FEWEST_NAMED and (1 - rate) ** len(missing) < _CHANCE
        if is_no_chance and (is_large or has_all_kinds):
            is_at_end = at == len(numbers)
            first, last = numbers[at - 1] + 1 if at else 1, max(missing) if is_at_end else numbers[at] - 1
            keys = f"{prefix}{first}", f"{prefix}{last}"
            yield Hole(issues[0].tracker, *keys, len(missing), is_doubtful=is_at_end or not is_large)
