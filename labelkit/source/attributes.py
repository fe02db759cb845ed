"""Linguist's attributes in a revision's `.gitattributes` files, read as git reads them."""

import codecs
import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cache

from labelkit.source.kinds import Kind

_KINDS: dict[str, Kind] = {
    "linguist-vendored": "vendored",
    "linguist-generated": "generated",
    "linguist-documentation": "documentation",
}
_LINE = re.compile(r'[ \t]*(?:"((?:[^"\\]|\\.)*)"|([^#\s]\S*))(.*)')
_CLASSES = {"[:space:]": " \t", "[:digit:]": "0-9", "[:upper:]": "A-Z", "[:lower:]": "a-z"}
_CLASSES |= {"[:alpha:]": "A-Za-z", "[:alnum:]": "A-Za-z0-9", "[^": "[!"}
_NOT_IN_FNMATCH = re.compile("|".join([r"\\(.)", *map(re.escape, _CLASSES)]))

_States = list[tuple[str, bool | None]]
"""Attributes as a line lists them: set, unset, or put back to unspecified."""


class Attributes:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        """`files` holds the content of each `.gitattributes`, by its path."""
        self._macros: dict[str, _States] = {}
        self._rules: dict[str, list[tuple[str, _States]]] = {}
        for path, content in files.items():
            folder = path.rpartition("/")[0]
            for pattern, states in _lines(content):
                if pattern.startswith("[attr]"):
                    if not folder:
                        self._macros[pattern.removeprefix("[attr]")] = states
                elif not pattern.startswith("!"):
                    self._rules.setdefault(folder, []).append((pattern, states))
        telling = {*_KINDS, *self._macros}
        self._rules = {
            folder: kept
            for folder, rules in self._rules.items()
            if (kept := [rule for rule in rules if any(name in telling for name, _ in rule[1])])
        }

    def of(self, path: str) -> dict[Kind, bool]:
        """The kinds that the file is declared to be, or not to be. Deeper files and later lines win."""
        if not self._rules:
            return {}
        parts = path.split("/")
        found: dict[str, bool | None] = {}
        for depth in reversed(range(len(parts))):
            for pattern, states in reversed(self._rules.get("/".join(parts[:depth]), ())):
                if _matches(pattern, parts[depth:]):
                    self._fill(found, states)
        return {kind: state for name, kind in _KINDS.items() if (state := found.get(name)) is not None}

    def _fill(self, found: dict[str, bool | None], states: _States) -> None:
        for name, state in reversed(states):
            if name not in found:
                found[name] = state
                if state:
                    self._fill(found, self._macros.get(name, []))


def _lines(content: bytes) -> Iterator[tuple[str, _States]]:
    for line in content.decode("utf-8-sig", "replace").split("\n"):
        if match := _LINE.match(line):
            yield match[2] or _unquoted(match[1]), [_state(word) for word in match[3].split()]


def _unquoted(text: str) -> str:
    try:
        return codecs.escape_decode(text.encode())[0].decode("utf-8", "replace")
    except ValueError:
        return text


def _state(word: str) -> tuple[str, bool | None]:
    name, _, value = word.partition("=")
    if name.startswith(("-", "!")):
        return name[1:], False if name[0] == "-" else None
    return name, value != "false"


def _matches(pattern: str, parts: list[str]) -> bool:
    """Unlike in `.gitignore`, a pattern that matches a folder does not match the files in it."""
    segments = _segments(pattern)
    if "/" not in pattern:
        return fnmatchcase(parts[-1], segments[0])
    reached = {0}
    for index, segment in enumerate(segments, 1):
        if segment == "**":
            reached = set(range(min(reached) + (index == len(segments)), len(parts) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(parts) and fnmatchcase(parts[at], segment)}
        if not reached:
            return False
    return len(parts) in reached


@cache
def _segments(pattern: str) -> list[str]:
    def for_fnmatch(match: re.Match[str]) -> str:
        escaped = match[1]
        return _CLASSES[match[0]] if not escaped else f"[{escaped}]" if escaped in "*?[" else escaped

    return _NOT_IN_FNMATCH.sub(for_fnmatch, pattern.removeprefix("/")).split("/")
