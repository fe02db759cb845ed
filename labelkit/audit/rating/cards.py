"""What a rater sees of a label: the issue, the fix's whole change, and the code that is said to be faulty.

The confidence and the stratum stay hidden, since they would sway the rater.
"""

import codecs
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple

from labelkit.audit.excerpts import CHANGES_FILE, GAP, Excerpt, Line, line_numbers
from labelkit.audit.explanation import reach_repository, read_json
from labelkit.audit.rating.ratings import Claim, as_in_csv
from labelkit.audit.rating.sample import Entry, Population
from labelkit.datasets import read_dataset
from labelkit.datasets.layout import EVIDENCE_FILE, ISSUES_FILE
from labelkit.history import Repository
from labelkit.history.changes import Differ, file_name
from labelkit.history.commits import read_commits
from labelkit.history.location import RepositorySource
from labelkit.runtime.lengths import day
from labelkit.source import language_of, path_kind
from labelkit.trackers.issue import web_address

MOST_LINES = 1000
"""Of a release's file, and of a commit's change to the file that is rated."""
MOST_OTHER_LINES = 400
"""Of all else that a commit changes."""
_MOST_FILES = 50
_LONGEST_LINE = 300
_LONGEST_MESSAGE = 5000
_HUNK = re.compile(r"@@ -(\d+)")
_NEW_PATH = re.compile(
    r'^(?:\+\+\+ ("?)b/|rename to ("?)|--- ("?)a/(?=.*\n\+\+\+ /dev/null))(.*?)"?\t?$', re.M
)


class ShownCommit(NamedTuple):
    id: str
    date: str
    message: str
    url: str | None
    change: list[Excerpt]
    """The rated file first. Empty if it cannot be read."""
    more_files: int


class Card(NamedTuple):
    entry: Entry
    issues: list[dict[str, str | None]]
    fix: ShownCommit
    source: Excerpt | None
    """The release's file or function. `>` marks the label's lines, or else those that the fix removes."""
    blamed: ShownCommit | None
    """In its place, for a commit's label."""

    @property
    def is_whole(self) -> bool:
        return bool(self.fix.change and (self.blamed.change if self.blamed else self.source))


class _Code(NamedTuple):
    origin: str
    sources: Mapping[Claim, tuple[int, str]] = {}
    """The number of the first line, and the text."""
    diffs: Mapping[str, str] = {}
    messages: Mapping[str, tuple[str, str]] = {}
    """Each commit's date and message."""
    changes: Mapping[tuple[str, str], list[Excerpt]] = {}
    """Where there is no diff, the part that the output kept, by fix and module."""
    missing_blobs: Collection[str] = ()


def make_cards(
    population: Population, entries: Sequence[Entry], repo: RepositorySource | None
) -> tuple[list[Card], str]:
    """With where the code is from: `repository`, `output` or `nowhere`."""
    folder, of_commits = population.folder, population.level == "commit"
    commits = sorted({id for entry in entries for id in (entry.claim.commit, entry.claim.fix)})
    if repository := reach_repository(population.summary["project"], commits, repo):
        with repository:
            code = _from_repository(repository, entries, of_commits)
    elif population.summary["options"].get("with_code"):
        code = _from_output(population, entries)
    else:
        code = _Code("nowhere")
    evidence = _saved(folder, EVIDENCE_FILE)
    known, names = (
        evidence.get("commits", {}),
        {name: own for own in evidence.get("moved", ()) for name in own},
    )
    issues = {issue["key"]: issue for issue in _saved(folder, ISSUES_FILE).get("issues", ())}

    def shown(id: str, entry: Entry) -> ShownCommit:
        facts, paths = known.get(id, {}), entry.paths.split(";") if of_commits else [entry.paths]
        date, message = code.messages.get(id, (facts.get("date", ""), facts.get("subject", "")))
        paths = [name for path in paths for name in names.get(path, [path])]
        kept = (file for path in paths for file in code.changes.get((id, as_in_csv(path)), ()))
        files = list(_files_in(code.diffs.get(id, ""), code.missing_blobs)) or list(dict.fromkeys(kept))
        change = _bounded(files, paths)
        url, more = web_address(facts.get("url")), max(0, len(files) - len(change))
        return ShownCommit(id, date, message[:_LONGEST_MESSAGE].strip(), url, change, more)

    cards = []
    for entry in entries:
        fix, source = shown(entry.claim.fix, entry), code.sources.get(entry.claim)
        cards.append(
            Card(
                entry,
                # With no tracker, a bug goes by a commit's id.
                [
                    _issue(key, issues.get(key, {}))
                    for key in entry.issues
                    if not re.fullmatch(r"\w{40,}", key)
                ],
                fix,
                _source(entry, *source, fix.change) if source else None,
                shown(entry.claim.commit, entry) if of_commits else None,
            )
        )
    return cards, code.origin


def _saved(folder: Path, name: str) -> Any:
    return read_json(folder, name) if (folder / name).exists() else {}


def _issue(key: str, saved: Mapping[str, Any]) -> dict[str, str | None]:
    created = saved.get("created") and f"reported {saved['created'][:10]}"
    facts = ", ".join(filter(None, [*(saved.get("kinds") or ()), saved.get("resolution"), created]))
    return {"key": key, "title": saved.get("title"), "url": web_address(saved.get("url")), "facts": facts}


def _from_repository(repository: Repository, entries: Sequence[Entry], of_commits: bool) -> _Code:
    claims = [entry.claim for entry in entries]
    ids = sorted({id for claim in claims for id in (claim.fix, claim.commit)[: 1 + of_commits]})
    commits = read_commits(repository.git, ids, "--no-walk")
    diffs = Differ(repository.git, "-U5", "-M", "--full-index").diffs(
        [commit.with_first_parent for commit in commits]
    )
    texts = {commit.id: diff.decode("utf-8", "replace") for commit, diff in zip(commits, diffs, strict=True)}
    sources = {}
    if not of_commits:
        blobs = repository.blobs_at([(entry.claim.commit, _real_path(entry.paths)) for entry in entries])
        contents = repository.blobs.contents(filter(None, blobs))
        sources = {
            claim: (1, contents[blob].decode("utf-8-sig", "replace"))
            for claim, blob in zip(claims, blobs, strict=True)
            if blob in contents
        }
    messages = {commit.id: (day(commit.committed), commit.message) for commit in commits}
    return _Code("repository", sources, texts, messages, missing_blobs=repository.git.stand_ins)


def _real_path(cell: str) -> str:
    return re.sub(r"\\u(dc[89a-f][\da-f])", lambda byte: chr(int(byte[1], 16)), cell.removeprefix("./"))


def _from_output(population: Population, entries: Sequence[Entry]) -> _Code:
    sources, diffs = dict[Claim, tuple[int, str]](), dict[str, str]()
    for release in read_dataset(population.folder).releases:
        if release.commits is not None:
            diffs |= dict(zip(release.commits, release.code or (), strict=False))
        elif own := [entry.claim for entry in entries if entry.release == release.name]:
            functions = release.functions or [""] * len(release)
            starts = release.cells(release.column("start")) if release.functions else ["1"] * len(release)
            rows = zip(release.modules or (), functions, starts, release.code or (), strict=False)
            found = {
                (as_in_csv(path), as_in_csv(name)): (int(start), text) for path, name, start, text in rows
            }
            sources |= {claim: found[claim[1:3]] for claim in own if claim[1:3] in found}
    changes = {
        (fix, as_in_csv(module)): [
            Excerpt(path, tuple(starmap(Line, lines)), rest) for path, lines, rest in own
        ]
        for fix, by_module in _saved(population.folder, CHANGES_FILE).get("changes", {}).items()
        for module, own in by_module.items()
    }
    return _Code("output", sources, diffs, changes=changes)


def _files_in(diff: str, missing: Collection[str]) -> Iterator[Excerpt]:
    """From what `git diff` prints. A line's number is that before the change."""
    for text in f"\n{diff}".split("\ndiff --git ")[1:]:
        header, mark, hunks = text.partition("\n@@ ")
        # A blob that a partial clone lacks reads as empty, which would look like a change.
        if any(blob in missing for blob in re.findall(r"\w{40,}", header)):
            yield Excerpt(_path_in(header), (Line(None, " ", "(This file is not in the clone.)"),), 0)
            continue
        lines, number = list[Line](), 0
        for line in (mark + hunks).split("\n"):
            if start := _HUNK.match(line):
                lines.append(GAP)
                number = int(start[1])
            elif line.startswith("+"):
                lines.append(Line(None, "+", _cut(line[1:])))
            elif line.startswith((" ", "-")):
                lines.append(Line(number, line[0], _cut(line[1:])))
                number += 1
        yield Excerpt(_path_in(header), tuple(lines[1:]), 0)


def _path_in(header: str) -> str:
    if not (named := _NEW_PATH.search(header)):
        return header.partition("\n")[0].rpartition("b/")[2].rstrip('"')
    is_quoted = any(named.groups()[:-1])
    return codecs.escape_decode(named[4].encode())[0].decode("utf-8", "replace") if is_quoted else named[4]


def _bounded(files: Sequence[Excerpt], own: Collection[str]) -> list[Excerpt]:
    """The rated file, which may have moved, and then product code before tests and the rest."""
    paths, names = {path.removeprefix("./") for path in own}, set(map(file_name, own))

    def rank(file: Excerpt) -> tuple[bool, ...]:
        path = file.path
        return (
            path not in paths,
            file_name(path) not in names,
            not language_of(path),
            path_kind(path) != "product",
        )

    room, kept = MOST_LINES, []
    for at, file in enumerate(sorted(files, key=rank)[:_MOST_FILES]):
        room = MOST_OTHER_LINES if at == 1 else room
        omitted = file.omitted + sum(line.mark != " " for line in file.lines[room:])
        kept.append(Excerpt(file.path, file.lines[:room], omitted))
        room -= len(kept[-1].lines)
    return kept


def _source(entry: Entry, first: int, text: str, change: Sequence[Excerpt]) -> Excerpt:
    """Of a long file, the lines nearest to the marked ones."""
    texts = dict(enumerate(map(_cut, text.removesuffix("\n").split("\n")), first))
    removed = {line.text.strip() for file in change[:1] for line in file.lines if line.mark == "-"}
    marked = set(line_numbers(entry.lines)) or {
        number for number, own in texts.items() if own.strip() in removed and re.search(r"\w", own)
    }
    anchors = sorted(marked)[:: 1 + len(marked) // 50] or [first]
    kept = set(sorted(texts, key=lambda number: min(abs(number - at) for at in anchors))[:MOST_LINES])
    lines = []
    for number in sorted(kept):
        lines += [GAP] * (number - 1 not in kept and number > first)
        lines.append(Line(number, ">" if number in marked else " ", texts[number]))
    return Excerpt(entry.claim.module, tuple(lines), len(texts) - len(kept))


def _cut(line: str) -> str:
    return line.rstrip() if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + "…"
