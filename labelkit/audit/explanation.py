"""One module's code, labels, proofs and causes, from an output folder."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from labelkit.audit.excerpts import Code, read_code
from labelkit.audit.findings import GroupFacts, ReleaseFacts
from labelkit.audit.proofs import (
    LabelRow,
    Proof,
    by_file,
    by_unit,
    cause_proofs,
    code_letters,
    compared_rows,
    dataset_rows,
    proofs_in,
    row_keys,
)
from labelkit.datasets import read_dataset
from labelkit.datasets.layout import CODE_FILE, EVIDENCE_FILE, LABELS_FILE
from labelkit.datasets.tables import Table, read_table
from labelkit.history import Repository
from labelkit.history.location import RepositorySource, remembered_repository
from labelkit.runtime.about import OUTPUT_FORMAT
from labelkit.runtime.errors import InputError, some_of
from labelkit.runtime.versions import version_key

_Unit = Sequence[LabelRow]


@dataclass(frozen=True)
class TimelineRow:
    release: str | None
    date: str | None
    module: str | None
    """None unless the module has had several names."""
    function: str | None
    code: str | None
    """A letter for each version of the code."""
    labels: dict[str, int]
    """By labeller, or under `label` where there is one."""
    inconsistent: str | None
    young: str | None = None


@dataclass(frozen=True)
class CommitRow:
    commit: str
    date: str
    role: str
    issues: list[str] | None
    subject: str


@dataclass(frozen=True)
class CauseRow:
    function: str | None
    code: str | None
    labeller: str | None
    cause: str
    evidence: list[str]
    detail: str
    is_guess: bool


@dataclass(frozen=True)
class Explanation:
    project: str
    module: str
    function: str | None
    timeline: list[TimelineRow]
    commits: list[CommitRow]
    causes: list[CauseRow]
    release: str | None
    """None for a commit, whose id is the `module`."""
    proofs: list[Proof]
    """Those that apply in `release`."""
    titles: dict[str, str]
    """Of the proofs' issues."""
    code: dict[Proof, Code] | None
    """For the proofs and for the causes' commits. None if the repository could not be reached."""


def explain_module(
    folder: Path, asked: str, release: str | None, repo: RepositorySource | None
) -> Explanation:
    summary = read_json(folder, "summary.json")
    if summary.get("options", {}).get("level") == "commit" and "projects" not in summary:
        if release is not None:
            raise InputError(f"The rows of {folder} are commits, which have no release. Leave --release out.")
        return _explain_commit(folder, summary["project"], asked, repo)
    evidence = read_json(folder, EVIDENCE_FILE)
    rows, labellers = _read_rows(folder, [one for own in evidence["labellings"] for one in own["groups"]])
    units = _units_meant(asked, by_unit(rows, evidence["moved"]))
    if len(units) > 1:
        # Of a file's functions, those that were ever buggy.
        units = [unit for unit in units if any(any(row.labels) for row in unit)] or units
    rows = [row for unit in units for row in unit]
    letters = {row[:3]: own.get(row.hash) for unit in units for own in [code_letters(unit)] for row in unit}
    groups = [
        (labelling["labeller"], group)
        for labelling in evidence["labellings"]
        for group in labelling["groups"]
        if not letters.keys().isdisjoint(row_keys(group))
    ]
    inconsistent = {key for _, group in groups for key in row_keys(group)}
    dates = {own["release"]: own["date"] for own in summary["releases"]}
    young = {own["release"] for own in summary["releases"] if own.get("young")}
    names = {row.module for row in rows}
    timeline = [
        TimelineRow(
            release=row.release,
            date=dates[row.release],
            module=row.module if len(names) > 1 else None,
            function=row.function or None,
            code=letters[row[:3]],
            labels=dict(zip(labellers, row.labels, strict=True)),
            inconsistent="NA" if not row.hash else "YES" if row[:3] in inconsistent else "NO",
            young="YES" if row.release in young else None,
        )
        for row in rows
    ]
    causes = [
        CauseRow(
            key[2] or None, letters[key], labeller, cause["cause"], cause["evidence"], cause["detail"], guess
        )
        for labeller, group in groups
        for key in [next(key for key in row_keys(group) if key in letters)]
        for guess, own in ((False, group["causes"]), (True, group.get("guesses", ())))
        for cause in own
    ]
    chosen = _release_meant(release, rows, list(dates))
    proofs = [
        proof
        for proof in _read_proofs(folder, chosen)
        if (chosen, proof.module, proof.function if rows[0].function else "") in letters
    ]
    cited = [proof for _, group in groups for proof in cause_proofs(group).values()]
    roles = {id: "guess" if cause.is_guess else "evidence" for cause in causes for id in cause.evidence}
    roles |= {id: "introducer" for proof in proofs for id in proof.introduced_by.split(";") if id}
    fixes = (
        () if rows[0].function else (id for name in sorted(names) for id in evidence["fixes"].get(name, ()))
    )
    roles |= dict.fromkeys([*fixes, *(proof.fix for proof in proofs)], "fix")
    return Explanation(
        project=summary["project"],
        module=max(rows, key=lambda row: list(dates).index(row.release)).module,
        function=rows[-1].function or None if len(units) == 1 else None,
        timeline=timeline,
        commits=_commit_rows(roles, evidence),
        causes=causes,
        release=chosen,
        proofs=proofs,
        titles=_titles(proofs, evidence),
        code=_code_of([*proofs, *cited], summary["project"], summary["releases"], repo),
    )


def _explain_commit(folder: Path, project: str, asked: str, repo: RepositorySource | None) -> Explanation:
    """A scan of commits has no evidence but its groups."""
    rows = {
        commit: (part, at)
        for part in read_dataset(folder).releases
        for at, commit in enumerate(part.commits or ())
        if commit.lower().startswith(asked.strip().lower())
    }
    _refuse_several(asked, "commits", list(rows))
    if not rows:
        raise InputError(
            f"No row of {folder} is for commit `{asked}`. Merges and commits to tests have none."
        )
    [(commit, (part, at))] = rows.items()
    is_mined = (folder / EVIDENCE_FILE).exists()
    evidence = read_json(folder, EVIDENCE_FILE) if is_mined else {"commits": {}, "issues": {}}
    grouped = [] if is_mined else _table(folder / "inconsistent.csv").rows
    causes = [
        CauseRow(None, None, None, row[-1], twins, "These have the same patch and the other label.", False)
        for row in grouped
        if row[1].startswith(commit.lower())
        for twins in [[one[1] for one in grouped if one[0] == row[0] and (one[3] == "0") != (row[3] == "0")]]
    ]
    proofs = list(_read_proofs(folder, commit))
    roles = {commit: "this"} | {proof.fix: "fix" for proof in proofs}
    verdict = part.verdicts[at] if part.verdicts else None
    return Explanation(
        project=project,
        module=commit,
        function=None,
        timeline=[
            TimelineRow(
                None,
                None,
                None,
                None,
                None,
                {"label": part.labels[at]},
                verdict,
                "YES" if part.young else None,
            )
        ],
        commits=_commit_rows(roles, evidence),
        causes=causes,
        release=None,
        proofs=proofs,
        titles=_titles(proofs, evidence),
        code=_code_of([one for proof in proofs for one in by_file(proof)], project, (), repo),
    )


def _titles(proofs: Iterable[Proof], evidence: dict[str, Any]) -> dict[str, str]:
    issues = evidence["issues"]
    return {proof.issue: issues[proof.issue]["title"] for proof in proofs if proof.issue in issues}


def read_json(folder: Path, name: str) -> Any:
    try:
        content = json.loads((folder / name).read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise InputError(
            f"{folder} holds no readable {name}. Give an output folder of `labelkit mine` or `labelkit scan`."
        ) from None
    if content.get("format", 0) > OUTPUT_FORMAT:
        raise InputError(f"{folder} was written by a later labelkit. Upgrade labelkit to read it.")
    return content


def _commit_rows(roles: dict[str, str], evidence: dict[str, Any]) -> list[CommitRow]:
    """Format 1 does not describe introducers."""
    commits = [
        CommitRow(id, facts["date"], role, facts["issues"] or None, facts["subject"])
        for id, role in roles.items()
        if (facts := evidence["commits"].get(id))
    ]
    return sorted(commits, key=lambda commit: commit.date)


def _code_of(
    proofs: Sequence[Proof], project: str, releases: Sequence[ReleaseFacts], repo: RepositorySource | None
) -> dict[Proof, Code] | None:
    if not proofs:
        return {}
    if not (repository := reach_repository(project, [proof.fix for proof in proofs], repo)):
        return None
    with repository:
        return read_code(repository, releases, proofs)


def reach_repository(
    project: str, commits: Sequence[str], repo: RepositorySource | None
) -> Repository | None:
    """One that has these commits: `repo`, or else where the project was last read or the current folder."""

    def checked(source: RepositorySource) -> Repository:
        repository = Repository(source)
        if not all(repository.resolve(commits)):
            raise InputError(
                f"{repository.name} lacks the fixes or releases of {project}. Give --repo a full clone of it."
            )
        return repository

    if repo is not None:
        return checked(repo)
    for source in filter(None, (remembered_repository(project), Path())):
        with suppress(InputError):
            return checked(source)
    return None


def _read_rows(folder: Path, groups: Sequence[GroupFacts]) -> tuple[list[LabelRow], Sequence[str]]:
    """With the name of each label."""
    if (folder / LABELS_FILE).exists():
        labels, code = _table(folder / LABELS_FILE), _table(folder / CODE_FILE)
        return list(compared_rows(labels, code)), labels.columns[2:]
    return dataset_rows(read_dataset(folder), groups), ["label"]


def _read_proofs(folder: Path, release: str) -> Iterable[Proof]:
    if not (folder / "bugs.csv").exists():
        return ()
    return (proof for proof in proofs_in(_table(folder / "bugs.csv")) if proof.release == release)


def _table(file: Path) -> Table:
    return read_table(file, lambda cells: "module" in cells or "commit" in cells)


def _release_meant(asked: str | None, rows: Sequence[LabelRow], releases: Sequence[str]) -> str:
    """By default, the last one with a buggy label."""
    own = sorted({row.release for row in rows}, key=releases.index)
    if asked is None:
        return max({row.release for row in rows if any(row.labels)} or own, key=releases.index)
    for name in own:
        if version_key(name) == version_key(asked):
            return name
    raise InputError(f"{rows[-1].module} has no row in release {asked}. Choose one of {some_of(own, 30)}.")


def _units_meant(asked: str, units: Sequence[_Unit]) -> list[_Unit]:
    """One module, one function, or all the functions of one file."""
    module, _, function = asked.partition("::")
    in_file = _with_name(module, units, "module")
    if not units[0][0].function:
        fitting = _with_name(asked, units, "module")
    elif in_file and not function:
        _refuse_several(asked, "modules", _files_of(in_file, module))
        return in_file
    else:
        fitting = _with_name(function if in_file else asked, in_file or units, "function")
    kind = "function" if units[0][0].function else "module"
    _refuse_several(asked, f"{kind}s", ["::".join(filter(None, unit[-1][1:3])) for unit in fitting])
    if not fitting:
        names = {
            _plain(name).rpartition("/")[2]: name
            for unit in in_file or units
            for name in unit[-1][1:3]
            if name
        }
        near = get_close_matches(_plain(function or asked).rpartition("/")[2], names, 3, 0.0)
        raise InputError(f"There is no {kind} `{asked}`. The nearest are {some_of(map(names.get, near))}.")
    return fitting


def _files_of(functions: Sequence[_Unit], asked: str) -> list[str]:
    """The last names of the files that fit. Files that share a function are one file that moved."""
    files: list[set[str]] = []
    for unit in functions:
        names = {row.module for row in unit}
        files = [own for own in files if not own & names] + [
            names.union(*(own for own in files if own & names))
        ]
    return [max(own, key=lambda name: (_ends_with(name, _plain(asked)), name)) for own in files]


def _with_name(asked: str, units: Sequence[_Unit], field: str) -> list[_Unit]:
    """Those that have had this very name or, if none has, a name with this ending."""
    wanted, names = _plain(asked), [{getattr(row, field) for row in unit} for unit in units]
    every = set().union(*names)
    fitting = {name for name in every if _plain(name) == wanted} or {
        name for name in every if _ends_with(name, wanted, field == "module")
    }
    return [unit for unit, own in zip(units, names, strict=True) if own & fitting]


def _ends_with(name: str, wanted: str, is_path: bool = True) -> bool:
    """A path's suffix and a function's parameters may be left out."""
    plain = _plain(name)
    forms = plain, plain.rpartition(".")[0] if is_path else plain.partition("(")[0]
    endings = tuple(mark + wanted for mark in "/.:")
    return any(f"/{form}".endswith(endings) for form in forms) or wanted.endswith(f"/{plain}")


def _refuse_several(asked: str, kind: str, names: Sequence[str]) -> None:
    if len(names) > 1:
        raise InputError(
            f"`{asked}` fits {len(names)} {kind}: {some_of(sorted(names))}. Give more of its name."
        )


def _plain(name: str) -> str:
    return name.strip().replace("\\", "/").removeprefix("./").casefold()
