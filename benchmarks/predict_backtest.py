"""Run `predict --backtest` on many projects, and refit the weights that its model for functions starts from.

Each project is scored with weights that were fitted without it. `--write` ships those fitted on all.
"""

import json
from functools import partial
from pathlib import Path
from statistics import fmean

from benchmarks.timing import parser
from labelkit.history import Repository
from labelkit.mining.options import Options
from labelkit.prediction.as_of import Moment
from labelkit.prediction.backtest import Trial, later_bugs, releases_to_try, try_earlier_releases
from labelkit.prediction.budget import Budget
from labelkit.prediction.function_model import WEIGHTS_FILE, FunctionModel, fit_weights
from labelkit.prediction.ranking import Scores, score
from labelkit.prediction.record import Record, Target
from labelkit.prediction.training import Training, gather

WITH_ISSUES = {f"apache/{name}": f"{name}.csv" for name in ("shiro", "mahout", "zeppelin")}
WITH_ISSUES["apache/logging-flume"] = "flume.csv"
SCORED = ("gin-gonic/gin", "pallets/click", "encode/httpx", "sinatra/sinatra", "BurntSushi/ripgrep")
SCORED += ("psf/requests", *WITH_ISSUES)
ONLY_FITTED = ("serilog/serilog", "square/kotlinpoet", "changesets/changesets")
NEVER_FITTED = ("sinatra/sinatra",)
_PENALTY = 0.005


def read(name: str, level: str, data: Path, repos: Path) -> Record:
    options = Options.of({"issues": data / "issues" / WITH_ISSUES[name]} if name in WITH_ISSUES else {})
    with Repository(repos / name) as repository:
        moment, sources = Moment(repository, None, options.scope), options.fix_sources(repository)
        return gather(moment, sources, None, level, scope=options.scope, with_releases=True, jobs=None).record


def score_from(weights: dict[str, float] | None, training: Training, target: Target) -> Scores:
    return score(training, target, FunctionModel(weights))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--level", choices=["method", "file"], default="method")
    arguments.add_argument("--write", action="store_true", help="replace the shipped weights")
    options = arguments.parse_args()
    names = [*SCORED, *(ONLY_FITTED if options.level == "method" else ())]
    records = {name: read(name, options.level, options.data, options.repos) for name in names}
    examples = {
        name: record.examples(releases_to_try(record, later_bugs(record)), record.labels())
        for name, record in records.items()
        if name not in NEVER_FITTED and options.level == "method"
    }
    if options.write:
        WEIGHTS_FILE.write_text(json.dumps(fit_weights(list(examples.values()), _PENALTY), indent=2) + "\n")
    print("project releases", *Trial._fields[2:])
    means = []
    for name in SCORED:
        weights = fit_weights([own for other, own in examples.items() if other != name], _PENALTY)
        trials = try_earlier_releases(
            records[name], Budget.parse("20%"), 0, scorer=partial(score_from, weights)
        )
        means.append([fmean(shares) for shares in list(zip(*trials, strict=True))[2:]])
        print(name, len(trials), *(f"{mean:.3f}" for mean in means[-1]), flush=True)
    print("mean", *(f"{fmean(column):.3f}" for column in zip(*means, strict=True)))


if __name__ == "__main__":
    main()
