"""Compare the 44 Java metrics with the published values of MA-SZZ-2020, column by column."""

import math
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import parser
from labelkit.history import Repository
from labelkit.history.releases import ReleaseFinder
from labelkit.source import SOURCE_FEATURES, Measures, ReleaseFeatures, parse

REPOSITORIES = {
    "shiro": "shiro",
    "flume": "logging-flume",
    "zeppelin": "zeppelin",
    "mahout": "mahout",
    "maven": "maven",
}


def both_sides(data: Path, repos: Path, project: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Our values and the published ones, for each published row whose file is at the release's tag."""
    tables = {}
    for file in (data / "labelled" / "MA-SZZ-2020" / project).glob("*.csv"):
        table = pd.read_csv(file).rename(columns={"NA.": "NA"})
        tables[file.stem.removeprefix(f"{project}-")] = table.set_axis(table.name_id.str.replace("\\", "/"))
    repository = Repository(repos / "apache" / REPOSITORIES[project])
    features = ReleaseFeatures()
    measured: dict[str, Measures] = {}
    ends_in_newline: dict[str, bool] = {}
    ours, published = {}, {}
    for release in ReleaseFinder(repository, {}, [".java"]).find(list(tables)):
        files = {
            path: blob for path, blob in repository.files(release.commit).items() if path.endswith(".java")
        }
        for blob, content in repository.blobs.read(set(files.values()) - measured.keys()):
            if content is not None:
                measured[blob] = parse("any.java", content).measure()
                ends_in_newline[blob] = content.endswith(b"\n")
        rows = features.of({path: measured[blob] for path, blob in files.items() if blob in measured})
        ours[release.name] = pd.DataFrame.from_dict(rows, orient="index", columns=SOURCE_FEATURES)
        ours[release.name]["ends_in_newline"] = [ends_in_newline[files[path]] for path in rows]
        published[release.name] = tables[release.name][list(SOURCE_FEATURES)]
    theirs = pd.concat(published)
    found = theirs.index.intersection(pd.concat(ours).index)
    print(f"{project}: {len(found)} of {len(theirs)} published rows found, in {len(tables)} releases")
    return pd.concat(ours).loc[found], theirs.loc[found]


def agreement(ours: pd.Series, theirs: pd.Series) -> str:
    """The share of equal values, rounded down, and Spearman's correlation."""
    equal = np.isclose(ours, theirs, rtol=0, atol=1e-6).mean()
    return f"{math.floor(equal * 1000) / 10:.1f}% / {ours.corr(theirs, method='spearman'):.3f}"


def main() -> None:
    arguments = parser(__doc__).parse_args()
    sides = {project: both_sides(arguments.data, arguments.repos, project) for project in REPOSITORIES}
    print("| Column | " + " | ".join(project.title() for project in sides) + " |")
    print("|---" * (len(sides) + 1) + "|")
    for column in SOURCE_FEATURES:
        cells = [agreement(ours[column], theirs[column]) for ours, theirs in sides.values()]
        print(f"| `{column}` | " + " | ".join(cells) + " |")
    # The published extractor misses a last line that has no line end.
    cells = [
        agreement(ours["loc"][ours.ends_in_newline], theirs["loc"][ours.ends_in_newline])
        for ours, theirs in sides.values()
    ]
    print("| `loc`, of files that end with a line end | " + " | ".join(cells) + " |")


if __name__ == "__main__":
    main()
