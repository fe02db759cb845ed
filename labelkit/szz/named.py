"""The commit that a fix's message or issue names as the cause of the bug. A mere mention is not that."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

from labelkit.fixes import Fix
from labelkit.fixes.messages import subject_of
from labelkit.history import Commit, Repository
from labelkit.history.commits import CommitGraph, read_commits

_ID = r"\b[0-9a-f]{7,64}\b"
_TICKET = r"(?<![\w/])#\d+\b|\b(?-i:[A-Z][A-Z0-9]+)-\d+\b"
_ADDRESS = re.compile(rf"https?://\S+?(?:/commits?/|[?;&](?:id|h)=)({_ID})\S*")
_QUOTED = re.compile(r"""\(["'“].{0,200}?["'”]\)|["“][^"“”]{0,200}["”]""", re.DOTALL)
_SUBJECT_AFTER_ID = re.compile(rf"({_ID}),?\s*(?:{_QUOTED.pattern}|\([^()]{{0,200}}\))", re.DOTALL)
_SENTENCE_END = re.compile(r"[.!?;]\s+|\n\s*\n|\n(?=\s*[*-] |[\w-]+: )")

_NOUN = r"(?:(?:the|my|a|an|earlier|previous|recent|git|commits?|change(?:set)?|patch|rev(?:ision)?|pr"
_NOUN += r"|pull request|fix for|id|sha1?)\b[ :]*){0,4}[(\[`'<#]?"
_IDS = rf"{_NOUN}(?P<names>{_ID}(?:(?:,| and|, and) {_NOUN}{_ID}){{0,9}})"
_NAMES = rf"{_NOUN}(?P<names>(?:{_ID}|{_TICKET})(?:(?:,| and|, and) {_NOUN}{_ID}){{0,9}})"
_FAULT = (
    r"\b(?:regressions?|bugs?|typos?|mistakes?|errors?|breakages?|fallout|oversight|leaks?|crash(?:es)?"
    r"|problems?|issues?|failures?|race|deadlock|segfault|defect|npe|thinko|warnings?)\b"
)
_TRAILER = r"(?:fix(?:es|ed)?|fix-?up|amends|(?:regress\w+|introduced|caused|broken)[- ](?:by|in|from|since))"
# "The helper introduced in 1a2b3c4" blames nothing, so what was introduced must be a fault.
_CAUSE = (
    rf"^\W*{_TRAILER}:? {_IDS}",
    rf"\b(?:revert(?:s|ed|ing)?(?: parts? of)?|(?:bug-?)?fix(?:es|ing| ?-?up)?(?: for)?) {_IDS}",
    rf"\b(?:caused|broken?|regressed|regressions?|fallout) (?:by|in|with|since|from|after):? {_NAMES}",
    rf"{_FAULT} (?:(?:created|made|added|left over|resulting) )?(?:in|from|since|by) {_IDS}",
    rf"(?:{_FAULT}.{{0,60}}?|^\W*(?:(?:this|it) )?(?:(?:was|got|has been) )?(?:\w+ly )?)"
    rf"\bintroduce[ds] (?:by|in|with|since|at|via):? {_NAMES}",
    rf"(?P<names>{_ID})[)\]`',]* (?:which |has |had )?(?:broke|breaks|regressed|forgot|accidentally"
    rf"|inadvertently|mistakenly|incorrectly|wrongly|(?:introduced|caused) (?:\w+ ){{0,3}}{_FAULT})",
)
# Each of those needs a commit's id or one of these words, which are far quicker to look for.
_MAY_BLAME = re.compile(rf"{_ID}|caused|broke|regress|fallout|introduce", re.IGNORECASE)
_DENIAL = re.compile(r"(?:\bnot|n't|\bnever) (?:(?:an?|the|been|\w+ly) )*(?:\w+ )?$", re.IGNORECASE)
_NAME = re.compile(rf"{_ID}|{_TICKET}", re.IGNORECASE)
_ANY_ID = re.compile(_ID, re.IGNORECASE)
_COPIED_FROM = re.compile(rf"(?:cherry.picked from|upstream) commit ({_ID})|commit ({_ID}) upstream", re.I)
# Wider than `_CAUSE`: whatever may point to another commit.
_FIRST_MENTION = re.compile(
    rf"\b{_NOUN}{_ID}|\brevert|^(?:fixup|squash)!|^\s*{_TRAILER}:|https?://"
    rf"|\b(?:by|in|with|since|from|after|at|via|of):?\s+{_NOUN}(?:{_TICKET}|r\d+\b)",
    re.IGNORECASE | re.MULTILINE,
)
_SHORTEST_ID = 7
_SHORTEST_TELLING_SUBJECT = 12
# Each commit of the history gets a bit for each fix.
_FIXES_AT_ONCE = 2048


def named_causes(
    repository: Repository, fixes: Sequence[Fix], graph: CommitGraph | None = None
) -> dict[Fix, tuple[str, ...]]:
    """The full ids of the commits that each fix blames; a fix that blames none is left out.

    A cause is named by a trailer such as `Fixes: 1a2b3c4`, by words such as "regression from", by a revert,
    or by the issue. It counts only if it is an ancestor of the fix, or else its cherry-picked copy is, and
    then the copy is given. A pull request or an issue key stands for its commit if it has just one.

    Give all fixes in one call. History is read once, and only if something is named; a whole `graph` that
    holds the fixes saves that.
    """
    names = {fix: found for fix in fixes if (found := [*fix.named_causes, *blamed_names(fix.commit.message)])}
    if not names:
        return {}
    graph = graph or repository.graph({fix.commit.id for fix in names})
    meanings = _Meanings(repository, graph, {name for found in names.values() for name in found})
    causes: dict[Fix, tuple[str, ...]] = {}
    naming = list(names)
    for start in range(0, len(naming), _FIXES_AT_ONCE):
        batch = naming[start : start + _FIXES_AT_ONCE]
        held_by = graph.containment([fix.commit.id for fix in batch])
        for bit, fix in enumerate(batch):
            found = []
            for name in names[fix]:
                for commits in meanings.of(name):
                    earlier = [id for id in commits if id != fix.commit.id and held_by.get(id, 0) >> bit & 1]
                    if len(earlier) == 1:
                        found += earlier
                        break
            if found:
                causes[fix] = tuple(dict.fromkeys(found))
    return causes


def blamed_names(message: str) -> list[str]:
    """The commit ids, pull requests and issue keys that a message gives as the cause, as it spells them."""
    if not (_NAME.search(message) and _MAY_BLAME.search(message)):
        return []
    names = []
    for sentence in _SENTENCE_END.split(_SUBJECT_AFTER_ID.sub(r"\1", _ADDRESS.sub(r"\1", message))):
        if _NAME.search(sentence) and _MAY_BLAME.search(sentence):
            # What a quoted subject blames is the cause of another bug.
            text = " ".join(_QUOTED.sub(_unless_a_name, sentence).split())
            for found in (found for pattern in _CAUSE for found in re.finditer(pattern, text, re.IGNORECASE)):
                lead = text[max(0, found.start() - 40) : found.start()]
                if not _DENIAL.search(lead) and not re.search(r"(?:\bnot|n't) introduced", found[0]):
                    names += _NAME.findall(found["names"])
    return list(dict.fromkeys(names))


def mentioned_ids(message: str) -> list[str]:
    return _ANY_ID.findall(message.lower())


def without_names(message: str, subjects: Iterable[str]) -> str:
    """The message up to where it first points to another commit, less quotations and these subjects.

    What follows a commit's id tends to quote or describe that commit, so it would give the answer away.
    """
    text = " ".join(_FIRST_MENTION.split(_QUOTED.sub(" ", message), maxsplit=1)[0].split())
    for subject in subjects:
        # A squashed pull request's number is often not quoted.
        subject = subject.partition(" (#")[0].rstrip(".")
        if len(subject) >= _SHORTEST_TELLING_SUBJECT:
            text = text.replace(subject, " ")
    return text


def plain_subject(commit: Commit) -> str:
    return " ".join(subject_of(commit.message).split())


def _unless_a_name(quoted: re.Match[str]) -> str:
    inside = quoted[0].strip("()\"'“”")
    return inside if _NAME.fullmatch(inside) else ""


class _Meanings:
    """The commits that a name may stand for."""

    def __init__(self, repository: Repository, graph: CommitGraph, names: Collection[str]) -> None:
        self._repository = repository
        self._graph = graph
        ids = sorted({name.lower() for name in names if _ANY_ID.fullmatch(name)})
        resolved = zip(ids, repository.resolve(ids), strict=True)
        # A branch or a tag may be spelled like an id.
        self._commits = {name: id for name, id in resolved if id and id.startswith(name)}

    def of(self, name: str) -> Iterator[Collection[str]]:
        """The most direct meaning first."""
        if not _ANY_ID.fullmatch(name):
            yield self._by_ticket.get(name, ())
            return
        name = name.lower()
        if id := self._commits.get(name):
            yield [id]
        yield {copy for original, copy in self._copies[name[:_SHORTEST_ID]] if original.startswith(name)}
        if id:
            yield self._by_authorship.get(_authorship(self._graph.get(id) or self._outside[id]), ())

    @cached_property
    def _outside(self) -> dict[str, Commit]:
        ids = [id for id in self._commits.values() if id not in self._graph]
        return {commit.id: commit for commit in read_commits(self._repository.git, ids, "--no-walk")}

    @cached_property
    def _copies(self) -> dict[str, list[tuple[str, str]]]:
        copies = defaultdict(list)
        for commit in self._graph.values():
            if "commit " in commit.message:
                for original in map("".join, _COPIED_FROM.findall(commit.message)):
                    copies[original[:_SHORTEST_ID]].append((original, commit.id))
        return copies

    @cached_property
    def _by_authorship(self) -> dict[tuple[str, int, str], list[str]]:
        commits = defaultdict(list)
        for commit in self._graph.values():
            commits[_authorship(commit)].append(commit.id)
        return commits

    @cached_property
    def _by_ticket(self) -> dict[str, set[str]]:
        commits = defaultdict(set)
        for commit in self._graph.values():
            if len(commit.parents) < 2:
                for ticket in re.findall(_TICKET, plain_subject(commit)):
                    commits[ticket].add(commit.id)
        return commits


def _authorship(commit: Commit) -> tuple[str, int, str]:
    """What a cherry-pick and a rebase keep."""
    return commit.author, commit.authored, plain_subject(commit)
