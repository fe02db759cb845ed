"""Matches: where a version of a file holds a fault, and how surely. It goes by the code alone."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from math import log
from typing import Any, NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import LCSseq

from labelkit.fixes.faults import Fault, Site, tokens
from labelkit.fixes.logistic import Features, Weights, probability
from labelkit.runtime.processes import Failure
from labelkit.source.limits import LONGEST_COMPARED
from labelkit.source.outline import Outline
from labelkit.source.statements import fingerprint

LEAST_CHANCE = 0.5

_CONTEXT = 15
"""How many statements on each side of a site are compared."""
_SLACK = 20
_MOST_SITES = 24
_LEAST_MOVED_SHARE = 0.7
_ALIKE = 65
_MOST_COMPARED = 60
_LONGEST_KEPT = 300


class Match(NamedTuple):
    positions: tuple[int, ...]
    """Of the faulty statements, or of those around the gap of a missing one. The likeliest is first."""
    confidence: float
    telling: tuple[int, ...] | None = None
    """The positions that put their function at fault, if not all do."""


class _Sighting(NamedTuple):
    """What one version has at one site."""

    positions: tuple[int, ...] = ()
    """Empty unless the faulty code is there."""
    is_cured: bool = False
    exact: float = 0
    """The share of the mended statements that are unchanged; for an addition, whether the gap is there."""
    function: float = 0
    """How much of the site's function is there."""


_NOTHING = _Sighting()


class Matcher:
    """Looks for one fault in any number of versions."""

    def __init__(self, fault: Fault, before: Outline, weights: Weights) -> None:
        self._fault, self._before, self._weights = fault, before, weights
        sites = sorted(fault.sites, key=lambda site: (not site.decides, -site.chance))
        self._finders = [_SiteFinder(site, before) for site in sites]
        self._deciding = [finder for finder in self._finders if finder.site.decides][:_MOST_SITES]

    def match(self, code: Outline, elsewhere: bool = False) -> Match | None:
        """`elsewhere` says that this is another file, which must then have most of the fault's function."""
        features = self.features(code)
        if features is None or (elsewhere and features["function"] < _LEAST_MOVED_SHARE):
            return None
        is_the_same = code.fingerprints == self._before.fingerprints
        chance = 1.0 if is_the_same else probability(features, self._weights)
        if chance < LEAST_CHANCE:
            return None
        seen = [(finder.site, at) for finder in self._finders for at in finder.sight(code).positions]
        telling = (
            at
            for site, at in seen
            # The neighbours of a missing member are not at fault.
            if not site.is_incidental and (site.faulty or self._before.function_around(site.start))
        )
        return Match(tuple(dict.fromkeys(at for _, at in seen)), chance * self._fault.chance, tuple(telling))

    def features(self, code: Outline) -> Features | None:
        """None if the faulty code is not there, or the fix is."""
        seen = [(finder.site, finder.sight(code)) for finder in self._deciding]
        live = [(site, sighting) for site, sighting in seen if sighting.positions]
        weight = sum(site.chance for site, _ in live)
        if weight <= sum(site.chance for site, sighting in seen if sighting.is_cured):
            return None

        def mean(values: Iterable[float]) -> float:
            return sum(value * site.chance for value, (site, _) in zip(values, live, strict=True)) / weight

        rewrites = [sighting for site, sighting in seen if site.mended]
        return {
            "share_of_sites": weight / sum(site.chance for site, _ in seen),
            "lacks_every_rewrite": bool(rewrites) and not any(sighting.positions for sighting in rewrites),
            "exact": mean(sighting.exact for _, sighting in live),
            "function": mean(sighting.function for _, sighting in live),
            "functions_are_whole": self._function_statements <= code.positions.keys(),
            "log_sites": log(len(seen)),
            "lacks_names": not all(map(code.spells, self._needed_names)),
        }

    def is_fixed_in(self, code: Outline) -> bool:
        return any(finder.sight(code).is_cured for finder in self._deciding)

    @cached_property
    def _function_statements(self) -> set[int]:
        functions = filter(None, (self._before.function_at(finder.site.start) for finder in self._deciding))
        return {
            mark for _, start, stop in functions for mark in self._before.fingerprints[start:stop] if mark
        }

    @cached_property
    def _needed_names(self) -> list[bytes]:
        """The file's own names that the fix uses. A version without them could not have had this fix."""
        used = {token for finder in self._deciding for token in tokens(finder.site.added)}
        return [name for name in used if len(name) > 3 and name[:1].isalpha() and name in self._before.text]


def search_batch(batch: list[tuple]) -> list[dict[int, tuple] | str]:
    """For each version, the matches by the fault's index, or what went wrong."""
    outcomes: list[dict[int, tuple] | str] = []
    for known, versions, elsewhere, weights in batch:
        try:
            matchers = enumerate(Matcher(fault, Outline(before), weights) for fault, before in known)
            codes = enumerate(map(Outline, versions))
            # Each takes much memory once it is unpacked, so only the fewer are kept.
            if len(known) > len(versions):
                pairs = _each_with_all(matchers, list(codes))
            else:
                pairs = ((matcher, code) for code, matcher in _each_with_all(codes, list(matchers)))
            held: list[dict[int, tuple]] = [{} for _ in versions]
            for (index, matcher), (version, code) in pairs:
                if found := matcher.match(code, elsewhere):
                    held[version][index] = tuple(found)
            outcomes += held
        except Exception as error:
            outcomes += [Failure.of(error).cause] * len(versions)
    return outcomes


def _each_with_all(items: Iterator[Any], others: list[Any]) -> Iterator[tuple[Any, Any]]:
    """As `product`, which would keep all of the items."""
    return ((item, other) for item in items for other in others)


class _SiteFinder:
    def __init__(self, site: Site, before: Outline) -> None:
        self.site, self._before = site, before
        marks = before.fingerprints
        self._region = range(max(0, site.start - _CONTEXT), min(len(marks), site.stop + _CONTEXT))
        function = before.function_at(site.mended[0]) if site.mended else before.function_around(site.start)
        inside = range(function.start, function.stop) if function else self._region
        if not (function or site.mended):
            # A member can be missing only from a class that is there.
            inside = before.block_around(site.start, self._region)
        self._context = [
            at for at in self._region if at in inside and marks[at] and not site.start <= at < site.stop
        ]
        above, below = (
            [at for at in self._context if at < site.start],
            [at for at in self._context if at >= site.stop],
        )
        self._neighbours = above[-1:] + below[:1]
        self._reach = len(site.added) + 2
        """How far to look for the fix on a side that has no statement to go by."""
        self._between = slice(
            above[-1] if above else max(0, site.start - self._reach),
            below[0] + 1 if below else site.stop + self._reach + 1,
        )
        # Statements that the file has only once tell where the site is. The nearest tell it best.
        own = [*range(site.start, site.stop), *self._context, *([function.start] if function else [])]
        unique = [at for at in own if marks[at] and before.counts[marks[at]] == 1]
        unique.sort(key=lambda at: max(site.start - at, at - site.stop + 1, 0))
        unique = unique or [at for at in self._region if marks[at] and before.counts[marks[at]] == 1]
        self._anchors = [(at, marks[at]) for at in unique]
        self._sightings: dict[bytes, _Sighting] = {}

    def sight(self, code: Outline) -> _Sighting:
        window = self._window(code)
        if not window:
            return _NOTHING
        key = code.fingerprints[window.start : window.stop].tobytes()
        if key not in self._sightings:
            self._sightings[key] = self._compare(code, window)
        sighting = self._sightings[key]
        if not sighting.positions:
            return sighting
        return _Sighting(tuple([window.start + at for at in sighting.positions]), *sighting[1:])

    def _window(self, code: Outline) -> range | None:
        """The stretch of this version that the site's surroundings may be in."""
        marks, region = self._before.fingerprints, self._region
        if len(region) == len(marks) and len(code) <= len(marks) + 2 * _SLACK:
            return range(len(code))
        positions = code.positions
        shifts = [
            place - at for at, mark in self._anchors if mark in positions for place in positions[mark][:4]
        ]
        if not shifts:
            return range(region.start, region.stop) if code.fingerprints == marks else None
        ordered, near = sorted(shifts), _SLACK // 2
        shift = shifts[0]
        if ordered[0] < shift - near or ordered[-1] > shift + near:
            shift = max(
                dict.fromkeys(shifts[:12]),
                key=lambda one: bisect_right(ordered, one + near) - bisect_left(ordered, one - near),
            )
        return range(max(0, region.start + shift - _SLACK), min(len(code), region.stop + shift + _SLACK))

    def _compare(self, code: Outline, window: range) -> _Sighting:
        site, region = self.site, self._region
        marks = code.fingerprints[window.start : window.stop]
        placed = _aligned(self._before.fingerprints[region.start : region.stop], marks, region)
        if site.mended and LCSseq.similarity(self._without_site, marks) == len(placed):
            # The removed statements only took the place of their twins nearby.
            placed = _aligned(self._without_site, marks, [at for at in region if at not in site.mended])
        texts = code.statements[window.start : window.stop]
        presence = dict.fromkeys(placed, 1.0)
        reworded = self._reworded([*site.faulty, *self._context], placed, marks, texts)
        presence |= {at: likeness for at, (_, likeness) in reworded.items()}
        located = placed | {at: place for at, (place, _) in reworded.items()}

        # What stands between the nearest statements that both versions share is this version's site.
        first = next(
            (located[at] + 1 for at in reversed(self._context) if at < site.start and at in located), None
        )
        last = next((located[at] for at in self._context if at >= site.stop and at in located), None)
        own = [
            located[at]
            for at in range(site.start, site.stop)
            if at in located and self._before.fingerprints[at]
        ]
        if first is None:
            first = max(0, min(own, default=last or 0) - self._reach)
        if last is None or last < first:
            last = min(len(marks), max(own, default=first) + self._reach)
        if self._is_cured(marks, texts[first:last]):
            return _Sighting(is_cured=True)

        function = _mean([presence.get(at, 0) for at in self._context])
        neighbours = _mean([presence.get(at, 0) for at in self._neighbours])
        if site.mended or not site.decides:
            wanted = site.mended or site.faulty
            kept = [
                at
                for at in wanted
                if at in placed or (at in located and self._has_flaw(at, texts[located[at]]))
            ]
            if not kept or (3 * len(kept) < len(wanted)):
                return _NOTHING
            positions = [located[at] for at in site.faulty if at in kept or at in placed]
            exact = _mean([at in placed for at in wanted])
        else:
            if not neighbours and function < 0.5:
                return _NOTHING
            gap = [
                place for place in (first - 1, last) if 0 <= place < len(marks) and place in located.values()
            ]
            positions = [located[at] for at in (*site.faulty, *self._neighbours) if at in located] or gap
            ends = range(
                min(self._neighbours, default=site.start), max(self._neighbours, default=site.start) + 1
            )
            exact = all(at in placed and placed[at] - at == placed[ends.start] - ends.start for at in ends)
        return _Sighting(tuple(positions), False, exact, function)

    def _reworded(
        self, wanted: Sequence[int], placed: dict[int, int], others: Sequence[int], texts: Sequence[bytes]
    ) -> dict[int, tuple[int, float]]:
        """For each changed statement, the place of the most alike one between the same unchanged ones."""
        marks = self._before.fingerprints
        found: dict[int, tuple[int, float]] = {}
        changed = [at for at in wanted if at not in placed and marks[at]][:_MOST_COMPARED]
        # A statement that the file had anyway is no rewording of another.
        known = self._before.counts
        free = (
            {place: texts[place] for place, mark in enumerate(others) if mark not in known} if changed else {}
        )
        unchanged = [at for at in placed if marks[at]] if free else []
        for at in changed:
            if not free:
                break
            index = bisect_left(unchanged, at)
            first = placed[unchanged[index - 1]] + 1 if index else 0
            last = placed[unchanged[index]] if index < len(unchanged) else len(texts)
            choices = {place: free[place] for place in range(first, last) if place in free}
            if best := choices and process.extractOne(
                self._before.statements[at][:LONGEST_COMPARED],
                choices,
                scorer=fuzz.ratio,
                score_cutoff=_ALIKE,
            ):
                found[at] = best[2], best[1] / 100
                del free[best[2]]
        return found

    def _is_cured(self, marks: Sequence[int], texts: Sequence[bytes]) -> bool:
        """Whether most of what the fix brought is there, as whole statements or reworded."""
        if new := self._new_statements:
            present = Counter(marks)
            if 2 * sum(present[mark] > count for mark, count in new) > len(new):
                return True
        return 2 * len(self._cure & _pairs(texts)) > len(self._cure) > 0

    def _has_flaw(self, position: int, statement: bytes) -> bool:
        """Whether a reworded statement still has the part that the fix took away, or only other names."""
        faulty = self._before.statements[position]
        flaw = _pairs([faulty]) - self._added_pairs
        if 2 * len(flaw & _pairs([statement])) >= len(flaw) + (len(flaw) <= 2) * bool(flaw):
            return True
        old, new = tokens([statement]), tokens([faulty])
        # Where the fix took nothing away, what counts is the name that it put something beside.
        only_inserts = Counter(new) <= Counter(tokens(self.site.added))
        if only_inserts and any(token[:1].isalpha() and token in old for pair in flaw for token in pair):
            return True
        changed = [one for one, other in zip(old, new, strict=False) if one != other]
        return (
            len(old) == len(new)
            and all(one[:1].isalpha() and one not in self._tokens_nearby for one in changed)
            and bool(changed)
        )

    @cached_property
    def _without_site(self) -> list[int]:
        return [self._before.fingerprints[at] for at in self._region if at not in self.site.mended]

    @cached_property
    def _new_statements(self) -> list[tuple[int, int]]:
        """Each added statement that is rare around the site, with how often it stood there before."""
        nearby = Counter(
            self._before.fingerprints[
                max(0, self._region.start - 2 * _SLACK) : self._region.stop + 2 * _SLACK
            ]
        )
        return [(mark, nearby[mark]) for mark in map(fingerprint, self.site.added) if mark]

    @cached_property
    def _added_pairs(self) -> set[tuple[bytes, bytes]]:
        return _pairs(self.site.added)

    @cached_property
    def _cure(self) -> set[tuple[bytes, bytes]]:
        return self._added_pairs - _pairs(self._before.statements[self._between])

    @cached_property
    def _tokens_nearby(self) -> set[bytes]:
        return set(
            tokens([*self._before.statements[self._region.start : self._region.stop], *self.site.added])
        )


def _aligned(marks: Sequence[int], others: Sequence[int], positions: Sequence[int]) -> dict[int, int]:
    """The place among `others` of each of `marks` that has one, by its position."""
    blocks = LCSseq.editops(marks, others).as_matching_blocks()
    return {positions[a + offset]: b + offset for a, b, size in blocks for offset in range(size)}


def _pairs(statements: Iterable[bytes]) -> set[tuple[bytes, bytes]]:
    return set().union(
        *((_kept_pairs if len(one) < _LONGEST_KEPT else _own_pairs)(one) for one in statements)
    )


def _own_pairs(statement: bytes) -> tuple[tuple[bytes, bytes], ...]:
    return tuple(pairwise([b"", *tokens([statement]), b""]))


_kept_pairs = lru_cache(1 << 12)(_own_pairs)


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values) if values else 1.0
