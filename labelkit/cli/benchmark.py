from typing import Any

import click

import labelkit
from labelkit.cli import experiments, options
from labelkit.cli.running import run


@click.command()
@experiments.dataset
@click.option(
    "--methods",
    metavar="A,B",
    callback=experiments.method_list,
    help="Methods, learners, METHOD:LEARNER, package.module:Class, or all.  [default: all; within a "
    "project: triage,easc,lr,manual-down,manual-up; for commits: "
    "triage,lapredict,ealr,manual-down,manual-up]",
)
@click.option(
    "--split",
    type=click.Choice(["project", "release", "time"], case_sensitive=False),
    help="Train on the other projects, on earlier releases, or on earlier commits.  [default: "
    "project, if there are several]",
)
@click.option(
    "--train",
    metavar="DATASET",
    type=click.Path(),
    multiple=True,
    help="Train on this data set instead, and test the projects that it lacks. Repeatable.",
)
@click.option("--train-label", metavar="COLUMN", help="The label's column in --train.")
@click.option("--train-effort", metavar="COLUMN", help="The column of lines of code in --train.")
@click.option(
    "--train-rows",
    type=int,
    default=200_000,
    show_default=True,
    metavar="N",
    help="Sample a larger training set down to N rows.",
)
@click.option("--seeds", type=int, default=1, metavar="N", help="Repeat with N seeds, and average.")
@experiments.protocol
@click.option(
    "--features",
    metavar="A,B",
    callback=options.comma_list,
    help="The columns to learn from. A=B pairs A with the B of --train.  [default: those that all "
    "releases share]",
)
@experiments.common
def benchmark(dataset: tuple[str, ...], train: tuple[str, ...], **options: Any) -> None:
    """Train, test and compare defect predictors.

    DATASET is a folder with one sub-folder per project, or several data files or output folders. Each
    release is tested on a model of the other projects. A single project is tested on a model of its own
    past, with the labels that were known at the time.

    \b
    Methods:  triage, easc, manual-down, manual-up, tuned-manual-up,
              camargo-cruz09, turhan09, watanabe08, menzies11
    Learners: nb, lr, rf, svm, mlp, c45, rbf, adt

    \b
    Example:
      labelkit benchmark labelkit-out/shiro-mine
      labelkit benchmark PROMISE --train corpus --methods lr,rf --seeds 5
      labelkit benchmark PROMISE --methods all,sklearn.ensemble:ExtraTreesClassifier
    """
    run(labelkit.benchmark, list(dataset), train=list(train) or None, **options)
