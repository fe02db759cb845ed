"""What `benchmark` and `evaluate` share: data sets as cpdp's arrays, and where its work runs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import cpdp
from cpdp.measures import check_protocol
from cpdp.methods.registry import Methods
from labelkit.datasets import Dataset, ReleaseTable
from labelkit.runtime.errors import InputError
from labelkit.runtime.parallel import parallel_map

# With fewer rows, the work is done before other processes have loaded scikit-learn.
_ROWS_WORTH_SHARING = 600
WITHOUT_EFFORT = [name for name in cpdp.MEASURES if "@" not in name and name != "Popt"]
"""The measures that need no lines of code."""
_LARGEST_SEED = 2**32 - 1
_MOST_SEEDS = 1_000


@contextmanager
def input_errors() -> Iterator[None]:
    try:
        yield
    except cpdp.CpdpError as error:
        raise InputError(str(error)) from error


def check_seed(seed: int) -> None:
    if not 0 <= seed <= _LARGEST_SEED:
        raise InputError(f"The seed is {seed}. Give a number from 0 to {_LARGEST_SEED}.")


class Experiment:
    """The methods to run, and how and where. Making one checks these options."""

    def __init__(
        self,
        methods: Methods,
        protocol: str,
        seed: int,
        jobs: int | None,
        scheduler: str | None,
        seeds: int = 1,
        **how: Any,
    ) -> None:
        check_seed(seed)
        most = min(_MOST_SEEDS, _LARGEST_SEED - seed + 1)
        if not 1 <= seeds <= most:
            raise InputError(f"--seeds is {seeds}. Give a number from 1 to {most:,}.")
        with input_errors():
            check_protocol(protocol)
            self.methods = cpdp.make_methods(methods, seed=None, protocol=protocol, **how)
        self.protocol, self.seed, self.seeds = protocol, seed, seeds
        self._jobs, self._scheduler = jobs, scheduler

    def keywords(self, rows: int) -> dict[str, Any]:
        """For running one of cpdp's experiments on this many rows."""
        jobs = 1 if self._jobs is None and rows < _ROWS_WORTH_SHARING else self._jobs
        mapper = partial(
            parallel_map, description="Training and testing", jobs=jobs, scheduler=self._scheduler
        )
        return {"methods": self.methods, "protocol": self.protocol, "seed": self.seed, "mapper": mapper}


def has_effort(releases: Sequence[ReleaseTable]) -> bool:
    return all(release.effort_column for release in releases)


def require_effort(releases: Sequence[ReleaseTable]) -> None:
    for release in releases:
        if release.effort_column is None:
            lines = "changed lines" if release.level == "commit" else "lines of code"
            raise InputError(
                f"{release.path} has no column of {lines}, which effort-aware methods and measures "
                "need. Name it with --effort."
            )


def own_split(data: Dataset) -> str:
    """The split that tests a project of this data on its own past."""
    return "time" if data.level == "commit" else "release"


def as_arrays(tables: Sequence[ReleaseTable], features: Sequence[str]) -> cpdp.Release:
    """The tables' rows as one release. Rows without a name go by their number."""
    project, name = tables[0].project, tables[0].name
    loc = np.concatenate([table.effort or np.zeros(len(table)) for table in tables])
    names = pd.concat(_names(table) for table in tables)
    names = names.assign(project=project, release=name)[["project", "release", *names]]
    return cpdp.Release(
        np.concatenate([table.matrix(features) for table in tables]),
        loc,
        np.concatenate([table.labels for table in tables]),
        project,
        name,
        feature_names=features,
        index=pd.MultiIndex.from_frame(names),
    )


def _names(table: ReleaseTable) -> pd.DataFrame:
    if names := table.identifiers:
        return pd.DataFrame(names)
    return pd.DataFrame({"module": range(1, len(table) + 1)})
