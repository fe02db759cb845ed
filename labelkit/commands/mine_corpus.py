"""`mine --corpus`: one data set from many repositories."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from labelkit.commands.mine import mine
from labelkit.commands.publishing import FileName, Output, output_files
from labelkit.corpus.file import read_corpus
from labelkit.corpus.folder import default_folder, open_corpus
from labelkit.corpus.orders import FOR_ISSUES
from labelkit.corpus.run import CorpusRun
from labelkit.history.clones import project_name
from labelkit.mining.commits.labelling import check_commit_options
from labelkit.mining.labels import Labeller, find_labeller
from labelkit.mining.options import Options, Rows, Rules, Scope, keywords
from labelkit.output.folders import write_output_folder
from labelkit.output.inputs import sha256
from labelkit.results.mine_corpus import CorpusResult
from labelkit.runtime.about import VERSION
from labelkit.runtime.arguments import checked
from labelkit.runtime.errors import InputError
from labelkit.runtime.parallel import worker_count
from labelkit.runtime.scratch import Scratch
from labelkit.trackers import SHARED_KEYWORDS
from labelkit.trackers.dates import DateFormat


@checked(*keywords(Rows, Scope, Rules, tracker=SHARED_KEYWORDS))
def mine_corpus(
    corpus: FileName,
    *,
    labeller: str | Labeller = "content",
    scheduler: str | None = None,
    jobs: int | None = None,
    output: Output = None,
    overwrite: bool = False,
    **options: Any,
) -> CorpusResult:
    """Mine each project of a CSV file. A second call with the same `output` does only what is missing.

    Parameters
    ----------
    corpus : path
        A table with the columns repository, tracker, project key and releases.
    scheduler : str, optional
        The address of a Dask cluster to run on.
    labeller, jobs, output, overwrite, **options
        As for `mine`. They apply to all projects.

    Returns
    -------
    CorpusResult
        With the DataFrames `data`, `young` and `projects`. A project that fails raises nothing: it is in
        `failed`.

    Examples
    --------
    >>> with open("projects.csv", "w") as file:
    ...     print("repository,issues", "demo/shop.git,demo/issues.csv", sep="\\n", file=file)
    >>> labelkit.mine_corpus("projects.csv", releases=["1.0"]).failed
    {}
    """
    labeller_name, chosen = find_labeller(labeller)[0], Options.of(options)
    if chosen.scope.fixes:
        raise InputError("--fixes names the commits of one project. Mine that project on its own.")
    check_commit_options(chosen, labeller_name)
    worker_count(jobs)
    DateFormat.of(chosen.tracker["date_format"])
    shared = {"labeller": labeller_name, **chosen.options}
    shared |= {name: chosen.tracker[name] for name in FOR_ISSUES}
    file = Path(corpus).expanduser()
    projects, warnings = read_corpus(file, chosen.tracker)
    name, settings = project_name(file.stem), {"version": VERSION, **shared}
    scratch = None if output else Scratch()
    if scratch:
        path = scratch.path / name
    else:
        path = default_folder(f"{name}-mine", projects, settings) if output is True else Path(output or ".")

    inputs = [file, *(own for project in projects for own in project.inputs)]
    with open_corpus(path, projects, settings, inputs, overwrite) as folder:
        run = CorpusRun(projects, shared | {"labeller": labeller}, folder, _mined_files)

        def publish(notes: Sequence[str] = ()) -> CorpusResult:
            facts = list(run.facts.values())
            result = CorpusResult(project=name, facts=facts, options=shared, warnings=[*warnings, *notes])
            result.inputs = {"files": [{"name": file.name, "sha256": sha256(file)}]}
            write_output_folder(path, output_files(result), default_name=name, overwrite=True)
            return result

        result = publish(run.finish(jobs, scheduler, publish))
    result.kept, result.scratch, result.output = run.kept, scratch, None if scratch else path
    return result


def _mined_files(*arguments: Any, **options: Any) -> dict[str, bytes]:
    return dict(output_files(mine(*arguments, **options)))
