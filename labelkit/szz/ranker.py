"""`ranked`: describe each candidate of a fix, and choose the likeliest by a fitted model.

Candidates wrote the removed lines or those around the fix, or recently edited its files.
The fix's message is never looked at.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from itertools import pairwise
from math import exp, log1p

from labelkit.history.patches import Patch
from labelkit.history.revisions import Lineage, Revision
from labelkit.szz.cases import Case, Trace
from labelkit.szz.layout import CodeLines, code_hunks
from labelkit.szz.shortcuts import words


@dataclass(slots=True)
class Features:
    """What is known of one candidate commit. Where a fix has several files, the highest value counts."""

    wrote_removed_line: bool = False
    wrote_nearby_line: bool = False
    created_file: bool = False
    shared_words: float = 0
    """The share of the words on the fix's lines that are on the candidate's lines."""
    shared_changed_words: float = 0
    """The same for the words that each has on one side of its change only."""
    restored_lines: float = 0
    """The share of the fix's new lines that the candidate had removed."""
    undone_tokens: float = 0
    """The share of the neighbouring tokens that the fix parts which the candidate had brought together."""
    log_days_before_fix: float = 0
    log_newer_candidates: float = 0
    log_files_changed: float = 0

    def values(self) -> list[float]:
        return [getattr(self, name) for name in FEATURE_NAMES]


FEATURE_NAMES = [feature.name for feature in fields(Features)]
Weights = Mapping[str, float]

# Fitted by `python -m benchmarks.szz_refit`, which prints these lines.
WEIGHTS = {
    "wrote_removed_line": 1.4,
    "wrote_nearby_line": 1.63,
    "created_file": 1.56,
    "shared_words": 3.81,
    "shared_changed_words": 1.03,
    "restored_lines": 3.12,
    "undone_tokens": 0.94,
    "log_days_before_fix": -0.61,
    "log_newer_candidates": -0.52,
    "log_files_changed": -0.3,
}

# An answer raises F1 if its chance of being right is above half of F1.
LEAST_PROBABILITY = 0.35


def probabilities(candidates: Sequence[Features], weights: Weights) -> list[float]:
    factors = [weights[name] for name in FEATURE_NAMES]
    scores = [
        sum(value * factor for value, factor in zip(candidate.values(), factors, strict=True))
        for candidate in candidates
    ]
    highest = max(scores)
    odds = [exp(score - highest) for score in scores]
    total = sum(odds)
    return [value / total for value in odds]


_TOKEN = re.compile(rb"\w+|\S|\n")
# Shorter lines, such as `});`, are found in any change.
_SHORTEST_TELLING_LINE = 4
# Each pair of tokens is searched for in the other change, so a huge fix is judged by its start.
_MOST_TOKENS = 400


class Wording:
    def __init__(self, removed: bytes, added: bytes) -> None:
        before, after = words(removed), words(added)
        self.words = before | after
        self.changed_words = before ^ after
        self._removed_text = removed
        self._removed, self._added = _without_spaces(removed), _without_spaces(added)

    @cached_property
    def lost_lines(self) -> set[bytes]:
        return set(self._removed.split(b"\n")).difference(self._added.split(b"\n"))

    @cached_property
    def gained_lines(self) -> set[bytes]:
        lines = set(self._added.split(b"\n")).difference(self._removed.split(b"\n"))
        return {line for line in lines if len(line) >= _SHORTEST_TELLING_LINE}

    @cached_property
    def parted_tokens(self) -> set[bytes]:
        """Two tokens that were neighbours on the removed lines, and are not on the added."""
        tokens = [b"\n", *_TOKEN.findall(self._removed_text)[:_MOST_TOKENS], b"\n"]
        pairs = {first + second for first, second in pairwise(tokens)}
        return {pair for pair in pairs if pair not in self._added}

    def brought_together(self, pairs: set[bytes]) -> set[bytes]:
        return {pair for pair in pairs if pair in self._added and pair not in self._removed}


def share(wanted: set[bytes], found: set[bytes]) -> float:
    """How much of `wanted` is in `found`. One of one says less than ten of ten."""
    return len(wanted & found) / (len(wanted) + 1)


def _without_spaces(text: bytes) -> bytes:
    return b"\n%b\n" % text.translate(None, b" \t\r")


NEARBY_LINES = 25
_RECENT_EDITS = 10
_CASES_AT_ONCE = 50
_KEPT_WORDINGS = 1000
# Telling a cosmetic edit takes reading both versions, so it is done only for likely candidates.
_CONTENDER_PROBABILITY = 0.05
_SECONDS_A_DAY = 86400


class Ranker:
    def __init__(self, lineage: Lineage, code: CodeLines) -> None:
        self._lineage = lineage
        self._code = code
        self._wording = lru_cache(_KEPT_WORDINGS)(_wording)
        self._file_counts: dict[str, int] = {}

    def add_recent_edits(self, files: Sequence[Trace]) -> None:
        edited = [file for file in files if file.removed_code or file.added_code]
        latest = self._lineage.last_revisions([(file.before.commit, file.before.path) for file in edited])
        self._lineage.expect(filter(None, latest))
        for file, revision in zip(edited, latest, strict=True):
            file.recent_edits = self._lineage.recent_edits(revision, _RECENT_EDITS) if revision else []

    def describe(
        self, cases: Sequence[Case], candidates: Sequence[list[str]]
    ) -> Iterator[dict[str, Features]]:
        """For each case, the features of its candidates, which are given newest first."""
        self._count_files({commit for commits in candidates for commit in commits})
        for start in range(0, len(cases), _CASES_AT_ONCE):
            batch = slice(start, start + _CASES_AT_ONCE)
            patches = self._patches({one for case in cases[batch] for f in case.files for one in f.suspects})
            for case, commits in zip(cases[batch], candidates[batch], strict=True):
                features = {id: self._standing(case, id, newer) for newer, id in enumerate(commits)}
                for file in case.files:
                    self._add_evidence(file, features, patches)
                yield features

    def best(self, case: Case, features: dict[str, Features], weights: Weights) -> tuple[str, float] | None:
        """The likeliest candidate that changed any code, and its probability."""
        features = dict(features)
        real = {one.commit for file in case.files for one in file.wrote_removed | file.wrote_nearby}
        while features:
            chances = dict(zip(features, probabilities(list(features.values()), weights), strict=True))
            leader = max(chances, key=chances.__getitem__)
            contenders = {leader, *(id for id, chance in chances.items() if chance >= _CONTENDER_PROBABILITY)}
            doubtful = contenders - real
            real |= {
                revision.commit
                for file in case.files
                for revision in file.recent_edits
                if revision.commit in doubtful and self._changes_code(revision)
            }
            if doubtful <= real:
                return leader, chances[leader]
            for cosmetic in doubtful - real:
                del features[cosmetic]
        return None

    def _standing(self, case: Case, commit: str, newer_candidates: int) -> Features:
        graph = self._lineage.graph
        seconds = case.fix.commit.committed - graph[commit].committed
        return Features(
            log_days_before_fix=log1p(max(0, seconds) / _SECONDS_A_DAY),
            log_newer_candidates=log1p(newer_candidates),
            log_files_changed=log1p(self._file_counts[commit]),
        )

    def _add_evidence(
        self, file: Trace, features: dict[str, Features], patches: dict[Revision, Patch]
    ) -> None:
        fix = Wording(file.removed_code, file.added_code)
        for revision in file.suspects:
            if not (known := features.get(revision.commit)):
                continue
            known.wrote_removed_line |= revision in file.wrote_removed
            known.wrote_nearby_line |= revision in file.wrote_nearby
            known.created_file |= not self._lineage.sources(revision)
            if revision not in patches:
                continue
            suspect = self._wording(patches[revision])
            known.shared_words = max(known.shared_words, share(fix.words, suspect.words))
            changed = share(fix.changed_words, suspect.changed_words)
            known.shared_changed_words = max(known.shared_changed_words, changed)
            known.restored_lines = max(known.restored_lines, share(fix.gained_lines, suspect.lost_lines))
            if revision in file.wrote_removed:
                undone = share(fix.parted_tokens, suspect.brought_together(fix.parted_tokens))
                known.undone_tokens = max(known.undone_tokens, undone)

    def _patches(self, revisions: set[Revision]) -> dict[Revision, Patch]:
        sources = {revision: self._lineage.sources(revision) for revision in revisions}
        pairs = {revision: (files[0].blob, revision.blob) for revision, files in sources.items() if files}
        patches = self._lineage.blobs.patches(pairs.values())
        return {revision: patches[pair] for revision, pair in pairs.items() if pair in patches}

    def _changes_code(self, revision: Revision) -> bool:
        patch = self._patches({revision}).get(revision)
        if not patch:
            return True
        source = self._lineage.sources(revision)[0]
        return bool(code_hunks(patch, self._code.of(source), self._code.of(revision)))

    def _count_files(self, commits: set[str]) -> None:
        graph = self._lineage.graph
        new = [id for id in commits if id not in self._file_counts]
        listings = self._lineage.trees.records([graph[id].with_first_parent for id in new])
        self._file_counts |= dict(zip(new, map(len, listings), strict=True))


def _wording(patch: Patch) -> Wording:
    return Wording(patch.removed_text(), patch.added_text())
