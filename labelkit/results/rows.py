"""What the results that hold a data set share."""

from functools import cached_property
from typing import TYPE_CHECKING

from labelkit.datasets import Dataset
from labelkit.output.folders import DATA_FOLDER, YOUNG_FOLDER

if TYPE_CHECKING:
    import pandas as pd


class HoldsRows:
    dataset: Dataset
    """All releases, young or not. It is what another function reads when it is given this result."""

    @cached_property
    def data(self) -> "pd.DataFrame":
        """The rows of `data/`, with `release` and `isInconsistentLabel`."""
        return self.dataset.frame()

    @cached_property
    def young(self) -> "pd.DataFrame":
        """The rows of `young/`: those of releases too recent to have revealed their bugs."""
        return self.dataset.frame(young=True)


def folders_with_rows(dataset: Dataset) -> list[str]:
    return sorted({YOUNG_FOLDER if own.set_aside else DATA_FOLDER for own in dataset.releases if len(own)})


def young_sentence(dataset: Dataset) -> str:
    """Where the young rows went, to end a headline."""
    aside = [release for release in dataset.releases if release.set_aside]
    if len(aside) == len(dataset.releases):
        return (
            " All releases are too young to have revealed their bugs, so all rows are in young/ and none in "
            "data/. Give older releases or later issues, or add --keep-young to use these."
        )
    releases = "1 young release" if len(aside) == 1 else f"{len(aside):,} young releases"
    return f" The {sum(map(len, aside)):,} rows of {releases} are in young/, not in data/." * bool(aside)
