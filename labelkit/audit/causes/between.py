"""Causes that lie between a group's releases: rollbacks, branches, and changes that were not to code."""

from collections.abc import Iterator, Mapping, Sequence

from labelkit.audit.causes.story import Story, short
from labelkit.audit.tsili import Cause
from labelkit.fixes import FixedFile
from labelkit.history import Commit
from labelkit.history.log import Touch

Blamed = Mapping[FixedFile, tuple[str, ...]]
"""The commits that `git blame` names for the lines that a fix removed, which every SZZ starts from."""


def rollbacks(story: Story) -> Iterator[Cause]:
    """One release has a commit that left the group's code and a later one that came back to it."""
    code = story.found.hash
    moving = [touch for touch in story.between if story.changes_code(touch.change)]
    for index, (back, change) in enumerate(moving):
        if story.codes(change)[1] != code:
            continue
        for away, earlier in reversed(moving[:index]):
            both = [
                r
                for r in (*story.buggy, *story.clean)
                if story.contains(r, back.id) and story.contains(r, away.id)
            ]
            if (
                story.codes(earlier)[0] == code
                and away is not back
                and _has_opposite_without(story, both, away)
            ):
                verbs = (
                    ("changed the module", "changed it back")
                    if earlier.new_blob
                    else ("deleted the module", "restored it")
                )
                yield Cause(
                    "rollback", (away.id, back.id), f"{short(away)} {verbs[0]}, and {short(back)} {verbs[1]}."
                )
                break


def fixes_on_one_line(story: Story, rolled_back: set[str]) -> Iterator[Cause]:
    """A fix changed the code, and only one of two releases that disagree descends from it."""
    for link, change in story.fixes:
        fix = link.commit
        if not story.separates(fix) or fix.id in rolled_back or not story.changes_code(change):
            continue
        for pair in story.pairs:
            having, lacking = pair if story.contains(pair[0], fix.id) else pair[::-1]
            if story.contains(having, fix.id) and not story.contains(lacking, fix.id):
                if merge := _merge_that_lost(story, fix, having):
                    detail = f"The fix {short(fix)} was lost in the merge {short(merge)}."
                    yield Cause("branch", (fix.id, merge.id), detail)
                elif not any(story.contains(having, commit) for commit in rolled_back):
                    detail = (
                        f"The fix {short(fix)} is in the history of {story.name(having)}, not of "
                        f"{story.name(lacking)}."
                    )
                    yield Cause("branch", (fix.id,), detail)
                break


def fixes_dated_across_branches(story: Story) -> Iterator[tuple[FixedFile, int]]:
    """By date, each lies between a buggy release and a clean one, which lacks it by ancestry."""
    for fixed in story.likely_fixes:
        fix = fixed.fix.commit
        # A fix that is followed by another buggy release did not end the buggy labels.
        later = [release for release in (*story.buggy, *story.clean) if story.date(release) >= fix.committed]
        following = min(later, key=story.date, default=-1)
        if (
            following in story.clean
            and not story.contains(following, fix.id)
            and story.changes_code(fixed.change)
        ):
            yield fixed, following


def origins_elsewhere(story: Story) -> dict[Touch, int]:
    """The commits dated between a clean release and a buggy one that lacks them, each with the latter."""
    first_clean = min(map(story.date, story.clean))
    return {
        touch: buggy
        for touch in story.touches
        for buggy in reversed(story.buggy)
        if first_clean < touch.commit.committed <= story.date(buggy)
        and not story.contains(buggy, touch.commit.id)
    }


def origins_dated_across_branches(story: Story, blamed: Blamed) -> Iterator[Cause]:
    """A later fix mended what such a commit wrote, so dates put the bug in a release that never had it."""
    elsewhere = origins_elsewhere(story)
    # Known fixes come first, as the better evidence.
    for fixed in sorted(story.likely_fixes, key=lambda fixed: fixed not in story.fixes):
        fix, did = fixed.fix.commit, "fixed" if fixed in story.fixes else "names an issue and changed"
        for (origin, _), buggy in elsewhere.items():
            if story.date(buggy) < fix.committed and origin.id in blamed[fixed]:
                detail = (
                    f"{short(fix)} {did} what {short(origin)} wrote, which is older than "
                    f"{story.name(buggy)} but on another branch."
                )
                yield Cause("branch", (fix.id, origin.id), detail)
                return


def fix_elsewhere(story: Story, fixed: FixedFile, release: int, mends_this_code: bool = False) -> Cause:
    """A commit that only names an issue is evidence if what it mended was found in this very code."""
    fix, is_known = fixed.fix.commit, fixed in story.fixes
    name = f"The fix {short(fix)}" if is_known else short(fix)
    if mends_this_code and not is_known:
        name += " names an issue and changed lines of this very code. It"
    detail = f"{name} is older than {story.name(release)}, but on another branch."
    return Cause("branch", (fix.id,), detail, is_guess=not (is_known or mends_this_code))


def fixes_between(story: Story, fixes: Sequence[FixedFile]) -> list[FixedFile]:
    """Those of the later fixes that are dated before a clean release."""
    last = max(map(story.date, story.clean))
    return [fixed for fixed in fixes if fixed.fix.commit.committed <= last]


def non_code_fix(commit: Commit) -> Cause:
    return Cause(
        "non-code-change",
        (commit.id,),
        f"{short(commit)}, taken as a fix, changed only comments or layout here.",
    )


def reformattings(story: Story) -> list[Touch]:
    """The commits that changed no code, and are in a buggy release but not in a clean one."""
    return [
        Touch(commit, change)
        for commit, change in story.between
        if story.keeps_code(change)
        and any(
            story.contains(buggy, commit.id) and not story.contains(clean, commit.id)
            for buggy, clean in story.pairs
        )
    ]


def non_code_origins(story: Story, blamed: Blamed) -> Iterator[Cause]:
    """Plain blame takes such a commit for the origin of a later fix's lines."""
    for origin, _ in reformattings(story):
        for fixed in story.later_fixes:
            link = fixed.fix
            if link.commit.committed > origin.committed and origin.id in blamed[fixed]:
                detail = (
                    f"The fix {short(link.commit)} removed lines that {short(origin)} wrote, but that "
                    "changed only comments or layout here."
                )
                yield Cause("non-code-change", (origin.id, link.commit.id), detail)
                break


def _has_opposite_without(story: Story, releases: list[int], commit: Commit) -> bool:
    return any(
        one in releases and not story.contains(other, commit.id)
        for pair in story.pairs
        for one, other in (pair, pair[::-1])
    )


def _merge_that_lost(story: Story, fix: Commit, release: int) -> Commit | None:
    """The first merge that has the fix behind it and the release's own version of the file."""
    past = story.past
    found = next(row.found for row in story.group.rows if row.release == release and row.found)
    own = {found.blob} | {blob for (_, blob), code in story.hashes.items() if code == found.hash}
    with_fix = past.history.graph.descendants(fix.id) | {fix.id}
    merges = [
        (commit, parent)
        for commit in past.history.graph.values()
        if len(commit.parents) > 1 and story.contains(release, commit.id)
        for parent in commit.parents
        if parent in with_fix
    ]
    blobs = past.history.repository.blobs_at(
        [(id, found.path) for merge, parent in merges for id in (merge.id, parent)]
    )
    outcomes = zip(merges, blobs[::2], blobs[1::2], strict=True)
    return next((merge for (merge, _), merged, fixed in outcomes if merged in own and fixed not in own), None)
