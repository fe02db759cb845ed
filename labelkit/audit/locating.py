"""Find the code of each of a data set's modules in its release."""

import re
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass

from labelkit.audit.paths import resolve_paths
from labelkit.audit.tsili import Found
from labelkit.source import SOURCE_SUFFIXES, parse, path_kind
from labelkit.source.analysis import Analyser, Job

_CLASS_NAME = re.compile(r"[\w$]+(?:\.[\w$]+)*")
NOT_FOUND = "its source was not found"
AMBIGUOUS = "it fits several files"
NO_CODE = "it holds no code"


@dataclass(frozen=True)
class Located:
    """One release's modules."""

    found: dict[str, Found]
    unfound: dict[str, str]
    """The modules that have no code to compare, and why."""
    present: Container[str]


def file_hash(path: str, content: bytes) -> str | None:
    return parse(path, content).hash


def class_hashes(path: str, content: bytes) -> dict[str, str]:
    return parse(path, content).class_hashes


def hash_files(blobs: Analyser, jobs: set[Job]) -> dict[Job, str | None]:
    return blobs.analyse(file_hash, sorted(jobs), "Hashing code")


def hash_classes(blobs: Analyser, jobs: set[Job]) -> dict[Job, dict[str, str]]:
    return blobs.analyse(class_hashes, sorted(jobs), "Hashing classes")


def names_classes(modules: Sequence[str], files: Mapping[str, str]) -> bool:
    """Whether most of these modules are named as Java classes rather than as files."""
    like_classes = [
        name
        for name in map(str.strip, modules)
        if _CLASS_NAME.fullmatch(name) and not name.endswith(SOURCE_SUFFIXES) and name not in files
    ]
    return 2 * len(like_classes) > len(modules) and any(path.endswith(".java") for path in files)


def count_modules(modules: Sequence[str], files: Mapping[str, str]) -> int:
    """Roughly how many of the modules these files hold, without reading any."""
    if names_classes(modules, files):
        modules = [name.partition("$")[0].replace(".", "/") + ".java" for name in modules]
    return sum(map(bool, resolve_paths(modules, files).values()))


def locate(
    modules: Sequence[Sequence[str]], trees: Sequence[Mapping[str, str]], blobs: Analyser
) -> list[Located]:
    """`modules` and `trees` hold an item per release."""
    if any(map(names_classes, modules, trees)):
        java = [{job for job in tree.items() if job[0].endswith(".java")} for tree in trees]
        declared = hash_classes(blobs, set().union(*java))
        return [
            _locate_classes(names, {job: declared.get(job, {}) for job in jobs})
            for names, jobs in zip(modules, java, strict=True)
        ]
    resolved = list(map(resolve_paths, modules, trees))
    wanted: set[Job] = {
        (paths[0], tree[paths[0]])
        for candidates, tree in zip(resolved, trees, strict=True)
        for paths in candidates.values()
        if len(paths) == 1
    }
    hashes = hash_files(blobs, wanted)
    located = []
    for candidates, tree in zip(resolved, trees, strict=True):
        found, unfound = {}, {}
        for name, paths in candidates.items():
            if len(paths) != 1:
                unfound[name] = AMBIGUOUS if paths else NOT_FOUND
            elif code := hashes.get(job := (paths[0], tree[paths[0]])):
                found[name] = Found(*job, code)
            else:
                unfound[name] = blobs.skipped.get(job, NO_CODE)
        located.append(Located(found, unfound, tree))
    return located


def _locate_classes(names: Sequence[str], declared: Mapping[Job, Mapping[str, str]]) -> Located:
    by_name, by_simple_name = defaultdict(list), defaultdict(list)
    for (path, blob), classes in sorted(declared.items()):
        for binary_name, code in classes.items():
            declaration = Found(path, blob, code, binary_name)
            by_name[binary_name.replace("$", ".")].append(declaration)
            by_simple_name[binary_name.rpartition(".")[2].replace("$", ".")].append(declaration)
    found, unfound = {}, {}
    for name in names:
        dotted = name.strip().replace("$", ".")
        candidates = _likeliest(by_name.get(dotted) or by_simple_name.get(dotted, []))
        if len({candidate.hash for candidate in candidates}) == 1:
            found[name] = candidates[0]
        else:
            unfound[name] = AMBIGUOUS if candidates else NOT_FOUND
    return Located(found, unfound, {name for classes in declared.values() for name in classes})


def _likeliest(declarations: list[Found]) -> list[Found]:
    """Of several declarations of one class, the compiled one is product code in its package's folder."""

    def in_its_package(found: Found) -> bool:
        return found.path.rpartition("/")[0].endswith(found.name.rpartition(".")[0].replace(".", "/"))

    for is_likelier in (in_its_package, lambda found: path_kind(found.path) == "product"):
        if len(declarations) > 1:
            declarations = list(filter(is_likelier, declarations)) or declarations
    return declarations
