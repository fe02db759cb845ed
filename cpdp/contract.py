"""What a method is: fitted on labelled releases, then shown a target's modules without their labels."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

if TYPE_CHECKING:
    import pandas as pd


class CpdpError(ValueError):
    """Bad input. The message names the cause and the way forward."""


# Far above any real metric, and low enough to be squared, or held in 32 bits.
_LARGEST = 1e30


@dataclass(frozen=True, eq=False)
class Modules:
    """A row of `features` for each module, NaN where a value is missing, and its lines of code.

    A module may also be a function, or a commit, whose `loc` is the lines that it changed.
    """

    features: np.ndarray
    loc: np.ndarray
    feature_names: Sequence[str] = field(default=(), kw_only=True)
    index: "pd.Index | None" = field(default=None, kw_only=True)
    """Names the rows. labelkit gives `project`, `release`, and `module` (with `function`) or `commit`."""

    def __post_init__(self) -> None:
        features, loc = np.array(self.features, dtype=float), np.asarray(self.loc, dtype=float)
        if features.ndim != 2 or loc.shape != features.shape[:1]:
            raise CpdpError(
                f"The features have the shape {features.shape} and the lines of code {loc.shape}. "
                "Give a row of features and one number of lines for each module."
            )
        if not (np.isfinite(loc) & (loc >= 0)).all():
            raise CpdpError("Some lines of code are missing or negative. Give 0 or more for each module.")
        if len(self.feature_names) not in (0, features.shape[1]):
            raise CpdpError(f"{features.shape[1]} features have {len(self.feature_names)} names.")
        if self.index is not None and len(self.index) != len(loc):
            raise CpdpError(f"{len(loc)} modules have {len(self.index)} names in their index.")
        features[np.isinf(features)] = np.nan
        object.__setattr__(self, "feature_names", tuple(self.feature_names))
        object.__setattr__(self, "features", features.clip(-_LARGEST, _LARGEST, out=features))
        object.__setattr__(self, "loc", loc.clip(max=_LARGEST))

    def __len__(self) -> int:
        return len(self.loc)

    @property
    def effort(self) -> np.ndarray:
        """One more than the lines of code, so that no module is free to inspect."""
        return self.loc + 1

    @property
    def name_order(self) -> np.ndarray:
        return np.arange(len(self)) if self.index is None else self.index.argsort()

    def copy(self) -> Self:
        return replace(self)

    def column(self, name: str) -> np.ndarray:
        """The feature of this name, in any letter case."""
        names = [each.casefold() for each in self.feature_names]
        if name.casefold() not in names:
            raise CpdpError(f"There is no feature {name!r} among {', '.join(self.feature_names) or 'these'}.")
        return self.features[:, names.index(name.casefold())]

    def frame(self) -> "pd.DataFrame":
        """The features, with the names of their columns and rows."""
        return named(self.features, [self])


@dataclass(frozen=True, eq=False)
class Release(Modules):
    """Modules with their `labels`: true, or a count above 0, for a defective one."""

    labels: np.ndarray
    project: str = ""
    name: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        labels = np.asarray(self.labels, dtype=float)
        if labels.shape != self.loc.shape or np.isnan(labels).any():
            raise CpdpError("Some modules have no label. Give one for each, or leave those modules out.")
        object.__setattr__(self, "labels", labels > 0)

    def without_labels(self) -> Modules:
        return Modules(self.features, self.loc, feature_names=self.feature_names, index=self.index)

    def take(self, rows: ArrayLike, labels: np.ndarray | None = None) -> Self:
        """The release with only these rows, given as positions or as a mask. `labels` replace its own."""
        rows, labels = np.asarray(rows), self.labels if labels is None else labels
        index = None if self.index is None else self.index[rows]
        return replace(
            self, features=self.features[rows], loc=self.loc[rows], labels=labels[rows], index=index
        )

    def blind_order(self, seed: int, labels: np.ndarray | None = None) -> np.ndarray:
        """A seeded order of the rows that tells nothing of their labels, nor of their order in the file.

        The rows are sorted by content and then shuffled. A label sorts only rows that are otherwise the
        same, so the features come out in one order whatever the labels are.
        """
        by_name, content = self._content_ranks
        labels = self.labels if labels is None else labels
        by_content = by_name[np.argsort(2 * content + labels[by_name], kind="stable")]
        return np.random.default_rng(seed).permutation(by_content)

    @cached_property
    def _content_ranks(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows in order of name, and the rank of each by its last feature, then the others, then size."""
        by_name = self.name_order
        # Adding 0 turns -0.0 into 0.0.
        values = np.column_stack([self.features[:, ::-1], self.loc]) + 0.0
        values[np.isnan(values)] = np.inf
        # As bytes that sort as the numbers do, so that one sort serves for all columns.
        bits = values.view(np.int64)
        bits ^= bits >> 63 | np.iinfo(np.int64).min
        rows = np.ascontiguousarray(bits, dtype=">i8").view(f"V{8 * values.shape[1]}").ravel()
        return by_name, np.unique(rows, return_inverse=True)[1][by_name]


def pooled(training: Sequence[Release]) -> tuple[np.ndarray, np.ndarray]:
    """The features and the labels of all these releases."""
    if not sum(map(len, training)):
        raise CpdpError("There is nothing to train on. Give at least one release with labelled modules.")
    if len({release.features.shape[1] for release in training}) > 1:
        raise CpdpError("The training releases differ in their features. Keep the columns that all share.")
    features = np.concatenate([release.features for release in training])
    return features, np.concatenate([release.labels for release in training])


def named(values: np.ndarray, parts: Sequence[Modules], rows: np.ndarray | None = None) -> "pd.DataFrame":
    """Values for the pooled features of `parts`, or for those `rows` of them, under their names."""
    import pandas as pd

    indexes = [part.index for part in parts if part.index is not None]
    index = indexes[0].append(indexes[1:]) if len(indexes) == len(parts) else None
    if index is not None and rows is not None:
        index = index[rows]
    return pd.DataFrame(values, index, list(parts[0].feature_names) or None)


@dataclass(frozen=True, eq=False)
class Prediction:
    """One value for each module of the target, in the target's order."""

    score: np.ndarray
    """Higher means more likely defective. AUC is taken from it."""
    defective: np.ndarray
    priority: np.ndarray
    """The highest is inspected first."""
    probability: np.ndarray | None = None
    """The model's estimate that the module is defective, if the method has one."""

    def __post_init__(self) -> None:
        for name, kind in (("score", float), ("defective", bool), ("priority", float)):
            object.__setattr__(self, name, np.asarray(getattr(self, name), dtype=kind))
        if self.score.ndim != 1 or not self.score.shape == self.defective.shape == self.priority.shape:
            raise CpdpError("A prediction needs one score, one yes or no and one priority for each module.")
        if np.isnan(self.score).any() or np.isnan(self.priority).any():
            raise CpdpError("A prediction holds NaN. Give each module a number as its score and priority.")

    @classmethod
    def by_probability(cls, probability: np.ndarray) -> Self:
        """Defective above one half, and the likeliest inspected first."""
        return cls(probability, probability > 0.5, probability, probability)

    @property
    def order(self) -> np.ndarray:
        """The rows in the order of inspection. Tied rows keep their order."""
        return np.argsort(-self.priority, kind="stable")

    def take(self, rows: np.ndarray) -> "Prediction":
        probability = None if self.probability is None else self.probability[rows]
        return Prediction(self.score[rows], self.defective[rows], self.priority[rows], probability)


class Method(BaseEstimator, ABC):
    """A defect predictor. As in scikit-learn, `__init__` only stores its parameters."""

    @abstractmethod
    def fit(self, training: Sequence[Release]) -> Self:
        """Learn from these releases. One fit serves any number of targets."""

    @abstractmethod
    def predict(self, target: Modules) -> Prediction:
        """Judge the modules of one release, whose columns are those of the training releases."""

    def used_features(self, count: int) -> np.ndarray:
        """Which of the `count` columns can change this fitted method's predictions."""
        return np.arange(count)


def group_first(group: np.ndarray, priority: np.ndarray) -> np.ndarray:
    """A priority that puts the rows of `group` before all others, and each part in the order it had."""
    rank = np.unique(priority, return_inverse=True)[1]
    return rank + len(rank) * group
