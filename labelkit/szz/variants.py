"""The variants, as choices of which lines to trace, what to look through and what to keep."""

from typing import Literal, NamedTuple


class Variant(NamedTuple):
    code_only: bool = True
    """Ignore comments, layout and the commits in `.git-blame-ignore-revs`."""
    meta_changes: bool = True
    """Look through merges and copies."""
    refactorings: bool = False
    keep: Literal["all", "latest", "largest", "best"] = "all"


VARIANTS = {
    "b": Variant(code_only=False, meta_changes=False),
    "ag": Variant(meta_changes=False),
    "ma": Variant(),
    "ra": Variant(refactorings=True),
    "r": Variant(keep="latest"),
    "l": Variant(keep="largest"),
    "ranked": Variant(keep="best"),
}
