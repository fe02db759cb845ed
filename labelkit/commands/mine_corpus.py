"""`mine --corpus`: one data set from many repositories."""

import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from datetime import date
from pathlib import Path

from labelkit.commands.labelling import FileName, Scope
from labelkit.commands.publishing import Output, output_files
from labelkit.corpus.file import Project, read_corpus
from labelkit.corpus.folder import ASIDE, default_folder, open_corpus
from labelkit.corpus.run import CorpusRun
from labelkit.history.clones import is_url, project_name
from labelkit.mining.labellers import LABELLERS, Rules
from labelkit.output.folders import write_output_folder
from labelkit.results.mine_corpus import CorpusResult
from labelkit.runtime.about import VERSION
from labelkit.runtime.errors import check_choice, some_of
from labelkit.runtime.parallel import worker_count
from labelkit.runtime.progress import track
from labelkit.runtime.scratch import Scratch
from labelkit.trackers.dates import DateFormat

_SECONDS_BETWEEN_SUMMARIES = 60


def mine_corpus(
    corpus: FileName,
    *,
    labeller: str = "content",
    releases: str | Sequence[str] | None = None,
    release: Mapping[str, str] | None = None,
    tags: str | None = None,
    every: str | None = None,
    include: str | Sequence[str] | None = None,
    exclude: str | Sequence[str] | None = None,
    include_tests: bool = False,
    until: str | date | None = None,
    window: str = "6m",
    affected: str = "earliest",
    jira_url: str | None = None,
    bugzilla_url: str | None = None,
    bug_types: str | Sequence[str] | None = None,
    fixed_resolutions: str | Sequence[str] | None = None,
    date_format: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    output: Output = None,
    overwrite: bool = False,
) -> CorpusResult:
    """Mine each project of a CSV file with the columns repository, tracker, project key and releases.

    The options are `mine`'s, and apply to all projects. A project that fails raises nothing: it is in
    the result's `failed`, with its cause. A second call with the same `output` does only what is missing.
    """
    check_choice("--labeller", labeller, LABELLERS)
    worker_count(jobs)
    DateFormat.of(date_format)
    options = {
        "labeller": labeller,
        **Scope(releases, release, include_tests, until, include, exclude, tags, every).options,
        "window": Rules(window, affected).window,
        "affected": affected,
        "bug_types": _listed(bug_types),
        "fixed_resolutions": _listed(fixed_resolutions),
        "date_format": date_format,
    }
    file = Path(corpus).expanduser()
    projects, warnings = read_corpus(file, {"jira_url": jira_url, "bugzilla_url": bugzilla_url})
    name, settings = project_name(file.stem), {"version": VERSION, **options}
    scratch = None if output else Scratch()
    if scratch:
        path = scratch.path / name
    else:
        path = default_folder(f"{name}-mine", projects, settings) if output is True else Path(output or ".")

    with open_corpus(path, projects, settings, [file, *_inputs(projects)], overwrite) as folder:
        run = CorpusRun(projects, options, folder)

        def publish(aside: Sequence[str] = ()) -> CorpusResult:
            result = CorpusResult.of(name, list(run.facts.values()), options, _with_aside(warnings, aside))
            write_output_folder(path, output_files(result), default_name=name, overwrite=True)
            return result

        # The summary is kept current, so that failures can be read while a long run goes on.
        if run.missing:
            publish()
        published = time.monotonic()
        with closing(run.mine(jobs, scheduler)) as ends:
            for _ in track(ends, "Mining projects", len(run.missing)):
                if time.monotonic() > published + _SECONDS_BETWEEN_SUMMARIES:
                    publish()
                    published = time.monotonic()
        result = publish(folder.finish())
    result.kept, result.scratch, result.output = run.kept, scratch, None if scratch else path
    return result


def _listed(names: str | Sequence[str] | None) -> list[str] | None:
    return (
        [name.strip() for name in (names.split(",") if isinstance(names, str) else names)] if names else None
    )


def _inputs(projects: Sequence[Project]) -> list[Path]:
    folders = [project.path(project.repository) for project in projects if not is_url(project.repository)]
    git_dirs = [folder if (folder / "HEAD").is_file() else folder / ".git" for folder in folders]
    return [*git_dirs, *(project.path(name) for project in projects for name in project.issues)]


def _with_aside(warnings: list[str], aside: Sequence[str]) -> list[str]:
    note = (
        f"The earlier results of {some_of(aside)} do not fit the corpus file and the options as they are "
        f"now. They are left out of the data set, and lie in {ASIDE}."
    )
    return [*warnings, note] if aside else list(warnings)
