"""Names that stand for one thing, such as the paths of a file that moved."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import pairwise


class Aliases:
    """Names joined into sets. Each set is known by its first name in alphabetical order."""

    def __init__(self, pairs: Iterable[tuple[str, str]] = ()) -> None:
        self._parent: dict[str, str] = {}
        for first, second in pairs:
            self.join(first, second)

    def join(self, first: str, second: str) -> None:
        low, high = sorted((self.of(first), self.of(second)))
        if low != high:
            self._parent[high] = low

    def of(self, name: str) -> str:
        root = name
        while root in self._parent:
            root = self._parent[root]
        while name != root:
            self._parent[name], name = root, self._parent[name]
        return root


def unit_name(module: str, function: str) -> str:
    """A function is named as if it were a file in its module, so that its moves are paired like a file's."""
    return f"{module}/{function}" if function else module


def same_code_moves(
    rows: Iterable[tuple[int, str, str | None]], present: Sequence[Container[str]]
) -> Iterator[tuple[str, str]]:
    """`rows` are (release, name, hash of its code), and `present[release]` holds all the release's names."""
    places_by_code = defaultdict(list)
    for release, name, code in rows:
        if code:
            places_by_code[code].append((name, release))
    for places in places_by_code.values():
        if min(places)[0] == max(places)[0]:
            continue
        by_release = defaultdict(list)
        for name, release in places:
            by_release[release].append(name)
        for (earlier, old_names), (later, new_names) in pairwise(sorted(by_release.items())):
            if old_names != new_names:
                gone = {name for name in old_names if name not in present[later]}
                arrived = {name for name in new_names if name not in present[earlier]}
                yield from _pair_by_ending(gone, arrived)


def _pair_by_ending(gone: set[str], arrived: set[str]) -> Iterator[tuple[str, str]]:
    """Among identical files, pair those whose paths end alike, and never guess between two."""
    longest = max((name.count("/") + 1 for name in gone), default=0)
    for length in range(longest, -1, -1):
        sides: dict[tuple[str, ...], tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for side, names in enumerate((gone, arrived)):
            for name in names:
                sides[tuple(name.split("/")[::-1][:length])][side].append(name)
        for old, new in sides.values():
            if len(old) == len(new) == 1:
                gone.remove(old[0])
                arrived.remove(new[0])
                yield old[0], new[0]
