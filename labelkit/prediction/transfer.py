"""Training on one data set and testing on another: reading it, and which projects the two share."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

import pandas as pd

import cpdp
from labelkit.datasets import Dataset, DatasetSource, read_dataset
from labelkit.prediction.experiments import require_effort
from labelkit.runtime.errors import InputError

# Unrelated projects share a few names, such as src/utils.py, and those files differ in size.
_FEWEST_SHARED_NAMES = 10
_LEAST_SHARE_OF_NAMES = 0.25
_LEAST_CORRELATION_OF_SIZES = 0.7


def read_training_set(
    source: DatasetSource, label: str | None, effort: str | None, keep_young: bool
) -> Dataset:
    try:
        train = read_dataset(source, label=label, effort=effort).to_learn_from(keep_young)
        require_effort(train.releases)
    except InputError as error:
        raise InputError("--train: " + re.sub(r"--(label|effort)\b", r"--train-\1", str(error))) from error
    return train


def also_in_training(tested: Sequence[cpdp.Release], training: Sequence[cpdp.Release]) -> dict[str, str]:
    """The tested projects that the training set has too, by name or by modules, and how that shows."""
    ours, theirs = _sizes(tested), _sizes(training)
    counts, their_counts = ours["project"].value_counts(), theirs["project"].value_counts()
    found = {}
    for (project, other), both in ours.merge(theirs, on="name").groupby(["project_x", "project_y"]):
        enough = max(_FEWEST_SHARED_NAMES, _LEAST_SHARE_OF_NAMES * min(counts[project], their_counts[other]))
        if len(both) >= enough and _rise_together(both["loc_x"], both["loc_y"]):
            found[project] = f"{len(both):,} of its modules are in the training set's {other}"
    names = {_last_part(release.project) for release in training}
    named = {release.project for release in tested if _last_part(release.project) in names}
    return dict(sorted((found | dict.fromkeys(named, "the training set has this project too")).items()))


def _last_part(project: str) -> str:
    return PurePosixPath(project).name.casefold()


def _rise_together(first: pd.Series, second: pd.Series) -> bool:
    varied = first.nunique() > 1 and second.nunique() > 1
    return varied and first.rank().corr(second.rank()) >= _LEAST_CORRELATION_OF_SIZES


def _sizes(releases: Sequence[cpdp.Release]) -> pd.DataFrame:
    """The `project`, short `name` and largest `loc` of each module or commit."""
    parts = [pd.DataFrame({"project": [], "name": [], "loc": []})]
    for release in releases:
        assert release.index is not None
        names = release.index.get_level_values(2)
        # Rows that only have numbers tell nothing.
        if not pd.api.types.is_numeric_dtype(names):
            own = pd.DataFrame({"project": release.project, "name": names, "loc": release.loc})
            parts.append(own.groupby(["project", "name"], as_index=False).sum())
    sizes = pd.concat(parts[1:] or parts).groupby(["project", "name"], as_index=False).max()
    sizes["name"] = sizes["name"].map(_short_name).astype(str)
    return sizes.groupby(["project", "name"], as_index=False).max()


def _short_name(module: str) -> str:
    """`cart/Till` for `src\\shop\\cart\\Till.java` and for `shop.cart.Till`: data sets differ in roots."""
    path = PurePosixPath(module.replace("\\", "/"))
    is_class = len(path.parts) == 1 and not path.suffix[1:].islower()
    return "/".join((module.split(".") if is_class else [*path.parent.parts, path.stem])[-2:])
