"""What is kept of a Java file, and how a type's header, fields and methods are read from its tree.

It is stored as plain tuples, and named when read.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from tree_sitter import Node

from labelkit.source.languages import JAVA

CONSTRUCTOR = "<init>"

# Where a chain of member accesses starts. Any other receiver is the index of an earlier step.
FROM_TYPE, FROM_NAME, FROM_THIS, FROM_SUPER, FROM_SCOPE = range(-5, 0)
FIELD = -1
"""A step's argument count when it is no call."""
Step = tuple[int, str, int]
"""Receiver, name and argument count."""


_METHODS = frozenset(JAVA.functions.split())
_FIELDS = {"field_declaration", "constant_declaration"}
_INTERFACES = {"interface_declaration", "annotation_type_declaration"}
_PRIMITIVES = {"void", "boolean", "byte", "short", "int", "long", "char", "float", "double"}

_NOT_TYPE = re.compile(r"/\*.*?(?:\*/|\Z)|//[^\n]*+|@[\w.]++(?:\([^()]*+\))?|\s++", re.DOTALL | re.ASCII)
_QUALIFIER = re.compile(r"(?<![\w$])[\w$]++\.(?!\.)")
_LONGEST_TYPE = 2000


class MethodDeclaration(NamedTuple):
    name: str
    parameters: str
    """Their types as a signature spells them."""
    returns: str
    """As a signature spells it."""
    result: str
    """The name of the type returned, without arguments or dimensions. Empty for a primitive."""
    arity: int
    has_varargs: bool
    is_public: bool
    is_private: bool
    is_static: bool
    is_empty: bool


class Declaration(NamedTuple):
    """A type, as other files see it."""

    name: str
    """Empty for an anonymous class."""
    outer: int
    """The index of the declaration around it, or -1."""
    is_interface: bool
    is_record: bool
    superclass: str
    interfaces: tuple[str, ...]
    fields: tuple[tuple[str, str, bool], ...]
    """Name, name of the type, and whether that is a type variable's bound."""
    methods: tuple[tuple, ...]


class Uses(NamedTuple):
    """What a top-level type's own code refers to."""

    declaration: int
    types: tuple[str, ...]
    steps: tuple[Step, ...]
    call_sites: tuple[int, ...]
    """For each step, how often own methods make that call."""
    calling_super: tuple[int, ...]
    """The methods that call their inherited namesake."""


class JavaFile(NamedTuple):
    package: str
    imports: tuple[str, ...]
    declarations: tuple[tuple, ...]
    uses: tuple[tuple, ...]
    class_entropy: float
    method_entropy: float


@lru_cache(maxsize=20_000)
def _type_texts(written: str) -> tuple[str, str]:
    """A type as a signature spells it, and its name alone."""
    bare = _NOT_TYPE.sub("", written)
    name = bare.partition("<")[0].partition("[")[0]
    return _QUALIFIER.sub("", bare), "" if name in _PRIMITIVES else name


def members_of(declaration: Node) -> list[Node]:
    body = declaration if declaration.type == "class_body" else declaration.child_by_field_name("body")
    members = body.named_children if body else []
    # Members follow an enum's constants one level down, and recovery from an error may wrap some too.
    wrappers = [member for member in members if member.type in ("enum_body_declarations", "ERROR")]
    return members + [member for wrapper in wrappers for member in wrapper.named_children]


def is_method(member: Node) -> bool:
    return member.type in _METHODS


class Reader:
    """Reads one file's nodes. Its text is decoded as Latin-1, so that offsets in bytes index it."""

    def __init__(self, source: bytes, type_parameters: list[Node]) -> None:
        self.text = source.decode("latin-1")
        self.bounds: dict[str, str] = {}
        for parameter in sorted(type_parameters, key=lambda node: node.start_byte):
            parts = {child.type: child for child in parameter.named_children}
            bound = parts["type_bound"].named_child(0) if "type_bound" in parts else None
            self.bounds.setdefault(self.of(parts.get("type_identifier")), self._type_text(bound)[1])

    def of(self, node: Node | None) -> str:
        return self.text[node.start_byte : node.end_byte] if node else ""

    def type_name(self, node: Node | None) -> str:
        """The class that values of this type, or its elements, belong to. Empty if there is none."""
        name = self._type_text(node)[1]
        return self.bounds.get(name, name)

    def declaration(self, node: Node, members: list[Node], outer: int, created: Node | None) -> Declaration:
        """`created` is the type after `new`, for an anonymous class."""
        name = self.of(node.child_by_field_name("name"))
        is_interface, is_record = node.type in _INTERFACES, node.type == "record_declaration"
        components = self._parameters(node) if is_record else []
        fields = [self._field(variable, type_node) for variable, type_node, _ in components]
        methods = []
        for member in members:
            kind = member.type
            if kind in _METHODS:
                compact = kind == "compact_constructor_declaration"
                methods.append(self._method(member, components if compact else None, is_interface))
            elif kind in _FIELDS:
                type_node = member.child_by_field_name("type")
                for declarator in member.children_by_field_name("declarator"):
                    fields.append(self._field(declarator.child_by_field_name("name"), type_node))
            elif kind == "enum_constant":
                fields.append((self.of(member.child_by_field_name("name")), name, False))
        if node.type == "enum_declaration":
            methods += _enum_methods(name)
        superclass, interfaces = self._supertypes(node)
        superclass = superclass or self.type_name(created)
        stored = tuple(map(tuple, methods))
        return Declaration(
            name, outer, is_interface, is_record, superclass, interfaces, tuple(fields), stored
        )

    def _type_text(self, node: Node | None) -> tuple[str, str]:
        if node is None:
            return "", ""
        start = node.start_byte
        return _type_texts(self.text[start : min(node.end_byte, start + _LONGEST_TYPE)])

    def _field(self, name: Node | None, type_node: Node | None) -> tuple[str, str, bool]:
        return self.of(name), self.type_name(type_node), self._type_text(type_node)[1] in self.bounds

    def _supertypes(self, node: Node) -> tuple[str, tuple[str, ...]]:
        superclass, interfaces = "", []
        for clause in node.named_children:
            if clause.type == "superclass":
                superclass = self.type_name(clause.children[-1])
            elif clause.type in ("super_interfaces", "extends_interfaces"):
                interfaces = [self.type_name(listed) for listed in clause.children[-1].named_children]
        return superclass, tuple(filter(None, interfaces))

    def _parameters(self, node: Node) -> list[tuple[Node | None, Node | None, str]]:
        """Each parameter's name and type, and what follows the type in a signature."""
        listed = node.child_by_field_name("parameters")
        parameters = []
        for parameter in listed.named_children if listed else ():
            if parameter.type == "formal_parameter":
                field = parameter.child_by_field_name
                parameters.append((field("name"), field("type"), self._type_text(field("dimensions"))[0]))
            elif parameter.type == "spread_parameter":
                parameters.append((*spread_parts(parameter), "..."))
        return parameters

    def _method(self, node: Node, components: list | None, in_interface: bool) -> MethodDeclaration:
        parameters = self._parameters(node) if components is None else components
        returned, body = node.child_by_field_name("type"), node.child_by_field_name("body")
        first = node.child(0)
        modifiers = [word.type for word in first.children] if first and first.type == "modifiers" else []
        return MethodDeclaration(
            self.of(node.child_by_field_name("name")) if returned else CONSTRUCTOR,
            ",".join([self._type_text(type_node)[0] + suffix for _, type_node, suffix in parameters]),
            self._type_text(returned)[0],
            self.type_name(returned),
            len(parameters),
            bool(parameters) and parameters[-1][2] == "...",
            "public" in modifiers or (in_interface and "private" not in modifiers),
            "private" in modifiers,
            "static" in modifiers,
            body is None or all(child.is_extra for child in body.named_children),
        )


def spread_parts(parameter: Node) -> tuple[Node | None, Node | None]:
    """The name and type of `T... name`, for which the grammar has no fields."""
    parts = [part for part in parameter.named_children if part.type != "modifiers" and not part.is_extra]
    return (parts[-1].child_by_field_name("name"), parts[0]) if parts else (None, None)


def _enum_methods(name: str) -> list[MethodDeclaration]:
    """The two methods that the compiler adds. They count as instance methods, as in the published data."""
    values = MethodDeclaration("values", "", f"{name}[]", name, 0, False, True, False, False, False)
    return [values, values._replace(name="valueOf", parameters="String", returns=name, arity=1)]
