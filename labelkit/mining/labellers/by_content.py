"""Label by the code alone: a module is buggy while it holds a fault that some fix removed."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial

from labelkit.mining.alignment import Fault, Statements
from labelkit.mining.faults import Faults, without_supporting_changes
from labelkit.mining.labellers.labels import Evidence, Labels
from labelkit.mining.modules import Modules
from labelkit.mining.study import Study
from labelkit.runtime.progress import track


def label_by_content(study: Study, modules: Modules) -> Labels:
    all_fixed = [fixed for files in modules.fixed_files.values() for fixed in files]
    faults = Faults(study, without_supporting_changes(study, all_fixed), with_origins=True)
    codes: dict[bytes, tuple[list[tuple[Fault, Evidence]], bytes]] = {}
    rows = defaultdict(list)
    for module, fixed_files in modules.fixed_files.items():
        known = [
            (fault, Evidence(fixed.fix, faults.introduced_by(fixed, fault)))
            for fixed in fixed_files
            if (fault := faults.of(fixed))
        ]
        key_of = cache(partial(_key, b"".join(fault.identity for fault, _ in known)))
        for release, path in modules.places[module] if known else ():
            statements = modules.rows[release][path].statements
            rows[key_of(statements)].append((release, path, known))
            codes[key_of(statements)] = known, statements

    def match(keys: list[bytes]) -> Iterator[tuple[bytes, list[int]]]:
        for key in track(keys, "Labelling"):
            known, code = codes[key][0], Statements(codes[key][1])
            yield key, [index for index, (fault, _) in enumerate(known) if fault.is_in(code)]

    return {
        (release, path): [known[index][1] for index in held]
        for key, held in study.cache.fill("faults held", codes, match)
        for release, path, known in rows[key]
        if held
    }


def _key(faults: bytes, statements: bytes) -> bytes:
    return hashlib.blake2b(faults + statements).digest()
