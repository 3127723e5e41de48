"""What Huawei's software needs of the operating system: packages, accounts and folders."""

# MindCluster expects 1000. Where a login user has it, a fixed second choice keeps such nodes alike.
DRIVER_IDS = (1000, *range(1900, 2000))
MINDCLUSTER_ID = 9000
def _accounts(seen: Observation, part: Part, for_driver: bool, for_mindcluster: bool) -> None:
    known, settings = seen.facts["accounts"], seen.settings
    wanted = [(settings.driver_user, settings.driver_group, settings.driver_uid, settings.driver_gid)] * for_driver
    wanted += [(MINDCLUSTER_ACCOUNT, MINDCLUSTER_ACCOUNT, MINDCLUSTER_ID, MINDCLUSTER_ID)] * for_mindcluster
    groups, users = [], []
    for user, group, uid, gid in wanted:
        for name in {user, group} & set(known["directory_only"]):
            fix = "add it to the local files with the same ids, or change npu_driver_user and npu_driver_group"
            part.block("account", f"{name} comes from a directory service", "it in /etc/passwd and /etc/group", fix)
        if group not in known["groups"]:
            groups.append({"name": group, "gid": _free_id(part, known, "gid", group, gid)})
        memberships = list(dict.fromkeys([group, settings.driver_group]))
        if user not in known["users"]:
            users.append(
                {"name": user, "uid": _free_id(part, known, "uid", user, uid), "group": group, "groups": memberships}
            )
        elif not all(_is_member(known, user, name) for name in memberships):
            users.append({"name": user, "groups": memberships})
    if groups or users:
        names = dict.fromkeys(item["name"] for item in groups + users)
        part.add("accounts", f"create the account {listing(names)}", groups=groups, users=users)


def _is_member(known: Json, user: str, group: str) -> bool:
    entry = known["groups"].get(group)
    return bool(entry and (user in entry["members"] or entry["gid"] == known["users"][user]["gid"]))


def _free_id(part: Part, known: Json, kind: str, name: str, asked: int | None) -> int:
    taken = known[f"{kind}s"]
    if asked is not None:
        if str(asked) in taken:
            fix = "renumber that account" + ("" if name == MINDCLUSTER_ACCOUNT else f", or change npu_driver_{kind}")
            part.block("account", f"{kind.upper()} {asked} belongs to {taken[str(asked)]}", f"it for {name}", fix)
        return asked
    free = next(number for number in DRIVER_IDS if str(number) not in taken)
    if free != DRIVER_IDS[0]:
        part.notes.append(
            f"{kind.upper()} {DRIVER_IDS[0]} belongs to {taken[str(DRIVER_IDS[0])]}, so {name} gets {free}"
        )
    return free


def _mindcluster_paths(target: Target, part: Part) -> None:
    switches, present = target.choices.switches, target.seen.facts["paths"]
    logs = [
        item["log_folder"]
        for key, item in table("components").items()
        if switches[key] and "log_folder" in item
    ]
    paths = [
        {"path": LOG_ROOT, "state": "directory", "mode": "0755"},
        *({"path": f"{LOG_ROOT}/{name}", "state": "directory", "mode": "0750"} for name in logs),
        *[{"path": VNPU_CONFIG, "state": "touch", "mode": "0644"}] * switches["volcano"],
    ]
    absent = [item for item in paths if item["path"] not in present]
    if absent:
        part.add("paths", f"create {listing(item['path'] for item in absent)}", paths=absent)


