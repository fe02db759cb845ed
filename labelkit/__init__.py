"""Mine, audit and clean defect data sets, and measure defect predictors on them.

There is one function per command. Each returns a result object, and writes files only if given `output`.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from labelkit.runtime.about import VERSION as __version__
from labelkit.runtime.errors import InputError
from labelkit.runtime.progress import show_progress

if TYPE_CHECKING:
    from labelkit.commands.affected import affected
    from labelkit.commands.benchmark import benchmark
    from labelkit.commands.clean import clean
    from labelkit.commands.demo import demo
    from labelkit.commands.evaluate import evaluate
    from labelkit.commands.explain import explain
    from labelkit.commands.load import load
    from labelkit.commands.mine import mine
    from labelkit.commands.mine_corpus import mine_corpus
    from labelkit.commands.noise import noise
    from labelkit.commands.predict import predict
    from labelkit.commands.scan import scan
    from labelkit.commands.szz import szz
    from labelkit.commands.validate import validate
    from labelkit.mining.labels import Label

__all__ = [
    "InputError",
    "Label",
    "__version__",
    "affected",
    "benchmark",
    "clean",
    "demo",
    "evaluate",
    "explain",
    "load",
    "mine",
    "mine_corpus",
    "noise",
    "predict",
    "scan",
    "show_progress",
    "szz",
    "validate",
]


def __getattr__(name: str) -> Any:
    # A command is imported on first use, so that `--help` and the light commands start fast.
    if name not in __all__:
        raise AttributeError(f"module 'labelkit' has no attribute {name!r}")
    return getattr(
        import_module("labelkit.mining.labels" if name == "Label" else f"labelkit.commands.{name}"), name
    )


def __dir__() -> list[str]:
    return __all__


class _Package(ModuleType):
    def __setattr__(self, name: str, value: object) -> None:
        # Importing the package `labelkit.szz` would otherwise hide the function of that name.
        if not (name in __all__ and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package
