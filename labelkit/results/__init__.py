"""What the commands return."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from labelkit.results.affected import AffectedResult
    from labelkit.results.base import Result
    from labelkit.results.benchmark import BenchmarkResult
    from labelkit.results.change import ChangeResult
    from labelkit.results.clean import CleanResult
    from labelkit.results.demo import DemoResult
    from labelkit.results.evaluate import EvaluateResult
    from labelkit.results.explain import ExplainResult
    from labelkit.results.mine import MineResult
    from labelkit.results.mine_commits import CommitsResult
    from labelkit.results.mine_corpus import CorpusResult
    from labelkit.results.noise import NoiseResult
    from labelkit.results.predict import PredictResult
    from labelkit.results.scan import ComparisonResult, ScanResult
    from labelkit.results.scan_commits import CommitScanResult
    from labelkit.results.szz import SzzResult
    from labelkit.results.validate import RatingsResult, SampleResult

_MODULE_OF = {
    "Result": "base",
    "AffectedResult": "affected",
    "BenchmarkResult": "benchmark",
    "ChangeResult": "change",
    "CleanResult": "clean",
    "DemoResult": "demo",
    "EvaluateResult": "evaluate",
    "ExplainResult": "explain",
    "MineResult": "mine",
    "CommitsResult": "mine_commits",
    "CorpusResult": "mine_corpus",
    "NoiseResult": "noise",
    "PredictResult": "predict",
    "ComparisonResult": "scan",
    "ScanResult": "scan",
    "CommitScanResult": "scan_commits",
    "SzzResult": "szz",
    "RatingsResult": "validate",
    "SampleResult": "validate",
}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    # A type is imported on first use, since some need pandas and the light commands must start fast.
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'labelkit.results' has no attribute {name!r}")
    return getattr(import_module(f"labelkit.results.{_MODULE_OF[name]}"), name)
