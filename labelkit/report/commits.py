"""The page of a data set of commits."""

from labelkit.datasets.tables import Table
from labelkit.report.rendering import MOST_ENTRIES, Page, Section, cut_short, figures_of
from labelkit.results.mine_commits import CommitsResult

_EVIDENCE = "Each row is a commit, and a fix whose faulty lines SZZ traces to it or to a copy of it."


def commits_page(result: CommitsResult) -> Page:
    counts, bugs = result.counts, result.bug_table.rows
    rows = [
        (
            commit[:10],
            issue[:10] if len(issue) == len(fix) else issue,
            fix[:10],
            paths.replace(";", "; "),
            *rest,
        )
        for commit, issue, fix, _, paths, *rest in bugs[::-1][:MOST_ENTRIES]
    ]
    listing = Table(("commit", "issue", "fix", "faulty files", "confidence", "fixed"), rows)
    sections = [Section("Labels", figures=figures_of(result), tables=result.overview())]
    sections += [
        Section("Buggy commits", _EVIDENCE + cut_short(len(bugs), "bugs.csv"), listing=listing)
    ] * bool(rows)
    shown = {
        "commits": "rows",
        "buggy": "buggy",
        "young": "young_rows",
        "bugs behind a label": "labelled_bugs",
    }
    return Page(
        "Commits that brought bugs in", sections, {name: f"{counts[key]:,}" for name, key in shown.items()}
    )
