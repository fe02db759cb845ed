"""Tell which of a file's functions a data set's row means, however its tool spelled the name."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

from labelkit.source import parse
from labelkit.source.code import SourceCode

_SEPARATOR = re.compile(r"::|->|;->|[./\\:]|(?<=\w)[$#](?=[\w<])")
_GO_RECEIVER = re.compile(r"(?<![^.])\((?:\w+\b *)?\*? *\b(\w+)(?:\[.*?\])?\) *\.? *(?=\w)")
_SOOT = re.compile(r"<([\w.$]+): \S+ (.+)>")
_COUNTED = re.compile(r"(.*\w)/\d+(?:\[(.*)\])?")
_HEAD_AND_LIST = re.compile(r"((?:.*?\boperator ?\( ?\))?[^(]*)(?:\((.*)\)(.*))?", re.DOTALL)
# Lizard, and so PyDriller, gives the parameters of some languages no brackets: `put coin : Int`.
_NAME_AND_BARE_LIST = re.compile(r"([\w.:$#?!=]+) ([^(]*[:$,=].*|[^(]*)", re.DOTALL)
_KEYWORDS = re.compile(r"(?:(?:def|fn|fun|func|function|pub|public|protected|private|static|void) )*")
_ANNOTATION = re.compile(r"\[ ?[A-Z][^\]]*\]|@ ?\w+ ?\([^)]*\)")
_OPERATOR = re.compile(r"\boperator\b.*")
_TYPE_ARGUMENTS = re.compile(r"(?<=\w) ?<[^<>]*>")
_JVM_TYPE = re.compile(r"(\[*)(?:L([\w/$.]+);|([BCDFIJSZV]))")
_JVM_TYPES = re.compile(f"(?:{_JVM_TYPE.pattern})*")
_PRIMITIVES = {
    **{name[0].upper(): name for name in ("byte", "char", "double", "float", "int", "short", "void")},
    **{"J": "long", "Z": "boolean"},
}
_NUMBERED = re.compile(r"(?:#\d+)+$")
_QUALIFIER = re.compile(r"\w+(?:::|[.$/](?=\w))")
_TYPE_VARIABLE = re.compile(r"[A-Z]\d?")


class Listed(NamedTuple):
    """A function of a file. One without a body has no hash."""

    name: str
    start: int
    end: int
    hash: str | None
    types: Sequence[str]
    """Of its parameters, in a language that tells namesakes apart by them."""


class Spelling(NamedTuple):
    parts: tuple[str, ...]
    """The names of what is around the function, then its own."""
    parameters: tuple[str, ...] | None
    is_compiled: bool = False
    """Whether it is a JVM descriptor, which never leaves parameters out."""


class Asked(NamedTuple):
    """What a row says of its function."""

    owner: str
    function: str
    line: int | None
    """From 0."""


def list_functions(path: str, content: bytes) -> list[tuple]:
    """The fields of each `Listed`, as builtins."""
    code = parse(path, content)
    if not isinstance(code, SourceCode):
        return []
    named = [function for function in code.all_functions if function.name]
    with_body = [function for function in named if function.complexity]
    defined = {(function.name, *function.parameter_types) for function in with_body}
    return [
        (*span, code.function_hashes[span.name], function.parameter_types)
        for span, function in zip(code.functions, with_body, strict=True)
    ] + [
        (function.name, function.first, function.last, None, function.parameter_types)
        for function in named
        if (function.name, *function.parameter_types) not in defined
    ]


@lru_cache(maxsize=1 << 16)
def spelling(text: str) -> Spelling:
    """Of `put`, `Till#put`, `void shop::Till::put(int n)`, `shop/Till.put(I)V`, `put/1[int]` and the like."""
    text = _GO_RECEIVER.sub(r"\1.", _KEYWORDS.sub("", " ".join(text.split()), count=1))
    if soot := _SOOT.fullmatch(text):
        text = f"{soot[1]}.{soot[2]}"
    elif counted := _COUNTED.fullmatch(text):
        text = f"{counted[1]}({counted[2] or ''})"
    elif (bare := _NAME_AND_BARE_LIST.fullmatch(text.replace("::", "."))) and "operator" not in text:
        text = f"{bare[1]}({bare[2]})"
    whole = _HEAD_AND_LIST.fullmatch(_NUMBERED.sub("", text))
    head, listed, after = whole.groups() if whole else (text, None, None)
    operator = _OPERATOR.search(head)
    head = _without_type_arguments(head[: operator.start()] + "operator" if operator else head)
    parts = [part for part in _SEPARATOR.split("".join(head.split()[-1:]).lstrip("*&")) if part] or [head]
    parts = parts[parts[0] in ("self", "this") and len(parts) > 1 :]
    if operator:
        parts[-1] = operator[0].replace(" ", "")
    elif parts[-1] == "<init>" and len(parts) > 1:
        parts[-1] = parts[-2]
    if listed is None:
        return Spelling(tuple(parts), None)
    if _JVM_TYPES.fullmatch(listed) and (";" in listed or _JVM_TYPE.fullmatch(after or "")):
        types = _JVM_TYPE.findall(listed)
        names = ((name or _PRIMITIVES[code]) + "[]" * len(arrays) for arrays, name, code in types)
        return Spelling(tuple(parts), tuple(names), True)
    parameters = (
        parameter.strip() for parameter in _without_type_arguments(_ANNOTATION.sub("", listed)).split(",")
    )
    return Spelling(tuple(parts), tuple(own for own in parameters if own not in ("", "void")))


def resolve_functions(asked: Collection[Asked], functions: Sequence[Listed]) -> dict[Asked, list[Listed]]:
    """For each row of one file, the functions that it may mean: one, none, or several."""
    namesakes = defaultdict(list)
    for function in functions:
        namesakes[spelling(function.name).parts[-1]].append(function)
    by_name = {function.name: function for function in functions if function.hash}
    spellings = {row: _with_owner(row) for row in asked}
    qualifies = any(len(own.parts) > 1 for own in spellings.values())
    resolved, lenient = {}, {}
    for row, own in spellings.items():
        exact = by_name.get(row.function)
        if exact and (row.line == exact.start or (row.line is None and _NUMBERED.search(row.function))):
            resolved[row] = [exact]
            continue
        named = _best_named(own.parts, namesakes[own.parts[-1]], qualifies and row.line is None)
        if len(named) > 1 and row.line is not None:
            named = _at_line(row.line, named) or named
        resolved[row] = _with_parameters(own, named)
        if not resolved[row] and row.line is not None and (there := _at_line(row.line, named)):
            lenient[row] = there
        elif not resolved[row] and not own.is_compiled and all(map(_may_be_a_name, own.parameters or ())):
            # Some tools end every name with `()`, and some list the parameters' names without their types.
            lenient[row] = [one for one in named if len(own.parameters or ()) in (0, len(one.types))]
        elif any(map(str.isdigit, own.parts)) or (row.line is not None and not _at_line(row.line, named)):
            lenient[row] = resolved.pop(row)
    # A doubtful row gives way if another row means the same function.
    claims = Counter(own[0].name for own in (resolved | lenient).values() if len(own) == 1)
    return resolved | {
        row: [] if len(own) == 1 < claims[own[0].name] else own for row, own in lenient.items()
    }


def _with_owner(row: Asked) -> Spelling:
    own = spelling(row.function)
    if not row.owner or len(own.parts) > 1:
        return own
    owner = spelling(row.owner).parts
    return own._replace(parts=(*owner, owner[-1] if own.parts == ("<init>",) else own.parts[0]))


def _best_named(parts: tuple[str, ...], namesakes: list[Listed], longest: bool) -> list[Listed]:
    """Those whose names end as this one does. With `longest`, only those that agree in the most parts."""
    named = [(spelling(function.name).parts, function) for function in namesakes]
    if anonymous := [index for index, part in enumerate(parts) if part.isdigit()]:
        # An anonymous class is listed under the function or the class that it stands in.
        outer = parts[: anonymous[0]][-1:]
        return [function for own, function in named if outer and outer[0] in own[:-2]]
    fitting = [(own, function) for own, function in named if own[-len(parts) :] == parts[-len(own) :]]
    if longest or len(parts) > 1:
        whole = [(own, function) for own, function in fitting if len(own) <= len(parts)]
        most = max((len(own) for own, _ in whole), default=0)
        deeper = [pair for pair in fitting if len(pair[0]) > len(parts)]
        best = [pair for pair in whole if len(pair[0]) == most]
        fitting = best if longest and most == len(parts) else best + deeper
    return [function for _, function in fitting]


def _at_line(line: int, functions: list[Listed]) -> list[Listed]:
    """The innermost of those that hold the line."""
    holding = [function for function in functions if function.start <= line <= function.end]
    last = max((function.start for function in holding), default=None)
    return [function for function in holding if function.start == last]


def _with_parameters(asked: Spelling, functions: list[Listed]) -> list[Listed]:
    if asked.parameters is None or not (asked.is_compiled or any(one.types for one in functions)):
        return functions
    fitting = [function for function in functions if len(function.types) == len(asked.parameters)]
    for agrees in (_is_written_alike, _is_same_type, _may_be_erased):
        if found := [one for one in fitting if all(map(agrees, one.types, asked.parameters))]:
            return found
    return []


def _is_written_alike(own: str, asked: str) -> bool:
    return _without_type_arguments(own).replace(" ", "") == asked.replace(" ", "")


def _is_same_type(own: str, asked: str) -> bool:
    """The row may add packages, modifiers and the parameter's name."""
    own, asked = (_QUALIFIER.sub("", _without_type_arguments(text)) for text in (own, asked))
    words = set(re.findall(r"\w+", own)) - {"const", "final", "void"}
    return words <= set(re.findall(r"\w+", asked)) and _indirections(own) == _indirections(asked)


def _may_be_erased(own: str, asked: str) -> bool:
    is_variable = _TYPE_VARIABLE.fullmatch(own.rstrip("[].")) and not _may_be_a_primitive(asked)
    return _is_same_type(own, asked) or bool(is_variable and _indirections(own) == _indirections(asked))


def _indirections(text: str) -> int:
    return text.count("[") + text.count("...") + text.count("*")


def _may_be_a_primitive(text: str) -> bool:
    return text.rstrip("[].") in _PRIMITIVES.values()


def _may_be_a_name(text: str) -> bool:
    return text.isidentifier() and text[0].islower() and not _may_be_a_primitive(text)


def _without_type_arguments(text: str) -> str:
    while (plain := _TYPE_ARGUMENTS.sub("", text)) != text:
        text = plain
    return text
