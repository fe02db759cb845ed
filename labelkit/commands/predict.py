"""`predict`: which functions or files of a revision to review first."""

from typing import Any

from labelkit.commands.predict_change import is_a_change, predict_change
from labelkit.commands.publishing import Destination, Output
from labelkit.datasets import DatasetSource, input_paths
from labelkit.history import Repository
from labelkit.history.location import RepositorySource
from labelkit.mining.coverage import WEAKER_EVIDENCE, Coverage, misparse_notes
from labelkit.mining.options import Options, Scope, keywords
from labelkit.prediction.as_of import Moment
from labelkit.prediction.backtest import try_earlier_releases
from labelkit.prediction.budget import Budget
from labelkit.prediction.experiments import check_seed
from labelkit.prediction.ranking import features_of, rank
from labelkit.prediction.review import (
    describe_model,
    describe_revision,
    level_to_rank,
    read_training,
    reasons_for,
    training_notes,
)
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
    level: str | None = None,
    backtest: bool = False,
    label: str | None = None,
    module: str | None = None,
    effort: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    output: Output = None,
    overwrite: bool = False,
    **options: Any,
) -> PredictResult | ChangeResult:
    """Rank a revision's functions or files for review, with the reasons for each.

    Parameters
    ----------
    repo : path, URL, git.Repo or pydriller.Git
        A work tree or a folder in one, a bare repository or a git URL.
    train : data set, optional
        What to learn from, in place of the earlier releases. With neither, no probability is given.
    rev : str, optional
        The revision to rank, by default HEAD. Nothing later is used, unless `until` says so.
        `BASE..HEAD` scores that change instead, and ranks its hunks.
    fail_above : float, optional
        For a change: the probability above which the result's `fails` is true.
    budget : str or int
        How much can be reviewed: a share of the code, or a number of lines.
    level : str, optional
        `method` or `file`. By default, that of `train`; without one, `method`.
    backtest : bool
        Whether to measure how the list would have done on the repository's earlier releases.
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
        With the DataFrames `ranking` and `backtest`. For a change it is a `ChangeResult`, with `probability`.

    Examples
    --------
    >>> len(labelkit.predict("demo/shop.git", issues="demo/issues.csv", level="file").ranking)
    60
    """
    if is_a_change(rev, fail_above):
        idle = {
            "train": train is not None,
            "budget": budget != "20%",
            "level": level,
            "backtest": backtest,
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
    level = level_to_rank(level, dataset)
    moment, sources = Moment(repository, rev, chosen.scope), chosen.fix_sources(repository)
    with repository:
        with_releases = dataset is None or backtest
        material = gather(
            moment, sources, dataset, level, scope=chosen.scope, with_releases=with_releases, jobs=jobs
        )
        record, target, training = material.record, material.target, material.training
        given, keep_young = training if dataset else None, chosen.scope.keep_young
        trials = (
            try_earlier_releases(record, allowance, seed, given, keep_young=keep_young) if backtest else None
        )
        reasons = reasons_for(material)
    level, budget_lines = record.level.name, allowance.lines(int(target.modules.effort.sum()))
    coverage = Coverage.of(record.project, sources, training.undecided)
    notes = dataset.warnings if dataset else [] if any(sources) else [WEAKER_EVIDENCE]
    columns = dataset.options if dataset else {}
    result = PredictResult(
        project=repository.name,
        ranked=rank(training, target, budget_lines, seed, reasons),
        trials=trials,
        unranked=sorted(record.project.modules.rows[-1].keys() - {place.module for place in target.places}),
        options={
            "rev": rev,
            "budget": str(allowance),
            "level": level,
            "backtest": bool(backtest),
            **chosen.scope.options,
            **columns,
            "seed": seed,
        },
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
            *misparse_notes(record.project.modules, level),
            *notes,
            *training_notes(training, dataset, moment),
        ],
    )
    return destination.publish(result)
