"""The two kinds of row that a release can have: its files, or their functions."""

from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from typing import ClassVar

from labelkit.mining.features import FEATURES, release_features
from labelkit.mining.function_features import FEATURES_OF_FUNCTIONS, FunctionPasts
from labelkit.mining.functions import Functions
from labelkit.mining.labels import Labeller, Labels, run_labeller
from labelkit.mining.project import Project
from labelkit.mining.units import Source

WHOLE_NUMBERS = frozenset(FEATURES_OF_FUNCTIONS) - {"main_author_share", "weighted_changes", "weighted_fixes"}

Part = tuple[str, str | None, slice]
"""A row's function, if any; the hash of its code; and its lines."""


class FileLevel:
    name: ClassVar[str] = "file"
    noun: ClassVar[str] = "module"
    place: ClassVar[tuple[str, ...]] = ("module",)
    """The columns that say where a row's code is."""
    features: ClassVar[tuple[str, ...]] = FEATURES

    def __init__(self, project: Project) -> None:
        self.project = project

    def label(self, labeller: Labeller) -> Labels:
        return run_labeller(labeller, self.project)

    def parts(self, source: Source) -> list[Part]:
        """The rows of one file."""
        return [("", source.hash, slice(None))]

    def name_of(self, path: str, function: str) -> str:
        """The one name of a row, whatever it was called in each release."""
        return self.project.modules.module_of(path)

    def names(self) -> Sequence[Container[str]]:
        """For each release, all that could have a row, as TSILI names it."""
        return self.project.modules.blobs

    def measured(self) -> Iterator[dict[str, list[tuple]]]:
        """For each release and file, the features of its `parts`."""
        for features in release_features(self.project):
            yield {path: [values] for path, values in features.items()}


class MethodLevel(FileLevel):
    name = "method"
    noun = "function"
    place = ("module", "function", "start", "end")
    features = FEATURES_OF_FUNCTIONS

    @cached_property
    def functions(self) -> Functions:
        return Functions(self.project)

    @cached_property
    def pasts(self) -> FunctionPasts:
        return FunctionPasts(self.project, self.functions)

    def label(self, labeller: Labeller) -> Labels:
        return run_labeller(labeller, self.project, self.functions.narrow)

    def parts(self, source: Source) -> list[Part]:
        functions = self.functions.of(source).values()
        return [(one.name, one.hash, slice(one.start, one.end + 1)) for one in functions]

    def name_of(self, path: str, function: str) -> str:
        return self.functions.name_of(path, function)

    def names(self) -> Sequence[Container[str]]:
        return self.functions.hashes

    def measured(self) -> Iterator[dict[str, list[tuple]]]:
        return self.pasts.features()


LEVELS: dict[str, type[FileLevel]] = {level.name: level for level in (FileLevel, MethodLevel)}
