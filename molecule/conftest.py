import pytest

from tests.lab.api import Lab
from tests.playbooks import Player


@pytest.fixture(scope="module")
def lab():
    """The lab that molecule started."""
    return Lab.current()


@pytest.fixture(scope="module")
def play(lab, tmp_path_factory):
    return Player(lab, tmp_path_factory.mktemp("play"))
