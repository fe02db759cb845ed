"""The labels of an output folder of `mine`, in strata, and a seeded sample of them."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from labelkit.audit.rating.ratings import Claim
from labelkit.datasets.tables import read_table
from labelkit.runtime.about import OUTPUT_FORMAT
from labelkit.runtime.errors import InputError, some_of

DEFAULT_SAMPLE, MAX_SAMPLE = 100, 1000
_BY_CONFIDENCE = ("confidence below 0.5", "confidence 0.5 to 0.8", "confidence 0.8 or more")
_BY_AGE = ("early releases", "middle releases", "late releases")


class Entry(NamedTuple):
    """A row of `bugs.csv`. One commit that fixes several issues is one entry."""

    claim: Claim
    release: str
    issues: tuple[str, ...]
    lines: str
    paths: str
    """For a commit's label, the files in which the fix found the fault."""
    stratum: str


@dataclass(frozen=True)
class Population:
    folder: Path
    summary: dict[str, Any]
    level: str
    releases: dict[str, str]
    """Each release's commit."""
    entries: dict[Claim, Entry]

    @cached_property
    def sizes(self) -> dict[str, int]:
        """How many labels each stratum has, if any."""
        counts = Counter(entry.stratum for entry in self.entries.values())
        return {name: counts[name] for name in (*_BY_CONFIDENCE, *_BY_AGE) if counts[name]}

    def draw(self, size: int, seed: int) -> list[Entry]:
        """In an order of which every start is a stratified sample too.

        Strata share the sample by the square roots of their sizes, so that a small one is seen often enough.
        """

        def lot(entry: Entry) -> bytes:
            return sha256(json.dumps([seed, *entry.claim]).encode()).digest()

        taken: Counter[str] = Counter()
        turns = []
        for entry in sorted(self.entries.values(), key=lot):
            turns.append((taken[entry.stratum] ** 2 / self.sizes[entry.stratum], entry))
            taken[entry.stratum] += 1
        return [entry for _, entry in sorted(turns, key=lambda turn: turn[0])[:size]]


def read_population(folder: Path) -> Population:
    summary = _read_summary(folder)
    level = summary["options"].get("level", "file")
    releases = {release["release"]: release["commit"] for release in summary.get("releases", ())}
    ages = {name: _BY_AGE[3 * index // len(releases)] for index, name in enumerate(releases)}
    table = read_table(folder / "bugs.csv", lambda cells: "fix" in cells, "a `fix` column")
    entries: dict[Claim, Entry] = {}
    for index, cells in enumerate(table.rows):
        row = defaultdict(str, zip(table.columns, cells, strict=True))
        release = row["release"].removeprefix("./")
        try:
            commit = row["commit"] if level == "commit" else releases[release]
            sure = float(row["confidence"]) if row["confidence"] else None
            stratum = ages[release] if sure is None else _BY_CONFIDENCE[(sure >= 0.5) + (sure >= 0.8)]
        except (KeyError, ValueError):
            raise InputError(
                f"{table.where(index)} is not as `labelkit mine` wrote it. Mine again."
            ) from None
        claim = Claim.of(level, commit, row["module"], row["function"], row["fix"])
        entry = entries.get(claim) or Entry(claim, release, (), row["lines"], row["module"], stratum)
        entries[claim] = entry._replace(issues=tuple(dict.fromkeys([*entry.issues, row["issue"]])))
    if not entries:
        raise InputError(f"{folder} has no buggy label, so there is nothing to rate. See its report for why.")
    return Population(folder, summary, level, releases, entries)


def _read_summary(folder: Path) -> dict[str, Any]:
    try:
        summary = json.loads((folder / "summary.json").read_bytes())
        command, is_later = summary["command"], summary["format"] > OUTPUT_FORMAT
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(
            f"{folder} holds no readable summary.json. Give an output folder of `labelkit mine`."
        ) from None
    if is_later:
        raise InputError(f"{folder} was written by a later labelkit. Upgrade labelkit to read it.")
    if command != "mine":
        raise InputError(
            f"{folder} is the output of `labelkit {command}`, which does not say what fix is behind each "
            "label. Give an output folder of `labelkit mine`."
        )
    if "projects" in summary:
        projects = sorted(file.parent for file in folder.glob("[!.]*/bugs.csv"))
        raise InputError(f"{folder} is a corpus. Give one of its projects: {some_of(projects, 3) or 'none'}.")
    return summary
