"""The parts that labellers, features and causes read. None depends on the order of calls."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from labelkit.fixes import FixedFile
from labelkit.fixes.edits import Edits
from labelkit.fixes.finding import Fixes, FixSources, find_fixes
from labelkit.history import Repository
from labelkit.history.log import History, Timeline
from labelkit.history.releases import ReleaseCommit
from labelkit.mining.faults import Faults
from labelkit.mining.foresight import Needs, foresee
from labelkit.mining.options import Rules
from labelkit.mining.origins import Origins
from labelkit.mining.units import Modules, Unit
from labelkit.source import SOURCE_SUFFIXES
from labelkit.source.analysis import Analyser
from labelkit.source.selection import FileFilter


@dataclass(frozen=True, eq=False)
class Past:
    """A repository's history, its fixes, and the means to read what they changed."""

    history: History
    fixes: Fixes
    analyser: Analyser
    rules: Rules

    @property
    def releases(self) -> Sequence[ReleaseCommit]:
        return self.history.timeline.releases

    @cached_property
    def faults(self) -> Faults:
        return Faults(Edits(self.analyser), self.history.changes, self.origins, self.history.repository.cache)

    @cached_property
    def origins(self) -> Origins:
        return Origins(self.history, self.analyser)


@dataclass(frozen=True, eq=False)
class Project(Past):
    """What a labeller is given: the past, and the modules to label."""

    modules: Modules

    @cached_property
    def fixed_files(self) -> list[FixedFile]:
        """Each file that a fix changed, if it has a row in any release under any name."""
        return [file for files in self.fixed_files_by_module.values() for file in files]

    @cached_property
    def fixed_files_by_module(self) -> dict[str, list[FixedFile]]:
        grouped = by_module(self.fixes.files, self.modules.module_of)
        return {module: files for module, files in grouped.items() if module in self.modules.versions}

    def units_of(self, file: FixedFile) -> list[Unit]:
        """The rows of a fixed file, in every release that has it."""
        units = self.modules.versions.get(self.modules.module_of(file.path), {})
        # A reused name can put two files of one release under one module.
        counts = Counter(unit.revision for unit in units)
        return [unit for unit in units if counts[unit.revision] == 1 or unit.path == file.path]


def read_project(
    repository: Repository,
    timeline: Timeline,
    sources: FixSources,
    files: FileFilter,
    rules: Rules,
    *,
    features: bool,
    jobs: int | None,
    may_be_early: bool = False,
    level: str = "file",
    needs: Needs = Needs(),  # noqa: B008
) -> Project:
    """With `features`, also what only the metrics need. With `may_be_early`, no fix need be known."""
    analyser = Analyser(repository.blobs.read, repository.cache, jobs, with_tests=files.include_tests)
    count_lines = features and level == "file"
    with History(
        repository, timeline, SOURCE_SUFFIXES, tips=sources.commits, count_lines=count_lines, jobs=jobs
    ) as history:
        fixes = find_fixes(history, sources.link(history, may_be_early=may_be_early))
        later = partial(foresee, history, fixes.files, needs)
        modules = Modules(history, analyser, files, measure=level if features else None, foresee=later)
        return Project(history, fixes, analyser, rules, modules)


def by_module(files: Iterable[FixedFile], module_of: Callable[[str], str]) -> dict[str, list[FixedFile]]:
    grouped = defaultdict(list)
    for file in files:
        grouped[module_of(file.path)].append(file)
    return grouped
