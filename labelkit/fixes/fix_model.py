"""The chance that a commit fixes a bug, by a logistic regression that `benchmarks/fix_model.py` fits."""

import json
from collections.abc import Container, Iterable, Iterator
from functools import cache
from math import inf, tanh
from pathlib import Path
from typing import NamedTuple

from labelkit.fixes.commit_change import Change, read_changes, writing_changelogs
from labelkit.fixes.commit_features import Features, change_features, message_features
from labelkit.fixes.messages import ADVISORY, fix_evidence, is_ruled_out
from labelkit.history import Commit, Repository

MODEL_FILE = Path(__file__).with_name("fix_model.json")
# A false fix makes many false labels, so it takes more than even odds.
LEAST_CONFIDENCE = 0.6


class Verdict(NamedTuple):
    confidence: float = 0
    how: str = ""
    """The plainest sign that it is a fix."""
    source_files: int = 0
    is_lasting: bool = True
    """False if it may change once a missing blob is back."""

    @property
    def is_fix(self) -> bool:
        return self.confidence >= LEAST_CONFIDENCE


class FixModel(NamedTuple):
    weights: Features
    intercept: float
    least_message_score: float
    """A commit whose message scores less is no fix unless a changelog says so, and its patch is not read."""

    def score(self, features: Features) -> float:
        return sum(self.weights.get(name, 0) * value for name, value in features.items())

    def message_score(self, message: str) -> float:
        return -inf if is_ruled_out(message) else self.score(message_features(message))

    def confidence(self, message_score: float, change: Change) -> float:
        is_open = message_score >= self.least_message_score or change.changelog_kind == "fix"
        if not (is_open and change.may_be_a_fix):
            return 0
        return (1 + tanh((self.intercept + message_score + self.score(change_features(change))) / 2)) / 2


@cache
def shipped_model() -> FixModel:
    return FixModel(**json.loads(MODEL_FILE.read_bytes()))


def judge(repository: Repository, commits: Iterable[Commit], listed: Container[str]) -> dict[str, Verdict]:
    """Each commit, by its message, its change, and whether it is `listed` as a fix in a later changelog."""
    by_id = {commit.id: commit for commit in commits}

    def verdicts(keys: list[tuple[str, bool]]) -> Iterator[tuple[tuple[str, bool], tuple[object, ...]]]:
        model = shipped_model()
        # Newest first is how packs are laid out.
        scores = {id: model.message_score(by_id[id].message) for id, _ in reversed(keys)}
        possible = [by_id[id] for id, score in scores.items() if score > -inf]
        likely = {c.id: c for c in possible if scores[c.id] >= model.least_message_score or c.id in listed}
        likely |= {
            c.id: c for c in writing_changelogs(repository, [c for c in possible if c.id not in likely])
        }
        yield from ((key, ()) for key in keys if key[0] not in likely)
        for commit, own in zip(likely.values(), read_changes(repository, list(likely.values())), strict=True):
            change = own.listed_as_a_fix() if commit.id in listed else own
            confidence = model.confidence(scores[commit.id], change)
            how = _how(commit.message, change) if confidence >= LEAST_CONFIDENCE else ""
            yield (commit.id, commit.id in listed), (confidence, how, change.source_files, change.is_whole)

    keys = [(id, id in listed) for id in by_id]
    stored = repository.cache.fill("is a fix", keys, verdicts, lambda fields: Verdict(*fields).is_lasting)
    return {id: Verdict(*fields) for (id, _), fields in stored}


def _how(message: str, change: Change) -> str:
    if ADVISORY.search(message):
        return "advisory"
    return fix_evidence(message) or ("changelog" if change.changelog_kind == "fix" else "model")
