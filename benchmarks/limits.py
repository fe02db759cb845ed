"""Repositories, source files and archives past each limit, read with 2 GB of memory a process.

Each must be refused with a message, or be read with the oversized file skipped and named.
"""

import gzip
import io
import json
import os
import re
import resource
import subprocess
import sys
import tarfile
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.timing import LABELKIT, parser
from tests.support.shop import build_shop, java

MB = 1 << 20
CAP_BYTES = 2 << 30
PATIENCE_CPU_SECONDS = 20

REFUSAL = re.compile("the limit of|cannot be read")

Commands = list[list[str]]
ON_A_REPOSITORY = [["mine", "shop"], ["szz", "shop", "--fix", "HEAD"]]
ON_ARCHIVES = [["scan", "releases", "--dataset", "shop-1.0.csv"]]


def with_source(folder: Path, unit: bytes, times: int) -> Commands:
    """A release holds the file, and a fix changes it."""
    repo = build_shop(folder / "shop")
    repo.git("config", "core.compression", "1")
    for value, message, tag in (("1", "Add a table", "v3.0"), ("2", "Fix the wrong table", None)):
        content = b"class Big { int a = " + value.encode() + b";\n" + unit * times + b"}\n"
        repo.commit(message, {"src/Big.java": content}, tag=tag)
    return ON_A_REPOSITORY


def with_many_files(folder: Path) -> Commands:
    """100 million files in a few kilobytes of nested folders."""
    repo = build_shop(folder / "shop")
    tree = repo.git("rev-parse", "HEAD:src")
    for _ in range(8):
        listing = "".join(f"040000 tree {tree}\t{n}\n" for n in range(10))
        tree = subprocess.check_output(["git", "mktree"], cwd=repo, input=listing, text=True).strip()
    repo.git("update-ref", "HEAD", repo.git("commit-tree", tree, "-p", "HEAD", "-m", "Add folders"))
    repo.tag("v3.0")
    return ON_A_REPOSITORY[:1]


def archive(folder: Path, suffix: str) -> Path:
    (folder / "shop-1.0.csv").write_text("module,loc,bug\nCart.java,9,1\nBig.java,9,0\n")
    (folder / "releases").mkdir()
    return folder / f"releases/shop-1.0{suffix}"


def zipped(folder: Path, sizes: list[int], declared: int | None = None) -> Commands:
    with zipfile.ZipFile(archive(folder, ".zip"), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        file.writestr("Cart.java", java("Cart", "x"))
        for number, megabytes in enumerate(sizes):
            with file.open(f"Big{number or ''}.java", "w") as member:
                member.writelines([b" " * MB] * megabytes)
        if declared:
            file.filelist[-1].file_size = declared
    return ON_ARCHIVES


def tarred(folder: Path, sizes: list[int], kind: bytes = tarfile.REGTYPE, random: bool = False) -> Commands:
    """gzip streams may be joined, so a megabyte is compressed only once."""
    megabyte = gzip.compress(os.urandom(MB) if random else b" " * MB, 1)
    headers = io.BytesIO()
    with archive(folder, ".tar.gz").open("wb") as file:
        for name, size, content in members(sizes):
            info = tarfile.TarInfo(name)
            info.size, info.type = size, tarfile.REGTYPE if content else kind
            headers.write(info.tobuf() + content)
            if size:
                file.writelines([gzip.compress(headers.getvalue(), 1), *[megabyte] * (size // MB)])
                headers = io.BytesIO()
        file.write(gzip.compress(headers.getvalue() + bytes(1024), 1))
    return ON_ARCHIVES


def members(sizes: list[int]) -> Iterator[tuple[str, int, bytes]]:
    yield "Cart.java", 512, java("Cart", "x").encode().ljust(512)
    for number, megabytes in enumerate(sizes):
        yield f"Big{number or ''}.java", megabytes * MB, b""


CASES: dict[str, Callable[[Path], Commands]] = {
    "source of 17 MB": partial(with_source, unit=b"int b = 1234567;\n", times=MB),
    "source of 200 MB, in empty lines": partial(with_source, unit=b"\n", times=200 * MB),
    "source of 300 MB": partial(with_source, unit=b"int b = 12345;\n", times=20 * MB),
    "brackets a million deep": partial(with_source, unit=b"{", times=MB),
    "a sum of a million terms": partial(with_source, unit=b"+1", times=MB),
    "100 million files": with_many_files,
    "zip, member of 300 MB": partial(zipped, sizes=[300]),
    "zip, 5 GB declared": partial(zipped, sizes=[1], declared=5 << 30),
    "zip, 1,500 MB declared as 1 kB": partial(zipped, sizes=[1500], declared=1000),
    "zip, 500,001 members": partial(zipped, sizes=[0] * 500_000),
    "tar, member of 5 GB": partial(tarred, sizes=[5000]),
    "tar, 5 GB in members of 10 MB": partial(tarred, sizes=[10] * 500),
    "tar, 5 GB that do not compress": partial(tarred, sizes=[10] * 500, random=True),
    "tar, a name of 3 GB": partial(tarred, sizes=[3000], kind=tarfile.GNUTYPE_LONGNAME),
    "tar, 500,001 members": partial(tarred, sizes=[0] * 500_000),
}


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (PATIENCE_CPU_SECONDS, PATIENCE_CPU_SECONDS))


def outcome(command: list[str], folder: Path) -> tuple[bool, str]:
    environment = os.environ | {"LABELKIT_CACHE": str(folder / "cache"), "PYTHONPATH": sys.path[0]}
    done = subprocess.run(
        [*LABELKIT, *command, "--jobs", "1", "--json"],
        cwd=folder,
        env=environment,
        preexec_fn=cap,
        capture_output=True,
        text=True,
    )
    last_line = done.stderr.strip().rpartition("\n")[2]
    if done.returncode:
        refused = done.returncode == 2 and bool(REFUSAL.search(last_line))
        return refused, f"status {done.returncode}: {last_line}"
    skipped = json.dumps(json.loads(done.stdout)["skipped"])
    if command[0] == "szz" and "reason" not in skipped:
        return True, "traced"
    return "Big.java" in skipped or "limit" in skipped, f"skipped {skipped}"


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("only", nargs="*", help="words that pick the cases")
    only, failures = arguments.parse_args().only, 0
    for name, build in CASES.items():
        if only and not any(word in name for word in only):
            continue
        with tempfile.TemporaryDirectory() as folder:
            for command in build(Path(folder)):
                started, before = time.perf_counter(), sum(os.times()[2:4])
                passed, what = outcome(command, Path(folder))
                cost = f"{time.perf_counter() - started:.1f} s, {sum(os.times()[2:4]) - before:.1f} CPU s"
                print(
                    f"{'ok' if passed else 'FAILED'}: {name}, {command[0]}, {cost}: {what[:200]}", flush=True
                )
                failures += not passed
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
