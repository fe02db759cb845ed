"""Cross-project defect prediction: methods, learners, measures, protocols and statistics."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cpdp.contract import CpdpError, Method, Modules, Prediction, Release
    from cpdp.experiments.benchmark import cross_project
    from cpdp.experiments.regimes import Audited, Split, compare_regimes, cross_project_splits
    from cpdp.learners import LEARNERS, make_learner
    from cpdp.measures import MEASURES, PROTOCOLS, measure
    from cpdp.methods.baselines import EASC, ManualDown, ManualUp, Plain, TunedManualUp
    from cpdp.methods.commits import EALR, CommitTriage, LApredict
    from cpdp.methods.local import Menzies11
    from cpdp.methods.prepared import Prepared
    from cpdp.methods.registry import COMMIT_METHODS, METHODS, make_method, make_methods
    from cpdp.methods.transfer import CamargoCruz09, Turhan09, Watanabe08
    from cpdp.methods.triage import Triage

_EXPORTS = {
    "contract": ("CpdpError", "Method", "Modules", "Prediction", "Release"),
    "experiments.benchmark": ("cross_project",),
    "experiments.regimes": ("Audited", "Split", "compare_regimes", "cross_project_splits"),
    "learners": ("LEARNERS", "make_learner"),
    "measures": ("MEASURES", "PROTOCOLS", "measure"),
    "methods.baselines": ("EASC", "ManualDown", "ManualUp", "Plain", "TunedManualUp"),
    "methods.commits": ("EALR", "CommitTriage", "LApredict"),
    "methods.local": ("Menzies11",),
    "methods.prepared": ("Prepared",),
    "methods.registry": ("COMMIT_METHODS", "METHODS", "make_method", "make_methods"),
    "methods.transfer": ("CamargoCruz09", "Turhan09", "Watanabe08"),
    "methods.triage": ("Triage",),
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    # A name is imported on first use, so that `cpdp.confusion` does not wait for scikit-learn.
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'cpdp' has no attribute {name!r}")
    return getattr(import_module(f"cpdp.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
