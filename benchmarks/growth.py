"""Time and memory at ten times the commits, the releases or the files, on made-up Java histories."""

import tempfile
from pathlib import Path
from random import Random

from benchmarks.timing import LABELKIT, parser, time_process
from labelkit.example import JavaMethod, class_path, class_text
from labelkit.history.importing import import_history

USUAL = {"commits": 3000, "releases": 10, "files": 1000}


def build(repository: Path, commits: int, releases: int, files: int) -> None:
    random, stream = Random(0), []
    classes = {
        f"Part{n}": [JavaMethod(8 * n + m, random.random() < 0.1) for m in range(8)] for n in range(files)
    }
    names = list(classes)
    # In one folder of thousands, git's own time for a commit would grow with the number of files.
    folders = {name: f"area{n // 400}/part{n // 20}" for n, name in enumerate(names)}
    for number in range(commits):
        changed = random.sample(names, 2) if number else names
        is_fix = number % 4 == 1
        for name in changed if number else ():
            at = random.randrange(8)
            classes[name][at] = JavaMethod(
                classes[name][at].number if is_fix else 8 * files + number, not is_fix
            )
        message = "Fix a bound" if is_fix else "Rework"
        stream.append(f"commit refs/heads/main\ncommitter a <a@example.org> {10**9 + 3600 * number} +0000\n")
        stream.append(f"data {len(message)}\n{message}\n")
        for name in changed:
            text = class_text(name, tuple(classes[name]))
            stream.append(f"M 644 inline {folders[name]}/{class_path(name)}\ndata {len(text)}\n{text}\n")
        if number % (commits // releases) == 0:
            stream.append(f"reset refs/tags/v1.{number}\nfrom refs/heads/main\n\n")
    import_history(repository, "".join(stream).encode())


def main() -> None:
    parser(__doc__).parse_args()
    usual = {}
    for grown in (None, *USUAL):
        with tempfile.TemporaryDirectory() as folder:
            repository, mined = Path(folder, "parts.git"), Path(folder, "mined")
            build(repository, **{name: size * (10 if name == grown else 1) for name, size in USUAL.items()})
            commands = {
                "mine": ["mine", repository, "-o", mined],
                "scan --dataset": ["scan", repository, "--dataset", mined],
                "scan": ["scan", repository],
                "predict": ["predict", repository],
            }
            for name, arguments in commands.items():
                timing = time_process([*LABELKIT, *arguments])
                base = usual.setdefault(name, timing)
                growth = (
                    f"time x{timing.seconds / base.seconds:.1f}, memory "
                    f"x{timing.peak_megabytes / base.peak_megabytes:.1f}"
                )
                print(
                    f"{name}, {f'ten times the {grown}' if grown else USUAL}: {timing}; {growth}", flush=True
                )


if __name__ == "__main__":
    main()
