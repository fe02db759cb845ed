"""One object that answers every SZZ question about a repository, reading its history once."""

import gc
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from labelkit.history import Commit, CommitGraph, Repository, read_changes
from labelkit.history.commits import read_commits
from labelkit.history.git import GitError
from labelkit.history.lineage import Lineage
from labelkit.history.origins import LineRequest, Origin, Rule, trace_origins
from labelkit.runtime.progress import task, track
from labelkit.szz.code import CodeLines
from labelkit.szz.edits import narrow_to_code
from labelkit.szz.fixes import MISSING, Case, Fix, Introducers, PathFilter, read_cases
from labelkit.szz.model import LEAST_PROBABILITY, WEIGHTS, Features, Weights
from labelkit.szz.ranking import NEARBY_LINES, Ranker
from labelkit.szz.rules import Rules
from labelkit.szz.variants import VARIANTS, Variant

_LISTED_COMMIT = re.compile(rb"^\s*([0-9a-fA-F]{7,64})\b", re.MULTILINE)


class Szz:
    """`graph` saves reading the commits again. `.git-blame-ignore-revs` is read from `ignore_revs_at`."""

    def __init__(
        self,
        repository: Repository,
        graph: CommitGraph | None = None,
        *,
        ignore_revs_at: str | None = "HEAD",
        weights: Weights = WEIGHTS,
    ) -> None:
        self.repository = repository
        self.lineage = Lineage(repository, graph)
        self._code = CodeLines(self.lineage.blobs)
        self._ranker = Ranker(self.lineage, self._code)
        self._commits: dict[str, Commit] = dict(graph or {})
        self._ignore_revs_at = ignore_revs_at
        self._weights = weights

    def trace_lines(self, requests: Sequence[LineRequest], variant: str = "ma") -> list[dict[int, Origin]]:
        """For each (commit, path, lines), the origin of each line that can be traced."""
        with _cycle_collection_paused():
            return self._trace(requests, VARIANTS[variant])

    def find_introducers(
        self, fixes: Sequence[Fix], variant: str, *, include: PathFilter = None
    ) -> list[Introducers]:
        """Each fix's introducing commits, judged by the paths that `include` accepts."""
        found: dict[Fix, Introducers] = {}
        try:
            with _cycle_collection_paused(), task("Fixes", len(fixes)) as advance:
                for cases in self._investigate(fixes, VARIANTS[variant], include):
                    answers = self._conclude(cases, VARIANTS[variant])
                    found.update(zip([case.fix for case in cases], answers, strict=True))
                    advance(len(cases))
            return [found[fix] for fix in fixes]
        except GitError as error:
            if len(fixes) == 1:
                return [Introducers(error=str(error))]
        # A damaged object costs only the fixes that need it.
        halves = (fixes[: len(fixes) // 2], fixes[len(fixes) // 2 :])
        return [found for half in halves for found in self.find_introducers(half, variant, include=include)]

    def ranking_features(self, fixes: Sequence[Fix]) -> list[dict[str, Features]]:
        """What `ranked` knows of each fix's candidates, for fitting its weights."""
        found: dict[Fix, dict[str, Features]] = {}
        for cases in self._investigate(fixes, VARIANTS["ranked"], None):
            described = self._ranker.describe(cases, self._candidates(cases, self.ignored))
            found.update(zip([case.fix for case in cases], described, strict=True))
        return [found[fix] for fix in fixes]

    def commits(self, ids: Collection[str]) -> dict[str, Commit]:
        if unknown := sorted({id for id in ids if id not in self._commits}):
            self._commits |= {c.id: c for c in read_commits(self.repository.git, unknown, "--no-walk")}
        return {id: self._commits[id] for id in ids}

    @cached_property
    def ignored(self) -> set[str]:
        """The commits that the project tells `git blame` to ignore."""
        if not self._ignore_revs_at:
            return set()
        listing = self.lineage.blobs.read_if_present(f"{self._ignore_revs_at}:.git-blame-ignore-revs")
        listed = [id.decode() for id in _LISTED_COMMIT.findall(listing or b"")]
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
                yield _answer(
                    case, [commit] if chance >= LEAST_PROBABILITY else [], chance if commit else None
                )
            return
        if variant.keep == "largest":
            sizes = self._changed_lines({id for commits in candidates if len(commits) > 1 for id in commits})
            candidates = [sorted(commits, key=lambda id: -sizes.get(id, 0)) for commits in candidates]
        for case, commits in zip(cases, candidates, strict=True):
            yield _answer(case, commits if variant.keep == "all" else commits[:1])

    def _investigate(
        self, fixes: Sequence[Fix], variant: Variant, include: PathFilter
    ) -> Iterator[list[Case]]:
        code_first = variant.code_only and not include
        for cases in read_cases(self.lineage, fixes, include=include, code_first=code_first):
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
        commits = self.commits([id for reported, ids in dated if reported is not None for id in ids])
        return [
            sorted(
                (id for id in ids if reported is None or commits[id].authored <= reported),
                key=self.lineage.ancestry.recency,
                reverse=True,
            )
            for reported, ids in dated
        ]

    def _changed_lines(self, commits: set[str]) -> dict[str, int]:
        pairs = [(id, self.lineage.ancestry.first_parent(id)) for id in sorted(commits)]
        changes = read_changes(self.repository, pairs, line_counts=True)
        return {
            id: sum(file.added + file.deleted for file in files)
            for (id, _), files in zip(pairs, changes, strict=True)
        }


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


def _answer(case: Case, commits: list[str], confidence: float | None = None) -> Introducers:
    answer = Introducers(commits, skipped=case.skipped, confidence=confidence)
    for file in case.files:
        suspects = {revision.commit for revision in file.suspects}
        if led_to := [commit for commit in commits if commit in suspects]:
            answer.by_file[file.before.path] = led_to
    missing = [path for path, reason in case.skipped.items() if reason == MISSING]
    if missing and not commits:
        answer.error = f"{missing[0]} cannot be traced: {MISSING}. If the clone is partial, clone it in full."
    return answer
