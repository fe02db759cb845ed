"""Leave out the commits that are no fixes whatever they say: those never merged, and sweeps."""

import re
from collections.abc import Iterable, Sequence

from labelkit.fixes.fix import Fix
from labelkit.fixes.links import LeftOut
from labelkit.fixes.messages import subject_of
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
    r"\b(?:refactor|clean(?:ed|ing|s)?[ -]?up|renam|re(?:format|organi[sz]|structur|packag|gen)|(?:check|code ?)style"
    r"|style\b|logging\b|warnings?\b|licen[cs]e|copyright|typos?\b|(?:java)?docs?\b|imports\b|deprecat|unused"
    r"|white ?space|indent|lint|find ?bugs|pmd\b|migrat|upgrad|mov(?:e|ed|ing)\b)",
    re.IGNORECASE,
)


def screened(history: History, links: Sequence[Fix], *, for_sweeps: bool) -> tuple[list[Fix], list[LeftOut]]:
    merged = _merged_commits(history)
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
                LeftOut(
                    link, f"it is filed as a bug, but is a sweep through {files} source files"
                )
            )
        elif files > _MANY_FILES:
            kept.append(
                link._replace(confidence=round(link.confidence * (_MANY_FILES / files) ** 0.5 * 0.7, 2))
            )
        else:
            kept.append(link)
    return kept, left_out


def _merged_commits(history: History) -> set[str]:
    """The known commits that are in a release or on a maintained line, as the lines stood at the time."""
    graph, repository = history.graph, history.repository
    branches = {
        name: id
        for name, id in repository.location.refs.items()
        if name.startswith(("refs/heads/", "refs/remotes/"))
    }
    lines = {id for name, id in branches.items() if _is_maintained(_short(name))}
    has_main_line = any(_MAIN_LINE.fullmatch(_short(name)) for name in branches)
    # A bare repository's HEAD is its default branch. A work tree's is wherever its user happens to be.
    is_bare = (
        repository.location.git_dir.name != ".git" and "worktrees" not in repository.location.git_dir.parts
    )
    if (is_bare or not has_main_line) and "HEAD" in repository.location.refs:
        lines.add(repository.location.refs["HEAD"])
    releases = {release.commit for release in history.timeline.all_releases}
    tags = {id for name, id in repository.tags.items() if _VERSION.search(name)}
    on_lines = _behind(history, lines)
    # Whatever it is called, the branch that goes on from a release of its own is that release's line.
    if own_releases := sorted(releases - on_lines):
        tips = sorted(set(branches.values()) & graph.keys(), key=graph.recency, reverse=True)
        behind = graph.containment(tips)
        tags |= {
            tips[(bits & -bits).bit_length() - 1] for release in own_releases if (bits := behind[release])
        }
    return on_lines | _behind(history, releases | tags)


def _behind(history: History, tips: Iterable[str]) -> set[str]:
    """The ancestors of these commits. Of one that is not yet known, those of its line of first parents."""
    graph, found = history.graph, set(tips)
    if later := sorted(found - graph.keys()):
        found.update(
            decode(history.repository.git.run("rev-list", "--first-parent", "--stdin", lines=later)).split()
        )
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
