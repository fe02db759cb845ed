"""`--budget`: a share of the code, or a number of lines."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction

from labelkit.runtime.errors import InputError

_PERCENT = re.compile(r"(\d{1,3}(?:[.,]\d{1,9})?) ?%")
_LINES = re.compile(r"(\d{1,15}|[1-9]\d{0,2}(?:[,_ ]\d{3}){1,4})(?: ?lines?)?", re.I)


@dataclass(frozen=True)
class Budget:
    amount: Fraction
    is_percent: bool

    @classmethod
    def parse(cls, budget: str | int) -> "Budget":
        text = str(budget).strip()
        if (found := _PERCENT.fullmatch(text)) and 0 < (
            percent := Fraction(found[1].replace(",", "."))
        ) <= 100:
            return cls(percent, is_percent=True)
        if (found := _LINES.fullmatch(text)) and (lines := Fraction(re.sub(r"\D", "", found[1]))):
            return cls(lines, is_percent=False)
        raise InputError(
            f"--budget is `{budget}`. Give a share of the code above 0% and up to 100%, as in 20%, "
            "or a whole number of lines, as in 2000."
        )

    def lines(self, total: int) -> int:
        return math.floor(self.amount * total / 100 if self.is_percent else self.amount)

    def __str__(self) -> str:
        return f"{float(self.amount):g}%" if self.is_percent else f"{self.amount} lines"
