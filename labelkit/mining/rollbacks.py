"""Whether a revision that descends from a fix has the bug again.

That the fix's lines are gone shows nothing: they are also tidied away, and workarounds are retired.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache, cached_property
from operator import itemgetter
from weakref import WeakKeyDictionary

from cachetools import cached

from labelkit.fixes import FixedFile
from labelkit.fixes.messages import reverted_commits, reverted_text, subject_of
from labelkit.history import Commit
from labelkit.history.blobs import BlobPair
from labelkit.history.log import History, Touch
from labelkit.history.patches import Patch
from labelkit.history.releases import ReleaseCommit
from labelkit.runtime.lengths import DAY
from labelkit.source import path_kind

_LEAST_SHARE_UNDONE = 0.9
_MOST_SECONDS_UNDECLARED = 365 * DAY
_RETIRES = re.compile(
    r"work-?around|no longer|obsolete|unnecessary|not needed|\bdrop|deprecat|dead code", re.I
)
_COMMENT = (b"//", b"/*", b"*", b"# ")

_Changed = tuple[Counter[bytes], Counter[bytes]]
"""The lines of code that were removed, and those that were added."""
_NOTHING: _Changed = Counter(), Counter()


class Rollbacks:
    def __init__(self, history: History, module_of: Callable[[str], str]) -> None:
        self._history, self._module_of = history, module_of
        self._is_whole = True
        """Whether every blob that the answer at hand needed could be read."""

    def among(
        self, doubtful: Mapping[FixedFile, Collection[ReleaseCommit]]
    ) -> dict[FixedFile, set[ReleaseCommit]]:
        """Of each fix's descendants whose code looks faulty, those in which it was rolled back or lost."""
        history = self._history
        paths = cache(lambda module: sorted({change.path for _, change in self._touches[module]}))
        key_of = {
            file: (
                file.fix.commit.id,
                *file.change[:4],
                *sorted(history.copies_of(file.fix.commit.id)),
                *paths(self._module_of(file.path)),
                tuple(sorted({release.commit for release in releases})),
            )
            for file, releases in doubtful.items()
        }
        file_of = {key: file for file, key in key_of.items()}

        def search(keys: list[tuple]) -> Iterator[tuple[tuple, tuple[list[str], bool]]]:
            # The fixes of one file need the same patches.
            for key in sorted(keys, key=lambda key: self._module_of(file_of[key].path)):
                self._is_whole = True
                found = self._releases_without(file_of[key], doubtful[file_of[key]])
                yield key, ([release.commit for release in found], self._is_whole)

        answers = dict(history.repository.cache.fill("rollbacks", file_of, search, itemgetter(1)))
        return {
            file: {release for release in releases if release.commit in answers[key_of[file]][0]}
            for file, releases in doubtful.items()
        }

    @cached_property
    def _touches(self) -> dict[str, list[Touch]]:
        """All that was done to each module, in the order of history."""
        grouped = defaultdict(list)
        for touch in self._history.files.touches:
            grouped[self._module_of(touch.change.path)].append(touch)
        return grouped

    def _releases_without(
        self, file: FixedFile, releases: Collection[ReleaseCommit]
    ) -> Iterator[ReleaseCommit]:
        history, fix = self._history, file.fix.commit
        wanted = sum(map(history.bit, releases))
        generation, containment = history.graph.generation, history.containment
        later = [
            (commit, (change.old_blob, change.new_blob))
            for commit, change in self._touches[self._module_of(file.path)]
            if containment[commit.id] & wanted
            and change.old_blob
            and (generation[commit.id] > generation[fix.id] or commit.committed > fix.committed)
        ]
        own = file.before.blob, file.change.new_blob
        changed = self._changed([own, *(pair for _, pair in later)])
        mended = changed.get(own, _NOTHING)
        undoings = [
            (commit, undone, _size(changed[pair]))
            for commit, pair in later
            if pair in changed and (undone := _undone(mended, changed[pair]))
        ]
        for release in releases:
            behind = [undoing for undoing in undoings if history.contains(release, undoing[0].id)]
            # Later commits may touch a line of the fix by chance, so the one that undid most of it counts.
            most = max(reversed(behind), key=itemgetter(1), default=None)
            if self._is_rollback(*most, _size(mended), fix) if most else self._lost_in_a_merge(file, release):
                yield release

    def _is_rollback(self, commit: Commit, undone: int, changed: int, size: int, fix: Commit) -> bool:
        if not self._history.copies_of(fix.id).isdisjoint(reverted_commits(commit.message)):
            return True
        if reverted_text(commit.message) is not None:
            return 2 * undone >= size
        if undone < _LEAST_SHARE_UNDONE * max(size, changed) or _RETIRES.search(subject_of(commit.message)):
            return False
        # One that does not say so comes soon, and does little else.
        if commit.committed - fix.committed > _MOST_SECONDS_UNDECLARED:
            return False
        mended, later = self._all_changed(fix), self._all_changed(commit)
        return _undone(mended, later) >= _LEAST_SHARE_UNDONE * _size(later)

    def _lost_in_a_merge(self, file: FixedFile, release: ReleaseCommit) -> bool:
        """No commit undid the fix, so a merge did, if the revision lacks each of the lines that it added."""
        after = file.change.new_blob
        blob = self._history.repository.blobs_at([(release.commit, file.change.path)])[0]
        pairs = [(file.before.blob, after), (str(after), blob)]
        changed = self._changed(pairs) if blob and after != blob else {}
        if len(changed) < 2:
            return False
        (removed, added), (gone, back) = (changed[pair] for pair in pairs)
        return bool(removed or added) and added <= gone and removed <= back

    def _all_changed(self, commit: Commit) -> _Changed:
        changes = self._history.changes([commit.id])[commit.id]
        pairs = [(c.old_blob, c.new_blob) for c in changes if c.old_blob and path_kind(c.path) == "product"]
        sides = self._changed(pairs).values()
        return sum((old for old, _ in sides), Counter()), sum((new for _, new in sides), Counter())

    def _changed(self, pairs: Sequence[BlobPair]) -> dict[BlobPair, _Changed]:
        patches = self._history.repository.blobs.patches(pairs)
        self._is_whole &= len(patches) == len(set(pairs))
        return {pair: _changed_lines(patch) for pair, patch in patches.items()}


@cached(WeakKeyDictionary(), key=lambda patch: patch)
def _changed_lines(patch: Patch) -> _Changed:
    old, new = (
        Counter(
            code
            for line in side.values()
            if len(code := b" ".join(line.split())) > 2 and not code.startswith(_COMMENT)
        )
        for side in (patch.removed(), patch.added())
    )
    return old - new, new - old


def _undone(mended: _Changed, later: _Changed) -> int:
    """How many of a fix's lines a later change took away or put back."""
    return sum(
        min(own[line], other[line])
        for own, other in zip(mended, reversed(later), strict=True)
        for line in own.keys() & other.keys()
    )


def _size(changed: _Changed) -> int:
    return changed[0].total() + changed[1].total()
