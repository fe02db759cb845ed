"""A file's functions: their names, lines, parameters and complexity."""

import re
import sys
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate, count, groupby
from operator import add
from typing import NamedTuple

from tree_sitter import Node

from labelkit.source.grammars import Found

ANONYMOUS = "<anonymous>"

_LONGEST_NAME = 500
_DEFAULT_CASE = re.compile(rb"(?:case\s+)?(?:_|default|else)\s*(?::|=>|->)")
_NEEDLESS_SPACE = re.compile(r"(?<!\w) | (?!\w)")
_DOTTED_NAME = re.compile(r"[\w$#@.]++")
_NOT_OF_A_NAME = re.compile(r"^(?:this|self)\.|\.prototype\b|^module\.(?=exports\.)|['\"`]")
_NOT_OF_A_TYPE = re.compile(r"^(?:[*&(]|'\w+ ?|mut |dyn )*+|[<\[].*|[?)]")
_BODIES = {"function_body", "block", "arrow_expression_clause", "end"}
_NOT_PARAMETERS = {b"(", b")", b"void", b"*", b"/"}
_LONGEST_NON_PARAMETER = max(map(len, _NOT_PARAMETERS))
DECORATORS = {"decorator", "attribute_item"}
_WRAPPERS = {"parenthesized_expression", "expression_list", "literal_element", "as_expression"}
_PHP_VARIABLES = {"variable_name", "member_access_expression"}
_TARGET_FIELDS = ("name", "left", "key", "property")
_FIXED_NAMES = {
    "secondary_constructor": "constructor",
    "getter": "get",
    "setter": "set",
    "indexer_declaration": "this[]",
}


class FunctionSpan(NamedTuple):
    """A function's qualified name, and its first and last line, counted from 0."""

    name: str
    start: int
    end: int


@dataclass(slots=True)
class Function:
    name: str
    """Qualified. Empty for a function that is only a part of the one around it."""
    first: int
    """Its first line, which may be an annotation's."""
    header: int
    """The line from which its size is measured."""
    last: int
    parameters: int
    complexity: int
    """0 without a body."""
    parameter_types: list[str]


class LineIndex:
    def __init__(self, text: bytes) -> None:
        self._breaks = list(map(add, accumulate(map(len, text.split(b"\n")[:-1])), count()))

    def of(self, offset: int) -> int:
        return bisect_left(self._breaks, offset)

    def start_of(self, line: int) -> int:
        return self._breaks[line - 1] + 1 if line else 0


def text_of(code: bytes) -> str:
    """A name or a type, whatever its layout."""
    return _NEEDLESS_SPACE.sub("", " ".join(code[:_LONGEST_NAME].decode(errors="replace").split()))


def qualified(scope: str, name: str) -> str:
    return f"{scope[-_LONGEST_NAME:]}.{name}" if scope and name else scope or name


def distinct_spans(functions: list[Function]) -> list[FunctionSpan]:
    """The functions that have a name and a body. Namesakes get their parameter types, or else a number."""
    listed = [function for function in functions if function.name and function.complexity]
    signatures = {(function.name, *function.parameter_types) for function in listed}
    overloads = Counter(signature[0] for signature in signatures)
    taken: Counter[str] = Counter()
    spans = []
    for function in listed:
        name = function.name
        if overloads[name] > 1:
            name += f"({', '.join(function.parameter_types)})"
        while taken[name]:
            taken[name] += 1
            name += f"#{taken[name]}"
        taken[name] = 1
        spans.append(FunctionSpan(name, function.first, function.last))
    return spans


def find_functions(
    source: bytes, found: Found, guards: list[int], overloading: bool
) -> tuple[list[Function], list[int]]:
    """The functions of a parse tree and the lines of their decisions, both in order.

    `guards` are the offsets of decisions that the tree lacks.
    """
    decisions = [(offset, 0, 2, None) for offset in guards]
    events: list[tuple[int, int, int, Node | None]] = [
        (node.start_byte, -node.end_byte, rank, node)
        for rank, kind in enumerate(("scope", "function", "decision"))
        for node in found[kind]
        if kind != "decision" or not _DEFAULT_CASE.match(source, node.start_byte)
    ]
    reader, lines = NameReader(source), LineIndex(source)
    functions: list[Function] = []
    decision_lines = []
    enclosing: list[tuple[int, str, Function | None]] = [(sys.maxsize, "", None)]
    for start, negated_end, rank, node in sorted(events + decisions, key=lambda event: event[:3]):
        while enclosing[-1][0] <= start:
            enclosing.pop()
        _, scope, outer = enclosing[-1]
        if rank == 2 or node is None:
            if outer and outer.complexity:
                outer.complexity += 1
                decision_lines.append(lines.of(start))
            continue
        name = reader.name(node)
        if rank == 1:
            parameters = _parameters(node)
            outer = Function(
                qualified(scope, name or ANONYMOUS) if name or not outer else "",
                lines.of(_first_decorator(node).start_byte),
                lines.of((node.child_by_field_name("name") or node).start_byte),
                lines.of(start + len(source[start:-negated_end].rstrip()) - 1),
                # Go declares several names with one type.
                sum(max(1, len(parts[0].children_by_field_name("name"))) for parts in parameters),
                int(_has_body(node)),
                list(map(reader.parameter_type, parameters)) if overloading else [],
            )
            functions.append(outer)
        enclosing.append((-negated_end, qualified(scope, name), outer))
    return functions, decision_lines


class NameReader:
    """Reads names from the source, since the tree may be that of a repaired copy."""

    def __init__(self, source: bytes) -> None:
        self._source = source

    def name(self, node: Node) -> str:
        """What a function, or a scope around functions, adds to a qualified name."""
        kind, field = node.type, node.child_by_field_name
        if kind in _FIXED_NAMES:
            return _FIXED_NAMES[kind]
        if kind == "impl_item":
            return self._type_name(field("type"))
        if kind == "companion_object":
            return self._text(field("name")) or "Companion"
        if kind == "property_declaration" and not field("name"):
            variable = _child(node, "variable_declaration")
            return self._text(variable and variable.named_child(0))
        if kind.endswith("operator_declaration"):
            return text_of(b"operator " + self._text(field("operator") or field("type")).encode())
        name = _NOT_OF_A_NAME.sub("", self._text(field("name"))).replace("::", ".")
        if not name or kind in ("function_expression", "class"):
            name = self._assigned_name(node) or name
        return qualified(self._receiver(node), "~" * (kind == "destructor_declaration") + name)

    def parameter_type(self, parts: list[Node]) -> str:
        parameter = next((part for part in parts if part.type == "parameter"), parts[0])
        if parameter.type == "params":
            return self._text(parts[-2:][0])
        if parameter.type == "spread_parameter":
            return self._text(next(p for p in parameter.children if p.type != "modifiers")) + "..."
        last = parameter.named_children[-1:] or [parameter]
        return self._text(parameter.child_by_field_name("type") or last[0])

    def _text(self, node: Node | None) -> str:
        if node is None:
            return ""
        return text_of(self._source[node.start_byte : min(node.end_byte, node.start_byte + _LONGEST_NAME)])

    def _type_name(self, node: Node | None) -> str:
        return _NOT_OF_A_TYPE.sub("", self._text(node)).rpartition("::")[2]

    def _receiver(self, node: Node) -> str:
        """The type of a Go method or of a Kotlin extension."""
        if receiver := node.child_by_field_name("receiver"):
            declared = receiver.named_child(0) if receiver.named_child_count else None
            return self._type_name(declared and declared.child_by_field_name("type"))
        dot = _child(node, ".") if node.type == "function_declaration" else None
        return self._type_name(dot and dot.prev_sibling)

    def _assigned_name(self, value: Node) -> str:
        holder = value.parent
        while holder and holder.type in _WRAPPERS:
            value, holder = holder, holder.parent
        if holder is None:
            return ""
        if holder.type == "export_statement":
            return "" if value.child_by_field_name("name") else "default"
        targets = (holder.child_by_field_name(field) for field in _TARGET_FIELDS)
        target = next(filter(None, targets), None)
        operator = value.prev_sibling
        if not target or not operator or operator.type not in ("=", ":=", ":"):
            return ""
        name = self._text(target)
        if target.type in _PHP_VARIABLES:
            name = name.lstrip("$").replace("->", ".")
        name = _NOT_OF_A_NAME.sub("", name)
        return name if _DOTTED_NAME.fullmatch(name) else ""


def _child(node: Node, kind: str) -> Node | None:
    return next((child for child in node.children if child.type == kind), None)


def _first_decorator(function: Node) -> Node:
    while (before := function.prev_sibling) and before.type in DECORATORS:
        function = before
    return function


def _has_body(function: Node) -> bool:
    return bool(function.child_by_field_name("body")) or any(c.type in _BODIES for c in function.children)


def _parameters(function: Node) -> list[list[Node]]:
    """The nodes of each parameter."""
    if only := function.child_by_field_name("parameter"):
        return [[only]]
    lists = [*function.children_by_field_name("parameters"), _child(function, "function_value_parameters")]
    return [
        list(parts)
        for listed in lists
        if listed and listed.type != "type_parameters"
        for is_comma, parts in groupby(filter(_is_of_parameter, listed.children), lambda n: n.type == ",")
        if not is_comma
    ]


def _is_of_parameter(node: Node) -> bool:
    is_short = node.end_byte - node.start_byte <= _LONGEST_NON_PARAMETER
    return not node.is_extra and not (is_short and node.text in _NOT_PARAMETERS)
