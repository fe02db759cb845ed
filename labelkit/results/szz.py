"""The result of `szz`."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from labelkit.datasets.tables import Table
from labelkit.fixes.messages import subject_of
from labelkit.results.base import Result
from labelkit.runtime.lengths import day
from labelkit.szz.batch import Answer, Item, Method
from labelkit.szz.cases import MISSING, UNPARSED

if TYPE_CHECKING:
    import pandas as pd

_MOST_SHOWN = 20
_RUNNERS_UP = 2
_LEAST_SHOWN_PROBABILITY = 0.05
# With these, the table is 80 columns wide.
_SHORT_ID = 10
_COMMIT_WIDTH = 40


@dataclass(kw_only=True, repr=False)
class SzzResult(Result):
    command = "szz"

    fixes: list[dict[str, Any]]
    """The content of `szz.json`: each fix as it was given, with `inducing_commit_hash` added."""
    variant: str
    ignore_named: bool
    answers: Sequence[Answer]
    failed: list[dict[str, str]]
    skipped_files: list[dict[str, str]]
    """Both with `repo_name`, `fix_commit_hash` and a `reason`."""

    @classmethod
    def of(
        cls, project: str, method: Method, items: Sequence[Item], answers: Sequence[Answer]
    ) -> "SzzResult":
        fixes = [answer.added_to(item, method.variant) for item, answer in zip(items, answers, strict=True)]
        names = [_name(fix) for fix in fixes]
        errors = [
            name | {"reason": fix["error"]} for name, fix in zip(names, fixes, strict=True) if "error" in fix
        ]
        files = [
            name | {"path": path, "reason": reason}
            for name, answer in zip(names, answers, strict=True)
            for path, reason in answer.found.skipped.items()
        ]
        warnings = []
        if errors:
            warnings.append(
                f"{len(errors)} of the fixes could not be analysed. The first: {errors[0]['reason']}"
            )
        if missing := sum(file["reason"] == MISSING for file in files):
            warnings.append(
                f"Missing content kept {missing} of the files from being traced; see the summary."
            )
        if unparsed := sum(file["reason"].startswith(UNPARSED) for file in files):
            warnings.append(f"Files with a version that could not be parsed: {unparsed}; see the summary.")
        return cls(
            project=project,
            fixes=fixes,
            variant=method.variant,
            ignore_named=method.ignore_named,
            answers=answers,
            failed=errors,
            skipped_files=files,
            warnings=warnings,
        )

    @property
    def counts(self) -> dict[str, int]:
        return {
            "fixes": len(self.fixes),
            "with_introducers": sum(bool(fix["inducing_commit_hash"]) for fix in self.fixes),
            "named": sum(fix["how"] == "named" for fix in self.fixes),
            "introducers": sum(len(fix["inducing_commit_hash"]) for fix in self.fixes),
            "errors": len(self.failed),
            "skipped_files": len(self.skipped_files),
        }

    def own_summary(self) -> dict[str, Any]:
        skipped = {"fixes": self.failed, "files": self.skipped_files}
        return {
            "options": {"variant": self.variant, "ignore_named": self.ignore_named},
            "counts": self.counts,
            "skipped": skipped,
        }

    @cached_property
    def introducers(self) -> "pd.DataFrame":
        """A row for each fix and introducing commit."""
        rows = [
            [*_name(fix).values(), commit] for fix in self.fixes for commit in fix["inducing_commit_hash"]
        ]
        return Table(["repo_name", "fix_commit_hash", "inducing_commit_hash"], rows).frame()

    @property
    def headline(self) -> str:
        counts = self.counts
        fixes = f"{counts['fixes']} {'fix' if counts['fixes'] == 1 else 'fixes'}"
        variant = self.variant
        return f"Variant {variant} found where the bug came from for {counts['with_introducers']} of {fixes}."

    def overview(self) -> list[Table]:
        rows = []
        for fix, answer in zip(self.fixes[:_MOST_SHOWN], self.answers, strict=False):
            name = str(fix.get("fix_commit_hash", ""))[:_SHORT_ID]
            rows += [["" if index else name, *row] for index, row in enumerate(_rows(answer))]
        columns = ["fix", "introduced by", "date", "confidence"][: None if self.variant == "ranked" else -1]
        title = f"The first {_MOST_SHOWN} fixes" if len(self.fixes) > _MOST_SHOWN else ""
        return [Table(columns, [row[: len(columns)] for row in rows], title)]

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield "szz.json", json.dumps(self.fixes, indent=2, default=str).encode() + b"\n"


def _rows(answer: Answer) -> Iterator[list[str]]:
    """Each introducer with its subject below it, and then the runners-up."""
    found = answer.found
    chances = dict(found.candidates)

    def row(id: str, above: str, before: str) -> list[str]:
        commit = answer.commits[id]
        subject = before + " ".join(subject_of(commit.message).split())
        if len(subject) > _COMMIT_WIDTH:
            subject = f"{subject[: _COMMIT_WIDTH - 3]}..."
        chance = "named" if found.named else f"{chances[id]:.2f}" if id in chances else ""
        return [above + subject, day(commit.committed), chance]

    yield from (row(id, f"{id}\n", "") for id in found.commits)
    others = [id for id, chance in found.candidates if chance >= _LEAST_SHOWN_PROBABILITY]
    others = [id for id in others if id not in found.commits][:_RUNNERS_UP]
    if not found.commits:
        yield ["(error)" if found.error else "(unsure)" if chances else "(none)", "", ""]
    yield from (row(id, "", f"or {id[:_SHORT_ID]} ") for id in others)


def _name(fix: Item) -> dict[str, str]:
    return {field: str(fix.get(field, "")) for field in ("repo_name", "fix_commit_hash")}
