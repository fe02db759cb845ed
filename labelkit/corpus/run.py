"""One run over a corpus: find what is missing, mine it, and write each project as it finishes."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from labelkit.corpus.file import Project
from labelkit.corpus.folder import CorpusFolder
from labelkit.corpus.orders import Order, fulfil, make_order
from labelkit.results.mine_corpus import COUNTS, ProjectFacts
from labelkit.runtime.errors import InputError, without_credentials
from labelkit.runtime.parallel import isolated_map, worker_count
from labelkit.runtime.processes import Failure
from labelkit.runtime.progress import track


class CorpusRun:
    def __init__(self, projects: Sequence[Project], options: Mapping[str, Any], folder: CorpusFolder) -> None:
        self._options, self._folder = options, folder
        self.facts = {project.name: ProjectFacts(project.name, "pending") for project in projects}
        self.kept: list[str] = []
        """The projects that an earlier run had finished."""
        jiras = [p.tracker.get("jira_url", "") for p in projects if "jira_project" in p.tracker]
        self._several_jiras = len({urlsplit(url).netloc or url for url in jiras}) > 1
        self.missing = [p for p in track(projects, "Checking projects") if self._is_missing(p)]

    def mine(self, jobs: int | None, scheduler: str | None) -> Generator[None, None, None]:
        """Yields as each project ends."""
        # Workers that turn out not to see a repository are sent its objects in a second round.
        projects = self.missing
        for send_objects in (False, True):
            unseen: list[Project] = []
            if projects:
                yield from self._round(projects, jobs, scheduler, send_objects, unseen)
            projects = unseen

    def _is_missing(self, project: Project) -> bool:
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
        projects: Sequence[Project],
        jobs: int | None,
        scheduler: str | None,
        send_objects: bool,
        unseen: list[Project],
    ) -> Iterator[None]:
        jobs_each = 1 if scheduler else max(1, worker_count(jobs) // len(projects))
        ordered: list[tuple[Project, str]] = []

        def orders() -> Iterator[Order]:
            for project in projects:
                try:
                    order = make_order(project, {**self._options, "jobs": jobs_each})
                    order = order.for_another_machine(send_objects=send_objects) if scheduler else order
                except (InputError, OSError) as error:
                    self._note(project, Failure.of(error))
                    continue
                ordered.append((project, order.inputs))
                yield replace(order, several_jiras=self._several_jiras)

        with closing(isolated_map(fulfil, orders(), jobs=jobs, scheduler=scheduler, fresh=True)) as outcomes:
            for index, outcome in outcomes:
                project, inputs = ordered[index]
                if outcome is None:
                    unseen.append(project)
                    continue
                if not isinstance(outcome, Failure):
                    self._folder.write(project.name, outcome, inputs)
                self._note(project, outcome if isinstance(outcome, Failure) else None)
                yield

    def _note(self, project: Project, failure: Failure | None) -> None:
        summary = self._folder.summary(project.name)
        facts = ProjectFacts(project.name, "failed" if failure else "mined")
        if failure:
            cause = without_credentials(failure.cause)
            for typed in (project.repository, *project.issues):
                cause = cause.replace(str(project.path(typed)), typed)
            facts.cause = cause + " Its earlier result stays in the data set." * bool(summary)
        if summary:
            facts.counts = {name: summary["counts"][name] for name in COUNTS}
            facts.fixes_from, facts.warnings = summary["fixes_from"], summary["warnings"]
        self.facts[project.name] = facts
