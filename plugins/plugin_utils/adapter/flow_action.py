"""The arguments by which a playbook or a role says what it asks for."""

from typing import ClassVar

from ..config.run import EVERYTHING, Goal, Run
from ..core.names import Json
from ..core.steps import Tag
from ..planner import tags
from .action import ProvisionAction


class AskingAction(ProvisionAction):
    ARGUMENTS: ClassVar[Json] = {
        "goal": {"type": "str", "choices": list(map(str, Goal)), "default": str(Goal.PROVISION)},
        "tags": {"type": "list", "elements": "str", "choices": list(map(str, Tag))},
        "vendor": {"type": "str", "default": ""},
    }

    def asked(self, arguments: Json) -> Run:
        goal = Goal(arguments["goal"])
        everything = frozenset({Tag.REMOVAL}) if goal is Goal.UNINSTALL else EVERYTHING
        chosen = everything if arguments["tags"] is None else frozenset(map(Tag, arguments["tags"]))
        run = Run(goal, chosen, str(arguments["vendor"]), check_mode=self.check_mode)
        # In a user's own play, tags are the user's, and Ansible has already applied them.
        if not self.variables.get("__npu_flow_in_playbook"):
            return run
        return tags.narrowed(
            run, self.variables["ansible_run_tags"], self.variables["ansible_skip_tags"], self._task.tags
        )
