"""Score `content` against truth that owes nothing to SZZ, and refit its three models.

Each project is scored with weights that were fitted on the other six. `--write` ships those fitted on all.
"""

import csv
import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Collection
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from sklearn.linear_model import LogisticRegression

from benchmarks.timing import parser
from labelkit.fixes import logistic
from labelkit.fixes.faults import Change
from labelkit.fixes.matching import Matcher
from labelkit.history import Repository
from labelkit.mining.evidence import bug_table
from labelkit.mining.labellers.content import content
from labelkit.mining.labels import run_labeller
from labelkit.mining.levels import MethodLevel
from labelkit.mining.options import Options
from labelkit.mining.project import Project, read_project
from labelkit.source.outline import Outline

HOLDS_THE_BUG = {"test-fails": True, "introduced": True, "not-yet-introduced": False, "fixed": False}
_REGULARISATION = {"file": 1, "hunk": 0.3, "match": 1}
_SURE = 0.8


class Example(NamedTuple):
    repository: str
    features: dict[str, float]
    answer: bool
    weight: float


class Truth:
    def __init__(self, folder: Path) -> None:
        def rows(name: str) -> list[dict[str, str]]:
            with (folder / f"{name}.csv").open(newline="") as file:
                return list(csv.DictReader(file))

        self.bugs = {row["issue"]: row for row in rows("bugs")}
        self.presence = {(row["issue"], row["revision"]): row["basis"] for row in rows("presence")}
        self.files = {(row["issue"], row["module"]): row["faulty"] == "1" for row in rows("files")}
        self.lines = {(r["issue"], r["module"], int(r["line"])): r["faulty"] == "1" for r in rows("lines")}
        self.revisions = Counter((issue, basis) for (issue, _), basis in self.presence.items())


def open_project(name: str, repos: Path, truth: Truth, scratch: Path, level: str = "file") -> Project:
    """With its fixes, and every revision and parent as a release. For functions, only fixed files."""
    bugs = {issue: bug for issue, bug in truth.bugs.items() if bug["repository"] == name}
    (fixes := scratch / "fixes.csv").write_text(
        "issue,commit\n" + "".join(f"{issue},{bug['commit']}\n" for issue, bug in bugs.items())
    )
    revisions = {bug["parent"] for bug in bugs.values()} | {
        id for issue, id in truth.presence if issue in bugs
    }
    releases = {f"0.0.0.{number}": id for number, id in enumerate(sorted(revisions), 1)}
    fixed = sorted({path.rpartition("/")[2] for issue, path in truth.files if issue in bugs})
    of_functions, repository = level == "method", Repository(repos / name)
    chosen = {"fixes": fixes, "release": releases, "releases": list(releases)}
    options = Options.of(chosen | {"include": fixed if of_functions else None})
    timeline, sources = options.scope.timeline(repository), options.fix_sources(repository)
    files = options.scope.files
    return read_project(
        repository, timeline, sources, files, options.rules, features=of_functions, jobs=None, level=level
    )


def fault_examples(name: str, project: Project, truth: Truth) -> dict[str, list[Example]]:
    examples = defaultdict(list)
    project.faults.of(project.fixed_files)
    for file, request in project.faults.requests(project.fixed_files).items():
        issue, candidate = (
            file.fix.issue,
            Change(*project.faults.parts(request)).candidates().get(file.change.path),
        )
        if candidate and (issue, file.path) in truth.files:
            examples["file"].append(Example(name, candidate.features, truth.files[issue, file.path], 1))
            before = project.faults.before(file)
            for site, features in candidate.sites if truth.files[issue, file.path] else ():
                lines = [(issue, file.path, line + 1) for at in site.faulty for line in before.lines(at)]
                if known := [truth.lines[line] for line in lines if line in truth.lines]:
                    examples["hunk"].append(Example(name, features, fmean(known) >= 0.5, len(known) ** 0.5))
    return examples


def match_examples(name: str, project: Project, truth: Truth, among: Collection[str]) -> list[Example]:
    """Each basis but `fixed` weighs the same among these projects, and so does each bug within it."""
    bugs_of_basis = Counter(
        basis for issue, basis in truth.revisions if truth.bugs[issue]["repository"] in among
    )
    examples = []
    for file, fault in project.faults.of(project.fixed_files).items():
        issue, before = file.fix.issue, project.faults.before(file)
        matcher = Matcher(fault, before, {})
        for unit in project.units_of(file):
            basis = truth.presence.get((issue, unit.revision.commit), "fixed")
            code = Outline(project.modules.source_of(unit).outline)
            counts = basis != "fixed" and (truth.files.get((issue, file.path)) or not HOLDS_THE_BUG[basis])
            if counts and code.fingerprints != before.fingerprints and (features := matcher.features(code)):
                weight = 100 / truth.revisions[issue, basis] / bugs_of_basis[basis]
                examples.append(Example(name, features, HOLDS_THE_BUG[basis], weight))
    return examples


def fit(examples: dict[str, list[Example]], without: str | None) -> dict[str, dict[str, float]]:
    weights = {}
    for model, own in examples.items():
        _, features, answers, sizes = zip(*(one for one in own if one.repository != without), strict=True)
        fitted = LogisticRegression(C=_REGULARISATION[model], max_iter=1000)
        fitted.fit([list(row.values()) for row in features], answers, sizes)
        values = [*fitted.coef_[0], *fitted.intercept_]
        weights[model] = {
            name: round(float(value), 2)
            for name, value in zip([*features[0], "intercept"], values, strict=True)
        }
    return weights


def with_weights(project: Project, weights: dict[str, dict[str, float]]) -> Project:
    """The same project, with nothing kept that other weights decided."""
    fresh = Project(project.history, project.fixes, project.analyser, project.rules, project.modules)
    fresh.faults.weights = weights.__getitem__
    return fresh


def lines_in(ranges: str) -> set[int]:
    bounds = ([int(bound) for bound in part.split("-")] for part in ranges.split(";") if part)
    return {line for own in bounds for line in range(own[0], own[-1] + 1)}


def report(rows: list[dict], truth: Truth, show_errors: bool) -> None:
    """`rows` are those of `bugs.csv`, with the release's commit as `revision`."""
    labelled = {(row["issue"], row["revision"]) for row in rows}
    wrong = Counter(
        (issue, basis)
        for (issue, id), basis in truth.presence.items()
        if ((issue, id) in labelled) != HOLDS_THE_BUG[basis]
    )
    errors = {
        basis: fmean(wrong[key] / count for key, count in truth.revisions.items() if key[1] == basis)
        for basis in HOLDS_THE_BUG
    }
    print(", ".join(f"{basis} {error:.3f}" for basis, error in errors.items()))
    print(f"Error {fmean(error for basis, error in errors.items() if basis != 'fixed'):.3f}")
    for (issue, basis), count in sorted(wrong.items(), key=lambda item: item[0][::-1]) if show_errors else ():
        print(f"  {basis} {issue}: {count} of {truth.revisions[issue, basis]}")

    at_parents = [row for row in rows if row["revision"] == truth.bugs[row["issue"]]["parent"]]
    files = {(row["issue"], row["module"]) for row in at_parents}
    lines = {(row["issue"], row["module"], line) for row in at_parents for line in lines_in(row["lines"])}
    for what, found, answers in (("Files", files, truth.files), ("Lines", lines, truth.lines)):
        judged = [answers[one] for one in found if one in answers]
        print(f"{what}: precision {fmean(judged):.3f}, recall {sum(judged) / sum(answers.values()):.3f}")

    # A file may have had another folder in an earlier revision.
    innocent = {
        (issue, path.rpartition("/")[2]) for (issue, path), faulty in truth.files.items() if not faulty
    }
    held = {key: HOLDS_THE_BUG[basis] for key, basis in truth.presence.items()}
    held |= {(issue, bug["parent"]): True for issue, bug in truth.bugs.items()}
    judged = [
        (
            row["confidence"] >= _SURE,
            held[key] and (row["issue"], row["module"].rpartition("/")[2]) not in innocent,
        )
        for row in rows
        if (key := (row["issue"], row["revision"])) in held
    ]
    sure, others = ([right for is_sure, right in judged if is_sure == wanted] for wanted in (True, False))
    print(
        f"Of {len(judged)} buggy labels that the truth can judge, {len(sure) / len(judged):.0%} "
        "have a confidence "
        f"of {_SURE} or more; {fmean(sure):.1%} of those are right, and {fmean(others):.1%} of the others."
    )


def judge_functions(project: Project, truth: Truth) -> list[tuple[bool, bool]]:
    """Whether each function that holds a line of `lines.csv` is labelled at the parent, and is faulty."""
    level = MethodLevel(project)
    labelled = {
        (label.fix.issue, unit.revision.commit, unit.path, unit.function)
        for unit, labels in level.label(content).buggy.items()
        for label in labels
    }
    rows_at = {
        release.commit: rows for release, rows in zip(project.releases, project.modules.rows, strict=True)
    }
    faulty: dict[tuple, bool] = {}
    for (issue, path, line), is_faulty in truth.lines.items():
        parent = truth.bugs[issue]["parent"]
        if source := rows_at.get(parent, {}).get(path):
            holding = [
                one.name for one in level.functions.of(source).values() if one.start < line <= one.end + 1
            ]
            for name in holding[-1:]:
                faulty[issue, parent, path, name] = is_faulty or faulty.get(
                    (issue, parent, path, name), False
                )
    return [(key in labelled, answer) for key, answer in faulty.items()]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--write", action="store_true", help="replace the shipped weights")
    arguments.add_argument("--errors", action="store_true", help="list the bugs with wrong revisions")
    options = arguments.parse_args()
    truth = Truth(options.data / "truth")
    with tempfile.TemporaryDirectory() as scratch:
        names = sorted({bug["repository"] for bug in truth.bugs.values()})
        projects = {name: open_project(name, options.repos, truth, Path(scratch)) for name in names}
        of_functions = {
            name: open_project(name, options.repos, truth, Path(scratch), "method") for name in names
        }
    examples = defaultdict(list)
    for name, project in projects.items():
        for model, own in fault_examples(name, project, truth).items():
            examples[model] += own

    def fit_all(without: str | None) -> dict[str, dict[str, float]]:
        of_faults = fit(examples, without)
        training = {name: with_weights(one, of_faults) for name, one in projects.items() if name != without}
        matches = [
            example
            for name, one in training.items()
            for example in match_examples(name, one, truth, training)
        ]
        return of_faults | fit({"match": matches}, without)

    rows, functions = [], []
    for name, project in projects.items():
        weights = fit_all(without=name)
        scored = with_weights(project, weights)
        functions += judge_functions(with_weights(of_functions[name], weights), truth)
        table = bug_table(scored, run_labeller(content, scored))
        commits = {release.name: release.commit for release in project.releases}
        rows += [dict(zip(table.columns, row, strict=True), revision=commits[row[0]]) for row in table.rows]
    report(rows, truth, options.errors)
    found, faulty = (sum(pair[side] for pair in functions) for side in (0, 1))
    right = sum(map(all, functions))
    print(f"Functions: precision {right / found:.3f}, recall {right / faulty:.3f}")
    if options.write:
        logistic.WEIGHTS_FILE.write_text(json.dumps(fit_all(without=None), indent=2) + "\n")


if __name__ == "__main__":
    main()
