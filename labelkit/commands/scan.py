"""`scan`: the inconsistent labels of a data set, or of each way of labelling a repository."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Unpack, overload

from labelkit.commands.labelling import FileName, Scope, TrackerFlags
from labelkit.commands.publishing import Output
from labelkit.commands.scan_dataset import scan_dataset
from labelkit.commands.scan_repository import scan_repository
from labelkit.datasets import DatasetSource
from labelkit.mining.labellers import LABELLERS, Rules
from labelkit.results.comparison import ComparisonResult
from labelkit.results.scan import ScanResult
from labelkit.runtime.errors import InputError, check_choice
from labelkit.trackers import TrackerOptions


@overload
def scan(repo: FileName = ".", dataset: None = None, **options: Any) -> ComparisonResult: ...
@overload
def scan(repo: FileName, dataset: DatasetSource, **options: Any) -> ScanResult: ...
def scan(  # type: ignore[misc]
    repo: FileName = ".",
    dataset: "DatasetSource | None" = None,
    *,
    no_renames: bool = False,
    labelled_by: str | None = None,
    label: str | None = None,
    module: str | None = None,
    effort: str | None = None,
    labeller: str | None = None,
    releases: str | Sequence[str] | None = None,
    release: Mapping[str, str] | None = None,
    tags: str | None = None,
    every: str | None = None,
    include: str | Sequence[str] | None = None,
    exclude: str | Sequence[str] | None = None,
    include_tests: bool = False,
    until: str | date | None = None,
    window: str = "6m",
    affected: str = "earliest",
    jobs: int | None = None,
    output: Output = None,
    overwrite: bool = False,
    **tracker: Unpack[TrackerFlags],
) -> ScanResult | ComparisonResult:
    """Find modules whose code is the same in two releases and whose labels differ, and say why.

    With a `dataset` (files, folders or DataFrames), `repo` is the project's repository or a folder of its
    releases, and the result's `data` has a verdict on each row. Without one, the repository is labelled
    by every labeller that applies, and the result compares them.
    """
    for flag, name in (("--labeller", labeller), ("--labelled-by", labelled_by)):
        if name is not None:
            check_choice(flag, name, LABELLERS)
    rules, scope, sources = (
        Rules(window, affected),
        Scope(releases, release, include_tests, until, include, exclude, tags, every),
        TrackerOptions(**tracker),
    )
    common: dict[str, Any] = {
        "follow_moves": not no_renames,
        "jobs": jobs,
        "output": output,
        "overwrite": overwrite,
    }
    if dataset is None:
        _refuse(
            {"--labelled-by": labelled_by, "--label": label, "--module": module, "--effort": effort}, "with"
        )
        return scan_repository(repo, scope, sources, labeller, rules, **common)
    patterns = {"--include": include or None, "--exclude": exclude or None}
    _refuse({"--labeller": labeller, "--until": until, **patterns}, "without")
    columns = {"label": label, "module": module, "effort": effort}
    return scan_dataset(repo, dataset, columns, scope, sources, labelled_by, rules, **common)


def _refuse(options: Mapping[str, object], only: str) -> None:
    for flag, value in options.items():
        if value is not None:
            raise InputError(f"{flag} applies only to a scan {only} --dataset. Leave it out.")
