"""Tell the statements that a fix mended from those that it changed along the way."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from rapidfuzz import fuzz

from labelkit.fixes.edits import Hunk, Statement, short_name
from labelkit.fixes.renamings import Renamings
from labelkit.source import is_block_end, language_of
from labelkit.source.limits import LONGEST_COMPARED
from labelkit.source.patterns import nested

MENDED = "mended"
BLOCK_END = "block end"
LOG = "log"
RENAMED = "renamed"
MODERNISED = "modernised"
MOVED = "moved"
SIGNATURE = "signature"
CALLER = "caller"
WHOLE_FUNCTION = "whole function"
DECLARATION = "declaration"
"""A field or a constant that was only added, or only removed."""

_LEVELS = (
    rb"(?:trace|debug|info|notice|warn(?:ing)?|error|exception|fatal|critical|severe|fine[rst]*|verbose|log)"
)
_LOG = re.compile(
    rb"(?i:(?:[\w$@]+(?:\(\))?(?:\.|->|::))*?(?:[\w$@]*log(?:ger|ging)?|console|tracing|timber)(?:\(\))?"
    rb"(?:\?\.|\.|->|::)(?:log)?(?:%b|print|information|write)(?:f|ln|line|w)?[!( \"]"
    rb"|%b!\(|(?:\w+_)?[vd]?log(?:_%b|_dbg|_err)?\(|pr_(?:debug|info|warn|err)\()"
    rb"|if\(\w+\.is(?:Trace|Debug|Info|Warn)Enabled\(\)\)|System\.(?:out|err)\.print|\w+\.printStackTrace\(\)"
    rb"|[\w ]*\b(?:Logger|Log) \w+=|_?log(?:ger)?=logging\." % (_LEVELS, _LEVELS, _LEVELS)
)
# Modifiers, annotations, type arguments and qualifiers that come and go as a language grows.
_DRESSING = re.compile(
    rb"\b(?:final|const|let|var|public|private|protected|internal|readonly|override|inline"
    rb"|pub(?:\(\w+\))?|dyn)\b ?"
    rb"|@(?:Override|Nullable|Non[nN]ull|NotNull|SuppressWarnings|Deprecated|VisibleForTesting)\b"
    rb"(?:\([^()]*\))? ?"
    rb"|(?<=[\w>])<(?:[A-Z?][\w,.?& \[\]<>]*)?>|\bthis(?:\.|->)|\bstd::|\b(?:[a-z]+\.){2,}(?=[A-Z])"
    rb"|(?<=super\()\w+,self|\(object\)|(?<=\w):[\w.]+(?:\[[^=]*\])?(?==)"
)
# What only a linter or a type checker reads.
_FOR_CHECKERS = re.compile(
    rb"#!?\[(?:allow|deny|warn|expect|inline|must_use|doc)\b.*|#pragma warning.*|@SuppressWarnings.*|pass"
    rb"|if(?: typing\.| )TYPE_CHECKING:"
    rb"|(?!else|try|except|default|finally)\w+:(?:typing\.|t\.)\w+(?:\[.*\])?",
    re.DOTALL,
)
_TYPE_HINT = re.compile(
    rb"(?<=\w):(?:[\w.|\"]++|%b)++(?=[,=)])|->.*(?=:$)" % nested(rb"\[", rb"\]", b"", depth=5)
)
_NEEDLESS_SPACE = re.compile(rb"(?<!\w) +| +(?!\w)")
_VISIBILITY = re.compile(rb"\b(?:public|private|protected|internal|pub)\b")
_DECLARATION = re.compile(
    rb"#define |(?:@\w+ ?)*(?:public|private|protected|internal|static|final|const|extern|abstract"
    rb"|pub|val|var|let|class|interface|enum|struct|typedef|type|export|readonly)\b"
    rb"|(?:[\w.<>,\[\]*]+[ >\]*])\w+(?:[=;(]|$)|_*[A-Z][A-Z\d_]*="
)
_CONSTANT = re.compile(rb"(?:#define |.*?\b(?=\w+=))([A-Z_][A-Z\d_]+)[= ]?(.+?);?")
_BARE_FIELD = re.compile(rb"[\w.<>,\[\] ]+[ >\]](\w+);")
_LOCAL = re.compile(rb"[\w.<>,\[\] ]+[ >\]](\w+)=(.+)")
_ASSIGNMENT = re.compile(rb"(?:this\.)?(\w+)=(.+)")
_WORD = re.compile(rb"\w+")
_CALL = re.compile(rb"(\w+)%b" % nested(rb"\(", rb"\)", b"", depth=6))
_SPELLINGS = ((b"nullptr", b"NULL"), (b"interface{}", b"any"), (b"StringBuilder", b"StringBuffer"))
_MOST_COMPARED = 40
_ALIKE = 50
# A shorter run of statements is found in any change.
_LEAST_MOVED_BYTES = 30


class Roles(NamedTuple):
    """The role of each statement of a hunk."""

    removed: list[str]
    added: list[str]


def roles_in(hunks_of: Mapping[str, Sequence[Hunk]]) -> dict[str, list[Roles]]:
    """`hunks_of` has all that one commit changed, by path."""
    hunks = [(path, hunk) for path, own in hunks_of.items() for hunk in own]
    roles = [_own_roles(hunk) for _, hunk in hunks]
    outside = [new.text for _, hunk in hunks for new in hunk.added if not new.function]
    constants = {found[1]: found[2] for found in map(_CONSTANT.fullmatch, outside) if found}
    edits = defaultdict(list)
    for path, hunk in hunks:
        edits[language_of(path)].append(
            ([old.text for old in hunk.removed], [new.text for new in hunk.added])
        )
    renamings = {language: Renamings(own, language) for language, own in edits.items()}
    fields = {found[1] for found in map(_BARE_FIELD.fullmatch, outside) if found}
    promoted = _promoted_to_fields([hunk for _, hunk in hunks], fields) if fields else {}
    signatures = {
        short_name(old.function).encode()
        for _, hunk in hunks
        for old in hunk.removed
        if old.is_header and any(new.is_header and _same_name(old, new) for new in hunk.added)
    }
    for (path, hunk), own in zip(hunks, roles, strict=True):
        for old, new in _pairs(hunk):
            before, after = hunk.removed[old], hunk.added[new]
            if constants and before.text == _WORD.sub(
                lambda word: constants.get(word[0], word[0]), after.text
            ):
                own.removed[old] = own.added[new] = MODERNISED
            elif promoted and _is_promotion(before.text, after.text, promoted):
                own.removed[old] = own.added[new] = RENAMED
            elif role := _paired_role(before, after, renamings[language_of(path)], signatures):
                own.removed[old] = own.added[new] = role
    _mark_moves(hunks, roles)
    _mark_regrouping(hunks, roles)
    found = iter(roles)
    return {path: [next(found) for _ in own] for path, own in hunks_of.items()}


def _promoted_to_fields(hunks: Sequence[Hunk], fields: set[bytes]) -> dict[bytes, bytes]:
    """Each local variable whose value now goes to a new field, with that field's name."""
    promoted = {}
    for hunk in hunks:
        locals_ = {found[2]: found[1] for old in hunk.removed if (found := _LOCAL.fullmatch(old.text))}
        for found in (_ASSIGNMENT.fullmatch(new.text) for new in hunk.added):
            if found and found[1] in fields and found[2] in locals_:
                promoted[locals_[found[2]]] = found[1]
    return promoted


def _is_promotion(old: bytes, new: bytes, promoted: Mapping[bytes, bytes]) -> bool:
    if (local := _LOCAL.fullmatch(old)) and local[1] in promoted:
        old = b"%b=%b" % local.groups()
    renamed = _WORD.sub(lambda word: promoted.get(word[0], word[0]), old)
    return renamed.replace(b"this.", b"") == new.replace(b"this.", b"")


def _same_name(old: Statement, new: Statement) -> bool:
    return short_name(old.function) == short_name(new.function)


def _own_roles(hunk: Hunk) -> Roles:
    outside = [
        [one.text for one in side if not one.function and not is_block_end(one.text)]
        for side in (hunk.removed, hunk.added)
    ]
    # What follows a new constant fills it, as a static block does.
    declares = not all(outside) and any(_DECLARATION.match(text) for side in outside for text in side[:1])
    return Roles(
        *([_own_role(statement, declares) for statement in side] for side in (hunk.removed, hunk.added))
    )


def _own_role(statement: Statement, declares: bool) -> str:
    if is_block_end(statement.text):
        return BLOCK_END
    if _LOG.match(statement.text):
        return LOG
    if _FOR_CHECKERS.fullmatch(statement.text):
        return MODERNISED
    if declares and not statement.function:
        return DECLARATION
    return WHOLE_FUNCTION if statement.with_its_function else SIGNATURE if statement.is_header else MENDED


def _pairs(hunk: Hunk) -> Iterator[tuple[int, int]]:
    """Each removed statement with the added one that is most like it, in order."""
    done = 0
    for index, old in enumerate(hunk.removed):
        candidates = enumerate(hunk.added[done : done + _MOST_COMPARED], done)
        text = old.text[:LONGEST_COMPARED]
        likenesses = ((fuzz.ratio(text, new.text[:LONGEST_COMPARED]), -at) for at, new in candidates)
        likeness, partner = max(likenesses, default=(0, 0))
        if likeness >= _ALIKE and not is_block_end(old.text):
            yield index, -partner
            done = 1 - partner


def _paired_role(old: Statement, new: Statement, renamings: Renamings, signatures: set[bytes]) -> str | None:
    if renamings.explain(old.text, new.text):
        return RENAMED
    if _undressed(old.text) == _undressed(new.text):
        return MODERNISED if _VISIBILITY.findall(old.text) == _VISIBILITY.findall(new.text) else SIGNATURE
    if old.is_header and new.is_header:
        return SIGNATURE
    if signatures and _without_arguments(old.text, signatures) == _without_arguments(new.text, signatures):
        return CALLER
    # A short function that was rewritten in place was not removed.
    return MENDED if old.with_its_function and new.with_its_function and _same_name(old, new) else None


def _undressed(statement: bytes) -> bytes:
    for new, old in _SPELLINGS:
        statement = statement.replace(new, old)
    if statement.startswith((b"def ", b"async def ")):
        statement = _TYPE_HINT.sub(b"", statement)
    return _NEEDLESS_SPACE.sub(b"", _DRESSING.sub(b" ", statement))


def _without_arguments(statement: bytes, names: set[bytes]) -> bytes:
    def emptied(call: re.Match[bytes]) -> bytes:
        return call[1] if call[1] in names else call[1] + _without_arguments(call[0][len(call[1]) :], names)

    return _CALL.sub(emptied, statement) if len(statement) < 2000 else statement


def _mark_moves(hunks: Sequence[tuple[str, Hunk]], roles: Sequence[Roles]) -> None:
    """Runs of statements that left one function for another. A new order in one function is a fix."""
    removed = [[_undressed(old.text) for old in hunk.removed] for _, hunk in hunks]
    added = [[_undressed(new.text) for new in hunk.added] for _, hunk in hunks]
    arrivals = defaultdict(list)
    for number, texts in enumerate(added):
        for index, text in enumerate(texts):
            if not is_block_end(text):
                arrivals[text].append((number, index))
    for (path, hunk), own, texts in zip(hunks, roles, removed, strict=True):
        start = 0
        while start < len(texts):
            first, runs = hunk.removed[start], [(0, 0, 0)]
            for number, index in arrivals.get(texts[start], ())[:_MOST_COMPARED]:
                its_path, its_hunk = hunks[number]
                stays = its_path == path and its_hunk.added[index].function == first.function
                if (
                    not stays
                    or first.with_its_function
                    or (not first.function and _DECLARATION.match(first.text))
                ):
                    runs.append((_run_length(texts, start, added[number], index), number, index))
            length, number, index = max(runs)
            if sum(map(len, texts[start : start + length])) >= _LEAST_MOVED_BYTES:
                own.removed[start : start + length] = [MOVED] * length
                roles[number].added[index : index + length] = [MOVED] * length
            start += max(1, length)


def _mark_regrouping(hunks: Sequence[tuple[str, Hunk]], roles: Sequence[Roles]) -> None:
    """Where all that changed in a function is where its blocks end, as by indentation, that is the fix."""
    by_function: dict[tuple[str, str], list[list[str]]] = defaultdict(list)
    for (path, hunk), own in zip(hunks, roles, strict=True):
        by_function[path, hunk.function] += own
    for sides in by_function.values():
        if {role for side in sides for role in side} == {BLOCK_END} and any(sides[::2]) and any(sides[1::2]):
            for side in sides:
                side[:] = [MENDED] * len(side)


def _run_length(removed: Sequence[bytes], start: int, added: Sequence[bytes], index: int) -> int:
    longest = min(len(removed) - start, len(added) - index)
    return next(
        (length for length in range(longest) if removed[start + length] != added[index + length]), longest
    )
