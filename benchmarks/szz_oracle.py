"""Precision, recall and F1 of SZZ variants on each set of fixes whose cause is known.

The sets carry their answers, so `ranked` ignores the commits that the fixes name.
"""

import csv
import json
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import labelkit
from benchmarks.timing import parser
from labelkit.szz.variants import VARIANTS

POOLED = ("ovs", "dpdk", "wen-apache")
_LEAST_IN_A_TENTH = 30


class Outcome(NamedTuple):
    named: Collection[str]
    true: Collection[str]
    confidence: float | None


def read_sets(data: Path) -> dict[str, list[dict[str, Any]]]:
    sets = {name: json.loads((data / f"szz/{name}.json").read_text()) for name in (*POOLED, "oracle")}
    with (data / "truth/bugs.csv").open(newline="") as table:
        sets["truth"] = [
            {"repo_name": row["repository"], "fix_commit_hash": row["commit"], "bug_commit_hash": [cause]}
            for row in csv.DictReader(table)
            if (cause := row["introduced_by"])
        ]
    return sets


def scores(outcomes: Sequence[Outcome]) -> str:
    """Micro-averaged."""
    right = sum(len(set(one.named) & set(one.true)) for one in outcomes)
    named, true = sum(len(one.named) for one in outcomes), sum(len(one.true) for one in outcomes)
    return f"precision {right / named:.3f}  recall {right / true:.3f}  F1 {2 * right / (named + true):.3f}"


def print_scores(title: str, by_set: Mapping[str, Sequence[Outcome]]) -> None:
    print(title)
    pooled = [one for name in POOLED for one in by_set.get(name, ())]
    for name, outcomes in {
        **by_set,
        **({"pooled three": pooled} if by_set.keys() >= set(POOLED) else {}),
    }.items():
        print(f"  {name:13}{scores(outcomes)}  ({len(outcomes)} fixes)")
    answers = [
        (one.confidence, not set(one.named).isdisjoint(one.true))
        for outcomes in by_set.values()
        for one in outcomes
        if one.named and one.confidence is not None
    ]
    for tenth in range(10):
        inside = [answer for answer in answers if min(9, int(answer[0] * 10)) == tenth]
        if len(inside) >= _LEAST_IN_A_TENTH:
            confidence, right = (sum(column) / len(inside) for column in zip(*inside, strict=True))
            print(f"  confidence {confidence:.2f}: {right:.2f} right of {len(inside)}")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--variants", nargs="+", default=list(VARIANTS))
    arguments.add_argument("--sets", nargs="+")
    arguments.add_argument("--jobs", type=int)
    options = arguments.parse_args()
    sets = {
        name: items for name, items in read_sets(options.data).items() if name in (options.sets or [name])
    }
    for variant in options.variants:
        by_set, errors = {}, 0
        for name, items in sets.items():
            result = labelkit.szz(fixes=items, repos=options.repos, variant=variant, jobs=options.jobs)
            errors += result.counts["errors"]
            by_set[name] = [
                Outcome(fix["inducing_commit_hash"], fix["bug_commit_hash"], fix.get("confidence"))
                for fix in result.fixes
            ]
        print_scores(f"{variant} ({errors} errors)", by_set)
    with (options.data / "szz/published-scores.csv").open(newline="") as table:
        print("Published F1 on the oracle:", *(f"{row['tool']} {row['f1']}" for row in csv.DictReader(table)))


if __name__ == "__main__":
    main()
