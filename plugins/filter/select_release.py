"""The select_release filter. Its documentation is in select_release.yml."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict

from ansible.errors import AnsibleFilterError

from ..plugin_utils.config.checks import suggestion
from ..plugin_utils.core.errors import InputError
from ..plugin_utils.vendors.ascend.releases import AscendCatalog

_KEYS = ("chip", "arch", "version")


def select_release(wanted: object, releases: Sequence[Mapping[str, object]] | None = None) -> dict[str, str]:
    if not isinstance(wanted, Mapping):
        raise AnsibleFilterError(f"select_release takes a mapping with chip, arch and version, not {wanted!r:.80}.")
    for key in wanted:
        # A misspelt version would otherwise select the default without a word.
        if key not in _KEYS:
            raise AnsibleFilterError(
                f"select_release takes chip, arch and version, not {key!r}.{suggestion(key, _KEYS)}"
            )
    if missing := [key for key in ("chip", "arch") if key not in wanted]:
        raise AnsibleFilterError(f"select_release needs {' and '.join(missing)} in its input.")
    version = wanted.get("version")
    try:
        catalog = AscendCatalog.load(releases or ())
        return asdict(catalog.select(wanted["chip"], wanted["arch"], None if version == "" else version))
    except InputError as error:
        raise AnsibleFilterError(str(error)) from None


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"select_release": select_release}
