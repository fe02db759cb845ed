"""Search versions of files for faults, by their code alone."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import cache
from typing import NamedTuple

from labelkit.fixes import FixedFile
from labelkit.fixes.faults import Fault
from labelkit.fixes.matching import Match, search_batch
from labelkit.mining.project import Past
from labelkit.mining.units import Source, Unit
from labelkit.runtime.cache import content_digest
from labelkit.runtime.parallel import batches, isolated_map
from labelkit.runtime.processes import Failure
from labelkit.runtime.progress import track
from labelkit.source.outline import Packed

Versions = Mapping[str, Mapping[Unit, Source]]
"""Each module's code in each revision."""

_PAIRS_A_BATCH = 3000


class Matches(NamedTuple):
    found: dict[FixedFile, dict[Unit, Match]]
    undecided: dict[FixedFile, str]
    """The fixed files of which it cannot be told what holds their bug, with the reason."""


class Search(NamedTuple):
    """Some faults, to be looked for in the versions of one module."""

    files: list[FixedFile]
    units: Mapping[Unit, Source]
    elsewhere: bool = False


def run_searches(
    past: Past, faults: Mapping[FixedFile, Fault], searches: Sequence[Search], matches: Matches
) -> None:
    """Each distinct version is searched once, in a worker, and what it holds is remembered."""
    weights = past.faults.weights("match")
    wanted: dict[tuple[bytes, bytes], Packed] = {}
    of_digest: dict[bytes, tuple[Search, list[tuple[Fault, Packed]]]] = {}
    units_of = defaultdict(list)
    for search in searches:
        known = [(faults[file], past.faults.before(file).packed) for file in search.files]
        facts = [(fault, content_digest(before[1])) for fault, before in known], search.elsewhere, weights
        digest = content_digest(repr(facts).encode())
        of_digest[digest] = search, known
        digest_of = cache(content_digest)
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
        with closing(isolated_map(search_batch, work, jobs=past.analyser.jobs)) as finished:
            for index, outcome in track(finished, "Labelling", len(parts)):
                own = [key for group in parts[index] for key in group]
                yield from zip(
                    own, [outcome.cause] * len(own) if isinstance(outcome, Failure) else outcome, strict=True
                )

    for key, held in past.history.repository.cache.fill(
        "matches", wanted, compute, lambda held: isinstance(held, dict)
    ):
        found = {} if isinstance(held, str) else {index: Match(*match) for index, match in held.items()}
        for search, unit in units_of[key]:
            if isinstance(held, str):
                matches.undecided.update(dict.fromkeys(search.files, held))
            for index, match in found.items():
                matches.found[search.files[index]][unit] = match
