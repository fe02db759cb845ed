"""Tests that stand in a file of product code, as Rust's do."""

import re
from functools import lru_cache

from labelkit.source.languages import RUST, language_of
from labelkit.source.patterns import RUST_TEXT, nested, only_code

_ATTRIBUTE = rb"#\s*+!?\s*+" + nested(rb"\[", rb"\]", b"", depth=4)
_ATTRIBUTES = re.compile(rb"(?:%b\s*+)++" % _ATTRIBUTE)
_TEST = re.compile(rb"#\[(?:\w*+::)*+(?:test|bench|rstest|test_case|wasm_bindgen_test)[(\]]")
_CFG = re.compile(rb"#(!?)\[cfg\(([^\]]*)\)\]")
_CFG_TOKEN = re.compile(rb"\w++\(?|\)")
_ITEM = re.compile(
    rb"(?:pub\b\s*+(?:\([^()]*+\)\s*+)?)?"
    rb"(?:(?P<until_semicolon>use|let|type|static|const(?=\s++\w++\s*+:))"
    rb"|mod|fn|impl|struct|enum|trait|union|const|async|unsafe|extern|macro_rules)\b"
)
_PUNCTUATION = re.compile(rb"[-=]>|[(){}\[\];,<>]")
_BLOCK = re.compile(nested(rb"\{", rb"\}", b"", depth=12))
_NOT_LINE_ENDS = bytes(set(range(256)) - set(b"\r\n"))
_GOES_ON = re.compile(rb"\s*+(?:else\b|[.?;,=|])")


def without_inline_tests(path: str, data: bytes) -> bytes:
    """A file's content without its inline tests. Every line keeps its number.

    In Rust these are `#[test]` functions and whatever is compiled only under `cfg(test)`. Files in
    other languages are returned as they are.
    """
    may_have_some = language_of(path) is RUST and (b"test" in data or b"bench" in data)
    return _without_rust_tests(data) if may_have_some else data


@lru_cache(2)
def _without_rust_tests(data: bytes) -> bytes:
    code, done = only_code(RUST_TEXT, data), 0
    kept: list[bytes] = []
    for attributes in _ATTRIBUTES.finditer(code):
        start, squeezed = attributes.start(), b"".join(attributes[0].split())
        conditions = [found for found in _CFG.finditer(squeezed) if _needs_test(found[2])]
        if start < done or not (conditions or _TEST.search(squeezed)):
            continue
        kept_from = done
        if any(found[1] for found in conditions):
            done = _end_of_block(code, start)
        else:
            # An inner attribute before the item is its module's.
            inner = [found.end() for found in re.finditer(_ATTRIBUTE, attributes[0]) if b"!" in found[0][:2]]
            start, done = start + max(inner, default=0), _end_of_item(code, attributes.end())
        kept += data[kept_from:start], _line_ends(data[start:done])
    return b"".join([*kept, data[done:]])


def _line_ends(text: bytes) -> bytes:
    """With a space at each end and after each lone return, so that nothing joins up."""
    ends = text.replace(b"\r\n", b"\n").translate(None, _NOT_LINE_ENDS).replace(b"\r", b"\r ")
    return b" %b " % ends


def _needs_test(condition: bytes) -> bool:
    """Whether a `cfg` condition can hold only in a test build."""
    calls: list[tuple[bytes, list[bool]]] = [(b"all(", [])]
    for token in _CFG_TOKEN.findall(condition):
        if token.endswith(b"("):
            calls.append((token, []))
        elif token != b")":
            # A literal, which is `0` here, is the value of the key before it.
            calls[-1][1].extend([token == b"test"] * (token != b"0"))
        elif len(calls) > 1:
            name, needs = calls.pop()
            calls[-1][1].append(any(needs) and (name == b"all(" or (name == b"any(" and all(needs))))
    return any(calls[0][1])


def _end_of_block(code: bytes, start: int) -> int:
    depth = 0
    for token in _PUNCTUATION.finditer(code, start):
        depth += (token[0] == b"{") - (token[0] == b"}")
        if depth < 0:
            return token.start()
    return len(code)


def _end_of_item(code: bytes, start: int) -> int:
    """Where the item, statement, field or match arm ends that starts here."""
    item = _ITEM.match(code, start)
    depth = angles = 0
    while found := _PUNCTUATION.search(code, start):
        token, start = found[0], found.end()
        if token == b"{" and (block := _BLOCK.match(code, found.start())):
            start = block.end() - 1
        depth += (token in b"({[") - (token in b")}]")
        if depth < 0:
            return found.start()
        if depth:
            continue
        if token == b"<":
            angles += not code[found.start() - 1 : found.start()].isspace()
        elif token == b">":
            angles = max(0, angles - 1)
        elif (
            token == b";"
            or (token == b"," and not item and not angles)
            or (
                token == b"}" and not (item["until_semicolon"] if item else _GOES_ON.match(code, found.end()))
            )
        ):
            return found.end()
    return len(code)
