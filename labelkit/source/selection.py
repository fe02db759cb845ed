"""Which source files get rows: by their kind, the project's `.gitattributes`, and the user's patterns."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from labelkit.runtime.errors import InputError, some_of
from labelkit.source.attributes import Attributes
from labelkit.source.kinds import Clue, Kind, Layout, path_kind

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_MOST_PLACES = 12
_WILDCARDS = re.compile(r"[*?]+")


@dataclass(frozen=True)
class FileFilter:
    """`--include`, `--exclude` and `--include-tests`."""

    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    include_tests: bool = False

    def check(self) -> None:
        for option, patterns in (("--include", self.include), ("--exclude", self.exclude)):
            for pattern in patterns:
                try:
                    _spec([pattern])
                except (ValueError, re.error):
                    raise InputError(
                        f"{option} `{pattern}` is not a pattern. Write it as in .gitignore, such as `sdk/**`."
                    ) from None


class Snapshot(NamedTuple):
    """One revision's source files and attributes."""

    paths: Collection[str]
    attributes: Attributes


class Verdict(NamedTuple):
    kind: str
    """A `Kind`, or `excluded` by the user's patterns."""
    place: str
    """The folder or file that decided it."""
    wanted: bool
    even_if_generated: bool = False


class Selection:
    """One verdict for each path, which holds in every release."""

    def __init__(self, snapshots: Sequence[Snapshot], wishes: FileFilter) -> None:
        """`snapshots` are in order of time, the newest first."""
        self._snapshots, self._wishes = snapshots, wishes
        self._paths = set().union(*(snapshot.paths for snapshot in snapshots))
        self._layout = Layout(self._paths)
        self._is_included = _spec(wishes.include).match_file if wishes.include else lambda path: True
        self._is_excluded = _spec(wishes.exclude).match_file if wishes.exclude else lambda path: False

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        return {path: self.judge(path) for path in self._paths}

    def notes(self, paths: Collection[str], with_rows: Collection[str]) -> Iterator[str]:
        """The patterns that had no effect on these paths."""
        for option, patterns in (("--include", self._wishes.include), ("--exclude", self._wishes.exclude)):
            for pattern in patterns:
                matched = sorted(_spec([pattern.removeprefix("!")]).match_files(paths))
                if not matched:
                    yield (
                        f"{option} `{pattern}` matches no source file. Patterns are as in .gitignore, and "
                        "start at the repository's top folder."
                    )
                elif option == "--include" and pattern[0] != "!" and not any(p in with_rows for p in matched):
                    places = dict.fromkeys(self.verdicts[path].place for path in matched)
                    yield (
                        f"--include `{pattern}` matches only files that are left out. To get rows for them, "
                        f"name them or their folder in it, and not in --exclude: {some_of(places, 3)}."
                    )

    def judge(self, path: str) -> Verdict:
        """The path need not be in a snapshot."""
        if not self._is_included(path) or self._is_excluded(path):
            return Verdict("excluded", path, wanted=False)
        declared, attributes = self._declared(path)
        clues = [Clue(kind, _reach(attributes, path, kind)) for kind, state in declared.items() if state]
        # Linguist counts examples as documentation.
        clues += [
            clue
            for clue in self._layout.clues(path)
            if declared.get("documentation" if clue.kind == "example" else clue.kind, True)
        ]
        patterns = [pattern for pattern, spec in self._includes.items() if spec.match_file(path)]
        named = [clue for clue in clues if _is_named(clue, patterns)]
        for clue in clues:
            if clue not in named and not (clue.kind == "test" and self._wishes.include_tests):
                return Verdict(clue.kind, clue.place, wanted=False)
        even_if_generated = (
            declared.get("generated") is False
            or any(clue.kind == "generated" for clue in named)
            or _is_named(Clue("generated", path), patterns)
        )
        return Verdict(clues[0].kind if clues else "product", path, True, even_if_generated)

    @cached_property
    def _includes(self) -> dict[str, "GitIgnoreSpec"]:
        return {pattern: _spec([pattern]) for pattern in self._wishes.include}

    def _declared(self, path: str) -> tuple[dict[Kind, bool], Attributes]:
        """The project's last word on a file. Attributes are mostly added long after the files."""
        asked = None
        for paths, attributes in self._snapshots:
            if attributes is not asked and (declared := attributes.of(path)):
                return declared, attributes
            asked = attributes
            if path in paths:
                break
        return {}, attributes


def by_folder(left_out: Mapping[str, Verdict]) -> dict[str, dict[str, int]]:
    """For each kind, the number of files in the places that hold the most."""
    places: dict[str, Counter[str]] = defaultdict(Counter)
    for path, verdict in sorted(left_out.items()):
        top, slash, _ = path.partition("/")
        places[verdict.kind][top + slash if verdict.place == path else verdict.place + "/"] += 1
    brief = {}
    for kind, counts in sorted(places.items()):
        brief[kind] = dict(counts.most_common(_MOST_PLACES))
        if rest := counts.total() - sum(brief[kind].values()):
            brief[kind]["elsewhere"] = rest
    return brief


def _spec(patterns: Iterable[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    # Shells complete a folder as `./sdk/`, which git would not match.
    return GitIgnoreSpec.from_lines(re.sub(r"^(!?)\./", r"\1/", pattern) for pattern in patterns)


def _is_named(clue: Clue, patterns: Iterable[str]) -> bool:
    """Whether a pattern spells out the clue's folder or file, or the convention, as `*.pb.go` does."""
    for pattern in patterns:
        if clue.place.rpartition("/")[2] in pattern.split("/"):
            return True
        if _WILDCARDS.search(name := pattern.rpartition("/")[2]) and (
            path_kind(_WILDCARDS.sub("x", name)) == clue.kind
        ):
            return True
    return False


def _reach(attributes: Attributes, path: str, kind: Kind) -> str:
    """The highest folder whose files all have the attribute, or else the file."""
    *folders, name = path.split("/")
    other, place = "\0." + name.rpartition(".")[2], path
    for depth in range(len(folders), -1, -1):
        if not attributes.of("/".join([*folders[:depth], other])).get(kind):
            return place
        place = "/".join(folders[:depth])
    return path
