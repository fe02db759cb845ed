"""`mine --ratings`: take away the labels that most of their raters call wrong, and all that share the error.

An objection reaches as far as its reason: the whole fix, the fix in one module, or the fix in one version of
that module's code. So the same code keeps the same label. Ratings never add a label.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

from labelkit.audit.rating.ratings import (
    NOT_A_FIX,
    RIGHT,
    UNSURE,
    WRONG,
    Claim,
    Rating,
    as_in_csv,
    resolved,
    worded,
)
from labelkit.datasets.tables import Table
from labelkit.fixes.finding import Fixes, first_copies
from labelkit.fixes.links import LeftOut
from labelkit.mining.commits.labelling import CommitProject
from labelkit.mining.labels import Label, Labeller, Labels
from labelkit.mining.levels import FileLevel
from labelkit.mining.project import Past
from labelkit.mining.units import Unit
from labelkit.runtime.errors import InputError, some_of

CORRECTIONS_FILE = "corrections.csv"

Place = tuple[Hashable, ...]
"""A claim's module under its one name, and the version of its code, as far as this run has them."""


class Dispute(NamedTuple):
    objection: str
    fix: str
    raters_for: int
    raters_against: int
    applied: bool
    ratings: list[str]


@dataclass(frozen=True)
class Corrections:
    """With no ratings, it adds nothing to a result."""

    ratings: Sequence[Rating]
    removed: Table
    """Each label that was taken away, and why."""
    removed_fixes: Sequence[str] = ()
    rows_made_clean: int = 0
    disputes: Sequence[Dispute] = ()
    stale: Sequence[Rating] = ()
    issues_with_other_fixes: Sequence[str] = ()

    def files(self) -> Iterator[tuple[str, bytes]]:
        if self.ratings:
            yield CORRECTIONS_FILE, self.removed.csv()

    @property
    def summary(self) -> dict[str, Any]:
        record = {
            "files": list(dict.fromkeys(rating.file for rating in self.ratings)),
            "raters": len({rating.rater for rating in self.ratings}),
            "rated_labels": len({rating.claim for rating in self.ratings}),
            "removed_labels": len(self.removed.rows),
            "by_reason": dict(sorted(Counter(row[-1] for row in self.removed.rows).items())),
            "rows_made_clean": self.rows_made_clean,
            "removed_fixes": list(self.removed_fixes),
            "disputed": [dispute._asdict() for dispute in self.disputes],
            "stale": [rating.where for rating in self.stale],
        }
        return {"ratings": record} if self.ratings else {}

    @property
    def sentence(self) -> str:
        return (
            f" Labels removed by ratings: {len(self.removed.rows):,}; rows made clean: "
            f"{self.rows_made_clean:,}."
        ) * bool(self.ratings)

    @property
    def notes(self) -> list[str]:
        applied, issues = sum(one.applied for one in self.disputes), self.issues_with_other_fixes
        return [
            note
            for note, is_due in {
                f"Objections on which the ratings differ: {len(self.disputes):,}. Applied, since most of "
                f"their raters agree: {applied:,}. The summary lists them under `ratings`.": self.disputes,
                f"Ratings of labels that this run does not have: {len(self.stale):,} "
                f"({some_of((one.where for one in self.stale), 1)}). They removed nothing. Check that the "
                "releases, level and labeller are those that were rated.": self.stale,
                f"These issues lost a fix to the ratings, and keep another: {some_of(issues)}. If one is no "
                "bug at all, take it out of the issue list.": issues,
            }.items()
            if is_due
        ]


NO_CORRECTIONS = Corrections((), Table((), ()))


def correct_releases(
    level: FileLevel, labeller: Labeller, labels: Labels, ratings: Sequence[Rating], kind: str
) -> tuple[FileLevel, Labels, Corrections]:
    """The project without the rejected fixes, which its features must not count either, and its labels."""
    project = level.project
    rows = {release.commit: own for release, own in zip(project.releases, project.modules.rows, strict=True)}
    paths = {as_in_csv(path): path for path in set().union(*rows.values())}

    @cache
    def locate(commit: str, module: str, function: str) -> Place:
        if (path := paths.get(module)) is None:
            return ()
        source = rows.get(commit, {}).get(path)
        parts = {as_in_csv(name): code for name, code, _ in level.parts(source)} if source else {}
        name = level.name_of(path, function)
        return (name, parts[function] or commit) if function in parts else (name,)

    def claim(label: Label) -> Claim:
        unit = label.unit
        return Claim.of(kind, unit.revision.commit, unit.path, unit.function, label.fix.commit.id)

    def listed(said: Labels) -> dict[tuple[Unit, str], Label]:
        return {(unit, one.fix.commit.id): one for unit, own in said.buggy.items() for one in own}

    vote, before = _Vote(project, ratings, kind, locate), listed(labels)
    corrected, left = level, labels
    if vote.removed_fixes:
        corrected = type(level)(replace(project, fixes=vote.remaining_fixes()))
        left = corrected.label(labeller)
    left = left.without(lambda label: bool(vote.objection_to(claim(label))))
    order, gone = {release: at for at, release in enumerate(project.releases)}, before.keys() - listed(left)
    removed = [
        (unit.revision.name, unit.path, *[unit.function] * (kind == "method"), fix, vote.reason(claim(label)))
        for unit, fix in sorted(gone, key=lambda key: (order[key[0].revision], *key[0][1:], key[1]))
        for label in [before[unit, fix]]
    ]
    columns = ("release", "module", *["function"] * (kind == "method"), "fix", "rating")
    cleaned = len(labels.buggy.keys() - left.buggy.keys() - left.undecided.keys())
    return corrected, left, vote.record(set(map(claim, before.values())), Table(columns, removed), cleaned)


def correct_commits(project: CommitProject, ratings: Sequence[Rating]) -> tuple[CommitProject, Corrections]:
    def locate(commit: str, module: str, function: str) -> Place:
        # Copies of a commit share their blames, and so the first of them.
        return (project.blames[commit][0].named,) * 2 if commit in project.blames else ()

    def claims(of: CommitProject) -> list[Claim]:
        pairs = ((commit, blame.fix.commit.id) for commit, own in of.blames.items() for blame in own)
        return [Claim(commit, "", "", fix) for commit, fix in dict.fromkeys(pairs)]

    vote, before = _Vote(project, ratings, "commit", locate), claims(project)
    cleared = {(claim.commit, claim.fix) for claim in before if vote.objection_to(claim)}
    corrected = replace(project, fixes=vote.remaining_fixes(), cleared=cleared)
    left = set(claims(corrected))
    removed = [(claim.commit, claim.fix, vote.reason(claim)) for claim in before if claim not in left]
    cleaned = len(project.blames.keys() - corrected.blames.keys())
    return corrected, vote.record(before, Table(("commit", "fix", "rating"), removed), cleaned)


class _Vote:
    """A scope is a fix, a fix with a module, or a fix with a module and its code: one for each objection."""

    def __init__(
        self, past: Past, ratings: Sequence[Rating], level: str, locate: Callable[[str, str, str], Place]
    ) -> None:
        history, self._fixes, self._level, self._locate = past.history, past.fixes, level, locate
        releases = {release.name: release.commit for release in past.releases}
        self._ratings = resolved(ratings, history.graph, releases)
        if not any(rating.claim.fix in history.graph for rating in self._ratings):
            raise InputError(
                f"None of the {len(self._ratings):,} ratings names a commit of {history.repository.name}. "
                "Give the ratings of this project's labels."
            )
        self._first_copy = first_copies(past.fixes.links, history.repository)
        self._within: dict[tuple, list[Rating]] = defaultdict(list)
        for rating in self._ratings:
            for scope in self._scopes(rating.claim, rating.level) if rating.answer != UNSURE else ():
                self._within[scope].append(rating)
        self._tallies = {scope: _tally(own, WRONG[: len(scope)]) for scope, own in self._within.items()}
        self._upheld = {scope for scope, (pro, contra) in self._tallies.items() if pro > contra}
        self.removed_fixes = [id for id, first in self._first_copy.items() if (first,) in self._upheld]

    def _scopes(self, claim: Claim, level: str) -> list[tuple]:
        """The widest first. What was rated at another level speaks only of the fix."""
        if claim.fix not in self._first_copy:
            return []
        whole = self._first_copy[claim.fix], *(self._locate(*claim[:3]) if level == self._level else ())
        return [whole[:length] for length in range(1, len(whole) + 1)]

    def objection_to(self, claim: Claim) -> str | None:
        upheld = (scope for scope in self._scopes(claim, self._level) if scope in self._upheld)
        return next((WRONG[len(scope) - 1] for scope in upheld), None)

    def reason(self, claim: Claim) -> str:
        """A label that is gone with no objection of its own rested on another fix, which was removed."""
        return worded(self.objection_to(claim) or NOT_A_FIX, self._level)

    def remaining_fixes(self) -> Fixes:
        fixes, removed = self._fixes, set(self.removed_fixes)
        left_out = [
            LeftOut(fix, f"it was rated as {NOT_A_FIX}") for fix in fixes.links if fix.commit.id in removed
        ]
        kept = fixes.without([fix for fix in fixes.links if fix.commit.id not in removed], left_out)
        return replace(kept, files=[file for file in fixes.files if file.fix.commit.id not in removed])

    def record(self, claims: Collection[Claim], removed: Table, cleaned: int) -> Corrections:
        """`claims` are the labels before any was removed."""
        present = {scope for claim in claims for scope in self._scopes(claim, self._level)}
        present |= {(first,) for first in self._first_copy.values()}

        def is_stale(rating: Rating) -> bool:
            reach = WRONG.index(rating.answer) if rating.answer in WRONG else len(WRONG) - 1
            return present.isdisjoint(self._scopes(rating.claim, rating.level)[reach:][:1])

        disputes = [
            Dispute(worded(objection, self._level), scope[0], pro, contra, pro > contra, where)
            for scope, (pro, contra) in self._tallies.items()
            for objection, where in [(WRONG[len(scope) - 1], [one.where for one in self._within[scope]])]
            if contra and any(one.answer == objection for one in self._within[scope])
        ]
        links, removed_fixes = self._fixes.links, set(self.removed_fixes)
        lost = {fix.issue for fix in links if fix.commit.id in removed_fixes}
        still_fixed = sorted(lost & {fix.issue for fix in links if fix.commit.id not in removed_fixes})
        stale = list(filter(is_stale, self._ratings))
        return Corrections(self._ratings, removed, self.removed_fixes, cleaned, disputes, stale, still_fixed)


def _tally(ratings: Sequence[Rating], objections: Collection[str]) -> tuple[int, int]:
    """How many raters make one of these objections and call none of the labels right, and how many do not."""
    answers: Mapping[str, set[str]] = defaultdict(set)
    for rating in ratings:
        answers[rating.rater].add(rating.answer)
    objecting = sum(RIGHT not in own and not own.isdisjoint(objections) for own in answers.values())
    return objecting, len(answers) - objecting
