"""Check a Python call as the command line would: each keyword's name, and each value's type."""

import inspect
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import wraps
from numbers import Integral
from types import NoneType, UnionType
from typing import Any, ForwardRef, ParamSpec, TypeVar, Union, get_args, get_origin

from labelkit.runtime.errors import InputError
from labelkit.runtime.garbage import rare_garbage_collection

P = ParamSpec("P")
R = TypeVar("R")

_WORDS = {"str": "a string", "int": "a whole number", "bool": "True or False", "PathLike": "a path"}
_WORDS |= {"Sequence": "a list", "Mapping": "a dict", "Callable": "a function", "date": "a date"}


def checked(*keywords: inspect.Parameter) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """`keywords` are those that the function takes as `**options`. They show in its signature."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        own = inspect.signature(function)
        named = [one for one in own.parameters.values() if one.kind != one.VAR_KEYWORD]
        signature = own.replace(
            parameters=[*named, *(one.replace(kind=one.KEYWORD_ONLY) for one in keywords)]
        )

        @wraps(function)
        def call(*arguments: P.args, **options: P.kwargs) -> R:
            if unknown := min(options.keys() - signature.parameters.keys(), default=""):
                [nearest] = get_close_matches(unknown.lower(), signature.parameters, 1, cutoff=0)
                raise InputError(
                    f"{function.__name__}() has no option `{unknown}`. The nearest is `{nearest}`."
                )
            for name, value in signature.bind(*arguments, **options).arguments.items():
                if not _fits(value, wanted := signature.parameters[name].annotation):
                    shown = type(value).__name__ if len(repr(value)) > 40 else repr(value)
                    raise InputError(f"`{name}` takes {_in_words(wanted)}, not {shown}.")
            with rare_garbage_collection():
                return function(*arguments, **options)

        call.__signature__ = signature  # type: ignore[attr-defined]
        return call

    return decorate


def _fits(value: object, wanted: Any) -> bool:
    kind, parts = get_origin(wanted) or wanted, get_args(wanted)
    if kind in (Union, UnionType):
        return any(_fits(value, part) for part in parts)
    if kind is Sequence:
        # Any iterable serves. One that can be read only once is left unread.
        items = value if isinstance(value, Collection) else ()
        return (
            isinstance(value, Iterable)
            and not isinstance(value, Mapping)
            and all(_fits(item, parts[0]) for item in items)
        )
    if kind is Mapping:
        return isinstance(value, Mapping) and all(
            _fits(k, parts[0]) and _fits(v, parts[1]) for k, v in value.items()
        )
    if kind in (int, bool):
        return isinstance(value, Integral | getattr(sys.modules.get("numpy"), "bool_", bool))
    return kind is Any or isinstance(kind, str | ForwardRef) or isinstance(value, kind)


def _in_words(wanted: Any) -> str:
    kind, parts = get_origin(wanted) or wanted, get_args(wanted)
    if kind in (Union, UnionType):
        return " or ".join(dict.fromkeys(_in_words(part) for part in parts if part is not NoneType))
    return _WORDS.get(kind.__name__, f"a {kind.__name__}") + " of strings" * (
        parts[-1:] == (str,) and kind in (Sequence, Mapping)
    )
