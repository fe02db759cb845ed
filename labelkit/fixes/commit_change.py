"""What a commit changed, as far as it helps to tell a fix from other work."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from labelkit.fixes.changelog import Kind, is_changelog, line_kinds
from labelkit.history import Commit, FileChange, Repository
from labelkit.history.changes import Differ
from labelkit.history.patches import Patch
from labelkit.source import SOURCE_SUFFIXES, path_kind

_VERSION = re.compile(r"version|(?<![a-z])(?:major|minor|micro|patch)(?![a-z])", re.I)
_NUMBER = re.compile(r"\d[\w.+-]*")
_MOST_PATCHES = 12
_MOST_CHANGELOGS = 4
_LONGEST_ENTRY = 12
_COMMITS_AT_ONCE = 256


class Change(NamedTuple):
    files: Counter[str]
    """How many are `edited`, `new`, `deleted` or `moved` product code, a `test`, a `script` or `prose`."""
    hunks: list[tuple[list[str], list[str]]]
    """The removed and added lines in the first few edited files of product code."""
    changelog: list[tuple[Kind, str]]
    """The lines that it adds to changelogs."""
    is_whole: bool = True
    """False if the repository lacks a blob that it needs."""

    @property
    def may_be_a_fix(self) -> bool:
        """Whether it edits product code, and in more than the version's number, as a release does."""
        return bool(self.files["edited"]) and not (self.hunks and all(map(_sets_version, self.hunks)))

    @property
    def changelog_kind(self) -> Kind | None:
        """None if it adds no entry, or the many and mixed entries of a release."""
        kinds = {kind for kind, _ in self.changelog}
        is_one_entry = 0 < len(self.changelog) <= _LONGEST_ENTRY and not kinds >= {"fix", "other"}
        return min(kinds) if is_one_entry else None

    def listed_as_a_fix(self) -> "Change":
        """As if it held the entry that a later changelog has for it."""
        return self if self.changelog_kind in ("fix", "other") else self._replace(changelog=[("fix", "")])

    @property
    def source_files(self) -> int:
        return sum(self.files[kind] for kind in ("edited", "new", "deleted", "moved", "test", "script"))


def _sets_version(hunk: tuple[list[str], list[str]]) -> bool:
    old, new = (_NUMBER.sub("0", "\n".join(lines)) for lines in hunk)
    return old == new and bool(_VERSION.search(old))


def writing_changelogs(repository: Repository, commits: Sequence[Commit]) -> list[Commit]:
    """Those that change a changelog. Only trees are compared."""
    listings = Differ(repository.git, "-z", settings=()).records([one.with_first_parent for one in commits])
    return [
        commit
        for commit, records in zip(commits, listings, strict=True)
        if any(is_changelog(path) for _, path in records)
    ]


def read_changes(repository: Repository, commits: Sequence[Commit]) -> Iterator[Change]:
    differ = Differ(repository.git, "--raw", "-z", "-M", "-l30", settings=())
    for start in range(0, len(commits), _COMMITS_AT_ONCE):
        batch = commits[start : start + _COMMITS_AT_ONCE]
        listings = list(differ.changes([commit.with_first_parent for commit in batch]))
        edited = [[f for f in files if _role(f) == "edited"][:_MOST_PATCHES] for files in listings]
        logs = [
            [f for f in files if f.new_blob and not f.moved and is_changelog(f.path)][:_MOST_CHANGELOGS]
            * bool(code)
            for files, code in zip(listings, edited, strict=True)
        ]
        patches = repository.blobs.patches(
            (f.old_blob, f.new_blob) for files in (*edited, *logs) for f in files if f.old_blob
        )
        for files, code, changelogs in zip(listings, edited, logs, strict=True):
            patch_of = {f: patches.get((f.old_blob or "", f.new_blob)) for f in (*code, *changelogs)}
            yield Change(
                Counter(map(_role, files)),
                [hunk for file in code if (patch := patch_of[file]) for hunk in _hunks(patch)],
                [line for file in changelogs for line in _added_entries(repository, file, patch_of[file])],
                all(patch for file, patch in patch_of.items() if file.old_blob)
                and repository.git.stand_ins.isdisjoint(b for f in files for b in (f.old_blob, f.new_blob)),
            )


def _role(file: FileChange) -> str:
    role = _role_of_path(file.path)
    if role != "product":
        return role
    if file.old_blob and file.new_blob:
        return "moved" if file.old_blob == file.new_blob else "edited"
    return "new" if file.new_blob else "deleted"


@lru_cache(1 << 14)
def _role_of_path(path: str) -> str:
    if path.lower().endswith(SOURCE_SUFFIXES):
        kind = path_kind(path)
        # Examples and the like count as the product, since --include can give them rows.
        return "test" if kind == "test" else "script" if kind in ("build", "documentation") else "product"
    is_prose = path.lower().endswith((".md", ".rst", ".adoc", ".apt")) and not is_changelog(path)
    return "prose" if is_prose else "other"


def _hunks(patch: Patch) -> Iterator[tuple[list[str], list[str]]]:
    for hunk in patch.text.decode("utf-8", "replace").split("\n@@ ")[1:]:
        lines = hunk.split("\n")[1:]
        yield [line[1:] for line in lines if line[:1] == "-"], [line[1:] for line in lines if line[:1] == "+"]


def _added_entries(repository: Repository, file: FileChange, patch: Patch | None) -> list[tuple[Kind, str]]:
    content = repository.blobs.contents([file.new_blob or ""]).get(file.new_blob or "", b"")
    lines = content.decode("utf-8", "replace").split("\n")
    added = patch.added() if patch else range(0 if file.old_blob else len(lines))
    kinds = list(line_kinds(file.path, lines[: max(added, default=-1) + 1]))
    return [(kind, lines[line]) for line in added if (kind := kinds[line])]
