"""The metrics of a class's members, its ancestors and descendants, and its coupling to other types."""

from collections.abc import Iterable
from typing import NamedTuple

from labelkit.source.metrics.java.declarations import (
    CONSTRUCTOR,
    FIELD,
    FROM_NAME,
    FROM_SCOPE,
    FROM_SUPER,
    FROM_THIS,
    FROM_TYPE,
    MethodDeclaration,
    Uses,
)
from labelkit.source.metrics.java.project import Project, Type, signature
from labelkit.source.metrics.size import ratio, rounded

_Value = Type | str | None
"""An expression's type, or the name so far if it may yet turn out to be a package's."""
_LONGEST_PACKAGE = 500


class Descent(NamedTuple):
    """What one descendant adds to a top-level ancestor's metrics."""

    path: str
    """Of the ancestor's file."""
    distance: int
    overloads: int
    overrides: int


def ancestors_of(project: Project, declared: Type) -> list[Type]:
    """The project's classes along the `extends` chain, nearest first. A cycle is followed once round."""
    chain = {declared: None}
    parent = project.superclass(declared)
    while parent and parent not in chain and not parent.declaration.is_interface:
        chain[parent] = None
        parent = project.superclass(parent)
    return list(chain)[1:]


def descents(declared: Type, ancestors: list[Type]) -> list[Descent]:
    return [
        Descent(ancestor.unit.path, distance, _overloads(ancestor, declared), _overrides(ancestor, declared))
        for distance, ancestor in enumerate(ancestors, 1)
        if not ancestor.outer
    ]


def downwards(below: list[Descent]) -> dict[str, float]:
    return {
        "NOC": sum(descent.distance == 1 for descent in below),
        "NOD": len(below),
        "CLD": max((descent.distance for descent in below), default=0),
        "SPD": sum(descent.overloads for descent in below),
        "DPD": sum(descent.overrides for descent in below),
    }


def members(measured: Type) -> dict[str, float]:
    methods = measured.methods
    static = sum(method.is_static for method in methods)
    public = sum(method.is_public for method in methods)
    return {
        "NLM": len(methods),
        "NCM": static,
        "NIM": len(methods) - static,
        "Nmpub": public,
        "NMNpub": len(methods) - public,
        "NAIMP": len(measured.declaration.fields),
    }


def upwards(
    project: Project, measured: Type, ancestors: list[Type], calling_super: Iterable[int]
) -> dict[str, float]:
    topmost = (ancestors or [measured])[-1]
    extends_library = bool(topmost.declaration.superclass) and not project.superclass(topmost)
    depth = len(ancestors) + extends_library
    inherited: dict[tuple[str, str, str], MethodDeclaration] = {}
    for ancestor in reversed(ancestors):
        inherited |= ancestor.inheritable
    overriding = measured.inheritable.keys() & inherited.keys()
    extending = {signature(measured.methods[number]) for number in calling_super}
    replacing = sum(key not in extending and not inherited[key].is_empty for key in overriding)
    new = [key for key in map(signature, measured.methods) if key not in inherited]
    overridden, added = len(overriding), len(set(new))
    purity = [
        ratio(replacing, overridden),
        ratio(overridden, len(inherited)),
        depth / (depth + 1) * added / (added + 1),
    ]
    return {
        "NM": len(inherited) + len(new),
        "NA": sum(len(holder.declaration.fields) for holder in (measured, *ancestors)),
        "DIT": depth,
        "AID": depth,
        "NOA": depth,
        "NOP": int(bool(measured.declaration.superclass)),
        "NMO": overridden,
        "NMI": len(inherited) - overridden,
        "NMA": added,
        "SIX": rounded(ratio(overridden * depth, len(inherited) + added)),
        "PII": rounded(sum(purity) / len(purity)),
        "SPA": sum(_overloads(measured, ancestor) for ancestor in ancestors),
        "DPA": sum(_overrides(measured, ancestor) for ancestor in ancestors),
    }


def _overloads(measured: Type, other: Type) -> int:
    """The names that both declare, and for which `measured` has a parameter list that `other` lacks."""
    ours, theirs = measured.parameter_lists, other.parameter_lists
    return sum(not ours[name] <= theirs[name] for name in ours.keys() & theirs.keys())


def _overrides(measured: Type, other: Type) -> int:
    return len(measured.inheritable.keys() & other.inheritable.keys())


def coupling(project: Project, measured: Type, uses: Uses) -> dict[str, float]:
    trace = _Trace(project, measured, uses)
    lineage = set(project.lineage(measured))
    used = trace.used | {project.resolve(name, measured) for name in uses.types}
    inherited = sum(flow for callee, flow in trace.flows if callee in lineage)
    other = sum(flow for callee, flow in trace.flows if callee not in lineage)
    held = _held_types(project, measured)
    return {
        "CBO": len(used - lineage - {None}),
        "DAC": len(held),
        "DACquote": len(set(held)),
        "ICP": inherited + other,
        "IHICP": inherited,
        "NIHICP": other,
    }


def _held_types(project: Project, measured: Type) -> list[Type | str]:
    held: list[Type | str] = []
    for _, name, is_variable in measured.declaration.fields:
        if name and not is_variable:
            declared = project.resolve(name, measured)
            if not declared or not declared.declaration.is_interface:
                held.append(declared or name.rpartition(".")[2])
    return held


class _Trace:
    """Follows a class's chains of member accesses as far as they stay in the project."""

    def __init__(self, project: Project, measured: Type, uses: Uses) -> None:
        self.used: set[Type | None] = set()
        self.flows: list[tuple[Type, int]] = []
        """The class that a call goes to, and one more than the callee's parameters for each call site."""
        self._project = project
        self._measured = measured
        values: dict[int, _Value] = {FROM_THIS: measured, FROM_SUPER: project.superclass(measured)}
        for index, (receiver, name, arguments) in enumerate(uses.steps):
            if receiver == FROM_TYPE:
                values[index] = project.resolve(name, measured)
            elif receiver == FROM_NAME:
                values[index] = self._bare_name(name)
            elif receiver == FROM_SCOPE:
                values[index] = self._call(self._holders_of(name), name, arguments, uses.call_sites[index])
            elif (owner := values[receiver]) is None:
                values[index] = None
            elif isinstance(owner, str):
                values[index] = self._in_package(owner, name) if arguments == FIELD else None
            elif arguments == FIELD:
                values[index] = self._member(owner, name)
            elif name == CONSTRUCTOR:
                self._call([owner], name, arguments, uses.call_sites[index])
                values[index] = owner
            else:
                values[index] = self._call(project.lineage(owner), name, arguments, uses.call_sites[index])

    def _holders_of(self, name: str) -> list[Type]:
        """Where a member that is named without a receiver may be declared."""
        unit = self._measured.unit
        holders = self._project.lineage(self._measured)
        single = unit.imports.get(name)
        for source in [single.rpartition(".")[0]] if single else unit.wildcards:
            if imported := self._project.qualified(source, unit):
                holders = holders + self._project.lineage(imported)
        return holders

    def _bare_name(self, name: str) -> _Value:
        if holder := _holder_of_field(self._holders_of(name), name):
            return self._field(holder, name)
        return self._named(self._project.resolve(name, self._measured)) or name

    def _in_package(self, package: str, name: str) -> _Value:
        if len(package) > _LONGEST_PACKAGE:
            return None
        full_name = f"{package}.{name}"
        return self._named(self._project.qualified(full_name, self._measured.unit)) or full_name

    def _member(self, owner: Type, name: str) -> Type | None:
        if holder := _holder_of_field(self._project.lineage(owner), name):
            return self._field(holder, name)
        return self._named(self._project.member_type(owner, name))

    def _named(self, declared: Type | None) -> Type | None:
        self.used.add(declared)
        return declared

    def _field(self, holder: Type, name: str) -> Type | None:
        self.used.add(holder)
        return self._project.resolve(holder.field_types[name], holder)

    def _call(self, holders: list[Type], name: str, arguments: int, sites: int) -> Type | None:
        if found := _callee(holders, name, arguments):
            holder, method = found
            self.used.add(holder)
            if holder is not self._measured and not holder.declaration.is_interface:
                self.flows.append((holder, sites * (1 + method.arity)))
            return self._project.resolve(method.result, holder)
        # A record's accessors are not written out.
        if holders[0].declaration.is_record and not arguments and name in holders[0].field_types:
            self.flows += [(holders[0], sites)] * (holders[0] is not self._measured)
            return self._field(holders[0], name)
        return None


def _holder_of_field(holders: Iterable[Type], name: str) -> Type | None:
    return next((holder for holder in holders if name in holder.field_types), None)


def _callee(holders: list[Type], name: str, arguments: int) -> tuple[Type, MethodDeclaration] | None:
    """The nearest method that takes so many arguments. Their types are not compared."""
    variadic = None
    for holder in holders:
        for method in holder.overloads.get(name, ()):
            if method.arity == arguments:
                return holder, method
            if method.has_varargs and arguments >= method.arity - 1:
                variadic = variadic or (holder, method)
    return variadic
