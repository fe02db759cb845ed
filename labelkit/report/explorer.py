"""The data behind "Labels and their proof", packed small. `templates/proofs.js` reads it."""

import json
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from labelkit.audit.excerpts import Code, Excerpt
from labelkit.audit.findings import Background, CauseFacts, Findings, GroupFacts
from labelkit.audit.proofs import LabelRow, Proof, cause_proofs, code_letters, row_keys
from labelkit.report.terms import CAUSES, LABELLERS

_Key = tuple[str, str, str]
"""Release, module and function."""


class Numbering(dict[Any, int]):
    """Numbers things as they are asked for, so that each is written once."""

    def __missing__(self, thing: Hashable) -> int:
        self[thing] = len(self)
        return self[thing]


def as_script_data(data: Any) -> str:
    """JSON that cannot end its `script` element. Bytes that are not UTF-8 are spelled as in CSV files."""
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    return re.sub("[\ud800-\udfff]", lambda found: f"\\\\u{ord(found[0]):x}", text)


class Packer:
    """Packs the commits, issues and code that proofs refer to."""

    def __init__(self, background: Background, code: Mapping[Proof, Code] | None) -> None:
        self.texts, self.commits, self.issues = Numbering(), Numbering(), Numbering()
        self._excerpts = Numbering()
        self._background, self._code = background, code

    def code(self, proof: Proof) -> tuple | None:
        if not self._code or not (code := self._code.get(proof)):
            return None
        faulty = None if code.faulty is None else self._excerpts[code.faulty]
        return faulty, *(self._excerpts[excerpt] for excerpt in code.change)

    def script_data(self, **data: Any) -> str:
        commits, excerpts = list(map(self._commit, self.commits)), list(map(self._excerpt, self._excerpts))
        known = self._background.issues
        issues = [
            (key, known[key]["title"], known[key]["url"]) if key in known else (key,) for key in self.issues
        ]
        shared = {"commits": commits, "issues": issues, "excerpts": excerpts, "texts": list(self.texts)}
        return as_script_data(data | shared | {"withCode": self._code is not None})

    def _commit(self, id: str) -> tuple:
        if not (facts := self._background.commits.get(id)):
            return (id,)
        site = self.texts[(facts["url"] or "").removesuffix(id)]
        return id, facts["date"], facts["subject"], site, [self.issues[key] for key in facts["issues"]]

    def _excerpt(self, excerpt: Excerpt) -> tuple:
        numbers, marks, texts = zip(*excerpt.lines, strict=True)
        lines = [number or 0 for number in numbers], "".join(marks), [self.texts[text] for text in texts]
        return self.texts[excerpt.path], excerpt.omitted, *lines


def explorer_data(
    labellings: Sequence[Findings],
    units: Sequence[Sequence[LabelRow]],
    proofs: Iterable[Proof] | None,
    background: Background,
    code: Mapping[Proof, Code] | None,
) -> str:
    """`proofs` is None for another's data set, whose labels come without them."""
    packer, first = Packer(background, code), labellings[0]
    texts, commits = packer.texts, packer.commits
    release_at = {name: index for index, name in enumerate(first.release_names)}
    labeller_at = {findings.labeller: index for index, findings in enumerate(labellings)}
    proofs_of: dict[_Key, list[Proof]] = defaultdict(list)
    for proof in proofs or ():
        proofs_of[proof.release, proof.module, proof.function if first.of_functions else ""].append(proof)
    groups: list[tuple] = []
    groups_of: dict[_Key, tuple[int, ...]] = defaultdict(tuple)
    for labeller, findings in enumerate(labellings):
        for group in findings.groups:
            for key in row_keys(group):
                groups_of[key] += (len(groups),)
            groups.append((labeller, *_group(group, packer)))

    def packed(proof: Proof) -> tuple:
        introducers = tuple(commits[id] for id in proof.introduced_by.split(";") if id)
        return (
            *(texts[proof.module], labeller_at.get(proof.labeller, 0), packer.issues[proof.issue]),
            *(commits[proof.fix], introducers, texts[proof.lines], texts[proof.function]),
            *(proof.confidence, packer.code(proof)),
        )

    def unit(rows: Sequence[LabelRow]) -> tuple:
        """Its distinct rows and proofs, each after the releases that it applies to, and all its fixes."""
        letters, distinct_rows, distinct_proofs = code_letters(rows), defaultdict(list), defaultdict(list)
        for row in rows:
            key, release = row[:3], release_at[row.release]
            distinct_rows[row[1:], groups_of.get(key, ())].append(release)
            for proof in proofs_of.get(key, ()):
                distinct_proofs[packed(proof)].append(release)
        modules = () if first.of_functions else dict.fromkeys(row.module for row in rows)
        fixes = dict.fromkeys(commits[id] for module in modules for id in background.fixes.get(module, ()))
        return (
            [
                (_spans(releases), texts[module], texts[function], letters.get(hashed), labels, own_groups)
                for ((module, function, hashed, labels), own_groups), releases in distinct_rows.items()
            ],
            [(_spans(releases), *proof) for proof, releases in distinct_proofs.items()],
            list(fixes),
        )

    return packer.script_data(
        units=list(map(unit, units)),
        groups=groups,
        releases=[(own["release"], own["date"], own.get("young", False)) for own in first.releases],
        labellers=[(own.labeller, LABELLERS.get(own.labeller or "")) for own in labellings],
        causes=CAUSES,
        level="method" if first.of_functions else "file",
        hasProofs=proofs is not None,
    )


def _group(group: GroupFacts, packer: Packer) -> tuple:
    proofs = cause_proofs(group)

    def cause(facts: CauseFacts, is_guess: bool) -> tuple:
        cited = [
            (packer.commits[id], None if is_guess else packer.code(proofs[id])) for id in facts["evidence"]
        ]
        return facts["cause"], packer.texts[facts["detail"]], cited, facts.get("lines"), is_guess

    causes = [cause(each, False) for each in group["causes"]]
    return group["group"], causes + [cause(each, True) for each in group.get("guesses", ())]


def _spans(numbers: Iterable[int]) -> list[int]:
    """Each run's start and stop."""
    spans: list[int] = []
    for number in numbers:
        if spans and spans[-1] == number:
            spans[-1] += 1
        else:
            spans += number, number + 1
    return spans
