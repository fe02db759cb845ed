"""`predict` on a change to Maven, against `mine`.

    python -m benchmarks.change_speed --repos REPOS

The cache is warmed by a change 20 commits earlier, as in CI, where the base moves on.
"""

import tempfile
from pathlib import Path

from benchmarks.timing import LABELKIT, parser, time_process


def main() -> None:
    maven = parser(__doc__).parse_args().repos / "apache/maven"
    with tempfile.TemporaryDirectory() as folder:
        for name, command, cache in (
            ("mine, cold", ["mine"], "mine"),
            ("mine, warm", ["mine"], "mine"),
            ("predict, cold", ["predict", "--rev", "HEAD~30..HEAD~20"], "predict"),
            ("predict, warm", ["predict", "--rev", "HEAD~10..HEAD"], "predict"),
        ):
            timing = time_process([*LABELKIT, *command, maven, "--jobs", 1], cache=Path(folder, cache))
            print(f"{name}: {timing}", flush=True)


if __name__ == "__main__":
    main()
