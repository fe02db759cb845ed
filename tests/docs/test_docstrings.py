import doctest
import inspect

import numpy
import pytest

import cpdp
import labelkit
from labelkit.example import build_example

FUNCTIONS = [
    getattr(labelkit, name) for name in ("benchmark", "clean", "demo", "evaluate", "explain", "noise")
]
FUNCTIONS += [function for _, function in inspect.getmembers(cpdp, inspect.isfunction)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds `demo/szz`, as `labelkit demo` writes it."""
    folder = tmp_path_factory.mktemp("examples")
    build_example(folder / "shop.git", folder / "issues.csv")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LABELKIT_CACHE", str(folder / "cache"))
        labelkit.mine(
            folder / "shop.git",
            issues=folder / "issues.csv",
            labeller="szz",
            jobs=1,
            output=folder / "demo/szz",
        )
    return folder


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_a_docstring_names_each_parameter_and_its_example_runs(function, folder, monkeypatch):
    text = inspect.getdoc(function)
    described = text.partition("\nParameters\n")[2].partition("\nReturns\n")[0].splitlines()[1:]
    names = [line.partition(" :")[0].lstrip("*") for line in described if line and line[0] != " "]
    assert ", ".join(names) == ", ".join(inspect.signature(function).parameters)

    monkeypatch.chdir(folder)
    modules = {"labelkit": labelkit, "cpdp": cpdp, "numpy": numpy}
    example = doctest.DocTestParser().get_doctest(text, modules, function.__name__, None, 0)
    assert example.examples
    assert doctest.DocTestRunner().run(example).failed == 0
