"""Compare the commits found for each function with those that parsing every version of its file gives.

The plain way knows a function by its name, so it takes the last release's functions, and only the commits
after which the file has a function of that name.
"""

import random
from collections import Counter

from benchmarks.timing import parser
from labelkit.history import Repository
from labelkit.mining.levels import MethodLevel
from labelkit.mining.options import Options
from labelkit.mining.project import read_project
from labelkit.source import parse

_FILES = 25


def texts(path: str, content: bytes) -> dict[str, bytes]:
    """Each function's lines from its name on, without the named functions inside it."""
    code, lines = parse(path, content), content.split(b"\n")
    spans = [(name, start, end) for name, start, end in code.functions]
    owners = {line: name for name, start, end in spans for line in range(start, end + 1)}
    named = [one for one in getattr(code, "all_functions", ()) if one.name and one.complexity]
    return {
        name: b"\n".join(lines[line] for line in range(one.header, end + 1) if owners.get(line) == name)
        for (name, _, end), one in zip(spans, named, strict=True)
    }


def compare(repository: Repository, show: bool) -> Counter[str]:
    options = Options.of({})
    timeline, sources = options.scope.timeline(repository), options.fix_sources(repository)
    project = read_project(
        repository,
        timeline,
        sources,
        options.scope.files,
        options.rules,
        features=True,
        jobs=None,
        level="method",
    )
    level, history, release = MethodLevel(project), project.history, project.releases[-1]
    rows, blobs, counts = project.modules.rows[-1], project.modules.blobs[-1], Counter()
    for path in random.Random(0).sample(list(rows), min(_FILES, len(rows))):
        lineages = level.pasts.lineages.get((path, blobs[path]), ())
        found = {
            name: {change.commit.id for change in level.pasts.changes(lineage, release)}
            for name, lineage in zip(level.functions.of(rows[path]), lineages, strict=True)
            if "#" not in name and "<" not in name
        }
        touches = history.files.behind(path, history.containment, history.bit(release))
        for commit, change in random.Random(0).sample(touches, min(20, len(touches))):
            contents = repository.blobs.contents(filter(None, (change.old_blob, change.new_blob)))
            old, new = (
                texts(path, contents.get(blob or "", b"")) for blob in (change.old_blob, change.new_blob)
            )
            for name in found.keys() & new.keys() & old.keys():
                verdict = {(1, 1): "both", (1, 0): "missed", (0, 1): "extra", (0, 0): "neither"}[
                    old[name] != new[name], commit.id in found[name]
                ]
                counts[verdict] += 1
                if show and verdict in ("missed", "extra"):
                    print(verdict, commit.id[:10], change.path, name)
    return counts


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("names", nargs="+", metavar="OWNER/NAME")
    arguments.add_argument("--errors", action="store_true", help="list the disagreements")
    options = arguments.parse_args()
    for name in options.names:
        with Repository(options.repos / name) as repository:
            counts = compare(repository, options.errors)
        both, missed, extra = counts["both"], counts["missed"], counts["extra"]
        precision, recall = both / (both + extra), both / (both + missed)
        print(f"{name}: precision {precision:.3f}, recall {recall:.3f}, of {both + missed} changes")


if __name__ == "__main__":
    main()
