"""The one error that users are meant to see, and help with wording it."""

from collections.abc import Iterable, Sequence


class InputError(Exception):
    """Bad input. The message names the cause and the way forward."""


def check_choice(option: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(f"{option} is `{value}`. Choose one of {', '.join(choices)}.")


def some_of(names: Iterable[object], most: int = 8) -> str:
    """List the first few names, and count the rest."""
    listed = [str(name) for name in names]
    rest = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest
