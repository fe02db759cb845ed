"""`predict`: which files of a revision to review first."""

from typing import Any

from labelkit.commands.predict_change import is_a_change, predict_change
from labelkit.commands.publishing import Destination, Output
from labelkit.datasets import DatasetSource, input_paths
from labelkit.history import Repository
from labelkit.history.location import RepositorySource
from labelkit.mining.coverage import WEAKER_EVIDENCE, Coverage, misparse_notes
from labelkit.mining.options import Options, Scope, keywords
from labelkit.prediction.as_of import Moment
from labelkit.prediction.budget import Budget
from labelkit.prediction.experiments import check_seed
from labelkit.prediction.ranking import features_of, rank
from labelkit.prediction.review import describe_model, describe_revision, read_training, training_notes
from labelkit.prediction.training import gather
from labelkit.results.change import ChangeResult
from labelkit.results.predict import PredictResult
from labelkit.runtime.arguments import checked


@checked(*keywords(Scope))
def predict(
    repo: RepositorySource = ".",
    *,
    train: "DatasetSource | None" = None,
    rev: str | None = None,
    fail_above: float | int | None = None,
    budget: str | int = "20%",
    label: str | None = None,
    module: str | None = None,
    effort: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    output: Output = None,
    overwrite: bool = False,
    **options: Any,
) -> PredictResult | ChangeResult:
    """Rank a revision's source files for review, with the reasons for each.

    Parameters
    ----------
    repo : path, URL, git.Repo or pydriller.Git
        A work tree or a folder in one, a bare repository or a git URL.
    train : data set, optional
        What to learn from, in place of the earlier releases. With neither, the ranking is unsupervised.
    rev : str, optional
        The revision to rank, by default HEAD. Nothing later is used, unless `until` says so.
        `BASE..HEAD` scores that change instead, and ranks its hunks.
    fail_above : float, optional
        For a change: the probability above which the result's `fails` is true.
    budget : str or int
        How much can be reviewed: a share of the code, or a number of lines.
    label, module, effort : str, optional
        The columns of `train`, if they have unusual names.
    seed : int
        Decides ties.
    jobs : int, optional
        How many processes to use; by default, one for each core.
    output : path or True, optional
        The folder to write, or True for one under `labelkit-out`. By default nothing is written.
    overwrite : bool
        Whether to replace an earlier output in that folder.
    **options
        Those of `mine` that choose releases, files and issues. With `keep_young`, young releases train too.

    Returns
    -------
    PredictResult
        With the DataFrame `ranking`. For a change it is a `ChangeResult`, which adds `probability`.

    Examples
    --------
    >>> len(labelkit.predict("demo/shop.git", issues="demo/issues.csv").ranking)
    60
    """
    if is_a_change(rev, fail_above):
        idle = {
            "train": train is not None,
            "budget": budget != "20%",
            "label": label,
            "module": module,
            "effort": effort,
        }
        return predict_change(repo, str(rev), Options.of(options), fail_above, idle, jobs, output, overwrite)
    allowance, chosen, repository = Budget.parse(budget), Options.of(options), Repository(repo)
    check_seed(seed)
    inputs = chosen.inputs(repository) + ([] if train is None else input_paths(train))
    destination = Destination("predict", output, overwrite, inputs)
    dataset = read_training(train, label, module, effort, chosen.scope.keep_young)
    moment, sources = Moment(repository, rev, chosen.scope), chosen.fix_sources(repository)
    with repository:
        material = gather(moment, sources, dataset, scope=chosen.scope, jobs=jobs)
    training, budget_lines = material.training, allowance.lines(int(material.target.modules.effort.sum()))
    coverage = Coverage.of(material.project, sources, training.undecided)
    notes = dataset.warnings if dataset else [] if any(sources) else [WEAKER_EVIDENCE]
    columns = dataset.options if dataset else {}
    result = PredictResult(
        project=repository.name,
        ranked=rank(training, material.target, budget_lines, seed),
        options={"rev": rev, "budget": str(allowance), **chosen.scope.options, **columns, "seed": seed},
        revision=describe_revision(moment),
        model=describe_model(training, dataset),
        features=features_of(training),
        budget_lines=budget_lines,
        coverage=coverage,
        skipped_releases=training.left_out,
        skipped_training_files=dataset.skipped if dataset else {},
        skipped_training_columns=training.unused_columns,
        warnings=[
            *coverage.notes,
            *misparse_notes(material.project.modules),
            *notes,
            *training_notes(training, dataset, moment),
        ],
    )
    return destination.publish(result)
