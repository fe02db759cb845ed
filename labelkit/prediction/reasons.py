"""Why a file ranks high, in plain words."""

from typing import NamedTuple

MEANINGS = {
    "loc": "lines of code",
    "stms": "statements",
    "NMIMP": "functions",
    "NumPara": "parameters",
    "WMC": "total complexity",
    "AvgWMC": "mean complexity of functions",
    "CCMax": "complexity of the worst function",
    "SDMC": "spread of functions' complexity",
    "NTM": "trivial functions",
    "AvgSLOC": "lines per function",
    "NLM": "methods",
    "NCM": "static methods",
    "NIM": "instance methods",
    "Nmpub": "public methods",
    "NMNpub": "private or protected methods",
    "NM": "methods, with inherited ones",
    "NAIMP": "fields",
    "NA": "fields, with inherited ones",
    "CDE": "variety of names in declarations",
    "CIE": "variety of names in methods",
    "CBO": "project types used",
    "DAC": "fields that hold objects",
    "DACquote": "types of fields",
    "ICP": "weighted calls to other classes",
    "IHICP": "weighted calls to superclasses",
    "NIHICP": "weighted calls to unrelated classes",
    "DIT": "depth of inheritance",
    "AID": "mean depth of inheritance",
    "NOA": "superclasses",
    "NOP": "direct superclasses",
    "NOC": "direct subclasses",
    "NOD": "subclasses",
    "CLD": "levels of subclasses",
    "NMO": "overriding methods",
    "NMI": "inherited methods",
    "NMA": "methods not inherited",
    "SIX": "specialisation index",
    "PII": "pure inheritance index",
    "SPA": "overloads of superclasses' methods",
    "SPD": "overloads in subclasses",
    "SP": "overloads across the hierarchy",
    "DPA": "overrides of superclasses' methods",
    "DPD": "overrides in subclasses",
    "DP": "overrides across the hierarchy",
    "commits": "commits",
    "authors": "authors",
    "lines_added": "lines ever added",
    "lines_deleted": "lines ever deleted",
    "commits_since_previous": "commits since the last release",
    "authors_since_previous": "authors since the last release",
    "lines_added_since_previous": "lines added since the last release",
    "lines_deleted_since_previous": "lines deleted since the last release",
    "age_days": "age in days",
    "earlier_fixes": "earlier bug fixes",
    "main_author_share": "main author's share of commits",
}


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
