"""A user's file as text."""

import os
from pathlib import Path

from labelkit.runtime.errors import InputError

MAX_FILE_BYTES = 256 * 2**20
MAX_LINES = 5_000_000
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_text(path: str | os.PathLike[str]) -> str:
    """The content of a UTF-8, UTF-16 or Windows-1252 file, without its byte order mark."""
    from charset_normalizer import from_bytes

    # With no chunk to take statistics from, the first encoding in which all bytes are valid wins.
    match = from_bytes(
        _read_bytes(path), steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None or "\0" in (text := str(match)):
        raise InputError(
            f"{path} is not text in UTF-8, UTF-16 or Windows-1252. "
            "If it is a workbook or an archive, save its table as CSV in UTF-8."
        )
    return text


def _read_bytes(path: str | os.PathLike[str]) -> bytes:
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES // 2**20} MB a file. Split it.")
    if max(content.count(b"\n"), content.count(b"\r")) > MAX_LINES:
        raise InputError(f"{path} is over the limit of {MAX_LINES:,} lines a file. Split it.")
    return content
