"""Run git's plumbing on a repository's objects, cut off from everything else.

git runs in a scratch repository that borrows the real one's objects. So no config, attribute, hook,
graft or promisor remote of the user's or the repository's can change a result, run a program or write.
"""

import os
import shutil
import signal
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO

from labelkit.history.location import Location
from labelkit.runtime.errors import InputError
from labelkit.runtime.scratch import Scratch

MAX_TREE_LISTING_BYTES = 256 << 20
"""About two million files in one commit. A few nested trees can stand for billions."""
_ROOM_BYTES = 1 << 18
# git takes a larger file for binary without loading it, and maps only so much of the packs at a time.
_MEMORY_SETTINGS = "bigFileThreshold = 16m\npackedGitWindowSize = 128m\npackedGitLimit = 768m\n"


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
        self._folder = Scratch()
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
        self._stand_ins: set[str] = set()
        self._lay_out_scratch()

    def run(self, *arguments: str, lines: Iterable[str] = ()) -> bytes:
        """The whole output of a command that is given `lines` as its input."""
        # With a pipe, git would stall whenever another thread holds the interpreter.
        with tempfile.TemporaryFile() as output:
            with self._running(arguments, lines, output) as process:
                if "ls-tree" in arguments:
                    self._wait_for_listing(process, output)
                process.wait()
            output.seek(0)
            return output.read()

    @contextmanager
    def stream(self, *arguments: str, lines: Iterable[str] = ()) -> Iterator[IO[bytes]]:
        """The output of a command as it comes. It must be read to its end."""
        with self._running(arguments, lines, subprocess.PIPE) as process:
            assert process.stdout
            yield process.stdout

    def start(
        self,
        *arguments: str,
        stdin: int | IO[bytes],
        stdout: int | IO[bytes] = subprocess.PIPE,
        stderr: int | IO[bytes] = subprocess.DEVNULL,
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
        self._started.append(weakref.ref(process))
        return process

    def rule_out_the_machine(self, status: int, reason: str = "") -> None:
        """Raise if git stopped for want of memory or disk. That must not pass for a damaged object."""
        if status < 0 or "out of memory" in reason.lower():
            raise InputError(
                f"git was stopped on {self._location.name} ({reason or signal.strsignal(-status)}). "
                "If it met a limit on memory, run this with more, or with fewer --jobs."
            )
        try:
            with tempfile.TemporaryFile(dir=self._scratch) as probe:
                probe.write(bytes(_ROOM_BYTES))
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._scratch.parent)) from None

    def _wait_for_listing(self, process: subprocess.Popen[bytes], output: IO[bytes]) -> None:
        waiter = threading.Thread(target=process.wait, daemon=True)
        waiter.start()
        running = True
        while running:
            waiter.join(0.1)
            running = waiter.is_alive()
            if os.fstat(output.fileno()).st_size > MAX_TREE_LISTING_BYTES:
                # Other threads may be comparing this commit, and the run would wait for them.
                for other in filter(None, [started() for started in self._started]):
                    other.kill()
                raise InputError(
                    f"A commit of {self._location.name} has too many files: their list is over the limit of "
                    f"{MAX_TREE_LISTING_BYTES >> 20} MB. Leave that release out with --releases."
                )

    @contextmanager
    def _running(
        self, arguments: Sequence[str], lines: Iterable[str], stdout: int | IO[bytes]
    ) -> Iterator[subprocess.Popen[bytes]]:
        # Files rather than pipes, so that neither side can wait for the other.
        with tempfile.TemporaryFile() as requests, tempfile.TemporaryFile() as errors:
            requests.write(encode("".join(f"{line}\n" for line in lines)))
            requests.seek(0)
            with self.start(*arguments, stdin=requests, stdout=stdout, stderr=errors) as process:
                try:
                    yield process
                except BaseException:
                    process.kill()
                    raise
            if process.returncode:
                errors.seek(0)
                reason = " ".join(decode(errors.read()[-300:]).split())
                self.rule_out_the_machine(process.returncode, reason)
                raise GitError(
                    f"git cannot read {self._location.git_dir} ({reason}). "
                    "Check it with `git fsck`, or clone it again in full."
                )

    def stand_in_for(self, blobs: Sequence[str]) -> None:
        """Let diffs read these missing blobs as empty, where git would stop at the first."""
        with self._lock:
            self._stand_ins.update(blobs)
            empty = decode(self.run("hash-object", "-w", "--stdin")).strip()
            self._write_refs({f"refs/replace/{blob}": empty for blob in self._stand_ins})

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
        self._write_refs({})

    def _write_refs(self, extra: dict[str, str]) -> None:
        refs = self._location.refs | extra
        listing = "".join(f"{target} {name}\n" for name, target in refs.items() if name != "HEAD")
        draft = self._scratch / "packed-refs.draft"
        draft.write_bytes(encode(listing))
        draft.replace(self._scratch / "packed-refs")
