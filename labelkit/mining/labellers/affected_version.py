"""A module is buggy in a release if a fix touched it, and the fix's issue names that release as affected."""

from collections.abc import Iterator
from functools import cache

from labelkit.fixes import Fix
from labelkit.history.releases import ReleaseCommit
from labelkit.mining.labels import Label, NotApplicable
from labelkit.mining.project import Past, Project
from labelkit.runtime.errors import some_of
from labelkit.runtime.versions import parse_version, version_key

_ADVICE = (
    "Give issues with their affected versions (--jira-project, or an export with that field), or choose "
    "another labeller than affected-version."
)


def affected_version(project: Project) -> Iterator[Label]:
    listed = sorted({name for link in project.fixes.links for name in link.affected})
    if not listed:
        reason = (
            "no linked issue lists an affected version" if project.fixes.issues else "there is no tracker"
        )
        raise NotApplicable(reason, _ADVICE)
    if not set(map(version_key, listed)) & {version_key(release.name) for release in project.releases}:
        raise NotApplicable(
            f"none of the affected versions ({some_of(listed, 5)}) is one of the releases", _ADVICE
        )
    affected = cache(lambda fix: affected_releases(fix, project))
    for file in project.fixed_files:
        yield from (
            Label(unit, file.fix) for unit in project.units_of(file) if unit.revision in affected(file.fix)
        )


def affected_releases(fix: Fix, past: Past) -> set[ReleaseCommit]:
    listed = {version.key for name in fix.affected if (version := parse_version(name))}
    if not listed:
        return set()
    keys = {release: version_key(release.name) for release in past.releases}
    earliest, rule = min(listed), past.rules.affected
    chosen = {
        release for release, key in keys.items() if key == earliest or (rule != "earliest" and key in listed)
    }
    if rule == "range":
        chosen |= {
            release for release, key in keys.items() if key > earliest and release.date < fix.commit.committed
        }
    return chosen
