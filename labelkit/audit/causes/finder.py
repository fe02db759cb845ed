"""Give each inconsistent group the causes that history shows.

Each step reads the blobs of all the groups that need it at once, and only those.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence

from labelkit.audit.causes import between, labeller_rules
from labelkit.audit.causes.story import Story, short, versions
from labelkit.audit.locating import hash_classes, hash_files
from labelkit.audit.tsili import Audit, Cause
from labelkit.fixes import FixedFile
from labelkit.fixes.matching import Matcher
from labelkit.history import FileChange
from labelkit.history.aliases import Aliases
from labelkit.mining.project import Past, by_module
from labelkit.mining.units import read_outline
from labelkit.source.analysis import Job
from labelkit.source.outline import Outline

UNEXPLAINED = Cause(
    "unexplained", (), "Nothing in the history accounts for it; the bug may lie outside this code."
)


def explain_groups(
    audit: Audit,
    past: Past,
    files: Sequence[Container[str]],
    labelled_by: str | None,
    *,
    mined: bool,
) -> list[Story]:
    """Fill in the causes of the audit's groups, and return their stories.

    `files` holds each release's paths, and `mined` says that the labels were made from the past's fixes.
    """
    if not audit.groups:
        return []
    stories = _stories(audit, past, files, mined)
    _read(past, stories, lambda story: [touch.change for touch in story.between] + _near_fixes(story))
    for story in stories:
        causes = story.group.causes
        causes += between.rollbacks(story)
        causes += between.fixes_on_one_line(story, {commit for cause in causes for commit in cause.evidence})
    if labelled_by == "time-window":
        _by_time_window(past, stories)
    elif labelled_by == "affected-version":
        _by_affected_version(past, stories)
    else:
        _by_dates(past, stories)
    for story, fixed in _first_faults(past, _open(stories)).items():
        detail = f"This very code holds a fault that {short(fixed.fix.commit)} later removed."
        story.group.causes.append(Cause("dormant", (fixed.fix.commit.id,), detail))
    if labelled_by not in ("time-window", "affected-version"):
        _by_false_fixes(past, _open(stories))
    for story in stories:
        story.group.causes = list(dict.fromkeys(story.group.causes)) or [UNEXPLAINED]
    return stories


def _stories(audit: Audit, past: Past, files: Sequence[Container[str]], mined: bool) -> list[Story]:
    paths = [[row.found.path for row in group.rows if row.found] for group in audit.groups]
    history = past.history.files if mined else past.history.files_named(audit.paths)
    aliases = Aliases([*history.moves, *((own[0], path) for own in paths for path in own)])
    touches = defaultdict(list)
    for touch in history.touches:
        touches[aliases.of(touch.change.path)].append(touch)
    fixes = by_module(past.fixes.files, aliases.of)
    stories = []
    for group, own in zip(audit.groups, paths, strict=True):
        module = aliases.of(own[0])
        # A reused name can join two files that live side by side; the other one is not this module.
        names = {touch.change.path for touch in touches[module]} - set(own)
        others = {name for name in names if any(name in files[row.release] for row in group.rows)}
        stories.append(
            Story(
                past,
                group,
                [touch for touch in touches[module] if touch.change.path not in others],
                [fixed for fixed in fixes[module] if fixed.path not in others],
                knows_its_fixes=mined,
            )
        )
    return stories


def _near_fixes(story: Story) -> list[FileChange]:
    separating = [fixed for fixed in story.fixes if story.separates(fixed.fix.commit)]
    return [fixed.change for fixed in separating + between.fixes_between(story, story.likely_fixes)]


def _open(stories: Iterable[Story]) -> list[Story]:
    return [story for story in stories if not story.group.causes]


def _read(past: Past, stories: Sequence[Story], changes: Callable[[Story], Iterable[FileChange]]) -> None:
    """Let each story know the hash of its module on both sides of these changes."""
    wanted: dict[Story, set[Job]] = {story: set(versions(changes(story))) for story in stories}
    files = hash_files(
        past.analyser, {job for story in stories if not story.found.declaration for job in wanted[story]}
    )
    classes = hash_classes(
        past.analyser, {job for story in stories if story.found.declaration for job in wanted[story]}
    )
    for story, jobs in wanted.items():
        if declaration := story.found.declaration:
            name = declaration.rpartition(".")[2]
            for job in jobs & classes.keys():
                story.hashes[job] = next(
                    (h for n, h in classes[job].items() if n.rpartition(".")[2] == name), None
                )
        else:
            story.hashes |= {job: files[job] for job in jobs & files.keys()}


def _holding(past: Past, fixes: Mapping[Story, Sequence[FixedFile]]) -> dict[Story, list[FixedFile]]:
    """Those of its fixes whose fault is in each group's code."""
    faults = past.faults.of(fixed for files in fixes.values() for fixed in files)
    jobs = {story: (story.found.path, story.found.blob) for story, files in fixes.items() if files}
    packed = past.analyser.analyse(read_outline, jobs.values(), "Reading source")
    matchers = {
        file: Matcher(fault, past.faults.before(file), past.faults.weights("match"))
        for file, fault in faults.items()
    }
    holding: dict[Story, list[FixedFile]] = {story: [] for story in fixes}
    for story, job in jobs.items():
        if job in packed:
            code = Outline(packed[job])
            holding[story] = [
                file for file in fixes[story] if file in matchers and matchers[file].match(code)
            ]
    return holding


def _by_time_window(past: Past, stories: Sequence[Story]) -> None:
    taken = {story: labeller_rules.fixes_in_window(story) for story in stories}
    labeller_rules.read_for_false_fixes(past, (fixed for files in taken.values() for fixed in files))
    for story in stories:
        story.group.causes += labeller_rules.time_windows(story, taken[story])


def _by_affected_version(past: Past, stories: Sequence[Story]) -> None:
    taken = {
        story: fixes for story in stories if (fixes := labeller_rules.fixes_listing_a_buggy_release(story))
    }
    for story, holding in _holding(past, taken).items():
        story.group.causes += labeller_rules.affected_versions(story, taken[story], holding)
    unknown = {story: labeller_rules.nearest_changes(story) for story in _open(stories)}
    # The nearest usually settles it, and then the others need not be read.
    unsettled = unknown
    while unsettled := {story: near for story, near in unsettled.items() if near}:
        labeller_rules.read_for_false_fixes(past, (near[0] for near in unsettled.values()))
        unsettled = {
            story: near[1:] for story, near in unsettled.items() if labeller_rules.false_fix(story, near[0])
        }
    for story, near in unknown.items():
        story.group.causes += labeller_rules.unknown_affected_version(story, near)


def _by_dates(past: Past, stories: Sequence[Story]) -> None:
    """What goes wrong where a release is buggy between a fix's origin and the fix."""
    for story in stories:
        story.group.causes += between.fixes_dated_across_branches(story)
    branched = {story: story.likely_fixes for story in _open(stories) if between.origins_elsewhere(story)}
    blamed = past.origins.introducers([fixed for fixes in branched.values() for fixed in fixes], "b")
    for story in branched:
        story.group.causes += between.origins_dated_across_branches(story, blamed)
    idle = {
        story: [f for f in between.fixes_between(story, story.later_fixes) if story.keeps_code(f.change)]
        for story in _open(stories)
    }
    labeller_rules.read_for_false_fixes(past, (fixed for fixes in idle.values() for fixed in fixes))
    for story, fixes in idle.items():
        causes = (labeller_rules.false_fix(story, fixed) for fixed in fixes)
        story.group.causes += filter(None, causes)
    reformatted = {story: story.later_fixes for story in _open(stories) if between.reformattings(story)}
    blamed = past.origins.introducers([fixed for fixes in reformatted.values() for fixed in fixes], "b")
    for story in reformatted:
        story.group.causes += between.non_code_origins(story, blamed)


def _by_false_fixes(past: Past, stories: Sequence[Story]) -> None:
    """No later fix found a fault in this code, so the label may stem from one that mended nothing here."""
    labeller_rules.read_for_false_fixes(past, (fixed for story in stories for fixed in story.later_fixes))
    for story in stories:
        causes = [labeller_rules.false_fix(story, fixed) for fixed in story.later_fixes]
        story.group.causes += filter(None, causes if all(causes) else causes[:1])


def _first_faults(past: Past, stories: Sequence[Story]) -> dict[Story, FixedFile]:
    """The earliest later fix whose fault is in each group's code. Most are found in the first round."""
    found: dict[Story, FixedFile] = {}
    for start, stop in ((0, 1), (1, 4), (4, None)):
        fixes = {story: story.later_fixes[start:stop] for story in stories if story not in found}
        holding = _holding(past, fixes)
        # A file's fault is a class's only if the fix changed that class.
        of_classes = [story for story in holding if story.found.declaration]
        _read(past, of_classes, lambda story: [fixed.change for fixed in holding[story]])  # noqa: B023
        for story, files in holding.items():
            if own := [f for f in files if not story.found.declaration or story.changes_code(f.change)]:
                found[story] = own[0]
    return found
