import pytest

from tests.support.rated import build_rated


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return build_rated(tmp_path_factory.mktemp("rated") / "shop")
