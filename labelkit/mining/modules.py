"""The source files of each release that get a row, and their code."""

import marshal
import sys
from collections import Counter
from functools import cache, cached_property
from typing import NamedTuple, get_args

from labelkit.fixes import FixedFile
from labelkit.history.aliases import Aliases
from labelkit.mining.alignment import fingerprints
from labelkit.mining.moves import same_code_moves
from labelkit.mining.study import Study, by_module
from labelkit.runtime.errors import InputError
from labelkit.runtime.progress import track
from labelkit.source import is_generated, language_of, parse, parsed_cleanly
from labelkit.source.analysis import MISSING
from labelkit.source.attributes import Attributes
from labelkit.source.kinds import Kind
from labelkit.source.selection import FileFilter, Selection, Snapshot, Verdict, by_folder


class Source(NamedTuple):
    hash: str | None
    statements: bytes
    measures: bytes = b""
    """Marshalled, which takes far less memory."""
    parsed_cleanly: bool = True


class Modules:
    def __init__(self, study: Study, wishes: FileFilter, *, measure: bool) -> None:
        self._study = study
        trees, snapshots = _read_trees(study)
        self.blobs = [trees[release.commit] for release in study.releases]
        """For each release, the blob of each source file, whether it gets a row or not."""
        selection = Selection(snapshots, wishes)
        verdicts = selection.verdicts
        jobs = sorted({job for files in self.blobs for job in files.items() if verdicts[job[0]].wanted})
        analysed = study.blobs.analyse(measure_source if measure else read_source, jobs, "Reading source")
        if asked_for := [
            job for job, own in analysed.items() if not own and verdicts[job[0]].even_if_generated
        ]:
            analysed |= study.blobs.analyse(measure_any_source, asked_for, "Reading generated source")
        sources = {job: Source(*facts) for job, facts in analysed.items() if facts}
        self.rows: list[dict[str, Source]] = [{} for _ in self.blobs]
        """For each release, its modules in the order of their paths."""
        self.kinds = Counter(dict.fromkeys([*get_args(Kind), "excluded", "unreadable"], 0))
        """Source files by kind, counted once per release."""
        left_out = {}
        for rows, blobs in zip(self.rows, self.blobs, strict=True):
            for job in sorted(blobs.items()):
                path, verdict = job[0], verdicts[job[0]]
                if job in sources:
                    rows[path] = sources[job]
                else:
                    if verdict.wanted:
                        verdict = Verdict("generated" if job in analysed else "unreadable", path, False)
                    left_out[path] = verdict
                self.kinds[verdict.kind] += 1
        self.left_out = by_folder(left_out)
        """The number of paths without a row, by kind and folder."""
        self.notes = list(selection.notes(set().union(*self.blobs), set().union(*self.rows)))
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
            advice = " ".join(self.notes) or (
                "Add --include-tests to get rows for tests, or name a folder with --include."
                if found
                else "Check the releases."
            )
            raise InputError(
                f"The releases of {name} hold no product code in a supported language (found: "
                f"{found or 'none'}). " + advice
            )


def _read_trees(study: Study) -> tuple[dict[str, dict[str, str]], list[Snapshot]]:
    """The source files of each release and of the latest known revision, whose attributes count most."""
    repository = study.repository
    head = repository.resolve(["HEAD"])[0] if study.until is None else None
    latest = head or max(study.all_releases, key=lambda release: release.date).commit
    newest_first = sorted(study.releases, key=lambda release: release.date)[::-1]
    is_source = cache(language_of)

    @cache
    def attributes_in(files: tuple[tuple[str, str], ...]) -> Attributes:
        contents = repository.blobs.contents(blob for _, blob in files)
        return Attributes({path: contents.get(blob, b"") for path, blob in files})

    trees, snapshots = {}, []
    commits = dict.fromkeys([latest, *(release.commit for release in newest_first)])
    for commit in track(list(commits), "Listing releases"):
        files = repository.files(commit).items()
        trees[commit] = {sys.intern(path): sys.intern(blob) for path, blob in files if is_source(path)}
        own = tuple(file for file in files if file[0].rpartition("/")[2] == ".gitattributes")
        snapshots.append(Snapshot(trees[commit], attributes_in(own)))
    return trees, snapshots


def read_source(path: str, content: bytes) -> tuple | None:
    """A `Source` as a plain tuple, or None for generated code."""
    if is_generated(content, path):
        return None
    code = parse(path, content)
    return code.hash, fingerprints(code.statements)


def measure_source(path: str, content: bytes) -> tuple | None:
    return None if is_generated(content, path) else measure_any_source(path, content)


def measure_any_source(path: str, content: bytes) -> tuple:
    code = parse(path, content)
    measures = code.measure()
    return code.hash, fingerprints(code.statements), marshal.dumps(measures), parsed_cleanly(measures)


def read_statements(path: str, content: bytes) -> bytes:
    return fingerprints(parse(path, content).statements)
