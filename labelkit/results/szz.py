"""The result of `szz`."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from labelkit.datasets.tables import Table
from labelkit.results.base import Result
from labelkit.szz.batch import Answer, Item
from labelkit.szz.cases import MISSING

if TYPE_CHECKING:
    import pandas as pd

_MOST_SHOWN = 20
_SHORT_ID = 12


@dataclass(kw_only=True, repr=False)
class SzzResult(Result):
    command = "szz"

    fixes: list[dict[str, Any]]
    """The content of `szz.json`: each fix as it was given, with `inducing_commit_hash` added."""

    @classmethod
    def of(cls, project: str, variant: str, items: Sequence[Item], answers: Sequence[Answer]) -> "SzzResult":
        fixes = [answer.added_to(item) for item, answer in zip(items, answers, strict=True)]
        names = [_name(fix) for fix in fixes]
        errors = [
            name | {"reason": fix["error"]} for name, fix in zip(names, fixes, strict=True) if "error" in fix
        ]
        files = [
            name | {"path": path, "reason": reason}
            for name, answer in zip(names, answers, strict=True)
            for path, reason in answer.found.skipped.items()
        ]
        counts = {
            "fixes": len(fixes),
            "with_introducers": sum(bool(fix["inducing_commit_hash"]) for fix in fixes),
            "introducers": sum(len(fix["inducing_commit_hash"]) for fix in fixes),
            "errors": len(errors),
            "skipped_files": len(files),
        }
        warnings = []
        if errors:
            warnings.append(
                f"{len(errors)} of the fixes could not be analysed. The first: {errors[0]['reason']}"
            )
        if missing := sum(file["reason"] == MISSING for file in files):
            warnings.append(
                f"Missing content kept {missing} of the files from being traced; see the summary."
            )
        details = {
            "options": {"variant": variant},
            "counts": counts,
            "skipped": {"fixes": errors, "files": files},
        }
        return cls(project=project, details=details, warnings=warnings, fixes=fixes)

    @cached_property
    def introducers(self) -> "pd.DataFrame":
        """A row for each fix and introducing commit."""
        rows = [
            [*_name(fix).values(), commit] for fix in self.fixes for commit in fix["inducing_commit_hash"]
        ]
        return Table(["repo_name", "fix_commit_hash", "inducing_commit_hash"], rows).frame()

    @property
    def headline(self) -> str:
        counts = self.details["counts"]
        fixes = f"{counts['fixes']} {'fix' if counts['fixes'] == 1 else 'fixes'}"
        variant = self.details["options"]["variant"]
        return f"Variant {variant} found where the bug came from for {counts['with_introducers']} of {fixes}."

    def overview(self) -> list[Table]:
        rows = [
            [
                str(fix.get("fix_commit_hash", ""))[:_SHORT_ID],
                "\n".join(fix["inducing_commit_hash"]) or ("(error)" if "error" in fix else "(none)"),
                "\n".join(commit[:_SHORT_ID] for commit in fix["named_in_message"]),
            ]
            for fix in self.fixes[:_MOST_SHOWN]
        ]
        title = f"The first {_MOST_SHOWN} fixes" if len(self.fixes) > _MOST_SHOWN else ""
        return [Table(["fix", "introduced by", "named in its message"], rows, title)]

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield "szz.json", json.dumps(self.fixes, indent=2, default=str).encode() + b"\n"


def _name(fix: Item) -> dict[str, str]:
    return {field: str(fix.get(field, "")) for field in ("repo_name", "fix_commit_hash")}
