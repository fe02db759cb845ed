"""Mine a made-up history with Kafka's commits and rows, then one with ten times both, and read the result."""

import tempfile
from pathlib import Path

from benchmarks.growth import build
from benchmarks.timing import LABELKIT, parser, time_process

KAFKA = {"commits": 21_000, "releases": 74, "files": 1_710}
TEN_TIMES = {"commits": 210_000, "releases": 148, "files": 8_550}


def main() -> None:
    parser(__doc__).parse_args()
    timings = []
    for sizes in (KAFKA, TEN_TIMES):
        with tempfile.TemporaryDirectory() as folder:
            repository, mined = Path(folder, "parts.git"), Path(folder, "mined")
            build(repository, **sizes)
            timings.append(time_process([*LABELKIT, "mine", repository, "-o", mined]))
            print(f"mine, {sizes}: {timings[-1]}", flush=True)
            if sizes is TEN_TIMES:
                print(f"  {timings[1].cpu_seconds / timings[0].cpu_seconds:.1f} times the CPU time")
                for command, *options in (["clean"], ["benchmark", "--methods", "manual-down,nb"]):
                    print(f"{command}: {time_process([*LABELKIT, command, mined, *options])}", flush=True)


if __name__ == "__main__":
    main()
