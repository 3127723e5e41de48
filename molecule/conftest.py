import pytest

pytest.register_assert_rewrite("tests.awx_jobs", "tests.evidence", "tests.playbooks")

from tests.lab.api import Lab  # noqa: E402
from tests.playbooks import Player  # noqa: E402


@pytest.fixture(scope="module")
def lab():
    """The lab that molecule started."""
    return Lab.current()


@pytest.fixture(scope="module")
def play(lab, tmp_path_factory, request):
    """A module that sets RBAC, to the files that it needs beside base.yml, runs with the least rights."""
    player = Player(lab, tmp_path_factory.mktemp("play"))
    if hasattr(request.module, "RBAC"):
        player.use_least_rights(*request.module.RBAC)
    return player
