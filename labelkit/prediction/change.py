"""The risk of a change, by the repository's own history as it was known where the change is to go."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cpdp.commit_risk import USUAL_WEIGHTS, CommitRisk
from labelkit.history import Commit, CommitGraph, Repository
from labelkit.history.commits import read_commits
from labelkit.history.git import GitError, decode
from labelkit.history.log import Timeline
from labelkit.mining.commits.features import FEATURES
from labelkit.mining.commits.labelling import CommitProject, as_revision, timeline_until
from labelkit.runtime.errors import InputError
from labelkit.runtime.lengths import DAY

YEAR = 365 * DAY
"""A bug counts if it is fixed within this time, and a commit this old counts half in training."""
MODEL_FEATURES = tuple(USUAL_WEIGHTS)

# Of the bugs that are fixed within a year, the share fixed within a part of it is about its fourth root.
_WAIT_EXPONENT = 0.25


class Change(NamedTuple):
    base: Commit
    commits: list[Commit]
    """Those that it brings in, the oldest first."""
    whole: Commit
    """All of them as one commit on the point where they part from the base, as a pull request shows them."""

    @classmethod
    def of(cls, repository: Repository, rev: str) -> "Change":
        if repository.location.shallow:
            raise InputError(
                f"{repository.name} is a shallow clone, and a change is judged by the whole history. Run "
                "`git fetch --unshallow` in it. In CI, set `fetch-depth: 0` (GitHub) or `GIT_DEPTH: 0` "
                "(GitLab)."
            )
        names = [name.strip() or "HEAD" for name in rev.replace("...", "..").split("..", 1)]
        base, head = (_resolve(repository, name) for name in names)
        commits = read_commits(repository.git, [head, f"^{base}"], "--topo-order", "--reverse")
        if not commits:
            raise InputError(
                f"--rev {rev} holds no commit, since {names[0]} has all of {names[1]}. Name the branch "
                "to merge into first, and the change second, as in main..HEAD."
            )
        try:
            fork = decode(repository.git.run("merge-base", base, head)).strip()
        except GitError:
            raise InputError(f"{names[0]} and {names[1]} share no history. Give --rev two that do.") from None
        first = next((commit for commit in commits if len(commit.parents) < 2), commits[0])
        whole = first._replace(id=head, parents=(fork,), committed=commits[-1].committed)
        return cls(read_commits(repository.git, [base], "--no-walk")[0], commits, whole)


def _resolve(repository: Repository, name: str) -> str:
    commit, remote = repository.resolve([name, f"origin/{name}"])
    if not commit:
        advice = f"Write `origin/{name}`." if remote else "Fetch it, or give --rev one that it has."
        raise InputError(f"{repository.name} has no tag, branch or commit `{name}`. {advice}")
    return commit


@dataclass(frozen=True)
class _Behind(Timeline):
    """Knows only the ancestors of its last release, whatever else a clone holds."""

    def known(self, whole: CommitGraph) -> CommitGraph:
        behind = whole.containment([self.others[-1].commit])
        return CommitGraph(commit for commit in whole.values() if behind[commit.id])


def timeline_at(repository: Repository, base: Commit) -> Timeline:
    releases = timeline_until(repository, None).others
    ancestors = set(decode(repository.git.run("rev-list", base.id)).split()) if releases else set()
    return _Behind(
        [], [*(one for one in releases if one.commit in ancestors), as_revision(base)], base.committed
    )


def model_inputs(features: Sequence[Sequence[float]]) -> np.ndarray:
    columns = [FEATURES.index(name) for name in MODEL_FEATURES]
    return np.array(features, dtype=float).reshape(-1, len(FEATURES))[:, columns]


class Trained(NamedTuple):
    risk: CommitRisk
    commits: int
    buggy: int
    usual: float | None
    """The mean probability of the commits that it learnt from, the recent ones counting most."""


def train(project: CommitProject, now: int) -> Trained:
    rows, blames = project.rows, project.blames
    features = model_inputs([project.measured[commit.id].features for commit in rows])
    labels = np.array(
        [row.id in blames and blames[row.id][0].fix.commit.committed - row.committed <= YEAR for row in rows],
        dtype=bool,
    )
    years = np.array([(now - commit.committed) / YEAR for commit in rows]).clip(0, 100)
    # A commit is clean only as far as it has had time to show otherwise.
    importance = 0.5**years * np.where(labels, 1, years.clip(max=1) ** _WAIT_EXPONENT)
    risk = CommitRisk.fit(features, MODEL_FEATURES, labels, importance)
    usual = float(np.average(risk.probability(features), weights=0.5**years)) if rows else None
    return Trained(risk, len(rows), int(labels.sum()), usual)
