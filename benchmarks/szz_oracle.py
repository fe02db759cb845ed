"""Precision, recall and F1 of each SZZ variant on the developer-informed oracle, beside the published F1."""

import csv
import json
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import labelkit
from benchmarks.timing import parser
from labelkit.szz.variants import VARIANTS


def read_oracle(data: Path) -> list[dict[str, Any]]:
    return json.loads((data / "szz/oracle.json").read_text())


def scores(outcomes: Sequence[tuple[Collection[str], Collection[str]]]) -> str:
    """Micro-averaged over (commits named, true commits)."""
    right = sum(len(set(named) & set(true)) for named, true in outcomes)
    named, true = (sum(map(len, side)) for side in zip(*outcomes, strict=True))
    return f"precision {right / named:.3f}  recall {right / true:.3f}  F1 {2 * right / (named + true):.3f}"


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--variants", nargs="+", default=list(VARIANTS))
    arguments.add_argument("--jobs", type=int)
    options = arguments.parse_args()
    with (options.data / "szz/published-scores.csv").open(newline="") as table:
        published = {row["tool"].lower(): row["f1"] for row in csv.DictReader(table)}
    for variant in options.variants:
        result = labelkit.szz(
            fixes=read_oracle(options.data), repos=options.repos, variant=variant, jobs=options.jobs
        )
        outcomes = [(fix["inducing_commit_hash"], fix["bug_commit_hash"]) for fix in result.fixes]
        counts = result.summary["counts"]
        print(
            f"{variant:7}{scores(outcomes)}  published F1 {published.get(variant, '-')}  "
            f"({counts['fixes']} fixes, {counts['errors']} errors)"
        )


if __name__ == "__main__":
    main()
