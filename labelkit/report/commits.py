"""The page of a data set of commits."""

from collections import defaultdict

from labelkit.audit.proofs import by_file, proofs_in
from labelkit.report.explorer import Packer
from labelkit.report.rendering import Page, Section, figures_of
from labelkit.report.trust import trust_section
from labelkit.results.mine_commits import CommitsResult

_CHOOSE = "Choose a commit to see the fixes whose faulty lines SZZ traces to it, or to a copy of it."
_NO_CODE = " With --with-code, this page also shows each fix's change."
_TERMS = {
    "SZZ": "It follows the lines that a fix changed back to the commit that wrote them.",
    "confidence": "From 0 to 1: how sure it is that the fix mends a bug, and that this commit brought it in.",
}


def commits_page(result: CommitsResult) -> Page:
    introduction = _CHOOSE + _NO_CODE * (result.code is None)
    sections = [
        trust_section(result),
        Section("Labels and their proof", introduction, explorer=_explorer_data(result), terms=_TERMS),
        Section("Labels by year", figures=figures_of(result), tables=result.overview()),
    ]
    shown = {
        "commits": "rows",
        "buggy": "buggy",
        "young": "young_rows",
        "bugs behind a label": "labelled_bugs",
    }
    key_figures = {name: f"{result.counts[key]:,}" for name, key in shown.items()}
    return Page("Commits that brought bugs in", sections, key_figures, ["proofs", "commits"])


def _explorer_data(result: CommitsResult) -> str:
    packer, proofs = Packer(result.background, result.code), defaultdict(list)
    for proof in proofs_in(result.bug_table):
        changes = [code[1:] for code in map(packer.code, by_file(proof)) if code]
        proofs[proof.release].append(
            {
                "issue": packer.issues[proof.issue],
                "fix": packer.commits[proof.fix],
                "traced": packer.commits[proof.introduced_by or proof.release],
                "files": proof.module,
                "confidence": proof.confidence,
                "code": sum(changes, (None,)) if changes else None,
            }
        )
    rows = [
        (packer.commits[commit], label, int(part.young), proofs.get(commit, ()))
        for part in result.dataset.releases
        for commit, label in zip(part.commits or (), part.labels, strict=True)
    ]
    return packer.script_data(rows=rows)
