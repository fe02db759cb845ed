"""The one matcher for versions in tags, data set file names and tracker records."""

import re
from dataclasses import dataclass
from functools import lru_cache

DAY = re.compile(r"(?<!\d)(?:19|20)\d\d-[01]\d-[0-3]\d(?!-?\d)")
# In order of preference, so that the digit in `log4j2-2.0` stays with the name.
_NUMBERS = [
    re.compile(r"\d+(?:\.\d+)+"),
    re.compile(r"\d+(?:_\d+)+"),
    DAY,
    re.compile(r"\d+(?:-\d+)+"),
    re.compile(
        r"(?:(?<![a-z\d])|(?<=^[vr])|(?<=[^a-z\d][vr])|(?<=stable)|(?<=release|version))\d+", re.IGNORECASE
    ),
]
_WORDS = re.compile(r"[a-z]+|\d+")
_SAYS_ONLY_RELEASE = frozenset(
    {"v", "r", "ver", "version", "rel", "release", "releases", "tag", "tags"}
    | {"final", "ga", "stable", "lts", "incubating", "incubator"}
)


@dataclass(frozen=True)
class Version:
    """`shiro-root-1.4.0-RC1` has the prefix `shiro-root`, the number `1.4.0` and the qualifier `rc-1`."""

    prefix: str
    number: str
    qualifier: str
    name: str
    """The version alone, with its qualifier as it was spelled."""

    @property
    def key(self) -> tuple[tuple[int, ...], bool, tuple[tuple[str, int], ...]]:
        """Equal for spellings of one version (3.0 and 3.0.0), and ordered as versions are."""
        parts = [int(part) for part in self.number.split(".")]
        while len(parts) > 1 and parts[-1] == 0:
            parts.pop()
        words = self.qualifier.split("-")
        return tuple(parts), not self.qualifier, tuple(("", int(w)) if w.isdigit() else (w, 0) for w in words)


@lru_cache(maxsize=8192)
def parse_version(text: str) -> Version | None:
    """Split a name around its version, or return None if it holds none."""
    found = next((match for pattern in _NUMBERS if (match := pattern.search(text))), None)
    if found is None:
        return None
    number, rest = re.sub("[_-]", ".", found[0]), text[found.end() :].rstrip()
    qualifier = _telling_words(rest)
    name = (found[0] if found.re is DAY else number) + rest * bool(qualifier)
    return Version(_telling_words(text[: found.start()]), number, qualifier, name)


@lru_cache(maxsize=8192)
def version_key(text: str) -> tuple:
    """A key that matches and sorts release names. Names without a version come first."""
    version = parse_version(text)
    return version.key if version else ((), False, ((text.casefold(), 0),))


def _telling_words(text: str) -> str:
    return "-".join(word for word in _WORDS.findall(text.lower()) if word not in _SAYS_ONLY_RELEASE)
