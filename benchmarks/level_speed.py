"""What `mine --level method` costs beside `--level file`."""

from benchmarks.timing import LABELKIT, parser, time_process


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("names", nargs="+", metavar="OWNER/NAME")
    options = arguments.parse_args()
    for name in options.names:
        files, functions = (
            time_process([*LABELKIT, "mine", options.repos / name, "--level", level], options.runs)
            for level in ("file", "method")
        )
        ratio = functions.cpu_seconds / files.cpu_seconds
        print(f"{name}: file {files}, method {functions}: {ratio:.2f} times the CPU time", flush=True)


if __name__ == "__main__":
    main()
