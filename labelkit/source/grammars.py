"""tree-sitter, with each grammar loaded when its language is first met."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module

import tree_sitter
from tree_sitter import Node

from labelkit.source.languages import Language

Found = dict[str, list[Node]]

_LONGEST_LOCAL_ERROR = 200
_STRUCTURE = re.compile(
    rb"[{}\"'`]|/\*|[-=]>|\?\s|\b(?:def|fun|func|function|fn|class|end|do|if|elif|elsif|else|unless|for|foreach"
    rb"|while|until|loop|switch|match|case|when|try|catch|except|rescue)\b"
)


@cache
def grammar_of(language: Language) -> tree_sitter.Language:
    module, function = language.grammar.split(".")
    return tree_sitter.Language(getattr(import_module(module), function)())


def parse_tree(language: Language, source: bytes) -> Node:
    text = language.stand_in(source) if language.stand_in else source
    return tree_sitter.Parser(grammar_of(language)).parse(text).root_node


def errors_are_local(language: Language, root: Node, source: bytes) -> bool:
    """Whether no syntax error can have changed the functions, their parameters or their decisions."""
    for error, in_body in _errors(root, frozenset(re.findall(r"\w+", language.functions))):
        start, end = error.byte_range
        if error.is_missing and error.type in ("}", "{", "end"):
            return False
        if end - start > _LONGEST_LOCAL_ERROR or _STRUCTURE.search(source, start, end):
            return False
        line_end = source.find(b"\n", end)
        line = source[source.rfind(b"\n", 0, start) + 1 : line_end if line_end >= 0 else None]
        if not in_body and (b"(" in line or _STRUCTURE.search(line)):
            return False
    return True


def _errors(root: Node, functions: frozenset[str]) -> Iterator[tuple[Node, bool]]:
    """The outermost errors, and whether each is in a function's body. A header counts as an error whole."""
    pending = [(root, False)]
    while pending:
        node, in_body = pending.pop()
        if node.is_error or node.is_missing:
            yield node, in_body
        elif node.type in functions:
            body = node.child_by_field_name("body") or node.children[-1]
            if any(child.has_error for child in node.children if child != body):
                yield node, False
            pending.append((body, True))
        elif node.has_error:
            pending += [(child, in_body) for child in node.children if child.has_error]


@cache
def fixed_tokens(language: Language) -> frozenset[bytes]:
    """The keywords, operators and punctuation of a language."""
    grammar = grammar_of(language)
    kinds = (kind for kind in range(grammar.node_kind_count) if grammar.node_kind_is_visible(kind))
    names = (grammar.node_kind_for_id(kind) for kind in kinds if not grammar.node_kind_is_named(kind))
    return frozenset(name.encode() for name in names if name)


def find(language: Language, root: Node, **kinds: str) -> Found:
    """For each keyword, the nodes of its kinds, in no particular order."""
    found = tree_sitter.QueryCursor(_query(language, tuple(kinds.items()))).captures(root)
    return {name: found.get(name, []) for name in kinds}


def find_row_kinds(language: Language, root: Node) -> Found:
    """Every node that the language's row asks for. A query's cost is its walk, so one serves all."""
    opening_tag, closing_tag = language.code_tags or ("", "")
    return find(
        language,
        root,
        comment=language.comments,
        literal=language.literals,
        block=language.blocks,
        open_block=language.open_blocks,
        prose=language.prose,
        arguments=language.bare_arguments,
        opening_tag=opening_tag,
        closing_tag=closing_tag,
        function=language.functions,
        scope=language.scopes,
        decision=language.decisions,
        error="" if language.indented else "ERROR",
    )


@cache
def _query(language: Language, kinds: tuple[tuple[str, str], ...]) -> tree_sitter.Query:
    source = " ".join(f"({_pattern(kind)}) @{name}" for name, listed in kinds for kind in listed.split())
    return tree_sitter.Query(grammar_of(language), source)


def _pattern(kind: str) -> str:
    return kind.replace("[", " ").replace("]", ": (_)")
