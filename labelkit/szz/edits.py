"""What a patch does to the code, once comments and layout are set aside."""

from typing import NamedTuple

from labelkit.history.patches import Hunk, Patch
from labelkit.szz.alignment import has_word, regions, same_code, span
from labelkit.szz.code import CodeLines
from labelkit.szz.fixes import FixedFile


class Edit(NamedTuple):
    """A hunk, and the lines on each side whose code really changed."""

    hunk: Hunk
    removed: list[int]
    added: list[int]


def code_edits(patch: Patch, old: list[bytes], new: list[bytes]) -> list[Edit]:
    """The hunks that change more than layout and comments."""
    edits = []
    for region in regions(patch):
        kept = same_code(region, old, new)
        kept_old = {line for lines in kept.values() for line in lines}
        whole = span(region)
        old_stops = [hunk.old.start for hunk in region[1:]] + [whole.old.stop]
        new_stops = [hunk.new.start for hunk in region[1:]] + [whole.new.stop]
        for hunk, old_stop, new_stop in zip(region, old_stops, new_stops, strict=True):
            # A line between hunks has changed too if the fix commented it out, or git paired it wrongly.
            removed = [line for line in range(hunk.old.start, old_stop) if old[line] and line not in kept_old]
            added = [line for line in range(hunk.new.start, new_stop) if new[line] and line not in kept]
            if removed or added:
                edits.append(Edit(hunk, removed, added))
    return edits


def narrow_to_code(file: FixedFile, code: CodeLines, reach: int) -> None:
    """Keep the removed lines whose code changed, and note the code within `reach` lines of each edit."""
    old, new = code.of(file.before), code.of(file.after)
    edits = code_edits(file.patch, old, new)
    removed = [line for edit in edits for line in edit.removed]
    # A lone bracket goes with the block that it closes, whoever wrote it.
    file.removed = [line for line in removed if has_word(old[line])] or removed
    if reach:
        file.removed_code = b"\n".join(old[line] for line in removed)
        file.added_code = b"\n".join(new[line] for edit in edits for line in edit.added)
        around = {
            line
            for hunk, _, _ in edits
            for side in (
                range(hunk.old.start - reach, hunk.old.start),
                range(hunk.old.stop, hunk.old.stop + reach),
            )
            for line in side
        }
        file.nearby = [line for line in sorted(around) if 0 <= line < len(old) and has_word(old[line])]
