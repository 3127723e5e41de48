from typing import Any

from ..plugin_utils.adapter.action import ProvisionAction, show
from ..plugin_utils.apply import summary
from ..plugin_utils.core.names import Json


class ActionModule(ProvisionAction):
    FOR_FLEET = True

    def act(self, **_: Any) -> Json:
        result, problems = summary.whole(self.session), self.session.fleet.all_problems
        show(
            "\n".join([summary.table(list(result["nodes"].values())), *(f"cluster: {problem}" for problem in problems)])
        )
        return {"summary": result}
