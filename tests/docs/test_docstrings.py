import doctest
import inspect

import numpy
import pytest

import cpdp
import labelkit

NOT_COMMANDS = {"InputError", "Label", "__version__", "show_progress"}
FUNCTIONS = [getattr(labelkit, name) for name in labelkit.__all__ if name not in NOT_COMMANDS]
FUNCTIONS += [function for _, function in inspect.getmembers(cpdp, inspect.isfunction)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LABELKIT_CACHE", str(folder / "cache"))
        labelkit.demo(jobs=1, output=folder / "demo")
    return folder


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_a_docstring_names_each_parameter_and_its_example_runs(function, folder, monkeypatch):
    text = inspect.getdoc(function)
    described = text.partition("\nParameters\n")[2].partition("\nReturns\n")[0].splitlines()[1:]
    names = [line.partition(" :")[0].lstrip("*") for line in described if line and line[0] != " "]
    assert set(", ".join(names).replace("*", "").split(", ")) - {""} == set(
        inspect.signature(inspect.unwrap(function)).parameters
    )

    monkeypatch.chdir(folder)
    modules = {"labelkit": labelkit, "cpdp": cpdp, "numpy": numpy}
    example = doctest.DocTestParser().get_doctest(text, modules, function.__name__, None, 0)
    assert example.examples
    assert doctest.DocTestRunner().run(example).failed == 0
