"""Cut a squeezed skeleton into statement-sized units, and say where they are."""

import re
from bisect import bisect_left, bisect_right
from functools import cache
from itertools import accumulate, pairwise

from labelkit.source.languages import Language
from labelkit.source.marks import CLOSE, END, GAP, SOFT_BREAK, fill
from labelkit.source.patterns import WORD_END, nested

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
_MARKED_UNITS = [rb"\}(?=\w)", rb"[^\x01]++"]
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


def is_block_end(statement: bytes) -> bool:
    """Whether a unit only closes a block: `}`, `});`, Ruby's `end`."""
    return statement == b"end" or (statement.startswith(BLOCK_END) and not statement.strip(b"})];,"))


def count_statements(statements: list[bytes]) -> int:
    return sum(not is_block_end(unit) and not _NOT_A_STATEMENT.match(unit) for unit in statements)


def cut(language: Language, squeezed: bytes) -> list[bytes]:
    """The units of a skeleton, imports among them. Only spaces and END marks fall between units."""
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
    units = _MARKED_UNITS if language.blocks or language.indented else _BRACED_UNITS
    return re.compile(b" ?+(%b)" % b"|".join(units))


@cache
def _import_pattern(language: Language) -> re.Pattern[bytes]:
    return re.compile(language.imports)
