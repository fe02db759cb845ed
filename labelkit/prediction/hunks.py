"""The parts of a change in the order of their risk, each with what a reviewer should know of it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cpdp.commit_risk import CommitRisk
from labelkit.fixes.messages import subject_of
from labelkit.history import Commit
from labelkit.history.blame import LineRequest
from labelkit.history.patches import Hunk
from labelkit.mining.commits.features import RECENT_DAYS, CodeLines, count_branches, count_calls, new_code
from labelkit.mining.commits.labelling import CommitProject
from labelkit.mining.commits.product import ChangedFile
from labelkit.prediction.change import MODEL_FEATURES, Change
from labelkit.runtime.errors import counted
from labelkit.runtime.lengths import day
from labelkit.source import parse

MOST_SHOWN = 5
# `git diff` shows edits as one hunk if no more lines than this lie between them.
_GAP = 6
_BUSY = 3


class Reason(NamedTuple):
    text: str
    quote: str = ""
    """A commit's subject, which is someone else's text."""

    def __str__(self) -> str:
        return f'{self.text} "{self.quote}"' if self.quote else self.text


class Part(NamedTuple):
    """The edits to one function, or neighbouring edits outside any."""

    file: ChangedFile
    function: str
    lines: list[int]
    """From 0, in the new version: those added, and for a removal the one that follows it."""
    removed: list[int]
    """From 0, in the old version."""
    code: CodeLines


class RiskyHunk(NamedTuple):
    module: str
    function: str
    start: int
    end: int
    """From 1, in the file after the change."""
    reasons: list[Reason]


def function_spans(path: str, content: bytes) -> list[tuple]:
    return [tuple(span) for span in parse(path, content).functions]


def ranked_parts(
    project: CommitProject, commit: Commit, files: Sequence[ChangedFile], risk: CommitRisk
) -> list[Part]:
    """Each is scored as if it were a commit of its own. A deleted file has no lines to look at."""
    jobs = {
        file: (file.change.path, file.change.new_blob)
        for file in files
        if file.change.new_blob and file.patch.hunks
    }
    spans = project.analyser.analyse(function_spans, jobs.values(), "Reading the change")
    parts, inputs = [], []
    for file, code in zip(files, new_code(files), strict=True):
        if file in jobs:
            past = project.measurer.activity(
                [own for own, _ in project.measurer.touches(commit, file)], commit.committed
            )
            for part in _parts(file, code, spans.get(jobs[file], [])):
                size = {
                    "la": len(part.lines),
                    "new_code": len(part.code),
                    "new_calls": count_calls(part.code),
                }
                values = {**past, **size, "new_branches": count_branches(part.code), "fix": 0}
                parts.append(part)
                inputs.append([values[name] for name in MODEL_FEATURES])
    chances = risk.probability(np.array(inputs, dtype=float).reshape(-1, len(MODEL_FEATURES)))
    return [parts[index] for index in np.argsort(-chances, kind="stable")]


def _parts(file: ChangedFile, code: CodeLines, spans: Sequence[tuple]) -> Iterator[Part]:
    # Inner functions come later, and so win.
    function_at = {line: name for name, start, end in spans for line in range(start, end + 1)}
    last_line = max(0, file.lines_before + sum(len(one.new) - len(one.old) for one in file.patch.hunks) - 1)
    parts: dict[str | int, Part] = {}
    key: str | int = ""
    for hunk in file.patch.hunks:
        for line in hunk.new or [min(hunk.new.start, last_line)]:
            if function := function_at.get(line, ""):
                key = function
            elif isinstance(key, str) or line - parts[key].lines[-1] > _GAP + 1:
                key = line
            part = parts.setdefault(key, Part(file, function, [], [], {}))
            part.lines.append(line)
            part.removed.extend(_replaced_by(line, hunk))
            if line in code:
                part.code[line] = code[line]
    return iter(parts.values())


def _replaced_by(line: int, hunk: Hunk) -> range:
    """A hunk may span functions, so its old lines are shared out evenly among the new."""
    old, new, at = len(hunk.old), len(hunk.new), line - hunk.new.start
    return hunk.old[at * old // new : (at + 1) * old // new] if new else hunk.old


def explained(project: CommitProject, change: Change, parts: Sequence[Part]) -> list[RiskyHunk]:
    """Only for those that are shown is it traced who wrote the lines that they replace."""
    fixes = {file.fix.commit.id for file in project.faulty_files}
    requests: dict[int, LineRequest] = {
        index: (change.whole.parents[0], part.file.change.old_path or "", part.removed)
        for index, part in enumerate(parts[:MOST_SHOWN])
        if part.removed
    }
    writers = dict(zip(requests, project.origins.writers(list(requests.values())), strict=True))
    graph, hunks = project.history.graph, []
    of_file = {file: _file_reasons(project, change, file) for file in {part.file for part in parts}}
    for index, part in enumerate(parts):
        reasons = [_size_reason(part)]
        if undone := [graph[id] for id in writers.get(index, ()) if id in fixes]:
            reasons.append(_naming("changes lines that a bug fix wrote:", undone))
        place = part.file.change.path, part.function, part.lines[0] + 1, part.lines[-1] + 1
        hunks.append(RiskyHunk(*place, reasons + of_file[part.file]))
    return hunks


def _size_reason(part: Part) -> Reason:
    if not part.code:
        return Reason("only removes, moves or comments code")
    conditions = count_branches(part.code)
    return Reason(
        counted(len(part.code), "new line")
        + " of code"
        + f" with {counted(conditions, 'condition')}" * bool(conditions)
    )


def _file_reasons(project: CommitProject, change: Change, file: ChangedFile) -> list[Reason]:
    if not file.change.old_path:
        return [Reason("the file is new")]
    touches, reasons = project.measurer.touches(change.whole, file), []
    earlier, names = [commit for commit, _ in touches], {own.path for _, own in touches}
    if fixes := [fixed.fix for fixed in project.faulty_files if fixed.change.path in names]:
        bugs = counted(len({fix.bug for fix in fixes}), "bug")
        reasons.append(_naming(f"the file has had {bugs}, the last fixed by", [fix.commit for fix in fixes]))
    if (recent := project.measurer.activity(earlier, change.whole.committed)["recent_changes"]) >= _BUSY:
        reasons.append(Reason(f"the file changed {recent} times in the last {RECENT_DAYS} days"))
    if {commit.author for commit in earlier}.isdisjoint(commit.author for commit in change.commits):
        reasons.append(Reason("its author is new to the file"))
    return reasons


def _naming(text: str, commits: Sequence[Commit]) -> Reason:
    last = max(commits, key=lambda commit: commit.committed)
    return Reason(f"{text} {last.id[:10]} of {day(last.committed)}", subject_of(last.message)[:80])
