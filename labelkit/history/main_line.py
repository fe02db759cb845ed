"""The main line's state on given days, which stands in for releases where there are no tags."""

from bisect import bisect_right
from datetime import UTC, date, datetime, time
from itertools import accumulate, count

from dateutil.relativedelta import relativedelta

from labelkit.history.commits import Commit, read_commits
from labelkit.history.repository import Repository
from labelkit.runtime.errors import InputError


class MainLine:
    """The first parents of HEAD."""

    def __init__(self, repository: Repository) -> None:
        repository.require_history()
        head = repository.resolve(["HEAD"])[0]
        if head is None:
            raise InputError(f"HEAD of {repository.name} names no commit. Check out its main branch.")
        newest_first = read_commits(repository.git, [head], "--first-parent")
        self._commits = newest_first[::-1]
        # A commit is no younger than those that follow it, whatever its clock said.
        self._times = list(accumulate((commit.committed for commit in newest_first), min))[::-1]
        now = datetime.now(UTC).timestamp()
        self.first_day, self.last_day = (
            datetime.fromtimestamp(min(self._times[end], now), UTC).date() for end in (0, -1)
        )

    def on(self, day: date) -> Commit | None:
        """The last commit by the end of that day, in UTC."""
        made = bisect_right(self._times, datetime.combine(day, time.max, UTC).timestamp())
        return self._commits[made - 1] if made else None

    def every(self, length: relativedelta) -> dict[date, Commit]:
        """The state after each whole interval in which it changed. Later commits move none of the days."""
        days: dict[Commit, date] = {}
        for step in count(1):
            day = self.first_day + length * step
            if day > self.last_day:
                break
            if commit := self.on(day):
                days.setdefault(commit, day)
        return {day: commit for commit, day in days.items()}
