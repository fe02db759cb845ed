"""Whether reading only what changed gives what reading the whole file does, on real histories."""

import random
import time
from collections import defaultdict

from benchmarks.timing import parser
from labelkit.history import Repository
from labelkit.history.log import History, Timeline
from labelkit.source import SOURCE_SUFFIXES, Code, SourceTooLarge, parse
from labelkit.source.languages import JAVA, language_of
from labelkit.source.versions import parse_version

_VERSIONS_A_FILE = 25


def facts(code: Code) -> dict[str, object]:
    """All that is asked of a version. Java is measured from a whole tree."""
    plain = code.unstyled
    return {
        "statements": plain.located,
        "lines": plain.lines,
        "functions": code.functions,
        "hash": code.hash,
        "measures": language_of(code.path) is JAVA or code.measure(),
    }


def compare(repository: Repository, count: int, seed: int) -> int:
    blobs, chance = defaultdict(list), random.Random(seed)
    with History(repository, Timeline([]), SOURCE_SUFFIXES, jobs=1) as history:
        changes = [change for _, change in history.files.touches if change.new_blob]
    for change in changes:
        blobs[change.path].append(change.new_blob)
    seconds, read, wrong = {parse: 0.0, parse_version: 0.0}, 0, 0
    while read < count:
        path = chance.choice(changes).path
        first = chance.randrange(max(1, len(blobs[path]) - _VERSIONS_A_FILE))
        for blob, content in repository.blobs.contents(blobs[path][first : first + _VERSIONS_A_FILE]).items():
            found = []
            for reader in seconds:
                started = time.process_time()
                try:
                    found.append(facts(reader(path, content)))
                except SourceTooLarge:
                    found.append({})
                seconds[reader] += time.process_time() - started
            read, wrong = read + 1, wrong + (found[0] != found[1])
            if found[0] != found[1]:
                print(path, blob, [name for name in found[0] if found[0][name] != found[1].get(name)])
    print(
        f"{repository.name}: {wrong} of {read} versions differ; "
        f"{seconds[parse]:.1f} s whole, {seconds[parse_version]:.1f} s by changes"
    )
    return wrong


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("projects", nargs="+", help="as OWNER/NAME")
    arguments.add_argument("--versions", type=int, default=1500, help="how many to compare in each")
    arguments.add_argument("--seed", type=int, default=0)
    options = arguments.parse_args()
    wrong = [
        compare(Repository(options.repos / name), options.versions, options.seed) for name in options.projects
    ]
    raise SystemExit(any(wrong))


if __name__ == "__main__":
    main()
