"""What trains and what is tested: other projects, another data set, or a project's own past."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from cpdp.contract import CpdpError, Release

SMALLEST_CLASS = 5
NOTHING_EARLIER = "nothing earlier can train for it"

LeftOut = list[tuple[Release, str]]


@dataclass(frozen=True, eq=False)
class Fold:
    """One training set, and the releases that a model of it is tested on."""

    name: str
    training: Sequence[Release]
    targets: Sequence[Release]
    known_since: Mapping[Release, np.ndarray] = field(default_factory=dict)
    day: float = np.inf
    """A training row that `known_since` dates to this day or later counts as clean."""

    def labels_of(self, release: Release) -> np.ndarray:
        """A training release's labels, as they were known."""
        if release not in self.known_since:
            return release.labels
        return release.labels & (self.known_since[release] < self.day)


@dataclass(frozen=True, eq=False)
class Dated:
    """A release or a period of commits, from its `first` day to its `last`. Days are any ordered numbers."""

    release: Release
    first: float
    last: float
    known_since: np.ndarray | None = None
    """The day on which each row was first known to be defective. None if no such days are known."""


def eligible(releases: Sequence[Release]) -> tuple[list[Release], LeftOut]:
    """The releases with enough modules of each class, and the others with the reason."""
    reasons = {release: _too_few(release.labels) for release in releases}
    left_out = [(release, reason) for release, reason in reasons.items() if reason]
    return [release for release in releases if not reasons[release]], left_out


def project_folds(releases: Sequence[Release]) -> tuple[list[Fold], LeftOut]:
    """The strict cross-project protocol: each project is tested on a model of all the others."""
    usable, left_out = eligible(releases)
    projects = dict.fromkeys(release.project for release in usable)
    if len(projects) < 2:
        raise CpdpError(
            f"Cross-project prediction needs two projects with {SMALLEST_CLASS} defective and "
            f"{SMALLEST_CLASS} clean modules in a release, and there is {'only ' * len(projects)}"
            f"{min(projects, default='none')}. Add other projects, each in a folder of its own."
        )
    folds = [
        Fold(
            f"the project {project}",
            training=[release for release in usable if release.project != project],
            targets=[release for release in usable if release.project == project],
        )
        for project in projects
    ]
    return folds, left_out


def past_folds(history: Sequence[Dated]) -> tuple[list[Fold], LeftOut]:
    """Each part of a project is tested on a model of those that had ended, as labelled when it began.

    Every earlier part trains, however few its defects: to choose by them would use later labels.
    """
    known_since = {part.release: part.known_since for part in history if part.known_since is not None}
    folds, left_out = [], []
    for part in history:
        target = part.release
        earlier = [other.release for other in history if other.last < part.first and len(other.release)]
        fold = Fold(f"{target.project} {target.name}", earlier, [target], known_since, part.first)
        if not earlier:
            left_out.append((target, NOTHING_EARLIER))
        elif reason := _too_few(target.labels):
            left_out.append((target, reason))
        elif reason := _too_few(np.concatenate([fold.labels_of(release) for release in earlier])):
            left_out.append((target, f"what was known before it has {reason}"))
        else:
            folds.append(fold)
    return folds, left_out


def _too_few(labels: np.ndarray) -> str | None:
    clean, defective = np.bincount(labels, minlength=2)
    if min(clean, defective) >= SMALLEST_CLASS:
        return None
    return f"{defective} defective and {clean} clean modules; {SMALLEST_CLASS} of each are needed"
