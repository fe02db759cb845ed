"""Which servers the options name, and which credentials each may be sent."""

import os
import re
from base64 import b64encode
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import urlsplit

from labelkit.runtime.errors import InputError
from labelkit.trackers.issue import PROJECT_KEY

APACHE_JIRA = "https://issues.apache.org/jira"
GITHUB_API = "https://api.github.com"

_APACHE_ORIGIN = re.compile(
    r"(?:[a-z+]+://)?(?:[^/@]+@)?+(?:(?:[\w-]+\.)*apache\.org[:/]|(?:www\.)?github\.com(?::\d+)?[:/]/?apache/)",
    re.IGNORECASE,
)
# Users paste the address of the page that they are looking at.
_JIRA_PAGE = re.compile(r"/(?:browse|projects|secure|rest|jira/(?:software|core|servicedesk))(?:/.*)?$")
_BUGZILLA_PAGE = re.compile(r"/(?:rest(?:\.cgi)?(?:/.*)?|\w+\.cgi)$")
_GITHUB_REPOSITORY = re.compile(
    r"(?:(?:https?://|git@)?(?:www\.)?github\.com[:/])?([\w-]+/[\w.-]*?[\w-][\w.-]*?)(?:\.git|/issues)?/?",
    re.ASCII,
)


@dataclass(frozen=True)
class Address:
    """A project on a server, and the way in."""

    url: str
    project: str
    authorization: str | None = field(default=None, repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)
    notes: tuple[str, ...] = ()


def jira_address(project: str, url: str | None, origin_url: str | None) -> Address | None:
    """None if nothing tells where the project is."""
    key = project.strip().upper()
    if not re.fullmatch(PROJECT_KEY, key):
        raise InputError(
            "--jira-project takes one project key: the letters before the number in an issue's key, "
            "such as SHOP for SHOP-12."
        )
    usual = os.environ.get("JIRA_URL", "").strip()
    if not url and not usual:
        return Address(APACHE_JIRA, key) if _APACHE_ORIGIN.match(origin_url or "") else None
    base = _base(url, "--jira-url", _JIRA_PAGE) if url else _base(usual, "JIRA_URL", _JIRA_PAGE)
    token, email = _token("JIRA_TOKEN"), os.environ.get("JIRA_EMAIL", "").strip()
    if not token:
        return Address(base, key)
    if usual and origin(_base(usual, "JIRA_URL")) != origin(base):
        note = f"JIRA_TOKEN belongs to the server in JIRA_URL, and was not sent to {base}."
        return Address(base, key, notes=(note,))
    _require_privacy(base, "JIRA_TOKEN")
    if not email:
        return Address(base, key, f"Bearer {token}", (token,))
    basic = b64encode(f"{email}:{token}".encode()).decode()
    return Address(base, key, f"Basic {basic}", (basic, token))


def github_address(repository: str) -> Address:
    match = _GITHUB_REPOSITORY.fullmatch(repository.strip())
    if not match:
        raise InputError("--github takes a repository as OWNER/NAME, such as apache/shiro.")
    base = _base(os.environ.get("GITHUB_API_URL") or GITHUB_API, "GITHUB_API_URL")
    token = _token("GITHUB_TOKEN")
    if not token:
        return Address(base, match[1])
    _require_privacy(base, "GITHUB_TOKEN")
    return Address(base, match[1], f"Bearer {token}", (token,))


def bugzilla_address(product: str | None, url: str | None) -> Address:
    if not url or not product or not product.strip():
        raise InputError("Bugzilla needs both --bugzilla-url and --bugzilla-product. Give the other too.")
    return Address(_base(url, "--bugzilla-url", _BUGZILLA_PAGE), product.strip())


def origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _base(text: str, name: str, page: re.Pattern[str] | None = None) -> str:
    """The server's own address. No message repeats the text, which may hold a secret."""
    text = text.strip()
    if re.search("[@?#]", text):
        raise InputError(
            f"{name} takes the server's address alone, without a user name, password or query. "
            "Credentials go in JIRA_TOKEN or GITHUB_TOKEN."
        )
    url = text if "://" in text else f"https://{text}"
    try:
        scheme, host, _ = origin(url)
    except ValueError:
        scheme, host = "", None
    if scheme not in ("http", "https") or not host or re.search(r"[\s\\]", url):
        raise InputError(f"{name} is not a web address. Give one such as https://issues.example.org.")
    parts = urlsplit(url)
    path = page.sub("", parts.path) if page else parts.path
    return f"{scheme}://{parts.netloc.lower()}{path.rstrip('/')}"


def _token(name: str) -> str:
    token = os.environ.get(name, "").strip()
    if not re.fullmatch("[!-~]*", token):
        raise InputError(f"{name} holds a space or another character that no token has. Copy it again.")
    return token


def _require_privacy(url: str, name: str) -> None:
    if not url.startswith("https://") and not is_loopback(url):
        raise InputError(f"{name} is not sent over plain HTTP to {url}. Use https://, or unset {name}.")
