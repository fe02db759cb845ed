import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from labelkit.cli import main
from tests.support.repos import RepoBuilder

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def private_environment(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("LABELKIT_CACHE", str(tmp_path_factory.mktemp("cache")))
    for name in (
        "JIRA_URL",
        "JIRA_TOKEN",
        "JIRA_EMAIL",
        "GITHUB_TOKEN",
        "GITLAB_TOKEN",
        "GITLAB_HOST",
        "GITHUB_API_URL",
    ):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def repo(tmp_path):
    return RepoBuilder(tmp_path / "shop")


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run `labelkit` with these arguments, in the test's own folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(main, [str(a) for a in arguments], catch_exceptions=False)


@pytest.fixture(scope="session")
def public_data():
    folder = os.environ.get("LABELKIT_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("the published data sets are absent: set LABELKIT_DATA (see docs/benchmarks.md)")
    return Path(folder)
