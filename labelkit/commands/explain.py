"""`explain`: one module's code, labels, proofs and causes, from an output folder."""

import os
from pathlib import Path

from labelkit.audit.explanation import explain_module
from labelkit.history.location import RepositorySource
from labelkit.results.explain import ExplainResult
from labelkit.runtime.arguments import checked


@checked()
def explain(
    out: str | os.PathLike[str],
    module: str,
    *,
    release: str | None = None,
    repo: RepositorySource | None = None,
) -> ExplainResult:
    """Tell one module's story from an output folder of `mine` or `scan`.

    Parameters
    ----------
    out : path
        The output folder.
    module : str
        Its name in the data, or any ending of it that fits one module, such as the file's name. Where
        rows are functions, also `FUNCTION` or `PATH::FUNCTION`; where they are commits, a commit's id.
    release : str, optional
        The release whose label is proved; by default, the last buggy one.
    repo : path, URL, git.Repo or pydriller.Git, optional
        Where to read the code; by default, where the project was last read from.

    Returns
    -------
    ExplainResult
        With the DataFrame `timeline`.

    Examples
    --------
    >>> labelkit.explain("demo/szz", "CartService").explanation.module
    'src/main/java/shop/CartService.java'
    """
    explanation = explain_module(Path(out), module, release, repo)
    return ExplainResult(project=explanation.project, explanation=explanation)
