"""Take out of a skeleton what formatters change beyond layout: quotes, commas, semicolons and brackets.

Labels and SZZ see through these. TSILI does not: its equality stays strict.
"""

import re
from functools import lru_cache

from labelkit.source.languages import Language
from labelkit.source.patterns import nested
from labelkit.source.skeleton import Skeleton

_INSIDE = rb"(?:[^(){}\x01]++|%b)++" % nested(rb"\(", rb"\)", rb"{}\x01", depth=6)
_PLAIN_QUOTES = {"Python", "JavaScript", "TypeScript"}
_INTERPOLATING_QUOTES = {"Ruby", "PHP"}
_OPTIONAL_SEMICOLONS = {"Python", "JavaScript", "TypeScript", "Go", "Ruby", "Kotlin", "Scala"}
_OPTIONAL_BRACES = {"Java", "C", "C++", "C#", "JavaScript", "TypeScript", "PHP"}

_QUOTED = re.compile(rb"""[uU]?([a-zA-Z]{0,2})('''|\"\"\"|'|")(.*)\2""")
_ESCAPE_OR_QUOTE = re.compile(rb'\\.|"')
_QUOTES = {rb"\'": b"'", b'"': rb"\""}
_INTERPOLATES = re.compile(rb"[\\$]|#[{@]")
_TRAILING_COMMA = re.compile(rb",(?=\s*+[)\]}\x01])")
# In Python this comma is what makes a tuple.
_ONE_ITEM = re.compile(
    rb"(\((?<![\w)\]]\()(?:[^(),\x01]++|%b)++,)(?=\s*+\))" % nested(rb"\(", rb"\)", rb"\x01", depth=4)
)
_LAST_SEMICOLON = re.compile(rb";(?=[ \t]*+\x01)")
_WRAPPED_VALUE = re.compile(
    rb"((?:=(?<![=!<>]=)|=>|return(?<!\wreturn))\s*+)\((%b)\)(?=\s*+[;\x01])" % _INSIDE
)
_WRAPPED_CONDITION = re.compile(
    rb"((?:if(?<!\wif)|elif(?<!\welif)|while(?<!\wwhile))\s*+)\((%b)\)(?=\s*+:\x01)" % _INSIDE
)
_ONE_PARAMETER = {
    name: re.compile(rb"\((\s*+[\w$]++\s*+)\)(?=\s*+%b)" % arrow)
    for name, arrow in {"Java": b"->", "C#": b"=>", "JavaScript": b"=>", "TypeScript": b"=>"}.items()
}
# A pattern that starts with a class or a literal is tried only where that stands.
_WITHOUT_BRACES = re.compile(
    rb"([ifwe](?:(?:(?<=i)f|(?<=f)or(?:each)?|(?<=w)hile)(?<![\w.$]if)(?<![\w.$]for)\s*+\((?:%b)?\)"
    rb"|(?<=e)lse(?<![\w.$#]else)\b)(?=\s*+[\w$*(+-]))"
    rb"(?!\s*+(?:if|for|foreach|while|do|switch|try)\b)"
    rb"((?:[^{};#\x01e]++|e(?!lse\b(?<!\welse)))*+(?:;|(?=\x01|else)))" % _INSIDE
)


def without_style(language: Language, skeleton: Skeleton) -> Skeleton:
    """Every line stays where it was."""
    text, literals = skeleton
    name = language.name
    if name in _PLAIN_QUOTES or name in _INTERPOLATING_QUOTES:
        literals = [_double_quoted(literal, name in _INTERPOLATING_QUOTES) for literal in literals]
    if name in _OPTIONAL_BRACES:
        text = _WITHOUT_BRACES.sub(_with_braces, text)
    if name in _ONE_PARAMETER:
        text = _ONE_PARAMETER[name].sub(rb" \1 ", text)
    if language.indented:
        text = _WRAPPED_CONDITION.sub(rb"\1 \2", _ONE_ITEM.sub(b"\\1\x03", text))
    if name in _OPTIONAL_SEMICOLONS:
        text = _LAST_SEMICOLON.sub(b"", text)
    return Skeleton(_WRAPPED_VALUE.sub(rb"\1 \2", _TRAILING_COMMA.sub(b"", text)), literals)


@lru_cache(1 << 12)
def _double_quoted(literal: bytes, interpolates: bool) -> bytes:
    found = _QUOTED.fullmatch(literal)
    if not found or (interpolates and _INTERPOLATES.search(literal)):
        return literal
    body = _ESCAPE_OR_QUOTE.sub(lambda mark: _QUOTES.get(mark[0], mark[0]), found[3])
    return b'%b"%b"' % (found[1].lower(), body)


def _with_braces(found: re.Match[bytes]) -> bytes:
    body = found[2].rstrip()
    return b"%b{\x01%b\x01}\x01%b" % (found[1], body, found[2][len(body) :])
