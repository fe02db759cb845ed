"""One file's code, in each of the forms that labelling needs."""

import codecs
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from hashlib import blake2b
from itertools import accumulate
from typing import NamedTuple

from tree_sitter import Node

from labelkit.source import limits, statements
from labelkit.source.boundaries import Boundary, tree_boundaries
from labelkit.source.c_functions import CFile
from labelkit.source.functions import Function, FunctionSpan, distinct_spans, find_functions
from labelkit.source.grammars import Found, errors_are_local, find_row_kinds, parse_tree
from labelkit.source.indentation import STRAY_INDENT, with_block_ends
from labelkit.source.languages import JAVA, Language, language_of
from labelkit.source.metrics.size import CodeLines, FunctionSize, Sizes, size_values
from labelkit.source.repairs import Repaired
from labelkit.source.skeleton import (
    CLOSE,
    END,
    SOFT_BREAK,
    Skeleton,
    plain_lines,
    prepare,
    skeleton_by_pattern,
    skeleton_from_tree,
    unparsed_lines,
)
from labelkit.source.statements import squeeze
from labelkit.source.style import without_style

Measures = tuple[bool, tuple[float | None, ...], tuple | None]
"""Whether a file was misparsed, its values of SIZE_FEATURES, and a Java file's facts, all as builtins."""


class Located(NamedTuple):
    """A file's statements, with an item for each in the other lists."""

    statements: list[bytes]
    fingerprints: list[int]
    firsts: list[int]
    lasts: list[int]
    """Their first and last lines."""


_LINE_END = re.compile(rb"\r\n?|\n")


def parse(path: str, data: bytes) -> "Code":
    """Read a file's content in the language that its path names. Nothing is worked out until asked for."""
    limits.check_size(path, data)
    # Dropping layout byte by byte would eat parts of UTF-16 characters.
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    language = language_of(path)
    return SourceCode(path, data, language) if language and not is_utf16 else Code(path, data)


def parsed_cleanly(measures: Measures) -> bool:
    """Whether a file's functions could be made out. If not, the metrics that rest on them are None."""
    return not measures[0]


def _digest(*parts: bytes) -> str:
    return blake2b(END.join(parts), digest_size=16).hexdigest()


class Code:
    """Text in no known language: compared whole, and each of its lines is a statement."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self._data = data

    @cached_property
    def hash(self) -> str | None:
        """The same for two files exactly when they have the same code; None for a file that holds none."""
        return _digest(prepare(self._data)) if self._data.strip() else None

    @cached_property
    def statements(self) -> list[bytes]:
        """Normalised statements, headers and block ends in order, without imports and package lines."""
        return [line for line in self._data.splitlines() if line.strip()]

    @cached_property
    def statement_lines(self) -> list[tuple[int, int]]:
        """Each statement's first and last line, counted from 0."""
        lines = enumerate(self._data.splitlines())
        return self._as_git_counts([(number, number) for number, line in lines if line.strip()])

    @cached_property
    def lines(self) -> list[bytes]:
        """Each line's code, which is empty for a blank line or a comment."""
        return self._as_git_splits([line if line.strip() else b"" for line in self._data.splitlines()])

    @cached_property
    def located(self) -> Located:
        own, lines = self.statements, self.statement_lines
        marks = list(map(statements.fingerprint, own))
        return Located(own, marks, [first for first, _ in lines], [last for _, last in lines])

    @property
    def unstyled(self) -> "Code":
        """The same code, with its `statements` and `lines` as any formatter would leave them."""
        return self

    @cached_property
    def class_hashes(self) -> dict[str, str]:
        """The hash of each Java type declaration, by its binary name."""
        return {}

    @cached_property
    def class_lines(self) -> dict[str, tuple[int, int]]:
        """The first and last line of each of those, counted from 0."""
        return {}

    @cached_property
    def functions(self) -> list[FunctionSpan]:
        """The functions that have a body, in order, each under a name that no other in the file has.

        Of a file that is `misparsed`, these are the functions that could be made out.
        """
        return []

    @cached_property
    def function_hashes(self) -> dict[str, str]:
        """The hash of each of the `functions`, by its name. It does not depend on the code around it."""
        firsts, lasts = zip(*self.statement_lines, strict=True) if self.statements else ((), ())
        hashes = {}
        for name, start, end in self.functions:
            own = self.statements[bisect_left(lasts, start) : bisect_right(firsts, end)]
            # The blocks around a function may end on its last line.
            while own and statements.is_block_end(own[-1]):
                own.pop()
            hashes[name] = _digest(*own)
        return hashes

    @cached_property
    def misparsed(self) -> bool:
        """Whether the file is named as source code, but its functions could not all be made out."""
        return language_of(self.path) is not None

    def measure(self) -> Measures:
        """All that the metrics need of this file."""
        sizes, facts = self.sizes_and_facts()
        return self.misparsed, size_values(sizes), facts

    def sizes_and_facts(self) -> tuple[Sizes, tuple | None]:
        """The file's sizes and, for Java, what the metrics across files need."""
        loc = sum(map(bool, self.lines))
        return Sizes(loc, None, None) if self.misparsed else Sizes(loc, loc, []), None

    @cached_property
    def has_lone_returns(self) -> bool:
        return b"\r" in self._data and self._data.count(b"\r") != self._data.count(b"\r\n")

    @cached_property
    def _git_line_numbers(self) -> list[int] | None:
        """Git's number for each of our lines, if they differ: it ends no line at a lone carriage return."""
        if not self.has_lone_returns:
            return None
        return list(accumulate((end != b"\r" for end in _LINE_END.findall(self._data)), initial=0))

    def _as_git_counts(self, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
        numbers = self._git_line_numbers
        return [(numbers[first], numbers[last]) for first, last in spans] if numbers else spans

    def _as_git_splits(self, lines: list[bytes]) -> list[bytes]:
        count = self._data.count(b"\n") + (self._data[-1:] not in b"\n")
        if not self._git_line_numbers:
            return lines[:count]
        joined: list[list[bytes]] = [[] for _ in range(count)]
        for number, line in zip(self._git_line_numbers, lines, strict=False):
            if line:
                joined[number].append(line)
        return [b" ".join(parts) for parts in joined]


class SourceCode(Code):
    """Code in one of the table's languages."""

    def __init__(self, path: str, data: bytes, language: Language) -> None:
        super().__init__(path, data)
        self.language = language
        self.source = prepare(data.removeprefix(codecs.BOM_UTF8))

    @cached_property
    def hash(self) -> str | None:
        literals = self.skeleton.literals + self._unparsed_lines
        return _digest(b"%d" % len(literals), *literals, self._squeezed) if self._squeezed else None

    @cached_property
    def statements(self) -> list[bytes]:
        texts = statements.as_text(self._units, self.skeleton.literals)
        return [text for text, is_import in zip(texts, self._are_imports, strict=True) if not is_import]

    @cached_property
    def statement_lines(self) -> list[tuple[int, int]]:
        spans = zip(statements.locate(self._units, self.skeleton.text), self._are_imports, strict=True)
        own = [span for span, is_import in spans if not is_import]
        last = self.source.count(b"\n", 0, -1)
        if own and own[-1][1] > last:
            # A block that is cut off ends after the last line break.
            own = [(min(start, last), min(end, last)) for start, end in own]
        return self._as_git_counts(own)

    @cached_property
    def lines(self) -> list[bytes]:
        text = self.skeleton.text.replace(CLOSE, b"").replace(END, b" ").replace(SOFT_BREAK, b"\n")
        squeezed = squeeze(self.language, text.replace(b"\n", CLOSE))
        lines = statements.as_text(squeezed.split(CLOSE), self.skeleton.literals)
        if self.language.indented:
            depths = self._skeleton_and_depths[1]
            lines = [line and b"\t" * depth + line for line, depth in zip(lines, depths, strict=True)]
        return self._as_git_splits(lines)

    @cached_property
    def class_hashes(self) -> dict[str, str]:
        if self.language is not JAVA:
            return {}
        texts = statements.as_text(self._units, self.skeleton.literals)
        hashes: dict[str, str] = {}
        for name, units in statements.java_types(self.path, self._units):
            hashes[name] = _digest(hashes.get(name, "").encode(), *texts[units])
        return hashes

    @cached_property
    def class_lines(self) -> dict[str, tuple[int, int]]:
        if self.language is not JAVA:
            return {}
        lines = self._as_git_counts(list(statements.locate(self._units, self.skeleton.text)))
        types = statements.java_types(self.path, self._units)
        # A declaration's units stop before its closing brace.
        return {
            name: (lines[own][0][0], lines[-1 if own.stop is None else own.stop][1]) for name, own in types
        }

    @cached_property
    def functions(self) -> list[FunctionSpan]:
        spans = distinct_spans(self.all_functions)
        lines = self._as_git_counts([(span.start, span.end) for span in spans])
        return [FunctionSpan(span.name, *bounds) for span, bounds in zip(spans, lines, strict=True)]

    @property
    def all_functions(self) -> list[Function]:
        """Anonymous ones and those without a body too."""
        return self._functions_and_decisions[0]

    @property
    def is_divisible(self) -> bool:
        """Whether its `boundaries` hold. A parser's way round an error can depend on anything in the file."""
        if not self.language.functions:
            return True
        return not (
            self.root.has_error or (self.language.indented and STRAY_INDENT in self.skeleton.literals)
        )

    def boundaries(self, wanted: Sequence[int]) -> Iterator[Boundary]:
        """Those of small blocks may be left out, unless they are at one of the `wanted` offsets."""
        if not self.language.functions:
            return self._c_file.boundaries(self.source)
        return tree_boundaries(self.language, self.root, self.source, wanted)

    def check_nesting(self) -> None:
        if self.language.functions:
            limits.check_brackets(self.path, self.source)
        if self.language.indented:
            limits.check_indentation(self.path, self.source)

    @cached_property
    def misparsed(self) -> bool:
        if not self.language.functions:
            return not self._c_file.is_understood
        return not errors_are_local(self.language, self.root, self._parsed[1].text)

    def sizes_and_facts(self) -> tuple[Sizes, tuple | None]:
        lines = plain_lines(self.skeleton)
        if self.language is JAVA:
            return self._measure_java(lines)
        code_lines, count = CodeLines(lines), statements.count_statements(self.statements)
        if self.misparsed:
            return Sizes(code_lines.total, None if self.language.blocks else count, None), None
        functions = [
            FunctionSize(f.header, code_lines.between(f.header, f.last), f.parameters, f.complexity)
            for f in self.all_functions
        ]
        return Sizes(code_lines.total, count, functions), None

    def _measure_java(self, lines: list[bytes]) -> tuple[Sizes, tuple]:
        # Imported here, so that commands which measure nothing start sooner.
        from labelkit.source.metrics.java.measuring import find_java_kinds, measure_java

        # They include the row's kinds, so one walk serves both.
        self.nodes = find_java_kinds(self.root)
        sizes, facts = measure_java(self.path, self.source, self.root, self.nodes, lines)
        if self.misparsed:
            declared = {number for first, last in self.statement_lines for number in range(first, last + 1)}
            sizes = Sizes(sum(bool(self.lines[number]) for number in declared), None, None)
        return sizes, tuple(facts)

    @cached_property
    def _functions_and_decisions(self) -> tuple[list[Function], list[int]]:
        if not self.language.functions:
            return self._c_file.functions, []
        return find_functions(self.source, self.nodes, self._parsed[1].guards, self.language.overloading)

    @cached_property
    def _c_file(self) -> CFile:
        return CFile(self.skeleton.text)

    @cached_property
    def _unparsed_lines(self) -> list[bytes]:
        """What did not parse may be a literal, in which spaces count."""
        return (
            list(unparsed_lines(self.language, self.source, self.nodes))
            if self.language.unquoted_text
            else []
        )

    def _take_text_of(self, other: "SourceCode") -> None:
        self.path, self._data, self.language, self.source = (
            other.path,
            other._data,
            other.language,
            other.source,
        )

    @property
    def root(self) -> Node:
        return self._parsed[0]

    @cached_property
    def _parsed(self) -> tuple[Node, Repaired]:
        """The tree, and the text that it was parsed from."""
        self.check_nesting()
        repair = self.language.repair
        repaired = repair(self.source) if repair else Repaired(self.source, [])
        root = parse_tree(self.language, repaired.text)
        limits.check_depth(self.path, root)
        return root, repaired

    @cached_property
    def nodes(self) -> Found:
        return find_row_kinds(self.language, self.root)

    @cached_property
    def _skeleton_and_depths(self) -> tuple[Skeleton, list[int]]:
        if self.language.lexical and not self.language.blocks:
            return skeleton_by_pattern(self.language, self.source), []
        skeleton = skeleton_from_tree(self.language, self.source, self.nodes)
        return with_block_ends(skeleton) if self.language.indented else (skeleton, [])

    @property
    def skeleton(self) -> Skeleton:
        return self._skeleton_and_depths[0]

    @property
    def unstyled(self) -> "SourceCode":
        return self._unstyled_twin or self

    @cached_property
    def _unstyled_twin(self) -> "SourceCode | None":
        skeleton, depths = self._skeleton_and_depths
        if (plain := without_style(self.language, skeleton)) == skeleton:
            return None
        twin = SourceCode(self.path, self._data, self.language)
        twin._skeleton_and_depths = plain, depths
        return twin

    @cached_property
    def _squeezed(self) -> bytes:
        return squeeze(self.language, self.skeleton.text)

    @cached_property
    def _units(self) -> list[bytes]:
        return statements.cut(self.language, self._squeezed)

    @cached_property
    def _are_imports(self) -> list[re.Match[bytes] | None]:
        return statements.are_imports(self.language, self._units)
