"""A commit's message and change as named numbers, for the model of fixes. Changing them needs a refit."""

import re
from collections import Counter
from functools import lru_cache
from itertools import pairwise
from math import log1p, sqrt

from labelkit.fixes.commit_change import Change
from labelkit.fixes.messages import ADVISORY, fix_evidence, is_about_upkeep

Features = dict[str, float]

_LONGEST_TEXT = 1500
_SUBJECT_WORDS, _BODY_WORDS = 30, 70
_MOST_LINES = 400

# Trailers, credits, and the check lists of a pull request's template say nothing of the change.
# This pattern and the next first look ahead for what they can start with, which is far quicker.
_BOILERPLATE = re.compile(
    r"(?:^|(?=[h<(])|\b(?=[cpsrt]))(?:"
    r"^[ \t]*(?:[\w-]+-(?:by|id)|author|(?:submitted|obtained|reviewed) \w+|cvs|cc|r\?|[-*] \[.\]|##+ )[: ].*"
    r"|^.*\[\w[^\]\n|]*\|[^\]\n]*\].*|https?://\S+|<[^>\n]*>|\(cherry picked.*"
    r"|(?:\b(?:contributed|patch|submitted|provided|reported) (?:by|from)|\bthanks to)\b[^.\n]*"
    r"|\([^()\n]* via \S+\))",
    re.I | re.M,
)
_REFERENCE = re.compile(
    r"(?=[A-Z#bcfgr])"
    r"(\b(?i:(?:bug ?)?fix(?:e[sd])?|close[sd]?|resolve[sd]?)\b[: ]{0,2}(?:(?:for|issue|bug) ){0,2})?"
    r"(?:\b(?!UTF|SHA|ISO|CVE)[A-Z][A-Z\d]+-\d+|(?:\bgh-|#)\d+)\b"
)
_PULL_REQUEST = re.compile(r" ?\(#\d+\)")
_ISSUE_ADDRESS = re.compile(r"https?://\S+/issues/(?=\d)")
_CAUSE = re.compile(r"^Fixes: (?:commit )?[\da-f]{7,64}\b", re.M)
_SCOPE = re.compile(r"^\W*(?:\[[^\]\n]{0,30}\]\W*|(?!fix|bug)[\w./,()-]{1,30}: +)+", re.I)
_TOKEN = re.compile(r"`[^`\n]*`|\w[\w']*(?:[./:]+\w+)*(?:\(\))?")
_NAME_IN_CODE = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]{2}|[_./:`(]")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|(?<!s)s|e)$")

# Words of one meaning share a weight, so that the rare ones count too.
_WORD_CLASSES = {
    "fix": r"(?:bug|hot)?fix(?:e[sd]|ing)?|repair\w*|solve[sd]?|resolved|work ?around",
    "bug": r"bugs?|buggy|defects?|regressions?|problems?|glitch|mistakes?|oops",
    "failure": r"crash\w*|seg ?faults?|segv|npes?|null ?pointer\w*|null (?:deref\w+|ref\w+)|panic\w*"
    r"|hangs?|hanging|dead ?lock\w*|races?|leak\w*|(?:over|under)(?:flow|run|read)\w*|infinite|endless"
    r"|stuck|corrupt\w*|off[ -]by[ -]one|use[ -]after[ -]free|double[ -]free"
    r"|out[ -]of[ -](?:bounds?|range|memory)|uninitiali[sz]ed|undefined behaviou?r|division by zero"
    r"|data loss|oom|[a-z]{1,5}oobe?",
    "security": r"vulnerab\w+|xss|injection|denial of service|redos|traversal|cve|ghsa|exploit\w*",
    "wrong": r"wrong\w*|incorrect\w*|invalid|bad|broken?|breaks|erroneous\w*|improper\w*"
    r"|inconsistent\w*|unexpected\w*|spurious\w*|accidental\w*|mistaken\w*|bogus|faulty|mismatch\w*"
    r"|malformed|stale|garbled",
    "fails": r"fail(?:s|ed|ing|ures?)?|throws|thrown|errors?|\w+(?:exception|error)|exceptions?|causes?"
    r"|caused",
    "does not": r"(?:does|is|are|was|were|did|can|could|will|wo|ca) ?n[o']?t|unable|never"
    r"|not (?:being|\w+ed|\w+ing)",
    "lost": r"missing|miss(?:es|ed)|lost|los(?:es|ing)|ignore[sd]|forgot\w*|twice|duplicated?|truncated",
    "rightly": r"correct(?:ly|ed|s)?|proper(?:ly)?|right|actually|really",
    "guard": r"avoid\w*|prevent\w*|guard\w*|ensure[sd]?|make sure|protect\w*|handl(?:e[sd]?|ing)|catch"
    r"|check(?:ed)?",
    "keep": r"preserve[sd]?|respect\w*|honou?r\w*|restore[sd]?|reset|escap\w+|close|don'?t|do not|stop",
    "should": r"should\w*|must|needs? to",
    "case": r"when|if|unless|after|while|(?:corner|edge|some|certain) cases?",
    "empty": r"null|nil|none|empty|zero|negative",
    "feature": r"add(?:s|ed|ing)?|support\w*|implement\w*|introduc\w+|new|allow\w*|enabl\w+"
    r"|provide[sd]?|expos\w+|features?|options?|ability|configurable|initial|creat(?:e|ed)",
    "tidy": r"refactor\w*|renam\w+|mov(?:e[sd]?|ing)|clean\w*|tidy|simplif\w+|extract\w*"
    r"|reorgani[sz]\w+|rework\w*|unused|unnecessary|redundant|unneeded|dead code|deprecat\w+"
    r"|inline[sd]?|polish\w*|cosmetic|nits?|final|consolidat\w+|split|migrat\w+|moderni[sz]\w+"
    r"|generics?",
    "better": r"improv\w+|optimi[sz]\w+|speed\w*|faster|perf|performance|better|enhanc\w+|reduc\w+"
    r"|efficien\w+",
    "prose": r"typos?|spell\w*|grammar|wording|\w*docs?|document\w*|docstrings?|comments?|readme"
    r"|change ?log|licen[cs]e\w*|copyright|links?|examples?|notes?",
    "tool": r"(?:re)?format(?:ting|ted|ter)|reformat|\w*fmt|white ?spaces?|indent\w*|\w*style"
    r"|\w*lint\w*|flake8|pep ?8|mypy|pyright|ruff|clippy|pmd|sonar\w*|(?:find|spot) ?bugs|warnings?"
    r"|warns?|imports?|typing|annotations?|type hints?|prettier|rustfix|codemod|cargo fix"
    r"|go (?:fix|vet)|autofix\w*|auto-fix\w*",
    "build": r"builds?|compil\w+|ci|travis|merge|rebase|conflicts?|review|feedback|msrv|linker",
    "test": r"\w*tests?|testing|specs?|flaky|coverage|benchmarks?",
    "version": r"bump\w*|upgrad\w+|updat\w+|release|version|deps|dependenc\w+",
}
_CLASS_PATTERNS = {name: re.compile(rf"\b(?:{words})\b") for name, words in _WORD_CLASSES.items()}
_ALTERNATIVES = re.findall(r"(?:\([^()]*\)|[^|()])+", "|".join(_WORD_CLASSES.values()))
_PHRASES = "|".join(one for one in _ALTERNATIVES if re.search(r"[ ']|\w\w-", one))
_PHRASE = re.compile(rf"\b(?=({_PHRASES})\b)")
_WORD = re.compile(r"\w+")
_UPKEEP = {"tidy", "better", "tool", "build"}
_TOOL_RUN = re.compile(r"(?=[-cdg])(?:\b(?:cargo|go|gradle|dart) (?:tool )?fix|(?<!\w)--fix)\b", re.I)
_WARNING_FLAG = re.compile(r"(?<!\w)-W[a-z][\w=-]+")
# A class is a set of tokens, which are counted anyway, or a pattern, or both.
_CODE_CLASSES = {
    name: (tokens.split(), re.compile(pattern) if pattern else None)
    for name, (tokens, pattern) in {
        "condition": ("if elif unless", ""),
        "operator": ("and or", r"&&|\|\|"),
        "null": ("null NULL nil None nullptr undefined", ""),
        "comparison": ("", r"[=!]=| [<>]=? "),
        "handler": ("try catch except finally rescue defer", ""),
        "raise": ("throw raise panic", ""),
        "exit": ("return break continue", ""),
        "definition": (
            "",
            r"\n(?:(?:public|protected|private|static|pub|export)\b"
            r"|(?:async )?(?:def|func|fn|fun|function) )",
        ),
        "type": ("", r"(?=[ciset])\b(?:class|interface|struct|enum|trait) [A-Z]"),
        "import": ("", r"\n(?:import|use|using|from|# ?include)\b"),
        "annotation": ("", r"\n(?:@|#\[)"),
        "log": ("", r"(?=[lLpP])(?i:\blog(?:ger)?\.|\bprint)"),
        "size": ("", r"(?=[lLsSiImM ])(?:(?i:\b(?:len|length|size|isempty|min|max)\b)| [-+] 1\b)"),
    }.items()
}
_COMMENT = re.compile(r"\s*(?://|/\*|\*(?:\s|/|$)|#(?:\s|$)|$)")
_STRING = re.compile(r'"[^"\n]*"')
_CODE_TOKEN = re.compile(r"\w+|[^\w\s]")
_INLINE_TEST = re.compile(r"#\[(?:cfg\()?(?:\w+::)?test\b")


def message_features(message: str) -> Features:
    text = _WARNING_FLAG.sub("warning", _TOOL_RUN.sub(" autofix", message.strip()[:_LONGEST_TEXT]))
    evidence = fix_evidence(text)
    subject, body, references = _without_references(text)
    statement, classes = _SCOPE.sub("", subject).strip(), _classes(subject)
    features = references | _word_features(subject, statement, body)
    features |= {f"subject is {name}": 1.5 for name in classes}
    features |= {f"body is {name}": 0.7 for name in _classes(body[:500])}
    features |= {f"starts as {name}": 1 for name in _classes(statement.partition(" ")[0])}
    if "fixes an issue" in features:
        features |= {f"closes as {name}": 1 for name in classes}
    if "fix" in classes:
        features |= {f"fix of {name}": 1 for name in classes}
        features["fix of upkeep"] = not evidence and is_about_upkeep(subject)
    if ADVISORY.search(text.partition("\n")[0]) and {"test", "version", "prose"}.isdisjoint(classes):
        features["advisory"] = 1
    return features | {
        f"says {evidence}": 1,
        "names its cause": bool(evidence and _CAUSE.search(message)),
        "plain fix": bool(evidence) and "first fix" in features and _UPKEEP.isdisjoint(classes),
    }


def _without_references(text: str) -> tuple[str, str, Features]:
    """The subject and the body without boilerplate and issues' numbers, and how issues were named."""
    # Where every commit ends in its pull request's number, that says less than an issue's would.
    text, pull_requests = _PULL_REQUEST.subn("", text)
    features = {"names an issue": 0.5 * bool(pull_requests)}
    text = _BOILERPLATE.sub(" ", _ISSUE_ADDRESS.sub("#", text))
    # "Fixes #12" closes requests for features too, so its verb is not taken for a word of the message.
    for verb in _REFERENCE.findall(text):
        features |= {"names an issue": 1} | ({"fixes an issue": 1} if "fix" in verb.lower() else {})
    subject, _, body = _REFERENCE.sub(" ", text).lstrip(" \n\t:.,-").partition("\n")
    if len(_words(_SCOPE.sub("", subject))) < 2:
        subject, _, body = f"{subject} {body.lstrip()}".partition("\n")
    return subject, body, features


def _word_features(subject: str, statement: str, body: str) -> Features:
    """The statement is the subject without a scope such as `parser:`."""
    words, rest = _words(subject)[:_SUBJECT_WORDS], dict.fromkeys(_words(body)[:_BODY_WORDS])
    return {
        **{f"first {word}": 1 for word in _words(statement)[:1]},
        **{f"word {word}": 0.6 for word in words},
        **{f"pair {one} {other}": 0.4 for one, other in pairwise(words)},
        **{f"body {word}": 1 / sqrt(len(rest) + 8) for word in rest},
        "words": log1p(len(words)) / 2,
        "length of body": log1p(len(rest)) / 3,
    }


def change_features(change: Change) -> Features:
    hunks = [hunk for hunk in change.hunks if not _INLINE_TEST.search("\n".join(hunk[1][:_MOST_LINES]))]
    code = [sides for hunk in hunks if any(sides := [_code(lines) for lines in hunk])]
    removed, added = ([line for hunk in code for line in hunk[side]] for side in (0, 1))
    old, new = (_STRING.sub('""', "\n".join(["", *lines[:_MOST_LINES]])) for lines in (removed, added))
    old_tokens, new_tokens = Counter(_CODE_TOKEN.findall(old)), Counter(_CODE_TOKEN.findall(new))
    lost, gained = (old_tokens - new_tokens).total(), (new_tokens - old_tokens).total()
    files = change.files + Counter(test=len(hunks) < len(change.hunks))
    features = {f"has {role} files": 1.0 for role in files}
    features |= {f"{role} files": log1p(count) for role, count in files.items()}
    features |= {
        "hunks": log1p(len(code)),
        "lines removed": log1p(len(removed)) / 2,
        "lines added": log1p(len(added)) / 2,
        "tokens lost": log1p(lost) / 2,
        "tokens gained": log1p(gained) / 2,
        f"size {min(int(log1p(lost + gained)), 6)}": 1,
        "no code": bool(change.hunks) and not code,
        "only removes": lost and not gained,
        "only adds": gained and not removed,
        "repeats an edit": 1 - len({(*hunk[0], "", *hunk[1]) for hunk in code}) / len(code) if code else 0,
        "small with a test": files["test"] and 0 < len(added) <= 25 and not files["new"],
    }
    for name, (tokens, pattern) in _CODE_CLASSES.items():
        before, after = (
            sum(map(counts.__getitem__, tokens)) + (len(pattern.findall(text)) if pattern else 0)
            for text, counts in ((old, old_tokens), (new, new_tokens))
        )
        features[f"more {name}"] = log1p(max(after - before, 0))
        features[f"less {name}"] = log1p(max(before - after, 0))
        features[f"share of {name}"] = min(
            1, (before + after) / (1 + len(removed[:_MOST_LINES] + added[:_MOST_LINES]))
        )
    return {name: float(value) for name, value in features.items() if value} | _changelog_features(change)


def _changelog_features(change: Change) -> Features:
    if not (kind := change.changelog_kind):
        return {}
    text = " ".join(line for _, line in change.changelog)[:500]
    return {f"changelog {kind}": 4} | {
        f"entry is {name}": 0.7 for name in _classes(text) if kind == "unknown"
    }


def _code(lines: list[str]) -> list[str]:
    return [line.strip()[:300] for line in lines if not _COMMENT.match(line)]


def _classes(text: str) -> list[str]:
    """Words repeat from message to message, so each is looked up once."""
    lower = text.lower()
    found = set().union(*map(_classes_of_term, _WORD.findall(lower) + _PHRASE.findall(lower)))
    return [name for name in _WORD_CLASSES if name in found]


@lru_cache(1 << 15)
def _classes_of_term(term: str) -> tuple[str, ...]:
    return tuple(name for name, pattern in _CLASS_PATTERNS.items() if pattern.search(term))


def _words(text: str) -> list[str]:
    return [_stem(token) for token in _TOKEN.findall(text)]


@lru_cache(1 << 14)
def _stem(token: str) -> str:
    if re.search(r".(?:Exception|Error)$", token):
        return "<exception>"
    if token[0].isdigit():
        return "<number>"
    return "<code>" if _NAME_IN_CODE.search(token) else _ENDING.sub("", token.lower().replace("'", ""))
