"""`explain`: one module's code, labels, fixes and causes, from an output folder alone."""

import os
from pathlib import Path

from labelkit.audit.explanation import explain_module
from labelkit.results.explain import ExplainResult
from labelkit.runtime.arguments import checked


@checked()
def explain(out: str | os.PathLike[str], module: str) -> ExplainResult:
    """Tell one module's story from an output folder of `mine` or `scan`.

    Parameters
    ----------
    out : path
        The output folder.
    module : str
        Its name in the data, or any ending of it that fits one module, such as the file's name.

    Returns
    -------
    ExplainResult
        With the DataFrame `timeline`.

    Examples
    --------
    >>> labelkit.explain("demo/szz", "CartService").explanation.module
    'src/main/java/shop/CartService.java'
    """
    explanation = explain_module(Path(out), module)
    return ExplainResult(project=explanation.project, explanation=explanation)
