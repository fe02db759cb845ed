"""The changes of many commits: listed by git in the background, remembered, and parsed when asked for."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from labelkit.history.aliases import Aliases
from labelkit.history.changes import (
    FileChange,
    listing_options,
    parse_listing,
    renamed_files,
    with_rewritten_moves,
)
from labelkit.history.commits import Commit
from labelkit.history.git import decode
from labelkit.history.repository import Repository
from labelkit.runtime.cache import Cache
from labelkit.runtime.parallel import worker_count
from labelkit.runtime.progress import task

_COMMITS_PER_PROCESS = 1500


class ChangeLog:
    def __init__(
        self, repository: Repository, suffixes: Sequence[str], cache: Cache, jobs: int | None
    ) -> None:
        self._repository, self._suffixes, self._cache = repository, tuple(suffixes), cache
        # git does the work, so threads are enough. The caller's own core joins in when it has to wait.
        self._threads = ThreadPoolExecutor(max(1, worker_count(jobs) - 1))
        self._joins_in = worker_count(jobs) > 1
        self._requested: set[str] = set()
        self._under_way: list[tuple[Future[dict[str, str]], list[Commit], bool]] = []
        self._listings: dict[str, str] = {}

    def request(self, commits: Iterable[Commit], line_counts: bool) -> None:
        """Start on these commits, which come oldest first."""
        # Newest first is how packs are laid out.
        new = [commit for commit in commits if commit.id not in self._requested][::-1]
        self._requested.update(commit.id for commit in new)
        for start in range(0, len(new), _COMMITS_PER_PROCESS):
            part = new[start : start + _COMMITS_PER_PROCESS]
            self._under_way.append((self._threads.submit(self._list, part, line_counts), part, line_counts))

    def in_background(self, prepare: Callable[[], None]) -> Future[None]:
        """Run what makes the first requests, without waiting for it."""
        return self._threads.submit(prepare)

    def stop(self) -> None:
        """Give up the requests that have not begun."""
        for future, part, _ in self._under_way:
            if future.cancel():
                self._requested.difference_update(commit.id for commit in part)
        self._under_way = [request for request in self._under_way if not request[0].cancelled()]

    def changes(self, commit: str, file_names: Container[str] | None = None) -> list[FileChange]:
        """What a requested commit changed; with `file_names`, only in files so called."""
        if self._under_way:
            self._wait()
        listing = self._listings[commit]
        return with_rewritten_moves(parse_listing(listing, file_names)) if listing else []

    def all_names_of(self, file_names: set[str]) -> set[str]:
        """These file names, and all that such files were renamed from or to."""
        self._wait()
        renamings = {pair for listing in self._listings.values() for pair in renamed_files(listing)}
        aliases = Aliases(renamings)
        wanted = set(map(aliases.of, file_names))
        return file_names | {name for pair in renamings for name in pair if aliases.of(name) in wanted}

    def _wait(self) -> None:
        try:
            with task("Reading history", sum(len(part) for _, part, _ in self._under_way)) as advance:
                while self._under_way:
                    future, part, line_counts = self._under_way.pop()
                    is_taken_over = self._joins_in and future.cancel()
                    self._listings |= self._list(part, line_counts) if is_taken_over else future.result()
                    advance(len(part))
        finally:
            self.stop()

    def _list(self, commits: list[Commit], line_counts: bool) -> dict[str, str]:
        pairs = {commit.id: commit.with_first_parent for commit in commits}
        options = listing_options(self._suffixes, True, line_counts)

        def ask_git(todo: list[str]) -> Iterator[tuple[str, str]]:
            diffs = self._repository.all_diffs([pairs[id] for id in todo], *options)
            return zip(todo, map(decode, diffs), strict=True)

        def is_whole(listing: str) -> bool:
            missing = self._repository.missing_blobs
            return not missing or missing.isdisjoint(listing.split(" "))

        if not line_counts:
            return dict(ask_git(list(pairs)))  # Trees alone are compared about as fast as the cache is read.
        return dict(self._cache.fill(" ".join(options), pairs, ask_git, keep=is_whole))
