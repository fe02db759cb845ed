"""Scratch folders and locks that a killed run cannot leave in the way of the next."""

import os
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_PREFIX = "labelkit-scratch-"


@contextmanager
def locked(path: Path, *, wait: bool = True, shared: bool = False) -> Iterator[None]:
    """Hold a file or folder until the block or the process ends, leaving no lock file behind.

    Without `wait`, raises `BlockingIOError` if another run holds it. Many can hold it `shared`.
    """
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)


class Scratch:
    """A temporary folder that goes with this object. If its process is killed, the next run removes it."""

    def __init__(self) -> None:
        remove_abandoned()
        cleanup = ExitStack()
        self.close = weakref.finalize(self, cleanup.close)
        while True:
            self.path = Path(tempfile.mkdtemp(prefix=_PREFIX))
            # Until it is locked, another run may take it for abandoned.
            with suppress(BlockingIOError, FileNotFoundError):
                cleanup.enter_context(locked(self.path, wait=False))
                if self.path.exists():
                    break
        cleanup.callback(shutil.rmtree, self.path, ignore_errors=True)

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *error: object) -> None:
        self.close()


def remove_abandoned() -> None:
    """Remove the scratch folders of processes that were killed."""
    if sys.platform != "win32":
        for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
            with suppress(OSError):
                if folder.lstat().st_uid == os.getuid():
                    with locked(folder, wait=False):
                        shutil.rmtree(folder)
