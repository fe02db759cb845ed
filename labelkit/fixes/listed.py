"""`--fixes`: a table of exactly the commits to take as fixes."""

import os
from typing import NamedTuple

from labelkit.datasets.tables import read_table
from labelkit.datasets.tables.table import plain_name
from labelkit.history import Repository
from labelkit.runtime.errors import InputError

# Headers are compared in lower case, without spaces and punctuation. The first spelling found counts.
_COMMIT = ("commit", "fixcommit", "fixcommithash", "fix", "commithash", "commitid", "hash", "sha", "revision")
_ISSUE = ("issue", "issuekey", "issueid", "key", "bugid")


class ListedFix(NamedTuple):
    commit: str
    issue: str
    """Empty if the table names none."""


def read_listed_fixes(path: str | os.PathLike[str], repository: Repository) -> list[ListedFix]:
    table = read_table(
        path, lambda cells: any(plain_name(cell) in _COMMIT for cell in cells), "a `commit` column"
    )
    headers = [plain_name(column) for column in table.columns]
    commit_at, issue_at = (
        next((headers.index(name) for name in names if name in headers), None) for names in (_COMMIT, _ISSUE)
    )
    assert commit_at is not None
    if not table.rows:
        raise InputError(f"{path} lists no fix. Add a row for each commit below the header.")
    typed = [row[commit_at].strip() for row in table.rows]
    # The address of a commit's page ends in its id.
    commits = repository.resolve([cell.rpartition("/")[2] if "://" in cell else cell for cell in typed])
    if unknown := [index for index, commit in enumerate(commits) if not commit]:
        others = f" Nor do {len(unknown) - 1:,} other rows." * (len(unknown) > 1)
        raise InputError(
            f"{table.where(unknown[0])}: `{typed[unknown[0]]}` names no single commit of {repository.name}."
            f"{others} Give one full id a row, or fetch the branch that holds it."
        )
    issues = ("" if issue_at is None else row[issue_at].strip() for row in table.rows)
    return list(
        dict.fromkeys(ListedFix(str(commit), issue) for commit, issue in zip(commits, issues, strict=True))
    )
