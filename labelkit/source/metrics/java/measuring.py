"""Measure one Java file: one query finds the nodes, and their positions tell whose they are."""

import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from operator import attrgetter, itemgetter
from typing import NamedTuple

from tree_sitter import Node

from labelkit.source.grammars import Found, find
from labelkit.source.languages import JAVA
from labelkit.source.limits import check_type_nesting
from labelkit.source.metrics.java.declarations import (
    CONSTRUCTOR,
    FIELD,
    FROM_NAME,
    FROM_SCOPE,
    FROM_SUPER,
    FROM_THIS,
    FROM_TYPE,
    Declaration,
    JavaFile,
    MethodDeclaration,
    Reader,
    Step,
    Uses,
    is_method,
    members_of,
    spread_parts,
)
from labelkit.source.metrics.size import CodeLines, FunctionSize, Sizes, rounded

REFERENCE_KINDS = (
    "method_invocation field_access object_creation_expression"
    " explicit_constructor_invocation method_reference"
)
VARIABLE_KINDS = (
    "formal_parameter spread_parameter catch_formal_parameter resource enhanced_for_statement"
    " instanceof_expression type_pattern record_pattern_component"
)
NO_METHOD = -1


# The grammar's keywords will not do: `record`, `open` and `to` are among them, and are names elsewhere.
_RESERVED = (
    b"abstract assert boolean break byte case catch char class const continue default do double else enum"
    b" extends false final finally float for goto if implements import instanceof int interface long native"
    b" new null package private protected public return short static strictfp super switch synchronized this"
    b" throw throws transient true try void volatile while"
)
_KEYWORDS = frozenset(_RESERVED.split())
_ONLY_WORDS = bytes(byte if byte > 127 or chr(byte).isalnum() or byte in b"_$" else 32 for byte in range(256))
_DIGITS = b"0123456789"


_KINDS = {
    "scope": JAVA.scopes,
    "function": JAVA.functions,
    "statement": "field_declaration constant_declaration local_variable_declaration expression_statement"
    " explicit_constructor_invocation if_statement while_statement do_statement switch_expression"
    " try_statement try_with_resources_statement synchronized_statement return_statement throw_statement"
    " break_statement continue_statement assert_statement yield_statement",
    "for_loop": "for_statement enhanced_for_statement",
    "decision": JAVA.decisions,
    "reference": f"{REFERENCE_KINDS} local_variable_declaration",
    "variable": VARIABLE_KINDS,
    "type_name": "type_identifier scoped_type_identifier",
    "type_parameter": "type_parameter",
    "creation": "object_creation_expression enum_constant",
}
_HEADER_LINE = re.compile(r"(?<![\w$])(package|import)\s++(?:static\s++)?([^;(){}]*+);?", re.ASCII)
_ANNOTATIONS = {"annotation", "marker_annotation"}
_start = attrgetter("start_byte")


class Recorder:
    """Records a class's calls and field accesses, to be resolved once the release is known.

    It is given the class's nodes, each after those inside it. `order.lines().size()` becomes three
    steps, each naming the one before as its receiver. Local variables are replaced by their types.
    """

    def __init__(self, reader: Reader) -> None:
        self.steps: dict[Step, int] = {}
        self.call_sites: Counter[int] = Counter()
        self.super_calls: set[tuple[int, str, int]] = set()
        """Method, and name and argument count of what it calls on `super`."""
        self._reader = reader
        self._method = NO_METHOD
        self._variables: dict[str, int | None] = {}
        self._step_of_node: dict[int, int] = {}

    def add(self, node: Node, method: int) -> None:
        if method != self._method:
            self._method, self._variables = method, {}
        kind, field = node.type, node.child_by_field_name
        if kind == "method_invocation":
            receiver = field("object")
            self._call(
                node, self._value(receiver) if receiver else FROM_SCOPE, self._reader.of(field("name"))
            )
        elif kind == "local_variable_declaration":
            for declarator in node.children_by_field_name("declarator"):
                part = declarator.child_by_field_name
                self._declare(part("name"), field("type"), part("value"))
        elif kind == "field_access":
            if (owner := self._value(field("object"))) is not None:
                self._step_of_node[node.id] = self._step(owner, self._reader.of(field("field")), FIELD)
        elif kind == "object_creation_expression":
            self._call(node, self._instance(field("type")), CONSTRUCTOR)
        elif kind == "explicit_constructor_invocation":
            self._call(node, self._value(field("constructor")), CONSTRUCTOR)
        elif kind == "method_reference":
            self._value(node.child(0))
        else:
            self._declare(*_name_and_type(node), field("value") if kind == "resource" else None)

    def _step(self, receiver: int, name: str, arguments: int) -> int:
        return self.steps.setdefault((receiver, name, arguments), len(self.steps))

    def _instance(self, type_node: Node | None) -> int | None:
        name = self._reader.type_name(type_node)
        return self._step(FROM_TYPE, name, FIELD) if name else None

    def _declare(self, name: Node | None, type_node: Node | None, value: Node | None) -> None:
        inferred = self._reader.of(type_node) == "var"
        self._variables[self._reader.of(name)] = self._value(value) if inferred else self._instance(type_node)

    def _call(self, node: Node, receiver: int | None, name: str) -> None:
        arguments = node.child_by_field_name("arguments")
        if receiver is None or arguments is None:
            return
        count = arguments.named_child_count
        if arguments.child_count != max(2, 2 * count + 1):
            count = sum(not argument.is_extra for argument in arguments.named_children)
        step = self._step_of_node[node.id] = self._step(receiver, name, count)
        if self._method != NO_METHOD:
            self.call_sites[step] += 1
            if receiver == FROM_SUPER:
                self.super_calls.add((self._method, name, count))

    def _value(self, node: Node | None) -> int | None:
        """The step that gives an expression's type, if one does."""
        while node:
            kind = node.type
            if kind == "identifier":
                name = self._reader.of(node)
                return (
                    self._variables[name] if name in self._variables else self._step(FROM_NAME, name, FIELD)
                )
            if kind == "this":
                return FROM_THIS
            if kind == "super":
                return FROM_SUPER
            if kind == "cast_expression":
                return self._instance(node.child_by_field_name("type"))
            if kind not in ("parenthesized_expression", "array_access"):
                return self._step_of_node.get(node.id)
            node = node.named_child(0) if node.named_child_count else None
        return None


def _name_and_type(variable: Node) -> tuple[Node | None, Node | None]:
    kind, field = variable.type, variable.child_by_field_name
    if kind == "spread_parameter":
        return spread_parts(variable)
    if kind == "catch_formal_parameter":
        types = [child for child in variable.named_children if child.type == "catch_type"]
        return field("name"), types[0].child(0) if types else None
    if kind in ("type_pattern", "record_pattern_component"):
        return variable.children[-1], variable.child(0)
    return field("name"), field("right" if kind == "instanceof_expression" else "type")


def identifier_entropy(lines: Sequence[bytes], numbers: Iterable[int]) -> float:
    """Over the numbered lines of a skeleton."""
    words = Counter(b" ".join(map(lines.__getitem__, numbers)).translate(_ONLY_WORDS).split())
    counts = [count for word, count in words.items() if word not in _KEYWORDS and word[0] not in _DIGITS]
    total = sum(counts)
    alike = Counter(counts).items()
    return rounded(math.fsum(names * count / total * math.log2(total / count) for count, names in alike))


class _Type(NamedTuple):
    node: Node
    members: list[Node]
    declaration: Declaration


class _Owners:
    """Tells which top-level type, and which of its methods, a position belongs to."""

    def __init__(self, types: list[_Type]) -> None:
        # A position belongs to the last change of owner at or before it.
        changes: list[tuple[int, bool, int, int]] = []
        nested: list[int] = []
        for index, (node, members, declaration) in enumerate(types):
            if declaration.outer < 0:
                changes.append((node.start_byte, True, index, NO_METHOD))
                for number, method in enumerate(filter(is_method, members)):
                    changes += (
                        (method.start_byte, True, index, number),
                        (method.end_byte, False, index, NO_METHOD),
                    )
            elif types[declaration.outer].declaration.outer < 0:
                nested += node.byte_range
        changes.sort()
        self._positions = [change[0] for change in changes]
        self._owners = [None, *(change[2:] for change in changes)]
        self._nested = nested

    def at(self, position: int) -> tuple[int, int] | None:
        """None inside a nested, local or anonymous class."""
        if bisect_right(self._nested, position) % 2:
            return None
        return self._owners[bisect_right(self._positions, position)]


def find_java_kinds(root: Node) -> Found:
    found = find(JAVA, root, **_KINDS)
    return found | {"type": [node for node in found["scope"] if node.type != "enum_constant"]}


def measure_java(
    path: str, source: bytes, root: Node, found: Found, lines: list[bytes]
) -> tuple[Sizes, JavaFile]:
    """`lines` are those of the file's skeleton."""
    reader = Reader(source, found["type_parameter"])
    types = _types(path, root, found, reader)
    owners = _Owners(types)
    code_lines = CodeLines(lines)
    top_level = [declared for declared in types if declared.declaration.outer < 0]
    declared_on = set(chain.from_iterable(_line_range(top.node, _first_line(top.node)) for top in top_level))
    loc = sum(1 for number in declared_on if lines[number].strip())
    functions = _functions(types, owners, found["decision"], source, code_lines)
    header = b" ".join(lines[: top_level[0].node.start_point[0] + 1] if top_level else lines)
    facts = JavaFile(
        *_package_and_imports(header.decode("latin-1")),
        tuple(tuple(declared.declaration) for declared in types),
        _uses(types, owners, found, reader),
        *_entropies(top_level, lines),
    )
    return Sizes(loc, _count_statements(found), functions), facts


def _types(path: str, root: Node, found: Found, reader: Reader) -> list[_Type]:
    """Every type in the order of the source, anonymous ones too."""
    nodes: list[tuple[Node, Node | None]] = [(node, None) for node in found["type"]]
    for creation in found["creation"]:
        last = creation.child(creation.child_count - 1)
        if last and last.type == "class_body":
            nodes.append((last, creation.child_by_field_name("type")))
    nodes.sort(key=lambda pair: pair[0].start_byte)
    types: list[_Type] = []
    enclosing: list[int] = []
    if loose := _outside(found["function"], [node for node, _ in nodes]):
        # A compact source file, or one whose class did not parse, is one class without a name.
        types.append(_Type(root, loose, reader.declaration(root, loose, -1, None)))
        enclosing.append(0)
    for node, created in nodes:
        while enclosing and types[enclosing[-1]].node.end_byte <= node.start_byte:
            enclosing.pop()
        check_type_nesting(path, len(enclosing) + 1)
        members, outer = members_of(node), enclosing[-1] if enclosing else -1
        enclosing.append(len(types))
        types.append(_Type(node, members, reader.declaration(node, members, outer, created)))
    return types


def _outside(methods: list[Node], types: list[Node]) -> list[Node]:
    bounds: list[int] = []
    for node in types:
        if not bounds or node.start_byte >= bounds[-1]:
            bounds += node.byte_range
    return sorted((node for node in methods if bisect_right(bounds, node.start_byte) % 2 == 0), key=_start)


def _first_line(declaration: Node) -> int:
    """Of the first token that is no annotation."""
    for child in declaration.children:
        for token in child.children if child.type == "modifiers" else [child]:
            if token.type not in _ANNOTATIONS and not token.is_extra:
                return token.start_point[0]
    return declaration.start_point[0]


def _name_line(declaration: Node) -> int:
    return (declaration.child_by_field_name("name") or declaration).start_point[0]


def _line_range(node: Node, first: int) -> range:
    row, column = node.end_point
    return range(first, row + bool(column))


def _count_statements(found: Found) -> int:
    starts = (loop.child_by_field_name("init") for loop in found["for_loop"])
    # A declaration that starts a loop has been counted as a statement already.
    assignments = sum(start is not None and start.type != "local_variable_declaration" for start in starts)
    once = len(found["type"]) + len(found["function"]) + len(found["statement"])
    return once + 2 * len(found["for_loop"]) + assignments


def _functions(
    types: list[_Type], owners: _Owners, decisions: list[Node], source: bytes, code_lines: CodeLines
) -> list[FunctionSize]:
    positions = (start for start in map(_start, decisions) if not source.startswith(b"default", start))
    decisions_in = Counter(map(owners.at, positions))
    functions = []
    for index, (_, members, declaration) in enumerate(types):
        if declaration.outer >= 0:
            continue
        nodes = filter(is_method, members)
        for number, (method, node) in enumerate(
            zip_longest(map(MethodDeclaration._make, declaration.methods), nodes)
        ):
            if node is None:
                functions.append(FunctionSize(-1, 0, method.arity, 1))
                continue
            first = _first_line(node)
            complexity = 1 + decisions_in[index, number] if node.child_by_field_name("body") else 0
            functions.append(
                FunctionSize(
                    first,
                    code_lines.between(first, _line_range(node, first).stop - 1),
                    method.arity,
                    complexity,
                )
            )
    return functions


def _package_and_imports(header: str) -> tuple[str, tuple[str, ...]]:
    named = [(keyword, "".join(name.split())) for keyword, name in _HEADER_LINE.findall(header)]
    package = next((name for keyword, name in named if keyword == "package"), "")
    return package, tuple(name for keyword, name in named if keyword == "import")


def _uses(types: list[_Type], owners: _Owners, found: Found, reader: Reader) -> tuple[tuple, ...]:
    recorders = {
        index: Recorder(reader) for index, declared in enumerate(types) if declared.declaration.outer < 0
    }
    # A variable is known from its start on, and an expression's type once those inside it are known.
    events = [(node.end_byte, -node.start_byte, node) for node in found["reference"]]
    events += [(node.start_byte, -node.start_byte, node) for node in found["variable"]]
    events.sort(key=itemgetter(0, 1))
    for _, negated_start, node in events:
        if owner := owners.at(-negated_start):
            recorders[owner[0]].add(node, owner[1])
    named: dict[int, set[str]] = {index: set() for index in recorders}
    for node in found["type_name"]:
        start = node.start_byte
        if reader.text[start - 1] != "." and (owner := owners.at(start)):
            named[owner[0]].add(reader.type_name(node))
    uses = []
    for index, recorder in recorders.items():
        methods = enumerate(map(MethodDeclaration._make, types[index].declaration.methods))
        calling_super = [n for n, method in methods if (n, method.name, method.arity) in recorder.super_calls]
        call_sites = tuple(recorder.call_sites[step] for step in range(len(recorder.steps)))
        names = tuple(sorted(named[index] - {""}))
        uses.append(tuple(Uses(index, names, tuple(recorder.steps), call_sites, tuple(calling_super))))
    return tuple(uses)


def _entropies(top_level: list[_Type], lines: Sequence[bytes]) -> tuple[float, float]:
    methods = [
        _line_range(node, _name_line(node)) for top in top_level for node in top.members if is_method(node)
    ]
    in_classes = set(chain.from_iterable(_line_range(top.node, _name_line(top.node)) for top in top_level))
    in_classes.difference_update(*(method[1:] for method in methods))
    return identifier_entropy(lines, in_classes), identifier_entropy(lines, set(chain.from_iterable(methods)))
