"""The members of a zip or tar archive, read within limits whatever its headers claim."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from labelkit.runtime.errors import InputError
from labelkit.source.limits import MAX_BYTES

MAX_ARCHIVE_BYTES = 4 << 30
MAX_ARCHIVE_MEMBERS = 500_000
MAX_HEADER_BYTES = 1 << 20
READ_BYTES = MAX_BYTES + 1
"""Enough of a file to analyse it, or to see that it is too large."""

_DAMAGED = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError)
_HEADER_TYPES = (b"L", b"K", b"x", b"X", b"g")


def read_members(archive: Path, suffixes: tuple[str, ...]) -> Iterator[tuple[str, bytes]]:
    """The name and the first `READ_BYTES` of each regular file that has one of these suffixes."""
    try:
        yield from (_zipped if archive.suffix.lower() in (".zip", ".jar") else _tarred)(archive, suffixes)
    except _DAMAGED as error:
        reason = str(error).partition("\n")[0].rstrip(":")
        raise InputError(f"{archive} cannot be read ({reason}). Download it again, or unpack it.") from None


def _zipped(archive: Path, suffixes: tuple[str, ...]) -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile(archive) as zipped:
        infos = zipped.infolist()
        _check_size(archive, len(infos), sum(info.file_size for info in infos))
        for info in infos:
            if not info.is_dir() and info.filename.endswith(suffixes):
                with zipped.open(info) as member:
                    yield info.filename, member.read(READ_BYTES)


def _tarred(archive: Path, suffixes: tuple[str, ...]) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(archive, tarinfo=_BoundedHeader) as tarred:
        unpacked = 0
        for count, member in enumerate(tarred, 1):
            # A sparse member is larger than its place in the archive.
            unpacked = max(unpacked, member.offset_data) + member.size
            _check_size(archive, count, unpacked)
            if member.isfile() and member.name.endswith(suffixes) and (file := tarred.extractfile(member)):
                yield member.name, file.read(READ_BYTES)


class _BoundedHeader(tarfile.TarInfo):
    """tarfile reads a long name or an extended header whole. This is its hook for subclasses."""

    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        if self.type in _HEADER_TYPES and self.size > MAX_HEADER_BYTES:
            raise InputError(
                f"{archive.name!s} has a header past the limit of {MAX_HEADER_BYTES >> 20} MB. "
                "Download it again."
            )
        return super()._proc_member(archive)  # type: ignore[misc]


def _check_size(archive: Path, members: int, size: int) -> None:
    if members > MAX_ARCHIVE_MEMBERS or size > MAX_ARCHIVE_BYTES:
        raise InputError(
            f"{archive} is past the limit of {MAX_ARCHIVE_MEMBERS:,} members and "
            f"{MAX_ARCHIVE_BYTES >> 30} GB unpacked. Unpack its source code into a folder beside it, "
            "and scan that."
        )
