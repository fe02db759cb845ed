"""Random histories with branches, merges, moves and copies."""

import subprocess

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
