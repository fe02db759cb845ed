"""What a page is made of."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from labelkit.datasets.tables import Table
from labelkit.report.drawing import Drawing
from labelkit.results.findings import Background, CauseFacts, RowFacts

MOST_ENTRIES = 3000
"""In a searchable table. With more, a page is slow to open, and the CSV file serves better."""


@dataclass(frozen=True)
class Figure:
    title: str
    caption: str
    drawing: Drawing
    wide: bool = False


@dataclass(frozen=True)
class Entry:
    """A row of the evidence table."""

    name: str
    rows: Sequence[RowFacts]
    causes: Sequence[CauseFacts]


@dataclass(frozen=True)
class Evidence:
    kind: str
    """What an entry's name is: a group's number, or a count of bugs."""
    entries: Sequence[Entry]
    background: Background


@dataclass(frozen=True)
class Section:
    title: str
    introduction: str = ""
    figures: Sequence[Figure] = ()
    tables: Sequence[Table] = ()
    evidence: Evidence | None = None
    listing: Table | None = None
    """A long table, shown with a search box."""


@dataclass(frozen=True)
class Page:
    subject: str
    sections: Sequence[Section]
    key_figures: dict[str, str] = field(default_factory=dict)
    """Values by what they count."""


def cut_short(count: int, file: str) -> str:
    """A sentence for a table that cannot show all its rows."""
    return f" These are the first {MOST_ENTRIES:,} of {count:,}; {file} has them all." * (
        count > MOST_ENTRIES
    )
