"""Refit the model that finds fixes without a tracker, and score it on projects left out of the fitting.

It needs clones of the projects in fix_training.py; those that are missing are left out. With `--write`, the
model that is fitted on all of them replaces labelkit/fixes/fix_model.json.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.fix_training import Example, all_examples
from benchmarks.timing import parser
from labelkit.fixes.by_message import MOST_FILES
from labelkit.fixes.commit_features import change_features, message_features
from labelkit.fixes.fix_model import LEAST_CONFIDENCE, MODEL_FILE, FixModel
from labelkit.fixes.messages import fix_evidence, is_ruled_out

_FOLDS = 10
_STRENGTH = 0.08
_WEIGHT_OF_PEOPLE = 3
_FEWEST_USES = 8
_SMALLEST_WEIGHT = 0.02
_PICKS_LOST_UNREAD = 0.01
# An author's own word counts for more than the marked commits, which hardly use these forms, would show.
# These weights are set by judgement, and added to the fitted ones.
_DECLARED = {
    "says conventional-commit": 1.5,
    "names its cause": 2.5,
    "advisory": 3.0,
    "plain fix": 0.8,
    "fix of upkeep": -0.8,
}


class Fitter:
    """Only people mark just what is wanted. So other labels get a base rate of their own in each project,
    and the marked commits get a second weight for each general feature, which the model keeps."""

    def __init__(self, examples: Sequence[Example]) -> None:
        examples = [
            one for one in _plausible(examples) if one.change.may_be_a_fix and not is_ruled_out(one.message)
        ]
        self.projects = np.array([one.project for one in examples])
        self.labels = np.array([one.is_fix for one in examples])
        self.marked = np.array([one.source == "people" for one in examples])
        self.in_changelog = np.array([one.change.changelog_kind == "fix" for one in examples])
        messages = [message_features(one.message) for one in examples]
        vectoriser = DictVectorizer()
        self.rows = vectoriser.fit_transform(
            message | change_features(one.change) for message, one in zip(messages, examples, strict=True)
        )
        self.message_rows, self.names = vectoriser.transform(messages), vectoriser.get_feature_names_out()
        self.base_rates = DictVectorizer().fit_transform(
            {} if one.source == "people" else {f"{one.project} {one.source}": 3} for one in examples
        )

    def fit(self, without: Sequence[str] = ()) -> FixModel:
        used = ~np.isin(self.projects, without)
        rows, labels, marked = self.rows[used], self.labels[used], self.marked[used]
        uses = (rows != 0).sum(axis=0).A1
        rows = rows @ sparse.diags((uses >= _FEWEST_USES) * 1.0)
        general = sparse.diags((uses > len(labels) / 100) * 0.5)
        columns = sparse.hstack([rows, sparse.diags(marked * 1.0) @ rows @ general, self.base_rates[used]])
        regression = LogisticRegression(C=_STRENGTH, solver="liblinear", intercept_scaling=5)
        regression.fit(columns.tocsr(), labels, np.where(marked, _WEIGHT_OF_PEOPLE, 1))
        shared, own, _ = np.split(regression.coef_[0], [rows.shape[1], 2 * rows.shape[1]])
        weights = (shared + general @ own).round(2)
        weights[abs(weights) < _SMALLEST_WEIGHT] = 0
        intercept = regression.intercept_[0]
        picks = rows @ weights + intercept >= np.log(LEAST_CONFIDENCE / (1 - LEAST_CONFIDENCE))
        floor = np.quantile(
            (self.message_rows[used] @ weights)[picks & ~self.in_changelog[used]], _PICKS_LOST_UNREAD
        )
        kept = {name: weight for name, weight in zip(self.names, weights.tolist(), strict=True) if weight}
        kept |= {name: round(kept.get(name, 0) + weight, 2) for name, weight in _DECLARED.items()}
        return FixModel(kept, round(float(intercept), 2), round(float(floor), 2))


def _plausible(examples: Sequence[Example]) -> list[Example]:
    """Without the changelogs and prefixes that a project hardly uses, or uses for one kind of change."""
    labels = defaultdict(list)
    for one in examples:
        labels[one.project, one.source].append(one.is_fix)
    sound = {key for key, own in labels.items() if len(own) >= 40 and 0.1 < np.mean(own) < 0.85}
    return [one for one in examples if one.source == "people" or (one.project, one.source) in sound]


def held_out_models(fitter: Fitter, projects: Sequence[str]) -> dict[str, FixModel]:
    """For each project, a model that was fitted without any commit of it."""
    models = {}
    for fold in range(_FOLDS):
        models |= dict.fromkeys(projects[fold::_FOLDS], fitter.fit(without=projects[fold::_FOLDS]))
    return models


def _confidences(models: dict[str, FixModel], examples: Sequence[Example], *, hiding: bool) -> np.ndarray:
    return np.array(
        [
            (model := models[one.project]).confidence(
                model.message_score(one.message), one.change if hiding else one.whole_change
            )
            for one in examples
        ]
    )


def _scores(truth: np.ndarray, picks: np.ndarray) -> str:
    hits = (truth & picks).sum()
    return (
        f"precision {hits / max(1, picks.sum()):.3f}, recall {hits / truth.sum():.3f}, "
        f"F1 {2 * hits / (picks.sum() + truth.sum()):.3f}"
    )


def report(examples: Sequence[Example], models: dict[str, FixModel]) -> None:
    confidences = _confidences(models, examples, hiding=True)
    truth = np.array([one.is_fix for one in examples])
    is_small = np.array([one.change.source_files <= MOST_FILES for one in examples])
    by_key_words = is_small & np.array([bool(fix_evidence(one.message)) for one in examples])
    by_model = is_small & (confidences >= LEAST_CONFIDENCE)
    groups = {
        "Marked by people": lambda one: one.source == "people",
        "Issue types": lambda one: one.source == "tracker",
        "Hidden prefixes": lambda one: one.source == "prefix",
        "Changelogs outside Apache": lambda one: one.source == "changelog" and "apache/" not in one.project,
        "httpx's changelog": lambda one: one.source == "changelog" and one.project == "encode/httpx",
    }
    for name, belongs in groups.items():
        own = np.array(list(map(belongs, examples)))
        if truth[own].any():
            projects = {one.project for one in examples if belongs(one)}
            print(f"{name}: {own.sum():,} commits of {len(projects)} projects, {truth[own].sum():,} fixes")
            print(f"  model:     {_scores(truth[own], by_model[own])}")
            print(f"  key words: {_scores(truth[own], by_key_words[own])}")
    marked = np.array([one.source == "people" for one in examples])
    for low in np.arange(0, 1, 0.2):
        own = marked & (confidences >= low) & (confidences < low + 0.2)
        print(f"Confidence {low:.1f} to {low + 0.2:.1f}: {truth[own].mean():.0%} of {own.sum():,} are fixes")
    httpx = [one for one in examples if one.is_fix and groups["httpx's changelog"](one)]
    taken = (_confidences(models, httpx, hiding=False) >= LEAST_CONFIDENCE).sum()
    print(f"With the changelog in sight, the model takes {taken} of httpx's {len(httpx)} fixes")
    cited = np.array([one.source == "advisory" for one in examples])
    print(
        f"Of {cited.sum()} commits that cite a CVE or GHSA id, the model takes {by_model[cited].sum()} "
        f"and key words {by_key_words[cited].sum()}"
    )


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--cache", type=Path, help="a folder that keeps the training examples")
    arguments.add_argument("--write", action="store_true", help="replace the model that labelkit ships")
    options = arguments.parse_args()
    examples = all_examples(options.data, options.repos, options.cache)
    fitter = Fitter(examples)
    report(examples, held_out_models(fitter, sorted({one.project for one in examples})))
    if options.write:
        model = fitter.fit()
        MODEL_FILE.write_text(json.dumps(model._asdict(), indent=0) + "\n")
        print(f"Wrote {len(model.weights):,} weights, fitted on {len(fitter.labels):,} commits")


if __name__ == "__main__":
    main()
