"""SZZ: the commits that introduced the bugs which fixes removed."""

from labelkit.szz.engine import Szz
from labelkit.szz.fixes import Fix, Introducers
from labelkit.szz.variants import VARIANTS

__all__ = ["VARIANTS", "Fix", "Introducers", "Szz"]
