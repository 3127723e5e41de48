from __future__ import annotations

from contextlib import closing
from functools import partial
from typing import Any

from ..plugin_utils import validation
from ..plugin_utils.action_base import ProvisionAction, show
from ..plugin_utils.cluster import pull_secrets
from ..plugin_utils.cluster.client import Kube
from ..plugin_utils.cluster.state import Node
from ..plugin_utils.flavors import checklist, objects, placement, workload
from ..plugin_utils.flavors.plan import plan
from ..plugin_utils.flavors.read import read_site, read_usage
from ..plugin_utils.model import Failure, Json, Problem
from ..plugin_utils.settings import Settings
from ..plugin_utils.vendors.registry import VENDORS


class ActionModule(ProvisionAction):
    FOR_FLEET = True

    def act(self, **_: Any) -> Json:
        settings = self.read_settings()
        self.kube = Kube(settings.fleet.kubeconfig, settings.fleet.kube_context)
        site = read_site(self.kube)
        result, check_mode = plan(settings, site), self._task.check_mode
        self._refuse_takeovers([item for item in result.write if objects.identity(item) not in site.published])
        problems, trials = dict(result.refused), dict.fromkeys(result.to_validate, "not tried")
        for name in [] if check_mode else result.to_validate:
            try:
                self._validate(settings, result.catalog[name], site.nodes)
                trials[name] = "validated"
            except Failure as failure:
                trials[name], problems[name] = "failed", failure.problems[0]
                break
        show(checklist.words(result, trials, problems, check_mode))
        publish = "failed" not in trials.values()
        return {
            "changed": check_mode and bool(result.write or result.withdraw),
            "write": result.write if publish else [],
            "withdraw": result.withdraw if publish else [],
            "access": settings.fleet.access,
            "summary": {
                "flavors": result.catalog,
                "checklist": checklist.checks(result, trials),
                "problems": [{"flavor": name, **vars(problem)} for name, problem in problems.items()],
            },
            "failures": [f"{name}: {problem}" for name, problem in problems.items()],
        }

    def _refuse_takeovers(self, new: list[Json]) -> None:
        taken = [key for key in map(objects.identity, new) if self.kube.get(objects.path_of(*key))]
        fix = "remove it, or rename the flavor"
        if taken:
            raise Failure(
                *(
                    Problem("not-ours", f"{'/'.join(filter(None, key))} is somebody else's", "that name", fix)
                    for key in taken
                )
            )

    def _validate(self, settings: Settings, flavor: Json, nodes: list[Node]) -> None:
        spec = workload.pod_spec(flavor)
        if obstacle := placement.obstacle(spec, nodes, read_usage(self.kube)):
            raise Failure(obstacle)
        vendor = VENDORS[
            "cambricon" if flavor["resource"].startswith(VENDORS["cambricon"].RESOURCE_PREFIX) else "ascend"
        ]
        pod = validation.definition(settings, vendor.SCRIPT, spec.pop("containers")[0]["resources"], spec)
        judge = partial(vendor.judge_output, limits={flavor["resource"]: flavor["cards"]}, where="pod")
        pull_secrets.copy_to(self.kube, settings.fleet, settings.fleet.validation_namespace)
        with closing(validation.Trial(self.kube, pod, judge)) as trial:
            self.waiter.until(f"the pod of {flavor['name']}", trial.look, settings.verify_timeout, {"validation": 0})
