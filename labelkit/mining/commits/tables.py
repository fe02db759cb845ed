"""Labelled commits as a data set, with the evidence and all that was left out."""

from collections import Counter
from dataclasses import replace

from labelkit.datasets import Dataset
from labelkit.datasets.tables import Table
from labelkit.fixes.finding import FixSources
from labelkit.mining.commits.features import FEATURES, FRACTIONS
from labelkit.mining.commits.labelling import CommitProject
from labelkit.mining.commits.product import patch_texts
from labelkit.mining.coverage import WEAKER_EVIDENCE, Coverage, Gaps, few_links
from labelkit.mining.options import Rows
from labelkit.runtime.errors import InputError
from labelkit.runtime.lengths import day, instant
from labelkit.source.analysis import MISSING
from labelkit.source.attributes import Attributes
from labelkit.source.selection import FileFilter, Selection, Snapshot, by_folder

_BUG_COLUMNS = ("commit", "issue", "fix", "introduced_by", "module", "confidence", "fixed")


def commit_dataset(project: CommitProject, form: Rows, *, keep_young: bool) -> Dataset:
    repository, commits = project.history.repository, project.rows
    rows = []
    for commit in commits:
        blames = project.blames.get(commit.id, [])
        label = len({blame.fix.bug for blame in blames})
        known = instant(blames[0].fix.commit.committed) if blames else None
        rows.append(
            (commit.id, instant(commit.committed), *project.measured[commit.id].features, label, known)
        )
    if form.with_code:
        patches = patch_texts(repository, [(commit, project.measured[commit.id].paths) for commit in commits])
        rows = [(*row, patch) for row, patch in zip(rows, patches, strict=True)]
    columns = ("commit", "date", *FEATURES, "bug", "known_since", *["code"] * form.with_code)
    types = {name: int for name in FEATURES if name not in FRACTIONS}
    dataset = Dataset.of_tables(repository.name, {"commits": Table(columns, rows)}, form.format, types)
    parts = (
        replace(dataset.releases[0].keeping(own), young=young, set_aside=young and not keep_young)
        for young in (False, True)
        if (own := [row for row, commit in enumerate(commits) if project.is_young(commit) == young])
    )
    return dataset.with_releases(parts)


def bug_table(project: CommitProject) -> Table:
    """`bugs.csv`: a row for each buggy commit and each fix that blames it."""
    rows: dict[tuple, tuple] = {}
    for commit, blames in project.blames.items():
        for fix, named, probability, paths in blames:
            key = commit, fix.issue, fix.commit.id
            facts = named, ";".join(paths), round(probability * fix.confidence, 2), day(fix.commit.committed)
            rows.setdefault(key, (*key, *facts))
    return Table(_BUG_COLUMNS, list(rows.values()))


def commit_counts(project: CommitProject) -> dict[str, int]:
    """What became of each commit in the history."""
    graph, measured = project.history.graph, project.measured
    merges = sum(len(commit.parents) > 1 for commit in graph.values())
    return {
        "with_a_row": len(project.rows),
        "no_product_code": sum(not measured[commit.id].paths for commit in project.candidates),
        "unreadable": sum(bool(measured[commit.id].unreadable) for commit in project.candidates),
        "merges": merges,
        "never_merged": len(graph) - merges - len(project.candidates),
    }


def refuse_partial_clone(project: CommitProject) -> None:
    name, counts = project.history.repository.name, commit_counts(project)
    if counts["unreadable"] > counts["with_a_row"]:
        raise InputError(
            f"The changes of {counts['unreadable']:,} commits of {name} are not in this partial clone, and "
            "labelkit never writes to a repository. Clone it again without --filter, or give its URL."
        )


def require_rows(project: CommitProject) -> None:
    refuse_partial_clone(project)
    if not project.rows:
        name = project.history.repository.name
        kinds = sorted({one.kind for own in project.measured.values() for one in own.left_out.values()})
        raise InputError(
            f"No commit of {name} changes product code in a supported language (found: "
            f"{', '.join(kinds) or 'none'}). Check --include and --exclude, or add --include-tests."
        )


def commit_coverage(project: CommitProject, sources: FixSources, files: FileFilter) -> Coverage:
    labelled = {blame.fix.bug for blames in project.blames.values() for blame in blames}
    measured = [project.measured[commit.id] for commit in project.candidates]
    wanted = {path for own in measured for path in own.paths}
    left_out = {path: verdict for own in measured for path, verdict in own.left_out.items()}
    every = wanted | left_out.keys()
    unreadable = {
        commit.id: dict.fromkeys(own.unreadable, f"{MISSING}, or is too large")
        for commit, own in zip(project.candidates, measured, strict=True)
        if own.unreadable
    }
    gaps = Gaps.of(project, {})
    gaps = replace(
        gaps, untraced_fixes=project.unread_fixes() | gaps.untraced_fixes, undecided_rows=unreadable
    )
    issues = sources.issues
    return Coverage(
        fixes_from=sources.name,
        fix_counts=project.fixes.counts | {"labelled_bugs": len(labelled)},
        tracker=issues.summary if issues else None,
        file_kinds={"product": len(wanted), **Counter(verdict.kind for verdict in left_out.values())},
        releases_at_candidates={},
        skipped_tags={},
        skipped_paths=by_folder(left_out),
        skipped_fixes=project.fixes.skipped | project.idle_fixes(),
        gaps=gaps,
        notes=[
            *gaps.notes,
            *(
                Selection([Snapshot(every, Attributes({}))], files).notes(every, wanted)
                if files.include or files.exclude
                else ()
            ),
            *project.fixes.notes,
            *(issues.warnings if issues else ()),
            *few_links(project),
            *[WEAKER_EVIDENCE] * (not any(sources)),
        ],
    )
