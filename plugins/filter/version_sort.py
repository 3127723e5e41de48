"""The version_sort filter. Its documentation is in version_sort.yml."""

from collections.abc import Callable, Iterable, Mapping

from ansible.errors import AnsibleFilterError
from ansible.module_utils.parsing.convert_bool import boolean

from ..plugin_utils.core.errors import InputError
from ..plugin_utils.core.versions import sort_key


def version_sort(versions: object, reverse: object = False) -> list[str]:
    if isinstance(versions, str | Mapping) or not isinstance(versions, Iterable):
        raise AnsibleFilterError(f"version_sort takes a list of versions, not {versions!r:.80}.")
    try:
        return sorted(versions, key=sort_key, reverse=boolean(reverse))
    except (InputError, TypeError) as error:
        raise AnsibleFilterError(str(error)) from None


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"version_sort": version_sort}
