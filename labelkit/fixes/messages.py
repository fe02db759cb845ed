"""What a commit message says in so many words: that it fixes something, or that it reverts something."""

import re

_LONGEST_SUBJECT = 500
_TAGS = r"(?:(?:\[[^\]\n]*\]|[A-Za-z][A-Za-z\d]*-\d++)[\s:.,\]-]*+)*+"
_REVERT = re.compile(
    _TAGS + r"\s*(?:revert(?:s|ed|ing)?|roll(?:ed|ing)?[ -]?back|back(?:ed|ing)? out)\b", re.I
)
_ISSUE = re.compile(r"\b(?!UTF|SHA|ISO)[A-Z][A-Z\d]+-\d+\b(?!\.\d)|#\d+\b")
_REVERTED_COMMIT = re.compile(r"This reverts commit ([\da-f]{40,64})")
ADVISORY = re.compile(r"\bCVE-\d{4}-\d{4,}|\bGHSA(?:-\w{4}){3}", re.I)
_CONVENTIONAL = re.compile(
    _TAGS + r"\s*(fix|bug ?fix|hotfix|bug|feat|feature|docs?|style|tests?|chore|ci|build|refactor|perf)"
    r"(?:\(([^)\n]*)\))?!?:(.*)",
    re.I,
)
_TRAILER = re.compile(
    r"^[ \t]*Fixes: *\S|\bfix(?:es|ed)?:?\s+(?:\S*#|\S+/issues/)\d+|^bug ?fix\s*$", re.I | re.M
)
_KEY_WORD = re.compile(
    r"(?<![\w/.])(?:(?:bug|hot)?fix(?:es|ed|ing)?(?![ -](?:point|size|width|length|rate|delay)\b)"
    r"|bugs?|buggy|defects?|crash(?:es|ed|ing)?|seg ?faults?|npe|nullpointerexception|deadlocks?"
    r"|race conditions?|leak(?:s|ing)?|regressions?(?! tests?| models?)|off[ -]by[ -]one|use[ -]after[ -]free"
    r"|(?:does ?n[o']t|do ?n[o']t|not) work(?:ing)?)(?!\w|[./]\w)",
    re.I,
)
_NOT_REGRESSION = re.compile(r"\b(?:linear|logistic|ridge|lasso) regression", re.I)
_NOT_THE_PRODUCT = re.compile(
    r"\b(?:typos?|spell(?:ing)?|grammar|wording|(?:java|js|scala|rust|go)?docs?|documentation|docstrings?"
    r"|comments?|readme|change ?log|licen[cs]e|copyright|formatting|white ?spaces?|indentation"
    r"|(?:code |coding |check|scala)?style|(?:es|py|js|ts)?lint(?:er|ing)?"
    r"|flake8|pep ?8|mypy|pyright|ruff|clippy"
    r"|typing|type (?:hints?|annotations?|checks?)|find ?bugs|spot ?bugs|warnings?|ci|travis"
    r"|merge conflicts?|(?:unit|integration|failing|flaky|broken) tests?|test (?:failures?|cases?|suite))\b"
    r"|\b(?:test|spec|example)s?\W*$|\bbump(?:ed)?\b|\bdeps\b|\bdocumented\b"
    r"|\badd(?:s|ed)? (?:\S+ ){0,2}(?:support|option|feature)\b"
    r"|(?:^|\bfix\w*(?: the| an?| some| up| for)?)\W*(?:test|spec|build)s?\b",
    re.I,
)
_NEW_VERSION = re.compile(r"^(?!.*\bfix).*\b(?:version|release) v?\d+\.\d\S*(?: \(#\d+\))?$", re.I)
_UPGRADE = re.compile(_TAGS + r"\s*(?:bump|upgrade|update)\w* (?:\S+ ){1,3}(?:from|to) v?\d+\.\d", re.I)
_UPKEEP_FIRST = re.compile(
    rf"\W*(?:(?:fix|correct|update|a|an|the|some) )*(?:{_NOT_THE_PRODUCT.pattern})", re.I
)
# In "fix crash on comments" the comments are what the code works on, not what was fixed.
_CIRCUMSTANCE = re.compile(
    r"\s(?:when|while|where|if|with|without|on|after|caused|found|and|that|by)\s|[;,]", re.I
)


def subject_of(message: str) -> str:
    return message.strip().partition("\n")[0][:_LONGEST_SUBJECT]


def names_an_issue(message: str) -> bool:
    return bool(_ISSUE.search(message))


def reverted_commits(message: str) -> list[str]:
    return _REVERTED_COMMIT.findall(message)


def reverted_text(message: str) -> str | None:
    """The words that name what a revert undoes; None if the message is not a revert's."""
    subject = subject_of(message)
    found = _REVERT.match(subject)
    if not found:
        return None
    rest = subject[found.end() :]
    if reverted_text(rest.strip(' ":')) is not None:
        return None  # A revert of a revert makes the change again.
    quoted = re.match(r'\W*".*"', rest)
    return quoted[0] if quoted else rest


def is_ruled_out(message: str) -> bool:
    """Whether the commit says that it is a revert, a release, an upgrade, or of another kind than `fix:`."""
    subject = subject_of(message)
    if reverted_text(message) is not None or _NEW_VERSION.search(subject) or _UPGRADE.match(subject):
        return True
    if conventional := _CONVENTIONAL.match(subject):
        kind, scope, rest = conventional.groups()
        is_fix = kind.lower().endswith(("fix", "bug")) and not _NOT_THE_PRODUCT.fullmatch(scope or "")
        return not is_fix or bool(_UPKEEP_FIRST.match(rest))
    return False


def fix_evidence(message: str) -> str | None:
    """How the message says in so many words that the commit fixes a bug. The model weighs this."""
    subject = subject_of(message)
    if is_ruled_out(message):
        return None
    if _CONVENTIONAL.match(subject):
        return "conventional-commit"
    key_word = _KEY_WORD.search(_NOT_REGRESSION.sub("", subject))
    how = (
        "trailer"
        if "fix" in message.lower() and _TRAILER.search(message)
        else "key-word"
        if key_word
        else None
    )
    return how if how and not is_about_upkeep(subject) else None


def is_about_upkeep(subject: str) -> bool:
    key_word = _KEY_WORD.search(_NOT_REGRESSION.sub("", subject))
    circumstance = _CIRCUMSTANCE.search(subject, key_word.start() if key_word else 0)
    clause = subject[: circumstance.start()] if circumstance else subject
    return bool(_NOT_THE_PRODUCT.search(clause))
