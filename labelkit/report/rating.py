"""The page on which a person rates a sample of labels."""

import json
from hashlib import sha256
from typing import Any

from labelkit.audit.rating.cards import Card
from labelkit.audit.rating.ratings import ANSWERS, NOT_THIS_RELEASE, worded
from labelkit.report.rendering import render_template
from labelkit.results.validate import SampleResult

_MEANINGS = (
    "The change fixes a bug, and {holder}.",
    "The change adds a feature, tidies up or otherwise mends no fault.",
    "It fixes a bug, but {elsewhere}.",
    "The fault was in this {unit}, but not yet or no longer in this release.",
    "You cannot tell. These are counted apart.",
)


def rating_page(result: SampleResult) -> str:
    population, level = result.population, result.population.level
    unit = {"method": "function", "commit": "commit"}.get(level, "file")
    words = {
        "holder": f"this {unit} holds its fault in this release",
        "elsewhere": f"this {unit} never held its fault",
    }
    if level == "commit":
        words = {"holder": "this commit brought it in", "elsewhere": "another commit brought it in"}
    answers = [
        {"key": key, "name": worded(answer, level), "meaning": meaning.format(unit=unit, **words)}
        for key, (answer, meaning) in enumerate(zip(ANSWERS, _MEANINGS, strict=True), 1)
        if (answer, level) != (NOT_THIS_RELEASE, "commit")
    ]
    dates = {release["release"]: release["date"] for release in population.summary.get("releases", ())}
    data = {
        # It leaves out the size, so that a larger sample keeps the ratings of a smaller one.
        "store": f"labelkit ratings of {result.project}, {level} level, seed {result.seed}",
        "columns": result.sheet.columns,
        "cards": [
            _card(card, cells, dates.get(card.entry.release))
            for card, cells in zip(result.cards, result.sheet.text_rows(), strict=True)
        ],
    }
    return render_template(
        "rating.html", ["rating"], ["proofs", "rating"], result=result, answers=answers, data=data
    )


def _card(card: Card, cells: tuple[str, ...], date: str | None) -> dict[str, Any]:
    entry = card.entry
    return {
        **entry.claim._asdict(),
        "id": sha256(json.dumps(entry.claim).encode()).hexdigest()[:20],
        "cells": cells[:-3],
        "release": entry.release,
        "date": date,
        "lines": entry.lines,
        "issues": card.issues,
        "fix": card.fix._asdict(),
        "source": card.source,
        "blamed": card.blamed and card.blamed._asdict(),
    }
