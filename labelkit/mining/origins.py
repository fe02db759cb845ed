"""Which commits wrote the code that a study's fixes changed."""

from collections.abc import Mapping, Sequence

from labelkit.fixes import Fix, FixedFile
from labelkit.mining.edits import Edit
from labelkit.mining.study import Study


def statement_origins(study: Study, edits: Mapping[FixedFile, Edit]) -> dict[FixedFile, dict[int, list[str]]]:
    """For each statement that an edit blames, by its position, the commits that first wrote its lines."""

    def request(fixed: FixedFile) -> tuple[str, str, tuple[int, ...]]:
        lines = {line for lines in edits[fixed].suspect_lines.values() for line in lines}
        return fixed.fix.commit.parents[0], fixed.path, tuple(sorted(lines))

    def trace(todo: list[tuple[str, str, tuple[int, ...]]]) -> list[tuple[tuple, dict[int, str | None]]]:
        traced = study.szz.trace_lines(todo)
        return [
            (asked, {line: origins[line].commit if line in origins else None for line in asked[2]})
            for asked, origins in zip(todo, traced, strict=True)
        ]

    requests = {fixed: request(fixed) for fixed in edits}
    kind = f"origins {study.ignore_revs_blob}"
    found = dict(study.cache.fill(kind, requests.values(), trace, keep=lambda lines: all(lines.values())))
    origins = {}
    for fixed, edit in edits.items():
        commit_of = found[requests[fixed]]
        if not all(commit_of.values()):
            study.untraced[fixed.fix.commit.id] = f"an earlier version of {fixed.path} cannot be read"
        origins[fixed] = {
            position: sorted({commit for line in lines if (commit := commit_of[line])})
            for position, lines in edit.suspect_lines.items()
        }
    return origins


def introducers(
    study: Study, fixed_files: Sequence[FixedFile], variant: str
) -> dict[FixedFile, tuple[str, ...]]:
    """What an SZZ variant names for each of these files of a fix."""
    if not fixed_files:
        return {}
    files: dict[Fix, list[FixedFile]] = {}
    for fixed in fixed_files:
        files.setdefault(fixed.fix, []).append(fixed)
    found = dict(zip(files, study.szz.find_introducers(list(files), variant, files), strict=True))
    named = {}
    for fixed in fixed_files:
        commit, result = fixed.fix.commit.id, found[fixed.fix]
        if reason := result.skipped.get(fixed.path) or result.error:
            study.untraced[commit] = reason
        named[fixed] = tuple(sorted(result.by_file.get(fixed.path, ())))
    return named
