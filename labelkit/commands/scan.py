"""`scan`: the inconsistent labels of a data set, or of each way of labelling a repository."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any, overload

from labelkit.audit.excerpts import read_code
from labelkit.audit.labelling import label_repository
from labelkit.audit.patches import scan_commits
from labelkit.audit.release_folder import ReleaseFolder
from labelkit.audit.scanning import scan_dataset
from labelkit.commands.publishing import Destination, Output
from labelkit.datasets import Dataset, DatasetSource, input_paths, read_dataset
from labelkit.history import Repository
from labelkit.history.clones import is_url
from labelkit.history.location import RepositorySource, path_or_url
from labelkit.mining.labellers.registry import LABELLERS
from labelkit.mining.labels import Labeller, find_labeller
from labelkit.mining.options import Options, Rules, Scope, keywords
from labelkit.results.scan import ComparisonResult, ScanResult
from labelkit.results.scan_commits import CommitScanResult
from labelkit.runtime.arguments import checked
from labelkit.runtime.errors import InputError, check_choice, without_credentials


@overload
def scan(repo: RepositorySource = ".", dataset: None = None, **options: Any) -> ComparisonResult: ...
@overload
def scan(repo: RepositorySource, dataset: DatasetSource, **options: Any) -> ScanResult: ...
@checked(*keywords(Scope, Rules))
def scan(
    repo: RepositorySource = ".",
    dataset: "DatasetSource | None" = None,
    *,
    no_renames: bool = False,
    labelled_by: str | None = None,
    label: str | None = None,
    module: str | None = None,
    effort: str | None = None,
    labeller: str | Labeller | None = None,
    with_code: bool = False,
    jobs: int | None = None,
    output: Output = None,
    overwrite: bool = False,
    **options: Any,
) -> ScanResult | CommitScanResult | ComparisonResult:
    """Find modules whose code is the same in two releases and whose labels differ, and say why.

    Parameters
    ----------
    repo : path, URL, git.Repo or pydriller.Git
        A work tree or a folder in one, a bare repository or a git URL.
        With a `dataset`, it may also be a folder that holds a source tree or archive for each release.
    dataset : path, list of paths, DataFrame, mapping of DataFrames, or result, optional
        What to audit. Without one, the repository is labelled by every labeller that applies.
    no_renames : bool
        Know a module by its name only, as the TSILI paper does.
    labelled_by : str, optional
        The approach that made the data set's labels, which tells what causes to look for.
    label, module, effort : str, optional
        The data set's columns, if they have unusual names.
    labeller : str or function, optional
        Without a data set: only this labeller.
    with_code : bool
        Whether a data set gets each row's source as `code`, and the report the faulty lines and the fixes.
    jobs : int, optional
        How many processes to use; by default, one for each core.
    output : path or True, optional
        The folder to write, or True for one under `labelkit-out`. By default nothing is written.
    overwrite : bool
        Whether to replace an earlier output in that folder.
    **options
        As for `mine`.

    Returns
    -------
    ScanResult, CommitScanResult or ComparisonResult
        With the DataFrame `inconsistent`; and `data`, which has a verdict on each row, or else `labels`.

    Examples
    --------
    >>> len(labelkit.scan("demo/shop.git", dataset="demo/content").inconsistent)
    0
    """
    chosen = Options.of(options | {"with_code": with_code})
    if dataset is None:
        _refuse({"labelled-by": labelled_by, "label": label, "module": module, "effort": effort}, "with")
        labellers = dict(map(find_labeller, [labeller] if labeller is not None else LABELLERS))
        repository = Repository(repo)
        destination = Destination("scan", output, overwrite, chosen.inputs(repository))
        with repository:
            labelling = label_repository(
                repository, chosen, labellers, features=False, follow_moves=not no_renames, jobs=jobs
            )
            compared = ComparisonResult.of(labelling, no_renames, _mine_arguments(repo, options))
            if with_code:
                compared.code = read_code(repository, labelling.first.findings.releases, compared.proofs)
            return destination.publish(compared)
    _refuse(
        {"labeller": labeller} | {name: options.get(name) for name in ("until", "include", "exclude")},
        "without",
    )
    if labelled_by is not None:
        check_choice("--labelled-by", labelled_by, list(LABELLERS))
    place = ReleaseFolder.at(path_or_url(repo)) or Repository(repo)
    inputs = chosen.inputs(place) if isinstance(place, Repository) else place.entries
    destination = Destination("scan", output, overwrite, [*inputs, *input_paths(dataset)])
    data = read_dataset(dataset, label=label, module=module, effort=effort)
    if data.level == "commit":
        return destination.publish(_scan_commits(place, data, chosen, options | {"labelled_by": labelled_by}))
    with place if isinstance(place, Repository) else nullcontext():
        audit = scan_dataset(place, data, chosen, labelled_by, follow_moves=not no_renames, jobs=jobs)
        result = ScanResult.of(audit, chosen, no_renames)
        if with_code and isinstance(place, Repository):
            result.code = read_code(place, result.findings.releases, result.proofs)
    return destination.publish(result)


def _mine_arguments(repo: RepositorySource, options: Mapping[str, Any]) -> list[str | Path]:
    """This repository and these options as `mine`'s command line, without the other labellers' rules."""
    source = path_or_url(repo)
    words: list[str | Path] = [without_credentials(str(source)) if is_url(source) else Path(source)]
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if name in Rules().options or value is None or value is False:
            continue
        if value is True:
            words.append(flag)
            continue
        if isinstance(value, Mapping):
            value = [f"{key}={own}" for key, own in value.items()]
        values = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        if values and name not in ("release", "include", "exclude", "issues"):
            values = [",".join(map(str, values))]
        for one in values:
            words += flag, Path(one) if name in ("issues", "fixes") else without_credentials(str(one))
    return words


def _refuse(options: Mapping[str, object], only: str) -> None:
    for name, value in options.items():
        if value:
            raise InputError(f"--{name} applies only to a scan {only} --dataset. Leave it out.")


def _scan_commits(
    place: Repository | ReleaseFolder, data: Dataset, chosen: Options, given: Mapping[str, object]
) -> CommitScanResult:
    if isinstance(place, ReleaseFolder):
        raise InputError(f"The data set's rows are commits, and {place.folder} has no history. Give a clone.")
    for name, value in given.items():
        if value and name not in ("keep_young", *chosen.rules.options):
            raise InputError(
                f"--{name.replace('_', '-')} has no meaning for a data set of commits. Leave it out."
            )
    with place:
        audit = scan_commits(place, data.to_write(chosen.scope.keep_young), with_code=chosen.rows.with_code)
    return CommitScanResult.of(audit, chosen)
