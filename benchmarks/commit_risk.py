"""How well the risk of a commit is predicted.

python -m benchmarks.commit_risk --data DATA --repos REPOS --validated   # AUC, on others' labels
python -m benchmarks.commit_risk --repos REPOS --unseen                  # methods, calibration and hunks
python -m benchmarks.commit_risk --data DATA --repos REPOS --fit         # the usual weights
"""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import cpdp
import labelkit
from benchmarks.timing import parser
from cpdp.commit_risk import CommitRisk, scaled
from labelkit.fixes.finding import FixSources
from labelkit.history import Repository
from labelkit.history.log import Timeline
from labelkit.mining.commits.features import FEATURES
from labelkit.mining.commits.labelling import CommitProject, read_commit_project, timeline_until
from labelkit.prediction.change import MODEL_FEATURES, YEAR, model_inputs, timeline_at, train
from labelkit.prediction.hunks import ranked_parts
from labelkit.source.selection import FileFilter
from labelkit.szz.engine import Szz

CHOSEN_ON = (
    *(
        "apache/shiro",
        "apache/logging-flume",
        "apache/mahout",
        "gin-gonic/gin",
        "pallets/click",
        "encode/httpx",
    ),
    *("BurntSushi/ripgrep", "serilog/serilog", "square/okio", "psf/requests", "libexpat/libexpat"),
)
VALIDATED = ("commons-jexl", "eagle", "samza", "streams")
UNSEEN = (
    *("spf13/cobra", "sharkdp/fd", "rack/rack", "Seldaek/monolog", "google/gson", "axios/axios"),
    *("jbeder/yaml-cpp", "square/moshi"),
)
SHOWN = ["AUC", "CostEffort@20%", "Popt", "PII@20%", "IFA"]
BANDS = [0, 0.05, 0.1, 0.2, 0.4, 1]
CUTS, SAMPLED_BUGS = 8, 40


def fit(data: Path, repos: Path) -> None:
    """One set of weights, with an intercept for each project, of which each counts alike."""
    frames = []
    for name in CHOSEN_ON:
        issues = data / "issues" / f"{name.partition('/')[2].removeprefix('logging-')}.csv"
        tracker = {"issues": issues, "until": "2019-12-31"} if issues.exists() else {}
        rows = labelkit.mine(repos / name, level="commit", keep_young=True, jobs=1, **tracker).data
        wait = pd.to_datetime(rows.known_since, utc=True) - pd.to_datetime(rows.date, utc=True)
        frames.append(rows.assign(bug=wait.dt.total_seconds() <= YEAR, project=name, weight=1000 / len(rows)))
    rows, count = pd.concat(frames), len(MODEL_FEATURES)
    values = scaled(rows[list(MODEL_FEATURES)].to_numpy(float))
    # Large indicators leave the intercepts all but free of the penalty.
    inputs = np.column_stack([values / values.std(axis=0), 30 * pd.get_dummies(rows.project)])
    model = LogisticRegression(C=1 / 30, max_iter=5000, tol=1e-7).fit(
        inputs, rows.bug, sample_weight=rows.weight
    )
    print(
        dict(
            zip(MODEL_FEATURES, (model.coef_[0, :count] / values.std(axis=0)).round(2).tolist(), strict=True)
        )
    )
    print(f"Intercept: {model.intercept_[0] + 30 * model.coef_[0, count:].mean():.2f}")


def compare(name: str, rows: pd.DataFrame) -> Iterator[dict]:
    """The first 60% of the commits train, and the next 30% test."""
    release = cpdp.Release(rows[list(FEATURES)], rows.la + rows.ld, rows.bug, feature_names=FEATURES)
    training, tested, _ = map(
        release.take, np.split(np.arange(len(rows)), [len(rows) * 6 // 10, len(rows) * 9 // 10])
    )
    for method, made in cpdp.make_methods(cpdp.COMMIT_METHODS, level="commit").items():
        prediction = made.fit([training]).predict(tested.without_labels())
        yield {"project": name, "method": method, **cpdp.measure(prediction, tested)}


def show(results: list[dict]) -> None:
    frame = pd.DataFrame(results)
    print(frame.pivot(index="project", columns="method", values="AUC").round(3))
    print(frame.groupby("method")[SHOWN].mean().round(3))


def validated(data: Path, repos: Path) -> None:
    """All their commits are kept. One that changes no product code has zeros for our features."""
    results: list[dict] = []
    for name in VALIDATED:
        theirs = pd.read_csv(data / "validated" / f"{name}-commits.csv")
        theirs = theirs.iloc[pd.to_datetime(theirs.committer_date, utc=True).argsort(kind="stable")]
        ours = labelkit.mine(repos / "apache" / name, level="commit", keep_young=True, jobs=1).data
        rows = theirs[["commit", "bug"]].merge(ours[["commit", *FEATURES]], how="left", on="commit")
        print(f"{name}: {rows.la.isna().sum()} of {len(rows)} commits have no row of ours")
        results += compare(name, rows.fillna(0))
    show(results)


def read(repository: Repository, timeline: Timeline) -> CommitProject:
    return read_commit_project(repository, timeline, FixSources(), FileFilter(), jobs=1)


def forecasts(whole: CommitProject) -> Iterator[tuple[float, bool]]:
    """At several points of the main line, train as `predict` does, and score the commits until the next."""
    repository, graph = whole.history.repository, whole.history.graph
    line = [graph[whole.history.tip]]
    while line[-1].parents:
        line.append(graph[line[-1].parents[0]])
    watched = [commit for commit in line[::-1] if commit.committed <= line[0].committed - YEAR]
    cuts = [watched[(len(watched) - 1) * step // (CUTS + 1)] for step in range(1, CUTS + 2)]
    for base, end in pairwise(cuts):
        risk = train(read(repository, timeline_at(repository, base)), base.committed).risk
        for commit in (row for row in whole.rows if base.committed < row.committed <= end.committed):
            fixed = [blame.fix.commit.committed for blame in whole.blames.get(commit.id, ())]
            chance = risk.probability(model_inputs([whole.measured[commit.id].features]))[0]
            yield chance, any(time - commit.committed <= YEAR for time in fixed)


def hunk_hits(whole: CommitProject) -> Iterator[tuple[bool, bool, float, float]]:
    """Whether the first, any shown, a random and the longest hunk wrote a line that the fix removed."""
    graph, szz = whole.history.graph, Szz(whole.history.repository, whole.history)
    risk = CommitRisk.fit(model_inputs([]), MODEL_FEATURES, np.zeros(0))
    for index in np.random.default_rng(0).permutation(len(whole.causes))[:SAMPLED_BUGS]:
        blame = whole.causes[index]
        files = [file for file in whole.faulty_files if file.fix == blame.fix]
        patches = whole.history.repository.blobs.patches((f.before.blob, f.change.new_blob) for f in files)
        requests = [
            (f.before.commit, f.path, list(patches[f.before.blob, f.change.new_blob].removed()))
            for f in files
        ]
        origins = (origin for traced in szz.trace_lines(requests) for origin in traced.values())
        wrong = {(origin.revision.path, origin.line) for origin in origins if origin.commit == blame.named}
        [change] = whole.measurer.product.changes([graph[blame.named]])
        parts = ranked_parts(whole, change.commit, change.files, risk)
        hits = [any((part.file.change.path, line) in wrong for line in part.lines) for part in parts]
        if len(hits) > 1 and any(hits):
            lines = [len(part.lines) for part in parts]
            yield hits[0], any(hits[:5]), float(np.mean(hits)), hits[int(np.argmax(lines))]


def unseen(repos: Path) -> None:
    results, chances, hits = list[dict](), [], list[tuple]()
    for name in UNSEEN:
        with Repository(repos / name) as repository:
            whole = read(repository, timeline_until(repository, None))
            rows = pd.DataFrame([whole.measured[row.id].features for row in whole.rows], columns=FEATURES)
            results += compare(name, rows.assign(bug=[row.id in whole.blames for row in whole.rows]))
            chances += [(name, *forecast) for forecast in forecasts(whole)]
            hits += hunk_hits(whole)
    show(results)
    frame = pd.DataFrame(chances, columns=["project", "predicted", "observed"])
    for groups in (frame.project, pd.cut(frame.predicted, BANDS)):
        grouped = frame.groupby(groups, observed=True)[["predicted", "observed"]]
        print(grouped.mean().round(3).assign(commits=grouped.size()))
    first, shown, chance, largest = np.mean(hits, axis=0)
    print(
        f"Of {len(hits)} bugs, the first hunk holds {first:.0%} and the first five {shown:.0%}; "
        f"a random hunk {chance:.0%}, and the longest {largest:.0%}."
    )


def main() -> None:
    arguments = parser(__doc__)
    for flag in ("--fit", "--validated", "--unseen"):
        arguments.add_argument(flag, action="store_true")
    given = arguments.parse_args()
    if given.fit:
        fit(given.data, given.repos)
    if given.validated:
        validated(given.data, given.repos)
    if given.unseen:
        unseen(given.repos)


if __name__ == "__main__":
    main()
