"""The one error that users are meant to see, and help with wording it."""

import re
from collections.abc import Iterable, Sequence

_HOST = r"(?:localhost|[\w-]++(?:\.[\w-]++)++|\[[\da-f:]++\])"
# A pasted password may hold any character. It ends at the first @ before a host, or else at the last.
_PASSWORD = rf"""(?:\S{{0,2000}}?@(?={_HOST}(?:[:/\\'"`)]|\s|$))|\S{{0,2000}}@)"""
# In a path, an @ starts a version, a package's scope or the end of the repository's name.
_AT_A_SERVER = r"(?!(?<=/)@[\w-]++/\S)@(?!v?\d++(?:\.\d++){0,2}+(?![\w.-])|[\w.-]+\.git\b(?![.:-]))[\w\[]"
# `first.last:123/` is a host and its port, unless a server follows. Then it starts a login.
_HOST_AND_PORT = rf"(?:(?:localhost|[\d.]++|\[[\da-f:]++\]):\d+|{_HOST}:\d++(?!\S{{0,2000}}?{_AT_A_SERVER}))"
# After a scheme, even a mistyped one, a password may hold up to three spaces.
_LOGIN = re.compile(
    rf"""(?P<scheme>://|\bhttps?[:;]?/{{2,}}|\bhttps?[:;][/\\]+|\bhttps?/(?=[^/\s]*@{_HOST}[:/]))
      (?: (?!(?:[^/\s:]*@)?{_HOST_AND_PORT}(?:/|$)) [^/\s:\[]*+:
          (?: (?!\d+[/\s])(?:[^\s@]++[ ]){{1,3}}[^\s@]++@(?={_HOST}[:/])
            | \d[^\s@]*+[ ](?:[^\s@:]++[ ]){{0,2}}[^\s@:]++@(?={_HOST}(?::\d+)?/)
            | {_PASSWORD} )
        | [^/\s]*@ )
    | (?<![^\s/\\'"`=(])  # With no scheme, as in an scp-like address or a proxy.
      (?: (?![a-z]:[/\\]|{_HOST_AND_PORT}/)[\w.%+~-]++:(?!//){_PASSWORD}(?=[\w\[])
        | [\w.%+~-]++@[\w.-]++:(?:[^\s/]+|\S{{1,2000}}?(?={_AT_A_SERVER}))@(?={_HOST}[:/]) )""",
    re.IGNORECASE | re.VERBOSE,
)
_QUERY = re.compile(r"(https?:/[^\s?]*)\?[^\s'\"`]*", re.IGNORECASE)


class InputError(Exception):
    """Bad input. The message names the cause and the way forward, and never holds a password."""

    def __init__(self, message: object = "") -> None:
        super().__init__(without_credentials(str(message)))


def without_credentials(text: str) -> str:
    """The text, with no user name, password or query in any address, even a mistyped one."""
    return _QUERY.sub(r"\1", _LOGIN.sub(r"\g<scheme>", text) if "@" in text else text)


def login_in(url: str) -> str:
    """The `user` or `user:password` that `without_credentials` leaves out."""
    found = _LOGIN.search(url)
    return found[0].removeprefix(found["scheme"] or "").removesuffix("@") if found else ""


def check_choice(option: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(f"{option} is `{value}`. Choose one of {', '.join(choices)}.")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def some_of(names: Iterable[object], most: int = 8) -> str:
    """List the first few names, and count the rest."""
    listed = [str(name) for name in names]
    rest = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest
