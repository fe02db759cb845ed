"""Why a file ranks high, in plain words."""

from typing import NamedTuple

from labelkit.mining.meanings import MEANINGS


class Reason(NamedTuple):
    feature: str
    value: float
    high: bool
    """Whether it is a high value that counts against the file, or a low one."""
    share: float
    """The share of the revision's files whose value is as high, or as low."""

    @property
    def words(self) -> str:
        return in_words(self.feature, self.value, self.high, self.share)


def in_words(feature: str, value: float, high: bool, share: float) -> str:
    number = f"{value:,.0f}" if value.is_integer() else f"{value:.1f}" if value > 1 else f"{value:.2f}"
    percent = max(1, round(100 * share))
    return f"{MEANINGS[feature]}: {number} ({'top' if high else 'bottom'} {percent}%)"
