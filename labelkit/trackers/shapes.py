"""Values taken from JSON that others wrote, checked as they are taken."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from labelkit.runtime.errors import InputError

T = TypeVar("T")


@contextmanager
def expecting(what: str, advice: str) -> Iterator[None]:
    """Turn whatever JSON of another shape causes inside the block into one message."""
    try:
        yield
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{what} ({cause}). {advice}") from None


def text(value: Any) -> str:
    """A string, or the name of an object. Null is the empty string."""
    if isinstance(value, dict):
        value = value["name"]
    if value is None:
        return ""
    if not isinstance(value, str):
        raise TypeError(f"{value!r:.40} is not text")
    return value.strip()


def names(values: Any) -> tuple[str, ...]:
    """The distinct names in a list, or a single name, in an order that does not depend on the source."""
    if not values:
        return ()
    if not isinstance(values, list):
        return (name,) if (name := text(values)) else ()
    return tuple(sorted(filter(None, set(map(text, values)))))


def optional(convert: Callable[[Any], T], value: Any) -> T | None:
    return None if value is None else convert(value)
