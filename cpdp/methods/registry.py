"""From what a user names or passes to methods that are ready to fit."""

from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from typing import Any

from cpdp.contract import CpdpError, Method
from cpdp.learners import LEARNERS, seeded
from cpdp.methods.baselines import EASC, ManualDown, ManualUp, Plain, TunedManualUp
from cpdp.methods.commits import EALR, CommitTriage, LApredict
from cpdp.methods.local import Menzies11
from cpdp.methods.transfer import CamargoCruz09, Turhan09, Watanabe08
from cpdp.methods.triage import Triage

_METHODS: dict[str, type[Method]] = {
    "triage": Triage,
    "easc": EASC,
    "manual-down": ManualDown,
    "manual-up": ManualUp,
    "tuned-manual-up": TunedManualUp,
    "camargo-cruz09": CamargoCruz09,
    "turhan09": Turhan09,
    "watanabe08": Watanabe08,
    "menzies11": Menzies11,
}
METHODS = tuple(_METHODS)
_FOR_COMMITS: dict[str, type[Method]] = {"triage": CommitTriage, "lapredict": LApredict, "ealr": EALR}
COMMIT_METHODS = tuple(_FOR_COMMITS)

Methods = str | Iterable[Any] | Mapping[str, Any] | Any
"""Names, classifiers and `Method`s: one, several, or a mapping that says what to call each."""


def make_method(
    wanted: Any,
    *,
    seed: int | None = 0,
    protocol: str = "standard",
    around_learner: Callable[..., Method] = Plain,
    level: str = "file",
) -> Method:
    """An unfitted method from a name, a `Method` or a classifier, which goes into `around_learner`.

    Parameters
    ----------
    wanted : str, Method or classifier
        A name is `easc`, `easc:rf`, `rf` or `package.module:Class`.
    seed : int or None
        For each `random_state` that is unset. None leaves it to the experiment.
    protocol : {"standard", "paper"}
        Under `paper`, a named method behaves as in Ni et al.'s tables.
    around_learner : callable
        Makes a method of a bare classifier.
    level : str
        What a row is. For `commit`, the name `triage` stands for `CommitTriage`.

    Returns
    -------
    Method

    Examples
    --------
    >>> cpdp.make_method("easc:rf")
    EASC(learner='rf', random_state=0)
    """
    if isinstance(wanted, str):
        wanted = _named(wanted.strip(), protocol, level)
    if isinstance(wanted, type):
        wanted = _instance(wanted)
    if isinstance(wanted, Method):
        return seeded(wanted, seed)
    return around_learner(_learner(wanted), random_state=seed)


def make_methods(
    wanted: Methods, *, everything: Iterable[str] = METHODS, **options: Any
) -> dict[str, Method]:
    """Methods by the name that results will give them. The name `all` stands for `everything`.

    Parameters
    ----------
    wanted : str, list or mapping
        Anything that `make_method` takes, or several. A mapping's keys name them.
    everything : list of str
        The names that `all` stands for.
    **options
        Passed to `make_method`.

    Returns
    -------
    dict of str to Method

    Examples
    --------
    >>> list(cpdp.make_methods("triage,nb"))
    ['triage', 'nb']
    """
    if isinstance(wanted, Mapping):
        named = {str(name): each for name, each in wanted.items()}
    else:
        named = {}
        for each in _listed(wanted):
            if isinstance(each, str) and each.strip().lower() == "all":
                named |= {name: name for name in everything}
            else:
                named[_name_of(each, taken=named)] = each
    if not named:
        raise CpdpError(f"No method is named. Choose from {', '.join(METHODS + LEARNERS)}.")
    return {name: make_method(each, **options) for name, each in named.items()}


def _listed(wanted: Any) -> list[Any]:
    if isinstance(wanted, str):
        return [name for name in wanted.split(",") if name.strip()]
    # A pipeline or an ensemble can be iterated, and is still one classifier.
    return list(wanted) if isinstance(wanted, Iterable) and not hasattr(wanted, "fit") else [wanted]


def _name_of(wanted: Any, taken: Mapping[str, Any]) -> str:
    if isinstance(wanted, str):
        text = wanted.strip()
        return (
            text.lower() if set(text.lower().split(":")) <= {*METHODS, *COMMIT_METHODS, *LEARNERS} else text
        )
    name = stem = (wanted if isinstance(wanted, type) else type(wanted)).__name__
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}-{number}"
    return name


def _named(text: str, protocol: str, level: str) -> Any:
    """A method, or a learner, from `easc`, `easc:rf`, `rf`, `module:Class` or `easc:module:Class`."""
    name, _, learner = text.partition(":")
    methods = _METHODS | _FOR_COMMITS if level == "commit" else _FOR_COMMITS | _METHODS
    if name.lower() not in methods:
        return _named_learner(text)
    method = methods[name.lower()]()
    if learner:
        if "learner" not in method.get_params():
            raise CpdpError(f"{name} takes no learner. Leave out `:{learner}`.")
        method.set_params(learner=_learner(_named_learner(learner)))
    if "as_published" in method.get_params():
        method.set_params(as_published=protocol == "paper")
    return method


def _named_learner(text: str) -> Any:
    if text.lower() in LEARNERS:
        return text.lower()
    module, _, name = text.partition(":")
    if not (module and name):
        raise CpdpError(
            f"There is no method or learner {text!r}. The methods are {', '.join(_METHODS | _FOR_COMMITS)}; "
            "the learners "
            f"are {', '.join(LEARNERS)}; your own is named as package.module:Class."
        )
    try:
        found = getattr(import_module(module), name)
    except Exception as error:
        raise CpdpError(
            f"{text} cannot be imported ({type(error).__name__}: {error}). "
            "Name it as package.module:Class, and install it or put its folder on PYTHONPATH."
        ) from error
    return _instance(found) if isinstance(found, type) else found


def _instance(kind: type) -> Any:
    if not hasattr(kind, "fit"):
        raise CpdpError(f"{kind.__name__} has no `fit`. Give a scikit-learn classifier or a cpdp.Method.")
    try:
        return kind()
    except TypeError as error:
        raise CpdpError(
            f"{kind.__name__} cannot be made without arguments ({error}). Give them defaults, or name "
            "an instance of it."
        ) from error


def _learner(wanted: Any) -> Any:
    is_classifier = hasattr(wanted, "fit") and hasattr(wanted, "predict") and not isinstance(wanted, Method)
    if not (isinstance(wanted, str) or is_classifier):
        raise CpdpError(f"{wanted!r} is not a classifier. Give one with scikit-learn's `fit` and `predict`.")
    return wanted
