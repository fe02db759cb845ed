"""A project with a backport and a tangled fix, and made-up ratings of its labels."""

import csv

from tests.support.repos import RepoBuilder
from tests.support.shop import ISSUES, java

CART, TILL, TAX = "src/Cart.java", "src/Till.java", "src/Tax.java"


def build_rated(path):
    """Cart is buggy until 1.2, with other code there. SHOP-1 also changes Tax, and has a backport."""
    repo = RepoBuilder(path)
    first = {CART: java("Cart", "x - 1"), TILL: java("Till", "x"), TAX: java("Tax", "x / 5")}
    repo.start = repo.commit("Start the shop", first, tag="v1.0")
    repo.rounding = repo.commit("Round the till", {TILL: java("Till", "x / 0")}, tag="v1.1")
    repo.commit("Triple the cart", {CART: java("Cart", "x - 1").replace("x * 2", "x * 3")}, tag="v1.2")
    fixed = {CART: java("Cart", "x + 1").replace("x * 2", "x * 3"), TAX: java("Tax", "x / 4")}
    repo.total = repo.commit("SHOP-1 Fix the wrong total", fixed)
    repo.crash = repo.commit("SHOP-2 Fix the crash in the till", {TILL: java("Till", "x / 2")}, tag="v2.0")
    repo.branch("1.x", "v1.2")
    repo.backport = repo.commit("SHOP-1 Backport the fix of the total", fixed)
    repo.checkout("main")
    repo.issues = path.parent / "issues.csv"
    repo.issues.write_text(ISSUES)
    return repo


def write_ratings(path, rows):
    """Each row is a dict of cells."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def filled_in(path, sample, answer):
    """`sample.csv`, with the rating that `answer` gives for each row."""
    return write_ratings(path, [row | {"rating": answer(row)} for row in sample.to_dict("records")])
