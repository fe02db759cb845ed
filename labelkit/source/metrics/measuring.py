"""Measure one file, in whichever language."""

from labelkit.source.code import Code, SourceCode
from labelkit.source.languages import JAVA
from labelkit.source.marks import lines_without_marks
from labelkit.source.metrics.java.measuring import measure_java
from labelkit.source.metrics.measures import Measures
from labelkit.source.metrics.size import CodeLines, FunctionSize, Sizes, size_values
from labelkit.source.statements import count_statements


def measure(code: Code) -> Measures:
    sizes, facts = sizes_and_facts(code)
    return code.misparsed, size_values(sizes), facts


def sizes_and_facts(code: Code) -> tuple[Sizes, tuple | None]:
    """A file's sizes and, for Java, what the metrics across files need."""
    if not isinstance(code, SourceCode):
        loc = sum(map(bool, code.lines))
        return Sizes(loc, None, None) if code.misparsed else Sizes(loc, loc, []), None
    lines = lines_without_marks(code.skeleton)
    if code.language is JAVA:
        sizes, facts = measure_java(code.path, code.source, code.root, code.nodes, lines)
        if code.misparsed:
            declared = {number for first, last in code.statement_lines for number in range(first, last + 1)}
            sizes = Sizes(sum(bool(code.lines[number]) for number in declared), None, None)
        return sizes, tuple(facts)
    code_lines = CodeLines(lines)
    if code.misparsed:
        return Sizes(
            code_lines.total, None if code.language.blocks else count_statements(code.statements), None
        ), None
    functions = [
        FunctionSize(
            each.header, code_lines.between(each.header, each.last), each.parameters, each.complexity
        )
        for each in code.all_functions
    ]
    return Sizes(code_lines.total, count_statements(code.statements), functions), None
