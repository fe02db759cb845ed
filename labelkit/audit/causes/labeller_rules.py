"""Causes that lie in a labeller's own rule, and in the fixes that the rule took."""

from collections.abc import Container, Iterable, Iterator, Sequence

from labelkit.audit.causes.between import fix_elsewhere, non_code_fix
from labelkit.audit.causes.story import Story, short
from labelkit.audit.tsili import Cause
from labelkit.fixes import FixedFile
from labelkit.fixes.by_message import sweeps_among
from labelkit.fixes.messages import names_an_issue
from labelkit.mining.labellers.affected_version import affected_releases
from labelkit.mining.labellers.time_window import window_end
from labelkit.mining.project import Past
from labelkit.runtime.lengths import DAY
from labelkit.runtime.versions import version_key

_TWO_YEARS = 730 * DAY


def fixes_in_window(story: Story) -> list[FixedFile]:
    """What made the buggy labels by time window. Where no known fix did, it was one of the other commits."""
    taken = []
    for release in story.buggy:
        start, end = story.date(release), window_end(story.past.releases[release], story.past)
        known, others = (
            [f for f in files if start < f.fix.commit.committed <= end]
            for files in (story.fixes, story.all_changes)
        )
        taken += known or others
    return list(dict.fromkeys(taken))


def fixes_listing_a_buggy_release(story: Story) -> list[FixedFile]:
    buggy = {version_key(story.name(release)) for release in story.buggy}
    return [
        fixed
        for fixed in story.fixes
        if buggy & set(map(version_key, fixed.fix.affected))
        or {story.past.releases[index] for index in story.buggy} & affected_releases(fixed.fix, story.past)
    ]


def read_for_false_fixes(past: Past, files: Iterable[FixedFile]) -> None:
    """Read at once all that `false_fix` will need for these files."""
    files = list(files)
    edits = past.faults.edits.of(fixed.change for fixed in files)
    edited = [fixed for fixed in files if fixed.change in edits and edits[fixed.change].changes_code]
    sweeps = sweeps_among(past.history, {fixed.fix.commit.id for fixed in edited})
    past.faults.of(fixed for fixed in edited if fixed.fix.commit.id not in sweeps)


def false_fix(story: Story, fixed: FixedFile) -> Cause | None:
    """The cause, if this fix cannot have mended this module."""
    fix, faults = fixed.fix.commit, story.past.faults
    edit = faults.edits.of([fixed.change]).get(fixed.change)
    if edit and not edit.changes_code:
        return non_code_fix(fix)
    if what := edit and not sweeps_among(story.past.history, [fix.id]) and faults.along_the_way(fixed):
        return Cause(
            "mixed-purpose-fix", (fix.id,), f"{short(fix)} fixed other files, and only {what} in this one."
        )
    return None


def time_windows(story: Story, taken: Sequence[FixedFile]) -> Iterator[Cause]:
    for fixed in taken:
        fix = fixed.fix.commit
        too_late = [r for r in story.clean if fix.committed > window_end(story.past.releases[r], story.past)]
        too_early = [r for r in story.clean if fix.committed <= story.date(r)]
        if not (too_late or too_early):
            continue
        if cause := false_fix(story, fixed):
            yield story.resting_on(fixed, cause)
        elif too_late:
            detail = (
                f"The window is too short: {short(fix)} came after that of "
                f"{story.name(too_late[-1])} had closed."
            )
            yield story.resting_on(fixed, Cause("time-window", (fix.id,), detail))
        elif lacking := [release for release in too_early if not story.contains(release, fix.id)]:
            yield fix_elsewhere(story, fixed, lacking[0])


def affected_versions(
    story: Story, taken: Sequence[FixedFile], holding: Container[FixedFile]
) -> Iterator[Cause]:
    for fixed in taken:
        link = fixed.fix
        listed = set(map(version_key, link.affected))
        ignored = [
            story.name(release) for release in story.clean if version_key(story.name(release)) in listed
        ]
        if cause := false_fix(story, fixed):
            yield cause
            continue
        if ignored:
            detail = f"A version was ignored: {link.issue} lists {', '.join(ignored)} too."
        elif fixed in holding:
            detail = (
                f"A version is missing: {link.issue} does not list {story.name(story.clean[0])}, "
                "which has the fault."
            )
        else:
            detail = (
                f"A version may be wrong: {link.issue} lists a release in which the fixed code was not found."
            )
        yield Cause("affected-version", (link.commit.id,), detail)


def _nearest_change(story: Story) -> FixedFile | None:
    """Where the issue behind a label is not known: the commit that is likeliest to be its fix.

    Issues often list the version that is still in development, so a fix may precede its release.
    """

    def distance(fixed: FixedFile) -> int:
        return min(abs(fixed.fix.commit.committed - story.date(release)) for release in story.buggy)

    known = {fixed.fix.commit.id for fixed in story.fixes}
    near = sorted((fixed for fixed in story.all_changes if distance(fixed) <= _TWO_YEARS), key=distance)
    named = [f for f in near if f.fix.commit.id in known or names_an_issue(f.fix.commit.message)]
    later = [f for f in near if not all(story.contains(release, f.fix.commit.id) for release in story.buggy)]
    return next(iter(named or later), None)


def guessed_affected_version(story: Story) -> Iterator[Cause]:
    """Only the versions on record could tell releases with the same code apart, and they are not known."""
    if fixed := _nearest_change(story):
        detail = (
            f"If {short(fixed.fix.commit)} fixed the issue behind the label, then its affected versions "
            f"leave out {story.name(story.clean[0])} or wrongly list {story.name(story.buggy[0])}."
        )
        yield Cause("affected-version", (fixed.fix.commit.id,), detail, is_guess=True)
