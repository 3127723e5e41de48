"""The common ending of our modules."""

from __future__ import annotations

from collections.abc import Callable

from ansible.module_utils.basic import AnsibleModule

from . import detached
from .host import Json, NodeError, exclusive


def finish(module: AnsibleModule, work: Callable[[], Json]) -> None:
    try:
        result = work()
    except (NodeError, OSError) as error:
        module.fail_json(msg=str(error))
    else:
        module.exit_json(**result)


def finish_exclusively(module: AnsibleModule, change: Callable[[Json], Json]) -> None:
    def locked() -> Json:
        with exclusive():
            return change(module.params)

    finish(module, locked)


def finish_as_job(module: AnsibleModule, change: Callable[[Json], Json]) -> None:
    """Detached, if the caller named a `job`."""
    if module.params["job"]:
        finish(module, lambda: detached.run(module.params["job"], lambda: change(module.params)))
    else:
        finish_exclusively(module, change)
