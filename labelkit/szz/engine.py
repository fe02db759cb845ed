"""One object that answers every SZZ question about a repository, reading its history once."""

import gc
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property

from labelkit.fixes import Fix, FixedFile, fixed_files
from labelkit.history import Repository
from labelkit.history.blame import LineRequest, Origin, Rule, trace_origins
from labelkit.history.changes import Differ, listing_options
from labelkit.history.git import GitError
from labelkit.history.log import History
from labelkit.history.renames import with_rewritten_moves
from labelkit.history.revisions import Lineage
from labelkit.runtime.cache import Cache
from labelkit.runtime.errors import InputError
from labelkit.runtime.processes import Failure
from labelkit.runtime.progress import task, track
from labelkit.source.analysis import Analyser
from labelkit.szz.cases import MISSING, UNPARSED, Case, Introducers, narrow_to_code, read_cases
from labelkit.szz.layout import CodeLines
from labelkit.szz.ranker import LEAST_PROBABILITY, NEARBY_LINES, WEIGHTS, Features, Ranker, Weights
from labelkit.szz.rules import Rules
from labelkit.szz.variants import VARIANTS, Variant

Files = Mapping[Fix, Sequence[FixedFile]]

IGNORE_REVS = ".git-blame-ignore-revs"
_LISTED_COMMIT = re.compile(rb"^\s*([0-9a-fA-F]{7,64})\b", re.MULTILINE)


class Szz:
    """With a `history`, it knows only that, and need not ask git for it again."""

    def __init__(
        self,
        repository: Repository,
        history: History | None = None,
        analyser: Analyser | None = None,
        *,
        weights: Weights = WEIGHTS,
        jobs: int | None = 1,
    ) -> None:
        self.repository = repository
        self.lineage = Lineage(repository, history)
        jobs, with_tests = (analyser.jobs, analyser.with_tests) if analyser else (jobs, False)
        self._code = CodeLines(
            repository.blobs, Analyser(repository.blobs.read, Cache(None), jobs, with_tests=with_tests)
        )
        self._ranker = Ranker(self.lineage, self._code)
        self._ignore_revs_at = history.tip if history else "HEAD"
        self._weights = weights
        self.failed_traces: dict[tuple[str, str], str] = {}
        """Why `trace_lines` gave up on a (commit, path)."""

    def trace_lines(self, requests: Sequence[LineRequest], variant: str = "ma") -> list[dict[int, Origin]]:
        """For each (commit, path, lines), the origin of each line that can be traced."""
        try:
            with _cycle_collection_paused():
                return self._trace(requests, VARIANTS[variant])
        except Exception as error:
            if not _lies_in_the_item(error):
                raise
            if len(requests) == 1:
                self.failed_traces[requests[0][:2]] = Failure.of(error).cause
                return [{}]
        halves = requests[: len(requests) // 2], requests[len(requests) // 2 :]
        return [origins for half in halves for origins in self.trace_lines(half, variant)]

    def find_introducers(
        self, fixes: Sequence[Fix], variant: str, files: Files | None = None
    ) -> list[Introducers]:
        """Each fix's introducing commits, judged by all that it changed, or else by its `files`."""
        found: dict[Fix, Introducers] = {}
        try:
            with _cycle_collection_paused(), task("Fixes", len(fixes)) as advance:
                for cases in self._investigate(fixes, VARIANTS[variant], files):
                    answers = self._conclude(cases, VARIANTS[variant])
                    found.update(zip([case.fix for case in cases], answers, strict=True))
                    advance(len(cases))
        except Exception as error:
            if not _lies_in_the_item(error):
                raise
            # A damaged object, or a fault of ours, costs only the fixes that meet it.
            if len(rest := [fix for fix in fixes if fix not in found]) == 1:
                found[rest[0]] = Introducers(error=Failure.of(error).cause)
            else:
                for half in (rest[: len(rest) // 2], rest[len(rest) // 2 :]):
                    found.update(zip(half, self.find_introducers(half, variant, files), strict=True))
        return [found[fix] for fix in fixes]

    @property
    def unparsed(self) -> dict[str, str]:
        """The files of which a version was compared as plain text, with the reason."""
        return self._code.analyser.skipped_files

    def ranking_features(self, fixes: Sequence[Fix]) -> list[dict[str, Features]]:
        """What `ranked` knows of each fix's candidates, for fitting its weights."""
        found: dict[Fix, dict[str, Features]] = {}
        for cases in self._investigate(fixes, VARIANTS["ranked"], None):
            described = self._ranker.describe(cases, self._candidates(cases, self.ignored))
            found.update(zip([case.fix for case in cases], described, strict=True))
        return [found[fix] for fix in fixes]

    @cached_property
    def ignored(self) -> set[str]:
        """The commits that the project tells `git blame` to ignore."""
        contents = self.repository.blobs.contents([f"{self._ignore_revs_at}:{IGNORE_REVS}"])
        listed = [id.decode() for id in _LISTED_COMMIT.findall(b"".join(contents.values()))]
        return set(filter(None, self.repository.resolve(listed))) if listed else set()

    def _trace(self, requests: Sequence[LineRequest], variant: Variant) -> list[dict[int, Origin]]:
        chosen: list[Rule] = []
        if variant.code_only:
            rules = Rules(self.lineage, self._code, self.ignored)
            chosen += [rules.layout, rules.ignored_commits]
            if variant.meta_changes:
                chosen.append(rules.merges)
        if variant.refactorings:
            from labelkit.szz.refactorings import Refactorings

            chosen.append(Refactorings(self.lineage, self._code))
        return trace_origins(self.lineage, requests, chosen, copies=variant.meta_changes)

    def _conclude(self, cases: list[Case], variant: Variant) -> Iterator[Introducers]:
        candidates = self._candidates(cases, self.ignored if variant.code_only else set())
        if variant.keep == "best":
            described = zip(cases, self._ranker.describe(cases, candidates), strict=True)
            for case, features in track(described, "Ranking candidates", len(cases)):
                commit, chance = self._ranker.best(case, features, self._weights) or ("", 0.0)
                yield self._answer(
                    case, [commit] if chance >= LEAST_PROBABILITY else [], chance if commit else None
                )
            return
        if variant.keep == "largest":
            sizes = self._changed_lines({id for commits in candidates if len(commits) > 1 for id in commits})
            candidates = [sorted(commits, key=lambda id: -sizes.get(id, 0)) for commits in candidates]
        for case, commits in zip(cases, candidates, strict=True):
            yield self._answer(case, commits if variant.keep == "all" else commits[:1])

    def read_fixes(self, fixes: Sequence[Fix]) -> Iterator[tuple[Fix, list[FixedFile]]]:
        """Each fix with the files that it changed against its first parent."""
        differ = Differ(self.repository.git, *listing_options(), settings=())
        for fix, changes in zip(
            fixes, differ.changes([fix.commit.with_first_parent for fix in fixes]), strict=True
        ):
            files = fixed_files(fix, with_rewritten_moves(changes, self.repository.blobs))
            yield fix, [file for file in files if file.path.startswith(self.repository.location.folder)]

    def _investigate(
        self, fixes: Sequence[Fix], variant: Variant, files: Files | None
    ) -> Iterator[list[Case]]:
        self.lineage.graph.include(fix.commit.id for fix in fixes)
        # Fixes of one period share the most history, and going backwards reads it as git lists it.
        fixes = sorted(fixes, key=lambda fix: -fix.commit.committed)
        files_of = self.read_fixes(fixes) if files is None else ((fix, files[fix]) for fix in fixes)
        for cases in read_cases(
            self.repository.blobs, files_of, code_first=variant.code_only and files is None
        ):
            self._find_suspects(cases, variant)
            yield cases

    def _find_suspects(self, cases: list[Case], variant: Variant) -> None:
        wide = variant.keep == "best"
        files = [file for case in cases for file in case.files]
        if variant.code_only:
            ready = self._code.ahead_of(files, lambda file: (file.before, file.after))
            for file in track(ready, "Reading fixes", len(files)):
                narrow_to_code(file, self._code, NEARBY_LINES if wide else 0)
        requests = [(file.before.commit, file.before.path, file.removed + file.nearby) for file in files]
        traced = iter(self._trace(requests, variant))
        for case in cases:
            for file, origins in zip(case.files, traced, strict=False):
                file.wrote_removed = {origins[line].revision for line in file.removed if line in origins}
                file.wrote_nearby = {origins[line].revision for line in file.nearby if line in origins}
                if not origins.keys() >= set(file.removed or file.nearby):
                    case.skipped[file.before.path] = MISSING
        if wide:
            self._ranker.add_recent_edits(
                [file for case in cases for file in case.files if file.before.path not in case.skipped]
            )

    def _candidates(self, cases: Sequence[Case], ignored: set[str]) -> list[list[str]]:
        """Each case's suspects that may have brought the bug in, newest first."""
        found = [{one.commit for file in case.files for one in file.suspects} - ignored for case in cases]
        dated = [(case.fix.reported, ids) for case, ids in zip(cases, found, strict=True)]
        graph = self.lineage.graph
        return [
            sorted(
                (id for id in ids if reported is None or graph[id].authored <= reported),
                key=graph.recency,
                reverse=True,
            )
            for reported, ids in dated
        ]

    def _answer(self, case: Case, commits: list[str], confidence: float | None = None) -> Introducers:
        answer = Introducers(commits, skipped=case.skipped, confidence=confidence)
        unparsed = self.unparsed
        for file in case.files:
            suspects = {revision.commit for revision in file.suspects}
            if led_to := [commit for commit in commits if commit in suspects]:
                answer.by_file[file.before.path] = led_to
            if file.before.path in unparsed:
                answer.skipped.setdefault(file.before.path, f"{UNPARSED}: {unparsed[file.before.path]}")
        missing = [path for path, reason in case.skipped.items() if reason == MISSING]
        if missing and not commits:
            answer.error = (
                f"{missing[0]} cannot be traced: {MISSING}. If the clone is partial, clone it in full."
            )
        return answer

    def _changed_lines(self, commits: set[str]) -> dict[str, int]:
        pairs = [(id, self.lineage.graph.first_parent(id)) for id in sorted(commits)]
        changes = Differ(self.repository.git, *listing_options(line_counts=True), settings=()).changes(pairs)
        return {
            id: sum(file.added + file.deleted for file in files)
            for (id, _), files in zip(pairs, changes, strict=True)
        }


def _lies_in_the_item(error: Exception) -> bool:
    """As against a want of memory or disk, or a limit, which must stop the run."""
    return isinstance(error, GitError) or not isinstance(error, InputError | OSError | MemoryError)


@contextmanager
def _cycle_collection_paused() -> Iterator[None]:
    """The walk makes millions of small objects and no cycles, so looking for cycles only costs time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
