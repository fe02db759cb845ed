"""Which commits wrote the code that fixes changed. All of it comes from the one SZZ engine."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from labelkit.fixes import Fix, FixedFile
from labelkit.history.blame import LineRequest
from labelkit.history.log import History
from labelkit.source.analysis import Analyser
from labelkit.szz.cases import Introducers
from labelkit.szz.engine import IGNORE_REVS, Szz
from labelkit.szz.named import named_causes

_Request = tuple[str, str, tuple[int, ...]]
_Ranking = list[tuple[str, float]]


class Origins:
    def __init__(self, history: History, analyser: Analyser) -> None:
        self._history, self._analyser = history, analyser
        self.untraced: dict[FixedFile, str] = {}
        """The files whose lines could not all be traced, with the reason."""

    @cached_property
    def _szz(self) -> Szz:
        return Szz(self._history.repository, self._history, self._analyser)

    def free_memory(self) -> None:
        """Forget what the engine has read. A later question starts it anew."""
        vars(self).pop("_szz", None)
        self._history.repository.blobs.free_memory()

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

    def writers(self, requests: Sequence[LineRequest]) -> list[set[str]]:
        """For each request, the commits that wrote its lines, as far as they can be traced."""
        traced = self._szz.trace_lines(requests) if requests else []
        return [{origin.commit for origin in origins.values()} for origins in traced]

    def candidates(self, files: Iterable[FixedFile]) -> dict[Fix, _Ranking]:
        """For each fix of these files, the commits that may have brought its bug in, the likeliest first."""
        return {fix: ranking for fix, (ranking, _) in self._ranked(files).items()}

    def causes(self, files: Iterable[FixedFile]) -> dict[Fix, _Ranking]:
        """Those of the candidates that `szz` names."""
        return {
            fix: [one for one in ranking if one[0] in named]
            for fix, (ranking, named) in self._ranked(files).items()
        }

    def _ranked(self, files: Iterable[FixedFile]) -> dict[Fix, tuple[_Ranking, list[str]]]:
        by_fix = _by_fix(files)
        fix_of = {
            (fix.commit.id, fix[3:], self._szz.first_affected(fix), *(file.path for file in own)): fix
            for fix, own in by_fix.items()
        }

        def rank(keys: list[tuple]) -> Iterator[tuple[tuple, tuple[_Ranking, list[str], bool]]]:
            found = self._szz.find_introducers([fix_of[key] for key in keys], "ranked", by_fix)
            for key, answer in zip(keys, found, strict=True):
                self._note_gaps(by_fix[fix_of[key]], answer)
                yield key, (answer.candidates, answer.commits, not (answer.skipped or answer.error))

        cache = self._history.repository.cache
        ranked = cache.fill(self._kind("ranked"), fix_of, rank, lambda value: value[-1])
        return {fix_of[key]: (ranking, named) for key, (ranking, named, _) in ranked}

    def named_causes(self, fixes: Sequence[Fix]) -> Mapping[Fix, Sequence[str]]:
        return named_causes(self._history.repository, fixes, self._history.graph)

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
