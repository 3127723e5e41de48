from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[3] / "shared"


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("no ../shared beside this checkout")
    return SHARED
