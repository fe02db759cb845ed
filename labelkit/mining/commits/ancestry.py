"""What a commit could know: its ancestors, and who wrote them by its own `.mailmap`."""

from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from heapq import heapify, heappop, heappush

from labelkit.history import Commit, CommitGraph, Repository
from labelkit.history.git import decode
from labelkit.history.log import History, Touch
from labelkit.runtime.lengths import DAY

_YEAR = 365.25 * DAY
_OLD, _NEW = 1, 2


class Authors:
    """`Commit.author` follows today's `.mailmap`, which earlier commits did not have."""

    def __init__(self, repository: Repository, commits: Sequence[str]) -> None:
        self._git = repository.git
        options = "--no-walk", "--encoding=UTF-8", "--format=%an <%ae>", "--stdin"
        lines = decode(self._git.run("rev-list", *options, lines=commits)).split("\n")
        self.signatures = {head.split()[1]: line for head, line in zip(lines[::2], lines[1::2], strict=False)}
        """Each commit's name and address, as it gives them."""
        mailmaps = repository.blobs_at([(commit, ".mailmap") for commit in commits])
        self._mailmaps = dict(zip(commits, mailmaps, strict=True))
        self._people = lru_cache(maxsize=32)(self._read_people)

    def people(self, commit: str) -> dict[str, frozenset[str]]:
        """For each signature, all those of the same person, as far as this commit's tree tells."""
        return self._people(self._mailmaps[commit])

    def _read_people(self, mailmap: str | None) -> dict[str, frozenset[str]]:
        signatures = mapped = sorted(set(self.signatures.values()))
        if mailmap:
            command = "-c", f"mailmap.blob={mailmap}", "check-mailmap", "--stdin"
            mapped = decode(self._git.run(*command, lines=signatures)).split("\n")[:-1]
        by_address = defaultdict(set)
        for signature, person in zip(signatures, mapped, strict=True):
            by_address[(person.rpartition("<")[2][:-1] or person).lower()].add(signature)
        return {signature: own for own in map(frozenset, by_address.values()) for signature in own}


class Ancestry:
    """The ancestors of one commit at a time. A move costs only the commits that come and go."""

    def __init__(self, history: History, authors: Authors) -> None:
        self._graph, self._files, self._signatures = history.graph, history.files, authors.signatures
        self._tips: tuple[str, ...] = ()
        self._holds = dict.fromkeys(self._graph, 0)
        self._times: dict[str, list[int]] = defaultdict(list)
        self._subsystems: dict[str, Counter[frozenset[str]]] = defaultdict(Counter)

    def move_to(self, commit: Commit) -> None:
        if commit.parents == self._tips:
            return
        for id, comes in _difference(self._graph, self._tips, commit.parents):
            self._holds[id] = comes
            if len(self._graph[id].parents) < 2:
                signature, time = self._signatures[id], self._graph[id].committed
                times = self._times[signature]
                insort(times, time) if comes else times.pop(bisect_left(times, time))
                touched = subsystems(change.path for change in self._files.changes.get(id, ()))
                self._subsystems[signature][touched] += 1 if comes else -1
        self._tips = commit.parents

    def touches(self, path: str) -> list[Touch]:
        """What was done to a file, under any of its names."""
        return self._files.behind(path, self._holds, 1)

    def experience(
        self, signatures: Iterable[str], now: int, within: frozenset[str]
    ) -> tuple[int, float, int]:
        """An author's commits: all, each divided by one more than its years, and those in some subsystems."""
        count, recent, near = 0, 0.0, 0
        for signature in sorted(signatures):
            times = self._times[signature]
            count += len(times)
            left = len(times)
            while left:
                years = int(max(0, now - times[left - 1]) // _YEAR)
                older = bisect_left(times, now - (years + 1) * _YEAR + 1, hi=left - 1)
                recent += (left - older) / (years + 1)
                left = older
            near += sum(n for own, n in self._subsystems[signature].items() if not own.isdisjoint(within))
        return count, recent, near


def subsystems(paths: Iterable[str]) -> frozenset[str]:
    """The top folders, where the repository's own counts as one."""
    return frozenset(path.partition("/")[0] if "/" in path else "" for path in paths)


def _difference(graph: CommitGraph, old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[str, bool]]:
    """The commits that are behind only the old tips or only the new, and whether it is the new."""
    sides = dict.fromkeys(old, _OLD)
    sides |= {tip: sides.get(tip, 0) | _NEW for tip in new}
    # Deepest first, so that a commit's side is settled before it is met.
    queue = [(-graph.generation[id], id) for id in sides]
    heapify(queue)
    while any(sides[id] != _OLD | _NEW for _, id in queue):
        _, id = heappop(queue)
        if sides[id] != _OLD | _NEW:
            yield id, sides[id] == _NEW
        for parent in graph[id].parents:
            if parent not in sides:
                heappush(queue, (-graph.generation[parent], parent))
            sides[parent] = sides.get(parent, 0) | sides[id]
