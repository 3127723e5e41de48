"""The driver's .run file."""

import shutil
from pathlib import Path

from . import board, dkms, driver_checks, driver_tree, kernel, node, releases
from .installer import INSTALL_TYPES, LOG, Installer, InstallError, numbered

FLAGS = INSTALL_TYPES | {
    *("--upgrade", "--uninstall", "--check", "--version", "--quiet", "--force", "--install-for-all"),
    *("--install-username=", "--install-usergroup=", "--install-path="),
}
DEFAULT_ACCOUNT = "HwHiAiUser"

console = Installer("Driver")


def main(args):
    return console.run_package(args, FLAGS, install, uninstall)


def install(package, action, flags):
    version, settings = package["version"], _settings(action, flags)
    driver_checks.check_host(package)
    driver_checks.check_account(settings["UserName"], settings["UserGroup"])
    driver_checks.check_path(Path(settings["Driver_Install_Path_Param"]), settings["UserName"])
    _warn(version, quiet="--quiet" in flags)
    console.say(f"set username and usergroup, {settings['UserName']}:{settings['UserGroup']}")
    driver_checks.check_idle(flags)

    # From here on there is no way back.
    stays_down = "--force" in flags or node.fault("driver_needs_reboot")
    in_use = kernel.loaded() and kernel.holders()
    _remove(unload=not (stays_down or in_use))
    driver_tree.forget("Driver_Install_Status")
    driver_tree.update_info(**settings)
    tree = driver_tree.location()
    driver_tree.copy_files(tree, version)
    driver_tree.copy_host_files(tree)
    console.say(f"driver install type: {'DKMS' if shutil.which('dkms') else 'Direct'}")
    console.say("upgradePercentage:10%")
    console.take_time()
    _build_modules(version)
    console.say("upgradePercentage:90%")
    driver_tree.write_version(tree, version)
    driver_tree.update_info(Driver_Install_Status="complete")

    done = "upgraded" if action == "--upgrade" else "installed"
    if stays_down:
        console.succeed(f"Driver package {done} successfully! Reboot needed for installation/upgrade to take effect!")
        return 2
    if in_use:
        console.say(f"Driver package {done} finished! Kernel modules can not be removed, reboot needed.", "WARNING")
        return 2
    console.say("Waiting for device startup...")
    if node.fault("chips_stay_down"):
        console.say("There are some chips not ready, please check after reboot", "WARNING")
        console.succeed(f"Driver package {done} successfully! Reboot needed for installation/upgrade to take effect!")
        return 2
    kernel.load(version, tree)
    console.say("Device startup success")
    console.say("upgradePercentage:100%")
    console.succeed(f"Driver package {done} successfully! The new version takes effect immediately. ")
    return 0


def uninstall(flags):
    if "Driver_Install_Path_Param" not in driver_tree.info():
        raise numbered(0x80, "The driver is not installed.")
    driver_checks.check_idle(flags)
    stuck = kernel.loaded() and (node.fault("modules_stuck") or kernel.holders())
    stays_loaded = kernel.loaded() and ("--force" in flags or node.fault("driver_needs_reboot"))
    _remove(unload=not (stuck or stays_loaded))
    driver_tree.forget("Driver_")
    if stuck:
        console.succeed("Driver package uninstalled finished!")
        console.say("Kernel modules can not be removed, reboot needed for uninstallation to take effect!", "WARNING")
        return 2
    if stays_loaded:
        console.succeed("Driver package uninstalled successfully! Reboot needed for uninstallation to take effect!")
        return 2
    console.succeed("Driver package uninstalled successfully! Uninstallation takes effect immediately.")
    return 0


def _settings(action, flags):
    """The keys for /etc/ascend_install.info."""
    if ("--install-username" in flags) != ("--install-usergroup" in flags):
        raise numbered(4, "--install-username and --install-usergroup must be given together.")
    if flags.get("--install-username") == "root" and "--install-for-all" not in flags:
        raise numbered(4, "The user root needs --install-for-all.")
    settings = {
        "UserName": flags.get("--install-username", DEFAULT_ACCOUNT),
        "UserGroup": flags.get("--install-usergroup", DEFAULT_ACCOUNT),
        "Driver_Install_Type": "full" if action == "--upgrade" else action.removeprefix("--"),
        "Driver_Install_Path_Param": flags.get("--install-path", driver_tree.DEFAULT_PATH),
        "Driver_Install_For_All": "yes" if "--install-for-all" in flags else "no",
        "Driver_Install_Mode": "normal",
    }
    earlier = driver_tree.info() if action == "--upgrade" else {}
    return {key: earlier.get(key, value) for key, value in settings.items()}


def _warn(version, quiet):
    present, firmware = driver_tree.installed_version(), board.firmware()["flashed"]
    if not quiet:
        console.confirm(f"Driver {present} is installed and will be overwritten." if present else "Ready to install.")
    if not releases.compatible(version, firmware):
        mismatch = f"Driver {version} does not match firmware {firmware}."
        console.say(mismatch, "WARNING")
        if not quiet:
            console.confirm(mismatch)
    console.say("Do not power off or restart the system during the installation/upgrade", "WARNING")


def _remove(unload):
    # Only a complete install is known to own the DKMS tree, so that of a failed build stays.
    if driver_tree.installed_version():
        shutil.rmtree(dkms.TREE, ignore_errors=True)
    for folder in Path("/lib/modules").glob("*/updates"):
        dkms.remove_modules(folder.parent.name)
    shutil.rmtree(dkms.SOURCE, ignore_errors=True)
    driver_tree.remove_files()
    if unload:
        kernel.unload()


def _build_modules(version):
    failed = f"Driver_ko_install failed, details in : {LOG}."
    if not (dkms.has_headers(kernel.RELEASE) and shutil.which("gcc") and shutil.which("make")):
        console.log(f"gcc, make and /lib/modules/{kernel.RELEASE}/build are needed.")
        raise InstallError(f"Drv_dkms_env_check failed, details in : {LOG}.", failed)
    dkms.write_source(version)
    if not shutil.which("dkms"):
        if not dkms.compile_modules(kernel.RELEASE, dkms.module_folder(kernel.RELEASE)):
            raise InstallError(failed)
        return
    try:
        if dkms.TREE.exists():
            raise dkms.DkmsError(f"DKMS tree already contains: {dkms.NAME}-{dkms.VERSION}", 3)
        dkms.install(kernel.RELEASE)
    except dkms.DkmsError as error:
        console.log(f"Error! {error.args[0]}")
        raise InstallError(f"Dkms install failed, details in : {LOG}. ", failed) from None
