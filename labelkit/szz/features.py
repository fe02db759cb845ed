"""Describe each candidate of a fix by numbers. Nothing that names a commit gets into them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from functools import lru_cache
from itertools import pairwise
from math import exp, log, log1p, sqrt
from typing import NamedTuple

from labelkit.history import Commit
from labelkit.history.patches import Patch
from labelkit.szz.evidence import Evidence
from labelkit.szz.named import mentioned_ids, plain_subject, without_names
from labelkit.szz.scenes import NEARBY_LINES, Scene
from labelkit.szz.shortcuts import without_layout, words

Features = dict[str, float]
"""None is negative, and one that is left out is 0."""
_Table = dict[str, Features]

_TOKEN = re.compile(rb"\w+|\S")
_TERM = re.compile(r"[A-Z][a-z]{2,}|[a-z]{3,}|[A-Z]{3,}(?![a-z])")
_TRAILER = re.compile(r"^(?:[\w-]+-(?:by|id|url|on)|cc): .*", re.IGNORECASE | re.MULTILINE)
_IMPORTS = re.compile(rb"(?:(?:import|from|package|use|using|# ?include)[ <\"].*|\n)*+")
_PURPOSES = {
    "says_fix": r"\b(?:fix|bug|correct|avoid|prevent)",
    "says_feature": r"\b(?:add|support|implement|introduc|new|enabl|allow|initial)",
    "says_rework": r"\b(?:refactor|rework|rewrit|simplif|optimi|improv|convert|replac|use|switch)",
    "says_tidy": r"\b(?:renam|mov|clean|style|format|whitespace|typo|spell|prefix|indent|warning|comment"
    r"|doc)",
}
_FRESH_BUG = r"\b(?:regress|brok|recent|previous|last|again|build|compil|warning|typo|no longer)"

# An edit of imports only follows from the others.
_WEIGHT_OF_IMPORTS = 0.05
# A line's weight by how many lines of code it is from an edit.
_NEAR = [exp(-away / 1.5) for away in range(7)]
_AROUND = [exp(-away / 8) for away in range(NEARBY_LINES + 1)]
# Shorter lines and words, such as `});` and "the", are found in any change.
_SHORTEST_TELLING = 4
# A huge edit, line or message is judged by its start.
_MOST_LINES = 30
_MOST_CHARACTERS = 1500
_STEM = 5
_SHORT_ID = 7
_SECONDS_A_DAY = 86400


def describe(evidence: Evidence) -> _Table:
    """The features of each candidate, by its id."""
    if not evidence.candidates:
        return {}
    table: _Table = defaultdict(lambda: defaultdict(float))
    messages = {id: _read_message(one.commit) for id, one in evidence.candidates.items()}
    subjects = [message.subject for message in messages.values()]
    said = without_names(_TRAILER.sub("", evidence.fix.commit.message[:_MOST_CHARACTERS]), subjects)
    headline = without_names(plain_subject(evidence.fix.commit), subjects)
    weights = [
        [
            _WEIGHT_OF_IMPORTS if _IMPORTS.fullmatch(b"\n".join(code)) else 1
            for code in zip(*sides, strict=True)
        ]
        for sides in ((scene.removed_code, scene.added_code) for scene in evidence.scenes)
    ]
    total = sum(map(sum, weights))
    for scene, own in zip(evidence.scenes, weights, strict=True):
        shares = [weight / total for weight in own]
        _add_removed_lines(table, scene, shares)
        _add_surroundings(table, scene, shares)
        _add_functions(table, scene, sum(shares))
        _add_names(table, scene, sum(shares))
    _add_changes(table, evidence, said)
    for name, wanted, found in (
        ("subjects", _stems(headline), {id: message.subject_stems for id, message in messages.items()}),
        ("said_in_subject", _stems(said), {id: message.subject_stems for id, message in messages.items()}),
        ("said_in_message", _stems(said), {id: message.stems for id, message in messages.items()}),
    ):
        _add_overlap(table, name, wanted, found)
    # A commit that earlier fixes of these files pointed to is likely to hold another bug.
    mentions = Counter(short for message in messages.values() for short in message.mentions)
    for id, message in messages.items():
        table[id].update(
            message.features,
            mentioned=log1p(mentions[id[:_SHORT_ID]]),
            mentions_others=bool(message.mentions),
        )
    _add_standing(table, evidence, said)
    return {id: table[id] for id in evidence.candidates}


def changes_no_word(features: Features) -> bool:
    return not (features.get("words_gained") or features.get("words_lost") or features.get("created_file"))


def _credit(table: _Table, scene: Scene, name: str, weights: Iterable[tuple[int, float]]) -> None:
    """Give each line's weight to the last commit that touched it, and to the first."""
    last, first = f"last_{name}", f"first_{name}"
    for line, weight in weights:
        if touches := scene.touches.get(line):
            table[touches[0].revision.commit][last] += weight
            table[touches[-1].revision.commit][first] += weight


def _raise_to(features: Features, name: str, value: float) -> None:
    if value > features[name]:
        features[name] = value


def _add_removed_lines(table: _Table, scene: Scene, shares: Sequence[float]) -> None:
    """Who wrote the lines that the fix removes, and who brought together the very tokens that it parts."""
    traced = scene.touches.keys() & scene.removed
    for edit, code, share in zip(scene.edits, scene.added_code, shares, strict=True):
        lines = [line for line in edit.removed if line in traced]
        _credit(table, scene, "removed", [(line, share / len(lines)) for line in lines])
        added = b"\n%b\n" % without_layout(code)
        for line in (lines := lines[:_MOST_LINES]):
            touches = scene.touches[line]
            table[touches[0].revision.commit]["last_of_any_removed"] = 1
            table[touches[-1].revision.commit]["first_of_any_removed"] = 1
            tokens = [b"\n", *_TOKEN.findall(scene.code[line][:_MOST_CHARACTERS].replace(b"'", b'"')), b"\n"]
            left = parted = {pair for pair in map(b"".join, pairwise(tokens)) if pair not in added}
            for revision, how, before, _ in touches:
                features = table[revision.commit]
                features[f"{how}_removed"] += share / len(lines)
                before = b"\n%b\n" % before
                if how == "edited" and before in added:
                    features["line_restored"] = 1
                if how != "moved" and (joined := {pair for pair in left if pair not in before}):
                    features["joined_tokens"] += share / len(lines) * len(joined) / len(parted)
                    _raise_to(features, f"{how}_tokens", len(joined) / len(parted))
                    left = left - joined


def _add_surroundings(table: _Table, scene: Scene, shares: Sequence[float]) -> None:
    """A gap is an edit that only adds, where the lines around it are all that there is to go by."""
    for edit, distances, share in zip(scene.edits, scene.distances, shares, strict=True):
        kind = "edit" if edit.removed else "gap"
        for name, curve in ((f"near_{kind}", _NEAR), ("around", _AROUND)):
            weights = [(line, curve[abs(away)]) for line, away in distances.items() if abs(away) < len(curve)]
            total = sum(weight for _, weight in weights)
            _credit(table, scene, name, [(line, share * weight / total) for line, weight in weights])
        at_edit = {touch.revision.commit for line in edit.removed for touch in scene.touches.get(line, ())}
        for line, away in distances.items():
            if abs(away) == 1 and not edit.removed:
                _credit(table, scene, "above_gap" if away < 0 else "below_gap", [(line, share)])
            for touch in scene.touches.get(line, ()):
                _raise_to(table[touch.revision.commit], "closeness", 1 / abs(away))
                if abs(away) <= 2:
                    at_edit.add(touch.revision.commit)
            for revision in scene.cuts.get(line, ()):
                _raise_to(table[revision.commit], f"cut_at_{kind}", 1 / abs(away))
        for id in at_edit:
            table[id]["at_edits"] += share


def _add_functions(table: _Table, scene: Scene, share: float) -> None:
    for lines in scene.functions:
        own = share / len(scene.functions)
        _credit(table, scene, "in_function", [(line, own / len(lines)) for line in lines])
        _credit(table, scene, "header", [(lines[0], own)])
        for id in {touch.revision.commit for line in lines for touch in scene.touches.get(line, ())}:
            table[id]["touched_functions"] += own


def _add_names(table: _Table, scene: Scene, share: float) -> None:
    """Who put the fix's names on the file's other lines, where they are defined and used."""
    before = words(b"\n".join(scene.removed_code))
    inside = {line for lines in scene.functions for line in lines}
    for name, lines in scene.uses.items():
        kind = "old_name" if name in before else "new_name"
        for line in lines:
            for revision, how, earlier, _ in scene.touches.get(line, ()):
                if how != "moved" and name not in earlier:
                    features = table[revision.commit]
                    features[f"used_{kind}"] += share / (len(scene.uses) + 1) / len(lines)
                    if line == lines[0]:
                        features[f"defined_{kind}"] += share / (len(scene.uses) + 1)
                    if line in inside:
                        _raise_to(features, f"used_{kind}_in_function", 1 / sqrt(len(lines)))
                    break


def _add_overlap(table: _Table, name: str, wanted: Set[object], found: Mapping[str, Set[object]]) -> None:
    """How much of `wanted` each candidate has; and the same, by how few of the others have it."""
    shared = {id: own for id, items in found.items() if (own := wanted & items)}
    counts = Counter([item for own in shared.values() for item in own])
    rare, scale = f"rare_{name}", sqrt(len(counts) + 1)
    for id, own in shared.items():
        table[id][name] = len(own) / (len(wanted) + 1)
        table[id][rare] = sum([1 / counts[item] for item in own]) / scale


class _Change(NamedTuple):
    """What a patch says."""

    words: set[bytes]
    gained: set[bytes]
    lost: set[bytes]
    lost_lines: set[bytes]
    removed: int
    added: int


def _read_change(removed: bytes, added: bytes) -> _Change:
    before, after = words(removed), words(added)
    old, new = without_layout(removed).splitlines(), without_layout(added).splitlines()
    return _Change(
        before | after, after - before, before - after, set(old).difference(new), len(old), len(new)
    )


@lru_cache(1000)
def _read_patch(patch: Patch) -> _Change:
    return _read_change(patch.removed_text(), patch.added_text())


def _add_changes(table: _Table, evidence: Evidence, said: str) -> None:
    """What each candidate's own change to the fixed files has in common with the fix and its message."""
    scenes = evidence.scenes
    removed = b"\n".join(code for scene in scenes for code in scene.removed_code)
    added = b"\n".join(code for scene in scenes for code in scene.added_code)
    undoing = _read_change(added, removed)
    changes: dict[str, list[_Change]] = defaultdict(list)
    nearby: dict[str, list[bytes]] = defaultdict(list)
    for scene in scenes:
        written = defaultdict(list)
        for line, touches in scene.touches.items():
            written[touches[-1].revision].append(scene.code[line])
        for line in scene.close.union(*scene.functions):
            for touch in scene.touches.get(line, ()):
                if touch.how != "moved":
                    nearby[touch.revision.commit].append(scene.code[line])
        for revision in scene.suspects:
            if (id := revision.commit) in evidence.candidates:
                table[id]["files_shared"] += 1 / len(scenes)
                if patch := evidence.patches.get(revision):
                    changes[id].append(_read_patch(patch))
                else:
                    table[id]["created_file"] = 1
                    changes[id].append(_read_change(b"", b"\n".join(written[revision])))
        for newer, revision in enumerate(scene.recent_edits):
            _raise_to(table[revision.commit], "recent_in_file", 1 / (newer + 1))
    for id, own in changes.items():
        table[id]["lines_removed"] = log1p(sum(change.removed for change in own))
        table[id]["lines_added"] = log1p(sum(change.added for change in own))
        table[id]["words_gained"] = log1p(sum(len(change.gained) for change in own))
        table[id]["words_lost"] = log1p(sum(len(change.lost) for change in own))
    said_words = {
        word for word in words(said.encode()) if len(word) >= _SHORTEST_TELLING and not word.isdigit()
    }
    for name, wanted, part in (
        ("words", undoing.words, "words"),
        ("dropped_words_gained", undoing.gained, "gained"),
        ("added_words_gained", undoing.lost, "gained"),
        ("added_words_lost", undoing.lost, "lost"),
        ("kept_words_gained", undoing.words - undoing.gained - undoing.lost, "gained"),
        (
            "restored_lines",
            {line for line in undoing.lost_lines if len(line) >= _SHORTEST_TELLING},
            "lost_lines",
        ),
        ("said_words", said_words, "words"),
        ("said_names", {word for word in said_words if b"_" in word or not word[1:].islower()}, "gained"),
    ):
        found = {
            id: set().union(*[wanted & getattr(one, part) for one in own]) for id, own in changes.items()
        }
        _add_overlap(table, name, wanted, found)
    stems = {id: _stems(b" ".join(lines).decode("latin-1")) for id, lines in nearby.items()}
    _add_overlap(table, "said_nearby", _stems(said), stems)


def _stems(text: str) -> frozenset[str]:
    """The start of each word, and of each part of a name such as `readLine`."""
    return frozenset([term[:_STEM].lower() for term in set(_TERM.findall(text))])


class _Message(NamedTuple):
    subject: str
    subject_stems: frozenset[str]
    stems: frozenset[str]
    features: Features
    mentions: set[str]


@lru_cache(10_000)
def _read_message(commit: Commit) -> _Message:
    subject, text = plain_subject(commit), _TRAILER.sub("", commit.message[:_MOST_CHARACTERS])
    features = {name: 1.0 for name, pattern in _PURPOSES.items() if re.search(pattern, subject.lower())}
    return _Message(
        subject,
        _stems(subject),
        _stems(text),
        features,
        {id[:_SHORT_ID] for id in mentioned_ids(commit.message)},
    )


def _add_standing(table: _Table, evidence: Evidence, said: str) -> None:
    """Each candidate's age, size and author, and what kind of fix it is."""
    fix, scenes = evidence.fix.commit, evidence.scenes
    removed = sum(len(scene.removed) for scene in scenes)
    of_the_fix = {
        "fix_only_adds": not removed,
        "fix_removed": log1p(removed),
        "fix_added": log1p(sum(len(edit.added) for scene in scenes for edit in scene.edits)),
        "fix_edits": log(sum(len(scene.edits) for scene in scenes)),
        "fix_files": log(len(scenes)),
        "fix_candidates": log(len(evidence.candidates)),
        "fix_sounds_fresh": bool(re.search(_FRESH_BUG, said.lower())),
        "fix_in_function": any(scene.functions for scene in scenes),
    }
    by_author = sum(one.commit.author == fix.author for one in evidence.candidates.values())
    newer_at_edits = 0
    for newer, (id, (commit, changed, added, shared)) in enumerate(evidence.candidates.items()):
        days = max(0, fix.committed - commit.committed) / _SECONDS_A_DAY
        features = table[id]
        features.update(
            of_the_fix,
            days_before=log1p(days),
            same_day=exp(-days),
            same_month=exp(-days / 30),
            after_fix_was_written=commit.committed > fix.authored,
            paths_in_common=log1p(shared),
            message_length=log1p(len(commit.message)),
            newer_candidates=log1p(newer),
            files_changed=log1p(changed),
            files_added=log1p(added),
            paths_shared=shared / evidence.paths,
            same_author=commit.author == fix.author,
            rare_author=commit.author == fix.author and 1 / by_author,
            merge=len(commit.parents) > 1,
        )
        if "at_edits" in features:
            newer_at_edits += 1
            features["newest_at_edits"] = 1 / newer_at_edits
