"""How often variant `b` names the commit that `git blame` names, over all published fixes' removed lines."""

import json
import re
from pathlib import Path

from benchmarks.szz_peer import PROJECTS, published_fixes
from benchmarks.szz_training import fixes_of
from benchmarks.timing import parser
from labelkit.history import Repository
from labelkit.szz.cases import read_cases
from labelkit.szz.engine import Szz

_BLAMED_LINE = re.compile(rb"^([0-9a-f]{40}) \d+ \d+", re.MULTILINE)


def stand_in_for_missing_blobs(repository: Repository) -> None:
    """In a partial clone git blame gives up at any missing blob that it tries as the source of a rename."""
    objects = repository.git.run("rev-list", "--objects", "--quiet", "--missing=print", "--all")
    repository.git.stand_in_for(objects.decode().replace("?", "").split())


def git_blame(repository: Repository, commit: str, path: str) -> list[str]:
    output = repository.git.run("blame", "--porcelain", commit, "--", path)
    return [id.decode() for id in _BLAMED_LINE.findall(output)]


def compare(project: str, data: Path, repos: Path, cache: Path | None) -> None:
    repository = Repository(repos / PROJECTS[project])
    fixes = fixes_of(repository, published_fixes(data, project))
    engine = Szz(repository)
    reference = Repository(repos / PROJECTS[project])
    stand_in_for_missing_blobs(reference)
    files = [
        file
        for cases in read_cases(repository.blobs, engine.read_fixes(fixes))
        for case in cases
        for file in case.files
    ]
    requests = [(file.before.commit, file.before.path, file.removed) for file in files if file.removed]
    saved = cache / f"blame-{project}.json" if cache else None
    answers = json.loads(saved.read_text()) if saved and saved.exists() else {}
    same = compared = 0
    for (commit, path, lines), origins in zip(requests, engine.trace_lines(requests, "b"), strict=True):
        key = f"{commit}:{path}"
        if key not in answers:
            blamed = git_blame(reference, commit, path)
            answers[key] = [blamed[line] for line in lines]
        for line, expected in zip(lines, answers[key], strict=True):
            compared += 1
            same += line in origins and origins[line].commit == expected
    if saved:
        saved.write_text(json.dumps(answers))
    print(f"{project}: {len(fixes)} fixes, {same} of {compared} lines agree ({same / compared:.3%})")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--cache", type=Path, help="a folder that keeps git blame's answers")
    options = arguments.parse_args()
    for project in PROJECTS:
        compare(project, options.data, options.repos, options.cache)


if __name__ == "__main__":
    main()
