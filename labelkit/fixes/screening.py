"""Leave out the commits that are no fixes whatever they say: those never merged, and sweeps."""

import re
from collections.abc import Iterable, Sequence

from labelkit.fixes.fix import Fix
from labelkit.fixes.links import LeftOut
from labelkit.fixes.messages import subject_of
from labelkit.history import CommitGraph
from labelkit.history.git import decode
from labelkit.history.log import History
from labelkit.source import path_kind

_MAIN_LINE = re.compile(r"main|master|trunk|mainline|default|dev|devel|develop|development|next|HEAD")
_LINE_WORD = re.compile(
    r"main|master|trunk|stable|oldstable|maint|maintenance|rel|releases?|support|lts|legacy|production|prod"
    r"|branch|branches|series|line|version|v|r|x|dev|develop|fixes|patches|backports?"
)
_TOPIC_WORD = re.compile(r"(?:bug)?fix|feat|feature|bump|upgrade|update|pr|wip|try|test|issue|bug|revert")
_VERSION = re.compile(r"\d[._-](?:\d|x\b)")

_MANY_FILES, _TOO_MANY_FILES = 20, 200
_UPKEEP = re.compile(
    r"\b(?:refactor|clean(?:ed|ing|s)?[ -]?up|renam|re(?:format|organi[sz]|structur|packag|gen)"
    r"|(?:check|code ?)style"
    r"|style\b|logging\b|warnings?\b|licen[cs]e|copyright|typos?\b|(?:java)?docs?\b|imports\b|deprecat|unused"
    r"|white ?space|indent|lint|find ?bugs|pmd\b|migrat|upgrad|mov(?:e|ed|ing)\b)",
    re.IGNORECASE,
)


def screened(history: History, links: Sequence[Fix], *, for_sweeps: bool) -> tuple[list[Fix], list[LeftOut]]:
    merged = merged_commits(history)
    changes = history.changes(link.commit.id for link in links if for_sweeps and link.commit.id in merged)
    kept, left_out = [], []
    for link in links:
        edited = [one for one in changes.get(link.commit.id, ()) if one.old_blob not in (None, one.new_blob)]
        files = sum(path_kind(one.path) == "product" for one in edited) if len(edited) > _MANY_FILES else 0
        if link.commit.id not in merged:
            left_out.append(LeftOut(link, "it reached neither a release nor a maintained branch"))
        elif files > _TOO_MANY_FILES or (
            files > _MANY_FILES and _UPKEEP.search(subject_of(link.commit.message))
        ):
            left_out.append(
                LeftOut(link, f"it is filed as a bug, but is a sweep through {files} source files")
            )
        elif files > _MANY_FILES:
            kept.append(
                link._replace(confidence=round(link.confidence * (_MANY_FILES / files) ** 0.5 * 0.7, 2))
            )
        else:
            kept.append(link)
    return kept, left_out


def merged_commits(history: History) -> set[str]:
    """The known commits that are in a release or on a maintained line, as the lines stood at the time."""
    graph, repository = history.graph, history.repository
    refs = {name: id for name, id in repository.location.refs.items() if not name.startswith("refs/tags/")}
    tags = [id for name, id in repository.tags.items() if _VERSION.search(name)]
    known = _last_known(history, {*refs.values(), *tags})
    branches = {name: known[id] for name, id in refs.items() if id in known}
    # HEAD is wherever the user happens to be, and is the main line only if no other branch is.
    head = [branches.pop("HEAD")] if "HEAD" in branches else []
    lines = [id for name, id in branches.items() if _is_maintained(_short(name))]
    has_main_line = any(_MAIN_LINE.fullmatch(_short(name)) for name in branches)
    on_lines = _behind(graph, lines if has_main_line else lines + head)
    released = {release.commit for release in history.timeline.all_releases}
    # Whatever it is called, the branch that goes on from a release of its own is that release's line.
    if own_releases := released - on_lines:
        tips = head + sorted(set(branches.values()), key=graph.recency, reverse=True)
        behind = graph.containment(tips)
        holders = filter(None, (behind[release] for release in own_releases))
        released |= {tips[(bits & -bits).bit_length() - 1] for bits in holders}
    return on_lines | _behind(graph, [*released, *(known[id] for id in tags if id in known)])


def _last_known(history: History, tips: set[str]) -> dict[str, str]:
    """Where each line of first parents stood at the end of the timeline, if it had begun."""
    known = {tip: tip for tip in tips if tip in history.graph}
    if later := sorted(tips - known.keys()):
        options = "--first-parent", "--parents", "--topo-order", "--reverse", "--stdin"
        for line in decode(history.repository.git.run("rev-list", *options, lines=later)).splitlines():
            commit, *parents = line.split()
            if commit in history.graph:
                known[commit] = commit
            elif parents and parents[0] in known:
                known[commit] = known[parents[0]]
    return known


def _behind(graph: CommitGraph, tips: Iterable[str]) -> set[str]:
    found = set(tips)
    for commit in reversed(graph.values()):
        if commit.id in found:
            found.update(commit.parents)
    return found


def _short(ref: str) -> str:
    return ref.split("/", 3 if ref.startswith("refs/remotes/") else 2)[-1]


def _is_maintained(branch: str) -> bool:
    """As in `main`, `1.2.x`, `release/1.2`, `shop-1.2`, `SHOP_12_BRANCH` and `R2_5_maintenance`."""
    words = re.findall(r"[^\W\d_]+", branch.lower())
    others = [word for word in words if not _LINE_WORD.fullmatch(word)]
    if _MAIN_LINE.fullmatch(branch) or (words and not others):
        return True
    has_version = _VERSION.search(branch) or (len(others) < len(words) and re.search(r"\d", branch))
    return bool(has_version) and len(others) <= 1 and not any(map(_TOPIC_WORD.fullmatch, others))
