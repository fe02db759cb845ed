"""Faults: what a fix mended in each file, without what it changed along the way.

Rules set aside the statements that mend nothing. Two fitted models weigh the files and hunks that are left.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from math import log, log1p
from typing import NamedTuple

from labelkit.fixes import roles
from labelkit.fixes.edits import Hunk, Statement, short_name
from labelkit.fixes.logistic import Features, Weights, probability, shipped_weights
from labelkit.fixes.roles import Roles

LEAST_FILE_CHANCE = 0.45
LEAST_HUNK_CHANCE = 0.35

# The roles that can be a fault, by rank. A rank counts only if the fix has none of those before it.
_RANKS = (
    {roles.MENDED},
    {roles.WHOLE_FUNCTION, roles.DECLARATION, roles.SIGNATURE, roles.CALLER},
    {roles.LOG},
)
_IN_WORDS = {
    roles.RENAMED: "renamed things",
    roles.MOVED: "moved code",
    roles.MODERNISED: "changed syntax",
    roles.LOG: "changed log lines",
    roles.SIGNATURE: "changed signatures",
    roles.CALLER: "followed a changed signature",
    roles.WHOLE_FUNCTION: "added or removed members",
    roles.DECLARATION: "added or removed members",
}
_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"|`[^`]*+`|\'(?:[^\'\\]|\\.)\'|\w++|[-+<>=!&|*/%:]++|\S')
_CONDITION = re.compile(rb"(?:if|elif|elsif|else|unless|while|for|switch|case|when|match|catch|except)\b")
_TEST_AFFIX = re.compile(r"^tests?_?|_?(?:tests?|spec)$")


class Site(NamedTuple):
    """One hunk of a fault. Positions are those of statements before the fix."""

    start: int
    stop: int
    mended: list[int]
    """The removed statements by which the fault is known; none if something was missing."""
    faulty: list[int]
    """These, and the other removed statements that are part of it."""
    added: list[bytes]
    chance: float
    decides: bool
    """Whether it is evidence of the fault, or is only shown with it."""
    is_incidental: bool = False
    """Whether it only changes names, texts or parentheses, in a fix that does more elsewhere."""


class Fault(NamedTuple):
    sites: list[Site]
    chance: float
    """That the file was at fault."""


class Candidate(NamedTuple):
    """A file that the rules leave, before the models have weighed it."""

    features: Features
    sites: list[tuple[Site, Features]]


def separate(
    hunks_of: Mapping[str, Sequence[Hunk]],
    new_files: Sequence[str],
    tests: Sequence[str],
    weights: Callable[[str], Weights] = shipped_weights,
) -> tuple[dict[str, Fault], dict[str, str]]:
    """One fix's faults by path, and what it did to each file that only served them.

    `hunks_of` has all the files to weigh, and `tests` the fix's test files.
    """
    fix = Change(hunks_of, new_files, tests)
    found = fix.candidates()
    chances = {path: probability(file.features, weights("file")) for path, file in found.items()}
    # A fix mends something, so its likeliest file stays, and so does each file's likeliest hunk.
    least = min(LEAST_FILE_CHANCE, max(chances.values(), default=0))
    faults = {}
    kept = {path: file.sites for path, file in found.items() if chances[path] >= least}
    does_more = any(site.decides and not own["only_names"] for sites in kept.values() for site, own in sites)
    for path, unweighed in kept.items():
        sites = [
            site._replace(
                chance=probability(own, weights("hunk")), is_incidental=does_more and bool(own["only_names"])
            )
            for site, own in unweighed
        ]
        best = max(site.chance for site in sites if site.decides)
        faults[path] = Fault(
            [site for site in sites if site.chance >= min(LEAST_HUNK_CHANCE, best)], chances[path]
        )
    return faults, {path: fix.in_words(path) for path in hunks_of if faults and path not in found}


class Change:
    """All that one fix did."""

    def __init__(
        self, hunks_of: Mapping[str, Sequence[Hunk]], new_files: Sequence[str], tests: Sequence[str]
    ) -> None:
        self._new_files = set(new_files)
        roles_of = roles.roles_in(hunks_of)
        self._hunks = {path: list(zip(own, roles_of[path], strict=True)) for path, own in hunks_of.items()}
        self._tested = set(map(_subject, tests))
        hunks = [hunk for own in hunks_of.values() for hunk in own]
        self._size = 1 + sum(len(hunk.removed) + len(hunk.added) for hunk in hunks)
        self._repeats = Counter(map(_changed_tokens, hunks))
        removed = {_function_name(old) for hunk in hunks for old in hunk.removed}
        added = {_function_name(new) for hunk in hunks for new in hunk.added}
        self._removed_functions = removed - added

    def candidates(self) -> dict[str, Candidate]:
        ranks = {path: self._rank(path) for path in self._hunks if path not in self._new_files}
        best = min(ranks.values(), default=len(_RANKS))
        at_best = [path for path, rank in ranks.items() if rank == best < len(_RANKS)]
        # A missing method may be a fault of its own, if the file's tests changed with it.
        chosen = [
            path for path, rank in ranks.items() if path in at_best or (rank == 1 and self._is_tested(path))
        ]
        sites = {path: list(self._sites(path, _RANKS[ranks[path]])) for path in chosen}
        deciding = {path: [own for site, own in sites[path] if site.decides] for path in chosen}
        return {
            path: Candidate(
                {
                    "only_supports": path not in at_best,
                    "condition": any(hunk["condition"] for hunk in own),
                    "mechanical": all(hunk["only_names"] or hunk["log_repeats"] for hunk in own),
                    "is_tested": self._is_tested(path),
                    "another_is_tested": not self._is_tested(path) and any(map(self._is_tested, at_best)),
                    "share_of_hunks": len(own) / sum(map(len, deciding.values())),
                    "log_files": log(len(at_best)),
                    "log_statements": log(self._size),
                },
                sites[path],
            )
            for path, own in deciding.items()
        }

    def in_words(self, path: str) -> str:
        held = {role for _, own in self._hunks[path] for role in (*own.removed, *own.added)}
        return (
            " and ".join(dict.fromkeys(words for role, words in _IN_WORDS.items() if role in held))
            or "changed imports"
        )

    def _is_tested(self, path: str) -> bool:
        return _subject(path) in self._tested

    def _rank(self, path: str) -> int:
        held = {role for _, own in self._hunks[path] for role in (*own.removed, *own.added)}
        return next((rank for rank, wanted in enumerate(_RANKS) if held & wanted), len(_RANKS))

    def _sites(self, path: str, deciding: set[str]) -> Iterator[tuple[Site, Features]]:
        shown = deciding | _RANKS[0] | _RANKS[1]
        for hunk, own in self._hunks[path]:
            mended, faulty = (
                [hunk.start + at for at, role in enumerate(own.removed) if role in wanted]
                for wanted in (deciding, shown)
            )
            added = [new.text for new, role in zip(hunk.added, own.added, strict=True) if role in deciding]
            if faulty or added:
                site = Site(hunk.start, hunk.stop, mended, faulty, added, 0, bool(mended or added))
                yield site, self._features(path, hunk, own)

    def _features(self, path: str, hunk: Hunk, own: Roles) -> Features:
        held = Counter(role for role in (*own.removed, *own.added) if role != roles.BLOCK_END)
        statements = zip((*hunk.removed, *hunk.added), (*own.removed, *own.added), strict=True)
        mended = [statement.text for statement, role in statements if role == roles.MENDED]
        lost, gained = changed = _changed_tokens(hunk)
        is_rewrite = roles.MENDED in own.removed and roles.MENDED in own.added
        return {
            "condition": any(map(_CONDITION.match, mended)),
            "only_a_caller": not mended and roles.CALLER in held,
            "only_names": is_rewrite and all(t[:1].isalpha() or t[:1] in b'.()"' for t in lost | gained),
            "share_moved": held[roles.MOVED] / max(1, held.total()),
            "share_renamed": (held[roles.RENAMED] + held[roles.MODERNISED]) / max(1, held.total()),
            "drops_a_removed_function": not self._removed_functions.isdisjoint(lost),
            "is_tested": self._is_tested(path),
            "log_repeats": log(self._repeats[changed]),
            "log_removed": log1p(len(hunk.removed)),
            "log_statements": log(self._size),
        }


def tokens(statements: Iterable[bytes]) -> list[bytes]:
    return _TOKEN.findall(b" ".join(statements))


def _changed_tokens(hunk: Hunk) -> tuple[frozenset[bytes], frozenset[bytes]]:
    old, new = (Counter(tokens(statement.text for statement in side)) for side in (hunk.removed, hunk.added))
    return frozenset(old - new), frozenset(new - old)


def _function_name(statement: Statement) -> bytes | None:
    return short_name(statement.function).encode() if statement.with_its_function else None


def _subject(path: str) -> str:
    """What a file is named after, the same for `Cart.java` as for `CartTest.java` and `test_cart.py`."""
    return _TEST_AFFIX.sub("", path.rpartition("/")[2].partition(".")[0].lower())
