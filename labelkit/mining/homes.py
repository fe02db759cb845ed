"""Where a fault's code lived before it moved into the file that the fix changed."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping

from labelkit.fixes import FixedFile
from labelkit.fixes.faults import Fault
from labelkit.mining.project import Past
from labelkit.mining.searches import Matches, Search, Versions
from labelkit.mining.units import Unit, read_outline
from labelkit.source.outline import Outline

_LANDMARKS_A_SIDE = 4
_LEAST_LANDMARKS = 3
_MOST_MODULES_A_LANDMARK = 8


def earlier_homes(
    past: Past,
    faults: Mapping[FixedFile, Fault],
    versions: Versions,
    module_of: Callable[[str], str],
    matches: Matches,
) -> list[Search]:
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
    searches: dict[frozenset[Unit], Search] = {}
    for file, units, own_places in candidates:
        at_the_fix = [
            set(array("I", outlines[job][0])) for place in own_places if (job := jobs.get(place)) in outlines
        ]
        # A copy that is still there was not what the fix mended.
        if not any(_is_enough(len(marks & code), marks) for marks in sites[file] for code in at_the_fix):
            searches.setdefault(frozenset(units), Search([], units, elsewhere=True)).files.append(file)
    return list(searches.values())


def _landmarks(fault: Fault, before: Outline) -> Iterator[set[int]]:
    """For each site, the statements in and around it that its file has only once."""
    marks, counts = before.fingerprints, before.counts
    for site in fault.sites:
        near = marks[max(0, site.start - _LANDMARKS_A_SIDE) : site.start + 2 * _LANDMARKS_A_SIDE]
        if site.decides and len(unique := {m for m in near if m and counts[m] == 1}) >= _LEAST_LANDMARKS:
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
