"""A user's file as text."""

import bz2
import gzip
import io
import lzma
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from labelkit.runtime.errors import InputError

File = Path | zipfile.Path
MAX_FILE_BYTES = 256 * 2**20
MAX_LINES = 5_000_000
COMPRESSIONS: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
_DAMAGED = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)


def read_text(path: str | os.PathLike[str]) -> str:
    """The content of a file, without its byte order mark."""
    with open_text(Path(path)) as stream:
        return stream.read()


@contextmanager
def open_text(file: File, *, own: bool = False) -> Iterator[TextIO]:
    """A file in UTF-8, UTF-16 or a code page, with its line ends as they are.

    A file that labelkit wrote (`own`) may have any size, and is not held in memory if it is large.
    """
    if own and isinstance(file, Path) and file.stat().st_size > MAX_FILE_BYTES // 4:
        with file.open("rb") as packed, _unpacked(file, packed) as raw:
            # A byte of a code page stays as it is, and is written back so.
            yield io.TextIOWrapper(raw, "utf-8-sig", "surrogateescape", newline="")
        return
    from charset_normalizer import from_bytes

    content = read_bytes(file, own=own)
    if not own and max(content.count(b"\n"), content.count(b"\r")) > MAX_LINES:
        raise InputError(f"{file} is over the limit of {MAX_LINES:,} lines a file. Split it.")
    # With no chunk to take statistics from, the first encoding in which all bytes are valid wins.
    match = from_bytes(
        content, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    # Further down, a NUL may be part of a cell of source code.
    if match is None or "\0" in str(match)[:1000].partition("\n")[0]:
        raise InputError(
            f"{file} is not text in UTF-8, UTF-16 or Windows-1252. "
            "If it is a workbook or an archive, give it its usual suffix, or save its table as CSV in UTF-8."
        )
    encoding = "utf-8-sig" if match.encoding in ("utf_8", "ascii") else match.encoding
    del match
    yield io.TextIOWrapper(io.BytesIO(content), encoding, newline="")


def read_bytes(file: File, *, own: bool = False) -> bytes:
    """The content, unpacked if the file's suffix is one of `COMPRESSIONS`."""
    own = own and isinstance(file, Path)
    try:
        with file.open("rb") as packed, _unpacked(file, packed) as raw:
            content = raw.read(-1 if own else MAX_FILE_BYTES + 1)
    except _DAMAGED as error:
        if cause := getattr(error, "strerror", None):
            raise InputError(f"Cannot read {file}: {cause}. Check the path.") from None
        raise InputError(f"Cannot unpack {file}: {error}. Download it again, or unpack it.") from None
    if content.startswith(b"version https://git-lfs."):
        raise InputError(f"{file} only points to a file in Git LFS. Run `git lfs pull` in its repository.")
    if len(content) > MAX_FILE_BYTES and not own:
        raise InputError(f"{file} is over the limit of {MAX_FILE_BYTES // 2**20} MB a file. Split it.")
    return content


def _unpacked(file: File, packed: Any) -> Any:
    library = COMPRESSIONS.get(file.suffix.lower())
    return library.open(packed) if library else packed
