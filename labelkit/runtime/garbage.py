"""The garbage collector's setting, for processes that are labelkit's own."""

import gc


def collect_garbage_rarely() -> None:
    """The work makes millions of small objects, and next to no cycles."""
    gc.set_threshold(100_000, 20, 50)
