"""The runtime's script/uninstall.sh. Its arguments are positional: isula or none, the scene, the configuration file."""

from . import runtime_installer


def main(args):
    version, install_path, *given = args
    engine, scene, config = [*given, "", "", ""][:3]
    scene = scene or ("isula" if engine == "isula" else "docker")
    flags = ["--uninstall", f"--install-path={install_path}", f"--install-scene={scene}"]
    if config:
        flags.append(f"--config-file-path={config}")
    return runtime_installer.run(version, flags, "runtime-uninstall")
