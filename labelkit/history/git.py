"""Run git's plumbing on a repository's objects, cut off from everything else.

git runs in a scratch repository that borrows the real one's objects. So no config, attribute, hook or
promisor remote of the user's or the repository's can change a result, run a program or write. What is
part of the history is carried over: grafts, replace refs and the committed `.mailmap`.
"""

import os
import shutil
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from io import BufferedReader
from math import inf
from tempfile import TemporaryFile
from typing import IO, NoReturn, cast

from labelkit.history.clones import kept_in_cache
from labelkit.history.location import Location
from labelkit.runtime.errors import InputError
from labelkit.runtime.scratch import Scratch

MAX_TREE_LISTING_BYTES = 256 << 20
"""About two million files in one commit. A few nested trees can stand for billions."""
MAX_CHANGED_FILES = 500_000
# git holds all of a commit's changes before it prints one, so only its memory can stop it at the limit.
_DIFF_HEAP_BYTES = 768 << 20
_ROOM_BYTES = 1 << 18
# git takes a larger file for binary without loading it, and maps only so much of the packs at a time.
_MEMORY_SETTINGS = "bigFileThreshold = 16m\npackedGitWindowSize = 128m\npackedGitLimit = 768m\n"

# No system's pipe holds less, so a request of this size is written without waiting for git.
_PIPE_BYTES = 4096
_END_OF_ANSWER = b"~labelkit~end~of~answer~8d41f7a0c3e95b26~\n"

LITTLE_MEMORY = (
    *("-c", "core.packedGitWindowSize=1m"),
    *("-c", "core.packedGitLimit=8m"),
    *("-c", "core.deltaBaseCacheLimit=8m"),
)
"""For the many processes that stay up at once, each of which would grow to the size of the packs."""


class GitError(InputError):
    """git could not read something that the history refers to."""


def decode(raw: bytes) -> str:
    """Paths and refs as text, without loss when they are not UTF-8."""
    return raw.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


class Git:
    def __init__(self, location: Location) -> None:
        self._location = location
        self._folder, held = Scratch(), ExitStack()
        held.enter_context(kept_in_cache(location.git_dir))
        weakref.finalize(self, held.close)
        self._scratch = self._folder.path
        self._environment = {name: text for name, text in os.environ.items() if not name.startswith("GIT_")}
        self._environment |= {
            "GIT_DIR": str(self._scratch),
            "HOME": str(self._scratch),
            "XDG_CONFIG_HOME": str(self._scratch),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ATTR_NOSYSTEM": "1",
            "LC_ALL": "C",
        }
        self._lock = threading.Lock()
        self._started: list[weakref.ref[subprocess.Popen[bytes]]] = []
        self.stand_ins: frozenset[str] = frozenset()
        """The missing blobs that git now reads as empty."""
        self._lay_out_scratch()

    def run(self, *arguments: str, lines: Iterable[str] = ()) -> bytes:
        """The whole output of a command that is given `lines` as its input."""
        # Files rather than pipes, so that neither side can wait for the other.
        with TemporaryFile() as requests, TemporaryFile() as output, TemporaryFile() as errors:
            requests.write(_as_input(lines))
            requests.seek(0)
            with self.start(*arguments, stdin=requests, stdout=output, stderr=errors) as process:
                try:
                    if "ls-tree" in arguments:
                        self._wait_for_listing(process, output)
                    process.wait()
                finally:
                    process.kill()
            if process.returncode:
                self.fail(process.returncode, errors)
            output.seek(0)
            return output.read()

    def start(
        self, *arguments: str, stdin: int | IO[bytes], stdout: int | IO[bytes], stderr: IO[bytes]
    ) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(
            [b"git", *map(encode, arguments)],
            cwd=self._scratch,
            env=self._environment,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            bufsize=1 << 16,
        )
        if sys.platform == "linux" and "diff-tree" in arguments:
            import resource

            with suppress(OSError, ValueError):  # It has ended, or has a lower limit.
                resource.prlimit(process.pid, resource.RLIMIT_DATA, (_DIFF_HEAP_BYTES, _DIFF_HEAP_BYTES))
        self._started.append(weakref.ref(process))
        return process

    def stop(self) -> None:
        """End every process that is still up."""
        for process in filter(None, [started() for started in self._started]):
            process.kill()
            process.wait()

    def fail(self, status: int, errors: IO[bytes]) -> NoReturn:
        """Say why git stopped. A want of memory or disk must not pass for a damaged object."""
        errors.seek(0)
        reason = " ".join(decode(errors.read()[-300:]).split())
        if "out of memory" in reason.lower():
            raise InputError(
                f"git ran out of memory on {self._location.name} ({reason}). If memory is limited, run this "
                "with more, or with fewer --jobs. Otherwise a commit changes far more than the limit of "
                f"{MAX_CHANGED_FILES:,} files: use a copy of the repository without it."
            )
        if status < 0:
            raise InputError(
                f"git was stopped on {self._location.name} ({reason or signal.strsignal(-status)}). "
                "If it met a limit on memory, run this with more, or with fewer --jobs."
            )
        try:
            with TemporaryFile(dir=self._scratch) as probe:
                probe.write(bytes(_ROOM_BYTES))
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._scratch.parent)) from None
        raise GitError(
            f"git stopped at a damaged or missing object of {self._location.name} ({reason}). "
            "Check the repository with `git fsck`, or clone it again in full."
        )

    def _wait_for_listing(self, process: subprocess.Popen[bytes], output: IO[bytes]) -> None:
        waiter = threading.Thread(target=process.wait, daemon=True)
        waiter.start()
        running = True
        while running:
            waiter.join(0.1)
            running = waiter.is_alive()
            if os.fstat(output.fileno()).st_size > MAX_TREE_LISTING_BYTES:
                # Other threads may be comparing this commit, and the run would wait for them.
                self.stop()
                raise InputError(
                    f"A commit of {self._location.name} has too many files: their list is over the limit of "
                    f"{MAX_TREE_LISTING_BYTES >> 20} MB. Leave that release out with --releases."
                )

    def stand_in_for(self, blobs: Sequence[str]) -> None:
        """Let diffs read these missing blobs as empty, where git would stop at the first."""
        with self._lock:
            self.stand_ins = self.stand_ins.union(blobs)
            empty = decode(self.run("hash-object", "-w", "--stdin")).strip()
            self._write_refs({f"refs/replace/{blob}": empty for blob in self.stand_ins})

    def _lay_out_scratch(self) -> None:
        location = self._location
        (self._scratch / "refs").mkdir()
        (self._scratch / "objects/info").mkdir(parents=True)
        escaped = "".join(f"\\{byte:03o}" for byte in os.fsencode(location.git_dir / "objects"))
        (self._scratch / "objects/info/alternates").write_text(f'"{escaped}"\n')
        (self._scratch / "HEAD").write_text(location.refs.get("HEAD", "ref: refs/heads/unborn") + "\n")
        (self._scratch / "config").write_text(
            "[core]\nrepositoryformatversion = 1\nbare = true\nwarnAmbiguousRefs = false\n"
            f"{_MEMORY_SETTINGS}[extensions]\nobjectformat = {location.object_format}\n"
        )
        if location.shallow:
            shutil.copyfile(location.git_dir / "shallow", self._scratch / "shallow")
        if location.grafts:
            (self._scratch / "info").mkdir()
            (self._scratch / "info/grafts").write_bytes(location.grafts)
        self._write_refs({})

    def _write_refs(self, extra: dict[str, str]) -> None:
        refs = self._location.refs | self._location.replacements | extra
        listing = "".join(f"{target} {name}\n" for name, target in refs.items() if name != "HEAD")
        draft = self._scratch / "packed-refs.draft"
        draft.write_bytes(encode(listing))
        draft.replace(self._scratch / "packed-refs")


class GitProcess:
    """A git command that answers batch after batch. It starts when first asked, and ends with this object."""

    def __init__(self, git: Git, *arguments: str, most_requests: float = inf) -> None:
        """After `most_requests` a new process takes over, for a command whose memory only grows."""
        self._git = git
        self._arguments = arguments
        self._most_requests, self._answered = most_requests, 0

    def lines(self, requests: Sequence[str]) -> list[str]:
        """The answers of a command that prints one line for each request."""
        output = self._send(requests)
        return [decode(self._line(output)).rstrip("\n") for _ in requests]

    def text(self, requests: Sequence[str]) -> bytes:
        """All that a command prints for these requests, if it echoes a line that names no object."""
        output = self._send([*requests, _END_OF_ANSWER.decode().rstrip()])
        answer = bytearray()
        while not answer.endswith(_END_OF_ANSWER):
            answer += output.read1(1 << 16) or self._fail()
        return bytes(answer[: -len(_END_OF_ANSWER)])

    def contents(self, objects: Sequence[str]) -> list[bytes]:
        """What `cat-file --batch` holds for objects that exist."""
        output = self._send(objects)
        contents = []
        for _ in objects:
            contents.append(output.read(int(self._line(output).split()[2])))
            self._line(output)
        return contents

    def stream(self, requests: Iterable[str]) -> Iterator[bytes]:
        """The output, as it comes, of a command that reads all its input first."""
        process = self._running[0]
        _write(process, _as_input(requests), close=True)
        while chunk := cast(BufferedReader, process.stdout).read1(1 << 16):
            yield chunk
        if process.wait():
            self._fail()

    def stop(self) -> None:
        """End the process. The next request starts another."""
        self._answered = 0
        if running := self.__dict__.pop("_running", None):
            _stop(*running)

    @cached_property
    def _running(self) -> tuple[subprocess.Popen[bytes], IO[bytes]]:
        errors = TemporaryFile()  # noqa: SIM115
        process = self._git.start(
            *self._arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors
        )
        weakref.finalize(self, _stop, process, errors)
        return process, errors

    def _send(self, requests: Sequence[str]) -> BufferedReader:
        if self._answered > self._most_requests:
            self.stop()
        self._answered += len(requests)
        process, text = self._running[0], _as_input(requests)
        if len(text) <= _PIPE_BYTES:
            _write(process, text)
        else:
            threading.Thread(target=_write, args=(process, text), daemon=True).start()
        return cast(BufferedReader, process.stdout)

    def _line(self, output: BufferedReader) -> bytes:
        line = output.readline()
        return line if line.endswith(b"\n") else self._fail()

    def _fail(self) -> NoReturn:
        process, errors = self._running
        try:
            self._git.fail(process.wait(), errors)
        finally:
            self.stop()


def _as_input(lines: Iterable[str]) -> bytes:
    return encode("".join([f"{line}\n" for line in lines]))


def _write(process: subprocess.Popen[bytes], text: bytes, close: bool = False) -> None:
    assert process.stdin
    # If git has stopped, it is the reader that says so.
    with suppress(OSError, ValueError):
        process.stdin.write(text)
        process.stdin.close() if close else process.stdin.flush()


def _stop(process: subprocess.Popen[bytes], errors: IO[bytes]) -> None:
    process.kill()
    process.wait()
    for file in filter(None, (process.stdin, process.stdout, errors)):
        with suppress(OSError):
            file.close()
