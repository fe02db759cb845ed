"""`predict --rev BASE..HEAD`: the risk of a change."""

from collections.abc import Mapping

from labelkit.commands.publishing import Destination, Output
from labelkit.history import Repository
from labelkit.history.location import RepositorySource
from labelkit.mining.commits.features import FEATURES
from labelkit.mining.commits.labelling import read_commit_project, refuse_release_options
from labelkit.mining.commits.tables import commit_coverage, refuse_partial_clone
from labelkit.mining.options import Options
from labelkit.prediction.change import MODEL_FEATURES, Change, model_inputs, timeline_at, train
from labelkit.prediction.hunks import explained, ranked_parts
from labelkit.results.change import ChangeResult
from labelkit.runtime.errors import InputError, some_of

_FEW_BUGS = 10


def is_a_change(rev: str | None, fail_above: float | None) -> bool:
    if fail_above is not None and ".." not in (rev or ""):
        raise InputError("--fail-above judges a change. Name one, as in --rev origin/main..HEAD.")
    return ".." in (rev or "")


def predict_change(
    repo: RepositorySource,
    rev: str,
    chosen: Options,
    fail_above: float | None,
    in_vain: Mapping[str, object],
    jobs: int | None,
    output: Output,
    overwrite: bool,
) -> ChangeResult:
    """`in_vain` says of each option that only a ranking takes whether it was given."""
    scope = chosen.scope
    given = {**in_vain, "until": scope.until, "keep-young": scope.keep_young}
    refuse_release_options(chosen, f"the change {rev}", also=[f"--{name}" for name in given if given[name]])
    if fail_above is not None and not 0 <= fail_above <= 1:
        raise InputError(f"--fail-above is {fail_above:g}. Give a probability from 0 to 1, such as 0.4.")
    with Repository(repo) as repository:
        destination = Destination("predict", output, overwrite, chosen.inputs(repository))
        change, sources = Change.of(repository, rev), chosen.fix_sources(repository)
        timeline = timeline_at(repository, change.base)
        project = read_commit_project(
            repository, timeline, sources, scope.files, jobs=jobs, newcomer=change.whole
        )
        refuse_partial_clone(project)
        [product] = project.measurer.product.changes([change.whole])
        if product.unreadable:
            raise InputError(
                f"The change cannot be scored: a version of {some_of(product.unreadable)} is over 16 MB, "
                "or is not in this clone. Leave it out with --exclude, or clone without --filter."
            )
        features = project.measurer.measure([change.whole])[change.whole.id].features
        trained = train(project, change.base.committed)
        hunks = explained(project, change, ranked_parts(project, change.whole, product.files, trained.risk))
        coverage = commit_coverage(project, sources, scope.files)
    caveat = "That is too few, so the chance rests mostly on what is usual in other projects."
    is_short = bool(features) and trained.buggy < _FEW_BUGS
    recorded = ("include", "exclude", "include_tests", "fixes")
    result = ChangeResult(
        project=repository.name,
        options={"rev": rev, "fail_above": fail_above, **{name: scope.options[name] for name in recorded}},
        change={"base": change.base.id, "head": change.whole.id, "commits": len(change.commits)},
        features=dict(zip(FEATURES, features, strict=False)),
        probability=round(float(trained.risk.probability(model_inputs([features]))[0]), 4)
        if features
        else None,
        model={
            "commits": trained.commits,
            "buggy": trained.buggy,
            "usual_probability": trained.usual and round(trained.usual, 4),
            "weights": dict(zip(MODEL_FEATURES, trained.risk.weights.round(4).tolist(), strict=True)),
            "intercept": round(float(trained.risk.intercept), 4),
            "caveat": caveat if is_short else None,
        },
        hunks=hunks,
        left_out={path: verdict.kind for path, verdict in product.left_out.items()},
        coverage=coverage,
        warnings=coverage.notes
        + [f"Earlier commits known to have brought in a bug: {trained.buggy}. {caveat}"] * is_short,
    )
    return destination.publish(result)
