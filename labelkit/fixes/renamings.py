"""The one rule for renamed identifiers, which faults and SZZ share."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from labelkit.source import Language, identifiers, without_names

_DECLARED_NAME = re.compile(
    rb"\b(?!(?:return|new|throw|else|case|in|is|not|and|or|if|elif|while|await|yield|raise|assert|delete)\b)"
    rb"\w++(?: |\[\]|(?<=[a-z])[*&]+(?=\w+[=;,()])|>++(?=\w+[=;,()]))(?=\$?(\w+))"
    rb"|^\$?(\w+)(?::?=(?!=)|:)"
)
_DEFINITION = re.compile(rb"\b(?:def|func|function|fn|fun)\b[^(]*+\((.*)")


class Renamings:
    """The names that a commit replaced both where they are declared and where they are used.

    A name that is replaced in one place only is a change of meaning.
    """

    def __init__(
        self, edits: Iterable[tuple[Sequence[bytes], Sequence[bytes]]], language: Language | None
    ) -> None:
        """Each edit is some removed code, and the code that was added in its place."""
        self._language = language
        places: Counter[tuple[bytes, bytes]] = Counter()
        declared = set()
        for old, new in (pair for edit in edits for pair in self._of_one_shape(*edit)):
            for names in self._replaced(old, new):
                places[names] += 1
                if names[0] in _declared_names(old):
                    declared.add(names)
        self.pairs = {names for names in declared if places[names] > 1}

    def explain(self, old: bytes, new: bytes) -> bool:
        """Whether the code is the same, apart from these renamings."""
        if old == new or not self.pairs:
            return old == new
        same_shape = without_names(old, self._language) == without_names(new, self._language)
        return same_shape and self._replaced(old, new) <= self.pairs

    def _replaced(self, old: bytes, new: bytes) -> set[tuple[bytes, bytes]]:
        # The lists may differ in length where `_` is a keyword.
        names = zip(identifiers(old, self._language), identifiers(new, self._language), strict=False)
        return {pair for pair in names if pair[0] != pair[1]}

    def _of_one_shape(
        self, removed: Sequence[bytes], added: Sequence[bytes]
    ) -> Iterator[tuple[bytes, bytes]]:
        by_shape = defaultdict(list)
        for code in reversed(removed) if added else ():
            by_shape[without_names(code, self._language)].append(code)
        for code in added if removed else ():
            if olds := by_shape[without_names(code, self._language)]:
                yield olds.pop(), code


def _declared_names(code: bytes) -> set[bytes]:
    names = {name for groups in _DECLARED_NAME.findall(code) for name in groups}
    if parameters := _DEFINITION.search(code):
        names.update(identifiers(parameters[1]))
    return names
