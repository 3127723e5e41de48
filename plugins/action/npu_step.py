from functools import partial
from typing import Any, ClassVar

from ..module_utils.ascend import mindio, runtime
from ..module_utils.cambricon import modes
from ..module_utils.system import accounts, configuration, os_packages, removal
from ..plugin_utils.action_base import ProvisionAction
from ..plugin_utils.model import Json


class ActionModule(ProvisionAction):
    _supports_check_mode = False
    ARGUMENTS: ClassVar[Json] = {"name": {"type": "str", "required": True}}

    def act(self, **arguments: Any) -> Json:
        name = arguments["name"]
        step = self.progress.plan.arguments()[name]
        functions: dict[str, Any] = {
            "os_packages": os_packages.install,
            "accounts": accounts.create,
            "paths": configuration.set_up_paths,
            "apt_kernel_hold": configuration.write_file,
            "rpm_kernel_hold": configuration.set_main_option,
            "mindio": mindio.install,
            "mlu_mode": modes.apply,
            "runtime": runtime.install,
            "remove_rest": partial(removal.remove_the_rest, vendor=self.progress.vendor),
        }
        step = step["package"] if name == "runtime" else {key: step[key] for key in step.keys() - {"manager"}}
        result = self.link.call(partial(functions[name], **step), 2 * self.seen.settings.install_timeout)
        return {"changed": True, "diff": result if isinstance(result, list) and self._task.diff else []}
