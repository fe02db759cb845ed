"""How firmly a commit message claims to be the work on each issue that it names."""

import re
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from labelkit.trackers import Mention


class Place(Enum):
    """Where and how an issue is named, with the confidence that this gives. With none, it is no link."""

    CLOSED = 0.95, "is closed by it"
    SUBJECT = 0.9, "is named in its subject"
    REFERENCE = 0.85, "is referred to on a line of its own"
    ALSO_CLOSED = 0.8, "is closed by it, beside the issue that it is about"
    ALSO_REFERENCE = 0.6, "is referred to beside the issue that it is about"
    PROSE = 0.6, "is the only issue in its text"
    ENTRY = 0.5, "heads an entry of a short list"
    LIST = 0, "is only in its list of other commits"
    PASSING = 0, "is only named in passing"
    CAUSE = 0, "is named as a cause"
    REVERTED = 0, "has its change reverted by it"

    def __init__(self, confidence: float, words: str) -> None:
        self.confidence, self.words = confidence, words


class Claim(NamedTuple):
    place: Place
    how: str


_NOUNS = (
    r"(?:(?:the|an?|of|for|fix|change|patch|commit|issues?|bugs?|bugzilla|report"
    r"|jira|ticket|pr|id|(?:reported|described) in)\W{1,3}){0,4}"
)
_LEAD = rf"\W{{0,4}}{_NOUNS}(?:https?://\S*)?\Z"
_CLOSES = re.compile(
    rf"\b(?:fix(?:e[sd]|ing)?|(?:clos|resolv|solv)(?:e[sd]?|ing)|address(?:e[sd])?){_LEAD}", re.I
)
_DENIES = re.compile(
    r"(?:\b(?:not|never|might|may|could|to be able to)|n't)(?: \w+){0,2} "
    rf"(?:fix|close|resolve|solve|address)\w*{_LEAD}",
    re.I,
)
_POSTPONES = re.compile(
    r"\b(?:plans? to|will\b.*\b(?:later|future|separate\w*|follow.?up|next|another))\b", re.I
)
_BLAMES = re.compile(
    r"\b(?:(?:caused|introduced|broken?|regressed|added|removed|exposed) (?:by|in|with)"
    rf"|(?:regression|fallout|breakage) (?:from|of|after|since|due to)|since){_LEAD}",
    re.I,
)
_BLAMED = re.compile(r"[\])]? (?:has |had )?(?:introduced|caused|broke|added|changed|removed)\b")
_ASIDE = re.compile(
    r"\b(?:see also|also see|cf|similar(?:ly)? (?:to|as)|(?:un)?like|as (?:in|with)|same as|depend\w* on"
    rf"|blocked (?:by|on)|prepar\w+(?: \w+)? for|until|towards?|unrelated to|unblocks?"
    rf"|(?:will|should) help(?: with)?){_LEAD}",
    re.I,
)
_LATER = re.compile(
    r"\b(?:later|future|eventually|plan(?:s|ned)? to|to ?do|next step|separate(?:ly)?|tracked|easier"
    r"|will (?:be|help|do|make|need|follow)|not (?:\w+ )?fixed|remain(?:s|ing)|related)\b",
    re.I,
)
_SENTENCE_END = re.compile(r"[.!?;]\s|\n\s*(?:\n|[-*#>])|\n(?=[\w -]{1,20}:)")
# A few words may say what the number is: "PR: 12", "Bugzilla Report 12", "Yes, SHOP-12".
_WORDS_OF_A_REFERENCE = 3
_ENTRY = re.compile(r"[\s*>-]*(?:[\da-f]{7,40} (?:\[[^\]\n]*\] )?)?\[?")
_SQUASHED = re.compile(r"squashes the following commits|^Squashed commit of the following", re.I | re.M)
_PARAGRAPH = re.compile(
    r"\s*(?:(?i:Merge pull request|Auto merge of|Merge branch) [^\n]*\n\n(?=[^\s*]))?"
    r"[^\n]*(?:\n[ \t]*[^\s*#>\[-][^\n]*){0,2}"
)
_EARLIER_IN_A_LIST = re.compile(r"(?:https?://[^\s\0]*+|\0++[\])]?(?:[,/&+\s]|and\b)*+[\[(#]?)++\Z")
_MOST_ENTRIES = 5
_NEAR = 200


def claims(message: str, mentions: Sequence[Mention], undone: set[str]) -> dict[str, Claim]:
    """The firmest claim on each issue. `undone` are those whose change the commit takes back."""
    reading = _Reading(message, mentions)
    places = [Place.REVERTED if one.key in undone else reading.place_of(one) for one in mentions]
    placed = list(zip(mentions, places, strict=True))
    # What the commit is about: the issues of its subject or, failing that, those that it closes or refers to.
    firm = [(one, place) for one, place in placed if place.confidence >= Place.REFERENCE.confidence]
    in_subject = {one.key for one, _ in firm if one.start < reading.subject_end and one.how != "pull-request"}
    topics = in_subject or {one.key for one, _ in firm}
    loose = {one.key for one, place in placed if place in (Place.ENTRY, Place.PROSE)}
    best: dict[str, Claim] = {}
    for one, place in placed:
        if (topics and one.key not in topics and one.how not in ("closing-word", "pull-request")) or (
            not topics and len(loose) > (_MOST_ENTRIES if place is Place.ENTRY else 2)
        ):
            place = _BESIDE_ANOTHER.get(place, place)
        if one.key not in best or place.confidence > best[one.key].place.confidence:
            best[one.key] = Claim(place, one.how)
    return best


_BESIDE_ANOTHER = {
    Place.CLOSED: Place.ALSO_CLOSED,
    Place.REFERENCE: Place.ALSO_REFERENCE,
    Place.PROSE: Place.PASSING,
    Place.ENTRY: Place.LIST,
}


class _Reading:
    def __init__(self, message: str, mentions: Sequence[Mention]) -> None:
        # With the mentions blanked, the words before a list of issues stand before each of them.
        letters = list(message)
        for one in mentions:
            letters[one.start : one.end] = "\0" * (one.end - one.start)
        self._text = "".join(letters)
        # git takes the whole first paragraph for the subject, and old messages wrap theirs. A merge's title
        # follows its subject.
        paragraph = _PARAGRAPH.match(message)
        self.subject_end = paragraph.end() if paragraph else 0
        self._starts_with_an_issue = any(
            not re.search(r"\w", message[: min(one.start, 99)]) for one in mentions if one.end
        )
        self._first_line_end = len(message) - len(message.lstrip().partition("\n")[2]) - 1
        squashed = _SQUASHED.search(message)
        self._squashed_from = squashed.end() if squashed else len(message)

    def place_of(self, mention: Mention) -> Place:
        if mention.how == "pull-request":
            return Place.CLOSED
        text, start, end = self._text, mention.start, mention.end
        before = _SENTENCE_END.split(text[max(0, start - _NEAR) : start])[-1]
        after = _SENTENCE_END.split(text[end : end + _NEAR])[0]
        lead = _EARLIER_IN_A_LIST.sub("", before)
        heads_a_line, lead = lead.endswith("\n"), lead.replace("\n", " ")
        if _DENIES.search(lead) or (start > self._first_line_end and _POSTPONES.search(f"{lead} {after}")):
            return Place.PASSING
        if mention.how == "closing-word":
            return Place.CLOSED
        if _BLAMES.search(lead) or (start >= self.subject_end and _BLAMED.match(after)):
            return Place.CAUSE
        if start >= self._squashed_from:
            return Place.ENTRY
        if _CLOSES.search(lead):
            return Place.CLOSED
        if _ASIDE.search(lead):
            return Place.PASSING
        rest = re.sub(r"https?://\S*", "", f"{lead} {after.partition(chr(10))[0]}")
        is_bare = len(re.findall(r"[^\W\d\0]+", rest)) <= _WORDS_OF_A_REFERENCE
        if start > self._first_line_end and _LATER.search(f"{before} {after}") and not _ENTRY.fullmatch(lead):
            return Place.PASSING
        if start < self.subject_end:
            # "SHOP-2: Rework the view to help with SHOP-1" is about the issue that it starts with.
            is_second = self._starts_with_an_issue and re.search(r"[^\W\d] \Z", lead) and not is_bare
            return Place.PROSE if is_second and not heads_a_line else Place.SUBJECT
        if is_bare:
            return Place.REFERENCE
        line = text[max(0, start - _NEAR) : start].rpartition("\n")[2]
        return Place.ENTRY if _ENTRY.fullmatch(line) else Place.PROSE
