"""Which commits wrote the code that fixes changed. All of it comes from the one SZZ engine."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from labelkit.fixes import Fix, FixedFile
from labelkit.history.log import History
from labelkit.source.analysis import Analyser
from labelkit.szz.cases import Introducers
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

    def dates_of_lines(self, lines: Mapping[FixedFile, Collection[int]]) -> dict[FixedFile, dict[int, int]]:
        """When each of these lines of a file before its fix was first written, if that can be told."""

        def trace(todo: list[_Request]) -> list[tuple[_Request, dict[int, str | None]]]:
            return [
                (asked, {line: origins[line].commit if line in origins else None for line in asked[2]})
                for asked, origins in zip(todo, self._szz.trace_lines(todo), strict=True)
            ]

        if not lines:
            return {}
        repository = self._history.repository
        requests = {file: (file.before.commit, file.path, tuple(sorted(own))) for file, own in lines.items()}
        found = dict(
            repository.cache.fill(
                self._kind("origins"), requests.values(), trace, lambda own: all(own.values())
            )
        )
        for file, request in requests.items():
            if not all(found[request].values()):
                unreadable = f"an earlier version of {file.path} cannot be read"
                self.untraced[file] = self._szz.failed_traces.get(request[:2], unreadable)
        graph = self._history.graph
        # A first commit may import code of any age.
        return {
            file: {
                line: graph[commit].authored
                for line, commit in found[request].items()
                if commit and graph[commit].parents
            }
            for file, request in requests.items()
        }

    def likeliest(self, files: Iterable[FixedFile]) -> dict[Fix, list[str]]:
        """For each fix of these files, the commits that may have brought its bug in, the likeliest first."""
        by_fix = _by_fix(files)
        keys = {(fix.commit.id, fix[3:], *(file.path for file in own)): fix for fix, own in by_fix.items()}

        def rank(todo: list[tuple]) -> Iterator[tuple[tuple, tuple[list[str], bool]]]:
            found = self._szz.find_introducers([keys[key] for key in todo], "ranked", by_fix)
            for key, answer in zip(todo, found, strict=True):
                self._note_gaps(by_fix[keys[key]], answer)
                yield key, (answer.commits, not (answer.skipped or answer.error))

        ranked = self._history.repository.cache.fill(self._kind("ranked"), keys, rank, lambda value: value[1])
        by_key = {key: commits for key, (commits, _) in ranked}
        return {
            fix: by_key[fix.commit.id, fix[3:], *(file.path for file in own)] for fix, own in by_fix.items()
        }

    def named_causes(self, fixes: Sequence[Fix]) -> Mapping[Fix, Sequence[str]]:
        return {}

    def introducers(self, files: Sequence[FixedFile], variant: str) -> dict[FixedFile, tuple[str, ...]]:
        """What an SZZ variant names for each of these files of a fix."""
        if not files:
            return {}
        by_fix = _by_fix(files)
        found = dict(zip(by_fix, self._szz.find_introducers(list(by_fix), variant, by_fix), strict=True))
        for fix, own in by_fix.items():
            self._note_gaps(own, found[fix])
        return {file: tuple(sorted(found[file.fix].by_file.get(file.path, ()))) for file in files}

    def _note_gaps(self, files: Iterable[FixedFile], answer: Introducers) -> None:
        self.untraced |= {
            file: why for file in files if (why := answer.skipped.get(file.path) or answer.error)
        }

    def _kind(self, name: str) -> str:
        """Under what the cache keeps an answer."""
        ignored = self._history.repository.blobs_at([(self._history.tip, IGNORE_REVS)])
        return f"{name} {self._analyser.with_tests} {ignored}"


def _by_fix(files: Iterable[FixedFile]) -> dict[Fix, list[FixedFile]]:
    by_fix: dict[Fix, list[FixedFile]] = {}
    for file in dict.fromkeys(files):
        by_fix.setdefault(file.fix, []).append(file)
    return by_fix
