"""HCCL's rank table, in the format that Huawei's Ascend Operator writes."""

from collections import defaultdict
from itertools import count

from ...core.names import Json
from .fleet import Member


def build(members: list[Member]) -> Json:
    """Ranks follow the members' order. Super pods need version 1.2, and their ranks in one run each."""
    super_pods: dict[str, list[Member]] = defaultdict(list)
    for member in members:
        super_pods[member.ports[0].super_pod if member.super_pod else ""].append(member)
    extended = "" not in super_pods
    ranks = count()
    servers = [
        {
            "server_id": member.address,
            "host_ip": member.address,
            "device": [
                {
                    "device_id": str(port.device),
                    "device_ip": port.live.address,
                    **({"super_device_id": port.super_device} if extended else {}),
                    "rank_id": str(next(ranks)),
                }
                for port in member.ports
            ],
        }
        for member in ([member for group in super_pods.values() for member in group] if extended else members)
    ]
    table = {"version": "1.0", "status": "completed", "server_count": str(len(servers)), "server_list": servers}
    pods = [
        {"super_pod_id": name, "server_list": [{"server_id": member.address} for member in group]}
        for name, group in super_pods.items()
    ]
    return table | ({"version": "1.2", "super_pod_list": pods} if extended else {})
