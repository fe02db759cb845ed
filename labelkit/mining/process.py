"""Process metrics: what was done to a file within a release's own ancestry."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from labelkit.fixes import Fix
from labelkit.history.log import Touch
from labelkit.mining.study import Study

PROCESS_FEATURES = (
    "commits",
    "authors",
    "lines_added",
    "lines_deleted",
    "commits_since_previous",
    "authors_since_previous",
    "lines_added_since_previous",
    "lines_deleted_since_previous",
    "age_days",
    "main_author_share",
    "earlier_fixes",
)
_DAY = 86_400


def process_metrics(study: Study, index: int, path: str) -> tuple[tuple[float, ...], tuple[str, ...]]:
    """All the metrics but `earlier_fixes`, and the file's earlier names."""
    release, contained = study.releases[index], study.containment
    touches = study.history.behind(path, contained, 1 << index)
    previous_bit = study.previous_bits[index]
    recent = [touch for touch in touches if not contained[touch.commit.id] & previous_bit]
    born = min((commit.committed for commit, _ in touches), default=release.date)
    by_main_author = max(Counter(commit.author for commit, _ in touches).values(), default=0)
    age = max(0, release.date - born) // _DAY
    share = round(by_main_author / len(touches), 4) if touches else 0.0
    old_names = {change.path for _, change in touches} - {path}
    return (*_activity(touches), *_activity(recent), age, share), tuple(old_names)


class EarlierFixes:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._links: dict[str, list[Fix]] = defaultdict(list)
        for fixed in study.fixed_files:
            self._links[fixed.change.path].append(fixed.fix)

    def count(self, index: int, names: Iterable[str]) -> int:
        """The bugs fixed in a file of these names, as far as was known at a release."""
        contained, date = self._study.containment, self._study.releases[index].date
        return len(
            {
                link.bug
                for name in names
                for link in self._links.get(name, ())
                # That a commit was a bug's fix is known only once the bug is resolved.
                if contained[link.commit.id] >> index & 1 and (link.resolved or 0) <= date
            }
        )


def _activity(touches: list[Touch]) -> tuple[int, int, int, int]:
    added = deleted = 0
    authors = set()
    for commit, change in touches:
        authors.add(commit.author)
        added += change.added
        deleted += change.deleted
    return len(touches), len(authors), added, deleted
