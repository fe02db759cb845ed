"""Plain values as few bytes, for what is kept in bulk and seldom looked at."""

import marshal
from typing import Any

import zstandard


def pack(value: Any) -> bytes:
    # Later versions of marshal give equal values unequal bytes, by which objects they share.
    return zstandard.compress(marshal.dumps(value, 2), 1)


def unpack(packed: bytes) -> Any:
    return marshal.loads(zstandard.decompress(packed))
