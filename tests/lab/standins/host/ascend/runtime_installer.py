"""The Ascend Docker Runtime's .run file."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

from . import driver_tree, engine_config, node

NAME = "ascend-docker-runtime"
DEFAULT_HOME = Path("/usr/local/Ascend/Ascend-Docker-Runtime")
INFO_NAME = "ascend_docker_runtime_install.info"
MOUNT_LIST = Path(f"/etc/{NAME}.d/base.list")
LOG = Path(f"/var/log/{NAME}/installer.log")
CONFIGS = {
    "docker": "/etc/docker/daemon.json",
    "containerd": "/etc/containerd/config.toml",
    "isula": "/etc/isulad/daemon.json",
}
FLAGS_OF_5 = {"--install", "--upgrade", "--uninstall", "--version", "--install-path="}
FLAGS = FLAGS_OF_5 | {"--install-scene=", "--config-file-path="}
ARCH = os.uname().machine


class SetupError(Exception):
    pass


def main(args):
    version = json.loads(Path("package.json").read_text())["version"]
    if "--version" in args:
        print(f"{NAME} version: {version}")
        return 0
    return run(version, args, "runtime")


def run(version, args, program):
    if os.geteuid() != 0:
        print("[ERROR] failed, please run with root permission")
        return 1
    node.record(program, args, version=version)
    os.umask(0o027)
    try:
        Setup(version, args).run()
    except SetupError as error:
        log("ERROR", f"failed, {error}")
        return 1
    return 0


def log(level, message):
    print(f"[{level}] {message}")
    LOG.parent.mkdir(exist_ok=True)
    with LOG.open("a") as file:
        file.write(f"[{level}] [{time.strftime('%Y/%m/%d %T')}] [{NAME}] {message}\n")


def copy_files(home):
    files = {home / NAME: (node.FILES / NAME).read_text()}
    # The wrapper does their work too.
    files |= {home / f"ascend-docker-{n}": "#!/bin/sh\n" for n in ("hook", "cli", "destroy", "plugin-install-helper")}
    for path, text in files.items():
        node.write(path, text)
        path.chmod(0o550)
    node.write(MOUNT_LIST, "/usr/local/Ascend/driver/lib64\n/usr/local/dcmi\n/usr/local/bin/npu-smi\n")
    MOUNT_LIST.chmod(0o440)


def check_path(path):
    if not re.fullmatch(r"/[a-zA-Z0-9./_-]*", str(path)):
        raise SetupError(f"{path} is not an absolute path of the characters 'a-zA-Z0-9./_-'")
    for part in filter(os.path.lexists, (path, *path.parents)):
        status = part.lstat()
        if part.is_symlink():
            raise SetupError(f"{part} is soft link")
        if status.st_uid or status.st_gid:
            raise SetupError(f"user or group of {part} is not root")
        if status.st_mode & 0o022:
            raise SetupError(f"group or other of {part} has write permission")


class Setup:
    def __init__(self, version, args):
        self.version = version
        release = tuple(map(int, version.split(".")[:2]))
        self.since_26_1 = release >= (26, 1)
        self.known_flags = FLAGS if release >= (6,) else FLAGS_OF_5
        self.flags = self._parse(args)
        self.scene = self.flags.get("--install-scene", "docker")
        if self.scene not in CONFIGS:
            raise SetupError("please check the parameter of --install-scene=<scene>")
        self.config = Path(self.flags.get("--config-file-path", CONFIGS[self.scene]))
        if "--config-file-path" in self.flags and not self.config.exists():
            raise SetupError(f"file '{self.config}' does not exist.")
        self.home = Path(self.flags.get("--install-path", DEFAULT_HOME.parent), DEFAULT_HOME.name)

    def _parse(self, args):
        flags = {}
        for arg in args:
            flag, equals, value = arg.partition("=")
            if arg == "--quiet" and not self.since_26_1:
                print(f"[WARNING]: --quiet is meaningless for {NAME}")
            elif flag + equals not in self.known_flags:
                raise SetupError(f"unsupported parameters: {arg}")
            elif flag in flags:
                raise SetupError(f"'{flag}' Repeat parameter!")
            flags[flag] = value
        return flags

    def run(self):
        for flag, action in (("--install", self.install), ("--uninstall", self.uninstall), ("--upgrade", self.upgrade)):
            if flag in self.flags:
                action()
                return
        if self.flags:
            raise SetupError("you also need input --install or --uninstall or --upgrade")
        print("Options:", *sorted(self.known_flags))

    def install(self):
        self._begin()
        self._copy_files()
        if not self.config.exists():
            check_path(self.config)
            default = "{}"
            if self.scene == "containerd":
                default = subprocess.check_output(["containerd", "config", "default"], text=True)
            node.write(self.config, default)
        self._rewrite_config(str(self.home / NAME))
        self._save_info()
        print("[INFO] please reboot daemon and container engine to take effect")
        log("INFO", f"{NAME} install success")

    def upgrade(self):
        self._begin()
        if not (self.home.is_dir() and MOUNT_LIST.parent.is_dir()):
            raise SetupError("the specified install path does not exist, stopping upgrading")
        self._copy_files()
        if (self.home / INFO_NAME).exists():
            self._save_info()
        log("INFO", f"{NAME} upgrade success")

    def uninstall(self):
        for needed in (self.home, self.config):
            if not needed.exists():
                log("WARNING", f"uninstall skipping, {needed} does not exist")
                return
        check_path(self.home)
        self._rewrite_config(None)
        shutil.rmtree(MOUNT_LIST.parent, ignore_errors=True)
        shutil.rmtree(self.home)
        log("INFO", f"{NAME} uninstall success")

    def _begin(self):
        if self.since_26_1:
            self._ask_for_eula()
        if ARCH not in os.environ["RUN_FILE"]:
            raise SetupError("run package and os not matched in arch")

    def _ask_for_eula(self):
        while True:
            print("Do you accept the EULA to install Ascend-docker-runtime?[Y/N]")
            answer = sys.stdin.readline().strip()
            if answer in ("Y", "y"):
                log("INFO", "user accepted EULA")
                return
            if answer in ("N", "n"):
                log("INFO", "install cancelled, user declined EULA")
                sys.exit(0)
            time.sleep(1)

    def _copy_files(self):
        for path in (self.home, *self.home.rglob("*"), MOUNT_LIST):
            check_path(path)
        copy_files(self.home)
        script = self.home / "script/uninstall.sh"
        node.write_command(script, "runtime_uninstall_script", self.version, str(self.home.parent))
        script.chmod(0o500)

    def _rewrite_config(self, binary):
        check_path(self.config)
        try:
            if self.scene == "containerd":
                text = engine_config.edit_containerd(self.config.read_text(), binary, self.since_26_1)
            else:
                text = engine_config.edit_docker(self.config.read_text(), binary, self.scene == "isula")
        except (KeyError, ValueError):
            # The original doesn't say why, either.
            helper = f"./ascend-docker-plugin-install-helper {'add' if binary else 'rm'} {self.config}"
            raise SetupError(f"'{helper}' return non-zero") from None
        node.write(self.config, text)
        self.config.chmod(0o600)
        log("INFO", f"{self.config} modify success")

    def _save_info(self):
        pairs = {
            "version": f"v{self.version}",
            "arch": ARCH,
            "os": "linux",
            "path": self.home,
            "build": f"Ascend-docker-runtime_{self.version}-{ARCH}",
            **dict.fromkeys(("a500", "a500a2", "a200", "a200isoc", "a200ia2"), "n"),
            "install-scene": self.scene,
            "config-file-path": self.flags.get("--config-file-path", ""),
        }
        driver_tree.write_pairs(self.home / INFO_NAME, pairs)
