"""Compare each function's complexity with lizard's on real code, and the time that both take.

lizard runs with its `nonstrict` extension, since labelkit does not count `&&` and `||`. Functions are
paired by the line on which they start.
"""

import statistics
import time
from collections import Counter
from pathlib import Path

import lizard
from scipy.stats import spearmanr

from benchmarks.timing import parser
from labelkit.history import Repository
from labelkit.source import language_of, parse

PROJECTS = {
    "Java": ("apache/logging-flume", "release-1.8.0"),
    "Python": ("pallets/click", "2c8cd3ac95"),
    "C": ("DaveGamble/cJSON", "a29814f285"),
    "C++": ("google/leveldb", "78a352f47e"),
    "C#": ("serilog/serilog", "60935b4d7a"),
    "JavaScript": ("expressjs/express", "a3714473fe"),
    "TypeScript": ("sindresorhus/ky", "3419113b48"),
    "Go": ("spf13/cobra", "adbc881390"),
    "Rust": ("sharkdp/fd", "ee20f426dd"),
    "Ruby": ("rack/rack", "8bf4eb0784"),
    "PHP": ("Seldaek/monolog", "57eb102834"),
    "Kotlin": ("square/moshi", "889013ec2e"),
    "Scala": ("com-lihaoyi/os-lib", "e237000cbd"),
}
LIZARD = lizard.FileAnalyzer(lizard.get_extensions(["nonstrict"]))


def sources(clone: Path, revision: str, name: str) -> dict[str, bytes]:
    repository = Repository(clone)
    (commit,) = repository.resolve([revision])
    if commit is None:
        raise SystemExit(f"{clone} has no revision {revision}.")
    files = repository.files(commit)
    paths = [path for path in files if (language := language_of(path)) and language.name == name]
    contents = repository.blobs.contents(files[path] for path in paths)
    return {path: content for path in paths if (content := contents[files[path]])}


def alone_on_their_line(functions: list[tuple[int, int]]) -> dict[int, int]:
    starts = Counter(line for line, _ in functions)
    return {line: complexity for line, complexity in functions if starts[line] == 1}


def compare(files: dict[str, bytes]) -> tuple[int, list[tuple[int, int]]]:
    """How many functions with a body we find, and both complexities of those that lizard finds too."""
    found, pairs = 0, []
    for path, content in files.items():
        sizes, _ = parse(path, content).sizes_and_facts()
        ours = [(one.line + 1, one.complexity) for one in sizes.functions or [] if one.complexity]
        listed = LIZARD.analyze_source_code(path, content.decode(errors="replace")).function_list
        theirs = alone_on_their_line([(one.start_line, one.cyclomatic_complexity) for one in listed])
        found += len(ours)
        pairs += [
            (value, theirs[line]) for line, value in alone_on_their_line(ours).items() if line in theirs
        ]
    return found, pairs


def speed_ratio(files: dict[str, bytes]) -> float:
    started = time.process_time()
    for path, content in files.items():
        parse(path, content).measure()
    between = time.process_time()
    for path, content in files.items():
        LIZARD.analyze_source_code(path, content.decode(errors="replace"))
    return (time.process_time() - between) / (between - started)


def main() -> None:
    arguments = parser(__doc__).parse_args()
    print("| Language | Project | Functions | Paired | Equal | Spearman | Times as fast |")
    print("|---" * 7 + "|")
    for name, (project, revision) in PROJECTS.items():
        files = sources(arguments.repos / project, revision, name)
        found, pairs = compare(files)
        equal = statistics.fmean(ours == theirs for ours, theirs in pairs)
        ratio = statistics.median(speed_ratio(files) for _ in range(arguments.runs))
        correlation = spearmanr(pairs).statistic
        print(
            f"| {name} | {project} | {found} | {len(pairs)} | {equal:.1%} | {correlation:.3f} | {ratio:.1f} |"
        )


if __name__ == "__main__":
    main()
