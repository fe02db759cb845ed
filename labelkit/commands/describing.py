"""From an audit and a study to the plain facts that results hold."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from labelkit.audit.tsili import Audit, Row, slashed
from labelkit.datasets.tables import Table
from labelkit.fixes import FixedFile
from labelkit.fixes.messages import subject_of
from labelkit.history.aliases import Aliases
from labelkit.history.releases import Release
from labelkit.mining.study import Study
from labelkit.results.findings import Background, CommitFacts, Findings, GroupFacts, IssueFacts, ReleaseFacts

_FORGE = re.compile(r"(?:\w+://|[\w.-]+@)(github\.com|gitlab\.com|codeberg\.org)[:/]([\w./-]+?)(?:\.git)?/?")
WEAKER_EVIDENCE = (
    "With no tracker, fixes were found from commit messages, which is the weaker evidence. "
    "Give --jira-project, --github or --issues to use the project's bug reports."
)


def day(time: int) -> str:
    # Importers have written dates that no calendar holds.
    return datetime.fromtimestamp(min(time, 2**37), UTC).date().isoformat()


def describe_audit(
    audit: Audit,
    rows: Sequence[Sequence[Row]],
    releases: Sequence[Release],
    labeller: str | None,
    first_group: int = 1,
) -> Findings:
    facts = [
        ReleaseFacts(
            release=release.name,
            revision=release.revision,
            commit=release.commit or None,
            date=day(release.date) if release.commit else None,
            rows=len(own),
            buggy=sum(row.label > 0 for row in own),
            inconsistent=verdicts.count("YES"),
            unknown=verdicts.count("NA"),
        )
        for release, own, verdicts in zip(releases, rows, audit.verdicts, strict=True)
    ]
    groups = [
        GroupFacts(
            group=number,
            rows=[
                {"release": releases[row.release].name, "module": row.module, "label": row.label}
                for row in group.rows
            ],
            causes=[
                {"cause": name, "evidence": list(ids), "detail": detail} for name, ids, detail in group.causes
            ],
        )
        for number, group in enumerate(audit.groups, first_group)
    ]
    return Findings(labeller, facts, groups)


def describe_background(
    study: Study | None,
    labellings: Iterable[Findings],
    fixes: Mapping[str, Sequence[FixedFile]],
    names: Iterable[str],
    aliases: Aliases,
) -> Background:
    """`fixes` are by module name, and `names` are all the modules'."""
    same_module = defaultdict(list)
    for name in sorted(set(names)):
        same_module[aliases.of(slashed(name))].append(name)
    moved = [own for own in same_module.values() if len(own) > 1]
    fix_ids = {name: list(dict.fromkeys(link.commit.id for link, _ in fixes[name])) for name in sorted(fixes)}
    causes = (cause for findings in labellings for group in findings.groups for cause in group["causes"])
    cited = {id for cause in causes for id in cause["evidence"]}.union(*fix_ids.values())
    if not (study and cited):
        return Background({}, {}, fix_ids, moved)
    keys = defaultdict(list)
    for link in study.fixes.links if study.fixes.issues else ():
        keys[link.commit.id].append(link.issue)
    forge = _FORGE.fullmatch(study.repository.location.origin_url or "")
    commits = {
        id: CommitFacts(
            date=day(study.graph[id].committed),
            subject=subject_of(study.graph[id].message)[:200],
            issues=keys[id],
            url=f"https://{forge[1]}/{forge[2]}/commit/{id}" if forge else None,
        )
        for id in sorted(cited)
    }
    named = {key for commit in commits.values() for key in commit["issues"]}
    issues = {i.key: IssueFacts(title=i.title, url=i.url) for i in study.fixes.issues or () if i.key in named}
    return Background(commits, issues, fix_ids, moved)


def fix_table(study: Study) -> Table:
    return Table(
        ("issue", "commit", "how"), [(link.issue, link.commit.id, link.how) for link in study.fixes.links]
    )


def describe_gaps(study: Study) -> tuple[dict[str, Any], list[str]]:
    """What a study could not read: for the summary's `skipped`, and as warnings."""
    files, untraced = study.blobs.skipped_files, dict(sorted(study.untraced.items()))
    warnings = []
    if files or untraced:
        warnings.append(
            f"Versions of {len(files)} files could not be read, and the origins of {len(untraced)} fixes "
            "could not be traced. The summary names them under `skipped`."
        )
    return {"files": files, "untraced_fixes": untraced}, warnings
