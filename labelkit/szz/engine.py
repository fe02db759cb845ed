"""One object that answers every SZZ question about a repository, reading its history once."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from math import log

from labelkit.fixes import Fix, FixedFile, fixed_files
from labelkit.history import Repository
from labelkit.history.blame import LineRequest, Origin, Rule, trace_origins
from labelkit.history.changes import Differ, file_name, listing_options
from labelkit.history.git import GitError
from labelkit.history.log import History
from labelkit.history.releases import ReleaseFinder
from labelkit.history.renames import with_rewritten_moves
from labelkit.history.revisions import Lineage
from labelkit.runtime.cache import Cache
from labelkit.runtime.errors import InputError
from labelkit.runtime.processes import Failure
from labelkit.runtime.progress import task, track
from labelkit.runtime.versions import version_key
from labelkit.source import SOURCE_SUFFIXES
from labelkit.source.analysis import Analyser
from labelkit.szz.cases import MISSING, UNPARSED, Case, Introducers, narrow_to_code, read_cases
from labelkit.szz.evidence import Evidence, changes_code, gather_evidence
from labelkit.szz.features import changes_no_word, describe
from labelkit.szz.layout import CodeLines
from labelkit.szz.named import named_causes
from labelkit.szz.ranker import choose, probabilities, shipped_model
from labelkit.szz.rules import Rules
from labelkit.szz.variants import VARIANTS, Variant

Files = Mapping[Fix, Sequence[FixedFile]]

IGNORE_REVS = ".git-blame-ignore-revs"
_LISTED_COMMIT = re.compile(rb"^\s*([0-9a-fA-F]{7,64})\b", re.MULTILINE)
# Reporters often list the last release for a bug that is newer, so such a commit only loses odds.
_AFTER_AFFECTED_RELEASE = log(1 / 4)


class Szz:
    """With a `history`, it knows only that, and need not ask git for it again."""

    def __init__(
        self,
        repository: Repository,
        history: History | None = None,
        analyser: Analyser | None = None,
        *,
        ignore_named: bool = False,
        jobs: int | None = 1,
    ) -> None:
        self.repository = repository
        self.lineage = Lineage(repository, history)
        jobs, with_tests = (analyser.jobs, analyser.with_tests) if analyser else (jobs, False)
        own = Analyser(
            repository.blobs.read, analyser.cache if analyser else Cache(None), jobs, with_tests=with_tests
        )
        self._code = CodeLines(repository.blobs, own)
        self._ignore_revs_at = history.tip if history else "HEAD"
        self._ignore_named = ignore_named
        self._whole_graph = history.graph if history else None
        self._releases = history.timeline.all_releases if history else []
        self.failed_traces: dict[tuple[str, str], str] = {}
        """Why `trace_lines` gave up on a (commit, path)."""

    def trace_lines(self, requests: Sequence[LineRequest], variant: str = "ma") -> list[dict[int, Origin]]:
        """For each (commit, path, lines), the origin of each line that can be traced."""
        try:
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
        """Each fix's introducing commits, judged by all that it changed, or else by its `files`.

        `ranked` gives the commits that a fix names as its cause, for all its files, and traces nothing then.
        """
        found: dict[Fix, Introducers] = {}
        method = VARIANTS[variant]
        try:
            with task("Fixes", len(fixes)) as advance:
                if method.keep == "best" and not self._ignore_named:
                    found |= self._named(fixes, files)
                    advance(len(found))
                for cases in self._cases([fix for fix in fixes if fix not in found], method, files):
                    answers = self._ranked(cases) if method.keep == "best" else self._classic(cases, method)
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

    def evidence(self, fixes: Sequence[Fix]) -> Iterator[Evidence]:
        """What `ranked` knows of each fix, in any order, for fitting its model."""
        for cases in self._cases(fixes, VARIANTS["ranked"], None):
            yield from gather_evidence(cases, self.lineage, self._code, self.ignored)

    @cached_property
    def ignored(self) -> set[str]:
        """The commits that the project tells `git blame` to ignore."""
        contents = self.repository.blobs.contents([f"{self._ignore_revs_at}:{IGNORE_REVS}"])
        listed = [id.decode() for id in _LISTED_COMMIT.findall(b"".join(contents.values()))]
        return set(filter(None, self.repository.resolve(listed))) if listed else set()

    def _trace(self, requests: Sequence[LineRequest], variant: Variant) -> list[dict[int, Origin]]:
        applied: list[Rule] = []
        if variant.code_only:
            rules = Rules(self.lineage, self._code, self.ignored)
            applied += [rules.layout, rules.ignored_commits]
            if variant.meta_changes:
                applied.append(rules.merges)
        if variant.refactorings:
            from labelkit.szz.refactorings import Refactorings

            applied.append(Refactorings(self.lineage, self._code))
        return trace_origins(self.lineage, requests, applied, copies=variant.meta_changes)

    def _named(self, fixes: Sequence[Fix], files: Files | None) -> Iterator[tuple[Fix, Introducers]]:
        causes = named_causes(self.repository, fixes, self._whole_graph)
        for fix, own in self._files_of(list(causes), files):
            commits = list(causes[fix])
            if len(commits) > 1:
                self.lineage.graph.include(commits)
                commits.sort(key=self.lineage.graph.recency, reverse=True)
            by_file = {file.path: commits for file in own}
            candidates = [(commit, 1.0) for commit in commits]
            yield fix, Introducers(commits, by_file, confidence=1.0, candidates=candidates, named=True)

    def _ranked(self, cases: list[Case]) -> Iterator[Introducers]:
        gathered = gather_evidence(cases, self.lineage, self._code, self.ignored)
        for case, evidence in track(zip(cases, gathered, strict=True), "Ranking candidates", len(cases)):
            table = describe(evidence)
            scores = shipped_model().scores(table)
            if released := self.first_affected(case.fix):
                late = [id for id in scores if evidence.candidates[id].commit.authored > released]
                scores |= {id: scores[id] + _AFTER_AFFECTED_RELEASE for id in late}
            while True:
                ranking = probabilities(scores)
                commits, confidence = choose(ranking, table)
                # Telling that a commit changed no code takes parsing, so few are checked.
                doubtful = {*commits, *(id for id in scores if changes_no_word(table[id]))}
                cosmetic = [id for id in doubtful if not changes_code(id, evidence, self.lineage, self._code)]
                if not cosmetic:
                    break
                scores = {id: score for id, score in scores.items() if id not in cosmetic}
            answer = self._answer(case, [id for id in evidence.candidates if id in commits])
            yield replace(answer, confidence=confidence, candidates=ranking)

    def first_affected(self, fix: Fix) -> int | None:
        """The date of the earliest release that the fix's issue lists."""
        dates = (self._release_dates.get(version_key(name)) for name in fix.affected)
        return min(filter(None, dates), default=None)

    @cached_property
    def _release_dates(self) -> dict[object, int]:
        releases = self._releases or ReleaseFinder(self.repository, {}, SOURCE_SUFFIXES).discover()[0]
        return {version_key(release.name): release.date for release in releases}

    def _classic(self, cases: list[Case], variant: Variant) -> Iterator[Introducers]:
        self._blame_removed_lines(cases, variant)
        candidates = self._candidates(cases, self.ignored if variant.code_only else set())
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

    def _files_of(
        self, fixes: Sequence[Fix], files: Files | None
    ) -> Iterator[tuple[Fix, Sequence[FixedFile]]]:
        return self.read_fixes(fixes) if files is None else ((fix, files[fix]) for fix in fixes)

    def _cases(self, fixes: Sequence[Fix], variant: Variant, files: Files | None) -> Iterator[list[Case]]:
        self.lineage.graph.include(fix.commit.id for fix in fixes)
        # Fixes of one period share the most history, and going backwards reads it as git lists it.
        fixes = sorted(fixes, key=lambda fix: -fix.commit.committed)
        if files:
            # Where the files are known beforehand, those of one file share more still.
            names = {fix: [file_name(file.path) for file in files[fix]] for fix in fixes}
            counts = Counter(chain.from_iterable(names.values()))
            fixes.sort(key=lambda fix: max(((counts[name], name) for name in names[fix]), default=(0, "")))
        files_of = self._files_of(fixes, files)
        return read_cases(self.repository.blobs, files_of, code_first=variant.code_only and files is None)

    def _blame_removed_lines(self, cases: list[Case], variant: Variant) -> None:
        files = [file for case in cases for file in case.files]
        if variant.code_only:
            ready = self._code.ahead_of(files, lambda file: (file.before, file.after))
            for file in track(ready, "Reading fixes", len(files)):
                narrow_to_code(file, self._code)
        requests = [(file.before.commit, file.before.path, file.removed) for file in files]
        traced = iter(self._trace(requests, variant))
        for case in cases:
            for file, origins in zip(case.files, traced, strict=False):
                file.suspects = {origin.revision for origin in origins.values()}
                if len(origins) < len(set(file.removed)):
                    case.skipped[file.before.path] = MISSING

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

    def _answer(self, case: Case, commits: list[str]) -> Introducers:
        answer = Introducers(commits, skipped=case.skipped)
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
