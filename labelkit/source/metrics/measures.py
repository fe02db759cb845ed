"""All that one file's content shows, in builtins that marshal, pickle and JSON take as they are."""

Measures = tuple[bool, tuple[float | None, ...], tuple | None]
"""Whether the file was misparsed, its values of SIZE_FEATURES, and a Java file's facts."""


def parsed_cleanly(measures: Measures) -> bool:
    return not measures[0]
