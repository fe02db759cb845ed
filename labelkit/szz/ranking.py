"""`ranked`: describe each candidate of a fix, and choose the likeliest.

Candidates wrote the removed lines or those around the fix, or recently edited its files.
The fix's message is never looked at.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import log1p

from labelkit.history.lineage import Lineage
from labelkit.history.patches import Patch
from labelkit.history.revisions import Revision
from labelkit.szz.code import CodeLines
from labelkit.szz.edits import code_edits
from labelkit.szz.fixes import Case, FixedFile
from labelkit.szz.model import Features, Weights, probabilities
from labelkit.szz.shortcuts import plainly_changes_code
from labelkit.szz.wording import Wording, share

NEARBY_LINES = 25
_RECENT_EDITS = 10
_CASES_AT_ONCE = 50
_KEPT_WORDINGS = 1000
# Telling a cosmetic edit takes reading both versions, which is not worth it for an outsider.
_CONTENDER_PROBABILITY = 0.05
_SECONDS_A_DAY = 86400


class Ranker:
    def __init__(self, lineage: Lineage, code: CodeLines) -> None:
        self._lineage = lineage
        self._code = code
        self._wording = lru_cache(_KEPT_WORDINGS)(_wording)
        self._file_counts: Counter[str] = Counter()

    def add_recent_edits(self, files: Sequence[FixedFile]) -> None:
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
        ancestry = self._lineage.ancestry
        seconds = ancestry[case.fix.commit].committed - ancestry[commit].committed
        return Features(
            log_days_before_fix=log1p(max(0, seconds) / _SECONDS_A_DAY),
            log_newer_candidates=log1p(newer_candidates),
            log_files_changed=log1p(self._file_counts[commit]),
        )

    def _add_evidence(
        self, file: FixedFile, features: dict[str, Features], patches: dict[Revision, Patch]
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
        if not patch or plainly_changes_code(patch):
            return True
        source = self._lineage.sources(revision)[0]
        return bool(code_edits(patch, self._code.of(source), self._code.of(revision)))

    def _count_files(self, commits: set[str]) -> None:
        ancestry = self._lineage.ancestry
        requests = [
            " ".join([id, *ancestry[id].parents[:1]]) for id in commits if id not in self._file_counts
        ]
        self._file_counts.update(commit for commit, _, _ in self._lineage.trees.records(requests))


def _wording(patch: Patch) -> Wording:
    return Wording(patch.removed_text(), patch.added_text())
