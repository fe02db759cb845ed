"""One run over a corpus: find what is missing, mine it, and write each project as it finishes."""

import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal
from urllib.parse import urlsplit

from labelkit.corpus.file import CorpusRow
from labelkit.corpus.folder import ASIDE, CorpusFolder
from labelkit.corpus.orders import TOKENS, Mine, Order, fulfil, make_order
from labelkit.output.folders import DATA_FOLDER, YOUNG_FOLDER
from labelkit.runtime.errors import InputError, some_of, without_credentials
from labelkit.runtime.parallel import isolated_map, worker_count
from labelkit.runtime.processes import Failure
from labelkit.runtime.progress import track

COUNTS = ("releases", "issues", "linked_bugs", "rows", "buggy", "inconsistent", "young_rows")
_SECONDS_BETWEEN_SUMMARIES = 60


@dataclass
class ProjectFacts:
    project: str
    status: Literal["mined", "failed", "pending"]
    cause: str | None = None
    fixes_from: str | None = None
    counts: dict[str, int] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    """Those of `data` and `young` that hold its rows."""


def _host(url: str) -> str:
    host = urlsplit(url).netloc or url.partition("/")[0]
    # GROUP/NAME has none.
    return host if "." in host or "://" in url else ""


class CorpusRun:
    def __init__(
        self, projects: Sequence[CorpusRow], options: Mapping[str, Any], folder: CorpusFolder, mine: Mine
    ) -> None:
        self._options, self._folder, self._mine = options, folder, mine
        self.facts = {project.name: ProjectFacts(project.name, "pending") for project in projects}
        self.kept: list[str] = []
        """The projects that an earlier run had finished."""
        self._on_several_servers = frozenset(
            option
            for option, (_, address, *_) in TOKENS.items()
            if len({_host(p.tracker.get(address, "")) for p in projects if option in p.tracker}) > 1
        )
        self.missing = [p for p in track(projects, "Checking projects") if self._is_missing(p)]

    def finish(self, jobs: int | None, scheduler: str | None, publish: Callable[[], object]) -> list[str]:
        """Mine what is missing, and return the notes. `publish` keeps the summary current in a long run."""
        if self.missing:
            publish()
        published = time.monotonic()
        with closing(self._ends(jobs, scheduler)) as ends:
            for _ in track(ends, "Mining projects", len(self.missing)):
                if time.monotonic() > published + _SECONDS_BETWEEN_SUMMARIES:
                    publish()
                    published = time.monotonic()
        aside = self._folder.finish()
        note = (
            f"The earlier results of {some_of(aside)} do not fit the corpus file and the options as they are "
            f"now. They are left out of the data set, and lie in {ASIDE}."
        )
        return [note] if aside else []

    def _ends(self, jobs: int | None, scheduler: str | None) -> Generator[None, None, None]:
        """Yields as each project ends."""
        # Workers that turn out not to see a repository are sent its objects in a second round.
        projects = self.missing
        for send_objects in (False, True):
            unseen: list[CorpusRow] = []
            if projects:
                yield from self._round(projects, jobs, scheduler, send_objects, unseen)
            projects = unseen

    def _is_missing(self, project: CorpusRow) -> bool:
        try:
            inputs, failure = make_order(project, self._options).inputs, None
        except (InputError, OSError) as error:
            inputs, failure = None, Failure.of(error)
        if self._folder.holds(project.name, inputs):
            self.kept.append(project.name)
            self._note(project, None)
        elif failure:
            self._note(project, failure)
        return self.facts[project.name].status == "pending"

    def _round(
        self,
        projects: Sequence[CorpusRow],
        jobs: int | None,
        scheduler: str | None,
        send_objects: bool,
        unseen: list[CorpusRow],
    ) -> Iterator[None]:
        jobs_each = 1 if scheduler else max(1, worker_count(jobs) // len(projects))
        ordered: list[tuple[CorpusRow, str]] = []

        def orders() -> Iterator[Order]:
            for project in projects:
                try:
                    order = make_order(project, {**self._options, "jobs": jobs_each})
                    order = order.for_another_machine(send_objects=send_objects) if scheduler else order
                except (InputError, OSError) as error:
                    self._note(project, Failure.of(error))
                    continue
                ordered.append((project, order.inputs))
                yield replace(order, on_several_servers=self._on_several_servers)

        with closing(
            isolated_map(partial(fulfil, self._mine), orders(), jobs=jobs, scheduler=scheduler, fresh=True)
        ) as outcomes:
            for index, outcome in outcomes:
                project, inputs = ordered[index]
                if outcome is None:
                    unseen.append(project)
                    continue
                if not isinstance(outcome, Failure):
                    self._folder.write(project.name, outcome, inputs)
                self._note(project, outcome if isinstance(outcome, Failure) else None)
                yield

    def _note(self, project: CorpusRow, failure: Failure | None) -> None:
        summary = self._folder.summary(project.name)
        facts = ProjectFacts(project.name, "failed" if failure else "mined")
        if failure:
            cause = without_credentials(failure.cause)
            for typed in (project.repository, *project.issues):
                cause = cause.replace(str(project.path(typed)), typed)
            facts.cause = cause + " Its earlier result stays in the data set." * bool(summary)
        if summary:
            facts.counts = {name: summary["counts"].get(name, 0) for name in COUNTS}
            facts.fixes_from, facts.warnings = summary["fixes_from"], summary["warnings"]
            facts.columns, place = summary["columns"], self._folder.path / project.name
            facts.folders = [name for name in (DATA_FOLDER, YOUNG_FOLDER) if (place / name).is_dir()]
        self.facts[project.name] = facts
