"""Resolve a data set's paths, which may start from another root, by their endings."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import TypeVar

T = TypeVar("T")

_TIMES_AS_USUAL = 5
_ESCAPED_BYTE = re.compile(r"\\u(dc[89a-f][\da-f])")
"""How `mine` writes a byte of a path that is not UTF-8."""


def resolve_paths(names: Collection[str], files: Collection[str]) -> dict[str, list[str]]:
    """For each name, the files that it may mean: one, none, or several that cannot be told apart."""
    parts = {name: _parts(name) for name in names if name not in files}
    resolved = {name: [name] for name in names if name in files}
    resolved |= {name: [path] for name in parts if (path := "/".join(parts[name])) in files}
    if parts.keys() <= resolved.keys():
        return resolved
    taken = {paths[0] for paths in resolved.values()}
    by_file_name = defaultdict(list)
    for path in files:
        if path not in taken:
            by_file_name[path.rpartition("/")[2]].append(path)
    endings = {
        name: _longest_endings(own, by_file_name[own[-1]] if own else [])
        for name, own in parts.items()
        if name not in resolved
    }
    roots = Counter(
        _roots(parts[name], paths[0], length) for name, (length, paths) in endings.items() if len(paths) == 1
    )
    longest_claim: dict[str, int] = defaultdict(int)
    for length, paths in endings.values():
        for path in paths:
            longest_claim[path] = max(longest_claim[path], length)

    def is_credible(name: str, path: str, length: int) -> bool:
        own_root, file_root = _roots(parts[name], path, length)
        # Where both have folders of their own, other rows must show that one root stands for the other.
        shown = not (own_root and file_root) or roots[own_root, file_root] > 1
        return shown and length == longest_claim[path]

    for name, (length, paths) in endings.items():
        credible = [path for path in paths if is_credible(name, path, length)]
        uses = [roots[_roots(parts[name], path, length)] for path in credible]
        resolved[name] = under_the_usual_root(credible, uses)
    return resolved


def under_the_usual_root(copies: list[T], uses: Sequence[int]) -> list[T]:
    """Leave out the copies whose source roots the other rows use far less than the best one's."""
    most = max(uses, default=0)
    return [copy for copy, count in zip(copies, uses, strict=True) if count * _TIMES_AS_USUAL >= most]


def _parts(name: str) -> list[str]:
    name = _ESCAPED_BYTE.sub(lambda escape: chr(int(escape[1], 16)), name)
    return [part for part in name.strip().replace("\\", "/").split("/") if part not in ("", ".")]


def _longest_endings(parts: list[str], paths: list[str]) -> tuple[int, list[str]]:
    """How many of the last parts the best paths share with the name, and those paths."""
    length = 1
    while paths and length < len(parts):
        ending = "/" + "/".join(parts[-length - 1 :])
        longer = [path for path in paths if f"/{path}".endswith(ending)]
        if not longer:
            break
        paths, length = longer, length + 1
    return length, paths


def _roots(parts: list[str], path: str, length: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
    return tuple(parts[:-length]), tuple(path.split("/")[:-length])
