import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import labelkit
from labelkit.audit import noise_detectors
from labelkit.audit.noise import Score, score

PLANTED = [3, 40, 77]


@pytest.fixture
def clusters():
    """Small clean modules and large buggy ones, with three labels flipped."""
    buggy = np.arange(100) >= 60
    features = np.random.default_rng(0).normal(10, 1, (100, 2)) + 30 * buggy[:, None]
    features[10, 1] = np.nan
    buggy[PLANTED] ^= True
    return features, buggy


@pytest.fixture
def frame(clusters):
    """Two releases of the same modules. Only the second has the flipped labels."""
    features, noisy = clusters
    modules = pd.DataFrame({"module": [f"M{n}" for n in range(100)], "loc": features[:, 0].round(2)})
    modules["isInconsistentLabel"] = ["YES" if n in PLANTED else "NO" for n in range(100)]
    first, second = (
        modules.assign(release="1", bug=np.arange(100) >= 60),
        modules.assign(release="2", bug=noisy),
    )
    return pd.concat([first, second])


def test_smi_needs_the_same_module_and_the_same_values():
    modules = ["a/A", "a\\A", "a/A", "B", "B", "", ""]
    features = np.array([[1, np.nan], [1, np.nan], [2, 0], [1, np.nan], [1, np.nan], [5, 5], [5, 5]])
    flags = noise_detectors.smi(modules, features, np.array([1, 0, 0, 0, 0, 1, 0], bool))
    assert np.flatnonzero(flags).tolist() == [0, 1]


@pytest.mark.parametrize("region", [15_000, 50])
def test_clni_finds_planted_noise(clusters, monkeypatch, region):
    monkeypatch.setattr(noise_detectors, "_ROWS_IN_A_REGION", region)
    assert np.flatnonzero(noise_detectors.clni(*clusters)).tolist() == PLANTED


def test_confident_finds_planted_noise(clusters):
    assert np.flatnonzero(noise_detectors.confident(*clusters, seed=0)).tolist() == PLANTED


def clni_as_described(points, buggy):
    points = (points - points.min(axis=0)) / np.ptp(points, axis=0)
    rounds = [set()]
    while len(points) - len(rounds[-1]) > 5:
        noise = set()
        for row, point in enumerate(points):
            order = np.argsort(((points - point) ** 2).sum(axis=1))
            neighbours = [other for other in order if other != row and other not in rounds[-1]][:5]
            if sum(buggy[neighbours] != buggy[row]) >= 3:
                noise.add(row)
        if noise in rounds:
            return noise
        rounds.append(noise)
    return rounds[-1]


@given(st.integers(0, 1000))
def test_clni_gives_what_a_plain_search_in_every_round_gives(monkeypatch, seed):
    monkeypatch.setattr(noise_detectors, "_SPARE_NEIGHBOURS", 7)
    random = np.random.default_rng(seed)
    points = random.random((40, 3)) * [1, 10, 1000]
    buggy = random.random(40) < points[:, 0]
    assert set(np.flatnonzero(noise_detectors.clni(points, buggy))) == clni_as_described(points, buggy)


def test_rows_without_a_verdict_are_not_scored():
    flags = [True, True, False, False, False, True, True, None]
    verdicts = ["YES", "NO", "YES", "YES", "YES", "NA", None, "YES"]
    assert score(flags, verdicts) == Score(rows=7, flagged=4, precision=1 / 2, recall=1 / 4, f1=1 / 3)


def test_detectors_are_scored_and_never_change_a_verdict(frame):
    result = labelkit.noise(frame)
    scores = result.scores.set_index("detector")[["flagged", "precision", "recall"]]
    assert scores.loc["smi"].tolist() == [6, 1, 1]
    assert scores.loc["clni"].tolist() == scores.loc["confident"].tolist() == [3, 1, 0.5]
    assert result.flags["isInconsistentLabel"].tolist() == frame["isInconsistentLabel"].tolist()


def test_a_detector_that_cannot_run_is_named(cli, frame, tmp_path):
    frame[["loc", "bug"]].to_csv(tmp_path / "shop.csv", index=False)
    run = cli("noise", "shop.csv", "-o", "out")
    assert "clni flags 3, confident flags 3" in run.stdout
    assert "smi skipped a project where no column names its modules: shop" in run.stderr
    assert pd.read_csv(tmp_path / "out/flags.csv")["smi"].isna().all()


def test_data_that_no_detector_can_use_is_refused():
    with pytest.raises(labelkit.InputError, match="no numeric feature"):
        labelkit.noise(pd.DataFrame({"module": ["A", "B"], "bug": [0, 1]}))
