"""Which versions of which files hold each fault: by their code, and then by what history shows."""

import hashlib
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cache
from typing import NamedTuple

from labelkit.fixes import Fix, FixedFile
from labelkit.fixes.faults import Fault
from labelkit.fixes.matching import Match, Matcher
from labelkit.history.log import History, Touch
from labelkit.history.releases import Release
from labelkit.mining.project import Past
from labelkit.mining.rollbacks import releases_without
from labelkit.mining.units import Source, Unit, read_outline
from labelkit.runtime.parallel import batches, isolated_map
from labelkit.runtime.processes import Failure
from labelkit.runtime.progress import track
from labelkit.runtime.versions import parse_version, version_key
from labelkit.source.outline import Outline, Packed

Versions = Mapping[str, Mapping[Unit, Source]]
"""Each module's code in each revision."""

_SINCE = re.compile(
    r"\b(?:(?:introduced|broke|broken|regressed)\s+(?:in|since)|regression\s+(?:in|since|of))\s+(?:(\w+)\s+)?v?(\d+(?:\.\d+)+)",
    re.IGNORECASE,
)
_PAIRS_A_BATCH = 3000
_LANDMARKS_A_SIDE = 4
_LEAST_LANDMARKS = 3
_MOST_MODULES_A_LANDMARK = 8


class Matches(NamedTuple):
    found: dict[FixedFile, dict[Unit, Match]]
    undecided: dict[FixedFile, str]
    """The fixed files of which it cannot be told what holds their bug, with the reason."""


class _Search(NamedTuple):
    """Some faults, to be looked for in the versions of one module."""

    files: Sequence[FixedFile]
    units: Mapping[Unit, Source]
    elsewhere: bool = False


def find_matches(
    past: Past, files: Sequence[FixedFile], versions: Versions, module_of: Callable[[str], str]
) -> Matches:
    """Units with the same code always get the same answer."""
    faults = past.faults.of(files)
    matches = Matches(
        {file: {} for file in faults}, {f: why for f in files if (why := past.faults.why_unknown(f))}
    )
    by_module = defaultdict(list)
    for file in faults:
        by_module[module_of(file.path)].append(file)
    _search(
        past, faults, [_Search(own, versions.get(module, {})) for module, own in by_module.items()], matches
    )
    _search(past, faults, list(_earlier_homes(past, faults, versions, module_of, matches)), matches)

    @cache
    def touches() -> dict[str, list[Touch]]:
        grouped = defaultdict(list)
        for touch in past.history.files.touches:
            grouped[module_of(touch.change.path)].append(touch)
        return grouped

    causes = past.origins.named_causes([file.fix for file, found in matches.found.items() if found])
    for file, found in matches.found.items():
        home, history = module_of(file.path), past.history
        with_fix, with_cause = (
            history.bits_with([file.fix.commit.id]),
            history.bits_with(causes.get(file.fix, ())),
        )
        after = {unit for unit in found if history.bit(unit.revision) & with_fix}
        since = _named_release(file.fix, history)
        holding = {
            unit
            for unit in found.keys() - after
            if (not with_cause or history.bit(unit.revision) & with_cause)
            and not (since and _precedes(unit.revision, since, history))
        }
        if doubtful := [unit for unit in after if module_of(unit.path) == home]:
            undone = releases_without(
                file, list({unit.revision for unit in doubtful}), touches()[home], history
            )
            holding.update(unit for unit in doubtful if unit.revision in undone)
        codes = {
            (module, versions[module][unit].hash) for unit in holding for module in [module_of(unit.path)]
        }
        for unit in list(found.keys() - holding):
            if (module := module_of(unit.path), versions[module][unit].hash) not in codes:
                del found[unit]
    return matches


def _named_release(fix: Fix, history: History) -> Release | None:
    """The release that a fix's message says the bug came with."""
    for word, version in _SINCE.findall(fix.commit.message):
        if word.lower() in ("", "version", "release") or word.lower() in history.repository.name.lower():
            key = version_key(version)
            return next((one for one in history.timeline.all_releases if version_key(one.name) == key), None)
    return None


def _precedes(revision: Release, release: Release, history: History) -> bool:
    is_lower = bool(parse_version(revision.name)) and version_key(revision.name) < version_key(release.name)
    return revision.commit != release.commit and (
        history.contains(release, revision.commit) or (is_lower and revision.date < release.date)
    )


def _search(
    past: Past, faults: Mapping[FixedFile, Fault], searches: Sequence[_Search], matches: Matches
) -> None:
    """Each distinct version is searched once, in a worker, and what it holds is remembered."""
    weights = past.faults.weights("match")
    wanted: dict[tuple[bytes, bytes], Packed] = {}
    of_digest: dict[bytes, tuple[_Search, list[tuple[Fault, Packed]]]] = {}
    units_of = defaultdict(list)
    for search in searches:
        known = [(faults[file], past.faults.before(file).packed) for file in search.files]
        digest = _digest(repr((known, search.elsewhere, weights)).encode())
        of_digest[digest] = search, known
        digest_of = cache(_digest)
        for unit, source in search.units.items():
            key = digest, digest_of(source.outline[0])
            wanted[key] = source.outline
            units_of[key].append((search, unit))

    def compute(keys: list[tuple[bytes, bytes]]) -> Iterator[tuple[tuple[bytes, bytes], dict | str]]:
        grouped = defaultdict(list)
        for key in keys:
            grouped[key[0]].append(key)
        parts = list(
            batches(grouped.values(), lambda own: len(own) * len(of_digest[own[0][0]][1]), _PAIRS_A_BATCH)
        )
        work = (
            [
                (known, [wanted[key] for key in own], search.elsewhere, weights)
                for own in part
                for search, known in [of_digest[own[0][0]]]
            ]
            for part in parts
        )
        with closing(isolated_map(_search_batch, work, jobs=past.analyser.jobs)) as finished:
            for index, outcome in track(finished, "Labelling", len(parts)):
                own = [key for group in parts[index] for key in group]
                yield from zip(
                    own, [outcome.cause] * len(own) if isinstance(outcome, Failure) else outcome, strict=True
                )

    for key, held in past.history.repository.cache.fill(
        "matches", wanted, compute, lambda held: isinstance(held, dict)
    ):
        for search, unit in units_of[key]:
            if isinstance(held, str):
                matches.undecided.update(dict.fromkeys(search.files, held))
            else:
                for index, match in held.items():
                    matches.found[search.files[index]][unit] = Match(*match)


def _search_batch(batch: list[tuple]) -> list[dict[int, tuple] | str]:
    """For each version, the matches by the fault's index, or what went wrong."""
    outcomes: list[dict[int, tuple] | str] = []
    for known, versions, elsewhere, weights in batch:
        try:
            matchers = [Matcher(fault, Outline(before), weights) for fault, before in known]
            outcomes += [
                {at: tuple(found) for at, one in enumerate(matchers) if (found := one.match(code, elsewhere))}
                for code in map(Outline, versions)
            ]
        except Exception as error:
            outcomes += [Failure.of(error).cause] * len(versions)
    return outcomes


def _earlier_homes(
    past: Past,
    faults: Mapping[FixedFile, Fault],
    versions: Versions,
    module_of: Callable[[str], str],
    matches: Matches,
) -> Iterator[_Search]:
    """Other files that have a fault's surroundings while its own does not, and lose them before the fix."""
    history = past.history
    sites = {file: list(_landmarks(fault, past.faults.before(file))) for file, fault in faults.items()}
    holders = _holders({mark for own in sites.values() for marks in own for mark in marks}, versions)
    candidates = []
    for file, own in sites.items():
        taken = history.bits_with([file.fix.commit.id]) | sum(
            {history.bit(unit.revision) for unit in matches.found[file]}
        )
        homes = defaultdict(set)
        for marks in own:
            counts = Counter(holder for mark in marks for holder in holders.get(mark, ()))
            for (module, code), count in counts.items():
                if _is_enough(count, marks) and module != module_of(file.path):
                    homes[module].add(code)
        for module, codes in sorted(homes.items()):
            units = {unit: source for unit, source in versions[module].items() if source.outline[0] in codes}
            if any(
                not history.bit(unit.revision) & taken and unit.revision.date < file.fix.commit.committed
                for unit in units
            ):
                candidates.append(
                    (file, units, [(file.before.commit, path) for path in {u.path for u in versions[module]}])
                )

    places = sorted({place for *_, own in candidates for place in own})
    blobs = dict(zip(places, history.repository.blobs_at(places), strict=True)) if places else {}
    jobs = {place: (place[1], blob) for place, blob in blobs.items() if blob}
    outlines = past.analyser.analyse(read_outline, jobs.values(), "Following moved code")
    for file, units, own_places in candidates:
        at_the_fix = [
            set(array("I", outlines[job][0])) for place in own_places if (job := jobs.get(place)) in outlines
        ]
        # A copy that is still there was not what the fix mended.
        if not any(_is_enough(len(marks & code), marks) for marks in sites[file] for code in at_the_fix):
            yield _Search([file], units, elsewhere=True)


def _landmarks(fault: Fault, before: Outline) -> Iterator[set[int]]:
    """For each site, the statements in and around it that its file has only once."""
    marks = before.fingerprints
    for site in fault.sites:
        near = marks[max(0, site.start - _LANDMARKS_A_SIDE) : site.start + 2 * _LANDMARKS_A_SIDE]
        if site.decides and len(unique := {m for m in near if m and marks.count(m) == 1}) >= _LEAST_LANDMARKS:
            yield unique


def _holders(landmarks: set[int], versions: Versions) -> dict[int, list[tuple[str, bytes]]]:
    """The versions that have each landmark, but for the statements that many modules have."""
    holders = defaultdict(list)
    for module, units in versions.items():
        for code in {source.outline[0] for source in units.values()}:
            holder = module, code
            for mark in landmarks.intersection(array("I", code)):
                holders[mark].append(holder)
    return {
        m: own
        for m, own in holders.items()
        if 1 <= len({module for module, _ in own}) <= _MOST_MODULES_A_LANDMARK
    }


def _is_enough(count: int, landmarks: set[int]) -> bool:
    return count >= _LEAST_LANDMARKS and 2 * count >= len(landmarks)


def _digest(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=16).digest()
