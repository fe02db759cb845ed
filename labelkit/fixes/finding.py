"""A project's fixes, from its issues or its commit messages, with reverts left out and copies joined."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from labelkit.fixes.fix import Fix
from labelkit.fixes.links import IssueLinker
from labelkit.fixes.messages import subject_of
from labelkit.history import Commit, CommitGraph, Repository
from labelkit.history.aliases import Aliases
from labelkit.history.changes import Differ, suffix_patterns
from labelkit.history.patches import split_patches
from labelkit.runtime.errors import InputError, some_of
from labelkit.source import SOURCE_SUFFIXES
from labelkit.trackers import Issue, IssueSet

_CHERRY_PICK = re.compile(r"cherry picked from commit ([\da-f]{40,64})")

_MOST_FILES_BY_MESSAGE = 50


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

    @property
    def counts(self) -> dict[str, Any]:
        fixed = {issue.bug for issue in self.issues or () if issue.is_fixed_bug}
        linked = {link.bug for link in self.links}
        return {
            "issues": len(self.issues or ()),
            "fixed_bugs": len(fixed or linked),
            "linked_bugs": len(linked),
            "linked_share": round(len(linked) / len(fixed), 4) if fixed else None,
            "fix_commits": len({link.commit.id for link in self.links}),
        }


def fixes_from_issues(
    repository: Repository, graph: CommitGraph, tracker: IssueSet, until: int | None
) -> Fixes:
    issues = tracker.issues if until is None else _as_known_at(until, tracker.issues)
    links, naming = IssueLinker(issues, tracker.github_repository).link(graph)
    if not links:
        raise _nothing_links(repository, issues, naming)
    return Fixes(links, issues)


def fixes_from_messages(links: list[Fix], files_changed: Callable[[str], int]) -> Fixes:
    # The largest commits are sweeps of style or names, and a few would outweigh all the real fixes.
    sweeps = {
        link.commit.id: f"it changes {files} source files, too many to take for a fix on its message alone"
        for link in links
        if (files := files_changed(link.commit.id)) > _MOST_FILES_BY_MESSAGE
    }
    return Fixes([link for link in links if link.commit.id not in sweeps], None, sweeps)


def refined_by_patches(fixes: Fixes, repository: Repository) -> Fixes:
    """Drop the reverts that only their changes show, and join the copies of a fix that has no issue."""
    links, has_issues = fixes.links, fixes.issues is not None
    commits_of_bug = Counter(link.bug for link in links)
    patches = _patches(
        repository, [link.commit for link in links if not has_issues or commits_of_bug[link.bug] > 1]
    )
    links = _without_reverts(links, patches, same_bug=has_issues)
    return replace(fixes, links=links if has_issues else _join_copies(links, patches))


def _as_known_at(time: int, issues: Sequence[Issue]) -> list[Issue]:
    """Later issues are left out, and bugs that were still open are not yet fixed."""
    known = [issue for issue in issues if not issue.created or issue.created.timestamp() <= time]
    still_open = {issue.key for issue in known if issue.resolved and issue.resolved.timestamp() > time}
    return [
        replace(issue, is_fixed_bug=False, resolved=None) if issue.bug in still_open else issue
        for issue in known
    ]


def _nothing_links(repository: Repository, issues: Sequence[Issue], naming: int) -> InputError:
    fixed = [issue.key for issue in issues if issue.is_fixed_bug]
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
    pairs = list(dict.fromkeys(commit.with_first_parent for commit in commits))
    differ = Differ(repository.git, "-U0", "-M", "--", *suffix_patterns(SOURCE_SUFFIXES), settings=())
    patches = {}
    for (commit, _), diff in zip(pairs, differ.diffs(pairs), strict=True):
        sides = hashlib.blake2b(), hashlib.blake2b()
        for names, patch in split_patches(diff):
            for side, lines in zip(sides, (patch.removed(), patch.added()), strict=True):
                side.update(
                    b"\0".join([names.rpartition(b"/")[2], *sorted(map(bytes.rstrip, lines.values()))])
                )
        if sides[0].digest() != sides[1].digest():
            patches[commit] = _Digests(sides[0].digest(), sides[1].digest())
    return patches


def _without_reverts(links: list[Fix], patches: dict[str, _Digests], same_bug: bool) -> list[Fix]:
    """Drop the commits that exactly undo an earlier fix, whatever their messages say."""
    made = set()
    kept = []
    for link in links:
        if link.commit.id in patches:
            removed, added = patches[link.commit.id]
            scope = link.bug if same_bug else None
            if (scope, added, removed) in made:
                continue
            made.add((scope, removed, added))
        kept.append(link)
    return kept


def _join_copies(links: list[Fix], patches: dict[str, _Digests]) -> list[Fix]:
    """Name each copy of a fix after the first."""
    copies = Aliases()
    first_with: dict[object, str] = {}
    for link in links:
        commit = link.commit
        marks: list[object] = [commit.id, *_CHERRY_PICK.findall(commit.message)]
        marks += [
            (commit.author, commit.authored, subject_of(commit.message)),
            patches.get(commit.id, commit.id),
        ]
        for mark in marks:
            copies.join(commit.id, first_with.setdefault(mark, commit.id))
    first_copy: dict[str, str] = {}
    names = [first_copy.setdefault(copies.of(link.commit.id), link.commit.id) for link in links]
    return [link._replace(issue=name, bug=name) for link, name in zip(links, names, strict=True)]
