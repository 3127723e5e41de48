"""Makes a node's disk: the shared Debian tree, with the node's own files on top."""

import json
import shutil
from pathlib import Path

from . import container_image, control_plane, mirror, newer_engines, os_packages, pki
from .network import CONTROL_ADDRESS
from .paths import LAB, RUN, STATE, cached, write
from .process import call

FILES = LAB / "node"
# What the image holds for other kinds of node, or took from the machine that built it.
ALWAYS_REMOVED = [
    "etc/apt/apt.conf.d/99mmdebstrap",
    "etc/os-release",
    "etc/resolv.conf",
    "etc/ssh/ssh_host_*",
    "etc/systemd/system/*.wants/*",
    "usr/lib/python3/dist-packages/dnf-plugins/*",
]
DOCKER_FILES = ["usr/*bin/docker*", "etc/docker", "etc/init.d/docker", "usr/lib/systemd/system/docker.*"]
OTHER_PACKAGER_FILES = {
    "apt": ["usr/bin/dnf*", "usr/bin/rpm*", "usr/bin/yum*", "etc/dnf"],
    "dnf": ["usr/bin/apt*", "usr/*bin/dpkg*", "etc/apt", "etc/debian_version", "var/lib/dpkg/status"],
}
# These act on the kernel or the console, which are the machine's.
MASKED_UNITS = [
    "getty.target",
    "kmod-static-nodes.service",
    "modprobe@.service",
    "proc-sys-fs-binfmt_misc.automount",
    "sys-fs-fuse-connections.mount",
    "sys-kernel-config.mount",
    "sys-kernel-debug.mount",
    "sys-kernel-tracing.mount",
    "dev-hugepages.mount",
    "systemd-binfmt.service",
    "systemd-modules-load.service",
    "systemd-sysctl.service",
]
# Debian's Python, under a name that no login finds. The stand-ins and dnf use it.
PRIVATE_PYTHON = Path("/usr/libexec/lab/python3")
OLD_PYTHON_PREFIX = Path("/opt/python")
PCI_FIELDS = ("vendor", "device", "subsystem_vendor", "subsystem_device", "class")


def root_of(name):
    return RUN / "nodes" / name


def proc_modules_library():
    source = FILES / "proc_modules.c"
    # Without the machine's libc, so that the symbols bind to the node's.
    command = ["gcc", "-shared", "-fPIC", "-O2", "-nostdlib", "-o", "proc_modules.so", source]
    return cached("preload", [source], lambda folder: call(*command, cwd=folder)) / "proc_modules.so"


def create(profile, kubelet):
    root = _mount(profile.name)
    unwanted = ALWAYS_REMOVED + OTHER_PACKAGER_FILES[profile.packager] + ([] if profile.docker else DOCKER_FILES)
    call("rm", "-rf", *(path for pattern in unwanted for path in root.glob(pattern)))
    units = ["lab-boot", "ssh", *["containerd", "lab-images"] * (kubelet or profile.idle_engine)]
    layers = ["common", profile.packager]
    for name, wanted in (("docker", profile.docker), ("kubelet", kubelet)):
        if wanted:
            units.append(name)
            layers.append(name)
    for layer in layers + ["kubespray"] * profile.kubespray:
        _copy_layer(FILES / layer, root)
    if profile.kubespray:
        _kubespray_programs(root)
    _units(root, units)
    _python(root, profile)
    write_hardware(root, profile)
    _kernel(root, profile)
    _login(root, profile)
    _repository(root, profile)
    _pod_network(root, profile)
    if kubelet:
        _kubelet(root, profile)
    (root / "var/lib/lab").mkdir()
    shutil.copy(container_image.archive(), root / "var/lib/lab")


def _mount(name):
    root, own = root_of(name), STATE / "nodes" / name
    for folder in (root, own / "upper", own / "work"):
        folder.mkdir(parents=True)
    # Through the links under /run, because mount options cannot hold every path.
    call("mount", "-t", "overlay", "-o", f"lowerdir={STATE}/debian,upperdir={own}/upper,workdir={own}/work", name, root)
    return root


def _copy_layer(layer, root):
    """Without the checkout's modes, which depend on its owner's umask."""
    for file in filter(Path.is_file, layer.rglob("*")):
        text = file.read_text()
        write(root / file.relative_to(layer), text, 0o755 if text.startswith("#!") else 0o644)


def _kubespray_programs(root):
    """Debian's containerd stays in /usr/bin, unused."""
    shutil.copytree(newer_engines.containerd_2(), root / "usr/local/bin", dirs_exist_ok=True)
    shutil.copy(root / "usr/sbin/runc", root / "usr/local/bin")


def _units(root, services):
    system = root / "etc/systemd/system"
    for unit in MASKED_UNITS:
        (system / unit).symlink_to("/dev/null")
    for service in services:
        (system / f"multi-user.target.wants/{service}.service").symlink_to(f"/lib/systemd/system/{service}.service")


def _python(root, profile):
    debian, private = root / "usr/bin/python3.11", root / PRIVATE_PYTHON.relative_to("/")
    private.parent.mkdir(parents=True)
    if not profile.python:
        private.symlink_to("/usr/bin/python3.11")
        return
    debian.rename(private)
    call("rm", root / "usr/bin/python3", *root.glob("usr/bin/pip*"))
    (root / "usr/bin/python3").symlink_to(OLD_PYTHON_PREFIX / "bin/python3")
    if profile.packager == "dnf":
        dnf = root / "usr/bin/dnf-3"
        _, _, program = dnf.read_text().partition("\n")
        write(dnf, f"#!{PRIVATE_PYTHON}\n{program}", 0o755)


def write_hardware(root, profile):
    lab = root / "etc/lab"
    write(lab / "hardware.json", json.dumps(profile.hardware()) + "\n")
    write(root / "etc/machine-id", profile.identifier("machine").hex + "\n")
    write(root / "etc/hostname", profile.hostname + "\n")
    write(root / "etc/hosts", f"127.0.0.1 localhost\n{profile.address} {profile.hostname}\n")
    write(root / "etc/resolv.conf", "# There is no name server.\n")
    write(lab / "dmi/id/product_uuid", f"{profile.identifier('product')}\n", 0o400)
    write(lab / "dmi/id/product_name", profile.product + "\n")
    write(lab / "dmi/id/sys_vendor", "QEMU\n" if profile.vm else "Huawei\n")
    for slot, ids in profile.pci_devices().items():
        for name, value in zip(PCI_FIELDS, ids, strict=True):
            write(lab / "pci" / slot / name, f"{value:#08x}\n" if name == "class" else f"{value:#06x}\n")


def _kernel(root, profile):
    release = os_packages.RUNNING_KERNEL
    write(root / f"boot/vmlinuz-{release}", "")
    (root / "usr/lib/modules" / release).mkdir(parents=True)
    grub, title = ("grub", "Ubuntu") if profile.packager == "apt" else ("grub2", f"openEuler ({release}) 22.03 LTS")
    entry = f"menuentry '{title}' --class os {{\n\tlinux /boot/vmlinuz-{release} root=/dev/sda2 ro\n}}\n"
    write(root / "boot" / grub / "grub.cfg", f'set default="0"\nset timeout=5\n{entry}')
    if not Path("/proc/modules").exists():
        shutil.copy(proc_modules_library(), root / "etc/lab")
        write(root / "etc/ld.so.preload", "/etc/lab/proc_modules.so\n")


def _login(root, profile):
    host_key = pki.ssh_key(root / "etc/ssh/ssh_host_ed25519_key")
    with pki.KNOWN_HOSTS.open("a") as known_hosts:
        known_hosts.write(f"{profile.address} {host_key}")
    home = root / "root"
    if profile.user != "root":
        home = root / "home" / profile.user
        call("chroot", root, "/usr/sbin/useradd", "--create-home", "--uid=1000", "--shell=/bin/bash", profile.user)
        write(root / "etc/sudoers.d/lab", f"{profile.user} ALL=(ALL) NOPASSWD: ALL\n", 0o440)
    write(home / ".ssh/authorized_keys", pki.LOGIN_KEY.with_suffix(".pub").read_text())


def _repository(root, profile):
    if profile.packager == "apt":
        write(root / "etc/apt/sources.list", f"deb [trusted=yes] {mirror.URL}/apt ./\n")
        return
    write(root / "etc/yum.repos.d/lab.repo", f"[lab]\nname=lab\nbaseurl={mirror.URL}/dnf\ngpgcheck=0\n")
    shutil.copytree(os_packages.repositories() / "base", root / "tmp/base")
    call("chroot", root, "/bin/sh", "-c", "/usr/bin/rpm --install /tmp/base/*.rpm && rm -r /tmp/base")


def _pod_network(root, profile):
    addresses = {
        "type": "host-local",
        "subnet": profile.pods,
        "dataDir": "/run/cni",
        "routes": [{"dst": f"{CONTROL_ADDRESS}/32"}],
    }
    network = {"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "ptp", "ipam": addresses}]}
    write(root / "etc/cni/net.d/10-pods.conflist", json.dumps(network))


def _kubelet(root, profile):
    folder = root / "etc/kubernetes"
    certificate, key = pki.issue(profile.name, f"system:node:{profile.kube_name}", "system:nodes", profile.address)
    for source, name in ((pki.CA, "ca.crt"), (certificate, "kubelet.crt"), (key, "kubelet.key")):
        shutil.copy(source, folder / name)
    write(folder / "kubelet.conf", control_plane.kubeconfig(certificate, key), 0o600)
    write(root / "etc/default/kubelet", f"KUBELET_EXTRA_ARGS=--node-ip={profile.address}\n")
