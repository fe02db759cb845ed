"""Source code: its languages, its normalised form and its metrics."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from labelkit.source.code import Code, Measures, parse, parsed_cleanly
from labelkit.source.functions import FunctionSpan
from labelkit.source.inline_tests import without_inline_tests
from labelkit.source.kinds import is_generated, path_kind
from labelkit.source.languages import SOURCE_SUFFIXES, Language, language_of
from labelkit.source.limits import SourceTooLarge
from labelkit.source.statements import BLOCK_END, identifiers, is_block_end, without_names

if TYPE_CHECKING:
    from labelkit.source.metrics.release import SOURCE_FEATURES, ReleaseFeatures

__all__ = [
    "BLOCK_END",
    "SOURCE_FEATURES",
    "SOURCE_SUFFIXES",
    "Code",
    "FunctionSpan",
    "Language",
    "Measures",
    "ReleaseFeatures",
    "SourceTooLarge",
    "identifiers",
    "is_block_end",
    "is_generated",
    "language_of",
    "parse",
    "parsed_cleanly",
    "path_kind",
    "without_inline_tests",
    "without_names",
]


def __getattr__(name: str) -> Any:
    # The metrics are imported on first use, so that commands which measure nothing start sooner.
    if name not in __all__:
        raise AttributeError(f"module 'labelkit.source' has no attribute {name!r}")
    return getattr(import_module("labelkit.source.metrics.release"), name)
