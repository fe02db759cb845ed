"""Regular expressions for comments, literals and brackets, which need no parse to be found.

Each takes linear time: repeats are possessive, and what is never closed runs to the end of its
line or file instead of failing. The empty group `comment` tells a closed block comment from the rest.
"""

import re
from functools import cache


def nested(opening: bytes, closing: bytes, without: bytes, depth: int) -> bytes:
    """A bracket with its partner, holding none of `without` and up to `depth` levels of its kind."""
    plain = b"[^%b%b%b]" % (opening, closing, without)
    pattern = b"%b%b*+%b" % (opening, plain, closing)
    for _ in range(depth - 1):
        pattern = b"%b(?:%b++|%b)*+%b" % (opening, plain, pattern, closing)
    return pattern


WORD = rb"[\w$\x80-\xff]"
WORD_END = b"(?!%b)" % WORD

DOUBLE_QUOTED = rb'"(?:[^"\\\n]++|\\.)*+"?'
SINGLE_QUOTED = rb"'(?:[^'\\\n]++|\\.)*+'?"
TRIPLE_QUOTED = rb'"""(?:[^"\\]++|\\.|"(?!""))*+(?:""")?'
TRIPLE_SINGLE_QUOTED = TRIPLE_QUOTED.replace(b'"', b"'")
BACKQUOTED = rb"`[^`]*+`?"
UNCLOSED_COMMENT = rb"/\*.*"

# The compiler reads \u escapes first, so an escaped line end or `*/` ends a comment too.
_JAVA_STAR, _JAVA_SLASH = rb"(?:\*|\\u++002[aA])", rb"(?:/|\\u++002[fF])"
JAVA_TEXT = b"|".join(
    [
        rb"//(?:[^\n\\]++|\\\\|\\(?!u++000[aAdD]))*+",
        rb"/\*(?:[^*\\]++|\\\\|(?!%b%b).)*+%b%b(?P<comment>)"
        % (_JAVA_STAR, _JAVA_SLASH, _JAVA_STAR, _JAVA_SLASH),
        UNCLOSED_COMMENT,
        TRIPLE_QUOTED,
        DOUBLE_QUOTED,
        SINGLE_QUOTED,
    ]
)

_C_PREFIX = rb"(?:(?<!\w)(?:u8|[uUL]))?"
C_TEXT = b"|".join(
    [
        rb"//(?:[^\n\\]++|\\.?)*+",
        rb"/\*.*?\*(?:\\\n)*/(?P<comment>)",
        UNCLOSED_COMMENT,
        rb'(?<!\w)(?:u8|[uUL])?R"(?P<fence>[^\s()\\"]{0,16})\(.*?(?:\)(?P=fence)"|\Z)',
        _C_PREFIX + DOUBLE_QUOTED + rb"\w*+",
        _C_PREFIX + SINGLE_QUOTED,
        rb"(?<!\w)\d\w*+(?:'\w++)++",
        rb"<(?:(?<=include <)|(?<=include<))[^<>\n]{0,200}//[^<>\n]{0,200}>",
    ]
)
# Looking ahead for the first byte spares trying every alternative at every position.
C_TEXT = rb"(?=[/\"'<uULR\d])(?:%b)" % C_TEXT


def _nested_comment(depth: int) -> bytes:
    inner = b"|" + _nested_comment(depth - 1) if depth else b""
    return rb"/\*(?:[^/*]++|/(?!\*)|\*(?!/)%b)*+\*/" % inner


def _kotlin_string(depth: int) -> bytes:
    """A string whose templates hold strings, down to `depth`."""
    if not depth:
        return DOUBLE_QUOTED
    code = rb"""[^{}"']++|%b|%b""" % (_kotlin_string(depth - 1), SINGLE_QUOTED)
    template = rb"\$\{(?:%b|\{(?:%b|\{[^{}]*+\})*+\})*+\}" % (code, code)
    raw = rb'"""(?:[^"$]++|%b|\$|"(?!""))*+"*+' % template
    return rb'%b|"(?:[^"\\\n$]++|\\.|%b|\$)*+"?' % (raw, template)


_LINE_COMMENT = rb"//[^\n]*+"
_NESTED_COMMENT = _nested_comment(8) + b"(?P<comment>)"
KOTLIN_TEXT = rb"(?=[/\"'`$])(?:%b)" % b"|".join(
    [
        _LINE_COMMENT,
        _NESTED_COMMENT,
        UNCLOSED_COMMENT,
        # After two or more dollars, `${` is plain text.
        rb'(?<!\$)\$\$++(?:""".*?(?:"{3,}+|\Z)|%b)' % DOUBLE_QUOTED,
        _kotlin_string(2),
        SINGLE_QUOTED,
        rb"`[^`\n]*+`?",
    ]
)
RUST_TEXT = rb"(?=[/\"'bcr])(?:%b)" % b"|".join(
    [
        _LINE_COMMENT,
        _NESTED_COMMENT,
        UNCLOSED_COMMENT,
        rb'(?<!\w)[bc]?r(?P<fence>#*+)".*?(?:"(?P=fence)|\Z)',
        rb'"(?:[^"\\]++|\\.)*+"?',
        # A quote that this leaves over starts a lifetime.
        rb"'(?:[^'\\\n][\x80-\xbf]{0,3}|\\.[\w{}]{0,10})'",
    ]
)
CSHARP_TEXT = b"|".join(
    [
        _LINE_COMMENT,
        rb"/\*.*?\*/(?P<comment>)",
        UNCLOSED_COMMENT,
        rb'@\$?"(?:[^"]++|"")*+"?',
        rb'(?P<fence>"{3,}+).*?(?:(?P=fence)|\Z)',
        DOUBLE_QUOTED,
        SINGLE_QUOTED,
    ]
)

_TO_SPACES = bytes(byte if byte in b"\r\n" else 32 for byte in range(256))


@cache
def compiled(*alternatives: bytes) -> re.Pattern[bytes]:
    return re.compile(b"|".join(alternatives), re.DOTALL)


def is_comment(found: re.Match[bytes]) -> bool:
    """Whether a language's pattern for comments and literals has found a comment."""
    return found.lastgroup == "comment" or found[0].startswith(b"//")


def spaces(text: bytes | bytearray) -> bytes:
    """As many spaces, with the line breaks kept."""
    return bytes(text.translate(_TO_SPACES))


def only_code(pattern: bytes, source: bytes, filler: bytes = b" ") -> bytes:
    """The source with every offset kept, each comment as spaces, and each literal as `0` and `filler`."""
    return compiled(pattern).sub(
        lambda found: (
            spaces(found[0]) if is_comment(found) else b"0" + spaces(found[0][1:]).replace(b" ", filler)
        ),
        source,
    )
