"""Units: what gets a row and a label. These are the source files of each release, with their code."""

import marshal
from collections import Counter
from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple, get_args

from labelkit.history.aliases import Aliases, same_code_moves
from labelkit.history.changes import file_name
from labelkit.history.log import History
from labelkit.history.releases import ReleaseCommit
from labelkit.runtime.errors import InputError
from labelkit.runtime.progress import track
from labelkit.source import is_generated, language_of, parsed_cleanly
from labelkit.source.analysis import MISSING, Analyser, Job, Task
from labelkit.source.attributes import Attributes
from labelkit.source.kinds import Kind
from labelkit.source.languages import JAVA
from labelkit.source.metrics.function import measure_functions
from labelkit.source.outline import Packed, pack_outline
from labelkit.source.selection import FileFilter, Selection, Snapshot, Verdict, by_folder
from labelkit.source.versions import parse_cheaply, parse_version, parse_whole


class Unit(NamedTuple):
    """What a row stands for: a file of a revision, a function of that file, or with no path the commit."""

    revision: ReleaseCommit
    path: str = ""
    function: str = ""


class Source(NamedTuple):
    hash: str | None
    outline: Packed
    measures: bytes = b""
    """Marshalled, which takes far less memory."""
    parsed_cleanly: bool = True


class Modules:
    def __init__(
        self,
        history: History,
        analyser: Analyser,
        wishes: FileFilter,
        *,
        measure: str | None,
        foresee: Callable[[set[str]], dict[Task, int]],
    ) -> None:
        """`measure` is the level to measure, if any. `foresee` gives the later tasks on the files."""
        self._history, self._releases = history, history.timeline.releases
        trees, snapshots = _read_trees(history)
        self.blobs = [trees[release.commit] for release in self._releases]
        """For each release, the blob of each source file, whether it gets a row or not."""
        selection = Selection(snapshots, wishes)
        verdicts = selection.verdicts
        dates: dict[Job, int] = {}
        for release, files in zip(self._releases[::-1], self.blobs[::-1], strict=True):
            dates |= dict.fromkeys(files.items(), release.date)
        jobs = {job: date for job, date in dates.items() if verdicts[job[0]].wanted}
        unless_generated, always = _READERS[measure]
        schedule = {(unless_generated, job): date for job, date in jobs.items()} | foresee(
            {path for path, _ in jobs}
        )
        analysed = analyser.analyse(unless_generated, jobs, "Reading source", schedule=schedule)
        if asked_for := [
            job for job, own in analysed.items() if not own and verdicts[job[0]].even_if_generated
        ]:
            analysed |= analyser.analyse(always, asked_for, "Reading generated source")
        sources = {job: Source(*facts) for job, facts in analysed.items() if facts}
        self.rows: list[dict[str, Source]] = [{} for _ in self.blobs]
        """For each release, its modules in the order of their paths."""
        self._rows_of = dict(zip(self._releases, self.rows, strict=True))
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
        self._check(missing=sum(analyser.skipped.get(job) == MISSING for job in jobs), wanted=len(jobs))

    @cached_property
    def aliases(self) -> Aliases:
        """Joins all that TSILI would take for one module, so that `content` gives it one label per code."""
        hashes = (
            (release, path, source.hash)
            for release, rows in enumerate(self.rows)
            for path, source in rows.items()
        )
        return Aliases([*self._history.files.moves, *same_code_moves(hashes, self.blobs)])

    @cached_property
    def module_of(self) -> Callable[[str], str]:
        """The one name of the module that a path belongs to."""
        return cache(self.aliases.of)

    @cached_property
    def versions(self) -> dict[str, dict[Unit, Source]]:
        """Each module's rows, with their code."""
        versions: dict[str, dict[Unit, Source]] = {}
        for release, rows in zip(self._releases, self.rows, strict=True):
            for path, source in rows.items():
                versions.setdefault(self.module_of(path), {})[Unit(release, path)] = source
        return versions

    def has(self, unit: object) -> bool:
        return isinstance(unit, Unit) and unit.path in self._rows_of.get(unit.revision, ())

    def source_of(self, unit: Unit) -> Source:
        return self._rows_of[unit.revision][unit.path]

    def _check(self, missing: int, wanted: int) -> None:
        name = self._history.repository.name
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
            if folder := self._history.repository.location.folder:
                advice += f" Only the folder {folder} was looked at. For all of it, give the top folder."
            raise InputError(
                f"The releases of {name} hold no product code in a supported language (found: "
                f"{found or 'none'}). " + advice
            )


def _read_trees(history: History) -> tuple[dict[str, dict[str, str]], list[Snapshot]]:
    """The source files of each release and of the latest known revision, whose attributes count most."""
    repository, timeline = history.repository, history.timeline
    folder = repository.location.folder
    head = repository.resolve(["HEAD"])[0] if timeline.until is None else None
    latest = head or max(timeline.all_releases, key=lambda release: release.date).commit
    newest_first = sorted(timeline.releases, key=lambda release: release.date)[::-1]
    attribute_files: set[str] = set()

    @cache
    def is_wanted(path: str) -> bool:
        if file_name(path) == ".gitattributes":
            attribute_files.add(path)
        return path in attribute_files or bool(path.startswith(folder) and language_of(path))

    @cache
    def attributes_in(files: tuple[tuple[str, str], ...]) -> Attributes:
        contents = repository.blobs.contents(blob for _, blob in files)
        return Attributes({path: contents.get(blob, b"") for path, blob in files})

    trees, snapshots = {}, []
    commits = list(dict.fromkeys([latest, *(release.commit for release in newest_first)]))
    listings = track(repository.files_of_each(commits, is_wanted), "Listing releases", len(commits))
    for commit, files in zip(commits, listings, strict=True):
        trees[commit] = sources = files.copy()
        own = tuple((path, sources.pop(path)) for path in sorted(attribute_files & files.keys()))
        snapshots.append(Snapshot(sources, attributes_in(own)))
    return trees, snapshots


def read_source(path: str, content: bytes) -> tuple | None:
    """A `Source` as a plain tuple, or None for generated code."""
    return None if is_generated(content, path) else read_any_source(path, content)


def read_any_source(path: str, content: bytes) -> tuple:
    code = parse_cheaply(path, content)
    return code.hash, pack_outline(code, with_functions=False)


def measure_source(path: str, content: bytes) -> tuple | None:
    return None if is_generated(content, path) else measure_any_source(path, content)


def measure_any_source(path: str, content: bytes) -> tuple:
    # Java is measured from its whole tree.
    code = (parse_whole if language_of(path) is JAVA else parse_version)(path, content)
    measures = code.measure()
    return code.hash, pack_outline(code), marshal.dumps(measures), parsed_cleanly(measures)


def measure_its_functions(path: str, content: bytes) -> tuple | None:
    return None if is_generated(content, path) else measure_any_functions(path, content)


def measure_any_functions(path: str, content: bytes) -> tuple:
    code = parse_version(path, content)
    functions = [] if code.misparsed else list(map(tuple, measure_functions(code)))
    return code.hash, pack_outline(code), marshal.dumps(functions), not code.misparsed


_READERS = {
    None: (read_source, read_any_source),
    "file": (measure_source, measure_any_source),
    "method": (measure_its_functions, measure_any_functions),
}


def read_outline(path: str, content: bytes) -> Packed:
    return pack_outline(parse_cheaply(path, content), with_functions=False)
