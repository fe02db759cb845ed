"""Labels: what a labeller gives, and how one is found and run."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pkgutil import resolve_name
from typing import NamedTuple

from labelkit.fixes import Fix
from labelkit.fixes.matching import Match
from labelkit.mining.labellers.registry import LABELLERS
from labelkit.mining.project import Project
from labelkit.mining.units import Unit
from labelkit.runtime.errors import InputError


class Label(NamedTuple):
    """A unit holds the bug of a fix."""

    unit: Unit
    fix: Fix
    introduced_by: tuple[str, ...] = ()
    match: Match | None = None


class Undecided(NamedTuple):
    """A unit may hold a bug, but what would tell cannot be read. It gets no row unless it holds another."""

    unit: Unit
    reason: str


class NotApplicable(InputError):
    """A labeller needs something that the project lacks."""

    def __init__(self, reason: str, advice: str = "Choose another labeller.") -> None:
        super().__init__(f"The labeller cannot be used: {reason}. {advice}")
        self.reason = reason


Labeller = Callable[[Project], Iterable[Label | Undecided]]
Narrowing = Callable[[Iterable[Label | Undecided]], Iterable[Label | Undecided]]


@dataclass(frozen=True)
class Labels:
    """All that one labeller said. The other units are clean."""

    buggy: dict[Unit, list[Label]]
    doubts: dict[Unit, str]
    """Why a unit may hold a bug that is not known, whether or not it holds another."""

    @cached_property
    def undecided(self) -> dict[Unit, str]:
        return {unit: why for unit, why in self.doubts.items() if unit not in self.buggy}

    def without(self, is_wrong: Callable[[Label], bool]) -> "Labels":
        kept = {unit: [label for label in own if not is_wrong(label)] for unit, own in self.buggy.items()}
        return Labels({unit: own for unit, own in kept.items() if own}, self.doubts)

    def bug_count(self, unit: Unit) -> int:
        return len({label.fix.bug for label in self.buggy[unit]}) if unit in self.buggy else 0


def find_labeller(labeller: str | Labeller) -> tuple[str, Labeller]:
    """The name and the function of one of ours, of `package.module:function`, or of the function itself."""
    if callable(labeller):
        return getattr(labeller, "__name__", type(labeller).__name__), labeller
    if labeller not in LABELLERS and ":" not in labeller:
        raise InputError(
            f"--labeller is `{labeller}`. Choose one of {', '.join(LABELLERS)}, or name your own as "
            "package.module:function."
        )
    try:
        function = resolve_name(LABELLERS.get(labeller, labeller))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"The labeller `{labeller}` cannot be loaded ({error}). Check its name.") from error
    if not callable(function):
        raise InputError(f"The labeller `{labeller}` is not a function. Name one that takes the project.")
    return labeller, function


def run_labeller(labeller: Labeller, project: Project, narrow: Narrowing = iter) -> Labels:
    """`narrow` turns what is said of files into what holds of the rows."""

    def checked(said: object) -> Label | Undecided:
        if not isinstance(said, Label | Undecided) or not project.modules.has(said.unit):
            raise InputError(
                f"The labeller gave {str(said)[:80]}. It must give `Label(unit, fix)` for units of the "
                "project, such as those of `project.units_of(file)`."
            )
        return said

    buggy, undecided = defaultdict(list), {}
    for said in narrow(map(checked, labeller(project))):
        if isinstance(said, Label):
            buggy[said.unit].append(said)
        else:
            undecided[said.unit] = said.reason
    return Labels(dict(buggy), undecided)
