"""The one reader of blobs: it reads and compares them through a few git processes that stay up.

git compares only trees in bulk, so the blobs are put into throwaway trees in the scratch repository.
Its own diff is used because no other splits a change exactly as `git blame` does.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from cachetools import LRUCache

from labelkit.history.changes import Differ
from labelkit.history.git import LITTLE_MEMORY, Git, GitProcess
from labelkit.history.patches import Patch, split_patches
from labelkit.runtime.parallel import batches

BlobPair = tuple[str, str | None]
"""The old blob and the new, which is None for a deleted file."""

MAX_BYTES = 16 << 20
_BYTES_AT_ONCE = 1 << 20
_KEPT_PATCH_BYTES = 24 << 20
_PAIRS_AT_ONCE = 256
_SIZES_AT_ONCE = 2000
_ENTRIES_A_PROCESS = 50_000
_COPY = re.compile(rb" C(\d+)\t(\d+)\t\+(\d+)\+(\d+)")

_Listing = Sequence[tuple[str, str]]


class Blobs:
    def __init__(self, git: Git) -> None:
        self._git = git
        self._sizes: dict[str, int | None] = {}
        self._patches: LRUCache[BlobPair, Patch] = LRUCache(_KEPT_PATCH_BYTES, _weight)
        self._entries_made = 0
        # Patches go through one file's versions in turn, which are stored as deltas of each other.
        settings = (*LITTLE_MEMORY, "-c", "core.deltaBaseCacheLimit=40m")
        patch = ("-U0", "--indent-heuristic", "--full-index")
        self._differ = Differ(git, *patch, settings=settings)
        self._text_differ = Differ(git, *patch, "--text", settings=settings)
        self._matcher = Differ(git, "--find-copies-harder", "-l0")
        self._tree_maker = GitProcess(git, *LITTLE_MEMORY, "mktree", "--batch")
        self._sizer = GitProcess(git, *LITTLE_MEMORY, "cat-file", "--batch-check=%(objectsize)")
        self._reader = GitProcess(git, "-c", "core.packedGitLimit=128m", "cat-file", "--batch")

    def sizes(self, blobs: Iterable[str]) -> dict[str, int]:
        """The size of each blob that can be read: it is in the repository, and not too large."""
        sizes = self._all_sizes(list(blobs))
        return {blob: size for blob, size in sizes.items() if size is not None and size <= MAX_BYTES}

    def read(self, blobs: Iterable[str]) -> Iterator[tuple[str, bytes | int | None]]:
        """Each blob in turn with its content, or its size if it is too large, or None if it is missing."""
        blobs = list(blobs)
        for start in range(0, len(blobs), _SIZES_AT_ONCE):
            part = blobs[start : start + _SIZES_AT_ONCE]
            readable = self.sizes(part)
            for batch in batches(part, lambda blob: readable.get(blob, 0), _BYTES_AT_ONCE):  # noqa: B023
                contents = iter(self._reader.contents([blob for blob in batch if blob in readable]))
                yield from ((b, next(contents) if b in readable else self._sizes[b]) for b in batch)

    def contents(self, blobs: Iterable[str]) -> dict[str, bytes]:
        """The content of each blob that can be read. A blob may also be named as `REVISION:PATH`."""
        return {blob: content for blob, content in self.read(blobs) if isinstance(content, bytes)}

    def lines(self, blob: str) -> list[bytes]:
        """Of a blob that can be read."""
        return self.contents([blob])[blob].split(b"\n")

    def patches(self, pairs: Iterable[BlobPair], *, as_text: bool = False) -> dict[BlobPair, Patch]:
        """The patch of each pair whose blobs can be read; `as_text` compares binary ones too."""
        wanted = dict.fromkeys(pairs)
        found = {pair: self._patches[pair] for pair in wanted if pair in self._patches}
        new = [pair for pair in wanted if pair not in found]
        readable = {None, *self.sizes(blob for pair in new for blob in pair if blob)}
        new = [pair for pair in new if readable.issuperset(pair)]
        for start in range(0, len(new), _PAIRS_AT_ONCE):
            compared = self._compare(self._differ, new[start : start + _PAIRS_AT_ONCE])
            self._patches.update(compared)
            found |= compared
        if as_text and (binary := [pair for pair, patch in found.items() if patch.binary]):
            found |= self._compare(self._text_differ, binary)
        return found

    def most_similar(
        self, questions: Sequence[tuple[Sequence[str], Sequence[str]]], percentage: int
    ) -> list[dict[int, int]]:
        """For each (targets, candidates), the index of the closest candidate by the index of its target."""
        readable = self.sizes(blob for question in questions if all(question) for blob in chain(*question))
        listings: list[_Listing] = []
        for number, (targets, candidates) in enumerate(questions):
            olds = [(f"{index:08}", blob) for index, blob in enumerate(candidates) if blob in readable]
            news = [(f"+{number}+{index}", blob) for index, blob in enumerate(targets) if blob in readable]
            # As copies of files that stay, the targets do not compete for candidates.
            listings += [olds, olds + news] if olds and news else []
        found: list[dict[int, int]] = [{} for _ in questions]
        answer = b"".join(self._matcher.diffs(self._tree_pairs(listings))) if listings else b""
        for likeness, candidate, number, target in _COPY.findall(answer):
            if int(likeness) >= percentage:
                found[int(number)][int(target)] = int(candidate)
        return found

    def free_memory(self) -> None:
        """Forget the patches, and end the processes. The next question starts them anew."""
        self._patches.clear()
        for process in (self._differ, self._text_differ, self._matcher, self._tree_maker, self._reader):
            process.stop()

    def _all_sizes(self, blobs: Sequence[str]) -> dict[str, int | None]:
        if unknown := [blob for blob in dict.fromkeys(blobs) if blob not in self._sizes]:
            for blob, size in zip(unknown, self._sizer.lines(unknown), strict=True):
                self._sizes[blob] = int(size) if size.isdigit() and blob not in self._git.stand_ins else None
        return {blob: self._sizes[blob] for blob in blobs}

    def _compare(self, differ: Differ, pairs: Sequence[BlobPair]) -> dict[BlobPair, Patch]:
        olds = [(str(index), old) for index, (old, _) in enumerate(pairs)]
        news = [(str(index), new) for index, (_, new) in enumerate(pairs) if new]
        patches = dict.fromkeys(pairs, Patch(b""))
        for names, patch in split_patches(*differ.diffs(self._tree_pairs([olds, news]))):
            patches[pairs[int(names.rpartition(b"/")[2])]] = patch
        return patches

    def _tree_pairs(self, listings: Sequence[_Listing]) -> list[tuple[str, str]]:
        trees = ["".join(f"100644 blob {blob}\t{name}\n" for name, blob in entries) for entries in listings]
        ids = self._tree_maker.lines(trees)
        # mktree never frees the entries that it has read.
        self._entries_made += sum(map(len, listings))
        if self._entries_made > _ENTRIES_A_PROCESS:
            self._tree_maker.stop()
            self._entries_made = 0
        return list(zip(ids[::2], ids[1::2], strict=True))


def _weight(patch: Patch) -> int:
    return min(len(patch.text) + 300 * len(patch.hunks), _KEPT_PATCH_BYTES)
