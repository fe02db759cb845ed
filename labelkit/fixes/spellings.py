"""Learn how a project writes its issues' numbers: `[412127] ...`, `PR 43301`, `40005: ...`.

A spelling is what stands around a number. It is the project's if its numbers are those of issues that were
open at the time far more often than the numbers around them are.
"""

import math
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from labelkit.history import Commit
from labelkit.trackers import Issue, Mention
from labelkit.trackers.issue import split_key

DAY = 24 * 60 * 60

# Not a part of a version, a date, a time, a commit id or a longer name.
_NUMBER = re.compile(r"(?<![\d@])(?<!\d[.:/-])[1-9]\d{1,8}(?!\w|[.:/-]\d|,\d{3}\b|%)")
_BEFORE = re.compile(r"(?:(?<![^\W_])([^\W\d_]{1,20})|(^)|(?<=\W))([^\w\n]{0,4})\Z", re.MULTILINE)
_IN_A_LIST = re.compile(r"[\])]? ?(?:[,&+/]|,? ?and)? ?[\[(#]?")
# Lines that tools add, and web addresses, whose numbers are of other things.
_FOREIGN = re.compile(r"^git-svn-id: .*|^[\w-]+-(?:by|id): .*|https?://\S+", re.MULTILINE | re.IGNORECASE)
_TIMES_CHANCE = 4
_LEAST_SHARE = 0.05
_SIGNIFICANT = 0.005
_USES_TO_JUDGE = 5
_NEIGHBOURS = 40


class Spelling(NamedTuple):
    before: str
    digits: int


class _Use(NamedTuple):
    commit: Commit
    number: int
    spelling: Spelling
    stands_free: bool
    """It is no year, and no part of a name such as `r1234` or `JDK-1234`."""
    span: tuple[int, int]


def learned_mentions(issues: Sequence[Issue], commits: Iterable[Commit]) -> dict[str, list[Mention]]:
    """By commit, the numbers that are written in one of the project's own spellings."""
    uses = [use for commit in commits for use in _uses(commit)]
    by_prefix = defaultdict(list)
    for issue in issues:
        by_prefix[split_key(issue.key)[0]].append(issue)
    found = defaultdict(list)
    for prefix, own in by_prefix.items():
        for use in _Series(own).references_among(uses):
            found[use.commit.id].append(Mention(f"{prefix}{use.number}", "learned", *use.span))
    return found


def _uses(commit: Commit) -> Iterator[_Use]:
    text = _FOREIGN.sub(lambda match: "\0" * len(match[0]), commit.message)
    last: _Use | None = None
    for match in _NUMBER.finditer(text):
        start, number = match.start(), int(match[0])
        if last and start - last.span[1] < 9 and _IN_A_LIST.fullmatch(text, last.span[1], start):
            last = last._replace(
                number=number, spelling=Spelling(last.spelling.before, len(match[0])), span=match.span()
            )
            yield last
        elif around := _BEFORE.search(text, max(0, start - 25), start):
            word, marks = (around[1] or "").lower(), around[3]
            if "[" in marks or "(" in marks:
                before = marks.strip()[-2:]
            elif word:
                before = word + "#" * ("#" in marks) + "-" * (marks == "-")
            else:
                before = (
                    f"{'^' * (around[2] is not None)}{marks.strip()}_{text[match.end() : match.end() + 1]}"
                )
            is_free = not (word and marks in ("", "-", "=", ".", "/")) and not 1970 <= number <= 2100
            yield (last := _Use(commit, number, Spelling(before, len(match[0])), is_free, match.span()))


class _Series:
    """The issues of one tracker or project, and when each could have been worked on."""

    def __init__(self, issues: Sequence[Issue]) -> None:
        self._open = {split_key(issue.key)[1]: _open_time(issue) for issue in issues}
        self._numbers = sorted(self._open)

    def references_among(self, uses: Sequence[_Use]) -> Iterator[_Use]:
        by_spelling = defaultdict(list)
        rare: dict[int, list[_Use]] = defaultdict(list)
        for use in uses:
            by_spelling[use.spelling].append(use)
        for spelling, own in by_spelling.items():
            trials = self._trials(own)
            # One number after a word may be a quantity. At the start or in brackets it is a tag.
            if self._are_references(trials, least_hits=1 if spelling.before[0] in "[^" else 2):
                yield from own
            elif len(trials) < _USES_TO_JUDGE:
                rare[spelling.digits] += [use for use in own if use.stands_free]
        # Spellings that are too rare to be judged alone are judged together, by the length of the number.
        for own in rare.values():
            if self._are_references(self._trials(own), least_hits=2):
                yield from (use for use in own if self._fits(use.number, use.commit))

    def _trials(self, uses: Sequence[_Use]) -> list[_Use]:
        """Each number once. Those beyond the list's ends say nothing, as the list may be a part."""
        first, last = self._numbers[0], self._numbers[-1]
        return list({use.number: use for use in reversed(uses) if first <= use.number <= last}.values())

    def _are_references(self, trials: Sequence[_Use], least_hits: int) -> bool:
        hits = sum(self._fits(use.number, use.commit) for use in trials)
        if hits < max(least_hits, _LEAST_SHARE * len(trials)):
            return False
        expected = sum(map(self._chance, trials))
        # Chernoff's bound on the chance of so many hits.
        return hits >= _TIMES_CHANCE * expected and (
            hits * (1 + math.log(expected / hits)) - expected < math.log(_SIGNIFICANT)
        )

    def _fits(self, number: int, commit: Commit) -> bool:
        start, end = self._open.get(number, (math.inf, 0))
        return start <= commit.committed and commit.authored <= end

    def _chance(self, use: _Use) -> float:
        """The share of the numbers around this one that would fit as well."""
        reach = max(20, use.number // 10)
        low, high = (
            bisect_left(self._numbers, use.number - reach),
            bisect_right(self._numbers, use.number + reach),
        )
        sample = self._numbers[low : high : 1 + (high - low) // _NEIGHBOURS]
        fitting = sum(self._fits(number, use.commit) for number in sample) / len(sample) if sample else 0
        return max(1, fitting * (high - low)) / (min(reach, use.number) + reach)


def _open_time(issue: Issue) -> tuple[float, float]:
    closed = issue.resolved or (issue.updated if issue.is_fixed else None)
    return (
        issue.created.timestamp() - 2 * DAY if issue.created else -math.inf,
        closed.timestamp() + 180 * DAY if closed else math.inf,
    )
