"""The variables of bundles and the mirror."""

def os_folders(folders: Json) -> dict[str, str]:
    for system in (
        system for system in folders if not re.fullmatch(r"\w[\w.-]*-[\w.]+-(aarch64|x86_64)", str(system), re.ASCII)
    ):
        raise InputError(
            f"{system!r} is not os-release's ID and VERSION_ID with the architecture, as in ubuntu-22.04-aarch64"
        )
    return {system.lower(): str(folder) for system, folder in folders.items()}


