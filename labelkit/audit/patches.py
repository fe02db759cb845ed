"""Audit a data set of commits: the same patch, as on two branches, with different labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from itertools import permutations
from typing import NamedTuple

from labelkit.datasets import Dataset, ReleaseTable
from labelkit.datasets.cells import NA, NO, YES
from labelkit.history import Repository
from labelkit.history.changes import Differ
from labelkit.history.commits import CommitGraph
from labelkit.history.patches import split_patches
from labelkit.runtime.errors import InputError, some_of
from labelkit.runtime.progress import track
from labelkit.source.analysis import MISSING

NO_COMMIT = "the repository has no such commit"
NO_CHANGE = "it changes no file"
_COMMIT_ID = re.compile(r"[\da-f]{7,64}", re.IGNORECASE)
_OBJECT_ID = re.compile(rb"\b[\da-f]{40,64}\b")
_LINE_NUMBERS = re.compile(rb"(?<=\n@@).*")
_PROSE = re.compile(rb"(?<!CMakeLists)\.(?:md|txt|rst|adoc)$|/(?:CHANGE(?:S|LOG)|ChangeLog|NEWS|HISTORY)$")


class CommitRow(NamedTuple):
    release: ReleaseTable
    row: int
    commit: str
    """In full."""

    @property
    def label(self) -> int:
        return self.release.labels[self.row]


@dataclass(frozen=True)
class PatchAudit:
    dataset: Dataset
    """With a verdict on each row."""
    projects: list[str]
    """Those that have commits in the repository. The others keep the verdicts that they had."""
    groups: list[tuple[list[CommitRow], str]]
    """The rows that have one patch and disagree, with the cause."""
    unfound: dict[str, list[str]]
    """The commits of the NA rows, by reason."""


def scan_commits(repository: Repository, dataset: Dataset, *, with_code: bool) -> PatchAudit:
    repository.require_history()
    ids = {release: _resolve(repository, release) for release in dataset.releases}
    projects = list(dict.fromkeys(release.project for release, own in ids.items() if any(own)))
    if not projects:
        named = some_of((name for release in ids for name in release.commits or ()), 2)
        raise InputError(
            f"{repository.name} has none of the data set's commits, such as {named}. Check that it is a full "
            "clone of the data set's project, and that the data set names commits by their git ids."
        )
    ids = {release: own for release, own in ids.items() if release.project in projects}
    rows = [CommitRow(release, row, id) for release, own in ids.items() for row, id in enumerate(own) if id]
    commits = sorted({row.commit for row in rows})
    graph = repository.graph(commits)
    pairs = [graph[id].with_first_parent for id in commits]
    digests = dict(zip(commits, _digests(repository, pairs), strict=True))
    by_patch = defaultdict(list)
    for row in rows:
        if digests[row.commit] not in (MISSING, NO_CHANGE):
            by_patch[digests[row.commit]].append(row)
    groups = [own for own in by_patch.values() if len({row.label > 0 for row in own}) > 1]
    inconsistent = {row.commit for own in groups for row in own}
    diffs = Differ(repository.git, "-p", "-M", settings=()).diffs(pairs) if with_code else ()
    texts = {id: diff.decode(errors="replace") for id, diff in zip(commits, diffs, strict=False)}
    unfound = defaultdict(list)

    def audited(release: ReleaseTable) -> ReleaseTable:
        if release not in ids:
            return release.with_verdicts(release.verdicts or [NA] * len(release))
        outcomes = [digests[id] if id else NO_COMMIT for id in ids[release]]
        hashes = [own if own in by_patch else None for own in outcomes]
        for name, outcome, code in zip(release.commits or (), outcomes, hashes, strict=True):
            if not code:
                unfound[outcome].append(name)
        known = list(zip(ids[release], hashes, strict=True))
        release = release.with_verdicts(
            (YES if id in inconsistent else NO if code else NA for id, code in known), hashes
        )
        return release.with_code(code and texts[id or ""] for id, code in known) if with_code else release

    checked = replace(dataset, releases=list(map(audited, dataset.releases)))
    return PatchAudit(checked, projects, _with_causes(groups, graph), dict(unfound))


def _resolve(repository: Repository, release: ReleaseTable) -> list[str | None]:
    ids = repository.resolve([name if _COMMIT_ID.fullmatch(name) else "" for name in release.commits or ()])
    for id, count in Counter(filter(None, ids)).most_common(1):
        if count > 1:
            first = ids.index(id)
            raise InputError(
                f"{release.where(first)} and {release.where(ids.index(id, first + 1))} both stand for commit "
                f"{id[:10]}, so they cannot be judged. Keep one row for each commit."
            )
    return ids


def _digests(repository: Repository, pairs: Sequence[tuple[str, str | None]]) -> Iterator[str]:
    """Each patch's hash, or why it has none.

    One line of context tells two places in a file apart, and is what git needs to pick a commit cleanly.
    """
    differ = Differ(repository.git, "--raw", "--full-index", "-U1", "-M", settings=())
    for diff in track(differ.diffs(pairs), "Hashing patches", len(pairs)):
        blobs = _OBJECT_ID.findall(diff.partition(b"diff --git ")[0])
        if not repository.git.stand_ins.isdisjoint(map(bytes.decode, blobs)):
            yield MISSING
            continue
        files = {
            # A binary file's change is known only by its blobs.
            names: b" ".join(blobs)
            if patch.binary
            else _LINE_NUMBERS.sub(b"", patch.text).replace(b"\r", b"").rstrip()
            for names, patch in split_patches(diff)
        }
        # A backport often has its own line in the changelog.
        code = {names: text for names, text in files.items() if not _PROSE.search(names)} or files
        yield (
            blake2b(repr(sorted(code.items())).encode(), digest_size=16).hexdigest() if code else NO_CHANGE
        )


def _with_causes(groups: list[list[CommitRow]], graph: CommitGraph) -> list[tuple[list[CommitRow], str]]:
    tips = {id: 1 << index for index, id in enumerate({row.commit for rows in groups for row in rows})}
    held_by = graph.containment(list(tips))

    def cause(commits: set[str]) -> str:
        # A patch that is made again after itself was taken back in between.
        plain = [id for id in commits if len(graph[id].parents) < 2]
        if any(held_by[earlier] & tips[later] for earlier, later in permutations(plain, 2)):
            return "rollback"
        return "branch" if len(commits) > 1 else "unexplained"

    return [(rows, cause({row.commit for row in rows})) for rows in groups]
