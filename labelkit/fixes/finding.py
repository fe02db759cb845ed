"""A project's fixes, from its issues or its commit messages, with reverts left out and copies joined."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from labelkit.datasets.tables import Table
from labelkit.fixes.by_message import find_by_key_word, find_by_message
from labelkit.fixes.fix import Fix, FixedFile, fixed_files
from labelkit.fixes.holes import find_holes
from labelkit.fixes.links import IssueLinker, LeftOut
from labelkit.fixes.listed import ListedFix
from labelkit.fixes.messages import subject_of
from labelkit.fixes.screening import screened
from labelkit.history import Commit, CommitGraph, FileChange, Repository
from labelkit.history.aliases import Aliases
from labelkit.history.changes import Pair, SuffixDiffer
from labelkit.history.commits import cherry_picked_from
from labelkit.history.log import History
from labelkit.history.patches import split_patches
from labelkit.runtime.errors import InputError, some_of
from labelkit.source import SOURCE_SUFFIXES
from labelkit.trackers import Issue, IssueSet
from labelkit.trackers.issue_set import FILL_THE_HOLE

_BLOB = re.compile(rb"[0-9a-f]{40,64}")


class _Digests(NamedTuple):
    """Digests of the source lines that a commit removes and adds, wherever in their files they stand."""

    removed: bytes
    added: bytes


@dataclass(frozen=True)
class Fixes:
    links: list[Fix]
    """In the order of history."""
    issues: Sequence[Issue] | None
    """None if the fixes come from commit messages."""
    skipped: dict[str, str] = field(default_factory=dict)
    """The commits that are not taken as fixes, or not of all the bugs that they name, with the reason."""
    files: list[FixedFile] = field(default_factory=list)
    """Each source file that a fix edited or deleted, in the order of history."""
    are_listed: bool = False
    """Whether the user named exactly these."""
    notes: Sequence[str] = ()

    def without(self, kept: list[Fix], left_out: Iterable[LeftOut]) -> "Fixes":
        skipped = dict(self.skipped)
        for fix, reason in left_out:
            earlier = skipped.get(fix.commit.id, reason)
            skipped[fix.commit.id] = earlier if reason in earlier else f"{earlier}; {reason}"
        return replace(self, links=kept, skipped=skipped)

    @property
    def table(self) -> Table:
        """`fixes.csv`."""
        rows = [(link.issue, link.commit.id, link.how, round(link.confidence, 2)) for link in self.links]
        return Table(("issue", "commit", "how", "confidence"), rows)

    @property
    def counts(self) -> dict[str, Any]:
        fixed = {issue.bug for issue in self.issues or () if issue.is_fixed_bug and not self.are_listed}
        linked = {link.bug for link in self.links}
        return {
            "issues": len(self.issues or ()),
            "fixed_bugs": len(fixed or linked),
            "linked_bugs": len(linked),
            "linked_share": round(len(linked) / len(fixed), 4) if fixed else None,
            "fix_commits": len({link.commit.id for link in self.links}),
        }


class FixSources(NamedTuple):
    """What says which commits are fixes. With neither, their messages and changes do."""

    issues: IssueSet | None = None
    listed: Sequence[ListedFix] = ()

    @property
    def name(self) -> str:
        return "list" if self.listed else "tracker" if self.issues else "commit messages"

    @property
    def commits(self) -> list[str]:
        return [fix.commit for fix in self.listed]

    def link(self, history: History, *, may_be_early: bool = False) -> Fixes | None:
        """With `may_be_early`, it is no error if no issue had been fixed by the timeline's end."""
        if self.listed:
            return _as_listed(history, self.listed, self.issues)
        return link_issues(history, self.issues, may_be_early=may_be_early) if self.issues else None


def _as_listed(history: History, listed: Sequence[ListedFix], tracker: IssueSet | None) -> Fixes:
    """A tracker only adds the dates and versions of the issue that the list, or else the message, names."""
    graph, issues = history.graph, tracker.issues if tracker else []
    linker, keys = IssueLinker(issues, graph), {issue.key.casefold(): issue.key for issue in issues}
    by_message = (
        {link.commit.id: link for link in reversed(linker.with_causes(linker.link()[0]))} if issues else {}
    )
    order = {commit: index for index, commit in enumerate(graph)}
    links = []
    for id, issue in sorted(
        (one for one in listed if one.commit in graph), key=lambda one: order[one.commit]
    ):
        fix = Fix(graph[id], issue or id, issue or id, "listed")
        spellings = (keys.get(f"{prefix}{issue}".casefold()) for prefix in ("", "#", "bug-"))
        if key := next(filter(None, spellings), None):
            fix = linker.fix(key, graph[id], "listed")
        elif not issue and (named := by_message.get(id)):
            fix = named._replace(issue=id, bug=id, how=fix.how, confidence=fix.confidence)
        links.append(fix)
    nameless = [link for link in links if link.issue == link.commit.id]
    joined = _join_copies(nameless, _patches(history.repository, [link.commit for link in nameless]))
    renamed = dict(zip(nameless, joined, strict=True))
    later = {one.commit: "it was made after --until" for one in listed if one.commit not in graph}
    links = linker.with_causes([renamed.get(link, link) for link in links])
    return Fixes(links, issues or None, later, are_listed=True)


def link_issues(history: History, tracker: IssueSet, *, may_be_early: bool = False) -> Fixes:
    """The commits that name a fixed bug. It needs no diffs, so another project's issues are refused early."""
    until = history.timeline.until
    issues = tracker.issues if until is None else _as_known_at(until, tracker.issues)
    linker = IssueLinker(issues, history.graph)
    notes = _check_for_holes(tracker, history.graph, linker)
    links, left_out = linker.link()
    # The right issues may have had no fix by then. Another project's have none at any time.
    if not links and not (may_be_early and IssueLinker(tracker.issues, history.repository.graph()).link()[0]):
        raise _nothing_links(history.repository, issues, linker.names_an_issue, left_out)
    if until is not None:
        issues = _resolved_by_their_fixes(until, issues, links)
    return Fixes([], issues, notes=notes).without(linker.with_causes(links), left_out)


def _check_for_holes(tracker: IssueSet, graph: CommitGraph, linker: IssueLinker) -> list[str]:
    """Refuse a list with a hole. A doubtful one, or that the tracker itself gave, gets a note."""
    holes = find_holes(tracker.issues, graph, linker.mentions)
    refused = [hole for hole in holes if not hole.is_doubtful and hole.tracker not in tracker.downloaded]
    if refused and not tracker.may_be_partial:
        raise InputError(f"The issue list has {'; and '.join(map(str, refused))}. {FILL_THE_HOLE}")
    return [f"The issue list has {hole}. Code that their bugs were in passes for clean." for hole in holes]


def find_fixes(history: History, linked: Fixes | None, paths: Collection[str] | None = None) -> Fixes:
    """The `linked` fixes, or else those that messages claim, checked against their changes.

    With `paths`, only for these files, to explain another's labels. Messages are then taken at their word,
    and copies are not joined, since no bugs are counted.
    """
    graph, names = history.graph, None if paths is None else history.all_names_of(paths)
    if linked is None and paths is None:
        found, skipped = find_by_message(history)
        linked = Fixes(found, None, skipped)
    elif linked is None:
        touching = history.files_named(paths or ()).changes
        among = (commit for commit in graph.values() if commit.id in touching or len(commit.parents) > 1)
        linked = Fixes(find_by_key_word(history, among), None)
    fixes = linked
    if not linked.are_listed:
        fixes = linked.without(*screened(history, linked.links, for_sweeps=linked.issues is not None))
        fixes = _refined_by_patches(fixes, history.repository) if paths is None else fixes
    changes = history.changes((fix.commit.id for fix in fixes.links), names)
    if paths is not None and not linked.are_listed:
        fixes = _without_reverts_among(fixes, changes, history.repository)
    links, folder = fixes.links, history.repository.location.folder
    if folder:
        links = [fix for fix in links if any(c.path.startswith(folder) for c in changes[fix.commit.id])]
    files = [file for fix in fixes.links for file in fixed_files(fix, changes[fix.commit.id])]
    return replace(fixes, links=links, files=files)


def _refined_by_patches(fixes: Fixes, repository: Repository) -> Fixes:
    """Drop the reverts that only their changes show, and join the copies of a fix that has no issue."""
    links, has_issues = fixes.links, fixes.issues is not None
    commits_of_bug = Counter(link.bug for link in links)
    patches = _patches(
        repository, [link.commit for link in links if not has_issues or commits_of_bug[link.bug] > 1]
    )
    links, reverts = _without_reverts(links, patches, same_bug=has_issues)
    return fixes.without(links if has_issues else _join_copies(links, patches), reverts)


def _without_reverts_among(
    fixes: Fixes, changes: Mapping[str, list[FileChange]], repository: Repository
) -> Fixes:
    """Only a commit that changed the same files as another can undo it, so few patches are read."""
    files = {id: frozenset(change.path for change in own) for id, own in changes.items() if own}
    commits_with = Counter(files.values())
    alike = [link.commit for link in fixes.links if commits_with[files.get(link.commit.id, frozenset())] > 1]
    return fixes.without(
        *_without_reverts(fixes.links, _patches(repository, alike), fixes.issues is not None)
    )


def _as_known_at(time: int, issues: Sequence[Issue]) -> list[Issue]:
    """Later issues are left out, and bugs that were still open are not yet fixed."""
    known = [issue for issue in issues if not issue.created or issue.created.timestamp() <= time]
    still_open = {issue.key for issue in known if issue.resolved and issue.resolved.timestamp() > time}
    return [
        replace(issue, is_fixed_bug=False, resolved=None) if issue.bug in still_open else issue
        for issue in known
    ]


def _resolved_by_their_fixes(time: int, issues: Sequence[Issue], links: Sequence[Fix]) -> list[Issue]:
    """A bug with no date of resolution was fixed by then only if a commit, or its last change, says so."""
    linked = {link.bug for link in links}
    undated = {
        issue.key
        for issue in issues
        if not issue.resolved and not (issue.updated and issue.updated.timestamp() <= time)
    }
    undated -= linked
    return [replace(issue, is_fixed_bug=False) if issue.bug in undated else issue for issue in issues]


def _nothing_links(
    repository: Repository, issues: Sequence[Issue], naming: bool, left_out: Sequence[LeftOut]
) -> InputError:
    fixed = [issue.key for issue in issues if issue.is_fixed_bug]
    if left_out:
        reasons = some_of((f"{fix.commit.id[:9]}: {reason}" for fix, reason in left_out), 3)
        return InputError(
            f"No commit of {repository.name} that names a fixed bug is its fix ({reasons}). "
            "Check that the issues are this project's, or name the fixes with --fixes."
        )
    if naming:
        return InputError(
            f"Commits of {repository.name} name some of the {len(issues)} issues, but none links to one of "
            f"the {len(fixed)} fixed bugs. Check --bug-types and --fixed-resolutions, and that the list is "
            "whole."
        )
    return InputError(
        f"None of the {len(issues)} issues ({some_of((issue.key for issue in issues), 3)}) links to a "
        f"commit of {repository.name}, so they are probably another project's. Give this project's issues, "
        "or leave the tracker options out to find fixes from commit messages."
    )


def _patches(repository: Repository, commits: Sequence[Commit]) -> dict[str, _Digests]:
    git = repository.git

    def digests(pairs: list[Pair]) -> Iterator[tuple[Pair, tuple[bytes, bytes, bool]]]:
        for pair, diff in zip(
            pairs, SuffixDiffer(git, SOURCE_SUFFIXES, "-U0", "-M", "--full-index").diffs(pairs), strict=True
        ):
            sides = hashlib.blake2b(), hashlib.blake2b()
            for names, patch in split_patches(diff):
                for side, lines in zip(sides, (patch.removed(), patch.added()), strict=True):
                    side.update(
                        b"\0".join([names.rpartition(b"/")[2], *sorted(map(bytes.rstrip, lines.values()))])
                    )
            is_whole = git.stand_ins.isdisjoint(
                map(bytes.decode, _BLOB.findall(diff)) if git.stand_ins else ()
            )
            yield pair, (sides[0].digest(), sides[1].digest(), is_whole)

    pairs = [commit.with_first_parent for commit in commits]
    found = repository.cache.fill("patch digests", pairs, digests, lambda value: value[-1])
    return {
        commit: _Digests(removed, added) for (commit, _), (removed, added, _) in found if removed != added
    }


def _without_reverts(
    links: list[Fix], patches: dict[str, _Digests], same_bug: bool
) -> tuple[list[Fix], list[LeftOut]]:
    """Drop the commits that exactly undo an earlier fix, whatever their messages say."""
    made = set()
    kept, reverts = [], []
    for link in links:
        if link.commit.id in patches:
            removed, added = patches[link.commit.id]
            scope = link.bug if same_bug else None
            if (scope, added, removed) in made:
                reverts.append(LeftOut(link, "it exactly undoes an earlier fix"))
                continue
            made.add((scope, removed, added))
        kept.append(link)
    return kept, reverts


def first_copies(links: list[Fix], repository: Repository) -> dict[str, str]:
    """For each fix's commit, the first that makes the same change, whatever issue it names."""
    joined = _join_copies(links, _patches(repository, [link.commit for link in links]))
    return {link.commit.id: link.bug for link in joined}


def _join_copies(links: list[Fix], patches: dict[str, _Digests]) -> list[Fix]:
    """Name each copy of a fix after the first."""
    copies = Aliases()
    first_with: dict[object, str] = {}
    for link in links:
        commit = link.commit
        marks: list[object] = [commit.id, *cherry_picked_from(commit)]
        marks += [
            (commit.author, commit.authored, subject_of(commit.message)),
            patches.get(commit.id, commit.id),
        ]
        for mark in marks:
            copies.join(commit.id, first_with.setdefault(mark, commit.id))
    first_copy: dict[str, str] = {}
    names = [first_copy.setdefault(copies.of(link.commit.id), link.commit.id) for link in links]
    return [link._replace(issue=name, bug=name) for link, name in zip(links, names, strict=True)]
