"""Back-test `predict`: rank past releases with what was known then, and score on the bugs found later."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

import cpdp
import labelkit
from benchmarks.timing import parser
from labelkit.history import Repository
from labelkit.mining.options import Options, Scope
from labelkit.prediction.as_of import Moment
from labelkit.prediction.budget import Budget
from labelkit.prediction.ranking import rank
from labelkit.prediction.training import Target, Training, gather

FEWEST_IN_A_CLASS = 5
MEASURES = ["CostEffort@20%", "PII@20%", "IFA", "Popt"]


@dataclass(frozen=True)
class Project:
    repository: str
    issues: str | None = None
    releases: tuple[str, ...] | None = None


PROJECTS = {
    "flume": Project("apache/logging-flume", "flume.csv"),
    "zeppelin": Project("apache/zeppelin", "zeppelin.csv"),
    "mahout": Project("apache/mahout", "mahout.csv"),
    "activemq": Project("apache/activemq", releases=tuple(f"5.{minor}.0" for minor in range(17))),
    "shiro": Project("apache/shiro", "shiro.csv"),
    "tika": Project("apache/tika", releases=tuple(f"1.{minor}" for minor in range(0, 25, 2))),
    "maven": Project(
        "apache/maven", releases=("2.2.0", "3.0", "3.0.4", "3.1.0", "3.2.1", "3.3.1", "3.5.0", "3.6.0")
    ),
}


@dataclass(frozen=True)
class Case:
    project: str
    release: str
    training: Training
    target: Target
    found_later: np.ndarray


def cases(name: str, data: Path, repos: Path) -> Iterator[Case]:
    project = PROJECTS[name]
    path = repos / project.repository
    issue_file = data / "issues" / project.issues if project.issues else None
    hindsight = labelkit.mine(path, issues=issue_file, releases=project.releases, jobs=1)
    repository = Repository(path)
    commits = repository.graph()
    issues = Options.of({"issues": issue_file}).fix_sources(repository)
    for release in hindsight.findings.releases:
        bugs = hindsight.bugs[hindsight.bugs.release == release["release"]]
        released = commits[release["commit"]].committed
        # A bug that another branch had fixed by then was no longer to be found.
        first_fixed = bugs.fix.map(lambda fix: commits[fix].committed).groupby(bugs.issue).transform("min")
        buggy = set(bugs.module[first_fixed > released])
        if release["young"] or min(len(buggy), release["rows"] - len(buggy)) < FEWEST_IN_A_CLASS:
            print(f"{name} {release['release']} is left out: too young, or too few bugs ({len(buggy)} files)")
            continue
        moment = Moment(repository, release["commit"], Scope(project.releases))
        material = gather(moment, issues, None, scope=Scope(), jobs=1)
        found_later = np.array([module in buggy for module in material.target.paths])
        yield Case(name, release["release"], material.training, material.target, found_later)


def predict_order(case: Case) -> cpdp.Prediction:
    """The very order of `ranking.csv` under the default budget."""
    budget = Budget.parse("20%").lines(int(case.target.modules.effort.sum()))
    ranked = rank(case.training, case.target, budget, seed=0)
    place = {file.module: place for place, file in enumerate(ranked)}
    priority = -np.array([place[path] for path in case.target.paths])
    chances = np.array([file.probability for file in ranked], dtype=float)[-priority]
    return cpdp.Prediction(priority, -priority < len(ranked) // 2, priority, chances)


def scores(case: Case) -> Iterator[dict[str, object]]:
    modules, trained = case.target.modules, not case.training.obstacle
    predictions = {
        "predict": predict_order(case),
        "unsupervised": predict_order(replace(case, training=replace(case.training, obstacle="None given."))),
        "manual-down": cpdp.ManualDown().predict(modules),
        "manual-up": cpdp.ManualUp().predict(modules),
    }
    if trained:
        predictions["easc"] = cpdp.make_method("easc", seed=0).fit(case.training.releases).predict(modules)
    truth = cpdp.Release(modules.features, modules.loc, case.found_later)
    for method, prediction in predictions.items():
        chances = prediction.probability
        yield {
            "project": case.project,
            "release": case.release,
            "trained": trained,
            "method": method,
            **cpdp.measure(prediction, truth, protocol="standard"),
            "mean probability": np.nan if chances is None else chances.mean(),
            "share buggy": case.found_later.mean(),
        }


def report(results: pd.DataFrame) -> None:
    trained, untrained = results[results.trained], results[~results.trained]
    print("\nMeans over the releases that had something to train on:")
    print(means(trained).round(2).to_string())
    print("\nReleases that predict wins, ties and loses:")
    for project, own in trained.groupby("project", sort=False):
        values = own.pivot(index="release", columns="method", values=["CostEffort@20%", "IFA"])
        found, alarms = values["CostEffort@20%"], values["IFA"]
        print(
            f"{project}: bugs found against easc {tally(found['predict'] - found['easc'])}, "
            f"against manual-down {tally(found['predict'] - found['manual-down'])}; "
            f"false alarms against manual-up {tally(alarms['manual-up'] - alarms['predict'])}"
        )
    print("\nProbabilities against what was found later:")
    ours = trained[trained.method == "predict"].groupby("project", sort=False)
    print(ours[["mean probability", "share buggy"]].mean().round(2).to_string())
    if len(untrained):
        print("\nMeans over the releases with nothing to train on, where EASC cannot run:")
        print(means(untrained[untrained.method != "unsupervised"]).round(2).to_string())


def means(results: pd.DataFrame) -> pd.DataFrame:
    groups = results.groupby(["project", "method"], sort=False)
    return groups[MEASURES].mean().assign(releases=groups.size())


def tally(gains: pd.Series) -> str:
    return f"{(gains > 0).sum()}/{(gains == 0).sum()}/{(gains < 0).sum()}"


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--projects", nargs="+", choices=list(PROJECTS), default=list(PROJECTS))
    chosen = arguments.parse_args()
    if not (chosen.data and chosen.repos):
        arguments.error("give --data and --repos")
    every_case = (case for name in chosen.projects for case in cases(name, chosen.data, chosen.repos))
    report(pd.DataFrame(row for case in every_case for row in scores(case)))


if __name__ == "__main__":
    main()
