"""From a skeleton to statements: squeeze out the layout, cut it into units, and read those."""

import re
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, pairwise

from labelkit.source.grammars import fixed_tokens
from labelkit.source.languages import Language
from labelkit.source.limits import check_type_nesting
from labelkit.source.patterns import DOUBLE_QUOTED, WORD, WORD_END, nested
from labelkit.source.skeleton import CLOSE, END, GAP, SOFT_BREAK, fill

_SYMBOLS = b"-+*/%&|^~!=<>?:.#@\\"
_SYMBOL = b"[%b]" % re.escape(_SYMBOLS)
# Not every grammar lists these as single tokens.
_COMMON_OPERATORS = {b"//", b"/*", b"##", b"<<=", b">>=", b">>>"}
_LOOK_BACK = 200

# A space may matter between words, between symbols, in what could be one number, and before a PHP namespace.
_NEEDLESS_SPACE = re.compile(
    rb" (?!(?<=%b )(?:%b|\\(?<=\w .)|\.(?<=\d .)|[-+](?<=\d[eE] .))"
    rb"|(?<=%b )(?:%b|(?<=\. )\w))" % (WORD, WORD, _SYMBOL, _SYMBOL)
)
_DOUBTFUL_SPACE = re.compile(rb" (?!(?<=%b )%b)" % (WORD, WORD))
_NUMBER_AT_END = re.compile(rb"(?<![\w$.\x80-\xff])\d[\d_]*+(?:\.\d*+)?[eE]?\Z")
_NEEDLESS_END = re.compile(rb"\x01(?=\x01)")


BLOCK_END = b"}"

_PARENTHESES = nested(rb"\(", rb"\)", rb"{}\x01", depth=8)
_INITIALISER = rb"(?<=[=\](,])" + nested(rb"\{", rb"\}", rb";\x01", depth=4)
_BRACED_UNITS = [
    rb"\}[);,]*+",
    rb"#[^\x01]*+",
    rb"(?:else )?(?:if|for|while|try)%b[{;]?" % _PARENTHESES,
    rb"(?:else|do)%b\{?" % WORD_END,
    rb"(?:case%b(?:[^:;{}\x01]++|::)*+|default|public|protected|private):(?!:)" % WORD_END,
    rb"(?:[^;{}\x01]++|%b)++[;{]?" % _INITIALISER,
    rb"[;{]",
]
_DELIMITED_UNITS = [rb"\}(?=\w)", rb"[^\x01]++"]
_NOT_STATEMENTS = [
    rb"(?:else|finally|ensure|default|public|protected|private)[{:]?\Z",
    rb"(?:catch|except|rescue)(?![\w.=])",
    rb"case\b.*(?::|=>)\Z",
    rb"when[ \"':]",
    rb"while\(.*\);\Z",
    rb"#(?:if|ifn?def|el[a-z]+|endif|define|undef|pragma|error|warning|line|(?:end)?region|nullable)\b",
    rb"#!?\[|#!|[{;]\Z|\}[,).]|<\?php|\?>",
]
"""Clauses, labels, the tail of a `do` loop, directives, and what is left over around a block."""
_NOT_A_STATEMENT = re.compile(b"|".join(_NOT_STATEMENTS))
_TO_TEXT = bytes.maketrans(CLOSE + GAP, BLOCK_END + b" ")
_NOT_CODE = b" \t\v\f" + END


_PACKAGE = re.compile(rb"package ([^;]+);")
_HEADER = re.compile(
    rb"(?<![\w$.])(?:(?:class|interface|enum) (?!instanceof )|record (?=%b++[(<]))(%b++)" % (WORD, WORD)
)


_TOKEN = re.compile(rb"%b|'(?:[^'\\\n]++|\\.)*+'|\d%b*+|(%b++)" % (DOUBLE_QUOTED, WORD, WORD), re.DOTALL)
# Grammars give these a kind of node each, instead of listing them as keywords.
_CONSTANTS_AND_TYPES = frozenset(b"true false null nil True False None this self super void boolean".split())


def squeeze(language: Language, text: bytes) -> bytes:
    """A skeleton without its layout, but for each space without which two tokens would merge."""
    text = _NEEDLESS_SPACE.sub(b"", b" ".join(text.split()))
    text = _DOUBTFUL_SPACE.sub(lambda space: b" " * _parts_tokens(language, text, space.start()), text)
    return _NEEDLESS_END.sub(b"", text).strip(END) if END in text else text


def _parts_tokens(language: Language, text: bytes, space: int) -> bool:
    before, after = text[max(0, space - _LOOK_BACK) : space], text[space + 1 : space + 3]
    if before[-1] not in _SYMBOLS:
        return after.startswith(b"\\") or (after != b".." and bool(_NUMBER_AT_END.search(before)))
    if after[0] not in _SYMBOLS:
        return not before.endswith(b"..") and (after[:1].isdigit() or bool(_NUMBER_AT_END.search(before)))
    if language.free_operators:
        return True
    if before.endswith(b">") and after.startswith((b">", b"=")):
        # Lists of type arguments close alike with or without a space.
        return re.split(rb"[;{}\x01]", before)[-1].count(b"<") <= after.startswith(b">")
    symbols = before[len(before.rstrip(_SYMBOLS)) :]
    return len(symbols) == _LOOK_BACK or _would_merge(language, symbols, after[:1])


def _would_merge(language: Language, symbols: bytes, following: bytes) -> bool:
    """Whether the last operator of `symbols`, read by maximal munch, would grow by `following`."""
    beginnings = _operator_beginnings(language)
    start = 0
    for end in range(2, len(symbols) + 1):
        if symbols[start:end] not in beginnings:
            start = end - 1
    return symbols[start:] + following in beginnings


@cache
def _operator_beginnings(language: Language) -> frozenset[bytes]:
    operators = {token for token in fixed_tokens(language) if not token.strip(_SYMBOLS)} | _COMMON_OPERATORS
    return frozenset(operator[:end] for operator in operators for end in range(2, len(operator) + 1))


def is_block_end(statement: bytes) -> bool:
    """Whether a unit only closes a block: `}`, `});`, Ruby's `end`."""
    return statement == b"end" or (statement.startswith(BLOCK_END) and not statement.strip(b"})];,"))


def fingerprint(statement: bytes) -> int:
    """Zero for the end of a block, which looks like any other, and odd for all else."""
    return 0 if is_block_end(statement) else zlib.crc32(statement) | 1


def count_statements(statements: list[bytes]) -> int:
    return sum(not is_block_end(unit) and not _NOT_A_STATEMENT.match(unit) for unit in statements)


def cut(language: Language, squeezed: bytes) -> list[bytes]:
    """The units of a skeleton, imports among them. Only spaces and END bytes fall between units."""
    return _unit_pattern(language).findall(squeezed)


def are_imports(language: Language, units: list[bytes]) -> list[re.Match[bytes] | None]:
    return list(map(_import_pattern(language).fullmatch, units))


def as_text(pieces: list[bytes], literals: list[bytes]) -> list[bytes]:
    """Pieces of a skeleton, with their literals back in them."""
    return fill(END.join(pieces).translate(_TO_TEXT), literals).split(END) if pieces else []


def locate(units: list[bytes], skeleton: bytes) -> list[tuple[int, int]]:
    """Each unit's first and last line, by counting the bytes of code before it."""
    lines = skeleton.replace(SOFT_BREAK, b"\n").translate(None, _NOT_CODE).split(b"\n")
    line_ends = list(accumulate(map(len, lines)))
    bounds = accumulate((len(unit) - unit.count(b" ") for unit in units), initial=0)
    return [(bisect_right(line_ends, start), bisect_left(line_ends, end)) for start, end in pairwise(bounds)]


@cache
def _unit_pattern(language: Language) -> re.Pattern[bytes]:
    units = _DELIMITED_UNITS if language.blocks or language.indented else _BRACED_UNITS
    return re.compile(b" ?+(%b)" % b"|".join(units))


@cache
def _import_pattern(language: Language) -> re.Pattern[bytes]:
    return re.compile(language.imports)


def java_types(path: str, units: list[bytes]) -> Iterator[tuple[str, slice]]:
    """The binary name and the units of each top-level and member type, found by their braces.

    Where braces do not pair up, no declaration's end is known, and each runs to the end of the file.
    """
    changes = [unit.count(b"{") - unit.count(b"}") for unit in units]
    package = next((found[1] + b"." for found in map(_PACKAGE.fullmatch, units) if found), b"")
    open_types: list[tuple[bytes, int]] = []
    closed_types: list[tuple[bytes, int, int]] = []
    depth, paired = 0, sum(changes) == 0
    for index, change in enumerate(changes):
        if change > 0 and depth == len(open_types) and (header := _HEADER.search(units[index])):
            outer = open_types[-1][0] + b"$" if open_types else package
            open_types.append((outer + header[1], index))
            check_type_nesting(path, len(open_types))
        paired = paired and depth + change >= 0
        depth = max(0, depth + change)
        if depth < len(open_types):
            closed_types.append((*open_types.pop(), index))
    for name, start, end in closed_types + [(*unclosed, 0) for unclosed in open_types]:
        yield name.decode(errors="surrogateescape"), slice(start, end) if paired else slice(None)


def identifiers(text: bytes, language: Language | None = None) -> list[bytes]:
    """The names in normalised code, in order. Keywords are left out if the language is given."""
    return [name for name in _TOKEN.findall(text) if name and not _is_keyword(name, language)]


def without_names(text: bytes, language: Language | None = None) -> bytes:
    """Normalised code with `_` in place of each of its `identifiers`."""
    return _TOKEN.sub(
        lambda found: b"_" if found[1] and not _is_keyword(found[1], language) else found[0], text
    )


def _is_keyword(word: bytes, language: Language | None) -> bool:
    return language is not None and (word in _CONSTANTS_AND_TYPES or word in fixed_tokens(language))
