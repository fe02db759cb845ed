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
from labelkit.datasets import ReleaseTable
from labelkit.runtime.errors import InputError
from labelkit.runtime.parallel import parallel_map

# With fewer rows, the work is done before other processes have loaded scikit-learn.
_ROWS_WORTH_SHARING = 600
_LARGEST_SEED = 2**32 - 1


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
        self, methods: Methods, protocol: str, seed: int, jobs: int | None, scheduler: str | None, **how: Any
    ) -> None:
        check_seed(seed)
        with input_errors():
            check_protocol(protocol)
            self.methods = cpdp.make_methods(methods, seed=seed, protocol=protocol, **how)
        self.protocol, self.seed, self._jobs, self._scheduler = protocol, seed, jobs, scheduler

    def keywords(self, rows: int) -> dict[str, Any]:
        """For running one of cpdp's experiments on this many rows."""
        jobs = 1 if self._jobs is None and rows < _ROWS_WORTH_SHARING else self._jobs
        mapper = partial(
            parallel_map, description="Training and testing", jobs=jobs, scheduler=self._scheduler
        )
        return {"methods": self.methods, "protocol": self.protocol, "seed": self.seed, "mapper": mapper}


def require_effort(releases: Sequence[ReleaseTable]) -> None:
    for release in releases:
        if release.effort_column is None:
            raise InputError(
                f"{release.path} has no column of lines of code, which effort-aware methods and measures "
                "need. Name it with --effort."
            )


def as_arrays(release: ReleaseTable, features: Sequence[str]) -> cpdp.Release:
    loc = np.zeros(len(release)) if release.effort is None else np.array(release.effort)
    labels = np.array(release.labels)
    return cpdp.Release(
        release.matrix(features),
        loc,
        labels,
        release.project,
        release.name,
        feature_names=features,
        index=_index(release),
    )


def _index(release: ReleaseTable) -> pd.MultiIndex:
    """Rows without a name go by their number in the release."""
    names = {"module": release.modules or range(1, len(release) + 1)}
    return pd.MultiIndex.from_frame(
        pd.DataFrame({"project": release.project, "release": release.name, **names})
    )
