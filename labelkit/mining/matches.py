"""Which versions of which files hold each fault: by their code, and then by what history shows."""

import re
from collections.abc import Callable, Sequence

from labelkit.fixes import Fix, FixedFile
from labelkit.history.log import History
from labelkit.history.releases import ReleaseCommit
from labelkit.mining.homes import earlier_homes
from labelkit.mining.project import Past, by_module
from labelkit.mining.rollbacks import Rollbacks
from labelkit.mining.searches import Matches, Search, Versions, run_searches
from labelkit.mining.units import Unit
from labelkit.runtime.versions import parse_version, version_key

_SINCE = re.compile(
    r"\b(?:(?:introduced|broke|broken|regressed)\s+(?:in|since)|regression\s+(?:in|since|of))\s+"
    r"(?:(\w+)\s+)?v?(\d+(?:\.\d+)+)",
    re.IGNORECASE,
)


def find_matches(
    past: Past, files: Sequence[FixedFile], versions: Versions, module_of: Callable[[str], str]
) -> Matches:
    """Units with the same code always get the same answer."""
    faults = past.faults.of(files)
    undecided = {file: why for file in files if (why := past.faults.why_unknown(file))}
    matches = Matches({file: {} for file in faults}, undecided)
    at_home = [Search(own, versions.get(module, {})) for module, own in by_module(faults, module_of).items()]
    run_searches(past, faults, at_home, matches)
    run_searches(past, faults, earlier_homes(past, faults, versions, module_of, matches), matches)
    _weigh_history(past, matches, versions, module_of)
    return matches


def _weigh_history(past: Past, matches: Matches, versions: Versions, module_of: Callable[[str], str]) -> None:
    """Drop the matches from before a named cause and after the fix, unless the same code stays buggy."""
    history = past.history

    def code_of(unit: Unit) -> tuple[str, str | None]:
        module = module_of(unit.path)
        return module, versions[module][unit].hash

    causes = past.origins.named_causes([file.fix for file, found in matches.found.items() if found])
    doubtful = {}
    for file, found in matches.found.items():
        with_fix, home = history.bits_with([file.fix.commit.id]), module_of(file.path)
        if own := {
            u.revision for u in found if history.bit(u.revision) & with_fix and module_of(u.path) == home
        }:
            doubtful[file] = own
    undone = Rollbacks(history, module_of).among(doubtful)
    for file, found in matches.found.items():
        with_fix = history.bits_with([file.fix.commit.id])
        with_cause = history.bits_with(causes.get(file.fix, ()))
        since = _named_release(file.fix, history)
        after = {unit for unit in found if history.bit(unit.revision) & with_fix}
        holding = {
            unit
            for unit in found.keys() - after
            if (not with_cause or history.bit(unit.revision) & with_cause)
            and not (since and _precedes(unit.revision, since, history))
        }
        if undone.get(file):
            home = module_of(file.path)
            holding.update(u for u in after if u.revision in undone[file] and module_of(u.path) == home)
        codes = set(map(code_of, holding))
        for unit in [unit for unit in found if code_of(unit) not in codes]:
            del found[unit]


def _named_release(fix: Fix, history: History) -> ReleaseCommit | None:
    """The release that a fix's message says the bug came with."""
    for word, version in _SINCE.findall(fix.commit.message):
        if word.lower() in ("", "version", "release") or word.lower() in history.repository.name.lower():
            key = version_key(version)
            return next((one for one in history.timeline.all_releases if version_key(one.name) == key), None)
    return None


def _precedes(revision: ReleaseCommit, release: ReleaseCommit, history: History) -> bool:
    is_lower = bool(parse_version(revision.name)) and version_key(revision.name) < version_key(release.name)
    return revision.commit != release.commit and (
        history.contains(release, revision.commit) or (is_lower and revision.date < release.date)
    )
