"""Leaves the node as if it had booted a kernel that the driver was never built for."""

from . import dkms, kernel


def main(_args):
    dkms.remove_modules(kernel.RELEASE)
    kernel.unload()
