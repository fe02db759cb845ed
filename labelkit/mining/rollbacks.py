"""Whether a revision that descends from a fix has the bug again.

That the fix's lines are gone shows nothing: they are also tidied away, and workarounds are retired.
"""

import re
from collections import Counter
from collections.abc import Sequence
from weakref import WeakKeyDictionary

from cachetools import cached

from labelkit.fixes import FixedFile
from labelkit.fixes.messages import reverted_commits, reverted_text, subject_of
from labelkit.history import Commit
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

_Lines = Counter[bytes]


def releases_without(
    file: FixedFile, releases: Sequence[ReleaseCommit], touches: Sequence[Touch], history: History
) -> set[ReleaseCommit]:
    """Those of these descendants of a fix, whose code looks faulty, in which it was rolled back or lost.

    `touches` is all that was done to the file, in the order of history.
    """
    fix = file.fix.commit
    wanted = sum(map(history.bit, releases))
    generation = history.graph.generation
    later = [
        (commit, change)
        for commit, change in touches
        if history.containment[commit.id] & wanted
        and change.old_blob
        and (generation[commit.id] > generation[fix.id] or commit.committed > fix.committed)
    ]
    own = file.before.blob, file.change.new_blob
    patches = history.repository.blobs.patches([own, *((str(c.old_blob), c.new_blob) for _, c in later)])
    removed, added = _changed_lines(patches[own]) if own in patches else (Counter(), Counter())
    undoings = []
    for commit, change in later:
        if patch := patches.get((str(change.old_blob), change.new_blob)):
            gone, back = _changed_lines(patch)
            undone = (gone & added).total() + (back & removed).total()
            if undone:
                undoings.append((commit, undone, gone.total() + back.total()))
    size = removed.total() + added.total()
    rolled_back = set()
    for release in releases:
        behind = [undoing for undoing in undoings if history.contains(release, undoing[0].id)]
        # Later commits may touch a line of the fix by chance, so the one that undid most of it counts.
        most = max(reversed(behind), key=lambda undoing: undoing[1], default=None)
        if _is_rollback(*most, size, fix, history) if most else _lost_in_a_merge(file, release, history):
            rolled_back.add(release)
    return rolled_back


@cached(WeakKeyDictionary(), key=lambda patch: patch)
def _changed_lines(patch: Patch) -> tuple[_Lines, _Lines]:
    old, new = (
        Counter(
            code
            for line in side.values()
            if len(code := b" ".join(line.split())) > 2 and not code.startswith(_COMMENT)
        )
        for side in (patch.removed(), patch.added())
    )
    return old - new, new - old


def _is_rollback(commit: Commit, undone: int, changed: int, size: int, fix: Commit, history: History) -> bool:
    if not history.copies_of(fix.id).isdisjoint(reverted_commits(commit.message)):
        return True
    if reverted_text(commit.message) is not None:
        return 2 * undone >= size
    if undone < _LEAST_SHARE_UNDONE * max(size, changed) or _RETIRES.search(subject_of(commit.message)):
        return False
    # One that does not say so comes soon, and does little else.
    if commit.committed - fix.committed > _MOST_SECONDS_UNDECLARED:
        return False
    (removed, added), (gone, back) = (_all_changed_lines(one, history) for one in (fix, commit))
    return (gone & added).total() + (back & removed).total() >= _LEAST_SHARE_UNDONE * (gone + back).total()


def _all_changed_lines(commit: Commit, history: History) -> tuple[_Lines, _Lines]:
    changes = history.changes([commit.id])[commit.id]
    pairs = [(c.old_blob, c.new_blob) for c in changes if c.old_blob and path_kind(c.path) == "product"]
    sides = [_changed_lines(patch) for patch in history.repository.blobs.patches(pairs).values()]
    return sum((old for old, _ in sides), Counter()), sum((new for _, new in sides), Counter())


def _lost_in_a_merge(file: FixedFile, release: ReleaseCommit, history: History) -> bool:
    """No commit undid the fix, so a merge did, if the revision lacks each of the lines that it added."""
    repository, after = history.repository, file.change.new_blob
    blob = repository.blobs_at([(release.commit, file.change.path)])[0]
    pairs = [(file.before.blob, after), (str(after), blob)]
    patches = repository.blobs.patches(pairs) if blob and after != blob else {}
    if len(patches) < 2:
        return False
    (removed, added), (gone, back) = (_changed_lines(patches[pair]) for pair in pairs)
    return bool(removed or added) and added <= gone and removed <= back
