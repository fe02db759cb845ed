"""`mine --level commit` against a plain PyDriller script: do the sizes agree, and which is faster?

    python -m benchmarks.commits_peer --repos REPOS --agree gin-gonic/gin pallets/click apache/shiro
    python -m benchmarks.commits_peer --repos REPOS --time apache/maven

PyDriller is timed on a seeded sample of the commits and of the fixes, and scaled up. That flatters it, since
a sample has shorter histories to look through.
"""

import math
import os
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from git import GitCommandError
from pydriller import Commit, Git, ModifiedFile

import labelkit
from benchmarks.szz_peer import scratch_clone
from benchmarks.timing import LABELKIT, parser, time_process
from labelkit.fixes.messages import fix_evidence
from labelkit.history import Repository
from labelkit.source import is_generated, language_of, path_kind

SAMPLED_COMMITS, SAMPLED_FIXES = 3000, 300


def path_of(file: ModifiedFile) -> str:
    return file.new_path or file.old_path or ""


def product_files(commit: Commit) -> list[ModifiedFile]:
    return [
        file
        for file in commit.modified_files
        if language_of(path := path_of(file))
        and path_kind(path) == "product"
        and (file.diff or file.old_path != file.new_path)
        and not is_generated(file.content or file.content_before or b"", path)
    ]


def kamei_features(commits: list[Commit]) -> Iterator[dict]:
    by_file: dict[str, list[tuple]] = defaultdict(list)
    by_author: dict[str | None, list[tuple]] = defaultdict(list)
    for commit in commits:
        if not (files := product_files(commit)):
            continue
        now, author = commit.committer_date.timestamp(), commit.author.email
        added, deleted = [file.added_lines for file in files], [file.deleted_lines for file in files]
        changed = [a + d for a, d in zip(added, deleted, strict=True) if a + d]
        tops = {path_of(file).partition("/")[0] for file in files}
        histories = [by_file[file.old_path] for file in files if file.old_path in by_file]
        earlier, own = set().union(*histories), by_author[author]
        yield {
            "commit": commit.hash,
            "ns": len(tops),
            "nd": len({path_of(file).rpartition("/")[0] for file in files}),
            "nf": len(files),
            "entropy": sum(lines / sum(changed) * math.log2(sum(changed) / lines) for lines in changed),
            "la": sum(added),
            "ld": sum(deleted),
            "lt": sum((file.content_before or b"").count(b"\n") for file in files) / len(files),
            "fix": bool(fix_evidence(commit.msg)),
            "ndev": len({who for _, who, _ in earlier}),
            "age": sum(now - history[-1][0] for history in histories) / 86_400 / max(1, len(histories)),
            "nuc": len(earlier),
            "exp": len(own),
            "rexp": sum(1 / (1 + max(0, now - time) // (365.25 * 86_400)) for time, _ in own),
            "sexp": sum(bool(tops & others) for _, others in own),
        }
        own.append((now, tops))
        for file in files:
            by_file[path_of(file)] = [*by_file.get(file.old_path or "", ()), (now, author, commit.hash)]


def blamed(git: Git, fix: str) -> set[str]:
    commit = git.get_commit(fix)
    found = (git.get_commits_last_modified_lines(commit, file) for file in product_files(commit))
    return {id for by_path in found for ids in by_path.values() for id in ids}


def agreement(repository: Path, git: Git) -> None:
    """Over the rows, and the commits of the main line to which only PyDriller would give one."""
    data = labelkit.mine(repository, level="commit", keep_young=True, jobs=1).data
    ours = {row[0]: tuple(row[1:]) for row in data[["commit", "la", "ld", "nf"]].to_numpy()}
    ids = dict.fromkeys([*ours, *git.repo.git.rev_list("--no-merges", "HEAD").split()])
    theirs, unread = {}, set()
    for id in ids:
        try:
            for row in kamei_features([git.get_commit(id)]):
                theirs[id] = row["la"], row["ld"], row["nf"]
        except Exception:
            unread.add(id)
    compared = sorted((ours.keys() | theirs.keys()) - unread)
    differing = [id for id in compared if ours.get(id) != theirs.get(id)]
    share = 1 - len(differing) / len(compared)
    print(f"{repository.name}: {share:.2%} of {len(compared):,} agree; PyDriller cannot read {len(unread)}")
    for id in differing[:10]:
        print(f"  {id[:10]}: la, ld and nf are {ours.get(id)} against {theirs.get(id)}")


def speed(repository: Path, git: Git, scratch: Path) -> None:
    command = [*LABELKIT, "mine", repository, "--level", "commit", "--jobs", 1, "-o", scratch / "out"]
    ours, dice = time_process(command), random.Random(0)
    with Repository(repository) as opened:
        commits = [id for id, commit in opened.graph().items() if len(commit.parents) < 2]
    fixes = sorted({line.split(",")[1] for line in (scratch / "out/fixes.csv").read_text().splitlines()[1:]})
    total = 0.0
    for name, ids, count, work in (
        ("commits", commits, SAMPLED_COMMITS, lambda id: list(kamei_features([git.get_commit(id)]))),
        ("fixes", fixes, SAMPLED_FIXES, lambda id: blamed(git, id)),
    ):
        sample, before = dice.sample(ids, min(count, len(ids))), sum(os.times()[:4])
        unread = 0
        for id in sample:
            try:
                work(id)
            except (GitCommandError, ValueError):
                unread += 1  # A partial clone lacks a blob.
        git.clear()  # A process's time is counted once it has ended.
        seconds = sum(os.times()[:4]) - before
        total += seconds * len(ids) / len(sample)
        print(f"PyDriller: {seconds:.1f} CPU s for {len(sample)} of {len(ids):,} {name}, {unread} unreadable")
    print(f"labelkit: {ours}. PyDriller: about {total:.0f} CPU s, {total / ours.cpu_seconds:.1f} times that.")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--agree", nargs="*", default=[], metavar="OWNER/NAME")
    arguments.add_argument("--time", nargs="*", default=[], metavar="OWNER/NAME")
    chosen = arguments.parse_args()
    for name in dict.fromkeys([*chosen.agree, *chosen.time]):
        with tempfile.TemporaryDirectory() as scratch:
            repository = chosen.repos / name
            git = Git(str(scratch_clone(repository, Path(scratch))))
            if name in chosen.agree:
                agreement(repository, git)
            if name in chosen.time:
                speed(repository, git, Path(scratch))


if __name__ == "__main__":
    main()
