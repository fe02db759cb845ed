"""The share of files whose functions cannot be made out, per language, on real projects.

"Grammar alone" is the share in which tree-sitter, given the file as it is, finds an error.
"""

import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import parser
from labelkit.history import Repository
from labelkit.source import language_of, parse
from labelkit.source.code import SourceCode
from labelkit.source.grammars import parse_tree

FILES_PER_PROJECT = 500
STUDIED = {
    "apache/kafka": "1eb7644349",
    "pallets/click": "2c8cd3ac95",
    "libexpat/libexpat": "1185697878",
    "madler/zlib": "d201f04c72",
    "fmtlib/fmt": "60ccad511f",
    "serilog/serilog": "60935b4d7a",
    "expressjs/express": "a3714473fe",
    "changesets/changesets": "5322174b27",
    "gin-gonic/gin": "dcaa4296d1",
    "BurntSushi/ripgrep": "3fce3b5bb0",
    "tokio-rs/tracing": "f40ccdaa03",
    "square/okio": "4164f2976a",
    "square/kotlinpoet": "be2de914ce",
}
"""The projects on which the rules were chosen."""
HELD_OUT = {
    "libuv/libuv": "6179e7af87",
    "google/leveldb": "78a352f47e",
    "JamesNK/Newtonsoft.Json": "09bb545d72",
    "sindresorhus/ky": "3419113b48",
    "colinhacks/zod": "e516c3baf2",
    "spf13/cobra": "adbc881390",
    "sharkdp/fd": "ee20f426dd",
    "rack/rack": "8bf4eb0784",
    "Seldaek/monolog": "57eb102834",
    "square/moshi": "889013ec2e",
    "Kotlin/kotlinx.serialization": "370c4e3780",
    "com-lihaoyi/os-lib": "e237000cbd",
    "typelevel/cats-effect": "28e774e8e3",
}


def sample(repos: Path, projects: dict[str, str]) -> Iterator[tuple[str, bytes]]:
    """The path and content of the projects' source files, drawn at random where there are too many."""
    for project, revision in projects.items():
        repository = Repository(repos / project)
        (commit,) = repository.resolve([revision])
        if commit is None:
            raise SystemExit(f"{project} has no revision {revision}.")
        files = repository.files(commit)
        paths = sorted(filter(language_of, files))
        paths = random.Random(0).sample(paths, min(len(paths), FILES_PER_PROJECT))
        contents = dict(repository.blobs([files[path] for path in paths]))
        yield from ((f"{project}/{path}", data) for path in paths if (data := contents[files[path]]))


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--list", action="store_true", help="name the misparsed files")
    arguments = options.parse_args()
    print("| Language | Files | Grammar alone | Misparsed | Of them held out | Misparsed |")
    print("|---" * 6 + "|")
    counts: dict[str, Counter[str]] = {}
    for projects in (STUDIED, HELD_OUT):
        for path, data in sample(arguments.repos, projects):
            if isinstance(code := parse(path, data), SourceCode):
                count = counts.setdefault(code.language.name, Counter())
                count.update(files=1, misparsed=int(code.misparsed))
                count.update(errors=int(parse_tree(code.language, code.source + b"\n").has_error))
                if projects is HELD_OUT:
                    count.update(held=1, held_misparsed=int(code.misparsed))
                if arguments.list and code.misparsed:
                    print(path)
    for name, count in sorted(counts.items()):
        files, held = count["files"], count["held"]
        shares = f"{count['errors'] / files:.1%} | {count['misparsed'] / files:.1%}"
        held_share = f"{count['held_misparsed'] / held:.1%}" if held else ""
        print(f"| {name} | {files:,} | {shares} | {held:,} | {held_share} |")


if __name__ == "__main__":
    main()
