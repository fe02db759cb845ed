"""Give each inconsistent group the causes that history shows.

Each step reads the blobs of all the groups that need it at once, and only those.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence

from labelkit.audit.causes import between, labeller_rules
from labelkit.audit.causes.story import Story, short, versions
from labelkit.audit.tsili import Audit, Cause
from labelkit.fixes import FixedFile
from labelkit.history import FileChange
from labelkit.history.aliases import Aliases
from labelkit.mining.evidence import where
from labelkit.mining.matches import find_matches
from labelkit.mining.project import Past, by_module
from labelkit.mining.units import Source, Unit, read_outline
from labelkit.source.outline import Outline

_Holding = dict[Story, dict[FixedFile, str]]
"""The fixes whose fault is in each group's code, with its lines in the first buggy row."""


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
    for story, (fixed, lines) in _first_faults(past, _open(stories)).items():
        detail = f"This very code holds a fault that {short(fixed.fix.commit)} later removed."
        story.group.causes.append(Cause("dormant", (fixed.fix.commit.id,), detail, lines=lines))
    if labelled_by not in ("time-window", "affected-version"):
        _by_false_fixes(past, _open(stories))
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
                module_of=aliases.of,
            )
        )
    return stories


def _near_fixes(story: Story) -> list[FileChange]:
    separating = [fixed for fixed in story.fixes if story.separates(fixed.fix.commit)]
    return [fixed.change for fixed in separating + between.fixes_between(story, story.likely_fixes)]


def _open(stories: Iterable[Story]) -> list[Story]:
    return [story for story in stories if all(cause.is_guess for cause in story.group.causes)]


def _read(past: Past, stories: Sequence[Story], changes: Callable[[Story], Iterable[FileChange]]) -> None:
    """Let each story know the hash of its file, class or function on both sides of these changes."""
    wanted = {story: set(versions(changes(story))) for story in stories}
    for read in {story.read_hashes for story in stories}:
        own = [story for story in stories if story.read_hashes is read]
        found = past.analyser.analyse(
            read, sorted(set().union(*map(wanted.__getitem__, own))), "Hashing code"
        )
        for story in own:
            story.hashes |= {job: story.hash_among(found[job]) for job in wanted[story] if job in found}


def _holding(past: Past, fixes: Mapping[Story, Sequence[FixedFile]]) -> _Holding:
    """As the labeller `content` decides it."""
    faults = past.faults.of(fixed for files in fixes.values() for fixed in files)
    jobs = {
        story: (story.found.path, story.found.blob)
        for story, files in fixes.items()
        if any(file in faults for file in files)
    }
    outlines = past.analyser.analyse(read_outline, jobs.values(), "Reading source")
    units = {story: Unit(past.releases[story.buggy[0]], story.found.path) for story in jobs}
    code: dict[str, dict[Unit, Source]] = defaultdict(dict)
    for story, job in jobs.items():
        if job in outlines:
            code[story.module_of(job[0])][units[story]] = Source(job[1], outlines[job])
    found = find_matches(past, list(faults), code, next(iter(jobs)).module_of).found if code else {}
    holding: _Holding = {story: {} for story in fixes}
    for story, unit in units.items():
        for file in fixes[story]:
            if match := found.get(file, {}).get(unit):
                holding[story][file] = where(match, Outline(outlines[jobs[story]]))[0]
    # A file's fault is a class's or a function's only if the fix changed that.
    parts = [story for story in holding if not story.is_of_a_file]
    _read(past, parts, lambda story: [fixed.change for fixed in holding[story]])
    return holding | {
        story: {fixed: "" for fixed in holding[story] if story.changes_code(fixed.change)} for story in parts
    }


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
    for story in _open(stories):
        story.group.causes += labeller_rules.guessed_affected_version(story)


def _by_dates(past: Past, stories: Sequence[Story]) -> None:
    """What goes wrong where a release is buggy between a fix's origin and the fix."""
    dated = {story: dict(between.fixes_dated_across_branches(story)) for story in stories}
    holding = _holding(
        past, {story: [f for f in own if f not in story.fixes] for story, own in dated.items()}
    )
    for story, own in dated.items():
        story.group.causes += (
            between.fix_elsewhere(story, fixed, release, fixed in holding[story])
            for fixed, release in own.items()
        )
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
    """Where no later fix mended anything in this module, the label can only stem from one that did not."""
    stories = [story for story in stories if story.focused_fixes == story.later_fixes]
    labeller_rules.read_for_false_fixes(past, (fixed for story in stories for fixed in story.later_fixes))
    for story in stories:
        causes = [labeller_rules.false_fix(story, fixed) for fixed in story.later_fixes]
        story.group.causes += filter(None, causes) if all(causes) else ()


def _first_faults(past: Past, stories: Sequence[Story]) -> dict[Story, tuple[FixedFile, str]]:
    """The earliest later fix whose fault is in each group's code. Most are found in the first round."""
    found: dict[Story, tuple[FixedFile, str]] = {}
    for start, stop in ((0, 1), (1, 4), (4, None)):
        fixes = {story: story.focused_fixes[start:stop] for story in stories if story not in found}
        found |= {story: next(iter(own.items())) for story, own in _holding(past, fixes).items() if own}
    return found
