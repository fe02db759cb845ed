"""Recognise the edits that mend nothing in the statements of a file."""

import re
from collections.abc import Sequence

from labelkit.mining.alignment import Hunk
from labelkit.source import Language, identifiers, is_block_end, without_names

_DECLARATION = re.compile(
    rb"(?:@[\w.]+(?:\([^()]*\))? ?)*"
    rb"(?:(?:public|private|protected|internal|override|abstract|class|interface|enum|struct"
    rb"|def|func|fn|pub|fun|function)[ <(@]"
    # A function in the C family: a type, a name, parameters and a body.
    rb"|(?!(?:else|new|return|await|case|throw|switch|if|for|match)\b)"
    rb"[\w:<>,\[\]*&.? ]+[ >\]*&][\w:~]+\([^=]*\{$)"
)


def only_declares(after: Sequence[bytes], hunks: Sequence[Hunk]) -> bool:
    """True if each hunk adds members or functions, and none adds to the code of an existing one."""
    for hunk in hunks:
        added = (after[position - 1] for position in hunk.added)
        first = next((statement for statement in added if not is_block_end(statement)), b"")
        if hunk.removed or not _DECLARATION.match(first[:500]):
            return False
    return bool(hunks)


def only_refactors(
    before: Sequence[bytes], after: Sequence[bytes], hunks: Sequence[Hunk], language: Language | None
) -> bool:
    """True if the hunks only rename things throughout the file, or there are none: only imports changed."""
    renamed: dict[bytes, bytes] = {}
    for hunk in hunks:
        if len(hunk.removed) != len(hunk.added):
            return False
        for old_position, new_position in zip(hunk.removed, hunk.added, strict=True):
            old, new = before[old_position - 1], after[new_position - 1]
            if is_block_end(old) or without_names(old, language) != without_names(new, language):
                return False
            old_names, new_names = identifiers(old, language), identifiers(new, language)
            # Where `_` is a keyword, it looks the same as a name that was blanked out.
            if len(old_names) != len(new_names):
                return False
            for old_name, new_name in zip(old_names, new_names, strict=True):
                if renamed.setdefault(old_name, new_name) != new_name:
                    return False
    renamed = {old: new for old, new in renamed.items() if old != new}
    if not renamed:
        return not hunks
    olds = set(identifiers(b"\n".join(before), language))
    news = set(identifiers(b"\n".join(after), language))
    # Using another of the file's names in place of the wrong one is a fix, not a renaming.
    return all(old not in news and new not in olds for old, new in renamed.items())
