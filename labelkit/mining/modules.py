"""The source files of each release that get a row, and their code."""

import marshal
import sys
from collections import Counter
from functools import cache, cached_property
from typing import NamedTuple

from labelkit.fixes import FixedFile
from labelkit.history.aliases import Aliases
from labelkit.mining.alignment import fingerprints
from labelkit.mining.moves import same_code_moves
from labelkit.mining.study import Study, by_module
from labelkit.runtime.errors import InputError
from labelkit.runtime.progress import track
from labelkit.source import is_generated, language_of, parse, parsed_cleanly, path_kind
from labelkit.source.analysis import MISSING


class Source(NamedTuple):
    hash: str | None
    statements: bytes
    measures: bytes = b""
    """Marshalled, which takes far less memory."""
    parsed_cleanly: bool = True


class Modules:
    def __init__(self, study: Study, *, include_tests: bool, measure: bool) -> None:
        self._study = study
        self.kinds: Counter[str] = Counter(product=0, test=0, vendored=0, generated=0, unreadable=0)
        """Source files by kind, counted once per release."""
        wanted = {"product", "test"} if include_tests else {"product"}
        kind_of = cache(lambda path: path_kind(path) if language_of(path) else None)
        self.blobs: list[dict[str, str]] = []
        """For each release, the blob of each source file, whether it gets a row or not."""
        for release in track(study.releases, "Listing releases"):
            files = study.repository.files(release.commit).items()
            self.blobs.append({sys.intern(path): sys.intern(blob) for path, blob in files if kind_of(path)})
        jobs = sorted({job for files in self.blobs for job in files.items() if kind_of(job[0]) in wanted})
        analysis = measure_source if measure else read_source
        analysed = study.blobs.analyse(analysis, jobs, "Reading source")
        sources = {job: Source(*facts) for job, facts in analysed.items() if facts}
        self.rows: list[dict[str, Source]] = [{} for _ in self.blobs]
        """For each release, its modules in the order of their paths."""
        for rows, blobs in zip(self.rows, self.blobs, strict=True):
            for job in sorted(blobs.items()):
                kind = str(kind_of(job[0]))
                if job in sources:
                    rows[job[0]] = sources[job]
                elif kind in wanted:
                    kind = "generated" if job in analysed else "unreadable"
                self.kinds[kind] += 1
        self._check(missing=sum(study.blobs.skipped.get(job) == MISSING for job in jobs), wanted=len(jobs))

    @cached_property
    def aliases(self) -> Aliases:
        """Joins all that TSILI would take for one module, so that `content` gives it one label per code."""
        hashes = (
            (release, path, source.hash)
            for release, rows in enumerate(self.rows)
            for path, source in rows.items()
        )
        return Aliases([*self._study.history.moves, *same_code_moves(hashes, self.blobs)])

    @cached_property
    def places(self) -> dict[str, list[tuple[int, str]]]:
        """Each module's rows, as (release, path)."""
        module_of = cache(self.aliases.of)
        places: dict[str, list[tuple[int, str]]] = {}
        for release, rows in enumerate(self.rows):
            for path in rows:
                places.setdefault(module_of(path), []).append((release, path))
        return places

    @cached_property
    def fixed_files(self) -> dict[str, list[FixedFile]]:
        """The fixes of each module that has rows."""
        grouped = by_module(self._study.fixed_files, self.aliases.of)
        return {module: fixed for module, fixed in grouped.items() if module in self.places}

    def _check(self, missing: int, wanted: int) -> None:
        name = self._study.repository.name
        if 2 * missing > wanted:
            raise InputError(
                f"{missing} of the {wanted} versions of {name}'s source files are not in this partial "
                "clone, and labelkit never writes to a repository. Clone it again without --filter, or "
                "give its URL."
            )
        if not any(self.rows):
            found = ", ".join(f"{count} {kind}" for kind, count in self.kinds.items() if count)
            advice = (
                "Add --include-tests to get rows for tests." if self.kinds["test"] else "Check the releases."
            )
            raise InputError(
                f"The releases of {name} hold no product code in a supported language (found: "
                f"{found or 'none'}). " + advice
            )


def read_source(path: str, content: bytes, measure: bool = False) -> tuple | None:
    """A `Source` as a plain tuple, or None for generated code."""
    if is_generated(content):
        return None
    code = parse(path, content)
    if not measure:
        return code.hash, fingerprints(code.statements)
    measures = code.measure()
    return code.hash, fingerprints(code.statements), marshal.dumps(measures), parsed_cleanly(measures)


def measure_source(path: str, content: bytes) -> tuple | None:
    return read_source(path, content, measure=True)


def read_statements(path: str, content: bytes) -> bytes:
    return fingerprints(parse(path, content).statements)
