"""Gather from history what `ranked` knows of a fix: its candidates, and what each of them did."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from labelkit.fixes import Fix
from labelkit.history import Commit
from labelkit.history.blame import Rule, number_lines, trace_origins
from labelkit.history.patches import Patch
from labelkit.history.revisions import Lineage, Revision
from labelkit.runtime.progress import track
from labelkit.szz.cases import MISSING, Case, Trace, narrow_to_code
from labelkit.szz.layout import CodeLines, code_hunks
from labelkit.szz.rules import Rules
from labelkit.szz.scenes import Scene, read_scene
from labelkit.szz.shortcuts import adds_code
from labelkit.szz.trails import Trails

_RECENT_EDITS = 10
_CASES_AT_ONCE = 50


class Candidate(NamedTuple):
    commit: Commit
    files_changed: int
    files_added: int
    paths_shared: int
    """How many of the files that the fix changed, tests included, it changed too."""


class Evidence(NamedTuple):
    fix: Fix
    paths: int
    """How many files the fix changed, tests included."""
    scenes: list[Scene]
    candidates: dict[str, Candidate]
    """Newest first."""
    patches: dict[Revision, Patch]
    """What the suspects did to the fixed files. A revision that made a new file has none."""


def gather_evidence(
    cases: Sequence[Case], lineage: Lineage, code: CodeLines, ignored: Collection[str]
) -> Iterator[Evidence]:
    """Each case's evidence in turn. Its files learn their `suspects`, and the case what was skipped."""
    files = [file for case in cases for file in case.files]
    # A version is read fastest after a similar one.
    by_path = sorted(files, key=lambda file: file.before.path)
    ready = track(code.ahead_of(by_path, lambda file: (file.after, file.before)), "Reading fixes", len(files))
    texts = lineage.blobs.read([file.before.blob for file in by_path])
    scene_of = {}
    for file, (_, text) in zip(ready, texts, strict=True):
        narrow_to_code(file, code)
        assert isinstance(text, bytes)
        scene_of[id(file)] = read_scene(file, text, code.of(file.before), code.of(file.after))
    scenes = [scene_of[id(file)] for file in files]
    untraced = _trace(files, scenes, lineage, Rules(lineage, code, ignored))
    edited = [
        (file, scene)
        for index, (file, scene) in enumerate(zip(files, scenes, strict=True))
        if file.edits and index not in untraced
    ]
    latest = lineage.last_revisions([(file.before.commit, file.before.path) for file, _ in edited])
    lineage.expect(filter(None, latest))
    for (_, scene), revision in zip(edited, latest, strict=True):
        scene.recent_edits = lineage.recent_edits(revision, _RECENT_EDITS) if revision else []
    numbered = enumerate(scenes)
    for start in range(0, len(cases), _CASES_AT_ONCE):
        batch = []
        for case in cases[start : start + _CASES_AT_ONCE]:
            own = []
            for file, (index, scene) in zip(case.files, numbered, strict=False):
                if index in untraced:
                    case.skipped[file.before.path] = MISSING
                elif file.edits:
                    file.suspects = scene.suspects
                    own.append(scene)
            batch.append((case, own))
        yield from _with_candidates(batch, lineage, ignored)


def changes_code(commit: str, evidence: Evidence, lineage: Lineage, code: CodeLines) -> bool:
    """Whether a candidate did more to the fixed files than to change their layout and comments."""
    for scene in evidence.scenes:
        # The removed lines were traced past changes of layout already.
        if any(touch.revision.commit == commit for line in scene.removed for touch in scene.touches[line]):
            return True
    for revision in {one for scene in evidence.scenes for one in scene.suspects if one.commit == commit}:
        if not (patch := evidence.patches.get(revision)):
            return True
        source = lineage.sources(revision)[0]
        written = (
            scene.code[line]
            for scene in evidence.scenes
            for line, touches in scene.touches.items()
            if touches[0].revision == revision
        )
        if adds_code(source.path, patch, written, cache(partial(lineage.blobs.lines, source.blob))):
            return True
        if code_hunks(patch, code.of(source), code.of(revision)):
            return True
    return False


def _trace(files: list[Trace], scenes: list[Scene], lineage: Lineage, rules: Rules) -> set[int]:
    """Fill in each scene's touches and cuts, and give the indexes of those that met a missing blob."""
    requests = [
        (file.before.commit, file.before.path, scene.code) for file, scene in zip(files, scenes, strict=True)
    ]
    places = list(zip(scenes, number_lines(requests), strict=True))
    trails = Trails(lineage, {own[line] for scene, own in places for line in scene.close})
    # Parsing two versions to see through layout is worth its cost only for the removed lines.
    layout = partial(rules.layout, only={own[line] for scene, own in places for line in scene.removed})
    chosen: list[Rule] = [layout, rules.ignored_commits, rules.merges, trails]
    trace_origins(lineage, requests, chosen, copies=True)
    untraced = set()
    for index, (scene, own) in enumerate(places):
        scene.touches = {
            line: trails.touches[place] for line, place in own.items() if place in trails.touches
        }
        scene.cuts = {line: trails.cuts[place] for line, place in own.items() if place in trails.cuts}
        for line in scene.removed:
            # The parts of a joined line are met in any order.
            if len(touches := scene.touches.get(line, [])) > 1:
                touches.sort(key=lambda touch: lineage.graph.recency(touch.revision.commit), reverse=True)
        if not scene.touches.keys() >= set(scene.removed or scene.close):
            untraced.add(index)
    return untraced


def _with_candidates(
    batch: list[tuple[Case, list[Scene]]], lineage: Lineage, ignored: Collection[str]
) -> Iterator[Evidence]:
    graph = lineage.graph
    suspects = {revision for case, _ in batch for file in case.files for revision in file.suspects}
    sources = {revision: lineage.sources(revision) for revision in suspects}
    pairs = {revision: (files[0].blob, revision.blob) for revision, files in sources.items() if files}
    patches = lineage.blobs.patches(pairs.values())
    footprints = lineage.footprints({revision.commit for revision in suspects})
    for case, scenes in batch:
        own = {revision for file in case.files for revision in file.suspects}
        reported = case.fix.reported
        ids = {revision.commit for revision in own}.difference(ignored)
        paths = {file.before.path for file in case.files}.union(case.skipped)
        candidates = {
            id: Candidate(graph[id], len(changed), added, len(paths & changed))
            for id in sorted(ids, key=graph.recency, reverse=True)
            for changed, added in [footprints[id]]
            if reported is None or graph[id].authored <= reported
        }
        known = {one: patches.get(pairs[one], Patch(b"")) for one in own if one in pairs}
        yield Evidence(case.fix, len(paths), scenes, candidates, known)
