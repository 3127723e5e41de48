"""A driver that the operator installs."""

def _by_operator(target: Target, part: Part, version: str) -> None:
    seen, node = target.seen, target.node
    admitted = bool(node and labels.is_admitted(node, seen.cards, target.cluster))
    if seen.driver.state != "bare" and not (admitted and target.cluster.policy):
        part.block(
            "foreign-driver",
            f"driver {seen.driver.installed or seen.driver.running}, which the operator did not install",
            "a bare node, as the operator's pod would install over it",
            "set npu_driver_owner=host, or remove the driver first",
        )
        return
    if not target.choices.prebuilt_driver:
        release = select(seen, part, version)
        if release and not release.package.endswith(".zip"):
            fix = "name the zip in npu_releases, or set npu_driver_owner=host"
            part.block(
                "package-kind", release.package, "the driver and firmware zip, which is what an operator reads", fix
            )
        elif release:
            part.needs.append(Need(release, DRIVER_STAGE))
    replacing = (
        target.choices.upgrading and bool(seen.driver.running) and not versions.same(seen.driver.running, version)
    )
    if replacing or seen.driver.state in ("bare", "not_loaded") or (node and node.record("maintenance")):
        part.add(
            "operator_driver", f"let the operator install driver {version}, and wait for its pod", replacing=replacing
        )


def _check_system(target: Target, part: Part, version: str) -> None:
    seen = target.seen
    facts, settings = seen.facts, seen.settings
    support = systems.check(facts["os_release"], seen.cards.chip, facts["arch"], seen.cards.product, version or None)
    combination = f"{seen.cards.product} on {support.name} ({facts['arch']})"
    if not support.supported and not settings.allow_unsupported_os:
        fix = "install a listed system, or set npu_allow_unsupported_os=true to try anyway"
        part.block("unsupported-os", combination, support.needed.rstrip("."), fix)
    elif not support.supported:
        part.notes.append(f"Huawei does not list {combination}")
    elif target.choices.settings.operator_delivery == "olm" and not support.in_alauda_guide:
        part.notes.append(f"Huawei supports {combination}, but Alauda's guide does not list it")


