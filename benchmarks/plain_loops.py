"""The peers of `benchmark` and `evaluate`: the loops that a researcher would write with scikit-learn.

python -m benchmarks.plain_loops trees FOLDER METHOD
python -m benchmarks.plain_loops regimes FOLDER PAIRS LEARNER,LEARNER
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import f1_score, precision_score, roc_auc_score
from sklearn.neighbors import NearestNeighbors
from sklearn.tree import DecisionTreeClassifier

NOT_FEATURES = ["version", "bug", "bugDensity"]


def arrays(frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    features = frame.drop(columns=NOT_FEATURES, errors="ignore").select_dtypes("number").fillna(0)
    return features.to_numpy(dtype=float), frame["bug"].to_numpy() > 0


def report(model, features: np.ndarray, labels: np.ndarray) -> None:
    if hasattr(model, "predict_proba"):
        score = model.predict_proba(features)[:, 1] - 0.5
    else:
        score = model.decision_function(features)
    precision = precision_score(labels, score > 0, zero_division=0)
    print(precision, f1_score(labels, score > 0), roc_auc_score(labels, score))


def trees(folder: str, method: str) -> None:
    """One tree for each target release, after the method's own step, if `method` is not `plain`."""
    releases = [(file.parent, *arrays(pd.read_csv(file))) for file in sorted(Path(folder).glob("*/*.csv"))]
    releases = [release for release in releases if np.bincount(release[2], minlength=2).min() >= 5]
    for project, target, truth in releases:
        parts = [features for other, features, _ in releases if other != project]
        labels = np.concatenate([labels for other, _, labels in releases if other != project])
        if method == "watanabe08":
            means = target.mean(axis=0)
            train = np.concatenate([part * means / part.mean(axis=0).clip(min=1e-9) for part in parts])
        elif method == "plain":
            train = np.concatenate(parts)
        else:
            train, target = np.log1p(np.concatenate(parts)), np.log1p(target)
        if method == "camargo-cruz09":
            train += np.median(target, axis=0) - np.median(train, axis=0)
        if method == "turhan09":
            near = np.unique(NearestNeighbors(n_neighbors=10).fit(train).kneighbors(target)[1])
            train, labels = train[near], labels[near]
        report(DecisionTreeClassifier(random_state=0).fit(train, labels), target, truth)


def regimes(folder: str, pairs: str, learners: str) -> None:
    """One pipeline for each pair, regime and learner."""
    for pair in pd.read_csv(pairs).itertuples():
        train, test = (pd.read_csv(Path(folder, path)) for path in (pair.train, pair.test))
        train, test = (frame.dropna(subset="isInconsistentLabel") for frame in (train, test))
        clean_train, clean_test = (frame[frame["isInconsistentLabel"] == "NO"] for frame in (train, test))
        control = train.sample(len(clean_train), random_state=0)
        for fit_on, test_on in [
            (clean_train, clean_test),
            (train, clean_test),
            (train, test),
            (control, clean_test),
        ]:
            features, labels = arrays(fit_on)
            for learner in learners.split(","):
                report(pipeline(learner, labels.sum()).fit(features, labels), *arrays(test_on))


def pipeline(learner: str, defective: int):
    """scikit-learn has neither CFS nor an alternating tree, so the peer borrows ours."""
    from imblearn.over_sampling import SMOTE
    from imblearn.pipeline import make_pipeline
    from sklearn.base import BaseEstimator
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.preprocessing import FunctionTransformer, StandardScaler
    from sklearn.svm import SVC

    from cpdp import make_learner
    from cpdp.methods.prepared import select_features
    from cpdp.transforms import signed_log

    class CFS(BaseEstimator):
        def fit(self, features, labels):
            self.columns_ = select_features(features, labels)
            return self

        def transform(self, features):
            return features[:, self.columns_]

    stock = {"rf": [RandomForestClassifier(random_state=0)], "svm": [StandardScaler(), SVC(gamma="auto")]}
    smote = SMOTE(k_neighbors=min(5, defective - 1), random_state=0)
    return make_pipeline(
        FunctionTransformer(signed_log), smote, CFS(), *stock.get(learner, [make_learner(learner)])
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    {"trees": trees, "regimes": regimes}[sys.argv[1]](*sys.argv[2:])
