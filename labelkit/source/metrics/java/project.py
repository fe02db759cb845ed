"""A release's Java types, and what a name means in each of them.

Every answer depends only on the types of the simple names that were looked up on the way to it.
Those are noted, so that an answer can be kept until one of them changes.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import starmap, takewhile
from operator import eq
from typing import Any, NamedTuple, TypeVar

from labelkit.source.metrics.java.declarations import (
    CONSTRUCTOR,
    Declaration,
    JavaFile,
    MethodDeclaration,
    Uses,
)

T = TypeVar("T")


class Unit:
    """A file at its place in the release."""

    def __init__(self, path: str, facts: JavaFile) -> None:
        self.path = path
        self.facts = facts
        self.imports = {name.rpartition(".")[2]: name for name in facts.imports}
        self.wildcards = [name.removesuffix(".*") for name in facts.imports if name.endswith(".*")]
        self.types: list[Type] = []
        for index, stored in enumerate(facts.declarations):
            self.types.append(Type(self, index, Declaration._make(stored)))


class Type:
    def __init__(self, unit: Unit, index: int, declaration: Declaration) -> None:
        self.unit = unit
        self.key = (unit.path, index)
        self.declaration = declaration
        self.name = declaration.name
        self.outer = unit.types[declaration.outer] if declaration.outer >= 0 else None
        self.container: str = self.outer.full_name if self.outer else unit.facts.package
        self.full_name: str = f"{self.container}.{self.name}" if self.container else self.name

    def outwards(self) -> Iterator["Type"]:
        scope: Type | None = self
        while scope:
            yield scope
            scope = scope.outer

    @cached_property
    def methods(self) -> list[MethodDeclaration]:
        return list(map(MethodDeclaration._make, self.declaration.methods))

    @cached_property
    def overloads(self) -> dict[str, list[MethodDeclaration]]:
        named: dict[str, list[MethodDeclaration]] = {}
        for method in self.methods:
            named.setdefault(method.name, []).append(method)
        return named

    @cached_property
    def field_types(self) -> dict[str, str]:
        return {name: type_name for name, type_name, _ in self.declaration.fields}

    @cached_property
    def inheritable(self) -> dict[tuple[str, str, str], MethodDeclaration]:
        """By signature."""
        methods = (method for method in self.methods if not method.is_private and method.name != CONSTRUCTOR)
        return {signature(method): method for method in methods}

    @cached_property
    def parameter_lists(self) -> dict[str, set[str]]:
        """Of the inheritable methods, by name."""
        lists: dict[str, set[str]] = {}
        for name, parameters, _ in self.inheritable:
            lists.setdefault(name, set()).add(parameters)
        return lists


def signature(method: MethodDeclaration) -> tuple[str, str, str]:
    return method.name, method.parameters, method.returns


class Project:
    def __init__(self) -> None:
        self.looked_up: set[str] = set()
        """The simple names that the answers so far depend on."""
        self._by_name: dict[str, dict[str, list[Type]]] = {}
        self._answers: dict[tuple, tuple[Any, set[str]]] = {}

    def add(self, unit: Unit) -> None:
        self._answers.clear()
        for declared in unit.types:
            self._by_name.setdefault(declared.name, {}).setdefault(declared.container, []).append(declared)

    def remove(self, unit: Unit) -> None:
        self._answers.clear()
        for declared in unit.types:
            containers = self._by_name[declared.name]
            containers[declared.container].remove(declared)
            if not containers[declared.container]:
                del containers[declared.container]

    def resolve(self, name: str, scope: Type) -> Type | None:
        """The project's type that a name means inside `scope`. None for a library's type."""
        last = name.rpartition(".")[2]
        self.looked_up.add(last)
        if not last or not self._by_name.get(last):
            return None
        return self._remember(self._resolve, name, scope)

    def member_type(self, owner: Type, name: str) -> Type | None:
        self.looked_up.add(name)
        if not self._by_name.get(name):
            return None
        return self._first([holder.full_name for holder in self.lineage(owner)], name, owner.unit)

    def qualified(self, name: str, unit: Unit) -> Type | None:
        container, _, last = name.rpartition(".")
        return self._first([container], last, unit)

    def lineage(self, declared: Type) -> list[Type]:
        """A type and all its supertypes in the project, classes before interfaces."""
        return self._remember(self._lineage, declared)

    def superclass(self, declared: Type) -> Type | None:
        """The project's type after `extends`, or after `new` for an anonymous class."""
        return self._remember(self._resolve_in_header, declared.declaration.superclass, declared, True)

    def _remember(self, work: Callable[..., T], *arguments: object) -> T:
        key = (work.__name__, *arguments)
        known = self._answers.get(key)
        if known is None:
            asked_before, self.looked_up = self.looked_up, set()
            known = self._answers[key] = work(*arguments), self.looked_up
            self.looked_up = asked_before
        self.looked_up |= known[1]
        return known[0]

    def _lineage(self, declared: Type) -> list[Type]:
        found, seen = [declared], {declared}
        for current in found:
            for name in (current.declaration.superclass, *current.declaration.interfaces):
                # Inherited member types are left out here, since finding them takes a lineage.
                parent = name and self._remember(self._resolve_in_header, name, current, False)
                if parent and parent not in seen:
                    seen.add(parent)
                    found.append(parent)
        return sorted(found, key=lambda held: held is not declared and held.declaration.is_interface)

    def _resolve_in_header(self, name: str, declared: Type, inherited: bool) -> Type | None:
        """A type's own members are not in scope in its header."""
        return (
            self._resolve_from(name, list(declared.outwards())[1:], declared.unit, inherited)
            if name
            else None
        )

    def _resolve(self, name: str, scope: Type) -> Type | None:
        return self._resolve_from(name, list(scope.outwards()), scope.unit, True)

    def _resolve_from(self, name: str, scopes: list[Type], unit: Unit, inherited: bool) -> Type | None:
        first, *rest = name.split(".")
        holders = [holder for scope in scopes for holder in self.lineage(scope)] if inherited else scopes
        containers = [holder.full_name for holder in holders]
        if first in unit.imports:
            containers.append(unit.imports[first].rpartition(".")[0])
        else:
            containers += [unit.facts.package, *unit.wildcards]
        found = self._first(containers, first, unit)
        if not found:
            return self.qualified(name, unit) if rest else None
        for member in rest:
            if found:
                found = (
                    self.member_type(found, member)
                    if inherited
                    else self._first([found.full_name], member, unit)
                )
        return found

    def _first(self, containers: list[str], name: str, unit: Unit) -> Type | None:
        self.looked_up.add(name)
        declared_in = self._by_name.get(name, {})
        for container in containers:
            if namesakes := declared_in.get(container):
                return namesakes[0] if len(namesakes) == 1 else _nearest(namesakes, unit)
        return None


def _nearest(namesakes: list[Type], unit: Unit) -> Type:
    """Several modules of a project may declare one name. The nearest is the likeliest to be meant."""

    def distance(declared: Type) -> tuple[int, tuple[str, int]]:
        pairs = zip(declared.unit.path.split("/"), unit.path.split("/"), strict=False)
        return -sum(takewhile(bool, starmap(eq, pairs))), declared.key

    return min(namesakes, key=distance)


class Dependencies(NamedTuple):
    """Simple names of types."""

    looked_up: tuple[str, ...]
    ancestors: tuple[str, ...]


class Changes:
    """Tells which files' metrics a release's changes can reach.

    A file's metrics depend on the headers of the types that it looks up by simple name, on those of
    their members that it names, and on all the members of its ancestors.
    """

    def __init__(self) -> None:
        self._types: set[str] = set()
        self._members: dict[str, set[str]] = {}

    def add(self, before: Unit | None, after: Unit | None) -> None:
        if not before or not after or _headers(before) != _headers(after):
            self._types.update(declared.name for unit in (before, after) if unit for declared in _named(unit))
            return
        for old, new in zip(_named(before), _named(after), strict=True):
            old_members, new_members = _members(old), _members(new)
            for name in old_members.keys() | new_members.keys():
                if old_members.get(name) != new_members.get(name):
                    self._members.setdefault(new.name, set()).add(name)

    def reach(self, unit: Unit, dependencies: Dependencies) -> bool:
        if not self._types.isdisjoint(dependencies.looked_up):
            return True
        altered = self._members.keys() & dependencies.looked_up
        if not altered:
            return False
        if not altered.isdisjoint(dependencies.ancestors):
            return True
        named = {name for uses in map(Uses._make, unit.facts.uses) for _, name, _ in uses.steps}
        return any(not named.isdisjoint(self._members[name]) for name in altered)


def _named(unit: Unit) -> list[Type]:
    """No other file can reach an anonymous class."""
    return [declared for declared in unit.types if declared.name]


def _with_import(name: str, unit: Unit) -> tuple[str, str | None]:
    return name, unit.imports.get(name.partition(".")[0])


def _headers(unit: Unit) -> list:
    headers: list = [unit.wildcards]
    for declared in _named(unit):
        header = declared.declaration
        supertypes = [_with_import(name, unit) for name in (header.superclass, *header.interfaces)]
        headers.append((declared.full_name, header.is_interface, header.is_record, supertypes))
    return headers


def _members(declared: Type) -> dict[str, list]:
    members: dict[str, list] = {}
    for name, type_name, _ in declared.declaration.fields:
        members.setdefault(name, []).append(_with_import(type_name, declared.unit))
    for method in declared.methods:
        members.setdefault(method.name, []).append((method, _with_import(method.result, declared.unit)))
    return members
