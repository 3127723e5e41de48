"""The flavor_workload filter. Its documentation is in flavor_workload.yml."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from ansible.errors import AnsibleFilterError

from ..plugin_utils.core.errors import ProvisionError
from ..plugin_utils.features.flavors.workload import render


def flavor_workload(flavor: object, **options: Any) -> dict[str, Any]:
    if not isinstance(flavor, Mapping):
        raise AnsibleFilterError(f"flavor_workload takes an entry of the catalog, not {flavor!r:.80}.")
    try:
        # JSON sheds Ansible's own string and container types.
        return render(json.loads(json.dumps(dict(flavor))), **options)
    except (ProvisionError, TypeError, ValueError) as error:
        raise AnsibleFilterError(f"flavor_workload: {error}") from None


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"flavor_workload": flavor_workload}
