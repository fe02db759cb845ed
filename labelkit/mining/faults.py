"""The fault of each fixed file, worked out once for all that read it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from labelkit.fixes import FixedFile
from labelkit.fixes.edits import Edits, Hunk
from labelkit.fixes.faults import Fault, Site, separate
from labelkit.fixes.logistic import Weights, shipped_weights
from labelkit.history import FileChange
from labelkit.mining.origins import Origins
from labelkit.runtime.cache import Cache
from labelkit.runtime.processes import Failure, attempt
from labelkit.runtime.progress import track
from labelkit.source import path_kind
from labelkit.source.outline import Outline

ChangesOf = Callable[[Iterable[str]], Mapping[str, list[FileChange]]]
_Request = tuple[str, tuple[FileChange, ...]]
"""A commit, and those of its changes that are weighed together."""


class _Separated(NamedTuple):
    faults: dict[str, Fault]
    along_the_way: dict[str, str]
    failure: str | None = None


class Faults:
    def __init__(
        self,
        edits: Edits,
        changes_of: ChangesOf,
        origins: Origins | None,
        cache: Cache,
    ) -> None:
        """`origins` is needed only for fixes that have the date of a report."""
        self.edits = edits
        self.weights: Callable[[str], Weights] = shipped_weights
        self._changes_of, self._origins, self._cache = changes_of, origins, cache
        self._known: dict[FixedFile, _Separated] = {}

    def of(self, files: Iterable[FixedFile]) -> dict[FixedFile, Fault]:
        """The fault of each of these files that has one."""
        files = list(files)
        self._separate([file for file in files if file not in self._known])
        faults = {file: fault for file in files if (fault := self._known[file].faults.get(file.change.path))}
        return self._as_reported(faults, self._origins) if self._origins else faults

    def before(self, file: FixedFile) -> Outline:
        return Outline(self.edits.of([file.change])[file.change].before)

    def along_the_way(self, file: FixedFile) -> str | None:
        """What was done to a file that only served a fix in others."""
        return self._separated(file).along_the_way.get(file.change.path)

    def why_unknown(self, file: FixedFile) -> str | None:
        """Why it cannot be told whether a file had a fault."""
        failure = self._separated(file).failure
        return self.edits.why_unreadable(file.change) or failure

    def parts(self, request: _Request) -> tuple[dict[str, list[Hunk]], list[str], list[str]]:
        """A fix's hunks by path, its new files and its tests, as `separate` takes them."""
        commit, changes = request
        paths = [change.path for change in self._changes_of([commit])[commit]]
        return (
            {change.path: edit.hunks for change, edit in self.edits.of(changes).items()},
            [change.path for change in changes if not change.old_blob],
            [path for path in paths if path_kind(path) == "test"],
        )

    def requests(self, files: Iterable[FixedFile]) -> dict[FixedFile, _Request]:
        """A product file is weighed among the product files, and a test or an example among all files."""
        files = list(files)
        changes = self._changes_of({file.fix.commit.id for file in files})
        every = {commit: tuple(own) for commit, own in changes.items()}
        product = {
            commit: tuple(c for c in own if path_kind(c.path) == "product") for commit, own in every.items()
        }
        return {
            file: (commit, (product if path_kind(file.change.path) == "product" else every)[commit])
            for file in files
            for commit in [file.fix.commit.id]
        }

    def _separated(self, file: FixedFile) -> _Separated:
        if file not in self._known:
            self._separate([file])
        return self._known[file]

    def _separate(self, files: list[FixedFile]) -> None:
        requests = self.requests(files)
        # A listing's numbers of lines are no part of the fault.
        by_key = {
            (commit, *(change[:4] for change in own)): (commit, own) for commit, own in requests.values()
        }
        self.edits.of(change for _, own in by_key.values() for change in own)

        def compute(keys: list[tuple]) -> Iterator[tuple[tuple, tuple]]:
            for key in track(keys, "Finding faults"):
                found = attempt(separate, *self.parts(by_key[key]), self.weights)
                if isinstance(found, Failure):
                    yield key, ({}, {}, found.cause, False)
                else:
                    plain = {
                        path: (list(map(tuple, sites)), chance) for path, (sites, chance) in found[0].items()
                    }
                    yield (
                        key,
                        (plain, found[1], None, not any(map(self.edits.why_unreadable, by_key[key][1]))),
                    )

        kind = f"faults {self.edits.with_tests} {[self.weights(model) for model in ('file', 'hunk')]}"
        separated = {}
        for key, (plain, along, failure, _) in self._cache.fill(
            kind, by_key, compute, lambda value: value[-1]
        ):
            faults = {
                path: Fault(list(map(Site._make, sites)), chance) for path, (sites, chance) in plain.items()
            }
            separated[by_key[key]] = _Separated(faults, along, failure)
        self._known |= {file: separated[request] for file, request in requests.items()}

    def _as_reported(self, faults: dict[FixedFile, Fault], origins: Origins) -> dict[FixedFile, Fault]:
        """Code that was first written after the bug was reported is not its cause."""
        lines: dict[FixedFile, list[list[int]]] = defaultdict(list)
        for file, fault in faults.items():
            if file.fix.reported:
                before = self.before(file)
                for site in fault.sites:
                    around = [at for at in (site.start - 1, site.stop) if 0 <= at < len(before)]
                    lines[file].append([line for at in site.faulty or around for line in before.lines(at)])
        written = origins.dates_of_lines({file: set().union(*own) for file, own in lines.items()})
        for file, dates in written.items():
            sites = [
                site
                for site, own in zip(faults[file].sites, lines[file], strict=True)
                if min((dates.get(line, 0) for line in own), default=0) <= (file.fix.reported or 0)
            ]
            faults[file] = faults[file]._replace(sites=sites)
        return {file: fault for file, fault in faults.items() if any(site.decides for site in fault.sites)}
