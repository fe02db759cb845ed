"""Variant `b` is held to `git blame` on random histories."""

import random
import re
import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from labelkit.history import Repository
from labelkit.szz.engine import Szz
from tests.support.repos import RepoBuilder

PATHS = [f"{folder}{name}.txt" for folder in ("", "old/", "new/") for name in "abc"]
COMMON_LINES = ["}", "", "    return;", "  else {", "\tbreak;\r"]


def some_lines(dice, most):
    return [
        dice.choice(COMMON_LINES)
        if dice.random() < 0.4
        else f"{' ' * dice.randrange(5)}call({dice.random()});"
        for _ in range(dice.randint(0, most))
    ]


def edited(dice, lines):
    start = dice.randint(0, len(lines))
    return lines[:start] + some_lines(dice, 4) + lines[start + dice.randrange(3) :]


def merged(dice, trees):
    tree = dict(trees[0])
    for other in trees[1:]:
        for path, theirs in other.items():
            ours = tree.get(path, [])
            cut = dice.randint(0, len(ours))
            if dice.random() < 0.8:
                tree[path] = dice.choice([theirs, ours or theirs, ours[:cut] + theirs[cut:]])
    return tree


def change(dice, tree):
    path, other = dice.choice(sorted(tree) or PATHS), dice.choice(PATHS)
    lines = tree.pop(path, None) or some_lines(dice, 25)
    action = dice.choice(["edit", "edit", "edit", "move", "move and edit", "split", "add", "delete"])
    if action == "edit":
        tree[path] = edited(dice, lines)
    elif action == "move":
        tree[other] = lines
    elif action == "move and edit":
        tree[other] = edited(dice, lines)
    elif action == "split":
        tree[other], tree[dice.choice(PATHS)] = edited(dice, lines), edited(dice, lines)
    elif action == "add":
        tree[path], tree[other] = lines, some_lines(dice, 25)


def build_history(dice, repo):
    """Branches, octopus merges, several roots, and clocks that run backwards. Returns each branch's tree."""
    trees, script = [], ""
    for number in range(dice.randint(8, 25)):
        recent = range(max(0, number - 4), number)
        parents = dice.sample(recent, min(len(recent), dice.choices(range(4), [1, 20, 8, 2])[0]))
        tree = merged(dice, [trees[parent] for parent in parents] or [{}])
        for _ in range(dice.randint(0, 3)):
            change(dice, tree)
        trees.append(tree)
        time = 1_600_000_000 + number // 2 * 100 - dice.choice([0, 0, 0, 500])
        script += (
            f"commit refs/heads/b{number}\ncommitter a <a@example.org> {time} +0000\ndata <<.\n{number}\n.\n"
        )
        script += "".join(
            f"{'merge' if index else 'from'} refs/heads/b{p}\n" for index, p in enumerate(parents)
        )
        script += "deleteall\n"
        for path, lines in tree.items():
            text = "\n".join(lines) + "\n" * (len(lines) % 5 > 0)
            script += f"M 100644 inline {path}\ndata {len(text)}\n{text}\n"
    subprocess.run(["git", "fast-import", "--quiet"], input=script.encode(), cwd=repo.path, check=True)
    return {f"b{number}": tree for number, tree in enumerate(trees)}


@given(seed=st.integers(0, 2**32))
def test_every_line_has_the_origin_that_git_blame_names(tmp_path_factory, seed):
    repo = RepoBuilder(tmp_path_factory.mktemp("random") / "history")
    trees = build_history(random.Random(seed), repo)
    repository = Repository(repo)
    branches = list(trees)[-2:]
    requests, expected = [], []
    for branch, commit in zip(branches, repository.resolve(branches), strict=True):
        for path in trees[branch]:
            blamed = re.findall(r"^([0-9a-f]{40}) (\d+)", repo.git("blame", "-p", commit, "--", path), re.M)
            requests.append((commit, path, range(len(blamed))))
            expected.append({line: (id, int(number) - 1) for line, (id, number) in enumerate(blamed)})

    traced = Szz(repository).trace_lines(requests, "b")

    assert [{line: (o.commit, o.line) for line, o in origins.items()} for origins in traced] == expected


@settings(max_examples=15)
@given(seed=st.integers(0, 2**32))
def test_an_answer_does_not_depend_on_the_rest_of_the_batch(tmp_path_factory, seed):
    repo = RepoBuilder(tmp_path_factory.mktemp("random") / "history")
    trees = build_history(random.Random(seed), repo)
    repository = Repository(repo)
    requests = [
        (commit, path, range(len(lines) - 1))
        for commit, tree in zip(repository.resolve(list(trees)), trees.values(), strict=True)
        for path, lines in tree.items()
    ]

    together = Szz(repository, repository.graph()).trace_lines(requests, "ra")

    assert Szz(repository).trace_lines(requests[-1:], "ra") == together[-1:]
    assert [sorted(origins) for origins in together] == [list(lines) for _, _, lines in requests]
