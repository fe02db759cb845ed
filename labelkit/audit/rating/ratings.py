"""Files of ratings, as the page of `validate` saves them or as people edit them."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from labelkit.datasets.tables import read_table
from labelkit.datasets.tables.table import plain_name
from labelkit.mining.labellers.registry import LEVELS
from labelkit.runtime.errors import InputError
from labelkit.runtime.versions import version_key

Files = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None

RIGHT, UNSURE = "right", "unsure"
NOT_A_FIX, NOT_THIS_MODULE, NOT_THIS_RELEASE = WRONG = (
    "not a bug fix",
    "not this module's fault",
    "not in this release",
)
"""The widest objection first. Each implies those after it."""
NOT_THIS_COMMIT = "not this commit's fault"
ANSWERS = (RIGHT, *WRONG, UNSURE)
"""In the order of their keys on the page, from 1."""

_COMMIT_ID = re.compile(r"[\da-f]{7,64}")
_COLUMNS = ("item", "level", "release", "commit", "module", "function", "fix", "rating", "note", "rater")


class Claim(NamedTuple):
    """What is rated: a file or function at a commit holds a fix's bug or, with no module, the commit made it.

    A release is known by its commit, since a tag can move and a spreadsheet turns 1.10 into 1.1.
    """

    commit: str
    module: str
    function: str
    fix: str

    @classmethod
    def of(cls, level: str, commit: str, module: str, function: str, fix: str) -> "Claim":
        module, function = module * (level != "commit"), function * (level == "method")
        return cls(commit, as_in_csv(module), as_in_csv(function), fix)


class Rating(NamedTuple):
    claim: Claim
    answer: str
    rater: str
    note: str
    release: str
    level: str
    is_drawn: bool
    """Whether it names its place in a sample."""
    file: str
    line: int

    @property
    def where(self) -> str:
        return f"{self.file}, line {self.line}"


def as_in_csv(name: str) -> str:
    """The same for a name and for its cell."""
    return name.encode("utf-8", "backslashreplace").decode().strip().removeprefix("./")


def worded(answer: str, level: str) -> str:
    return NOT_THIS_COMMIT if (answer, level) == (NOT_THIS_MODULE, "commit") else answer


def rating_files(given: Files) -> list[Path]:
    """Each file once."""
    paths = map(Path, [given] if isinstance(given, str | os.PathLike) else [] if given is None else given)
    return list({path.resolve(): path for path in paths}.values())


def read_ratings(files: Sequence[Path], level: str) -> list[Rating]:
    """A row that names no level has this one, and one that names no rater has its file's name."""
    ratings = []
    for file in files:
        # Of two files with one name, as much of the path as tells them apart.
        twins = [other.resolve().parent for other in files if other.name == file.name]
        ratings += _read_file(
            file, level, file.resolve().parent.relative_to(os.path.commonpath(twins)) / file.name
        )
    return ratings


def _read_file(file: Path, level: str, short_path: Path) -> list[Rating]:
    table = read_table(
        file,
        lambda cells: {"fix", "rating"} <= set(map(plain_name, cells)),
        "the columns `fix` and `rating`, as `labelkit validate` writes them",
    )
    headers = [plain_name(column) for column in table.columns]
    if twice := [name for name in _COLUMNS if headers.count(name) > 1]:
        raise InputError(f"{file} has two columns `{twice[0]}`. Keep one, and give each rater a file.")
    rows = [
        dict.fromkeys(_COLUMNS, "") | dict(zip(headers, map(str.strip, row), strict=True))
        for row in table.rows
    ]
    # A person who fills in a sheet gives their name once.
    names = {row["rater"].casefold(): row["rater"] for row in rows if row["rater"]}
    usual = next(iter(names.values())) if len(names) == 1 else short_path.as_posix().removesuffix(".csv")
    ratings = []
    for index, row in enumerate(rows):
        if row["rating"]:
            where, own_level = table.where(index), plain_name(row["level"]) or level
            if own_level not in LEVELS:
                raise InputError(
                    f"{where}: the level is `{row['level'][:50]}`. Write one of {', '.join(LEVELS)}."
                )
            ratings.append(
                Rating(
                    _claim(row, own_level, where),
                    _answer(row["rating"], where),
                    row["rater"] or usual,
                    row["note"],
                    row["release"],
                    own_level,
                    is_drawn=bool(row["item"]),
                    file=short_path.as_posix(),
                    line=table.lines[index],
                )
            )
    if not ratings:
        raise InputError(f"{file} holds no rating. Save it from the page, or fill in its `rating` column.")
    return ratings


def _claim(row: Mapping[str, str], level: str, where: str) -> Claim:
    for column in ("fix", "commit"):
        if (row[column] or column == "fix") and not _COMMIT_ID.fullmatch(row[column].lower()):
            raise InputError(
                f"{where}: the {column} `{row[column][:50]}` is no commit's id. Copy it from sample.csv."
            )
    needed = {"commit": ["commit"], "method": ["module", "function"]}.get(level, ["module"])
    if missing := [name for name in needed + ["release"] * (not row["commit"]) if not row[name]]:
        raise InputError(f"{where} has no `{missing[0]}`. Keep the columns that sample.csv has.")
    return Claim.of(level, row["commit"].lower(), row["module"], row["function"], row["fix"].lower())


def _answer(cell: str, where: str) -> str:
    spellings = {plain_name(answer): answer for answer in ANSWERS} | {
        plain_name(NOT_THIS_COMMIT): NOT_THIS_MODULE
    }
    spellings |= {str(key): answer for key, answer in enumerate(ANSWERS, 1)}
    # A data frame writes a column with gaps in it as 1.0.
    if answer := spellings.get(plain_name(re.sub(r"(?<=^\d)[.,]0+$", "", cell))):
        return answer
    raise InputError(
        f"{where}: the rating is `{cell[:50]}`. Write one of: {', '.join(ANSWERS)}; or its number, 1 to 5."
    )


def resolved(
    ratings: Iterable[Rating], commits: Collection[str], releases: Mapping[str, str]
) -> list[Rating]:
    """With full commit ids, and each rater's word on a claim once. `releases` gives their commits by name."""

    def in_full(id: str) -> str:
        fitting = [] if id in commits else [one for one in commits if one.startswith(id)]
        return fitting[0] if len(fitting) == 1 else id

    said: dict[tuple, Rating] = {}
    names: dict[str, str] = {}
    for rating in ratings:
        commit = in_full(rating.claim.commit) if rating.claim.commit else _commit_of(rating, releases)
        claim = rating.claim._replace(commit=commit, fix=in_full(rating.claim.fix))
        rater = names.setdefault(rating.rater.casefold(), rating.rater)
        earlier = said.setdefault((rater, claim), rating._replace(claim=claim, rater=rater))
        if earlier.answer != rating.answer:
            raise InputError(
                f"{rater} rates one label as `{earlier.answer}` ({earlier.where}) and as `{rating.answer}` "
                f"({rating.where}). Give only their latest file, or another name in the column `rater`."
            )
    return list(said.values())


def _commit_of(rating: Rating, releases: Mapping[str, str]) -> str:
    """The name stands in for the commit of an unknown release."""
    name = rating.release
    if re.fullmatch(r"\d+\.\d+", name) and f"{name}0" in releases and not name.endswith("0"):
        raise InputError(
            f"{rating.where}: a spreadsheet writes the release {name}0 as {name} too. "
            f"Write v{name} or v{name}0."
        )
    return next((id for own, id in releases.items() if version_key(own) == version_key(name)), name)
