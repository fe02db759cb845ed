"""How commits are linked to issues: projects' own spellings, published links, and lists with holes."""

import csv
import random
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.published_labels import PROJECTS
from benchmarks.timing import parser
from labelkit import InputError
from labelkit.fixes.finding import find_fixes, link_issues
from labelkit.fixes.links import IssueLinker
from labelkit.history import Repository
from labelkit.history.log import History
from labelkit.mining.options import Scope
from labelkit.source import SOURCE_SUFFIXES
from labelkit.trackers import Issue, IssueSet, TrackerOptions, load_issues

# No list of these projects' bugs is public as a file, so each is made from the project's log with the
# spellings below. The linker is given only the numbers.
BUGZILLA = {
    "eclipse-emf/org.eclipse.emf": r"^\s*\[(\d{5,6})\]|\b(?:bug(?:zilla)?|bz)[\s#:-]*(\d{5,6})\b",
    "apache/ant": r"\bPR[\s:#]*(\d{4,5})\b|\b(?:bug(?:zilla)?(?: report)?|bz)[\s#:-]*(\d{4,5})\b",
}


def issues_of(numbers: Sequence[int]) -> IssueSet:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "bugs.csv")
        file.write_text("Bug ID,Severity,Resolution\n" + "".join(f"{n},normal,FIXED\n" for n in numbers))
        return load_issues(TrackerOptions(issues=file))


def own_spellings(history: History, pattern: str, show: int) -> None:
    graph = history.graph
    cited = {
        id: {int(a or b) for a, b in re.findall(pattern, one.message, re.I)} for id, one in graph.items()
    }
    numbers = sorted(set().union(*cited.values()))
    citing = {id for id, own in cited.items() if own}
    linked = link_issues(history, issues_of(numbers))
    fixes = find_fixes(history, linked)
    for stage, links in (("linked", linked.links), ("kept as fixes", fixes.links)):
        made = citing & {link.commit.id for link in links}
        print(f"  {stage}: {len(made)} of {len(citing)} commits ({len(made) / len(citing):.1%})")
    print("  left out:", reasons([fixes.skipped.get(id, "not found") for id in citing - made]))
    others = [link for link in fixes.links if int(link.issue[4:]) not in cited[link.commit.id]]
    print(f"  links in other spellings: {len(others)}")
    for link in random.Random(0).sample(others, min(show, len(others))):
        print("   ", link.issue, link.confidence, excerpt(link.commit.message, link.issue[4:]))
    # A real list also holds bugs that no commit names. A link to one of these made-up ones is false.
    unused = sorted(set(range(1, numbers[-1])) - set(numbers))
    decoys = set(random.Random(0).sample(unused, 2 * len(numbers)))
    links = IssueLinker(issues_of(sorted({*numbers, *decoys})).issues, graph).link()[0]
    false = [link for link in links if int(link.issue[4:]) in decoys]
    print(f"  with {len(decoys)} random numbers added: {len(false)} of {len(links)} links go to those")
    for link in false[:show]:
        print("   ", link.issue, link.how, excerpt(link.commit.message, link.issue[4:]))


def excerpt(message: str, word: str) -> str:
    at = message.find(word)
    return repr(message[max(0, at - 50) : at + 40])


def reasons(texts: Sequence[str]) -> str:
    kinds = Counter(re.sub(r"[\w-]*\d[\d,]*", "N", text.partition(";")[0]) for text in texts)
    return "; ".join(f"{count} {kind}" for kind, count in kinds.most_common()) or "none"


def cuts(issues: Sequence[Issue]) -> Iterator[tuple[str, Sequence[Issue]]]:
    bugs = [issue for issue in issues if issue.is_bug]
    for name, own in (("all", issues), ("bugs", bugs), ("fixed bugs", [b for b in bugs if b.is_fixed_bug])):
        quarter = len(own) // 4
        yield f"{name}, whole", own
        yield f"{name}, without the last quarter", own[:-quarter]
        yield f"{name}, last quarter alone", own[-quarter:]
        for place, start in (
            ("first", 0),
            ("second", quarter),
            ("middle", 3 * quarter // 2),
            ("third", 2 * quarter),
        ):
            yield f"{name}, without the {place} quarter", [*own[:start], *own[start + quarter :]]


def published(history: History, project: str, data: Path) -> None:
    tracker = load_issues(TrackerOptions(issues=data / f"issues/{project}.csv"))
    fixes = find_fixes(history, link_issues(history, tracker))
    with (data / f"issues/{project}-published-links.csv").open(newline="") as file:
        theirs = {(row["issue"], row["commit"]) for row in csv.DictReader(file)}
    lost = theirs - {(link.issue, link.commit.id) for link in fixes.links}
    print(f"  {len(theirs) - len(lost)} of {len(theirs)} published links ({1 - len(lost) / len(theirs):.1%})")
    for issue, commit in sorted(lost):
        subject = history.graph[commit].message.strip().partition("\n")[0][:70]
        print(
            f"    {issue} {commit[:9]} {fixes.skipped.get(commit, 'it does not name the issue')}: {subject}"
        )
    print("  all that is left out:", reasons(list(fixes.skipped.values())))
    for name, issues in cuts(tracker.issues):
        try:
            notes = link_issues(history, replace(tracker, issues=tuple(issues))).notes
            print(f"  {name}: accepted{' with a note' * bool(notes)}")
        except InputError as error:
            print(f"  {name}: REFUSED. {str(error).partition(', although')[0]}")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--show", type=int, default=0, help="print this many links drawn at random")
    arguments.add_argument("--only", default="", help="a part of a repository's name")
    given = arguments.parse_args()
    projects = {f"apache/{repository}": project for project, repository in PROJECTS.items()}
    for name in (name for name in [*BUGZILLA, *projects] if given.only in name):
        print(name)
        with (
            Repository(given.repos / name) as repository,
            History(repository, Scope().timeline(repository), SOURCE_SUFFIXES, jobs=1) as history,
        ):
            if name in BUGZILLA:
                own_spellings(history, BUGZILLA[name], given.show)
            else:
                published(history, projects[name], given.data)


if __name__ == "__main__":
    main()
