"""`benchmark`: the C4.5 methods against a plain loop of trees, Menzies11's use of cores, memory on NASA."""

import sys

from benchmarks.timing import LABELKIT, parser, print_ratio, time_process
from labelkit.runtime.parallel import worker_count

PEER = [sys.executable, "-m", "benchmarks.plain_loops", "trees"]


def main() -> None:
    given = parser(__doc__).parse_args()
    promise = given.data / "cpdp/PROMISE"
    plain = time_process([*PEER, promise, "plain"], given.runs)
    for method in ("camargo-cruz09", "turhan09", "watanabe08"):
        ours = time_process([*LABELKIT, "benchmark", promise, "--methods", method, "--quiet"], given.runs)
        print_ratio(f"{method} on PROMISE, against a tree per target", ours, plain)
        same = time_process([*PEER, promise, method], given.runs)
        print_ratio(f"{method} on PROMISE, against the same method with that tree", ours, same)

    local = time_process([*LABELKIT, "benchmark", promise, "--methods", "menzies11", "--quiet"])
    busy = local.cpu_seconds / local.seconds
    print(f"menzies11 on PROMISE: {local}, {busy:.1f} of {worker_count(None)} cores busy")
    print(
        f"all methods on NASA: {time_process([*LABELKIT, 'benchmark', given.data / 'cpdp/NASA', '--quiet'])}"
    )


if __name__ == "__main__":
    main()
