"""Which commits wrote the code that fixes changed. All of it comes from the one SZZ engine."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from labelkit.fixes import Fix, FixedFile
from labelkit.history.log import History
from labelkit.source.analysis import Analyser
from labelkit.szz.engine import IGNORE_REVS, Szz

_Request = tuple[str, str, tuple[int, ...]]


class Origins:
    def __init__(self, history: History, analyser: Analyser) -> None:
        self._history, self._analyser = history, analyser
        self.untraced: dict[FixedFile, str] = {}
        """The files whose lines could not all be traced, with the reason."""

    @cached_property
    def _szz(self) -> Szz:
        return Szz(self._history.repository, self._history, self._analyser)

    def of_lines(self, lines: Mapping[FixedFile, Sequence[int]]) -> dict[FixedFile, dict[int, str | None]]:
        """The commit that first wrote each of these lines of a file before its fix, if it can be told."""

        def trace(todo: list[_Request]) -> list[tuple[_Request, dict[int, str | None]]]:
            return [
                (asked, {line: origins[line].commit if line in origins else None for line in asked[2]})
                for asked, origins in zip(todo, self._szz.trace_lines(todo), strict=True)
            ]

        if not lines:
            return {}
        repository = self._history.repository
        requests = {file: (file.before.commit, file.path, tuple(sorted(own))) for file, own in lines.items()}
        ignored = repository.blobs_at([(self._history.tip, IGNORE_REVS)])
        kind = f"origins {self._analyser.with_tests} {ignored}"
        found = dict(repository.cache.fill(kind, requests.values(), trace, lambda own: all(own.values())))
        for file, request in requests.items():
            if not all(found[request].values()):
                unreadable = f"an earlier version of {file.path} cannot be read"
                self.untraced[file] = self._szz.failed_traces.get(request[:2], unreadable)
        return {file: found[request] for file, request in requests.items()}

    def introducers(self, files: Sequence[FixedFile], variant: str) -> dict[FixedFile, tuple[str, ...]]:
        """What an SZZ variant names for each of these files of a fix."""
        if not files:
            return {}
        by_fix: dict[Fix, list[FixedFile]] = {}
        for file in dict.fromkeys(files):
            by_fix.setdefault(file.fix, []).append(file)
        found = dict(zip(by_fix, self._szz.find_introducers(list(by_fix), variant, by_fix), strict=True))
        for file in files:
            if reason := found[file.fix].skipped.get(file.path) or found[file.fix].error:
                self.untraced[file] = reason
        return {file: tuple(sorted(found[file.fix].by_file.get(file.path, ()))) for file in files}
