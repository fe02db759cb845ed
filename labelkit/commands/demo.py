"""`demo`: the whole chain on a built-in example, offline."""

import tempfile
from pathlib import Path

from labelkit.commands.clean import clean
from labelkit.commands.evaluate import evaluate
from labelkit.commands.explain import explain
from labelkit.commands.mine import mine
from labelkit.commands.predict import predict
from labelkit.commands.publishing import Destination, Output
from labelkit.example import ROLLED_BACK, build_example
from labelkit.history.location import remember_repository
from labelkit.results.base import Result
from labelkit.results.demo import DemoCounts, DemoResult
from labelkit.runtime.arguments import checked


@checked()
def demo(*, jobs: int | None = None, output: Output = None, overwrite: bool = False) -> DemoResult:
    """Mine, explain, evaluate, clean and predict on a small example.

    The output folder keeps the example (`shop.git` and `issues.csv`), to try other commands on.

    Parameters
    ----------
    jobs : int, optional
        How many processes to use.
    output : path or True, optional
        The folder to write, or True for one under `labelkit-out`. By default nothing is written.
    overwrite : bool
        Whether to replace an earlier output in that folder.

    Returns
    -------
    DemoResult
        Its `steps` hold each command's result, with a heading.

    Examples
    --------
    >>> labelkit.demo(output="demo").counts  # doctest: +SKIP
    DemoCounts(inconsistent_by_szz=42, inconsistent_by_content=0)
    """
    destination = Destination("demo", output, overwrite)
    with tempfile.TemporaryDirectory(prefix="labelkit-demo-") as scratch:
        folder = Path(scratch)
        repo, issues = folder / "shop.git", folder / "issues.csv"
        build_example(repo, issues)
        by_dates = mine(repo, issues=issues, labeller="szz", jobs=jobs, output=folder / "szz")
        story = explain(folder / "szz", ROLLED_BACK)
        effect = evaluate(by_dates, methods=["lr", "nb"], jobs=1, output=folder / "evaluate")
        cleaned = clean(by_dates, output=folder / "clean")
        by_content = mine(repo, issues=issues, with_code=True, jobs=jobs, output=folder / "content")
        ranking = predict(repo, issues=issues, jobs=jobs, output=folder / "predict")
        files = sorted(path for path in folder.rglob("*") if path.is_file())
        contents = [(path.relative_to(folder).as_posix(), path.read_bytes()) for path in files]
    steps: list[tuple[str, Result]] = [
        ("Label by dates: labelkit mine shop.git --issues issues.csv --labeller szz -o szz", by_dates),
        (f"Ask why one module's labels disagree: labelkit explain szz {ROLLED_BACK}", story),
        ("Measure the effect on predictors: labelkit evaluate szz --methods lr,nb -o evaluate", effect),
        ("Drop the inconsistent rows: labelkit clean szz -o clean", cleaned),
        (
            "Label by content instead: labelkit mine shop.git --issues issues.csv --with-code -o content",
            by_content,
        ),
        ("Choose what to review: labelkit predict shop.git --issues issues.csv -o predict", ranking),
    ]
    for _, step in steps:
        step.output = None  # The scratch folder is gone.
    counts = DemoCounts(*(one.summary["counts"]["inconsistent"] for one in (by_dates, by_content)))
    result = destination.publish(DemoResult(project="shop", counts=counts, steps=steps, contents=contents))
    if result.output:
        remember_repository(result.project, (result.output / repo.name).resolve())
    return result
