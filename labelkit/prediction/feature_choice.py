"""The columns that `benchmark` learns from, and what a separate training set calls them."""

import re
from collections import defaultdict
from collections.abc import Sequence

from labelkit.datasets import Dataset
from labelkit.runtime.errors import InputError, some_of

_NOT_IN_TRAINING = "not a feature of the training set"


def choose_features(
    data: Dataset, train: Dataset | None, wanted: Sequence[str] | None
) -> tuple[dict[str, str], dict[str, str]]:
    """Each feature with its name in the training data, and every other column with the reason."""
    ours, theirs = _usable(data), _usable(train or data)
    columns = _same_columns(ours, theirs)
    unused = data.features.left_out | {name: _NOT_IN_TRAINING for name in ours if name not in columns}
    how_to_pair = "Pair those that measure the same thing: --features NAME=ITS_NAME_IN_TRAIN,..."
    if wanted is None:
        if not columns:
            raise InputError(
                f"The data set's features ({some_of(ours, 30)}) share no name with those of --train "
                f"({some_of(theirs, 30)}). {how_to_pair}"
            )
        return columns, unused
    chosen = {}
    for entry in filter(str.strip, wanted.split(",") if isinstance(wanted, str) else wanted):
        own, _, their = entry.partition("=") if train else (entry, "", "")
        name = _feature(own, data)
        if their and train:
            chosen[name] = _feature(their, train, " of --train")
        elif name in columns:
            chosen[name] = columns[name]
        else:
            raise InputError(
                f"--train has no feature {name!r}. Write {name}=ITS_NAME, with one of {some_of(theirs, 70)}."
            )
    if not chosen:
        raise InputError(f"--features names no column. Choose from {some_of(ours, 70)}.")
    others = {name: "not in --features" for name in ours if name not in chosen}
    return {name: chosen[name] for name in ours if name in chosen}, data.features.left_out | others


def _usable(data: Dataset) -> list[str]:
    if not data.features.used:
        folders = dict.fromkeys(release.path.split("/")[0] for release in data.releases)
        raise InputError(
            f"The releases ({some_of(folders)}) share no numeric column to learn from. "
            "Benchmark each group that has the same columns on its own."
        )
    return data.features.used


def _feature(typed: str, data: Dataset, whose: str = "") -> str:
    key, features = typed.strip().casefold(), data.features
    if found := [name for name in features.used if name.casefold() == key]:
        return found[0]
    reasons = {name.casefold(): reason for name, reason in features.left_out.items()}
    raise InputError(
        f"{typed.strip()!r} cannot be a feature{whose} ({reasons.get(key, 'there is no such column')}). "
        f"Choose from {some_of(features.used, 70)}."
    )


def _same_columns(ours: Sequence[str], theirs: Sequence[str]) -> dict[str, str]:
    """Their name for each of our columns, if only letter case and punctuation differ, as in R's `NA.`."""

    def bare(name: str) -> str:
        return re.sub(r"[\W_]", "", name.casefold())

    exact = {name.casefold(): name for name in theirs}
    found = {name: exact.pop(name.casefold()) for name in ours if name.casefold() in exact}
    alike = defaultdict(list)
    for name in (*(name for name in ours if name not in found), *exact.values()):
        alike[bare(name)].append(name)
    for first, *others in alike.values():
        if len(others) == 1 and first in ours and others[0] in exact.values():
            found[first] = others[0]
    return {name: found[name] for name in ours if name in found}
