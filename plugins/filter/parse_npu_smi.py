"""The parse_npu_smi filter. Its documentation is in parse_npu_smi.yml."""

from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleFilterError

from ..plugin_utils.vendors.ascend.npu_smi import parse_info
from ..plugin_utils.vendors.ascend.npu_smi_errors import NpuSmiError


def parse_npu_smi(text: object) -> dict[str, Any]:
    if not isinstance(text, str):
        raise AnsibleFilterError(f"parse_npu_smi takes text, such as a command's stdout, not {text!r:.80}.")
    try:
        return parse_info(text)
    except NpuSmiError as error:
        raise AnsibleFilterError(str(error)) from None


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"parse_npu_smi": parse_npu_smi}
