"""The field's usual labellers. They go by dates and records, so the same code can get different labels."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache

from labelkit.fixes import FixedFile
from labelkit.mining.labellers.labels import Evidence, Labels
from labelkit.mining.labellers.rules import Rules
from labelkit.mining.modules import Modules
from labelkit.mining.origins import introducers
from labelkit.mining.study import Study
from labelkit.runtime.errors import InputError, some_of
from labelkit.runtime.versions import version_key


def label_by_szz(study: Study, modules: Modules) -> Labels:
    found = introducers(study, [fixed for files in modules.fixed_files.values() for fixed in files], "ma")

    def between_dates(fixed: FixedFile, release: int) -> Evidence | None:
        date = study.releases[release].date
        if date >= fixed.fix.commit.committed:
            return None
        earlier = tuple(id for id in found.get(fixed, ()) if study.graph[id].committed <= date)
        return Evidence(fixed.fix, earlier) if earlier else None

    return _label(modules, between_dates)


def label_by_time_window(study: Study, modules: Modules, rules: Rules) -> Labels:
    ends = [rules.window_end(release, study) for release in study.releases]

    def in_window(fixed: FixedFile, release: int) -> Evidence | None:
        inside = study.releases[release].date < fixed.fix.commit.committed <= ends[release]
        return Evidence(fixed.fix) if inside else None

    return _label(modules, in_window)


def label_by_affected_version(study: Study, modules: Modules, rules: Rules) -> Labels:
    if reason := why_no_affected_versions(study):
        raise InputError(
            f"--labeller affected-version cannot be used: {reason}. Give issues with their affected versions "
            "(--jira-project, or an export with that field), or choose another labeller."
        )
    affected = cache(lambda link: rules.affected_releases(link, study))
    return _label(
        modules, lambda fixed, release: Evidence(fixed.fix) if release in affected(fixed.fix) else None
    )


def why_no_affected_versions(study: Study) -> str | None:
    listed = sorted({name for link in study.fixes.links for name in link.affected})
    if not listed:
        return "no linked issue lists an affected version" if study.fixes.issues else "there is no tracker"
    if not set(map(version_key, listed)) & {version_key(release.name) for release in study.releases}:
        return f"none of the affected versions ({some_of(listed, 5)}) is one of the releases"
    return None


def _label(modules: Modules, evidence_of: Callable[[FixedFile, int], Evidence | None]) -> Labels:
    labels: Labels = defaultdict(list)
    for module, fixed_files in modules.fixed_files.items():
        paths_by_release = defaultdict(list)
        for release, path in modules.places[module]:
            paths_by_release[release].append(path)
        for fixed in fixed_files:
            for release, paths in paths_by_release.items():
                if evidence := evidence_of(fixed, release):
                    # A reused name can put two files of one release under one module.
                    for path in paths if len(paths) == 1 else {fixed.path} & set(paths):
                        labels[release, path].append(evidence)
    return dict(labels)
