"""The demo's project: a small Java shop with planted bugs, made afresh as a real git repository.

Its history has features, bugs and fixes, with rollbacks and maintenance branches among them. A method with
a bug has one wrong line, which its fix puts right.
"""

from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from random import Random
from typing import NamedTuple

from labelkit.datasets.tables import Table
from labelkit.history.importing import import_history

ROLLED_BACK = "CartService"
_THINGS = ("Cart", "Order", "Invoice", "Stock", "Coupon", "Parcel", "Refund", "Tax", "Review", "Wallet")
_ROLES = ("Service", "Store", "Rules", "View", "Report", "Client")
_RELEASES = ("1.0", "1.1", "1.2", "1.3", "2.0", "2.1", "2.2")
_MAINTAINED = ("1.1", "1.3")

_METHODS = (
    """\
    public int total{n}(int[] prices) {{
        int sum = {n};
        for (int i = 0; i {0} prices.length; i++) {{
            sum += prices[i];
        }}
        return sum;
    }}
""",
    """\
    public int discount{n}(int price, int count) {{
        if (count {0} {n}) {{
            return price;
        }}
        return price - price * count / 100;
    }}
""",
    """\
    public boolean fits{n}(int[] sizes, int index) {{
        return index {0} sizes.length && sizes[index] > {n};
    }}
""",
)


class JavaMethod(NamedTuple):
    number: int
    has_bug: bool = False


def class_path(name: str) -> str:
    return f"src/main/java/shop/{name}.java"


def class_text(name: str, methods: tuple[JavaMethod, ...]) -> str:
    bodies = [_METHODS[number % 3].format("<=" if has_bug else "<", n=number) for number, has_bug in methods]
    return (
        f"package shop;\n\n/** Part of labelkit's example. */\npublic class {name} {{\n"
        + "\n".join(bodies)
        + "}\n"
    )


_Classes = dict[str, tuple[JavaMethod, ...]]


def build_example(repository: Path, issues: Path) -> None:
    """Write the bare repository, and its issues as a CSV export. They are the same every time."""
    shop = _Shop()
    shop.start()
    for name in _RELEASES:
        shop.release(name)
        released = dict(shop.classes)
        shop.develop(features=8, fixes=9)
        if name == "1.1":
            shop.fix_and_roll_back()
        if name in _MAINTAINED:
            shop.maintain(name, released)
        shop.develop(features=6, fixes=4)
    import_history(repository, "".join(shop.stream).encode())
    issues.write_bytes(
        Table(("Key", "Type", "Resolution", "Created", "Resolved", "Affected Versions"), shop.issues).csv()
    )


class _Shop:
    def __init__(self) -> None:
        self.stream: list[str] = []
        self.issues: list[tuple[str, ...]] = []
        self.classes: _Classes = {}
        self._random = Random(1)
        self._numbers = count(1)
        self._now = datetime(2021, 1, 4, 12, tzinfo=UTC)
        self._release = ""
        self._released: set[JavaMethod] = set()

    def start(self) -> None:
        for name in (thing + role for thing in _THINGS for role in _ROLES):
            size = self._random.choice((1, 2, 2, 3, 4, 6, 9))
            self.classes[name] = tuple(self._new_method(0.025 * size) for _ in range(size))
        self.classes[ROLLED_BACK] = (self._new_method(1), self._new_method(0))
        self._commit("Add the shop", self.classes)

    def release(self, name: str) -> None:
        self._tag(name, "main")
        self._release = name
        self._released = {method for methods in self.classes.values() for method in methods}

    def develop(self, features: int, fixes: int) -> None:
        names = [name for name in self.classes if name != ROLLED_BACK]
        for name in self._random.choices(names, [len(self.classes[name]) for name in names], k=features):
            self.classes[name] += (self._new_method(0.6),)
            self._commit(f"{self._issue('Improvement')} Extend {name}", {name: self.classes[name]})
        bugs = [(name, m) for name in names for m in self.classes[name] if m.has_bug and m in self._released]
        for name, method in self._random.sample(bugs, min(fixes, len(bugs))):
            self._fix(name, method)

    def fix_and_roll_back(self) -> None:
        before = self.classes[ROLLED_BACK]
        message = self._fix(ROLLED_BACK, before[0])
        self.classes[ROLLED_BACK] = before
        self._commit(f'Revert "{message}"', {ROLLED_BACK: before})

    def maintain(self, release: str, released: _Classes) -> None:
        """A patch release that gets only two of the fixes made since, and without their issue keys."""
        branch = f"maintenance-{release}"
        self.stream.append(f"reset refs/heads/{branch}\nfrom refs/tags/v{release}\n\n")
        mended = {name: self.classes[name][: len(methods)] for name, methods in released.items()}
        for name in [name for name in released if mended[name] != released[name]][:2]:
            self._commit(f"Backport the bounds check in {name}", {name: mended[name]}, branch)
        self._tag(f"{release}.1", branch)

    def _tag(self, release: str, branch: str) -> None:
        self._commit(f"Release {release}", {}, branch)
        self.stream.append(f"reset refs/tags/v{release}\nfrom refs/heads/{branch}\n\n")

    def _fix(self, name: str, faulty: JavaMethod) -> str:
        self.classes[name] = tuple(JavaMethod(m.number) if m == faulty else m for m in self.classes[name])
        message = f"{self._issue('Bug')} Fix an off-by-one error in {name}"
        self._commit(message, {name: self.classes[name]})
        return message

    def _new_method(self, bug_chance: float) -> JavaMethod:
        return JavaMethod(next(self._numbers), self._random.random() < bug_chance)

    def _issue(self, kind: str) -> str:
        key = f"SHOP-{len(self.issues) + 1}"
        created, resolved = (f"{self._now + timedelta(days):%Y-%m-%d %H:%M}" for days in (1, 5))
        self.issues.append((key, kind, "Fixed", created, resolved, self._release if kind == "Bug" else ""))
        return key

    def _commit(self, message: str, classes: _Classes, branch: str = "main") -> None:
        self._now += timedelta(4)
        author = f"author-{self._random.randint(1, 4)}"
        self.stream.append(
            f"commit refs/heads/{branch}\ncommitter {author} <{author}@example.org> "
            f"{self._now.timestamp():.0f} +0000\n"
            f"data {len(message)}\n{message}\n"
        )
        for name, methods in classes.items():
            text = class_text(name, methods)
            self.stream.append(f"M 644 inline {class_path(name)}\ndata {len(text)}\n{text}\n")
