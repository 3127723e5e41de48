import pytest

pytest.register_assert_rewrite("tests.evidence", "tests.playbooks")

from tests.lab.api import Lab  # noqa: E402
from tests.playbooks import Player  # noqa: E402


@pytest.fixture(scope="module")
def lab():
    """The lab that molecule started."""
    return Lab.current()


@pytest.fixture(scope="module")
def play(lab, tmp_path_factory):
    return Player(lab, tmp_path_factory.mktemp("play"))
