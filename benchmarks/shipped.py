"""Audit and benchmark three public data sets from their authors' repositories, with no file changed.

`--repos` holds clones of the projects, and `--data` checkouts of hosseinkshvrz/apachejit,
awsm-research/Rnalytica and awsm-research/line-level-defect-prediction under their own names.
"""

import labelkit
from benchmarks.timing import parser

JIT = "apachejit/dataset/apachejit_test_small.csv"
EXTDATA = "Rnalytica/inst/extdata"
AUDITS = [
    ("kafka", JIT, {}),
    ("groovy", JIT, {}),
    ("ant", f"{EXTDATA}/terapromise/ck/ant-*", {}),
    ("groovy", f"{EXTDATA}/jira/groovy-*", {"label": "RealBug", "labelled_by": "affected-version"}),
    ("groovy", "line-level-defect-prediction/Dataset/File-level/groovy-*", {"with_code": True}),
]
BENCHMARKS = [(JIT, {}), (JIT, {"split": "time"}), (f"{EXTDATA}/ambros", {})]


def main() -> None:
    options = parser(__doc__).parse_args()
    for project, pattern, flags in AUDITS:
        audit = labelkit.scan(options.repos / "apache" / project, sorted(options.data.glob(pattern)), **flags)
        unknown = audit.summary["counts"]["unknown"]
        print(f"scan {project} --dataset {pattern}\n  {audit.headline} NA: {unknown}.", flush=True)
        if "SRC" in (rows := audit.data):
            theirs, ours = (rows[name].str.replace(r"[^!-~]", "", regex=True) for name in ("SRC", "code"))
            print(f"  The code that was found equals the authors' in {(theirs == ours).sum()} rows.")
    for path, flags in BENCHMARKS:
        result = labelkit.benchmark(options.data / path, methods=["triage"], **flags)
        print(f"benchmark {path} {flags}\n  {result.headline}", flush=True)


if __name__ == "__main__":
    main()
