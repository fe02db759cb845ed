"""The commits that an issue's description names as the cause of its bug."""

import re

_COMMIT = r"(?:https?://[^\s|\]]{1,200}?(?:/commits?/|/rev/|[?;]h=)|[\w./-]{1,100}@)?([\da-f]{7,64})(?![\w-])"
_FILLER = r"(?:[\s:`'\"(\[{|*]|\b(?:the|this|following|git|commit|change|changeset|revision)\b){1,14}"
_CAUSE = re.compile(
    r"\b(?:(?:caused|introduced|broke|regressed) (?:by|in|with)|broken by"
    r"|regression (?:from|since|in|of)"
    rf"|bisect(?:ed|s|ing)?(?: \w+){{0,3}} (?:to|at)|(?:first bad|offending|culprit) commit(?: is)?)"
    rf"{_FILLER}{_COMMIT}"
    r"|\b([\da-f]{7,64})[`'\")\]}]{0,2} (?:is the first bad commit"
    r"|(?:introduced|caused) th(?:is|e (?:bug|regression))|broke)\b",
    re.IGNORECASE,
)
_DOUBT = re.compile(r"(?:\b(?:not|never|whether|if|maybe|perhaps|might|may|could)|n't)\b[^.,;\n]*\Z", re.I)
# Most descriptions hold no commit id, and this finds that out far sooner than the patterns above.
_ID = re.compile(r"[\da-fA-F]{7}")


def blamed_commits(description: str) -> list[str]:
    """Their ids as written, which may be short. One that is only mentioned, or doubted, is left out."""
    if not _ID.search(description):
        return []
    return [
        (match[1] or match[2]).lower()
        for match in _CAUSE.finditer(description)
        if not _DOUBT.search(description, max(0, match.start() - 40), match.start())
    ]
