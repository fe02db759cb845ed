"""`mine`: a labelled data set from a repository and its issues."""

from typing import Any

from labelkit.audit.excerpts import read_code
from labelkit.audit.labelling import label_repository
from labelkit.audit.rating.ratings import Files, rating_files, read_ratings
from labelkit.commands.publishing import Destination, Output
from labelkit.history import Repository
from labelkit.history.location import RepositorySource
from labelkit.mining.commits.labelling import check_commit_options
from labelkit.mining.labels import Labeller, find_labeller
from labelkit.mining.options import Options, Rows, Rules, Scope, keywords
from labelkit.results.mine import MineResult
from labelkit.results.mine_commits import CommitsResult
from labelkit.runtime.arguments import checked


@checked(*keywords(Rows, Scope, Rules))
def mine(
    repo: RepositorySource = ".",
    *,
    labeller: str | Labeller = "content",
    project: str | None = None,
    ratings: Files = None,
    jobs: int | None = None,
    output: Output = None,
    overwrite: bool = False,
    **options: Any,
) -> MineResult | CommitsResult:
    """Build a defect data set: a row per file, function or commit, with features and its bugs.

    Parameters
    ----------
    repo : path, URL, git.Repo or pydriller.Git
        A work tree or a folder in one, a bare repository or a git URL.
    labeller : str or function
        `content`, `szz`, `time-window` (with the option `window`), `affected-version` (with `affected`),
        or your own, as a function or as `package.module:function`.
    project : str, optional
        The name in the output's files; by default, the repository's.
    ratings : path or list of paths, optional
        People's ratings from `validate`. The labels that they call wrong are removed.
    jobs : int, optional
        How many processes to use; by default, one for each core.
    output : path or True, optional
        The folder to write, or True for one under `labelkit-out`. By default nothing is written.
    overwrite : bool
        Whether to replace an earlier output in that folder.
    **options
        What a row is and holds: `level` (`file`, `method` or `commit`), `with_code` and `format`.
        Which releases and files: `releases` (names), `release` (a dict from name to revision), `tags`,
        `every`, `include`, `exclude`, `include_tests`, `until` and `keep_young`. Where the issues are:
        `issues` (export files), `jira_project`, `github` and the like; or `fixes`, a table of the fixing
        commits. With none, fixes are found from the commits.

    Returns
    -------
    MineResult
        With the DataFrames `data`, `young` (the rows of releases too recent to have revealed their bugs),
        `bugs` (the evidence for each buggy label), `fixes` and `inconsistent`. For commits it is a
        `CommitsResult`, which has no `inconsistent`.

    Examples
    --------
    >>> result = labelkit.mine("demo/shop.git", issues="demo/issues.csv", releases=["1.1", "1.2"])
    >>> len(result.data)
    120
    """
    labellers, chosen = dict([find_labeller(labeller)]), Options.of(options)
    check_commit_options(chosen, *labellers)
    files = rating_files(ratings)
    rated = read_ratings(files, chosen.rows.level)
    repository = Repository(repo, name=project)
    destination = Destination("mine", output, overwrite, [*chosen.inputs(repository), *files])
    with repository:
        result: MineResult | CommitsResult
        if chosen.rows.level == "commit":
            result, releases = CommitsResult.of(repository, chosen, jobs, rated), []
        else:
            result = MineResult.of(
                label_repository(repository, chosen, labellers, features=True, ratings=rated, jobs=jobs)
            )
            releases = result.findings.releases
        if chosen.rows.with_code:
            result.code = read_code(repository, releases, result.proofs)
        return destination.publish(result)
