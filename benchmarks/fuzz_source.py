"""Give cut-off and mutated files to everything that reads source, and check what must always hold.

With --repos the files are those of benchmarks.misparses, and otherwise the fixtures. Each language
runs in a process of its own, so that a hang or a crash is reported. A failing input is saved.
"""

import faulthandler
import marshal
import multiprocessing
import random
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks import misparses
from benchmarks.timing import parser
from labelkit.source import (
    SOURCE_FEATURES,
    ReleaseFeatures,
    SourceTooLarge,
    identifiers,
    language_of,
    parse,
    parsed_cleanly,
    without_inline_tests,
    without_names,
)

FIXTURES = Path(__file__).parent.parent / "fixtures" / "source"
SECONDS_PER_CASE = 30
LARGEST_FILE = 20_000
FRAGMENTS = [
    *(bytes([byte]) for byte in b" \t\n\r\f\v\\\"'`#@$?{}()[];:,.<>=/%_\x00\x01\x04\x85\xe9"),
    *b'/* */ // """ ${ #{ R"( r#" <<A <<<A <?php ?> <a> </a> => -> :: ... @A( #[test] #[cfg(test)]'.split(),
    *b"class def fun fn func function operator template< if else case end do get() constructor".split(),
    *(b"\r\n", b"\\\n", b"\n#if A\n", b"\n#else\n", b"\n#endif\n", b"\n=begin\n", b"\xef\xbb\xbf"),
]


def mutate(data: bytes, chance: random.Random) -> bytes:
    for _ in range(chance.choice((1, 1, 2, 5))):
        at, other = chance.randint(0, len(data)), chance.randint(0, len(data))
        before, after, length = data[:at], data[at:], chance.choice((1, 5, 40, 400))
        data = chance.choice(
            (
                before,
                before + chance.choice(FRAGMENTS),
                after,
                before + after[length:],
                before + data[other : other + length] + after,
                before + chance.choice(FRAGMENTS) + after,
                before + chance.choice(FRAGMENTS) * length + after,
                before + chance.randbytes(min(length, 5)) + after,
            )
        )
    return data


def check(path: str, data: bytes, features: ReleaseFeatures, release: dict) -> None:
    """`release` holds the measures of the last few files, among which this one takes its place."""
    code = parse(path, data)
    line_count = data.count(b"\n") + (data[-1:] not in b"\n")
    assert len(code.lines) == line_count
    assert len(code.statements) == len(code.statement_lines)
    assert all(0 <= first <= last < line_count for first, last in code.statement_lines)
    assert code.statement_lines == sorted(code.statement_lines)
    assert code.hash or not (code.statements or code.class_hashes)
    assert all(code.class_hashes.values())
    for statement in code.statements:
        names = identifiers(statement, language_of(path))
        assert without_names(statement, language_of(path)).count(b"_") >= len(names)

    assert all(0 <= start <= end < line_count for _, start, end in code.functions)
    assert len({function.name for function in code.functions}) == len(code.functions)
    assert all(function.name.encode() for function in code.functions)
    product = without_inline_tests(path, data)
    assert product.count(b"\n") == data.count(b"\n")

    release[path] = marshal.loads(marshal.dumps(code.measure()))
    if len(release) > 5:
        del release[next(name for name in release if name != path)]
    rows = features.of(release)
    assert rows == ReleaseFeatures().of(release)
    row = dict(zip(SOURCE_FEATURES, rows[path], strict=True))
    assert all(value is None or value >= 0 for value in row.values())
    assert row["loc"] <= line_count + data.count(b"\r")
    assert (row["NMIMP"] is not None) == parsed_cleanly(release[path])


def fuzz(files: list[tuple[str, bytes]], cases: int, seed: int, saved: Path) -> None:
    chance, features, release = random.Random(seed), ReleaseFeatures(), {}
    for _ in range(cases):
        path, original = chance.choice(files)
        data = mutate(original, chance)
        copy = saved.with_suffix(Path(path).suffix)
        copy.write_bytes(data)
        # The watchdog is a thread in C, so it also ends a grammar that never returns.
        faulthandler.dump_traceback_later(SECONDS_PER_CASE, exit=True)
        try:
            check(path, data, features, release)
        except SourceTooLarge as refusal:
            print(refusal)
        copy.unlink()
    faulthandler.cancel_dump_traceback_later()


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--cases", type=int, default=1000, help="inputs per language")
    options.add_argument("--seed", type=int, default=0)
    arguments = options.parse_args()
    if arguments.repos:
        files = list(misparses.sample(arguments.repos, misparses.STUDIED | misparses.HELD_OUT))
    else:
        files = [(file.name, file.read_bytes()) for file in sorted(FIXTURES.glob("*/*"))]
    by_language = defaultdict(list)
    for path, data in files:
        if len(data) <= LARGEST_FILE and (language := language_of(path)):
            by_language[language.name].append((path, data))
    folder = Path(tempfile.mkdtemp(prefix="fuzz-"))
    for name, own in sorted(by_language.items()):
        process = multiprocessing.Process(
            target=fuzz, args=(own, arguments.cases, arguments.seed, folder / name)
        )
        process.start()
        process.join()
        print(f"{name}: {'failed' if process.exitcode else 'passed'}", flush=True)
    if any(folder.iterdir()):
        raise SystemExit(f"The inputs that failed are in {folder}.")
    folder.rmdir()


if __name__ == "__main__":
    main()
