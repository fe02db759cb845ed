"""Tell a project's product code from its tests, examples and scripts, and from code that it did not write."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

Kind = Literal[
    "product", "test", "example", "documentation", "benchmark", "build", "contrib", "vendored", "generated"
]


class Clue(NamedTuple):
    """A reason to think that a file is not product code."""

    kind: Kind
    place: str
    """The folder whose name says so, or the file's own path."""


def _by_kind(**patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in patterns.items()), re.IGNORECASE)


_JVM = (".java", ".kt", ".scala")
_JS = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
_SCRIPTS = (".py", ".rb", ".php", *_JS)
_LANGUAGE_ROOTS = {"java", "kotlin", "scala"}
_TOP_PACKAGES = {"org", "com", "net", "io", "edu", "javax"}
_SOURCE_ROOTS = {"src", "source", "lib", "include", "app", "pkg", "internal", "cmd"}
_INSTALLED = {"node_modules", "bower_components", "site-packages"}

# Folder names that hold at any depth, except as JVM packages.
_ANYWHERE = _by_kind(
    vendored=r"_?vendor(?:ed)?|_?(?:third|3rd)[-_]?party|_?bundled|godeps|g(?:oogle)?(?:test|mock)(?:-[\d.]+)?",
    generated=r"generated(?:-sources|-src)?|__generated__|gen-(?:java|cpp|py|go)",
    test=r"tests?|test(?:cases|suite|data)|unit_?tests?|__(?:tests?|mocks|(?:test)?fixtures|snapshots)__"
    r"|test[-_]?(?:utils?|helpers?)",
    example=r"__examples__",
    benchmark=r"__bench(?:marks)?__",
)
# Folder names that hold only outside the product's own packages.
_OUTSIDE_PACKAGES = _by_kind(
    vendored=r"deps|extern|externals?",
    test=r"(?:.+[-_.])?(?:tests|testsuite|test(?:ing)?[-_](?:utils?|support|lib)|e2e|fuzz(?:ers?|ing)?)|test[-_].+"
    r"|(?:system|integration|functional|smoke)[-_]?tests?|fixtures|cypress",
    example=r"(?:.+[-_.])?(?:examples?|samples|demos?)|sample|(?:examples?|samples?|demos?)[-_].+|_examples?"
    r"|tutorials?|quickstarts?|playground",
    documentation=r"docs?|documentation|docs[-_]src|javadoc|website",
    benchmark=r"(?:.+[-_.])?(?:bench(?:es|marks?)?|jmh)|perf",
)
# Folder names that hold only above every source root.
_ABOVE_SOURCES = _by_kind(
    build=r"\..+|scripts?|buildsrc|build[-_](?:support|logic|tools|aux|scripts)|xtask(?:-.+)?|cmake|releng",
    contrib=r"contrib|proposals?|attic",
    generated=r"dist",
)
_AT_THE_TOP = _by_kind(
    build=r"build|ci|etc|support|dev|devtools|hack|packaging|debian|docker|release|gradle",
    example=r"sandbox",
    documentation=r"site",
    vendored=r"dependencies|ext(?:ernal)?[-_]libs?",
)
# Each folder of a Go module is a package that others can import.
_GO_PACKAGES = {
    "doc",
    "build",
    "support",
    "dev",
    "docker",
    "release",
    "site",
    "perf",
    "dist",
    "external",
    "sandbox",
}

_TEST_SOURCE_SET = re.compile(r"tests?[-_A-Z].*|.*[a-z]Tests?|.*[-_]tests?")
_DOTNET_TEST_PROJECT = re.compile(r".+(?:Tests|\.\w*Test|\.Specs)(?:[. ].+)?")
_NUGET_PACKAGE = re.compile(r".+\.\d+\.\d+")
_GO_TEST_HELPERS = re.compile(r"test\w+|\w+(?<!con)(?<!la)(?<!at)test")

_NAMES = _by_kind(
    generated=r".*(?:[.-]min\.js|\.bundle\.js|\.pb(?:\.gw)?\.(?:go|cc|h)|_pb2(?:_grpc)?\.pyi?|_pb\.(?:js|rb)"
    r"|\.(?:designer|g|feature)\.cs|\.generated\.\w+|_generated\.(?:go|h))|zz_generated.*\.go",
    test=r".*_test\.(?:go|py|rb)|test_.*\.py|conftest\.py|tests\.(?:py|rs)|.*_spec\.rb|tests?\.[cm]?js"
    r"|.*[-_](?:unit)?tests?\.(?:c|cc|cpp)|.*\.(?:tests?|spec|test-d|e2e|cy)\.[cm]?[jt]sx?"
    r"|test[-_]?utils?\.\w+",
    example=r".*\.stories\.[jt]sx?",
    benchmark=r".*\.bench\.[cm]?[jt]s",
    build=r".*\.gradle\.kts|\w*assemblyinfo\.cs|extconf\.rb",
    vendored=r"catch(?:_amalgamated)?\.[ch]pp|doctest\.h|cpplint\.py|(?:ez|distribute)_setup\.py|versioneer\.py",
)
_NAMES_OUTSIDE_PACKAGES = _by_kind(
    build=r"\..+|(?:setup|noxfile|fabfile|pavement|conanfile|hatch_build)\.py|build\.rs|magefile\.go|rector\.php"
    r"|(?:.+\.conf(?:ig)?(?:\.\w+)?|gulpfile(?:\.\w+)?|gruntfile|jakefile|dangerfile)\.[cm]?[jt]s",
    test=r"tests?\.(?:py|rb|php|ts|c|cc|cpp)",
    example=r"(?:example|demo)s?\.\w+",
    benchmark=r"bench(?:marks?)?\.\w+",
)
_NAMES_AT_THE_TOP = _by_kind(build=r"(?:tasks|invokefile)\.py|tools\.go|(?:build|release)\.(?:py|[cm]?js)")
_WEB_FOLDERS = {"static", "assets", "public", "webapp", "resources", "wwwroot", "www", "js", "javascripts"}
_WEB_LIBRARY = re.compile(
    r"(?:jquery|bootstrap|angular|d3|modernizr|prototype|mootools|underscore|lodash|backbone|knockout|moment"
    r"|html5shiv|handlebars|popper)(?:[-.].*)?\.js|.+-\d+\.\d+(?:\.\d+)?\.js",
    re.IGNORECASE,
)

_HEADER_BYTES = 4096
_HEADER = re.compile(
    rb"(?:\s++|//[^\n]*+|#[^\n]*+|/\*.*?(?:\*/|\Z)|<\?php|\xef\xbb\xbf"
    rb"|(?:package|import) [^\n]*+)*+",
    re.DOTALL,
)
_GENERATED_NOTICE = re.compile(
    rb"@generated\b|<auto-?generated|code generated .{0,200}do not edit"
    rb"|^\W*(?:(?:auto-?|automatically )generated (?:by|from|file|code)\b"
    rb"|(?:(?:file|header|code) (?:created|generated)|generated) automatically\b|a bison parser, made by"
    rb"|a lexical scanner generated by|generated by(?::| the protocol| cython| re2c| peg| coffeescript))"
    rb"|\b(?:file|code|class) (?:is|was|has been) (?:auto-?|automatically |machine[- ])generated"
    rb"|\b(?:file|code|class) (?:is|was|has been) generated (?:automatically|by the javatm)"
    rb"|\bgenerated\b.{0,200}\s.{0,200}do not (?:edit|modify)|do not (?:edit|modify).{0,200}generated\b",
    re.MULTILINE,
)
_QUOTED = re.compile(rb'`[^`\n]*`|"[^"\n]*"')
_MINIFIED_LINE_BYTES = 250
_MINOR_LANGUAGE_SHARE = 0.05


class Layout:
    """What a project's source paths, taken together, say about each of them."""

    def __init__(self, paths: Collection[str] = ()) -> None:
        self._packages = {_folder(path) for path in paths if path.endswith(("/__init__.py", "/mod.rs"))}
        self._bundles = {folder for folder in self._packages if self._is_bundle(folder, paths)}
        self._homes: set[str] = set()
        self._minor_suffixes: tuple[str, ...] = ()
        first = {path: next(self.clues(path), None) for path in paths}
        product = [path for path, clue in first.items() if not clue]
        sizes = Counter(
            clue.place
            for path, clue in first.items()
            if clue and clue.place != path and clue.kind not in ("test", "generated", "vendored")
        )
        # A project may live wholly in such a folder, and a large `tools` is what the project makes.
        if sizes and not product:
            self._homes.add(max(sorted(sizes), key=sizes.__getitem__))
        self._homes |= {place for place, size in sizes.items() if place == "tools" and size > len(product)}
        self._minor_suffixes = tuple(
            suffix
            for suffix in (".py", ".rb")
            if sum(path.endswith(suffix) for path in product) < _MINOR_LANGUAGE_SHARE * len(product)
        )

    def clues(self, path: str) -> Iterator[Clue]:
        """All that speaks against a file being product code, the weightiest first."""
        *folders, name = path.split("/")
        found = [
            Clue(kind, place)
            for depth, kind in self._folder_kinds(folders, name)
            if (place := "/".join(folders[: depth + 1])) not in self._homes
        ]
        if kind := self._name_kind(folders, name):
            found.append(Clue(kind, path))
        # The tests and examples of someone else's code count as that code.
        yield from sorted(found, key=lambda clue: clue.kind not in ("vendored", "generated"))

    def _folder_kinds(self, folders: list[str], name: str) -> Iterator[tuple[int, Kind]]:
        roots = _above_jvm_packages(folders) if name.endswith(_JVM) else folders
        above, outside = self._depths(roots, name)
        for depth, folder in enumerate(folders):
            kind: Kind | None = None
            if folder in _INSTALLED or "/".join(folders[: depth + 1]) in self._bundles:
                kind = "vendored"
            elif depth < len(roots):
                kind = _kind(_ANYWHERE, folder) or _kind_in_language(roots, depth, name)
                if (
                    kind == "test"
                    and ("src", "main") in pairwise(roots[:depth])
                    and ("src", "it") not in pairwise(roots)
                ):
                    kind = None
            if not kind and depth < outside and not (name.endswith(".go") and folder in _GO_PACKAGES):
                kind = _kind(_OUTSIDE_PACKAGES, folder)
                if not kind and depth < above:
                    is_tool = folder.lower() == "tools" and name.endswith(_SCRIPTS)
                    kind = "build" if is_tool else _kind(_ABOVE_SOURCES, folder)
                    # A module with a source root of its own may have any of these names.
                    if not kind and depth == 0 and "src" not in roots:
                        kind = _kind(_AT_THE_TOP, folder)
            if kind:
                yield depth, kind

    def _depths(self, folders: list[str], name: str) -> tuple[int, int]:
        """How many of the folders lie above the source root, and how many outside the product's packages."""
        for depth, folder in enumerate(folders):
            if folder.lower() in _SOURCE_ROOTS:
                # `src/examples` is a folder of examples, but `lib/benchmark` and PHP's `src/Doc` are modules.
                return depth, depth + 2 * (folder in ("src", "internal") and not name.endswith(".php"))
            if "/".join(folders[: depth + 1]) in self._packages:
                return depth + 1, depth + 1
        return len(folders), len(folders)

    def _name_kind(self, folders: list[str], name: str) -> Kind | None:
        if kind := _kind(_NAMES, name):
            return kind
        if _WEB_LIBRARY.fullmatch(name) and _WEB_FOLDERS.intersection(folders):
            return "vendored"
        if "/".join(folders) in self._packages or name.endswith(_JVM):
            return None
        if name.endswith(self._minor_suffixes) and not {"src", "lib", "bin"}.intersection(folders):
            return "build"
        if _SOURCE_ROOTS.intersection(map(str.lower, folders)) or (folders and name.endswith((".go", ".cs"))):
            return None
        return _kind(_NAMES_OUTSIDE_PACKAGES, name) or (None if folders else _kind(_NAMES_AT_THE_TOP, name))

    def _is_bundle(self, folder: str, paths: Collection[str]) -> bool:
        """Whether a Python subpackage only holds copies of other packages."""
        parent, _, name = folder.rpartition("/")
        if parent not in self._packages or name not in ("packages", "extern", "externals"):
            return False
        modules = sum(_folder(path) == folder for path in paths) - 1
        return name != "packages" or modules <= sum(_folder(other) == folder for other in self._packages)


def path_kind(path: str) -> Kind:
    """What a file is, as far as its path alone tells."""
    return next((clue.kind for clue in _NO_LAYOUT.clues(path)), "product")


def is_generated(data: bytes, path: str = "") -> bool:
    """Whether a file is minified, or the comments at its top say that a program wrote it."""
    if path.endswith(_JS) and len(data) > _MINIFIED_LINE_BYTES * (data.count(b"\n") + data.count(b"\r") + 4):
        return True
    start = data[:_HEADER_BYTES].lower()
    # Qt writes its translation files with TypeScript's suffix.
    if start.startswith((b"<?xml", b"<!doctype")) and b"<!doctype ts>" in start:
        return True
    if not any(word in start for word in (b"generated", b"automatically", b"bison")):
        return False
    header = _HEADER.match(start)
    # A notice in quotes is only being talked about.
    return bool(header and _GENERATED_NOTICE.search(_QUOTED.sub(b"x", header[0])))


def _kind(patterns: re.Pattern[str], name: str) -> Kind | None:
    match = patterns.fullmatch(name)
    return match.lastgroup if match else None  # type: ignore[return-value]


def _folder(path: str) -> str:
    return path.rpartition("/")[0]


def _above_jvm_packages(folders: list[str]) -> list[str]:
    """The folders down to a JVM source root. Those below it are packages, whose names say nothing."""
    last_src = max((index for index, folder in enumerate(folders) if folder == "src"), default=-1)
    for index in range(last_src + 1, len(folders)):
        if folders[index] in _TOP_PACKAGES:
            return folders[:index]
        if folders[index] in _LANGUAGE_ROOTS and last_src >= 0:
            return folders[: index + 1]
    return folders[: last_src + 2] if last_src >= 0 else folders


def _kind_in_language(roots: list[str], depth: int, name: str) -> Kind | None:
    """The conventions of one language's tools for the folder at this depth."""
    folder, parent = roots[depth], roots[depth - 1] if depth else ""
    if parent == "src":
        # Integration tests, unless `it` is the top package of Italian code.
        is_it = folder == "it" and ("main" in roots[depth:] or roots[-1] in _LANGUAGE_ROOTS)
        if is_it or _TEST_SOURCE_SET.fullmatch(folder):
            return "test"
        if folder == "etc":
            return "build"
    if name.endswith(".cs") and _DOTNET_TEST_PROJECT.fullmatch(folder):
        return "test"
    if parent == "packages" and _NUGET_PACKAGE.fullmatch(folder):
        return "vendored"
    if name.endswith((".rb", *_JS)) and folder == "spec":
        return "test"
    if name.endswith(".rb") and folder == "features" and not depth:
        return "test"
    if name.endswith(".go") and "internal" in roots[:depth]:
        if _GO_TEST_HELPERS.fullmatch(folder):
            return "test"
        if folder == "tools" and depth == 1:
            return "build"
    return "build" if name.endswith(".scala") and folder == "project" and "src" not in roots else None


_NO_LAYOUT = Layout()
