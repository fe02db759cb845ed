"""Find the code of each of a data set's rows in its release: a file, a class or a function."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from io import StringIO
from typing import NamedTuple

from labelkit.audit.function_names import Asked, Listed, list_functions, resolve_functions, spelling
from labelkit.audit.paths import resolve_paths, under_the_usual_root
from labelkit.audit.tsili import Found
from labelkit.history.aliases import unit_name
from labelkit.source import SOURCE_SUFFIXES, language_of, parse, path_kind
from labelkit.source.analysis import Analyser, Job, Reader

_CLASS_NAME = re.compile(r"[\w$]+(?:(?:\.|::)[\w$]+)*|[\w$]+(?:/[\w$]+)+")
_PATH_AND_FUNCTION = re.compile(r"(.+?\.\w+)(?:::|[#:])(.+)")
NOT_FOUND = "its source was not found"
AMBIGUOUS = "it fits several files"
NO_CODE = "it holds no code"
NOT_IN_FILE = "its file has no such {}"
SEVERAL_IN_FILE = "it fits more than one {} of its file"


class Wanted(NamedTuple):
    """What a row says of its code."""

    module: str
    declaration: str = ""
    function: str = ""
    line: int | None = None
    """Where it starts, from 0."""


@dataclass
class Located:
    """One release's rows."""

    present: Container[str]
    found: dict[Wanted, Found] = field(default_factory=dict)
    unfound: dict[Wanted, str] = field(default_factory=dict)
    """The rows that have no code to compare, and why."""


@dataclass
class _Functions:
    """A release's functions by `unit_name`. A file that was not read may hold any."""

    unread: Container[str]
    names: set[str] = field(default_factory=set)

    def __contains__(self, name: object) -> bool:
        return name in self.names or str(name).rpartition("/")[0] in self.unread


def file_hash(path: str, content: bytes) -> str | None:
    return parse(path, content).hash


def class_hashes(path: str, content: bytes) -> dict[str, str]:
    return parse(path, content).class_hashes


def count_modules(rows: Iterable[Wanted], files: Mapping[str, str]) -> int:
    """Roughly how many of the rows' modules these files hold, without reading any."""
    modules = list(dict.fromkeys(_module_and_function(row)[0] for row in rows))
    if _names_classes(modules, files):
        modules = [_dotted(name.partition("$")[0]).replace(".", "/") + ".java" for name in modules]
    return sum(map(bool, resolve_paths(modules, files).values()))


def locate(
    rows: Sequence[Sequence[Wanted]], trees: Sequence[Mapping[str, str]], blobs: Analyser
) -> list[Located]:
    """`rows` and `trees` hold an item per release."""
    if any(row.function for own in rows for row in own):
        return _locate_functions(rows, trees, blobs)
    modules = [[row.module for row in own] for own in rows]
    if any(map(_names_classes, modules, trees)):
        return list(map(_locate_classes, rows, _declarations(trees, blobs)))
    paths = list(map(resolve_paths, modules, trees))
    jobs = _jobs(paths, trees)
    # A file's row may name its main class too. Several rows of one file are those of its classes.
    if any(row.declaration for own in rows for row in own) and (
        any(len(set(own)) < len(own) for own in modules)
        or any("$" in row.declaration for own in rows for row in own)
    ):
        classes = blobs.analyse(class_hashes, sorted(jobs), "Hashing classes")
        return [_classes_in_files(*own, classes, blobs) for own in zip(rows, paths, trees, strict=True)]
    hashes = blobs.analyse(file_hash, sorted(jobs), "Hashing code")
    located = [Located(tree) for tree in trees]
    for release, own, candidates, tree in zip(located, rows, paths, trees, strict=True):
        for job, members in _by_file(
            release, own, [candidates[row.module] for row in own], tree, blobs
        ).items():
            if code := hashes[job]:
                release.found |= dict.fromkeys(members, Found(job[0], job[1], code))
            else:
                release.unfound |= dict.fromkeys(members, NO_CODE)
    return located


def source_texts(units: Collection[Found], blobs: Analyser, read: Reader) -> dict[Found, str]:
    """The whole lines of each file, class or function."""
    parts = {(found.path, found.blob) for found in units if found.function or found.declaration}
    lines_of = blobs.analyse(unit_lines, sorted(parts), "Reading source")
    by_blob = defaultdict(list)
    for found in units:
        by_blob[found.blob].append(found)
    texts = {}
    for blob, content in read(by_blob):
        lines = source_lines(content if isinstance(content, bytes) else b"")
        for found in by_blob[blob]:
            name = found.function or found.declaration
            first, last = lines_of[found.path, blob][name] if name else (0, len(lines))
            texts[found] = "".join(lines[first : last + 1])
    return texts


def source_lines(content: bytes) -> list[str]:
    """With their ends, and counted as git counts them."""
    return StringIO(content.decode("utf-8-sig", "replace"), newline="\n").readlines()


def unit_lines(path: str, content: bytes) -> dict[str, tuple[int, int]]:
    code = parse(path, content)
    return {name: (start, end) for name, start, end in code.functions} | code.class_lines


def _dotted(name: str) -> str:
    return re.sub(r"::|[$/]", ".", name.strip())


def _names_classes(modules: Sequence[str], files: Mapping[str, str]) -> bool:
    """Whether most of these modules are named as Java classes rather than as files."""
    return _are_dotted(modules, files) and any(path.endswith(".java") for path in files)


def _are_dotted(modules: Sequence[str], files: Mapping[str, str]) -> bool:
    dotted = (
        _CLASS_NAME.fullmatch(name) and not name.endswith(SOURCE_SUFFIXES)
        for name in modules
        if name not in files
    )
    return 2 * sum(map(bool, dotted)) > len(modules)


def _jobs(paths: Sequence[Mapping[str, list[str]]], trees: Sequence[Mapping[str, str]]) -> set[Job]:
    pairs = zip(paths, trees, strict=True)
    return {
        (own[0], tree[own[0]]) for candidates, tree in pairs for own in candidates.values() if len(own) == 1
    }


def _by_file(
    located: Located,
    rows: Sequence[Wanted],
    paths: Sequence[list[str]],
    tree: Mapping[str, str],
    blobs: Analyser,
) -> dict[Job, list[Wanted]]:
    """The rows of each file that was read. The others are noted as unfound."""
    by_file: dict[Job, list[Wanted]] = defaultdict(list)
    for row, own in zip(rows, paths, strict=True):
        if len(own) != 1:
            located.unfound[row] = AMBIGUOUS if own else NOT_FOUND
        elif (job := (own[0], tree[own[0]])) in blobs.skipped:
            located.unfound[row] = blobs.skipped[job]
        else:
            by_file[job].append(row)
    return by_file


def _declarations(trees: Sequence[Mapping[str, str]], blobs: Analyser) -> list[list[Found]]:
    """Each release's Java classes."""
    java = [sorted(job for job in tree.items() if job[0].endswith(".java")) for tree in trees]
    declared = blobs.analyse(class_hashes, sorted(set().union(*java)), "Hashing classes")
    return [
        [Found(*job, code, name) for job in jobs for name, code in declared.get(job, {}).items()]
        for jobs in java
    ]


def _locate_classes(rows: Sequence[Wanted], declarations: Sequence[Found]) -> Located:
    located = Located({found.name for found in declarations})
    candidates = _classes_named([row.module for row in rows], declarations)
    for row in rows:
        if len({found.hash for found in candidates[row.module]}) == 1:
            located.found[row] = candidates[row.module][0]
        else:
            located.unfound[row] = AMBIGUOUS if candidates[row.module] else NOT_FOUND
    return located


def _classes_named(names: Iterable[str], declarations: Sequence[Found]) -> dict[str, list[Found]]:
    """Of a class's copies, the compiled one is in its package's folder, under the usual root."""
    by_name, by_simple_name = defaultdict(list), defaultdict(list)
    for found in declarations:
        by_name[found.name.replace("$", ".")].append(found)
        by_simple_name[found.name.rpartition(".")[2].replace("$", ".")].append(found)

    def package(found: Found) -> str:
        return found.name.rpartition(".")[0].replace(".", "/")

    def root(found: Found) -> str:
        return found.path.rpartition("/")[0].removesuffix(package(found))

    named = {name: by_name.get(_dotted(name)) or by_simple_name.get(_dotted(name), []) for name in names}
    roots = Counter(root(own[0]) for own in named.values() if len(own) == 1)
    for name, own in named.items():
        if len(own) > 1:
            own = [found for found in own if found.path.rpartition("/")[0].endswith(package(found))] or own
            own = under_the_usual_root(own, [roots[root(found)] for found in own])
            named[name] = [found for found in own if path_kind(found.path) == "product"] or own
    return named


def _classes_in_files(
    rows: Sequence[Wanted],
    paths: Mapping[str, list[str]],
    tree: Mapping[str, str],
    classes: Mapping[Job, dict[str, str]],
    blobs: Analyser,
) -> Located:
    present: set[str] = set()
    located = Located(present)
    for job, members in _by_file(located, rows, [paths[row.module] for row in rows], tree, blobs).items():
        present.update(classes[job])
        for row in members:
            asked = _dotted(row.declaration)
            # A name may come with its package and the classes around it, with those alone, or bare.
            fitting = [name for name in classes[job] if f".{_dotted(name)}".endswith(f".{asked}")]
            if len(fitting) == 1:
                located.found[row] = Found(job[0], job[1], classes[job][fitting[0]], fitting[0])
            else:
                located.unfound[row] = (SEVERAL_IN_FILE if fitting else NOT_IN_FILE).format("Java class")
    return located


def _module_and_function(row: Wanted) -> tuple[str, str]:
    """Apart, where one cell holds both: `shop/Till.java#put` or `shop.Till.put(I)V`."""
    if row.module != row.function:
        return row.module, row.function
    if (both := _PATH_AND_FUNCTION.fullmatch(row.module)) and language_of(both[1]):
        return both[1], both[2]
    return ".".join(spelling(row.function).parts[:-1]), row.function


def _locate_functions(
    rows: Sequence[Sequence[Wanted]], trees: Sequence[Mapping[str, str]], blobs: Analyser
) -> list[Located]:
    apart = cache(_module_and_function)
    modules = [list(dict.fromkeys(apart(row)[0] for row in own)) for own in rows]
    if dotted := any(map(_are_dotted, modules, trees)):
        paths = list(map(_files_of_scopes, modules, trees, _declarations(trees, blobs)))
    else:
        paths = list(map(resolve_paths, modules, trees))
    listed = blobs.analyse(list_functions, sorted(_jobs(paths, trees)), "Hashing functions")

    @cache
    def in_file(job: Job, members: tuple[Wanted, ...]) -> tuple[Located, set[str]]:
        """Most files, and their rows, are the same in the next release."""
        functions = [Listed(*fields) for fields in listed[job]]
        asked = {
            row: Asked(row.declaration or apart(row)[0] * dotted, apart(row)[1], row.line) for row in members
        }
        resolved, own = resolve_functions(asked.values(), functions), Located(())
        for row in members:
            if len(fitting := resolved[asked[row]]) != 1:
                own.unfound[row] = (SEVERAL_IN_FILE if fitting else NOT_IN_FILE).format("function")
            elif fitting[0].hash:
                own.found[row] = Found(job[0], job[1], fitting[0].hash, function=fitting[0].name)
            else:
                own.unfound[row] = NO_CODE
        return own, {unit_name(job[0], function.name) for function in functions}

    located = []
    for own, candidates, tree in zip(rows, paths, trees, strict=True):
        unread = set(tree)
        located.append(release := Located(present := _Functions(unread)))
        for job, members in _by_file(
            release, own, [candidates[apart(row)[0]] for row in own], tree, blobs
        ).items():
            part, names = in_file(job, tuple(members))
            release.found |= part.found
            release.unfound |= part.unfound
            present.names |= names
            unread.discard(job[0])
    return located


def _files_of_scopes(
    names: Sequence[str], tree: Mapping[str, str], declarations: Sequence[Found]
) -> dict[str, list[str]]:
    """The files that hold Java classes, or modules such as `shop.till` with the classes in them."""
    outer = {name: re.sub(r"[.$]\d.*", "", name) for name in names}
    classes = _classes_named(outer.values(), declarations)
    by_stem = defaultdict(list)
    for path in tree:
        if language_of(path) and not path.endswith(".java"):
            module = path.rpartition(".")[0].removesuffix("/__init__")
            by_stem[module.rpartition("/")[2]].append((f"/{module}", path))

    def files(name: str) -> list[str]:
        parts = _dotted(name).split(".")
        for end in range(len(parts), 0, -1):
            ending = "/" + "/".join(parts[:end])
            if fitting := [path for module, path in by_stem[parts[end - 1]] if module.endswith(ending)]:
                return fitting
        return []

    return {name: sorted({found.path for found in classes[outer[name]]}) or files(name) for name in names}
