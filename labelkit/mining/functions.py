"""Functions as rows: those of each release, and which of them a file's label falls on."""

import marshal
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property, lru_cache

from labelkit.fixes import Fix
from labelkit.fixes.matching import Match
from labelkit.history.aliases import Aliases, same_code_moves, unit_name
from labelkit.mining.labels import Label, Undecided
from labelkit.mining.project import Project
from labelkit.mining.units import Source, Unit
from labelkit.runtime.errors import InputError
from labelkit.source.metrics.function import MeasuredFunction
from labelkit.source.outline import Outline, Packed

_AMONG_OTHERS = 0.8
"""How much less often a function is at fault if the fix mends others too, in the independent truth."""

_Code = tuple[str, str]
"""A function under its one name, and the hash of its code."""


class Functions:
    def __init__(self, project: Project) -> None:
        self._project, self._modules = project, project.modules
        self._unpacked: dict[bytes, dict[str, MeasuredFunction]] = {}
        self.in_files: set[str] = set()
        """The bugs that a labeller found in a file, in a function or not."""
        self._outline = lru_cache(maxsize=64)(Outline)
        self._by_function = cache(self._split)

    def of(self, source: Source) -> dict[str, MeasuredFunction]:
        """A file's functions by name, in order."""
        if source.measures not in self._unpacked:
            listed = marshal.loads(source.measures)
            self._unpacked[source.measures] = {one[0]: MeasuredFunction(*one) for one in listed}
        return self._unpacked[source.measures]

    @cached_property
    def hashes(self) -> list[dict[str, str]]:
        """For each release, the hash of each function by its `unit_name`."""

        @cache
        def named(path: str, source: Source) -> dict[str, str]:
            return {unit_name(path, name): function.hash for name, function in self.of(source).items()}

        hashes: list[dict[str, str]] = [{} for _ in self._modules.rows]
        for own, rows in zip(hashes, self._modules.rows, strict=True):
            for file in rows.items():
                own |= named(*file)
        return hashes

    @cached_property
    def name_of(self) -> Callable[[str, str], str]:
        """The one name of a path's function. It joins all that TSILI would take for one function."""
        rows = ((release, *row) for release, own in enumerate(self.hashes) for row in own.items())
        aliases = Aliases(same_code_moves(rows, self.hashes))
        for path, source in self._units_by_version:
            module = self._modules.module_of(path)
            for name in self.of(source) if module != path else ():
                aliases.join(unit_name(module, name), unit_name(path, name))
        return cache(lambda path, name: aliases.of(unit_name(self._modules.module_of(path), name)))

    def narrow(self, said: Iterable[Label | Undecided]) -> Iterator[Label | Undecided]:
        """What was said of files, as said of the functions that it is about."""
        held: dict[_Code, dict[Fix, Label]] = defaultdict(dict)
        for one in said:
            unit, source = one.unit, self._modules.source_of(one.unit)
            if isinstance(one, Label):
                self.in_files.add(one.fix.bug)
            if unit.function:
                if unit.function not in self.of(source):
                    raise InputError(f"The labeller gave `{unit.function}`, no function of {unit.path}.")
                yield one
            elif isinstance(one, Undecided):
                yield from (one._replace(unit=unit._replace(function=name)) for name in self.of(source))
            elif one.match is None:
                changed = self._changed.get(one.fix, ())
                names = (name for name in self.of(source) if self.name_of(unit.path, name) in changed)
                yield from (one._replace(unit=unit._replace(function=name)) for name in names)
            else:
                for name, match in self._by_function(source.outline, one.match).items():
                    if function := self.of(source).get(name):
                        label = one._replace(unit=unit._replace(function=name), match=match)
                        held[self.name_of(unit.path, name), function.hash].setdefault(one.fix, label)
        yield from self._wherever_the_code_is(held)

    def _wherever_the_code_is(self, held: dict[_Code, dict[Fix, Label]]) -> Iterator[Label]:
        """The same code gets the same label, whatever the rest of its file is like."""
        wanted = {code for _, code in held}
        for (path, source), units in self._units_by_version.items():
            for name, function in self.of(source).items():
                if function.hash in wanted:
                    for label in held.get((self.name_of(path, name), function.hash), {}).values():
                        match = self._moved(label, source, name)
                        for unit in units:
                            yield label._replace(unit=unit._replace(function=name), match=match)

    def _moved(self, label: Label, source: Source, name: str) -> Match:
        """A label's match in another file that has the same function."""
        assert label.match
        then, now = (
            next(one for one in self._outline(outline).functions if one.name == function)
            for outline, function in (
                (self._modules.source_of(label.unit).outline, label.unit.function),
                (source.outline, name),
            )
        )
        positions = (min(at - then.start + now.start, now.stop - 1) for at in label.match.positions)
        return Match(tuple(positions), label.match.confidence)

    def _split(self, outline: Packed, match: Match) -> dict[str, Match]:
        """A file's match, split among the innermost functions that hold its statements."""
        code, parts = self._outline(outline), defaultdict(list)
        for position in match.positions:
            if function := code.function_at(position):
                parts[function.name].append(position)
        telling = set(match.positions if match.telling is None else match.telling)
        at_fault = {name: tuple(own) for name, own in parts.items() if not telling.isdisjoint(own)}
        confidence = match.confidence * (_AMONG_OTHERS if len(at_fault) > 1 else 1)
        return {name: Match(positions, confidence) for name, positions in at_fault.items()}

    @cached_property
    def _changed(self) -> dict[Fix, set[str]]:
        """The functions whose statements each fix changed."""
        files = self._project.fixed_files
        edits = self._project.faults.edits.of(file.change for file in files)
        changed: dict[Fix, set[str]] = defaultdict(set)
        for file in files:
            for hunk in edits[file.change].hunks if file.change in edits else ():
                names = {hunk.function, *(statement.function for statement in hunk.removed)}
                changed[file.fix].update(self.name_of(file.path, name) for name in names if name)
        return changed

    @cached_property
    def _units_by_version(self) -> dict[tuple[str, Source], list[Unit]]:
        """The releases' files, by their path and code."""
        units = defaultdict(list)
        for versions in self._modules.versions.values():
            for unit, source in versions.items():
                units[unit.path, source].append(unit)
        return units
