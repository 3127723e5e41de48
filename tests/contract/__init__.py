"""What an API server must do. The same tests run against the simulator and against the lab's real server.

Where the two differ, the real server is right. Each runner supplies the fixture `client`: see client.py.
"""

import pytest

pytest.register_assert_rewrite("tests.contract.client", "tests.contract.objects", "tests.contract.pods")
