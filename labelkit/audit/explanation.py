"""One module's code, labels, fixes and causes, from an output folder alone."""

import json
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from labelkit.datasets import read_dataset
from labelkit.datasets.layout import CODE_FILE, EVIDENCE_FILE, LABELS_FILE
from labelkit.datasets.tables import read_table
from labelkit.runtime.about import OUTPUT_FORMAT
from labelkit.runtime.errors import InputError, some_of

_Row = tuple[str, str, str | None, dict[str, int]]
"""Release, module, hash, and the label by column."""


@dataclass(frozen=True)
class TimelineRow:
    release: str
    date: str | None
    module: str | None
    """None unless the module has had several names."""
    code: str | None
    """A letter for each version of the code."""
    labels: dict[str, int]
    """By labeller, or under `label` where there is one."""
    inconsistent: str


@dataclass(frozen=True)
class CommitRow:
    commit: str
    date: str
    role: str
    issues: list[str] | None
    subject: str


@dataclass(frozen=True)
class CauseRow:
    code: str | None
    labeller: str | None
    cause: str
    evidence: list[str]
    detail: str


@dataclass(frozen=True)
class Explanation:
    project: str
    module: str
    timeline: list[TimelineRow]
    commits: list[CommitRow]
    causes: list[CauseRow]


def explain_module(folder: Path, module: str) -> Explanation:
    summary, evidence = _read_json(folder, "summary.json"), _read_json(folder, EVIDENCE_FILE)
    if summary["format"] > OUTPUT_FORMAT:
        raise InputError(f"{folder} was written by a later labelkit. Upgrade labelkit to read it.")
    rows = _read_rows(folder)
    names = _names_of(module, {row[1] for row in rows}, evidence["moved"])
    rows = [row for row in rows if row[1] in names]
    letters = {
        code: code_letter(index) for index, code in enumerate(dict.fromkeys(row[2] for row in rows if row[2]))
    }
    letter_at = {(release, name): letters.get(code or "") for release, name, code, _ in rows}
    groups = [
        (labelling["labeller"], group)
        for labelling in evidence["labellings"]
        for group in labelling["groups"]
        if any(row["module"] in names for row in group["rows"])
    ]
    inconsistent = {(row["release"], row["module"]) for _, group in groups for row in group["rows"]}
    dates = {release["release"]: release["date"] for release in summary["releases"]}
    causes = [
        CauseRow(
            letter_at[group["rows"][0]["release"], group["rows"][0]["module"]],
            labeller,
            cause["cause"],
            cause["evidence"],
            cause["detail"],
        )
        for labeller, group in groups
        for cause in group["causes"]
    ]
    timeline = [
        TimelineRow(
            release=release,
            date=dates[release],
            module=name if len(names) > 1 else None,
            code=letter_at[release, name],
            labels=labels,
            inconsistent="NA" if not code else "YES" if (release, name) in inconsistent else "NO",
        )
        for release, name, code, labels in rows
    ]
    return Explanation(summary["project"], rows[-1][1], timeline, _commits(names, causes, evidence), causes)


def _read_json(folder: Path, name: str) -> Any:
    try:
        return json.loads((folder / name).read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise InputError(
            f"{folder} holds no readable {name}. Give an output folder of `labelkit mine` or `labelkit scan`."
        ) from None


def _read_rows(folder: Path) -> list[_Row]:
    if (folder / LABELS_FILE).exists():
        labels, code = (
            read_table(folder / name, lambda cells: "module" in cells) for name in (LABELS_FILE, CODE_FILE)
        )
        return [
            (
                release,
                name.removeprefix("./"),
                hashed[2] or None,
                dict(zip(labels.columns[2:], map(int, bugs), strict=True)),
            )
            for (release, name, *bugs), hashed in zip(labels.rows, code.rows, strict=True)
        ]
    return [
        (release.name, name, hashed, {"label": label})
        for release in read_dataset(folder).releases
        for name, hashed, label in zip(
            release.modules or (), release.hashes or (), release.labels, strict=False
        )
    ]


def _names_of(asked: str, names: set[str], moved: list[list[str]]) -> set[str]:
    """All the names that the one module which `asked` means has had."""
    wanted = _plain(asked)
    fitting = [name for name in names if _plain(name) == wanted] or [
        name
        for name in names
        for written in (_plain(name), _plain(name).rpartition(".")[0])
        if f"/{written}".endswith((f"/{wanted}", f".{wanted}")) or wanted.endswith(f"/{_plain(name)}")
    ]
    same = {name: tuple(own) for own in moved for name in own}
    modules = sorted({same.get(name, (name,)) for name in fitting})
    if len(modules) > 1:
        raise InputError(
            f"`{asked}` fits {len(modules)} modules: {some_of(own[-1] for own in modules)}. Give "
            "more of its name."
        )
    if not modules:
        by_file_name = {_plain(name).rpartition("/")[2]: name for name in sorted(names)}
        near = [
            by_file_name[name] for name in get_close_matches(wanted.rpartition("/")[2], by_file_name, 3, 0.0)
        ]
        raise InputError(f"There is no module `{asked}`. The nearest are {some_of(near)}.")
    return set(modules[0])


def _plain(name: str) -> str:
    return name.strip().replace("\\", "/").removeprefix("./").casefold()


def code_letter(index: int) -> str:
    rounds, letter = divmod(index, 26)
    return chr(ord("A") + letter) + (str(rounds) if rounds else "")


def _commits(names: set[str], causes: list[CauseRow], evidence: dict[str, Any]) -> list[CommitRow]:
    roles = {id: "evidence" for cause in causes for id in cause.evidence}
    roles |= {id: "fix" for name in sorted(names) for id in evidence["fixes"].get(name, ())}
    commits = []
    for id, role in roles.items():
        facts = evidence["commits"][id]
        commits.append(CommitRow(id, facts["date"], role, facts["issues"] or None, facts["subject"]))
    return sorted(commits, key=lambda commit: commit.date)
