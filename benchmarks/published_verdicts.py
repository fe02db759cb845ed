"""`scan` against the verdicts that Liu et al. published, and the causes that it gives."""

import csv
from collections import Counter
from pathlib import Path, PurePosixPath

import labelkit
from benchmarks.timing import parser

# The set's name in the published verdicts, its folder, its repository, and how it was labelled.
SETS = [
    ("MA-SZZ-2020/shiro", None, "shiro", {}),
    ("MA-SZZ-2020/flume", None, "logging-flume", {}),
    ("MA-SZZ-2020/zeppelin", None, "zeppelin", {}),
    ("MA-SZZ-2020/mahout", None, "mahout", {}),
    ("MA-SZZ-2020/maven", None, "maven", {}),
    (
        "JIRA-RA-2019/activemq",
        "JIRA-2019/activemq",
        "activemq",
        {"label": "RealBug", "labelled_by": "affected-version"},
    ),
    (
        "JIRA-HA-2019/activemq",
        "JIRA-2019/activemq",
        "activemq",
        {"label": "HeuBug", "labelled_by": "time-window"},
    ),
    ("Metrics-Repo-2010/log4j", None, "logging-log4j1", {"labelled_by": "time-window", "window": "next"}),
    ("IND-JLMIV+R-2020/tika", None, "tika", {"release": {"1.9": "1.9-rc2"}}),
]


def published(data: Path) -> dict[tuple[str, int], str]:
    with (data / "labelled/published-verdicts.csv").open(newline="") as file:
        return {(row["file"], int(row["row"])): row["verdict"] for row in csv.DictReader(file)}


def main() -> None:
    options = parser(__doc__).parse_args()
    theirs = published(options.data)
    for name, folder, repository, flags in SETS:
        arguments = options.repos / "apache" / repository, options.data / "labelled" / (folder or name)
        by_name, followed = (
            labelkit.scan(*arguments, no_renames=choice, **flags) for choice in (True, False)
        )
        pairs = Counter(
            f"{theirs.get((f'{name}/{PurePosixPath(release.path).name}', row), 'NO')}/{verdict}"
            for release in by_name.dataset.releases
            for row, verdict in enumerate(release.verdicts, 1)
        )
        counts = followed.findings.counts
        shares = {
            cause: f"{n['groups'] / counts['groups']:.0%}" for cause, n in followed.findings.causes.items()
        }
        guessed = sum("guesses" in group for group in followed.findings.groups)
        shares["of which with a guess"] = f"{guessed / max(1, counts['groups']):.0%}"
        print(f"{name}\n  by name, published/ours: {dict(sorted(pairs.items()))}")
        print(
            f"  with moves: {counts['inconsistent']} rows in {counts['groups']} groups, {shares}", flush=True
        )


if __name__ == "__main__":
    main()
