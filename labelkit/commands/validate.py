"""`validate`: have people rate a sample of labels, and estimate the precision of all."""

import os
from pathlib import Path

from labelkit.audit.rating.assessment import assess
from labelkit.audit.rating.cards import make_cards
from labelkit.audit.rating.ratings import Files, rating_files
from labelkit.audit.rating.sample import DEFAULT_SAMPLE, MAX_SAMPLE, read_population
from labelkit.commands.publishing import Destination, Output
from labelkit.history.location import RepositorySource
from labelkit.results.validate import RatingsResult, SampleResult
from labelkit.runtime.arguments import checked
from labelkit.runtime.errors import InputError


@checked()
def validate(
    out: str | os.PathLike[str],
    *,
    sample: int | None = None,
    seed: int | None = None,
    repo: RepositorySource | None = None,
    ratings: Files = None,
    output: Output = None,
    overwrite: bool = False,
) -> SampleResult | RatingsResult:
    """Draw labels for people to rate or, given their ratings, report the precision and their agreement.

    Parameters
    ----------
    out : path
        An output folder of `mine`. It is only read.
    sample, seed : int, optional
        How many labels to draw, by default 100, and which; the default seed is 0.
    repo : path, URL, git.Repo or pydriller.Git, optional
        Where to read the code; by default, where the project was last read from, or else `out`.
    ratings : path or list of paths, optional
        The raters' files.
    output : path or True, optional
        The folder to write, or True for one under `labelkit-out`. Its `report.html` is the page to rate on.
    overwrite : bool
        Whether to replace an earlier output in that folder.

    Returns
    -------
    SampleResult or RatingsResult
        The first has the DataFrame `sample`. The second has `precision`, `kappa`, and the DataFrames
        `ratings` and `disagreements`.

    Examples
    --------
    >>> len(labelkit.validate("demo/szz", sample=20, output="to-rate").sample)
    20
    """
    files, folder = rating_files(ratings), Path(out)
    if ratings is not None and not files:
        raise InputError("`ratings` names no file. Give the raters' files, or leave it out to draw a sample.")
    drawing = {"--sample": sample, "--seed": seed, "--repo": repo}
    if files and (idle := [name for name, value in drawing.items() if value is not None]):
        raise InputError(
            f"{idle[0]} is for drawing a sample, and --ratings names its own labels. Leave it out."
        )
    size, seed = DEFAULT_SAMPLE if sample is None else int(sample), int(seed or 0)
    if not 1 <= size <= MAX_SAMPLE:
        raise InputError(f"--sample is {size}. Give a number from 1 to {MAX_SAMPLE:,}.")
    population = read_population(folder)
    project = population.summary["project"]
    destination = Destination("validate", output, overwrite, [folder, *files])
    if files:
        found, names = assess(population, files), [file.name for file in files]
        return destination.publish(
            RatingsResult(project=project, assessment=found, file_names=names, warnings=found.notes)
        )
    cards, origin = make_cards(population, population.draw(size, seed), repo)
    return destination.publish(
        SampleResult(
            project=project, population=population, cards=cards, code_from=origin, size=size, seed=seed
        )
    )
