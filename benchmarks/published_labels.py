"""`mine` against published links and labels, through files and through a loopback Jira."""

import csv
from collections import Counter
from pathlib import Path

import labelkit
from benchmarks.timing import parser
from cpdp.confusion import mcc
from labelkit.datasets import Dataset, read_dataset
from tests.support.jira_server import JiraServer

PROJECTS = {"shiro": "shiro", "flume": "logging-flume", "zeppelin": "zeppelin", "mahout": "mahout"}

Labels = dict[tuple[str, str], bool]


def labels_of(dataset: Dataset) -> Labels:
    """By release and path from `org/apache/` on, since the published sets have other roots."""
    return {
        (release.name, module.replace("\\", "/").rpartition("org/apache/")[2]): bugs > 0
        for release in dataset.releases
        for module, bugs in zip(release.modules, release.labels, strict=True)
    }


def agreement(ours: Labels, theirs: Labels, rows: set[tuple[str, str]]) -> str:
    pairs = [(ours.get(row, False), theirs[row]) for row in rows]
    counts = Counter(pairs)
    correlation = mcc(counts[True, True], counts[True, False], counts[False, True], counts[False, False])
    return (
        f"MCC {correlation or 0:.3f} over {len(rows)} rows: buggy in both "
        f"{counts[True, True]}, ours only {counts[True, False]}, theirs only {counts[False, True]}"
    )


def compare(project: str, repository: Path, data: Path) -> None:
    issues, ma_szz = data / f"issues/{project}.csv", read_dataset(data / "labelled/MA-SZZ-2020" / project)
    releases = [release.name for release in ma_szz.releases]
    # The published sets have rows for examples too.
    scope = {"releases": releases, "include": ["*", "examples/", "samples/"]}
    mined = labelkit.mine(repository, issues=issues, **scope)
    with (data / f"issues/{project}-published-links.csv").open(newline="") as file:
        links = {(row["issue"], row["commit"]) for row in csv.DictReader(file)}
    made = links & {(issue, commit) for issue, commit, *_ in mined.fix_table.rows}
    print(f"{project}: {len(made)} of {len(links)} published links ({len(made) / len(links):.1%})")
    print(
        "  inconsistent labels on a scan of the output:",
        labelkit.scan(repository, mined).findings.counts["inconsistent"],
    )
    with JiraServer.from_csv(issues, cap=100, short_pages=[99, 7]) as jira:
        served = labelkit.mine(repository, jira_url=jira.url, jira_project=project.upper(), **scope)
    print("  the same data through Jira:", dict(served.dataset.files()) == dict(mined.dataset.files()))
    by_szz = labelkit.mine(repository, issues=issues, labeller="szz", include_tests=True, **scope)
    theirs = labels_of(ma_szz)
    print("  szz against MA-SZZ-2020:", agreement(labels_of(by_szz.dataset), theirs, set(theirs)))
    if (validated := data / "labelled/IND-JLMIV+R-2020" / project).is_dir():
        reference = labels_of(read_dataset(validated))
        candidates = {
            "content": labels_of(mined.dataset),
            "szz": labels_of(by_szz.dataset),
            "MA-SZZ-2020": theirs,
        }
        for name, labels in candidates.items():
            print(
                f"  {name} against IND-JLMIV+R-2020:",
                agreement(labels, reference, reference.keys() & theirs.keys()),
            )


def main() -> None:
    options = parser(__doc__).parse_args()
    for project, repository in PROJECTS.items():
        compare(project, options.repos / "apache" / repository, options.data)


if __name__ == "__main__":
    main()
