"""A git repository, read and never written."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from sys import intern
from typing import Self

from labelkit.history.blobs import Blobs
from labelkit.history.changes import Differ
from labelkit.history.commits import CommitGraph, read_commits
from labelkit.history.git import LITTLE_MEMORY, Git, GitError, GitProcess, decode
from labelkit.history.location import RepositorySource, locate, project_name
from labelkit.runtime.cache import Cache
from labelkit.runtime.errors import InputError


class Repository:
    """A work tree, a bare repository or a git URL. Its git processes end with its `with` block."""

    def __init__(self, source: RepositorySource = ".", name: str | None = None) -> None:
        self.location = locate(source)
        self.name = project_name(name) if name else self.location.name
        self.git = Git(self.location)
        self.blobs = Blobs(self.git)
        self._finder = GitProcess(self.git, *LITTLE_MEMORY, "cat-file", "--batch-check")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.git.stop()

    @cached_property
    def cache(self) -> Cache:
        # Results are kept by object id, and a replacement gives an id another meaning.
        rewritten = repr((self.location.grafts, self.location.replacements)).encode()
        return Cache(f"{self.name}-{zlib.crc32(rewritten):08x}")

    @cached_property
    def mailmap(self) -> str | None:
        """The blob that says who the authors are."""
        return self.blobs_at([("HEAD", ".mailmap")])[0]

    @cached_property
    def _commit_of_ref(self) -> dict[str, str]:
        refs = self.location.refs
        kinds = self._describe(refs.values())
        return {name: refs[name] for name, kind in zip(refs, kinds, strict=True) if kind[1] == "commit"}

    @property
    def tags(self) -> dict[str, str]:
        """Each tag's commit."""
        refs = self._commit_of_ref.items()
        return {name.removeprefix("refs/tags/"): id for name, id in refs if name.startswith("refs/tags/")}

    @property
    def tips(self) -> list[str]:
        """The commits of HEAD, the branches, the remote branches and the tags."""
        return sorted(set(self._commit_of_ref.values()))

    def resolve(self, revisions: Sequence[str]) -> list[str | None]:
        """The commit that each revision names, or None. A tag wins over a branch of its name."""
        # `@{...}` needs a reflog or an upstream, and ends git when there is none.
        usable = [name if name.isprintable() and "@{" not in name else "" for name in revisions]
        kinds = self._describe(f"{revision}^{{commit}}" for revision in usable)
        return [kind[0] if kind[1:2] == ["commit"] and kind[-1].isdigit() else None for kind in kinds]

    def require_history(self) -> None:
        if self.location.shallow:
            raise InputError(
                f"{self.name} is a shallow clone, and this needs its whole history. "
                "Run `git fetch --unshallow --tags` in it."
            )

    def graph(self, tips: Iterable[str] | None = None) -> CommitGraph:
        """All the history behind these commits; by default, behind every branch and tag."""
        self.require_history()
        commits = read_commits(self.git, self.tips if tips is None else tips, "--date-order", "--reverse")
        return CommitGraph(commits)

    def files(self, commit: str) -> dict[str, str]:
        """The blob of each regular file in a commit, by path."""
        entries = decode(self.git.run("ls-tree", "-r", "-z", commit)).split("\0")
        blob_end = len("100644 blob ") + len(commit)
        return {entry[blob_end + 1 :]: entry[12:blob_end] for entry in entries if entry.startswith("100")}

    def files_of_each(
        self, commits: Sequence[str], is_wanted: Callable[[str], object]
    ) -> Iterator[dict[str, str]]:
        """The wanted `files` of each commit, in no set order. Only what differs from the last is read."""
        first = self.files(commits[0]).items()
        files = {intern(path): intern(blob) for path, blob in first if is_wanted(path)}
        yield files
        differ = Differ(self.git, "-z", settings=())
        for earlier, commit in pairwise(commits):
            files = files.copy()
            for change in next(differ.changes([(commit, earlier)])):
                if not change.new_blob:
                    files.pop(change.path, None)
                elif is_wanted(change.path):
                    files[change.path] = change.new_blob
            yield files

    def files_with(self, commit: str, word: str, suffix: str) -> list[str]:
        """The paths with this suffix whose content holds the word."""
        # git fails if it finds none.
        with suppress(GitError):
            listing = self.git.run("grep", "-l", "-z", "-w", "-F", "-e", word, commit, "--", f"*{suffix}")
            return [entry.partition(":")[2] for entry in decode(listing).split("\0")[:-1]]
        return []

    def blobs_at(self, places: Sequence[tuple[str, str]]) -> list[str | None]:
        """The blob at each (commit, path), or None."""
        answers = self._finder.lines([f"{commit}:{path}".replace("\n", "/") for commit, path in places])
        return [answer.partition(" ")[0] if answer[-1].isdigit() else None for answer in answers]

    def _describe(self, names: Iterable[str]) -> list[list[str]]:
        output = self.git.run("cat-file", "--batch-check", "--buffer", lines=names)
        return [line.split(" ") for line in decode(output).split("\n")[:-1]]
