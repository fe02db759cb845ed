"""Labels and what they rest on, in the form that both the report and `explain` show."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import NamedTuple

from labelkit.audit.findings import GroupFacts
from labelkit.datasets import Dataset
from labelkit.datasets.tables import Table
from labelkit.datasets.tables.table import unguarded
from labelkit.history.aliases import unit_name


class LabelRow(NamedTuple):
    release: str
    module: str
    function: str
    hash: str | None
    labels: tuple[int, ...]
    """One for each labeller."""


class Proof(NamedTuple):
    """A row of `bugs.csv`. Where rows are commits, `release` is the buggy commit."""

    release: str
    module: str
    fix: str
    lines: str = ""
    issue: str = ""
    introduced_by: str = ""
    function: str = ""
    confidence: float | None = None
    labeller: str = ""


def dataset_rows(dataset: Dataset, groups: Sequence[GroupFacts]) -> list[LabelRow]:
    rows: list[LabelRow] = []
    for release in dataset.releases:
        functions, hashes = release.identifiers.get("function", repeat("")), release.hashes or repeat(None)
        labels = ((label,) for label in release.labels)
        rows += map(LabelRow, repeat(release.name), release.modules or (), functions, hashes, labels)
    return _with_fuller_names(rows, groups) if groups and dataset.level == "method" else rows


def _with_fuller_names(rows: list[LabelRow], groups: Sequence[GroupFacts]) -> list[LabelRow]:
    """Where a data set has two functions of one name, its groups tell them apart by their own names."""
    known, places = {row[:3] for row in rows}, defaultdict(list)
    for at, row in enumerate(rows):
        places[row[:2]].append(at)
    for group in groups:
        for key, member in zip(row_keys(group), group["rows"], strict=True):
            # Read from a folder, such rows have no hash.
            alike = (at for at in places[key[:2]] if rows[at].hash in (group["hash"], None))
            fitting = (at for at in alike if rows[at].labels == (member["label"],))
            if key not in known and (found := next(fitting, None)) is not None:
                rows[found] = LabelRow(*key, group["hash"], rows[found].labels)
    return rows


def row_keys(group: GroupFacts) -> list[tuple[str, str, str]]:
    """Each as a `LabelRow` starts."""
    return [(row["release"], row["module"], row.get("function", "")) for row in group["rows"]]


def compared_rows(labels: Table, code: Table) -> Iterator[LabelRow]:
    """From `labels.csv` and `code.csv`."""
    for (release, module, *bugs), (*_, hashed) in zip(labels.rows, code.rows, strict=True):
        yield LabelRow(release, unguarded(module), "", hashed or None, tuple(map(int, bugs)))


def proofs_in(bugs: Table) -> Iterator[Proof]:
    """Format 1 and some labellers leave columns out."""
    columns = ["release" if name == "commit" else name for name in bugs.columns]
    places = [columns.index(name) if name in columns else None for name in Proof._fields]
    for row in bugs.rows:
        release, module, *texts, confidence, labeller = ("" if at is None else row[at] for at in places)
        chance = None if confidence in ("", None) else float(confidence)
        fix, lines, issue, introduced_by, function = (text or "" for text in texts)
        yield Proof(release, unguarded(module), fix, lines, issue, introduced_by, function, chance, labeller)


def by_file(proof: Proof) -> list[Proof]:
    """A commit's proof names all the files that its fix traced to it. The first few are enough to show."""
    return [proof._replace(module=path) for path in proof.module.split(";")[:3]]


def cause_proofs(group: GroupFacts) -> dict[str, Proof]:
    """For each commit that a group's causes cite, where to look: in the group's first buggy row."""
    row = next(row for row in group["rows"] if row["label"])
    return {
        commit: Proof(row["release"], row.get("path", row["module"]), commit, cause.get("lines", ""))
        for cause in group["causes"]
        for commit in cause["evidence"]
    }


def by_unit(rows: Iterable[LabelRow], moved: Sequence[Sequence[str]]) -> list[list[LabelRow]]:
    """The rows of each file or function, followed through its moves."""
    first_name = {name: names[0] for names in moved for name in names}
    units = defaultdict(list)
    for row in rows:
        name = unit_name(row.module, row.function)
        units[first_name.get(name, name)].append(row)
    return list(units.values())


def code_letters(rows: Iterable[LabelRow]) -> dict[str | None, str]:
    """A letter for each version of the code, by its hash."""
    hashes = dict.fromkeys(row.hash for row in rows if row.hash)
    return {code: chr(ord("A") + at % 26) + str(at // 26 or "") for at, code in enumerate(hashes)}
