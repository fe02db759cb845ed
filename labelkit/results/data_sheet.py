"""A mined data set's README.md: a data sheet (Gebru et al.) under a Hugging Face data set card's header."""

import json
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from labelkit.mining.meanings import COMMIT_MEANINGS, MEANINGS
from labelkit.mining.options import Options
from labelkit.output.folders import DATA_FOLDER, YOUNG_FOLDER
from labelkit.output.markdown import as_code, as_text

DATA_SHEET = "README.md"

_ROWS = {
    "file": "a source file of one release",
    "method": "a function of one release",
    "commit": "a commit that changes product code",
}
_LABELLERS = {
    "content": "its code holds the fault that a fix mended",
    "szz": "its release is dated between an introducing commit and the fix",
    "time-window": "a fix changed it within a window after the release",
    "affected-version": "a fix changed it, and the issue lists its release as affected",
}
_COLUMNS = {
    "project": ("string", "the project"),
    "release": ("string", "the release"),
    "module": ("string", "the file's path"),
    "function": ("string", "the qualified name, distinct within its file"),
    "start": ("int64", "its first line, from 1"),
    "end": ("int64", "its last line"),
    "commit": ("string", "the commit's id"),
    "date": ("string", "when it was committed"),
    "bug": ("int64", "**the label**: the number of distinct bugs"),
    "known_since": ("string", "the date of the first fix that blames it; not a feature"),
    "code": ("string", "the source text; for a commit, its patch"),
    "isInconsistentLabel": (
        "string",
        "whether the same code has the opposite label elsewhere; not a feature",
    ),
}


def data_sheet(summary: Mapping[str, Any], columns: Sequence[str], folders: Sequence[str]) -> bytes:
    """`folders` are those of `data` and `young` that hold rows. A corpus has them in each project."""
    suffix = summary["options"]["format"]
    inside = "*/" if "projects" in summary else ""
    files = {"train" if one == DATA_FOLDER else one: f"{inside}{one}/*.{suffix}" for one in folders}
    parts = [
        _header(summary, columns, files),
        f"# Defect data of {as_text(summary['project'])}",
        as_text(summary["finding"]),
        *_composition(summary, columns),
        *_collection(summary),
        *_limits(summary),
        *_use(summary),
    ]
    return ("\n\n".join(parts) + "\n").encode("utf-8", "backslashreplace")


def _header(summary: Mapping[str, Any], columns: Sequence[str], files: Mapping[str, str]) -> str:
    config: dict[str, Any] = {
        "config_name": "default",
        "data_files": [{"split": split, "path": path} for split, path in files.items()],
    }
    card: dict[str, Any] = {
        "pretty_name": f"Defect data of {summary['project']}",
        "task_categories": ["tabular-classification"],
        "tags": ["code", "defect-prediction", "labelkit"],
        "annotations_creators": ["machine-generated"],
        "configs": [config],
    }
    if summary["options"]["format"] == "csv":
        # Left to guess, a reader takes a function called `null` for a gap, and types from the first file.
        config |= {"keep_default_na": False, "na_values": [""]}
        features = [{"name": name, "dtype": _COLUMNS.get(name, ["float64"])[0]} for name in columns]
        card["dataset_info"] = {"features": features}
    # JSON is YAML.
    lines = (f"{key}: {json.dumps(value)}".replace("<", "\\u003c") for key, value in card.items())
    return "\n".join(["---", *lines, "---"])


def _composition(summary: Mapping[str, Any], columns: Sequence[str]) -> Iterator[str]:
    options = summary["options"]
    yield "## What it holds"
    if options["level"] == "commit":
        rule = "SZZ traces the fault of a later fix to it"
    else:
        rule = _LABELLERS.get(options["labeller"], f"the labeller {as_text(options['labeller'])} says so")
    yield (
        f"A row is {_ROWS[options['level']]}. It is buggy if {rule}. Rows too recent to have revealed "
        f"their bugs are {'marked in `summary.json`' if options['keep_young'] else f'in `{YOUNG_FOLDER}/`'}."
    )
    meanings = {**MEANINGS, **COMMIT_MEANINGS, **{name: meaning for name, (_, meaning) in _COLUMNS.items()}}
    yield _table(("Column", "Meaning"), [(f"`{name}`", meanings[name]) for name in columns])
    if releases := summary.get("releases"):
        keys = ("release", "commit", "date", "rows", "buggy")
        rows = [(*(as_text(one[key]) for key in keys), "yes" * one["young"]) for one in releases]
        yield _table(("Release", "Commit", "Date", "Rows", "Buggy", "Young"), rows)
    if projects := summary.get("projects"):
        cells = (
            (one["project"], one["status"], one["fixes_from"], *map(one["counts"].get, ("rows", "buggy")))
            for one in projects
        )
        rows = [tuple("" if cell is None else as_text(cell) for cell in row) for row in cells]
        yield _table(("Project", "Status", "Fixes from", "Rows", "Buggy"), rows)


def _collection(summary: Mapping[str, Any]) -> Iterator[str]:
    yield "## How it was made"
    made = f"labelkit {summary['version']} made the labels"
    if "projects" in summary:
        yield f"{made}. Each project's folder has a data sheet, with the command that repeats it."
        return
    yield (
        f"{made}, with fixes from the {summary['fixes_from']}. "
        f"Bugs are known until {summary['watched_until']}. `bugs.csv` has the evidence for each buggy label."
    )
    if ratings := summary.get("ratings"):
        reasons = "".join(f"; {reason}: {count:,}" for reason, count in ratings["by_reason"].items())
        yield (
            f"Ratings then corrected the labels (raters: {ratings['raters']:,}; rated labels: "
            f"{ratings['rated_labels']:,}). An objection was applied if most of its raters shared it, and to "
            f"all labels with the same error. Labels removed: {ratings['removed_labels']:,}{reasons}. Rows "
            f"made clean: {ratings['rows_made_clean']:,}. Disputed objections: {len(ratings['disputed']):,}. "
            f"Ratings that fitted no label: {len(ratings['stale']):,}. `corrections.csv` lists what was "
            "removed. All other labels are as the program made them."
        )
    yield (
        "To repeat the run, take a clone whose branches and tags are at the commits that `summary.json` "
        "lists under `inputs`, beside the SHA-256 of each input file, and run:"
    )
    yield as_code(shlex.join(_command(summary)))


def _command(summary: Mapping[str, Any]) -> Iterator[str]:
    yield from (
        "labelkit",
        "mine",
        summary["inputs"]["repository"] or "REPO",
        "--project",
        summary["project"],
    )
    if summary["tracker"]:
        yield from ("--issues", "issues.json")
    for name in summary.get("ratings", {}).get("files", ()):
        yield from ("--ratings", name)
    defaults = {"labeller": "content", **Options.of({}).options}
    for name, value in summary["options"].items():
        flag = "--" + name.replace("_", "-")
        if not value or value == defaults.get(name):
            continue
        if value is True:
            yield flag
        elif name == "releases":
            yield from (flag, ",".join(value))
        else:
            values = map("=".join, value.items()) if isinstance(value, dict) else value
            for one in [value] if isinstance(value, str) else values:
                yield from (flag, one)


def _limits(summary: Mapping[str, Any]) -> Iterator[str]:
    yield "## Limits"
    notes = [
        "A clean row is one in which no bug has been found and fixed yet.",
        "A program made the labels, and some are wrong. labelkit's manual gives their measured accuracy, and "
        "`labelkit validate` draws a sample for people to rate.",
        "Rows of neighbouring releases or commits share code and bugs, so split by time or by project, "
        "never at random.",
        "What was left out is listed under `skipped` in `summary.json`.",
        *map(as_text, summary["warnings"]),
    ]
    yield "\n".join(f"- {note}" for note in notes)


def _use(summary: Mapping[str, Any]) -> Iterator[str]:
    yield "## Using it"
    lines = ['labelkit.load("FOLDER")', 'datasets.load_dataset("FOLDER")']
    if summary["options"]["format"] == "parquet":
        lines.append(f'pandas.read_parquet("FOLDER/{"PROJECT/" * ("projects" in summary)}{DATA_FOLDER}")')
    yield as_code("\n".join(lines))
    if summary["options"]["with_code"]:
        yield "The source text is under its project's licence, which goes with any copy of this data set."
    else:
        yield "It holds no source text."
    yield "No row names a person. `evidence.json`, `issues.json` and the report quote titles and messages."


def _table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (columns, ["---"] * len(columns), *rows))
