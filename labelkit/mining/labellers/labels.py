"""What every labeller returns."""

from typing import NamedTuple

from labelkit.fixes import Fix


class Evidence(NamedTuple):
    """Why a module is buggy in a release."""

    fix: Fix
    introduced_by: tuple[str, ...] = ()


Labels = dict[tuple[int, str], list[Evidence]]
"""The evidence for each buggy (release, path). All other rows are clean."""


def bug_count(evidence: list[Evidence]) -> int:
    return len({item.fix.bug for item in evidence})
